"""Upkeep that the site's database needs only when it is a SQLite file."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

BRIEF_WAIT_MILLISECONDS = 2000


def is_sqlite_outside_transaction() -> bool:
    return connection.vendor == "sqlite" and not connection.in_atomic_block


def truncate_write_ahead_log() -> None:
    """Empty SQLite's write-ahead log. On PostgreSQL, or inside a transaction, this does nothing."""
    if not is_sqlite_outside_transaction():
        return
    # A long reader, such as a backup, must not hold up every writer. The log is then reused later.
    with pragma("busy_timeout", BRIEF_WAIT_MILLISECONDS), connection.cursor() as cursor:
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def pragma(name: str, value: int) -> Iterator[None]:
    """Change one of SQLite's settings until the block ends."""
    with connection.cursor() as cursor:
        cursor.execute(f"PRAGMA {name}")
        [former] = cursor.fetchone()
        cursor.execute(f"PRAGMA {name} = {value}")
        try:
            yield
        finally:
            cursor.execute(f"PRAGMA {name} = {former}")
