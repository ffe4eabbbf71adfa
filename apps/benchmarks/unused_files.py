"""Collects the stored files that nothing refers to. The supervisor runs this every hour."""

import re
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from apps.benchmarks.folder_storage import PARTIAL_FOLDER
from apps.benchmarks.models import StoredFile
from apps.benchmarks.storage import HOLD_SECONDS, delete_if_unused, unused_hashes
from paribus.benchmark.hashing import stream_sha256

_STORED_NAME = re.compile(r"([0-9a-f]{64})(_[A-Za-z0-9]{7})?")
_ABANDONED_AFTER_SECONDS = 600


def collect_unused_files() -> None:
    """Delete what failed writes have left, files that nothing refers to, and this host's copies of those."""
    # This comes first because it writes nothing to the database, which may have no room until it is done.
    if settings.FILES_FOLDER:
        _delete_partial_files(settings.FILES_FOLDER)
    for sha256 in unused_hashes():
        delete_if_unused(sha256, unless_held=True)
    delete_local_copies(older_than_seconds=HOLD_SECONDS)


def _delete_partial_files(folder: Path) -> None:
    """Delete the files whose writing was cut short.

    A whole file that has no row is left alone. It may be all that remains of a site whose database is
    missing, as when a command is run without DATABASE_URL.
    """
    for path in folder.glob(f"{PARTIAL_FOLDER}/*"):
        if _is_older_than(path, _ABANDONED_AFTER_SECONDS):
            path.unlink(missing_ok=True)
    # Version 0.1.0 wrote each file under its final name.
    locations = set(StoredFile.objects.values_list("location", flat=True))
    for path in folder.glob("??/*"):
        name = _STORED_NAME.fullmatch(path.name)
        if not name or str(path.relative_to(folder)) in locations:
            continue
        with suppress(FileNotFoundError):
            if _hash_of(path) != name[1] and _is_older_than(path, _ABANDONED_AFTER_SECONDS):
                path.unlink()


def delete_local_copies(*, older_than_seconds: int = 0) -> None:
    """Delete this host's copies of files that are no longer stored."""
    for path in Path(settings.HOME).glob("databases/*"):
        if _is_older_than(path, older_than_seconds) and not StoredFile.objects.filter(pk=path.stem).exists():
            path.unlink(missing_ok=True)


def _hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return stream_sha256(file)


def _is_older_than(path: Path, seconds: int) -> bool:
    try:
        return path.stat().st_mtime < time.time() - seconds
    except FileNotFoundError:
        return False
