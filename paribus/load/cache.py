"""A host's store of completed, deterministic results. Deleting it loses nothing but time."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import apsw

from paribus.errors import HostFailure

_SCHEMA = """
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS results (
    key TEXT NOT NULL UNIQUE, stored_at REAL NOT NULL, cpu_seconds REAL NOT NULL,
    wall_seconds REAL NOT NULL, error TEXT NOT NULL, data BLOB NOT NULL
);
"""
_BYTES_USED = """
SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""
_DROP_OLDEST = """
DELETE FROM results
WHERE rowid IN (SELECT rowid FROM results ORDER BY rowid LIMIT 1 + (SELECT count(*) / 8 FROM results))
"""


@dataclass(frozen=True)
class Entry:
    cpu_seconds: float
    wall_seconds: float
    error: str
    data: bytes


class ResultCache:
    def __init__(self, path: Path, most_bytes: int) -> None:
        self._path = path
        self._most_bytes = most_bytes
        self._unchecked_bytes = most_bytes
        self._lock = threading.Lock()
        with self._guarded():
            self._db = apsw.Connection(str(path))
            self._db.set_busy_timeout(60_000)
            self._switch_to_wal()
            self._db.execute(_SCHEMA)

    def get(self, key: str, *, stored_since: float, most_cpu_seconds: float) -> Entry | None:
        with self._guarded():
            rows = self._db.execute(
                "SELECT cpu_seconds, wall_seconds, error, data FROM results"
                " WHERE key = ? AND stored_at >= ? AND cpu_seconds <= ?",
                (key, stored_since, most_cpu_seconds),
            ).fetchall()
        return Entry(*rows[0]) if rows else None  # type: ignore[arg-type]

    def put(self, key: str, entry: Entry) -> None:
        with self._guarded():
            self._db.execute(
                "REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?)",
                (key, time.time(), entry.cpu_seconds, entry.wall_seconds, entry.error, entry.data),
            )
            self._unchecked_bytes += len(entry.data) + 200
            if self._unchecked_bytes > self._most_bytes / 20:
                self._unchecked_bytes = 0
                while self._db.execute(_BYTES_USED).get > self._most_bytes:
                    self._db.execute(_DROP_OLDEST)
                    if not self._db.changes():
                        break

    def close(self) -> None:
        with self._guarded():
            self._db.close()

    def _switch_to_wal(self) -> None:
        # SQLite does not wait out the busy timeout here, when two processes open a new file at once.
        for _ in range(100):
            try:
                self._db.pragma("journal_mode", "wal")
                return
            except apsw.BusyError:
                time.sleep(0.02)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except apsw.Error as error:
                raise HostFailure(
                    f"The result cache {self._path} failed ({error}). It is safe to delete."
                ) from error
