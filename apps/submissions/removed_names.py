"""The name that a system gets when its own is erased, and when its owner may use the old one again."""

import re

from apps.accounts.models import User
from apps.submissions.models import Exclusion, Submission, System
from apps.submissions.uploading.quota import counted_against_quota
from paribus.benchmark.hashing import digest
from paribus.errors import field_refusal, quoted

_PLACEHOLDER_NAME = re.compile(r"removed system \d+", re.IGNORECASE)


def placeholder_name(system_id: int) -> str:
    return f"Removed system {system_id}"


def name_digest(owner_id: int, name: str) -> str:
    """Return a hash by which an erased name is recognised, in any letter case."""
    return digest("removed system", [owner_id, name.casefold()])


def check_name_is_usable(owner: User, name: str, *, field: str) -> None:
    """Refuse a placeholder's name, and an erased name that would shed its attempts or its exclusion."""
    if _PLACEHOLDER_NAME.fullmatch(name):
        raise field_refusal(field, f"{quoted(name)} is how removed systems are shown. Choose another name.")
    erased = list(System.objects.filter(owner=owner, removed_name_digest=name_digest(owner.pk, name)))
    if not erased:
        return
    limited = Submission.with_removed.filter(system__in=erased, benchmark__attempts_per_system__isnull=False)
    if attempt := counted_against_quota(limited).first():
        cause = f"it had used attempts on {attempt.benchmark.slug}"
    elif exclusion := Exclusion.objects.filter(system__in=erased, submission=None, until=None).first():
        cause = f"it is excluded from {exclusion.benchmark.slug}"
    else:
        return
    raise field_refusal(
        field, f"The system of that name was removed, and cannot start afresh: {cause}. Choose another name."
    )
