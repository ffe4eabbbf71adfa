"""Who may act for a system, and its editable details."""

from typing import Any

from django.db.models import Q, QuerySet

from apps.accounts.access import NotYours
from apps.accounts.models import User
from apps.accounts.services import find_user
from apps.benchmarks.access import maintains
from apps.submissions.models import Submission, System
from paribus.errors import Refusal, quoted

# It owns the systems that maintainers list. A space makes it a name that nobody can sign up under.
PUBLISHED = "as published"


def published_owner() -> User:
    return User.objects.get_or_create(username=PUBLISHED, defaults={"is_active": False, "password": "!"})[0]


def acts_for(user: User, submission: Submission) -> bool:
    if submission.system.owner.username == PUBLISHED:
        return maintains(user, submission.benchmark)
    return systems_of(user).filter(pk=submission.system_id).exists()


def systems_of(user: User) -> QuerySet[System]:
    return System.objects.filter(Q(owner=user) | Q(pk__in=user.co_owned.all()))


def check_acts_for(user: User, system: System) -> None:
    """Maintainers may exclude a submission, but not act in its owner's name."""
    if not systems_of(user).filter(pk=system.pk).exists():
        raise NotYours(f"Only the owner and co-owners of {system} can do that.")


def owner_for(user: User, owner: str | None, name: str) -> User:
    """Whose system an upload is for: the sender's, unless they name the owner of one that they co-own."""
    if not owner or owner.casefold() == user.username.casefold():
        return user
    system = user.co_owned.filter(name=name, owner=find_user(owner.replace("\0", "")) or 0).first()
    if system is None:
        raise NotYours(f"You do not co-own a system {quoted(name)} of {quoted(owner)}.")
    return system.owner


def edit_system(user: User, system: System, details: dict[str, Any], co_owners: list[str] | None) -> None:
    check_acts_for(user, system)
    if co_owners is not None:
        if user != system.owner:
            raise NotYours("Only its owner can change a system's co-owners.")
        found = {name: find_user(name) for name in co_owners}
        if unknown := [name for name, each in found.items() if each is None]:
            raise Refusal(f"There is no user {quoted(unknown[0])}.")
        system.co_owners.set(each for each in found.values() if each and each != system.owner)
    system.edit(**details)
