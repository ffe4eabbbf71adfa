"""Files by their hash: shared storage holds them, and each worker host keeps the databases it has used."""

import hashlib
import io
import logging
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage

from apps.benchmarks.models import StoredFile
from paribus.errors import HostFailure, Unavailable
from paribus.hashing import file_sha256

logger = logging.getLogger(__name__)
_fetching = threading.Lock()
_checked: dict[Path, tuple[int, int, int]] = {}


def store(file: io.BufferedReader | io.BytesIO) -> StoredFile:
    sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    known, size = StoredFile.objects.filter(sha256=sha256).first(), file.seek(0, 2)
    file.seek(0)
    with _storage_errors("The file could not be stored"):
        if known and default_storage.exists(known.location):
            return known
        location = default_storage.save(known.location if known else f"{sha256[:2]}/{sha256}", File(file))
    return StoredFile.objects.get_or_create(sha256=sha256, defaults={"size": size, "location": location})[0]


def local_copy(stored: StoredFile) -> Path:
    """Fetched once for the host. Each process checks its hash, and does so again if it is touched."""
    path = Path(settings.HOME) / "databases" / stored.sha256
    with _fetching:
        if not (path.exists() and (_checked.get(path) == _stamp(path) or file_sha256(path) == stored.sha256)):
            _fetch(stored, path)
        _checked[path] = _stamp(path)
    return path


@contextmanager
def _storage_errors(what: str) -> Iterator[None]:
    """Each storage has errors of its own, whose text may hold addresses that are not for a page."""
    try:
        yield
    except Exception as error:
        logger.warning("%s: %s", what, error)
        raise Unavailable(f"{what} ({type(error).__name__}).") from error


def _stamp(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_ctime_ns


def _fetch(stored: StoredFile, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / path.name
        with (
            _storage_errors(f"The stored file {stored.sha256[:12]} could not be fetched"),
            default_storage.open(stored.location) as source,
            draft.open("wb") as copy,
        ):
            shutil.copyfileobj(source, copy)
        if file_sha256(draft) != stored.sha256:
            raise HostFailure(f"The stored file {stored.sha256[:12]} no longer matches its hash.")
        draft.replace(path)
