import hashlib
import secrets
from datetime import timedelta

from allauth.account.models import EmailAddress
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone

from apps.accounts.models import Invitation, Token, User
from paribus.errors import Refusal, quoted
from paribus.text import made_plain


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


def issue_token(user: User, name: str = "") -> str:
    token = f"prb_{secrets.token_hex(24)}"
    Token.objects.create(user=user, name=made_plain(name.strip())[:60], sha256=_hashed(token))
    return token


def user_of_token(token: str) -> User | None:
    return User.objects.filter(tokens__sha256=_hashed(token), is_active=True).first()


def revoke_token(user: User, number: int) -> None:
    if not user.tokens.filter(pk=number).delete()[0]:
        raise Http404("You have no such token.")


def invite(maintainer: User) -> str:
    code = secrets.token_hex(16)
    Invitation.objects.create(
        sha256=_hashed(code), invited_by=maintainer, expires_at=timezone.now() + timedelta(days=14)
    )
    return code


def open_invitations(code: str) -> QuerySet[Invitation]:
    return Invitation.objects.filter(sha256=_hashed(code), used=False, expires_at__gt=timezone.now())


def verified_address(user: User) -> str | None:
    confirmed = EmailAddress.objects.filter(user=user, verified=True).order_by("-primary").first()
    return str(confirmed.email) if confirmed else None


def choose_notices(user: User, *, wanted: bool) -> None:
    user.notices_since = (user.notices_since or timezone.now()) if wanted else None
    user.save(update_fields=["notices_since"])


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
