"""A SQLite file in which a host caches the results of queries that finished and are deterministic.

Deleting the file loses nothing but time.
"""

import fcntl
import hashlib
import json
import logging
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import apsw

logger = logging.getLogger(__name__)

_MAX_BYTES_PER_LOOKUP = 2**22
# This is about what an entry takes in the file besides its data.
_ENTRY_OVERHEAD_BYTES = 200
# A new file holds nothing that is worth waiting for the disk, so syncing is off until it is set up.
# Pages of four times the usual size make a large result quicker to write.
_SCHEMA = """
PRAGMA page_size = 16384;
PRAGMA synchronous = OFF;
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS results (
    key TEXT NOT NULL UNIQUE, stored_at REAL NOT NULL, cpu_seconds REAL NOT NULL,
    wall_seconds REAL NOT NULL, error TEXT NOT NULL, data BLOB NOT NULL, checksum BLOB NOT NULL
);
PRAGMA synchronous = NORMAL;
"""
_LOOK_UP = """
SELECT key, cpu_seconds, wall_seconds, error, data, checksum FROM results
WHERE key IN (SELECT value FROM json_each(?)) AND stored_at >= ? AND cpu_seconds <= ?
"""
_BYTES_USED = """
SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""
_DELETE_OLDEST_EIGHTH = """
DELETE FROM results
WHERE rowid IN (SELECT rowid FROM results ORDER BY rowid LIMIT 1 + (SELECT count(*) / 8 FROM results))
"""


class CachedResult(NamedTuple):
    """A query's encoded rows or its error message, with the time that it took."""

    cpu_seconds: float
    wall_seconds: float
    error: str
    data: bytes


def _checksum(key: str, entry: CachedResult) -> bytes:
    fields = (key, float(entry.cpu_seconds), float(entry.wall_seconds), entry.error)
    hasher = hashlib.sha256(repr(fields).encode())
    hasher.update(entry.data)
    return hasher.digest()


class ResultCache:
    """A thread-safe cache of limited size. If its file fails, it logs that once and acts as if empty."""

    def __init__(self, path: Path, max_bytes: int) -> None:
        self._path = path
        self._max_bytes = max_bytes
        # Starting high makes the first `put` check the size of the file.
        self._bytes_since_size_check = max_bytes
        self._lock = threading.Lock()
        self._db: apsw.Connection | None = None
        self._has_logged_failure = False

    def get(
        self, keys: Sequence[str], *, stored_since: float, max_cpu_seconds: float
    ) -> dict[str, CachedResult | None]:
        """Return each key's entry, or None if it has none that is recent enough and was quick enough.

        Reading stops after a few megabytes. The keys that were not reached are then left out.
        """
        hits: dict[str, CachedResult | None] = {}
        bytes_read = 0
        with self._lock_and_suppress_errors(), closing(self._connection().cursor()) as cursor:
            rows = cursor.execute(_LOOK_UP, (json.dumps(keys), stored_since, max_cpu_seconds))
            for key, *fields, checksum in rows:
                entry = CachedResult(*fields)
                # SQLite does not notice a damaged value, and a wrong result would be a wrong verdict.
                if _checksum(key, entry) == checksum:
                    hits[key] = entry
                    bytes_read += len(entry.data)
                if bytes_read > _MAX_BYTES_PER_LOOKUP:
                    return hits
        return dict.fromkeys(keys) | hits

    def put(self, entries: Mapping[str, CachedResult]) -> None:
        """Store some entries. One that is too large to keep still removes the old entry for its key."""
        storable = {key: entry for key, entry in entries.items() if len(entry.data) <= self._max_bytes / 8}
        parameters: list[str | float | bytes] = []
        for key, entry in storable.items():
            parameters += [key, time.time(), *entry, _checksum(key, entry)]
        with self._lock_and_suppress_errors():
            db = self._connection()
            for key in entries.keys() - storable.keys():
                db.execute("DELETE FROM results WHERE key = ?", (key,))
            if storable:
                placeholders = ", ".join(["(?, ?, ?, ?, ?, ?, ?)"] * len(storable))
                db.execute(f"REPLACE INTO results VALUES {placeholders}", parameters)
            for entry in storable.values():
                self._bytes_since_size_check += len(entry.data) + _ENTRY_OVERHEAD_BYTES
            if self._bytes_since_size_check > self._max_bytes / 20:
                self._evict_oldest(db)

    def close(self) -> None:
        with self._lock:
            self._disconnect()

    def _evict_oldest(self, db: apsw.Connection) -> None:
        """Delete the oldest entries until the cache is within its size."""
        self._bytes_since_size_check = 0
        while db.execute(_BYTES_USED).get > self._max_bytes:
            db.execute(_DELETE_OLDEST_EIGHTH)
            if not db.changes():
                break

    def _connection(self) -> apsw.Connection:
        if self._db is None:
            self._db = apsw.Connection(str(self._path))
            self._db.set_busy_timeout(5000)
            # Two processes that switch a new file to WAL at once do not wait for each other.
            with self._path.with_suffix(".lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                self._db.execute(_SCHEMA).fetchall()
        return self._db

    def _disconnect(self) -> None:
        if self._db:
            self._db.close(force=True)
        self._db = None

    @contextmanager
    def _lock_and_suppress_errors(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (apsw.Error, OSError, TypeError, ValueError) as error:
                self._disconnect()
                if not self._has_logged_failure:
                    logger.warning(
                        "The result cache %s failed (%s). It is safe to delete.", self._path, error
                    )
                self._has_logged_failure = True
