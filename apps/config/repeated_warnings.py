"""A logging filter that keeps an outage from filling the log, and perhaps the disk, with one warning."""

import logging
import threading
from dataclasses import dataclass

_FIRST_PAUSE_SECONDS = 10
_LONGEST_PAUSE_SECONDS = 600
_MAX_REMEMBERED = 1000


@dataclass
class _LoggedWarning:
    logged_at: float
    pause: float = _FIRST_PAUSE_SECONDS
    left_out: int = 0


class RepeatedWarnings(logging.Filter):
    """Lets the same warning through at intervals that double, with a count of those that were left out."""

    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()
        self._warnings: dict[tuple[str, str], _LoggedWarning] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno != logging.WARNING:
            return True
        message = record.getMessage()
        # A database's error goes on to quote the statement's parameters, which differ each time.
        key = (record.name, message.partition("\n")[0])
        with self._lock:
            last = self._warnings.pop(key, None)
            if last and record.created < last.logged_at + last.pause:
                last.left_out += 1
                self._warnings[key] = last
                return False
            logged = self._warnings[key] = _LoggedWarning(record.created)
            if len(self._warnings) > _MAX_REMEMBERED:
                del self._warnings[next(iter(self._warnings))]
            if last and last.left_out:
                logged.pause = min(2 * last.pause, _LONGEST_PAUSE_SECONDS)
                record.msg = f"{message} (and {last.left_out} more since this was last logged)"
                record.args = ()
        return True
