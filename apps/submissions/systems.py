"""Who may manage a system, which system an upload is for, and editing a system.

A system is the model or pipeline that scores belong to. An *imported claim* is a score that a maintainer
copied from a published table, whose system has no owner on this site.
"""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from apps.accounts.access import Forbidden
from apps.accounts.models import User
from apps.accounts.services import find_user
from apps.audit.services import record_action
from apps.benchmarks.access import maintains
from apps.benchmarks.models import Benchmark
from apps.submissions.conditions import check_new_details
from apps.submissions.corrections import apply_correction
from apps.submissions.models import Event, Submission, System
from apps.submissions.pending_details import supersede_details
from apps.submissions.removed_names import check_name_is_usable
from apps.submissions.uploads import check_size_billions, clean_system_name
from paribus.errors import Refusal, field_refusal, in_field, quoted, quoted_list

# The name of the placeholder user who owns the systems that maintainers list from published tables.
# The space makes it a name that nobody can sign up under.
PLACEHOLDER_OWNER_NAME = "as published"


def placeholder_owner() -> User:
    """Return the placeholder user who owns imported claims, and create it on first use."""
    user, _ = User.objects.get_or_create(
        username=PLACEHOLDER_OWNER_NAME, defaults={"is_active": False, "password": "!"}
    )
    return user


def may_manage(user: User, submission: Submission) -> bool:
    """Return whether a user may publish, withdraw and correct a submission.

    Its system's owner and co-owners may. For an imported claim, the benchmark's maintainers may.
    """
    if submission.system.owner.username == PLACEHOLDER_OWNER_NAME:
        return maintains(user, submission.benchmark)
    return systems_of(user).filter(pk=submission.system_id).exists()


def systems_of(user: User, *, include_removed: bool = False) -> QuerySet[System]:
    """Return the systems that a user owns or co-owns."""
    systems = System.objects.filter(Q(owner=user) | Q(pk__in=user.co_owned.all()))
    return systems if include_removed else systems.filter(removed_at=None)


def check_may_manage_system(user: User, system: System) -> None:
    """Refuse all but a system's owner and co-owners. Maintainers may not act in an owner's name."""
    if not systems_of(user).filter(pk=system.pk).exists():
        raise Forbidden(f"Only the owner and co-owners of {system} can do that.")


def resolve_system(
    user: User, owner_name: str | None, name: str, *, include_co_owned: bool, private: bool
) -> tuple[User, str]:
    """Return the owner and the name of the system that an upload is for. The system need not exist yet.

    With no owner named, it is the sender's own or, with `include_co_owned`, one that they co-own.
    An owner can add any co-owner without asking, so a name alone never sends `private` work to another's
    system.
    """
    if user.username == PLACEHOLDER_OWNER_NAME:
        # A published table may list "Foo" and "foo", and only its authors know if that is one system.
        check_name_is_usable(user, name, field="system")
        return user, name
    matches = _matching_systems(user, owner_name, name, include_co_owned=include_co_owned)
    if not matches:
        check_name_is_usable(user, name, field="system")
        return user, name
    if len({system.owner_id for system in matches}) > 1:
        raise field_refusal("owner", f"That could be {quoted_list(matches)}. Choose its owner.")
    if len(matches) > 1:
        raise field_refusal("system", f"That could be {quoted_list(matches)}. Spell it as one of them.")
    [system] = matches
    if private and not owner_name and system.owner != user:
        raise field_refusal(
            "owner",
            f"{system.owner} shares a system {quoted(system.name)} with you, and would see this private "
            f"upload. Choose {system.owner} for that system, or {user} for one of your own.",
        )
    return system.owner, system.name


def _matching_systems(
    user: User, owner_name: str | None, name: str, *, include_co_owned: bool
) -> list[System]:
    if not owner_name:
        return _systems_named(systems_of(user) if include_co_owned else user.systems.all(), name)
    if owner_name.casefold() == user.username.casefold():
        return _systems_named(user.systems.all(), name)
    # PostgreSQL refuses a NUL, which an API request can hold and a form cannot.
    owner = find_user(owner_name.replace("\0", ""))
    matches = _systems_named(user.co_owned.filter(owner=owner), name) if owner else []
    if not matches:
        raise Forbidden(f"You do not co-own a system {quoted(name)} of {quoted(owner_name)}.")
    return matches


def _systems_named(systems: QuerySet[System], name: str) -> list[System]:
    """Return the systems with exactly this name or, if there are none, with it in other capitals."""
    in_any_case = [
        system
        for system in systems.filter(removed_at=None).select_related("owner")
        if system.name.casefold() == name.casefold()
    ]
    exact = [system for system in in_any_case if system.name == name]
    return exact or in_any_case


@transaction.atomic
def edit_system(user: User, system: System, details: dict[str, Any], co_owners: list[str] | None) -> None:
    """Check and apply an owner's edit of a system. `co_owners` are user names, or None to leave them be."""
    # Without the lock, this could give a name back to a system that is being erased.
    System.objects.select_for_update(no_key=True).get(pk=system.pk)
    check_may_manage_system(user, system)
    if co_owners is not None:
        if user != system.owner:
            raise Forbidden("Only its owner can change a system's co-owners.")
        _set_co_owners(system, co_owners)
    if "name" in details:
        details["name"] = _checked_new_name(system, details["name"])
    # Details that wait with a private upload must not overwrite this edit when that is published.
    supersede_details(system, details)
    correct_system(user, system, details)


def correct_system(
    user: User, system: System, details: Mapping[str, Any], *, extra_audit_benchmark: Benchmark | None = None
) -> str:
    """Store a system's changed details, and log them in each benchmark on which it has been public.

    Return the changes in words, or an empty string if there are none.
    """
    check_size_billions(details.get("size_billions"))
    check_new_details(system, details)
    changes = apply_correction(system, details)
    if not changes:
        return ""
    events = Event.objects.filter(submission__system=system, action=Event.Action.PUBLISH).order_by()
    slugs = set(events.values_list("submission__benchmark__slug", flat=True).distinct())
    if extra_audit_benchmark:
        slugs.add(extra_audit_benchmark.slug)
    for slug in sorted(slugs):
        record_action(user, slug, "correct", f"Corrected the system {system}: {changes}.")
    return changes


def _set_co_owners(system: System, usernames: list[str]) -> None:
    co_owners = []
    for username in usernames:
        co_owner = find_user(username)
        if co_owner is None or co_owner.deleted_at:
            raise field_refusal("co_owner_names", f"There is no user {quoted(username)}.")
        if co_owner != system.owner:
            co_owners.append(co_owner)
    system.co_owners.set(co_owners)


def _checked_new_name(system: System, name: str) -> str:
    with in_field("name"):
        name = clean_system_name(name)
        if namesakes := _systems_named(system.owner.systems.exclude(pk=system.pk), name):
            raise Refusal(f"There is a system {quoted(namesakes[0])} already. Two systems cannot be joined.")
    if name != system.name:
        check_name_is_usable(system.owner, name, field="name")
    return name
