from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest
from ninja.errors import HttpError
from ninja.security import HttpBearer

from apps.accounts.models import User
from apps.accounts.services import user_of_token


class Bearer(HttpBearer):
    """Tokens only. A browser's session is never used here, so no other site can ride on it."""

    def authenticate(self, request: HttpRequest, token: str) -> User:
        user = user_of_token(token.strip())
        if user is None:
            raise HttpError(401, "This API token is not known.")
        return user


def anyone(request: HttpRequest) -> AnonymousUser:
    return AnonymousUser()


def caller(request: HttpRequest) -> User | AnonymousUser:
    return request.auth  # type: ignore[attr-defined,no-any-return]
