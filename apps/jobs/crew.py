"""The threads of one worker process: each claims chunks until none is left."""

import logging
import os
import socket
import threading
import time
from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError, close_old_connections
from django.db.models.functions import Now

from apps.jobs import leases
from apps.jobs.models import Chunk, Worker
from apps.jobs.queries import next_chunk
from apps.jobs.waking import wake_workers
from apps.jobs.work import Work
from paribus.errors import HostFailure, Unavailable
from paribus.kinds import runtimes
from paribus.load.host import Host

# After this long, the rest of a chunk goes back into the queue and others get their turn.
TURN_SECONDS = 2.0
DATABASE_DOWN = (InterfaceError, OperationalError)
logger = logging.getLogger(__name__)


def worker_name(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


class Crew:
    def __init__(self, tasks: Mapping[str, type[Work[Any]]], host: Host, name: str) -> None:
        self.name = name
        self._tasks = tasks
        self._host = host
        self._held: list[Chunk] = []
        self._claiming = threading.Lock()
        self._stopping = False

    def drain(self) -> None:
        while self.work_once():
            pass

    def work_once(self) -> bool:
        """Do one chunk. False when there is none for this thread."""
        chunk = self._claim()
        if chunk is None:
            return False
        try:
            self._attempt(chunk)
        finally:
            self._held.remove(chunk)
        return True

    def keep_leases(self) -> None:
        """Runs for the life of the process, on a thread of its own."""
        while True:
            try:
                close_old_connections()
                for chunk in list(self._held):
                    leases.renew(chunk)
                self.report()
            except Exception as error:
                logger.warning("Could not renew the leases: %s", error)
            time.sleep(min(3, settings.LEASE_SECONDS / 5))

    def report(self) -> None:
        slots = self._host.slots
        facts = {
            "host": socket.gethostname(),
            "runtimes": runtimes(),
            "lock_folder": str(slots.folder),
            "slots": slots.count,
            "slots_in_use": slots.in_use(),
            "load": os.getloadavg()[0],
            "seen_at": Now(),
        }
        if not self._stopping and Worker.objects.update_or_create(name=self.name, defaults=facts)[1]:
            wake_workers()

    def stop(self) -> None:
        """Hand back what is held, so that other workers need not wait for the leases to end."""
        with self._claiming:
            self._stopping = True
        for chunk in list(self._held):
            leases.release(chunk)
        Worker.objects.filter(name=self.name).delete()

    def _claim(self) -> Chunk | None:
        with self._claiming:
            # A chunk that was set back may be what kills workers. It runs by itself, so it takes no other
            # chunk down with it, and an innocent one is not blamed twice.
            while not self._stopping and not any(chunk.setbacks for chunk in list(self._held)):
                chunk = next_chunk(runtimes())
                if chunk is None or (chunk.setbacks and self._held):
                    break
                if leases.claim(chunk, self.name):
                    self._held.append(chunk)
                    return chunk
        return None

    def _attempt(self, chunk: Chunk) -> None:
        try:
            self._do(chunk)
        except DATABASE_DOWN:
            # Nothing can be written down. The lease ends by itself.
            raise
        except (Unavailable, OSError) as error:
            logger.warning("%s waits: %s", chunk.job.title, error)
            cause = (
                f"The worker's host failed: {error.strerror}." if isinstance(error, OSError) else str(error)
            )
            leases.postpone(chunk, cause, settings.LEASE_SECONDS / 3)
        except Exception as error:
            expected = isinstance(error, HostFailure)
            logger.error("%s: %s", chunk.job.title, error, exc_info=not expected)
            cause = str(error) if expected else f"The worker met an unexpected {type(error).__name__}."
            leases.set_back(chunk, cause, pause=settings.LEASE_SECONDS / 15 * 2**chunk.setbacks)

    def _do(self, chunk: Chunk) -> None:
        work = self._tasks[chunk.job.task](chunk, self._host)
        results, began = {}, time.monotonic()
        for position in chunk.positions:
            results[position] = work.do(position)
            if chunk.alone or time.monotonic() - began > TURN_SECONDS:
                leases.pass_turn(chunk, time.monotonic() - began)
                break
        if not leases.advance(chunk, len(results), lambda: work.save(results), work.conclude):
            logger.warning("%s: the lease was lost, so this worker's results are dropped.", chunk.job.title)
