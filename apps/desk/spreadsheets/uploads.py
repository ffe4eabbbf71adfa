"""Keeping an uploaded items file on the server, finding it again, and reading it."""

import io
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.utils import timezone

from apps.accounts.models import User
from apps.benchmarks.access import require_maintainer
from apps.benchmarks.models import Benchmark, Revision, StoredFile
from apps.benchmarks.queries import find_revision
from apps.benchmarks.storage import local_copy, store
from apps.desk.drafts.services import check_may_add_benchmark
from apps.desk.models import Draft, ItemsUpload
from apps.desk.spreadsheets.wording import plain_refusals
from apps.web.errors import NotFound
from paribus.benchmark.items_file import ItemsFile
from paribus.errors import in_field
from paribus.files import USUAL_LIMIT
from paribus.loading.scaffold import open_items
from paribus.text import sanitize

_LISTED_FOR = timedelta(days=14)
_MAX_LISTED = 5
_ABANDONED_AFTER = timedelta(days=30)


def keep_upload(user: User, file: "UploadedFile[bytes]", benchmark: Benchmark | None) -> ItemsUpload:
    """Keep a file that starts a new benchmark, or revises `benchmark`. Refuse one that is not a table."""
    _check_may_upload(user, benchmark)
    stored = _store_table(file, benchmark)
    return ItemsUpload.objects.create(author=user, benchmark=benchmark, file=stored, file_name=_name_of(file))


def replace_file(upload: ItemsUpload, file: "UploadedFile[bytes]") -> None:
    """Put a corrected file in the place of an upload's, so that its choices need not be made again."""
    upload.file = _store_table(file, upload.benchmark)
    upload.file_name = _name_of(file)
    upload.save(update_fields=["file", "file_name"])


def remember_choices(upload: ItemsUpload, choices: dict[str, Any]) -> None:
    upload.choices = choices
    upload.save(update_fields=["choices"])


def find_upload(user: User, number: int) -> ItemsUpload:
    """Return the upload with this number, if the user may publish it."""
    upload = ItemsUpload.objects.select_related("benchmark", "file").filter(pk=number).first()
    if upload is None:
        raise NotFound(f"There is no uploaded file {number}.")
    _check_may_upload(user, upload.benchmark)
    return upload


def published_draft_of(upload: ItemsUpload) -> Draft | None:
    return upload.drafts.exclude(published_as=None).defer("listings").first()


def unfinished_uploads(user: User) -> QuerySet[ItemsUpload]:
    """Return the user's recent uploads that have not been published, newest first."""
    recent = ItemsUpload.objects.filter(author=user, created_at__gte=timezone.now() - _LISTED_FOR)
    unpublished = recent.exclude(drafts__published_as__isnull=False)
    return unpublished.select_related("benchmark").order_by("-id")[:_MAX_LISTED]


def forget_abandoned_uploads() -> None:
    """Delete old uploads that led to no draft, and leave their files to the collection of unused files."""
    ItemsUpload.objects.filter(drafts=None, created_at__lt=timezone.now() - _ABANDONED_AFTER).delete()


def read_upload(upload: ItemsUpload) -> ItemsFile:
    with plain_refusals():
        return _read(local_copy(upload.file).path, upload.benchmark)


def read_items_file_of(revision: Revision) -> ItemsFile:
    return open_items(local_copy(revision.items_file).path, _headings_of(revision))


def _check_may_upload(user: User, benchmark: Benchmark | None) -> None:
    if benchmark:
        require_maintainer(user, benchmark)
    else:
        check_may_add_benchmark(user)


def _store_table(file: "UploadedFile[bytes]", benchmark: Benchmark | None) -> StoredFile:
    with in_field("file"), plain_refusals(), NamedTemporaryFile(dir=settings.HOME) as copy:
        USUAL_LIMIT.check(file.size or 0)
        content = file.read()
        copy.write(content)
        copy.flush()
        _read(Path(copy.name), benchmark)
    return store(io.BytesIO(content))


def _read(path: Path, benchmark: Benchmark | None) -> ItemsFile:
    return open_items(path, _headings_of(find_revision(benchmark, None)) if benchmark else ())


def _headings_of(revision: Revision) -> Sequence[str]:
    """Return the columns that a revision names, which tell a file's headings from any title above them."""
    columns: dict[str, Any] = revision.reading.get("columns", {})
    headings = []
    for role, value in columns.items():
        if role != "gold_as":
            headings += value if isinstance(value, list) else [value]
    return headings


def _name_of(file: "UploadedFile[bytes]") -> str:
    return sanitize(file.name or "items")[-255:]
