"""Writes and restores a backup file.

A backup is a ZIP of `backup.json`, the database as `site.sqlite`, and the stored files under `files/`.
Later versions must be able to restore it, so this layout and the keys of `backup.json` are fixed.
"""

import hashlib
import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, InterfaceError, OperationalError, transaction

import paribus
from apps.accounts.models import User
from apps.benchmarks.models import Benchmark, StoredFile
from apps.benchmarks.storage import open_stored, write_to_storage
from apps.cli.backup import tables
from apps.cli.backup.work_folder import work_folder
from apps.submissions.models import Submission
from paribus.benchmark.hashing import stream_sha256
from paribus.errors import HostFailure, Refusal, ServiceUnavailable

FORMAT_VERSION = 1
_MAX_ATTEMPTS = 3
_METADATA_NAME = "backup.json"


@dataclass(frozen=True)
class BackupSummary:
    submission_count: int
    missing_hashes: list[str]
    """The hashes of the files that the backup lacks, because storage had lost or damaged them."""


def write_backup(path: Path) -> BackupSummary:
    """Write the whole site to a new file, which appears at `path` only once it is complete."""
    if path.exists():
        raise Refusal("it exists already, and a backup replaces nothing.")
    with _explain_disk_errors(), work_folder(path.parent) as folder:
        partial_path = folder / "partial.zip"
        partial_path.touch(0o600)
        for _ in range(_MAX_ATTEMPTS):
            with zipfile.ZipFile(partial_path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                summary = _fill_archive(archive, folder)
            # A file that the site erased meanwhile is not lost. A later instant no longer refers to it.
            if StoredFile.objects.filter(pk__in=summary.missing_hashes).count() == len(
                summary.missing_hashes
            ):
                break
            (folder / tables.DATABASE_FILE_NAME).unlink()
        with partial_path.open("rb") as written:
            os.fsync(written.fileno())
        partial_path.rename(path)
    return summary


def _fill_archive(archive: zipfile.ZipFile, temporary_folder: Path) -> BackupSummary:
    with tables.backup_database(temporary_folder):
        # The database comes first: a file is in storage before its row is written, and never changes.
        tables.copy_site_to_backup()
        missing_hashes = []
        for stored in StoredFile.objects.using(tables.BACKUP_ALIAS).iterator():
            if not _add_file(archive, stored):
                missing_hashes.append(stored.sha256)
        submission_count = Submission.objects.using(tables.BACKUP_ALIAS).count()
    archive.write(temporary_folder / tables.DATABASE_FILE_NAME, tables.DATABASE_FILE_NAME)
    metadata = {"format": FORMAT_VERSION, "paribus": paribus.__version__, "lacking": missing_hashes}
    archive.writestr(_METADATA_NAME, json.dumps(metadata))
    return BackupSummary(submission_count, missing_hashes)


def restore_backup(path: Path) -> BackupSummary:
    """Fill an empty site from a backup. If this raises, the site's database is left empty."""
    _check_site_is_empty()
    with (
        _explain_disk_errors(),
        _refuse_damaged_backup(),
        zipfile.ZipFile(path) as archive,
        work_folder(settings.HOME) as folder,
    ):
        metadata = json.loads(archive.read(_METADATA_NAME))
        if metadata["format"] > FORMAT_VERSION:
            raise Refusal(f"it was written by Paribus {metadata['paribus']}. Upgrade to restore it.")
        database_path = Path(archive.extract(tables.DATABASE_FILE_NAME, folder))
        with tables.backup_database(database_path.parent):
            missing_hashes = metadata["lacking"]
            _restore_files(archive, missing_hashes)
            with transaction.atomic():
                _check_site_is_empty()
                tables.copy_backup_to_site()
    return BackupSummary(Submission.objects.count(), missing_hashes)


def _restore_files(archive: zipfile.ZipFile, missing_hashes: list[str]) -> None:
    """Copy the archive's files into storage, and record their new locations in the backup's database."""
    stored_files = StoredFile.objects.using(tables.BACKUP_ALIAS)
    upload_hashes = set(Submission.objects.using(tables.BACKUP_ALIAS).values_list("file", flat=True))
    for sha256 in list(stored_files.exclude(pk__in=missing_hashes).values_list("pk", flat=True)):
        with archive.open(f"files/{sha256}") as member:
            if stream_sha256(member) != sha256:
                raise zipfile.BadZipFile(f"the file {sha256[:12]} does not match its hash")
            location = write_to_storage(member, sha256, compress=sha256 in upload_hashes)
            stored_files.filter(pk=sha256).update(location=location)


def _check_site_is_empty() -> None:
    if User.objects.exists() or Benchmark.objects.exists():
        raise Refusal("the site here is not empty. Restore into a new PARIBUS_HOME, or a new DATABASE_URL.")


def _add_file(archive: zipfile.ZipFile, stored: StoredFile) -> bool:
    """Copy a stored file into the archive, and return whether it was intact.

    A lost file raises no error, because it must not keep the rest from being backed up.
    """
    hasher = hashlib.sha256()
    with (
        suppress(ServiceUnavailable),
        open_stored(stored) as source,
        archive.open(f"files/{stored.sha256}", "w", force_zip64=True) as member,
    ):
        for block in source.chunks(2**20):
            hasher.update(block)
            member.write(block)
    return hasher.hexdigest() == stored.sha256


@contextmanager
def _explain_disk_errors() -> Iterator[None]:
    """Report a bad path as the user's mistake, and any other disk error as a failure of the host."""
    try:
        yield
    except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
        raise Refusal(f"{error.strerror}.") from None
    except OSError as error:
        raise HostFailure(f"{error.strerror}.") from None


@contextmanager
def _refuse_damaged_backup() -> Iterator[None]:
    """Turn the errors that a damaged archive causes into a refusal. A database outage is not one of them."""
    try:
        yield
    except (InterfaceError, OperationalError):
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, DatabaseError) as error:
        raise Refusal(f"not a whole backup of a Paribus site ({str(error).strip('.')}).") from None
