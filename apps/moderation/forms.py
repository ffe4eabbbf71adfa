"""The forms for removing a submission or a defect report, suspending an account and deleting one's own."""

from allauth.account.adapter import get_adapter
from django import forms
from django.http import QueryDict

from apps.accounts.models import User
from apps.web.forms import textarea_field


class RemovalForm(forms.Form):
    reason = textarea_field(
        "Reason", "Whoever could see the submission will read this, so do not repeat its text.", required=True
    )


class ReportRemovalForm(forms.Form):
    reason = textarea_field(
        "Reason", "It goes into the audit log, so do not repeat the report's text.", required=True
    )


class SuspensionForm(forms.Form):
    name = forms.CharField(label="User name", max_length=150)
    reason = textarea_field("Reason", "Optional. Only the site's maintainers read it.")


class DeletionForm(forms.Form):
    """Asks for the password, or of a user who signs in through GitHub and has none, for their name."""

    public_entries = forms.ChoiceField(
        label="Your public entries",
        choices=[("", "Choose"), ("keep", "Keep them, without my name"), ("remove", "Remove them")],
    )
    password = forms.CharField(
        label="Your password", strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )
    name = forms.CharField(label="Your user name", help_text="Type it to confirm.")

    def __init__(self, user: User, data: QueryDict | None, *, has_public_entries: bool) -> None:
        super().__init__(data)
        self._user = user
        del self.fields["name" if user.has_usable_password() else "password"]
        if not has_public_entries:
            del self.fields["public_entries"]

    def clean_password(self) -> None:
        # The adapter counts failures, so this form allows no more guesses than signing in does.
        if not get_adapter().reauthenticate(self._user, self.cleaned_data["password"]):
            raise forms.ValidationError("That is not your password.")

    def clean_name(self) -> None:
        if self.cleaned_data["name"].casefold() != self._user.username.casefold():
            raise forms.ValidationError("That is not your user name.")
