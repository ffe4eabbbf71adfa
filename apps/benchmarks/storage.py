"""Content-addressed storage for uploads and revisions' files.

Shared storage, which is a folder or an S3 bucket, holds each file under its SHA-256 hash.
A worker host also keeps a local copy of each database that it has used.

A file is stored before the row that refers to it is written. In between, a *hold* in the site's shared
cache keeps it from being collected as unused.
"""

import fcntl
import hashlib
import logging
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.cache import cache
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Exists, ManyToOneRel, OuterRef
from django.utils.module_loading import import_string

from apps.benchmarks.models import StoredFile
from apps.web.disk_space import FULL_DISK, is_full_disk
from paribus.benchmark.dataset import DataFile
from paribus.benchmark.hashing import stream_sha256
from paribus.errors import HostFailure, ServiceUnavailable
from paribus.files import file_signature
from paribus.formats.unpacking import TemporaryCopy, size_of
from paribus.zstd import zstd

HOLD_SECONDS = 6 * 3600
_COMPRESSED_FROM_BYTES = 2**20
_COMPRESSED_SUFFIX = ".zst"
logger = logging.getLogger(__name__)
_verified_copies: dict[Path, DataFile] = {}
_new_files: ContextVar[dict[str, str]] = ContextVar("new_files")


def store(file: IO[bytes], *, compress: bool = False) -> StoredFile:
    """Store a file and return its row. Storing a file again replaces a copy that is lost or damaged.

    With `compress`, a large file is stored compressed. Its hash and size are still those of its content.
    """
    sha256 = stream_sha256(file)
    hold = secrets.token_hex(8)
    cache.set(_hold_key(sha256), hold, HOLD_SECONDS)
    with transaction.atomic():
        # The lock waits for a deletion that began before the hold was taken.
        existing = StoredFile.objects.select_for_update().filter(sha256=sha256).first()
    size = size_of(file)
    with _storage_errors("The file could not be stored"):
        if existing and _is_intact(existing):
            return existing
    if not existing:
        _new_files.get({})[sha256] = hold
    location = write_to_storage(file, sha256, compress=compress)
    stored, _ = StoredFile.objects.update_or_create(
        sha256=sha256, defaults={"size": size, "location": location}
    )
    return stored


def keep_stored(sha256: str, file: IO[bytes]) -> None:
    """Lock an upload's stored file until the transaction ends, and store it again if it has gone.

    `delete_if_unused` does not wait for holds, so it can erase the same bytes as an upload is about to use.
    """
    stored = StoredFile.objects.select_for_update().filter(sha256=sha256).first()
    with _storage_errors("The file could not be stored"):
        is_present = stored is not None and default_storage.exists(stored.location)
    if not is_present:
        store(file, compress=True)


def delete_if_unused(sha256: str, *, unless_held: bool = False) -> bool:
    """Erase a file at once unless something refers to it, and return whether it was erased.

    A rollback cannot bring the bytes back, so call this after the transaction that drops the reference, or
    as its last step. If storage is down it raises `ServiceUnavailable`, and the file is collected later.
    """
    with transaction.atomic():
        stored = StoredFile.objects.select_for_update().filter(sha256=sha256).first()
        if stored is None or not unused_hashes(only=sha256):
            return False
        if unless_held and cache.has_key(_hold_key(sha256)):
            return False
        # The bytes go first. That makes room for the database's write, and a failure leaves a row to retry.
        with _storage_errors("The file could not be deleted"):
            for location in {stored.location, *_locations_of(sha256)}:
                default_storage.delete(location)
            _local_path(sha256).unlink(missing_ok=True)
        stored.delete()
    return True


def unused_hashes(only: str | None = None) -> set[str]:
    """Return the files that no foreign key refers to, and no function in `FILE_REFERENCES` names."""
    files = StoredFile.objects.all() if only is None else StoredFile.objects.filter(sha256=only)
    for relation in StoredFile._meta.get_fields(include_hidden=True):
        if isinstance(relation, ManyToOneRel):
            rows = relation.field.model._base_manager.filter(**{relation.field.name: OuterRef("pk")})
            files = files.exclude(Exists(rows))
    unused = set(files.values_list("sha256", flat=True))
    for function_name in settings.FILE_REFERENCES:
        if unused:
            unused -= import_string(function_name)()
    return unused


@contextmanager
def tracking_new_files() -> Iterator[dict[str, str]]:
    """Yield a dictionary that gains the hash and the hold of each file that is first stored in the block."""
    new_files: dict[str, str] = {}
    token = _new_files.set(new_files)
    try:
        yield new_files
    finally:
        _new_files.reset(token)


def discard_new_files(new_files: dict[str, str]) -> None:
    """Erase the unused files that a failed request stored, except those that another has stored since."""
    for sha256, hold in new_files.items():
        with transaction.atomic():
            has_row = StoredFile.objects.select_for_update().filter(sha256=sha256).first() is not None
            if cache.get(_hold_key(sha256), hold) != hold:
                continue
            if has_row:
                delete_if_unused(sha256)
            else:
                with _storage_errors("The file could not be deleted"):
                    for location in _locations_of(sha256):
                        default_storage.delete(location)


