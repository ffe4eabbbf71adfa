"""Lets a caller interrupt the scoring that one thread does, and count the CPU time that it uses.

A worker scores inside `supervised`. Code that waits for a slot, a child or a server calls
`stop_if_interrupted` while it waits. A command has no supervision, so there these functions do nothing.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Code that waits looks for an interruption at least this often.
CHECK_INTERVAL_SECONDS = 0.2


class Interrupted(BaseException):
    """The work is no longer wanted. This is no `Exception`, so that nothing retries it or gives a verdict."""


class Supervision:
    """The CPU time that a piece of work has used, and whether it must stop. Any thread may interrupt it."""

    def __init__(self) -> None:
        self.cpu_seconds = 0.0
        self.is_interrupted = False

    def interrupt(self) -> None:
        self.is_interrupted = True


_current: ContextVar[Supervision | None] = ContextVar("supervision", default=None)


@contextmanager
def supervised(supervision: Supervision) -> Iterator[None]:
    """Put the block's work under a supervision, and add this thread's own CPU time to it at the end."""
    token = _current.set(supervision)
    cpu_start = time.thread_time()
    try:
        yield
    finally:
        supervision.cpu_seconds += time.thread_time() - cpu_start
        _current.reset(token)


def current_supervision() -> Supervision:
    """Return this thread's supervision, or else one that nobody reads or interrupts."""
    return _current.get() or Supervision()


def stop_if_interrupted() -> None:
    if current_supervision().is_interrupted:
        raise Interrupted


def count_cpu_time(seconds: float) -> None:
    """Count CPU time that a child process or a server has used for this thread."""
    current_supervision().cpu_seconds += seconds
