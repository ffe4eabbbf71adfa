"""Starts, reuses and stops the child processes in which slow or untrusted work runs."""

import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Generic, TypeVar

from paribus.errors import HostFailure
from paribus.runtime.supervision import CHECK_INTERVAL_SECONDS, stop_if_interrupted


def _child_environment() -> dict[str, str]:
    """Return the few environment variables that a child needs, so that none of our secrets reach it."""
    environment = {
        "TZ": "UTC",
        "PYTHONPATH": os.pathsep.join(str(Path(folder).absolute()) for folder in sys.path),
        # These make a child's work the same on every run, and keep it to the one core that its slot is for.
        "PYTHONHASHSEED": "0",
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    for name in ("LD_LIBRARY_PATH", "PYTHONHOME"):
        if name in os.environ:
            environment[name] = os.environ[name]
    return environment


class ChildProcess:
    """A Python process that reads requests from its standard input, and writes replies as lines."""

    def __init__(self, python_arguments: Sequence[str], pass_fds: Sequence[int] = ()) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", *python_arguments],
            pass_fds=pass_fds,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=_child_environment(),
            cwd="/",
            start_new_session=True,
        )
        assert self._process.stdin
        assert self._process.stdout
        self._request_pipe = self._process.stdin
        self._reply_pipe = self._process.stdout.fileno()
        self._poll = select.poll()
        self._poll.register(self._reply_pipe, select.POLLIN)
        self._unread = bytearray()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def send(self, line: str) -> None:
        """Write a request. If the child has ended, the next `read_line` says so."""
        with suppress(BrokenPipeError):
            self._request_pipe.write(line.encode() + b"\n")
            self._request_pipe.flush()

    def read_line(self, timeout: float) -> bytes | None:
        """Wait for the child's next line and return it, or None if the child has ended."""
        deadline = time.monotonic() + timeout
        searched = 0
        while (end := self._unread.find(b"\n", searched)) < 0:
            searched = len(self._unread)
            while not self._poll.poll(1000 * CHECK_INTERVAL_SECONDS):
                stop_if_interrupted()
                if time.monotonic() > deadline:
                    raise HostFailure(f"A child process gave no reply in {timeout:g} s: the host is stalled.")
            chunk = os.read(self._reply_pipe, 2**16)
            if not chunk:
                return None
            self._unread += chunk
        line = bytes(memoryview(self._unread)[:end])
        del self._unread[: end + 1]
        return line

    def wait(self) -> int:
        """Wait for the child to end, and return its exit status, or minus the signal that killed it."""
        return self._process.wait()

    def exit_reason(self) -> str:
        """Return why the child ended: its last line of errors, or else its signal or exit status."""
        assert self._process.stderr
        errors = self._process.stderr.read().decode(errors="replace").strip()
        status = self.wait()
        if errors:
            return errors.rpartition("\n")[2]
        return str(signal.strsignal(-status)) if status < 0 else f"exit status {status}"

    def kill(self) -> None:
        """Kill the child and all that it started, but leave the pipes open for a thread that reads them."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def close(self) -> None:
        """Kill the child, and close the pipes."""
        with suppress(BrokenPipeError), self._process:
            self.kill()


ChildT = TypeVar("ChildT", bound=ChildProcess)


class ChildPool(Generic[ChildT]):
    """Keeps idle children for later work. Only children with the same key can stand in for each other."""

    def __init__(self, max_idle: int | None = None) -> None:
        self._max_idle = max_idle
        self._idle: list[tuple[Hashable, ChildT]] = []
        self._busy: set[ChildT] = set()
        self._lock = threading.Lock()
        self._closed = False

    def start(self, count: int, start_child: Callable[[], ChildT], key: Hashable = None) -> None:
        """Start children until `count` are idle, without waiting for them to be ready."""
        with self._lock:
            self._idle += [(key, start_child()) for _ in range(count - len(self._idle))]

    @contextmanager
    def borrow(self, start_child: Callable[[], ChildT], key: Hashable = None) -> Iterator[ChildT]:
        """Yield an idle child or a new one. It is kept for reuse unless the block raises or kills it."""
        with self._lock:
            if self._closed:
                raise HostFailure("Scoring was stopped.")
            child = self._take_idle(key) or start_child()
            self._busy.add(child)
        is_reusable = False
        try:
            yield child
            is_reusable = child.is_alive
        finally:
            self._give_back(key, child, is_reusable=is_reusable)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for child in self._busy:
                child.kill()
            for _, child in self._idle:
                child.close()
            self._idle.clear()

    def _take_idle(self, key: Hashable) -> ChildT | None:
        for child_key, child in self._idle[::-1]:
            if child_key == key:
                self._idle.remove((child_key, child))
                if child.is_alive:
                    return child
                child.close()
        return None

    def _give_back(self, key: Hashable, child: ChildT, *, is_reusable: bool) -> None:
        with self._lock:
            self._busy.remove(child)
            if not is_reusable or self._closed:
                child.close()
                return
            self._idle.append((key, child))
            if self._max_idle and len(self._idle) > self._max_idle:
                _, oldest = self._idle.pop(0)
                oldest.close()