def write_to_storage(file: IO[bytes], sha256: str, *, compress: bool = False) -> str:
    """Write a file's bytes to shared storage, and return their location. No row is created.

    With `compress`, a large file is written compressed.
    """
    with _storage_errors("The file could not be stored"):
        should_compress = compress and size_of(file) >= _COMPRESSED_FROM_BYTES
        file.seek(0)
        plain_location, compressed_location = _locations_of(sha256)
        if not should_compress:
            return default_storage.save(plain_location, File(file))
        with TemporaryCopy() as packed:
            with zstd.ZstdFile(packed, "w") as writer:
                shutil.copyfileobj(file, writer)
            return default_storage.save(compressed_location, File(packed))


def store_path(path: Path) -> StoredFile:
    with path.open("rb") as file:
        return store(file)


def open_stored(stored: StoredFile) -> "File[bytes]":
    with _storage_errors(_cannot_read(stored)):
        file = default_storage.open(stored.location)
        # A bucket's object is fetched on first use, which is made to happen here, where errors are handled.
        file.seek(0)
        if not stored.location.endswith(_COMPRESSED_SUFFIX):
            return file
        # It is unpacked at once, so that damage is found before a response has begun.
        content = TemporaryCopy()
        with file, zstd.ZstdFile(file) as reader:
            shutil.copyfileobj(reader, content)
        content.seek(0)
        return File(content)


def check_available(stored: StoredFile) -> None:
    """Raise `ServiceUnavailable` if storage is down, or has lost the file or a part of it."""
    if stored.location.endswith(_COMPRESSED_SUFFIX):
        with open_stored(stored) as file:
            size = size_of(file)
    else:
        with _storage_errors(_cannot_read(stored)):
            size = default_storage.size(stored.location)
    if size != stored.size:
        raise ServiceUnavailable(f"{_cannot_read(stored)} (it is damaged).")


def local_copy(stored: StoredFile) -> DataFile:
    """Return this host's copy of a stored file, and fetch it if it is absent or damaged.

    Each process checks the copy's hash once, and again whenever the file has been modified.
    """
    path = _local_path(stored.sha256)
    path.parent.mkdir(exist_ok=True)
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        copy = _existing_copy(path)
        if copy is None or copy.sha256 != stored.sha256:
            copy = _fetch(stored, path)
        _verified_copies[path] = copy
    return copy


def _locations_of(sha256: str) -> tuple[str, str]:
    """Return where a file is stored as it is, and where it is stored compressed."""
    location = f"{sha256[:2]}/{sha256}"
    return location, location + _COMPRESSED_SUFFIX


def _local_path(sha256: str) -> Path:
    return Path(settings.HOME) / "databases" / sha256


def _hold_key(sha256: str) -> str:
    return f"stored-file:{sha256}"


def _cannot_read(stored: StoredFile) -> str:
    return f"The file {stored.sha256[:12]} could not be read from PARIBUS_FILES"


def _existing_copy(path: Path) -> DataFile | None:
    """Return the local file with its hash, which is computed again only if the file has been modified."""
    if not path.exists():
        return None
    verified = _verified_copies.get(path)
    if verified and verified.signature == file_signature(path):
        return verified
    return DataFile.read(path)


def _is_intact(stored: StoredFile) -> bool:
    if not default_storage.exists(stored.location):
        return False
    hasher = hashlib.sha256()
    with suppress(ServiceUnavailable), open_stored(stored) as file:
        for block in file.chunks():
            hasher.update(block)
    return hasher.hexdigest() == stored.sha256


def _fetch(stored: StoredFile, path: Path) -> DataFile:
    # The partial file always has the same name, so the next fetch overwrites what a killed one left.
    partial_path = path.with_suffix(".part")
    try:
        with (
            open_stored(stored) as source,
            _storage_errors("A file could not be fetched"),
            partial_path.open("wb") as target,
        ):
            shutil.copyfileobj(source, target)
        partial_path.replace(path)
    finally:
        partial_path.unlink(missing_ok=True)
    copy = DataFile.read(path)
    if copy.sha256 != stored.sha256:
        raise HostFailure(f"The stored file {stored.sha256[:12]} no longer matches its hash.")
    return copy


@contextmanager
def _storage_errors(message: str) -> Iterator[None]:
    """Turn any error of the storage backend into `ServiceUnavailable`.

    The error's own text is only logged, since it may hold addresses that must not appear on a page.
    """
    try:
        yield
    except Exception as error:
        logger.warning("%s: %s", message, error)
        if is_full_disk(error):
            raise ServiceUnavailable(f"{message}. {FULL_DISK}.") from error
        raise ServiceUnavailable(f"{message} ({type(error).__name__}).") from error
