from django.http import HttpRequest
from ninja.errors import HttpError
from ninja.security import HttpBearer

from apps.accounts.access import Viewer
from apps.accounts.models import User
from apps.accounts.services import user_of_token


class Bearer(HttpBearer):
    """Writing takes a token. A browser's session is never enough, so no other site can ride on it."""

    def authenticate(self, request: HttpRequest, token: str) -> User:
        user = user_of_token(token.strip())
        if user is None:
            raise HttpError(401, "This API token is not known.")
        return user


def _whoever(request: HttpRequest) -> Viewer:
    return request.user


# A session may read, so that the download links on a private submission's page work.
READER = [Bearer(), _whoever]


def caller(request: HttpRequest) -> Viewer:
    return request.auth  # type: ignore[attr-defined,no-any-return]
