import hashlib
import secrets

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from apps.accounts.models import Token, User
from paribus.errors import Refusal, quoted


def find_user(name: str) -> User | None:
    return User.objects.filter(username__iexact=name).first()


def add_user(name: str, password: str | None, *, maintainer: bool = False) -> User:
    """With no password, the user cannot sign in."""
    user = User(username=name, is_staff=maintainer, is_superuser=maintainer)
    try:
        user.clean_fields(exclude=["password"])
        if password is not None:
            validate_password(password)
    except ValidationError as error:
        raise Refusal(f"Cannot add the user {quoted(name)}. {' '.join(error.messages)}") from None
    user.set_password(password)
    user.save()
    return user


def make_maintainer(user: User) -> None:
    user.is_staff = user.is_superuser = True
    user.save(update_fields=["is_staff", "is_superuser"])


def random_password() -> str:
    return secrets.token_hex(10)


def issue_token(user: User) -> str:
    token = f"prb_{secrets.token_hex(24)}"
    Token.objects.create(user=user, sha256=_hashed(token))
    return token


def user_of_token(token: str) -> User | None:
    return User.objects.filter(tokens__sha256=_hashed(token), is_active=True).first()


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
