"""Limits how many queries run at once on a host, across every process that uses one lock folder.

Each slot is a file locked with `flock`, which excludes threads as well as processes, and is released when
its holder dies. Slots are taken only while holding one more lock, the gate. A quiet retry keeps the gate
while it collects all the slots, so that new arrivals cannot starve it.
"""

import fcntl
import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from paribus.runtime.supervision import Interrupted, count_cpu_time, stop_if_interrupted

_MAX_POLL_SECONDS = 0.01


class HeldSlot(Struct):
    had_company: bool = False
    """Whether another slot was held at any time while this one was. It is final after release."""


class Slots:
    """A semaphore made of lock files, which also reports whether a holder had the host to itself."""

    def __init__(self, folder: Path, count: int) -> None:
        self.count = count
        self.folder = folder
        self._thread_state = threading.local()
        self._files = [folder / f"slot-{number}" for number in range(count)]

    @contextmanager
    def hold_one(self) -> Iterator[HeldSlot]:
        """Wait for a free slot, and hold it for the length of the `with` block."""
        wait_start = time.monotonic()
        with self._hold_gate() as gate, ExitStack() as held_locks:
            slot_file = self._lock_free_slot(held_locks)
            other_files = (file for file in self._existing_files() if file != slot_file)
            slot = HeldSlot(had_company=any(map(self._is_held, other_files)))
            # The gate file counts the slots ever taken, which reveals one that is taken and released
            # while this one is held.
            counter = _read_counter(gate) + 1
            os.pwrite(gate, counter.to_bytes(8), 0)
            fcntl.flock(gate, fcntl.LOCK_UN)
            self._thread_state.waited = self.seconds_waited() + time.monotonic() - wait_start
            with _counting_interrupted_work():
                yield slot
            if _read_counter(gate) != counter:
                slot.had_company = True

    @contextmanager
    def hold_all(self) -> Iterator[HeldSlot]:
        """Wait for every slot and hold them all, for a quiet retry: a query's second run, with nothing else.

        The caller must not hold a slot.
        """
        with self._hold_gate(), ExitStack() as held_locks:
            for file in {*self._files, *self._existing_files()}:
                descriptor = held_locks.enter_context(self._open_lock_file(file))
                while not _try_lock(descriptor):
                    stop_if_interrupted()
                    time.sleep(_MAX_POLL_SECONDS)
            with _counting_interrupted_work():
                yield HeldSlot()

    def seconds_waited(self) -> float:
        """Return the total seconds that the calling thread has spent waiting for slots."""
        return float(getattr(self._thread_state, "waited", 0))

    def in_use(self) -> int:
        """Return how many slots are held now, by any process."""
        return sum(self._is_held(file) for file in self._existing_files())

    @contextmanager
    def _hold_gate(self) -> Iterator[int]:
        # Someone may have cleared away what looked like stale locks.
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._open_lock_file(self.folder / "gate") as gate:
            fcntl.flock(gate, fcntl.LOCK_EX)
            yield gate

    def _existing_files(self) -> list[Path]:
        """Return every slot file, including those of processes that have more slots than this one."""
        with suppress(FileNotFoundError):
            return [file for file in self.folder.iterdir() if file.name.startswith("slot-")]
        return []

    def _lock_free_slot(self, held_locks: ExitStack) -> Path:
        """Poll until a slot is free, lock it until `held_locks` closes, and return its file."""
        pause = 0.0002
        while True:
            stop_if_interrupted()
            for file in self._files:
                with ExitStack() as attempt:
                    if _try_lock(attempt.enter_context(self._open_lock_file(file))):
                        held_locks.push(attempt.pop_all())
                        return file
            time.sleep(pause)
            pause = min(2 * pause, _MAX_POLL_SECONDS)

    def _is_held(self, file: Path) -> bool:
        with self._open_lock_file(file) as descriptor:
            return not _try_lock(descriptor)

    @staticmethod
    @contextmanager
    def _open_lock_file(file: Path) -> Iterator[int]:
        descriptor = os.open(file, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            yield descriptor
        finally:
            # Closing alone would leave the lock with a child that is between fork and exec.
            fcntl.flock(descriptor, fcntl.LOCK_UN)
            os.close(descriptor)


@contextmanager
def _counting_interrupted_work() -> Iterator[None]:
    """Count the time in a slot as CPU time if the work is interrupted, since it then reports none."""
    start = time.monotonic()
    try:
        yield
    except Interrupted:
        count_cpu_time(time.monotonic() - start)
        raise


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _read_counter(gate: int) -> int:
    return int.from_bytes(os.pread(gate, 8, 0))
