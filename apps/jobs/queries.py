from collections.abc import Collection
from datetime import timedelta
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.expressions import CombinedExpression
from django.db.models.functions import Now

from apps.jobs.models import Chunk, Job, Worker


def in_seconds(seconds: float) -> CombinedExpression:
    return Now() + timedelta(seconds=seconds)


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gt=in_seconds(-settings.LEASE_SECONDS))


def live_slots() -> int:
    """A worker has a thread for each."""
    return int(live_workers().aggregate(sum=Sum("slots", default=0))["sum"])


def ready_chunks() -> QuerySet[Chunk]:
    """Those that a worker may claim now.

    An owner has one quiet retry at a time. After it, their next waits for as long again, if the
    work of another owner is running and so would be held up.
    """
    running, owner = Chunk.objects.filter(lease__isnull=False), OuterRef("job__owner")
    own_retry = Exists(running.filter(alone=True, job__owner=owner))
    owes_time = Q(job__owner__turn__due__gt=Now()) & Exists(running.exclude(job__owner=owner))
    return Chunk.objects.filter(
        Q(job__after=None) | Q(job__after__state=Job.State.DONE),
        Q(alone=False) | (~own_retry & ~owes_time),
        lease=None,
    )


def jobs_in_turn() -> QuerySet[Job]:
    """Fresh work before bulk, then owners in turn, then each owner's oldest job."""
    due = F("owner__turn__due").asc(nulls_first=True)
    return Job.objects.filter(state__in=Job.UNFINISHED).order_by("priority", due, "id")


def next_chunk(runtimes: Collection[str], but_not_of: Collection[int] = ()) -> Chunk | None:
    return next(iter(Chunk.objects.raw(*_next_chunk_sql(frozenset(runtimes), frozenset(but_not_of)))), None)


@lru_cache(maxsize=16)
def _next_chunk_sql(runtimes: frozenset[str], but_not_of: frozenset[int]) -> tuple[str, Any]:
    """Writing this query takes Django ten times as long as running it takes the database."""
    ready = Exists(ready_chunks().filter(job=OuterRef("pk")))
    # The blank keeps an empty list from making a query that Django refuses to write.
    jobs = jobs_in_turn().filter(ready, runtime__in=["", *runtimes]).exclude(pk__in=but_not_of)
    return (
        ready_chunks().filter(job=Subquery(jobs.values("pk")[:1])).order_by("id")[:1].query.sql_with_params()
    )
