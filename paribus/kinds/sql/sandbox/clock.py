"""Freezes SQLite's clock for the whole of a sandbox process.

SQLite asks its virtual file system (VFS) for the time. A subclass of `apsw.VFS` could answer, but then every
page would be read through Python too, which slows the scan of a large table by a fifth. So this replaces
only the one function, in the default VFS.
"""

import ctypes
from contextlib import closing
from datetime import datetime
from typing import Any

import apsw

_JULIAN_MILLISECONDS_AT_1970 = 210_866_760_000_000
_TimeFunction = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.POINTER(ctypes.c_int64))


class _Vfs(ctypes.Structure):
    """The start of `sqlite3_vfs`, whose layout is part of SQLite's API: https://sqlite.org/c3ref/vfs.html"""

    _fields_ = (
        ("iVersion", ctypes.c_int),
        ("szOsFile", ctypes.c_int),
        ("mxPathname", ctypes.c_int),
        ("pNext_to_xGetLastError", ctypes.c_void_p * 15),
        ("xCurrentTimeInt64", _TimeFunction),
    )


class FrozenClock:
    """The clock of every SQLite connection in this process. It must live as long as they do."""

    def __init__(self) -> None:
        self._julian_milliseconds = 0
        self._time_function = _TimeFunction(self._write_time)
        vfs = ctypes.POINTER(_Vfs)()
        with closing(apsw.Connection(":memory:")) as connection:
            connection.file_control("main", apsw.SQLITE_FCNTL_VFS_POINTER, ctypes.addressof(vfs))
        vfs.contents.xCurrentTimeInt64 = self._time_function

    def set(self, instant: str) -> None:
        """Set the clock to a time in ISO format, in whole seconds, and check that SQLite reads it."""
        seconds = int(datetime.fromisoformat(instant).timestamp())
        self._julian_milliseconds = _JULIAN_MILLISECONDS_AT_1970 + 1000 * seconds
        with closing(apsw.Connection(":memory:")) as connection:
            if connection.execute("SELECT unixepoch('now')").get != seconds:
                raise RuntimeError("SQLite's clock could not be frozen.")

    def _write_time(self, _vfs: int, result: Any) -> int:
        result[0] = self._julian_milliseconds
        return apsw.SQLITE_OK
