"""Trying again after a failure that may pass."""

import time
from collections.abc import Callable, Iterable
from typing import TypeVar

from paribus.runtime.supervision import stop_if_interrupted

ResultT = TypeVar("ResultT")
ErrorT = TypeVar("ErrorT", bound=Exception)


def retry(
    call: Callable[[], ResultT],
    *,
    on: type[ErrorT],
    pauses: Iterable[float],
    min_pause: Callable[[ErrorT], float] = lambda error: 0,
) -> ResultT:
    """Call again after each of some pauses, in seconds, for as long as the call raises `on`.

    `min_pause` lets an error ask for a longer pause. When the pauses run out, the last error is raised.
    """
    remaining = iter(pauses)
    while True:
        stop_if_interrupted()
        try:
            return call()
        except on as error:
            pause = next(remaining, None)
            if pause is None:
                raise
            time.sleep(max(pause, min_pause(error)))


def backoff_seconds(first: float, earlier_failures: int, longest: float) -> float:
    """Return a pause that doubles with each earlier failure, up to a longest one."""
    return min(first * 2.0 ** min(earlier_failures, 64), longest)
