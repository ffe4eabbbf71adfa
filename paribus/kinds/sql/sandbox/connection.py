"""The SQLite connection on which untrusted queries run. It can only read, and its clock is frozen."""

import os
from datetime import datetime

import apsw

_READ_ACTIONS = {apsw.SQLITE_SELECT, apsw.SQLITE_READ, apsw.SQLITE_RECURSIVE}
# Table-valued functions such as pragma_table_info() need these.
_SCHEMA_PRAGMAS = {"table_info", "table_xinfo", "table_list", "index_list", "index_info", "foreign_key_list"}
# Full-text tables need these. They are allowed only without an argument, which would set them.
_FULL_TEXT_PRAGMAS = {"data_version", "page_size"}
_DENIED_FUNCTIONS = {"load_extension", "fts3_tokenizer", "sqlite_log"}
# SQLite needs only these escaped in a URI. pathlib would do it, but slows the start of every child.
_URI_ESCAPES = str.maketrans({"%": "%25", "?": "%3f", "#": "%23"})
_RANDOM_FUNCTIONS = {"random", "randomblob"}
_JULIAN_MILLISECONDS_AT_1970 = 210_866_760_000_000


def open_immutable(path: "str | os.PathLike[str]", vfs: str | None = None) -> apsw.Connection:
    """Open a database read-only, taking no lock and making no file beside it, even in WAL mode."""
    # APSW cannot follow a link through a VFS of ours, so the path is resolved here.
    # With no statement cache, the authorizer sees every query.
    return apsw.Connection(
        f"file://{os.path.realpath(path).translate(_URI_ESCAPES)}?immutable=1",
        flags=apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI,
        vfs=vfs,
        statementcachesize=0,
    )


class FrozenClock(apsw.VFS):
    """A SQLite virtual file system (VFS) that is the default one, except that it reports a fixed time."""

    NAME = "frozen-clock"

    def __init__(self) -> None:
        super().__init__(self.NAME, base="")
        self._now = 0

    def set(self, instant: str) -> None:
        self._now = _JULIAN_MILLISECONDS_AT_1970 + int(datetime.fromisoformat(instant).timestamp() * 1000)

    def xCurrentTimeInt64(self) -> int:
        return self._now


class ReadOnlyConnection:
    """A connection that denies everything but reading, and notes when a query calls a random function."""

    def __init__(self, path: str, memory_mb: int) -> None:
        self.saw_random = False
        self.column_names: list[str] = []
        self.apsw = open_immutable(path, FrozenClock.NAME)
        self.apsw.pragma("temp_store", "memory")
        self.apsw.pragma("cache_size", -1024 * memory_mb // 16)
        self.apsw.config(apsw.SQLITE_DBCONFIG_DEFENSIVE, 1)
        self.apsw.limit(apsw.SQLITE_LIMIT_ATTACHED, 0)
        # Reading the schema is not charged to the first query.
        self.apsw.execute("SELECT count(*) FROM sqlite_master").fetchall()
        self.apsw.authorizer = self._authorize
        self.apsw.exec_trace = self._note_columns

    def _note_columns(self, cursor: apsw.Cursor, *_: object) -> bool:
        """Keep the column names of a statement that is about to run, and tell SQLite whether it may.

        A statement with no columns, such as DROP TABLE IF EXISTS absent, must not pass for an empty result.
        """
        if not cursor.has_vdbe:
            return True
        self.column_names = [column[0] for column in cursor.description]
        return bool(self.column_names)

    def _authorize(self, action: int, first: str | None, second: str | None, *_: str | None) -> int:
        """Tell SQLite whether to allow one action. What `first` and `second` name depends on the action."""
        if action == apsw.SQLITE_FUNCTION:
            self.saw_random |= second in _RANDOM_FUNCTIONS
            allowed = second not in _DENIED_FUNCTIONS
        elif action == apsw.SQLITE_PRAGMA:
            name = str(first).lower()
            allowed = name in _SCHEMA_PRAGMAS or (name in _FULL_TEXT_PRAGMAS and second is None)
        else:
            allowed = action in _READ_ACTIONS
        return apsw.SQLITE_OK if allowed else apsw.SQLITE_DENY
