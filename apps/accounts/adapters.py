"""Adapters that give django-allauth the site's rules for sign-up, and the site's name for its email."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.conf import settings
from django.http import HttpRequest
from django.shortcuts import render

from apps.accounts.confirmation import require_confirmation
from apps.accounts.services import open_invitations
from apps.mail.sender import site_subject
from apps.site_profile.models import SiteProfile

INVITATION_SESSION_KEY = "invitation"


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    """Controls sign-up with a password. GitHub sign-in also asks it whether sign-up is open."""

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        if settings.SIGNUP_IS_OPEN:
            return True
        code = request.session.get(INVITATION_SESSION_KEY, "")
        return open_invitations(code).exists()

    def save_user(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        self.use_invitation(request)
        user = super().save_user(request, *args, **kwargs)
        require_confirmation(user)
        return user

    def use_invitation(self, request: HttpRequest) -> None:
        """Mark the session's invitation as used, or stop a sign-up that needs one and has none."""
        if settings.SIGNUP_IS_OPEN:
            return
        code = request.session.get(INVITATION_SESSION_KEY, "")
        # One UPDATE both checks and uses it, so two people cannot share an invitation.
        if not open_invitations(code).update(used=True):
            raise ImmediateHttpResponse(render(request, "account/signup_closed.html", status=403))

    def format_email_subject(self, subject: str) -> str:
        return site_subject(subject)

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        site = {"name": SiteProfile.current().name, "domain": self.request.get_host()}
        super().send_mail(template_prefix, email, context | {"current_site": site})


class SocialAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    """Makes a sign-up through GitHub use up its invitation, and need a confirmed address, too."""

    def save_user(self, request: HttpRequest, sociallogin: Any, form: Any = None) -> Any:
        # With a form, the account adapter saves the user, and uses the invitation itself.
        if form is None:
            AccountAdapter(request).use_invitation(request)
        user = super().save_user(request, sociallogin, form)
        require_confirmation(user)
        return user
