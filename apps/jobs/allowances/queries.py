"""Reads the allowances of CPU time: how large they are, and whose are used up."""

from dataclasses import dataclass

from django.db.models import Exists, F, IntegerField, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce, Now

from apps.jobs.models import CpuAllowance, Job, SiteCpuAllowance
from paribus.runtime.environment import positive_int_setting

DEFAULT_MINUTES = positive_int_setting("PARIBUS_DAILY_CPU_MINUTES", 240)


@dataclass(frozen=True)
class CpuUsage:
    """What one account has used today, and what it may use."""

    username: str
    used_minutes: float
    allowed_minutes: int | None
    """This is None for a maintainer of the site, who is exempt."""
    has_own_allowance: bool
    is_used_up: bool


def site_minutes() -> int:
    """Return the allowance of an account that has none of its own."""
    return SiteCpuAllowance.objects.values_list("minutes", flat=True).first() or DEFAULT_MINUTES


def waits_for_allowance(path_to_job: str = "") -> Q:
    """Return the condition that a job waits for tomorrow. From a chunk, `path_to_job` is "job__"."""
    owner_has_used_it_up = Exists(_used_up().filter(owner=OuterRef(f"{path_to_job}owner")))
    return Q(**{f"{path_to_job}uses_allowance": True}) & Q(owner_has_used_it_up)


def waiting_note(job: Job) -> str:
    """Say that a job waits for its owner's allowance, or return an empty string if it does not."""
    allowance = _used_up().filter(owner=job.owner_id).first() if job.uses_allowance else None
    if allowance is None:
        return ""
    return (
        f"Its owner has used today's allowance of CPU time ({allowance.minutes or site_minutes():,} min), "
        f"so it waits until {allowance.resets_at:%Y-%m-%d %H:%M} UTC. Waiting does not change its score. "
        "A maintainer of the site can raise the allowance."
    )


def usage_today(owner_id: int | None = None) -> list[CpuUsage]:
    """Return one account's usage, or else that of all who have used some or have their own allowance."""
    is_current = Q(resets_at__gt=Now())
    wanted = Q(owner=owner_id) if owner_id else is_current | Q(minutes__isnull=False)
    current_ids = set(CpuAllowance.objects.filter(is_current).values_list("pk", flat=True))
    used_up_ids = set(_used_up().values_list("pk", flat=True))
    default_minutes = site_minutes()
    usages = [
        CpuUsage(
            username=allowance.owner.username,
            used_minutes=allowance.used_seconds / 60 if allowance.pk in current_ids else 0,
            allowed_minutes=None if allowance.owner.is_superuser else allowance.minutes or default_minutes,
            has_own_allowance=allowance.minutes is not None,
            is_used_up=allowance.pk in used_up_ids,
        )
        for allowance in CpuAllowance.objects.filter(wanted).select_related("owner")
    ]
    return sorted(usages, key=lambda usage: (-usage.used_minutes, usage.username))


def _used_up() -> QuerySet[CpuAllowance]:
    # The queue caches this SQL, so whatever can change is read by the database and not by Python.
    minutes_for_site = Subquery(SiteCpuAllowance.objects.values("minutes")[:1])
    minutes = Coalesce(F("minutes"), minutes_for_site, Value(DEFAULT_MINUTES), output_field=IntegerField())
    return CpuAllowance.objects.filter(
        resets_at__gt=Now(), used_seconds__gte=minutes * 60, owner__is_superuser=False
    )
