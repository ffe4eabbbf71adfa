"""Read-only queries on the queue: which workers are alive, and which chunk is next."""

from collections.abc import Collection
from datetime import timedelta
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.expressions import CombinedExpression
from django.db.models.functions import Now

from apps.jobs.allowances.queries import waits_for_allowance
from apps.jobs.models import Chunk, Job, Worker


def database_now_plus(seconds: float) -> CombinedExpression:
    """Return an expression for the time `seconds` from now, by the database's clock."""
    return Now() + timedelta(seconds=seconds)


def live_workers() -> QuerySet[Worker]:
    """Return the workers that have sent a heartbeat within one lease period."""
    return Worker.objects.filter(seen_at__gt=database_now_plus(-settings.LEASE_SECONDS))


def live_slots() -> int:
    """Return the total slots of the live workers. A worker has one thread for each slot."""
    return int(live_workers().aggregate(sum=Sum("slots", default=0))["sum"])


def ready_chunks() -> QuerySet[Chunk]:
    """Return the chunks that a worker may claim now.

    A quiet retry takes a whole host, so an owner has only one at a time. If another owner's work is
    running and would be held up, the next retry also waits for as long as the last one took.
    """
    running = Chunk.objects.filter(lease__isnull=False)
    owner = OuterRef("job__owner")
    owner_is_retrying = Exists(running.filter(is_quiet_retry=True, job__owner=owner))
    owner_must_wait = Q(job__owner__turn__due__gt=Now()) & Exists(running.exclude(job__owner=owner))
    return Chunk.objects.filter(
        Q(job__after=None) | Q(job__after__state=Job.State.DONE),
        Q(job__not_before=None) | Q(job__not_before__lte=Now()),
        ~waits_for_allowance("job__"),
        Q(is_quiet_retry=False) | (~owner_is_retrying & ~owner_must_wait),
        lease=None,
    )


def jobs_in_queue_order() -> QuerySet[Job]:
    """Return the unfinished jobs: fresh before bulk, then by their owner's turn, then oldest first."""
    due = F("owner__turn__due").asc(nulls_first=True)
    return Job.objects.filter(state__in=Job.UNFINISHED).order_by("priority", due, "id")


def next_chunk(runtimes: Collection[str], skipped_job_ids: Collection[int] = ()) -> Chunk | None:
    """Return the chunk that a worker with these runtimes should claim next, if there is one."""
    sql, params = _next_chunk_sql(frozenset(runtimes), frozenset(skipped_job_ids))
    return next(iter(Chunk.objects.raw(sql, params)), None)


@lru_cache(maxsize=16)
def _next_chunk_sql(runtimes: frozenset[str], skipped_job_ids: frozenset[int]) -> tuple[str, Any]:
    """Return the SQL of `next_chunk`. It is cached because building it takes ten times as long as a run."""
    has_ready_chunk = Exists(ready_chunks().filter(job=OuterRef("pk")))
    # The empty string keeps the list from being empty, for which Django refuses to write SQL.
    runnable_jobs = jobs_in_queue_order().filter(has_ready_chunk, runtime__in=["", *runtimes])
    first_job = runnable_jobs.exclude(pk__in=skipped_job_ids).values("pk")[:1]
    first_chunk = ready_chunks().filter(job=Subquery(first_job)).order_by("id")[:1]
    return first_chunk.query.sql_with_params()
