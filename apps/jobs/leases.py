"""Claiming, renewing and finishing chunks of a job.

A lease is a worker's time-limited hold on a chunk. Every write is conditional on the lease, so a worker
that has lost its lease cannot save results, and no item is saved twice.
"""

import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from apps.jobs import services
from apps.jobs.models import Chunk, Job, Turn
from apps.jobs.queries import database_now_plus

MAX_FAILED_ATTEMPTS = 4
# Owners take turns in the queue. A turn is one job, or this many items of a larger job.
TURN_ITEMS = 500
_NO_LEASE = {"lease": None, "lease_until": None, "worker": ""}


def claim(chunk: Chunk, worker: str) -> bool:
    """Take a lease on a chunk for the named worker. Return False if another worker claimed it first."""
    lease = uuid.uuid4()
    unclaimed = Chunk.objects.filter(pk=chunk.pk, lease=None, failed_attempts=chunk.failed_attempts)
    claimed = unclaimed.update(
        lease=lease, lease_until=database_now_plus(settings.LEASE_SECONDS), worker=worker
    )
    if not claimed:
        return False
    # Between reading the chunk and claiming it, another worker may have done some of its items.
    current = Chunk.objects.filter(lease=lease).first()
    if current is None:
        return False
    chunk.lease = lease
    chunk.positions = current.positions
    chunk.checkpoints = current.checkpoints
    Job.objects.filter(pk=chunk.job_id, state=Job.State.QUEUED).update(state=Job.State.RUNNING)
    if chunk.is_quiet_retry or not Chunk.objects.filter(job=chunk.job_id, lease=None).exists():
        end_turn(chunk)
    return True


def renew(chunk: Chunk) -> bool:
    """Extend the lease on a chunk. Return False if it has expired, or if the chunk's job has ended."""
    return _if_still_leased(chunk).update(lease_until=database_now_plus(settings.LEASE_SECONDS)) > 0


def release(chunk: Chunk) -> None:
    """Return a chunk to the queue unchanged, as when its worker is asked to stop."""
    _if_still_leased(chunk).update(**_NO_LEASE)


@transaction.atomic
def save_progress(
    chunk: Chunk,
    done_count: int,
    save: Callable[[], None],
    conclude: Callable[[], Sequence[int]],
    steps: Mapping[int, Any] | None = None,
) -> bool:
    """Save the results of a chunk's first `done_count` items, and requeue the rest with their `steps`.

    Return False, and save nothing, if the lease is lost. After the job's last chunk, `conclude` returns
    the positions that must be retried alone. If there are none, the job is complete.
    """
    job = services.lock_job(chunk.job_id)
    # A chunk that one turn did not finish is slow, so what remains is split up for other slots to share.
    split_index = done_count + services.MIN_CHUNK_SIZE
    kept_positions = chunk.positions[done_count:split_index]
    shared_positions = chunk.positions[split_index:]
    if not _shrink_or_delete(chunk, kept_positions, steps or {}):
        return False
    save()
    if shared_positions:
        services.add_chunks(job, shared_positions, steps=steps)
        services.wake_on_commit()
    # A quiet retry repeats an item that has been counted already.
    if not chunk.is_quiet_retry:
        Job.objects.filter(pk=job.pk).update(done=F("done") + done_count, cause="", awaits_labels=False)
        if (job.done + done_count) // TURN_ITEMS > job.done // TURN_ITEMS:
            end_turn(chunk)
    if not job.chunks.exists():
        if retry_positions := conclude():
            services.add_chunks(job, retry_positions, size=1, is_quiet_retry=True)
        else:
            services.complete(job)
    return True


def _shrink_or_delete(chunk: Chunk, positions: Sequence[int], steps: Mapping[int, Any]) -> bool:
    """Requeue a chunk with only these positions, or delete it if none. Return False if the lease is lost."""
    if positions:
        row_count = _if_still_leased(chunk).update(
            positions=positions,
            checkpoints=Chunk.encode_steps(steps, positions),
            failed_attempts=0,
            **_NO_LEASE,
        )
    else:
        row_count, _ = _if_still_leased(chunk).delete()
    return row_count > 0


def end_turn(chunk: Chunk, seconds: float = 0) -> None:
    """Move the chunk's owner to the back of the queue, and keep them there for `seconds`.

    An owner who has held a host for some seconds thereby lets the others go first for as long.
    """
    due = database_now_plus(seconds)
    Turn.objects.filter(owner=chunk.job.owner_id).exclude(due__gt=due).update(due=due)


@transaction.atomic
def put_back(chunk: Chunk, cause: str, *, awaits_labels: bool = False, wait_seconds: float = 0) -> None:
    """Requeue a chunk because its worker lacks something. This never counts as a failed attempt.

    No worker claims any chunk of the job for the next `wait_seconds`.
    """
    job = services.lock_job(chunk.job_id)
    if _if_still_leased(chunk).update(**_NO_LEASE):
        has_started = job.done > 0 or job.chunks.filter(lease__isnull=False).exists()
        state = job.state if has_started else Job.State.QUEUED
        Job.objects.filter(pk=job.pk).update(cause=cause, awaits_labels=awaits_labels, state=state)
        if wait_seconds:
            not_before = database_now_plus(wait_seconds)
            Job.objects.filter(pk=job.pk).exclude(not_before__gt=not_before).update(not_before=not_before)


@transaction.atomic
def record_failed_attempt(chunk: Chunk, cause: str, *, only_if_expired: bool = False) -> None:
    """Count a failed attempt and requeue the chunk. After too many attempts, its job fails instead."""
    job = services.lock_job(chunk.job_id)
    same_lease = Chunk.objects.filter(pk=chunk.pk, lease=chunk.lease)
    if only_if_expired:
        same_lease = same_lease.filter(lease_until__lte=Now())
    if not same_lease.update(failed_attempts=F("failed_attempts") + 1, **_NO_LEASE):
        return
    if chunk.failed_attempts + 1 >= MAX_FAILED_ATTEMPTS:
        services.fail(job, f"Given up after {MAX_FAILED_ATTEMPTS} attempts. {cause}")
    else:
        Job.objects.filter(pk=job.pk).update(cause=cause, awaits_labels=False)


@transaction.atomic
def fail_for_good(chunk: Chunk, cause: str, details: str) -> None:
    """Fail a chunk's job at once, because another attempt would end the same way."""
    job = services.lock_job(chunk.job_id)
    if _if_still_leased(chunk).exists():
        services.fail(job, cause, details)


def _if_still_leased(chunk: Chunk) -> QuerySet[Chunk]:
    """Return a query that matches the chunk only while the caller's lease on it is live."""
    return Chunk.objects.filter(pk=chunk.pk, lease=chunk.lease, lease_until__gt=Now())
