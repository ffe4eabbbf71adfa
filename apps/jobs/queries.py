from collections.abc import Collection
from datetime import timedelta

from django.conf import settings
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.expressions import CombinedExpression
from django.db.models.functions import Now

from apps.jobs.models import Chunk, Job, Worker


def in_seconds(seconds: float) -> CombinedExpression:
    return Now() + timedelta(seconds=seconds)


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gt=in_seconds(-settings.LEASE_SECONDS))


def ready_chunks() -> QuerySet[Chunk]:
    """Those that a worker may claim now. An owner has one quiet retry at a time."""
    in_the_lane = Chunk.objects.filter(alone=True, lease__isnull=False, job__owner=OuterRef("job__owner"))
    return Chunk.objects.filter(
        Q(job__after=None) | Q(job__after__state=Job.State.DONE),
        Q(alone=False) | ~Exists(in_the_lane),
        lease=None,
        not_before__lte=Now(),
    )


def jobs_in_turn() -> QuerySet[Job]:
    """Fresh work before bulk, then owners in turn, then each owner's oldest job."""
    due = F("owner__turn__due").asc(nulls_first=True)
    return Job.objects.filter(state__in=Job.UNFINISHED).order_by("priority", due, "id")


def next_chunk(runtimes: Collection[str]) -> Chunk | None:
    jobs = jobs_in_turn().filter(Exists(ready_chunks().filter(job=OuterRef("pk"))), runtime__in=runtimes)
    while job := jobs.first():
        if chunk := ready_chunks().filter(job=job).select_related("job").order_by("id").first():
            return chunk
    return None
