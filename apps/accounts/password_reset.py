"""The form behind a password reset link, which offers to revoke the account's API tokens."""

from typing import Any

from allauth.account.forms import ResetPasswordKeyForm
from django import forms
from django.db import transaction

from paribus.errors import counted


class NewPasswordForm(ResetPasswordKeyForm):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if token_count := self.user.tokens.count() if self.user else 0:
            self.fields["revoke_tokens"] = forms.BooleanField(
                label=f"Also revoke my {counted(token_count, 'API token')}",
                help_text="A token goes on working under a new password. "
                "Leave this ticked if someone else may have used your account.",
                initial=True,
                required=False,
            )

    @transaction.atomic
    def save(self) -> None:
        super().save()
        if self.cleaned_data.get("revoke_tokens"):
            self.user.tokens.all().delete()
