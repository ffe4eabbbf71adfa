"""Creating jobs, and ending them as done, failed, cancelled or stopped.

A transaction that changes a job or its chunks must first lock the job's row, with `lock_job`.
"""

import logging
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from math import ceil
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.jobs.allowances.queries import waits_for_allowance
from apps.jobs.models import Chunk, CpuAllowance, Job, Turn
from apps.jobs.queries import live_slots
from apps.jobs.wakeups import wake_workers

MIN_CHUNK_SIZE = 25
MAX_CHUNK_SIZE = 150
logger = logging.getLogger(__name__)


def enqueue(
    task: str,
    title: str,
    positions: Sequence[int],
    *,
    runtime: str,
    owner_id: int | None = None,
    priority: Job.Priority = Job.Priority.BULK,
    after: Job | None = None,
    ignore_cache_before: datetime | None = None,
    uses_allowance: bool = False,
    chunk_size: int | None = None,
) -> Job:
    """Create a job over these positions, split into chunks, and return it.

    Call this in the transaction that creates what the job is for, and then call `wake_on_commit`.
    The job starts only once the job `after` is done, and uses no result cached before `ignore_cache_before`.
    With `uses_allowance`, it counts against its owner's daily CPU time, and waits once that is used up.
    """
    if owner_id:
        Turn.objects.get_or_create(owner_id=owner_id)
    if uses_allowance:
        CpuAllowance.objects.get_or_create(owner_id=owner_id)
    if after and priority == Job.Priority.FRESH:
        # What an upload waits for is as urgent as the upload, and is done in its owner's turn.
        prerequisite = Job.objects.filter(pk=after.pk, priority=Job.Priority.BULK, state__in=Job.UNFINISHED)
        prerequisite.update(priority=priority, owner=owner_id)
    size = chunk_size or _chunk_size(len(positions), runtime)
    job = Job.objects.create(
        task=task,
        title=title,
        runtime=runtime,
        owner_id=owner_id,
        priority=priority,
        after=after,
        ignore_cache_before=ignore_cache_before,
        uses_allowance=uses_allowance,
        total=len(positions),
    )
    add_chunks(job, positions, size)
    return job


def _chunk_size(item_count: int, runtime: str) -> int:
    """Return the chunk size for a new job.

    Each chunk costs some twenty SQL statements, so a job has only enough to spread it over the slots.
    """
    slots = live_slots()
    if not slots:
        return MIN_CHUNK_SIZE
    # A job with a cause waits for something other than a slot, so it is not part of the backlog.
    backlog = Job.objects.filter(state__in=Job.UNFINISHED, runtime=runtime, cause="")
    backlog = backlog.exclude(waits_for_allowance())
    backlog_fills_all_slots = backlog[slots - 1 : slots].exists()
    if backlog_fills_all_slots:
        return MAX_CHUNK_SIZE
    size_for_two_per_slot = ceil(item_count / slots / 2)
    return min(max(size_for_two_per_slot, MIN_CHUNK_SIZE), MAX_CHUNK_SIZE)


def add_chunks(
    job: Job,
    positions: Sequence[int],
    size: int = MIN_CHUNK_SIZE,
    *,
    is_quiet_retry: bool = False,
    steps: Mapping[int, Any] | None = None,
) -> None:
    """Add these positions to a job, in chunks of `size`. `steps` has the finished steps of paused items."""
    parts = (positions[start : start + size] for start in range(0, len(positions), size))
    Chunk.objects.bulk_create(
        Chunk(
            job=job,
            positions=part,
            checkpoints=Chunk.encode_steps(steps or {}, part),
            is_quiet_retry=is_quiet_retry,
        )
        for part in parts
    )


def wake_on_commit() -> None:
    """Wake idle workers once the current transaction has committed."""
    transaction.on_commit(wake_workers)


def lock_job(job_id: int) -> Job:
    """Lock a job's row until the current transaction ends, and return the job as it is now."""
    if connection.vendor == "postgresql":
        # A worker that is paused or unplugged while it holds this lock must not hold it forever.
        with connection.cursor() as cursor:
            setting = "SELECT set_config('idle_in_transaction_session_timeout', %s, true)"
            cursor.execute(setting, [f"{settings.LEASE_SECONDS}s"])
    return Job.objects.select_for_update(no_key=True).get(pk=job_id)


def complete(job: Job) -> None:
    """Mark a locked job as done, and wake workers for the jobs that were waiting for it."""
    _end(job, Job.State.DONE, "")
    if job.dependents.exists():
        wake_on_commit()


def fail(job: Job, cause: str, details: str = "") -> None:
    """Mark a locked job as failed, and drop its remaining work. `details` may quote gold."""
    job.cause_details = details
    _end(job, Job.State.FAILED, cause)
    job.chunks.all().delete()


def cancel(job: Job, cause: str = "Cancelled by its owner.") -> None:
    """Mark a locked job as cancelled, and drop its remaining work. The site will not queue it again."""
    _end(job, Job.State.CANCELLED, cause)
    job.chunks.all().delete()


def stop(job_ids: QuerySet[Any, Any], cause: str) -> None:
    """Mark jobs as stopped by a maintainer. A job that has ended by the time it is locked is left alone."""
    unfinished = Job.objects.filter(pk__in=job_ids, state__in=Job.UNFINISHED).order_by("id")
    for job_id in list(unfinished.values_list("id", flat=True)):
        job = lock_job(job_id)
        if job.unfinished:
            _end(job, Job.State.STOPPED, cause)
            job.chunks.all().delete()


def _end(job: Job, state: Job.State, cause: str) -> None:
    """Store a job's final state, and log it once the transaction has committed."""
    job.state = state
    job.cause = cause
    job.finished_at = timezone.now()
    job.awaits_labels = False
    job.save(update_fields=["state", "cause", "cause_details", "awaits_labels", "finished_at"])
    log_fields = {"job": job.pk, "task": job.task, "state": state.value, "items": job.total}
    level = logging.WARNING if state == Job.State.FAILED else logging.INFO
    transaction.on_commit(
        partial(logger.log, level, "%s: %s", job.title, cause or state.value, extra=log_fields)
    )
