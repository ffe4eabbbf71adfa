"""How much room is left on the disks that this host writes to, and whether an error means a full one."""

import errno
import shutil
import sqlite3
import tempfile
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from paribus.files import MAX_BYTES

FULL_DISK = "The site's disk is full"
_POSTGRESQL_DISK_FULL = "53100"


@dataclass(frozen=True)
class Disk:
    name: str
    """The label in metrics."""
    purpose: str
    free_bytes: int
    total_bytes: int

    @property
    def is_nearly_full(self) -> bool:
        """Whether it lacks room for the largest upload, and as much again for that upload's answers."""
        return self.free_bytes < 2 * MAX_BYTES


def disks() -> list[Disk]:
    """Return the room in each folder that the site writes to. A bucket has no limit, and is left out."""
    folders = [("home", "The site's home", Path(settings.HOME))]
    if settings.FILES_FOLDER:
        folders.append(("files", "Stored files", settings.FILES_FOLDER))
    folders.append(("temporary", "Temporary files", Path(tempfile.gettempdir())))
    found = []
    for name, purpose, folder in folders:
        try:
            usage = shutil.disk_usage(folder)
        except OSError:
            # Nothing can be written to a folder that has gone, such as one whose mount has failed.
            found.append(Disk(name, purpose, free_bytes=0, total_bytes=0))
        else:
            found.append(Disk(name, purpose, free_bytes=usage.free, total_bytes=usage.total))
    return found


def is_full_disk(error: BaseException | None) -> bool:
    """Return whether an error, or one that caused it, says that a file or a database has no room."""
    if error is None:
        return False
    return (
        (isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT))
        or getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        or getattr(error, "sqlstate", None) == _POSTGRESQL_DISK_FULL
        or is_full_disk(error.__cause__)
    )
