"""Remembers the SHA-256 of large files between starts, so that an unchanged one is not read again.

A hash is kept with the file's signature, which holds its inode, its size and the time of its last change.
No program can set that time, but two writes within one tick of the file system's clock share it. So a hash
is kept only if the reading began after that tick had ended. Deleting the folder loses nothing but time.
"""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

from paribus.errors import Refusal
from paribus.files import file_signature
from paribus.runtime.environment import home_folder

# A smaller file is hashed in a few milliseconds.
MIN_REMEMBERED_BYTES = 2**23
# File systems that keep fractions of a second have ticks of up to 16 ms.
_TICK_SECONDS = 0.1


def hash_and_signature(path: Path) -> tuple[str, str]:
    """Return a file's SHA-256, and the signature that the file had before it was read."""
    signature = file_signature(path)
    status = path.stat()
    # Whole seconds mean a coarse clock, or a disk image in which every file was given the same time.
    has_exact_time = status.st_ctime_ns % 10**9 != 0
    if status.st_size < MIN_REMEMBERED_BYTES or not has_exact_time:
        return _read_and_hash(path), signature
    if remembered := _recall(path, signature):
        return remembered, signature

    tick_has_ended = _wait_for_end_of_tick(status.st_ctime)
    sha256 = _read_and_hash(path)
    if tick_has_ended and file_signature(path) == signature:
        _remember(path, signature, sha256)
    return sha256, signature


def _read_and_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _wait_for_end_of_tick(changed_at: float) -> bool:
    """Wait until a new write would get a later time. Return False at once if the time is in the future."""
    age = time.time() - changed_at
    if age < 0:
        return False
    time.sleep(max(0, _TICK_SECONDS - age))
    return True


def _recall(path: Path, signature: str) -> str | None:
    with suppress(OSError, Refusal, UnicodeError):
        sha256, _, checksum = _entry_path(path).read_text("ascii").partition(" ")
        if checksum == _checksum(signature, sha256):
            return sha256
    return None


def _remember(path: Path, signature: str, sha256: str) -> None:
    with suppress(OSError, Refusal):
        entry_path = _entry_path(path)
        entry_path.parent.mkdir(exist_ok=True)
        entry_path.write_text(f"{sha256} {_checksum(signature, sha256)}", "ascii")


def _entry_path(path: Path) -> Path:
    return home_folder() / "file-hashes" / hashlib.sha256(os.fsencode(path.resolve())).hexdigest()


def _checksum(signature: str, sha256: str) -> str:
    """Return what ties a hash to a signature. An entry that is outdated, damaged or half written fails it."""
    return hashlib.sha256(f"{signature} {sha256}".encode()).hexdigest()
