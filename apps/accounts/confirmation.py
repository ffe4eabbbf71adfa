"""The rule that a new sign-up confirms an email address before uploading, where the site sends email."""

from django.conf import settings
from django.urls import reverse

from apps.accounts.access import Forbidden
from apps.accounts.models import User
from apps.accounts.services import verified_address
from apps.mail.models import RequiredConfirmation


def require_confirmation(user: User) -> None:
    """Apply the rule to a user who has just signed up. An address that GitHub has verified satisfies it."""
    if settings.SENDS_EMAIL:
        RequiredConfirmation.objects.get_or_create(user=user)


def must_confirm_address(user: User) -> bool:
    """Return whether a user has yet to confirm an address before they may upload."""
    if not settings.SENDS_EMAIL or not RequiredConfirmation.objects.filter(user=user).exists():
        return False
    return not (user.maintains_any_benchmark or verified_address(user))


def check_may_upload(user: User) -> None:
    if must_confirm_address(user):
        raise Forbidden(
            "Confirm your email address before you upload: open the link that was sent to it. "
            "To have it sent again, or to use another address, go to "
            f"{settings.PUBLIC_URL}{reverse('account_email')}."
        )
