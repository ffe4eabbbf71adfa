"""The main loop of a worker process: claim a chunk of a job, process its items, and save the results.

A process has one `ChunkWorker`, which all its threads share. The database side of each step is in `leases`.
"""

import logging
import os
import socket
import threading
import time
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from django.conf import settings
from django.db import InterfaceError, OperationalError, close_old_connections
from django.db.models.functions import Now

from apps.jobs import leases
from apps.jobs.allowances.services import charge
from apps.jobs.models import Chunk, Worker
from apps.jobs.queries import next_chunk
from apps.jobs.wakeups import wake_workers
from apps.jobs.work import Work
from paribus.errors import HostFailure, MissingJudgment, ScorerFailure, ServiceUnavailable, capped_retry_after
from paribus.kinds.registry import offered_runtimes
from paribus.runtime.host import Host
from paribus.runtime.retries import backoff_seconds
from paribus.runtime.supervision import Interrupted, Supervision, stop_if_interrupted, supervised
from paribus.scoring.checkpoints import Checkpoints, Paused
from paribus.text import sanitize

# After this long, the rest of a chunk goes back into the queue and other owners get their turn.
TURN_SECONDS = 2.0
_MAX_BATCH_SIZE = 50
_MAX_BACKOFF_FACTOR = 64
_FORGET_FAILURES_AFTER_SECONDS = 86_400
DATABASE_ERRORS = (InterfaceError, OperationalError)
logger = logging.getLogger(__name__)


def worker_name(pid: int) -> str:
    """Return the name under which the worker process with this id, on this host, holds leases."""
    return f"{socket.gethostname()}:{pid}"


class _SkippedJob(NamedTuple):
    """Why this worker is not claiming a job's chunks, and the monotonic time at which it will again."""

    until: float
    cause: str


class _HeldChunk(NamedTuple):
    """A chunk that one of this worker's threads is processing, and the means to stop that thread."""

    chunk: Chunk
    supervision: Supervision


class _TurnClock:
    """Times a turn. It stops while the thread waits for a slot, so that no owner is charged for that."""

    def __init__(self, host: Host) -> None:
        self._slots = host.slots
        self._turn_start = self._now()
        self._batch_start = self._turn_start

    def start_batch(self) -> None:
        self._batch_start = self._now()

    def turn_seconds(self) -> float:
        return self._now() - self._turn_start

    def is_batch_slow(self) -> bool:
        return self._now() - self._batch_start > TURN_SECONDS

    def _now(self) -> float:
        return time.monotonic() - self._slots.seconds_waited()


