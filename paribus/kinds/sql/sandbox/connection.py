"""The SQLite connection on which untrusted queries run. It can only read."""

import os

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


def open_immutable(path: "str | os.PathLike[str]") -> apsw.Connection:
    """Open a database read-only, taking no lock and making no file beside it, even in WAL mode."""
    # With no statement cache, the authorizer sees every query.
    return apsw.Connection(
        f"file://{os.path.realpath(path).translate(_URI_ESCAPES)}?immutable=1",
        flags=apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI,
        statementcachesize=0,
    )


class ReadOnlyConnection:
    """A connection that denies everything but reading, and notes when a query calls a random function."""

    def __init__(self, path: str, memory_mb: int) -> None:
        self.saw_random = False
        self.column_names: list[str] = []
        self.apsw = open_immutable(path)
        self.apsw.pragma("temp_store", "memory")
        # Mapped pages need no copying, and all of a host's children share them. The cache is for the rest.
        self.apsw.pragma("mmap_size", 2**20 * memory_mb // 16)
        self.apsw.pragma("cache_size", -1024 * memory_mb // 256)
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
