"""The temporary folder of a backup or a restore, which goes even if the command is killed.

It holds a copy of the database, with gold and password hashes. Each process that uses the folder has a shared
lock on it. A cleaner, which is this file run as a script, deletes the folder when the last lock is released.
If the cleaner is killed too, as in a power cut, the next backup or restore in the same place does it.
"""

import fcntl
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = ".backup-in-progress-"


@contextmanager
def work_folder(parent: Path) -> Iterator[Path]:
    """Yield a new private folder in `parent`."""
    for abandoned in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError), _locked(abandoned, fcntl.LOCK_EX | fcntl.LOCK_NB):
            # An empty one may be new, and about to be locked.
            if any(abandoned.iterdir()):
                shutil.rmtree(abandoned)
    folder = Path(tempfile.mkdtemp(dir=parent, prefix=_PREFIX))
    with using(folder):
        cleaner = subprocess.Popen(
            [sys.executable, "-I", __file__, str(folder.absolute())],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            cleaner.kill()
            cleaner.wait()


@contextmanager
def using(folder: Path) -> Iterator[int]:
    """Keep a work folder from being deleted, and yield a descriptor that does so in a child process too."""
    with _locked(folder, fcntl.LOCK_SH) as descriptor:
        yield descriptor


@contextmanager
def _locked(folder: Path, operation: int) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, operation)
        yield descriptor
    finally:
        os.close(descriptor)


if __name__ == "__main__":
    with _locked(Path(sys.argv[1]), fcntl.LOCK_EX):
        shutil.rmtree(sys.argv[1])