class ChunkWorker:
    """Claims chunks from the queue and processes them. `tasks` gives the `Work` class of each task name."""

    def __init__(self, tasks: Mapping[str, type[Work[Any]]], host: Host, name: str) -> None:
        self.name = name
        self._tasks = tasks
        self._host = host
        # Several threads change the next two, so loops go over a copy.
        self._held_chunks: list[_HeldChunk] = []
        self._skipped_jobs: dict[int, _SkippedJob] = {}
        self._put_back_counts: Counter[int] = Counter()  # By job id.
        self._claim_lock = threading.Lock()
        self._stopping = False

    def drain(self) -> None:
        """Process chunks until there is none that this thread can claim."""
        while self.work_once():
            pass

    def work_once(self) -> bool:
        """Claim and process one chunk. Return False if there is none for this thread."""
        held = self._claim_next_chunk()
        if held is None:
            return False
        try:
            self._process_or_record_failure(held.chunk, held.supervision)
        finally:
            self._held_chunks.remove(held)
        return True

    def heartbeat_forever(self) -> None:
        """Renew this worker's leases and report its status every few seconds. It needs its own thread."""
        while True:
            try:
                close_old_connections()
                self.renew_leases()
                self.report()
            except Exception as error:
                logger.warning("Could not renew the leases: %s", error)
            time.sleep(min(3, settings.LEASE_SECONDS / 5))

    def renew_leases(self) -> None:
        """Renew each held chunk's lease, and interrupt the work on any that is lost or cancelled."""
        for chunk, supervision in list(self._held_chunks):
            if not leases.renew(chunk):
                supervision.interrupt()

    def report(self) -> None:
        """Write this worker's status to its `Worker` row. The first report also wakes it for waiting work."""
        slots = self._host.slots
        status = {
            "host": socket.gethostname(),
            "runtimes": offered_runtimes(),
            "lock_folder": str(slots.folder),
            "slots": slots.count,
            "slots_in_use": slots.in_use(),
            "load": os.getloadavg()[0],
            "last_problem": next(iter(self._currently_skipped().values()), ""),
            "seen_at": Now(),
        }
        if self._stopping:
            return
        _, created = Worker.objects.update_or_create(name=self.name, defaults=status)
        if created:
            wake_workers()

    def stop(self) -> None:
        """Stop claiming and release all held chunks, so that others need not wait for the leases to end."""
        with self._claim_lock:
            self._stopping = True
        for chunk, _ in list(self._held_chunks):
            leases.release(chunk)
        Worker.objects.filter(name=self.name).delete()

    def _claim_next_chunk(self) -> _HeldChunk | None:
        """Take a lease on the next chunk in the queue, or return None if this thread may not have one.

        A chunk that has failed before may be what crashes workers, so it has the process to itself.
        It then takes no other chunk down with it, and a harmless chunk is not blamed twice.
        """
        with self._claim_lock:
            while not self._stopping and not self._holds_previously_failed_chunk():
                chunk = next_chunk(offered_runtimes(), self._currently_skipped())
                if chunk is None:
                    return None
                if chunk.failed_attempts and self._held_chunks:
                    return None
                if leases.claim(chunk, self.name):
                    held = _HeldChunk(chunk, Supervision())
                    self._held_chunks.append(held)
                    return held
        return None

    def _holds_previously_failed_chunk(self) -> bool:
        return any(chunk.failed_attempts for chunk, _ in list(self._held_chunks))

    def _process_or_record_failure(self, chunk: Chunk, supervision: Supervision) -> None:
        try:
            self._process(chunk, supervision)
        except Interrupted:
            logger.info("%s: it was cancelled or its lease was lost, so its work stops.", chunk.job.title)
        except DATABASE_ERRORS:
            # The failure cannot be recorded. The lease expires by itself.
            raise
        except ScorerFailure as failure:
            leases.fail_for_good(chunk, sanitize(failure.summary), sanitize(failure.details))
        except (ServiceUnavailable, OSError) as error:
            self._put_back(chunk, error)
        except Exception as error:
            self._record_failure(chunk, error)

    def _put_back(self, chunk: Chunk, error: ServiceUnavailable | OSError) -> None:
        """Requeue a chunk that needs something that is unavailable. This is not a failed attempt."""
        cause = f"{error.strerror}." if isinstance(error, OSError) else str(error)
        awaits_labels = isinstance(error, MissingJudgment)
        # Each retry may cost a call to a judge, so retries back off. Reading a table of labels is free.
        earlier_failures = 0 if awaits_labels else self._put_back_counts[chunk.job_id]
        self._put_back_counts[chunk.job_id] += 1
        self._skip_job(chunk, cause, error, earlier_failures)
        if not awaits_labels:
            cause = self._with_worker_name(cause)
        leases.put_back(chunk, cause, awaits_labels=awaits_labels, wait_seconds=_requested_wait(error))

    def _record_failure(self, chunk: Chunk, error: Exception) -> None:
        cause = str(error) if isinstance(error, HostFailure) else f"An unexpected {type(error).__name__}."
        self._skip_job(chunk, cause, error, chunk.failed_attempts)
        leases.record_failed_attempt(chunk, self._with_worker_name(cause))

    def _with_worker_name(self, cause: str) -> str:
        return f"On the worker {self.name}: {cause}"

    def _skip_job(self, chunk: Chunk, cause: str, error: Exception, earlier_failures: int) -> None:
        """Log an error, and leave the chunk's job to other workers for a while: this host may be at fault."""
        is_unexpected = not isinstance(error, HostFailure | OSError)
        logger.warning("%s: %s", chunk.job.title, error, exc_info=is_unexpected)
        self._forget_old_failures()
        first_delay = settings.LEASE_SECONDS / 3
        delay = backoff_seconds(first_delay, earlier_failures, _MAX_BACKOFF_FACTOR * first_delay)
        self._skipped_jobs[chunk.job_id] = _SkippedJob(until=time.monotonic() + delay, cause=cause)

    def _currently_skipped(self) -> dict[int, str]:
        """Return the cause for which each job is being skipped now, by job id."""
        return {
            job_id: skipped.cause
            for job_id, skipped in list(self._skipped_jobs.items())
            if skipped.until > time.monotonic()
        }

    def _forget_old_failures(self) -> None:
        # Other workers finish most of the skipped jobs, and this worker is not notified.
        for job_id, skipped in list(self._skipped_jobs.items()):
            if skipped.until + _FORGET_FAILURES_AFTER_SECONDS < time.monotonic():
                self._forget_failures(job_id)

    def _forget_failures(self, job_id: int) -> None:
        self._skipped_jobs.pop(job_id, None)
        self._put_back_counts.pop(job_id, None)

    def _process(self, chunk: Chunk, supervision: Supervision) -> None:
        """Work on a chunk for one turn, and save the results if the lease is still held."""
        try:
            with supervised(supervision):
                work = self._tasks[chunk.job.task](chunk, self._host)
                results = self._run_one_turn(work, chunk)
        finally:
            # This comes before the chunk is requeued, so that the next claim sees what has been used.
            charge(chunk.job, supervision.cpu_seconds)
        saved = leases.save_progress(
            chunk,
            len(results),
            save=lambda: work.save(results),
            conclude=work.conclude,
            steps=work.checkpoints.to_save(chunk.positions[len(results) :]),
        )
        if not saved:
            logger.warning("%s: the lease was lost, so this worker's results are dropped.", chunk.job.title)
        self._forget_failures(chunk.job_id)

    def _run_one_turn(self, work: Work[Any], chunk: Chunk) -> dict[int, Any]:
        """Work on a chunk until it is done or its turn is over, and return the results by position."""
        results: dict[int, Any] = {}
        clock = _TurnClock(self._host)
        # A quiet retry holds every slot of the host, so each of its steps is a whole turn.
        work.checkpoints = Checkpoints(
            chunk.saved_steps(), is_pause_due=lambda: chunk.is_quiet_retry or clock.is_batch_slow()
        )
        try:
            while batch_positions := chunk.positions[len(results) : len(results) + _MAX_BATCH_SIZE]:
                batch_results = work.do_batch(batch_positions)
                clock.start_batch()
                for position, result in zip(batch_positions, batch_results, strict=False):
                    stop_if_interrupted()
                    results[position] = result
                    # The results come lazily. They are read to the end, unless that is slow too.
                    if clock.is_batch_slow():
                        break
                if chunk.is_quiet_retry or clock.turn_seconds() > TURN_SECONDS:
                    leases.end_turn(chunk, clock.turn_seconds())
                    break
        except (Paused, Interrupted):
            # An owner who cancels has had a turn too. The next check passes an interruption on.
            leases.end_turn(chunk, clock.turn_seconds())
            stop_if_interrupted()
        return results


def _requested_wait(error: Exception) -> float:
    """Return the seconds for which a service asked to be left alone, or 0 if it did not say."""
    return capped_retry_after(getattr(error, "retry_after", None)) or 0
