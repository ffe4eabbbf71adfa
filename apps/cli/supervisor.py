"""The parent process of `paribus serve` and `paribus worker`.

It starts the web and worker processes, restarts any that dies, and runs the sweeper's periodic tasks.
Its children exit when their standard input closes, so they end with it even if it is killed.
"""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from django.conf import settings
from django.db import close_old_connections, connection

from apps.benchmarks.unused_files import collect_unused_files
from apps.boards import notices
from apps.boards.cache_version import prune_changes
from apps.desk.claims.kept_tables import forget_old_tables
from apps.desk.spreadsheets.uploads import forget_abandoned_uploads
from apps.jobs import broker, sweeper
from apps.jobs.chunk_worker import worker_name
from apps.jobs.wakeups import producer
from apps.mail.delivery import send_queued_email
from apps.moderation.erasing.disks import clean_this_host
from apps.revalidation import progress, schedule, upgrades
from paribus.runtime.garbage_collection import restore_garbage_collection

_MIN_SECONDS_BETWEEN_STARTS = 2
_SECONDS_BETWEEN_COLLECTIONS = 3600
logger = logging.getLogger(__name__)


@dataclass
class SupervisedProcess:
    """A child process that runs `python -m module`.

    It inherits `listener`, if there is one. After a crash, `on_death` is called with the dead process's id.
    """

    module: str
    listener: socket.socket | None = None
    on_death: Callable[[int], None] = lambda pid: None

    def start(self) -> None:
        descriptors = [self.listener.fileno()] if self.listener else []
        python_path = os.pathsep.join(filter(None, [str(settings.ROOT), os.environ.get("PYTHONPATH")]))
        self.started_at = time.monotonic()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", self.module, *map(str, descriptors)],
            stdin=subprocess.PIPE,
            pass_fds=descriptors,
            env=os.environ | {"PYTHONPATH": python_path},
            # Ctrl-C reaches only the supervisor, which then stops its children in order.
            process_group=0,
        )

    def restart_if_dead(self) -> None:
        if self.process.poll() is None:
            return
        if time.monotonic() - self.started_at < _MIN_SECONDS_BETWEEN_STARTS:
            return
        dead = self.process
        logger.warning("%s ended with status %s, and is started again.", self.module, dead.returncode)
        self.ask_to_stop()
        self.start()
        self.on_death(dead.pid)

    def ask_to_stop(self) -> None:
        """Close the child's standard input, which is its signal to exit."""
        assert self.process.stdin
        self.process.stdin.close()

    def wait_or_kill(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(timeout=8)
        self.process.kill()


class StopRequest:
    """Turns Ctrl-C and SIGTERM into a `KeyboardInterrupt`, and remembers that one came.

    The exception ends a slow call at once, but is lost if it is raised inside a finalizer.
    """

    def __init__(self) -> None:
        self.has_come = False
        signal.signal(signal.SIGTERM, self._interrupt)
        # A shell has its background jobs ignore Ctrl-C.
        if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
            signal.signal(signal.SIGINT, self._interrupt)

    def _interrupt(self, *_: object) -> None:
        self.has_come = True
        raise KeyboardInterrupt


def worker_process() -> SupervisedProcess:
    return SupervisedProcess("worker", on_death=lambda pid: sweeper.release_dead_worker(worker_name(pid)))


def web_process(listener: socket.socket) -> SupervisedProcess:
    return SupervisedProcess("apps.config.web", listener)


def supervise(children: Sequence[SupervisedProcess], announce: Callable[[], bool]) -> None:
    """Run the children until Ctrl-C or SIGTERM. `announce` is called repeatedly until it returns True."""
    stop_request = StopRequest()
    # Otherwise, the children's first connections to the SQLite broker would race to create its tables.
    _call_and_log_errors(lambda: broker.maintain_sqlite_broker(producer()))
    for child in children:
        child.start()
    if settings.SENDS_EMAIL:
        threading.Thread(target=_send_notices_forever, daemon=True).start()
        threading.Thread(target=_send_email_forever, daemon=True).start()
    threading.Thread(target=_collect_files_forever, daemon=True).start()
    restore_garbage_collection()
    announced = False
    last_sweep = time.monotonic()
    try:
        while not stop_request.has_come:
            time.sleep(0.1)
            for child in children:
                _call_and_log_errors(child.restart_if_dead)
            if not announced:
                announced = bool(_call_and_log_errors(announce))
            if time.monotonic() - last_sweep > min(2, settings.LEASE_SECONDS / 4):
                _run_periodic_tasks()
                last_sweep = time.monotonic()
    except KeyboardInterrupt:
        pass
    finally:
        for child in children:
            child.ask_to_stop()
        for child in children:
            child.wait_or_kill()


def _run_periodic_tasks() -> None:
    """Continue and start revalidations, recover the queue, and clear out what is no longer needed."""
    for task in (
        progress.advance_revalidations,
        upgrades.start_upgrade_moves,
        schedule.start_due_revalidations,
        sweeper.sweep,
        prune_changes,
        clean_this_host,
    ):
        _call_and_log_errors(task)


def _collect_files_forever() -> None:
    """Delete unused files. This has its own thread, so slow storage cannot delay the sweeper."""
    while True:
        for task in (forget_old_tables, forget_abandoned_uploads, collect_unused_files):
            _call_and_log_errors(task)
        connection.close()
        time.sleep(_SECONDS_BETWEEN_COLLECTIONS)


def _send_email_forever() -> None:
    """Send queued email. This has its own thread, so a slow mail server cannot delay the sweeper."""
    while True:
        _call_and_log_errors(send_queued_email)
        time.sleep(1)


def _send_notices_forever() -> None:
    """Queue email to owners about changes. This reads whole boards, so it has its own thread."""
    last_handled_change = None

    def send_if_changed() -> object:
        latest_change = notices.latest_change()
        if latest_change != last_handled_change:
            notices.send_notices()
        return latest_change

    while True:
        # After an error this is None, so the notices are tried again after the longer pause.
        last_handled_change = _call_and_log_errors(send_if_changed)
        time.sleep(3 if last_handled_change else 60)


def _call_and_log_errors(step: Callable[[], object]) -> object:
    """Return what `step` returns, or None if it raises: the supervisor must outlive any outage."""
    try:
        close_old_connections()
        return step()
    except Exception as error:
        logger.warning("The sweeper will try again: %s", error)
        return None
