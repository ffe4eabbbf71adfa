"""Counts CPU time against an account's allowance, and changes allowances."""

from datetime import UTC, datetime, time, timedelta

from django.db.models import Case, F, Q, Value, When
from django.db.models.functions import Now
from django.utils import timezone

from apps.jobs.models import CpuAllowance, Job, SiteCpuAllowance


def charge(job: Job, cpu_seconds: float) -> None:
    """Count CPU time that a job has used, whatever became of the job. A new UTC day starts from zero."""
    if not job.uses_allowance:
        return
    tomorrow = timezone.now().astimezone(UTC).date() + timedelta(days=1)
    midnight = datetime.combine(tomorrow, time.min, UTC)
    is_same_day = Q(resets_at__gt=Now())
    CpuAllowance.objects.filter(owner=job.owner_id).update(
        used_seconds=Case(When(is_same_day, then=F("used_seconds")), default=Value(0.0)) + cpu_seconds,
        resets_at=Case(When(is_same_day, then=F("resets_at")), default=Value(midnight)),
    )


def set_account_minutes(owner_id: int, minutes: int | None) -> None:
    """Give an account its own allowance or, with None, the site's again."""
    CpuAllowance.objects.update_or_create(owner_id=owner_id, defaults={"minutes": minutes})


def set_site_minutes(minutes: int | None) -> None:
    """Set the site's allowance or, with None, leave it to the environment's setting again."""
    if minutes is None:
        SiteCpuAllowance.objects.all().delete()
    else:
        SiteCpuAllowance.objects.update_or_create(pk=1, defaults={"minutes": minutes})
