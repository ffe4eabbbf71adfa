from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.conf import settings
from django.http import HttpRequest
from django.shortcuts import render

from apps.accounts.services import open_invitations

INVITATION = "invitation"


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    """GitHub sign-in asks this adapter too."""

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return settings.SIGNUP_IS_OPEN or open_invitations(request.session.get(INVITATION, "")).exists()

    def save_user(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        self.use_invitation(request)
        return super().save_user(request, *args, **kwargs)

    def use_invitation(self, request: HttpRequest) -> None:
        if not (
            settings.SIGNUP_IS_OPEN or open_invitations(request.session.get(INVITATION, "")).update(used=True)
        ):
            raise ImmediateHttpResponse(render(request, "account/signup_closed.html", status=403))

    def format_email_subject(self, subject: str) -> str:
        return f"[Paribus] {subject}"


class SocialAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def save_user(self, request: HttpRequest, sociallogin: Any, form: Any = None) -> Any:
        # With a form, the account adapter saves the user, and uses the invitation itself.
        if form is None:
            AccountAdapter(request).use_invitation(request)
        return super().save_user(request, sociallogin, form)
