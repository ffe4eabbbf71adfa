"""Keeping an uploaded table of scores between its preview and its import, so that it is chosen only once."""

import io
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from apps.accounts.models import User
from apps.benchmarks.models import Benchmark
from apps.benchmarks.storage import open_stored, store
from apps.desk.models import KeptTable
from apps.submissions.uploads import UploadedFile
from paribus.errors import field_refusal

_KEPT_FOR = timedelta(days=1)
_MAX_DIGITS = 18


def keep_table(user: User, benchmark: Benchmark, file: UploadedFile) -> KeptTable:
    stored = store(io.BytesIO(file.data))
    return KeptTable.objects.create(benchmark=benchmark, author=user, file=stored, file_name=file.plain_name)


def find_table(benchmark: Benchmark, number: str) -> KeptTable | None:
    """Return the benchmark's table with the number that a form has sent, if the site still has it."""
    if not (number.isascii() and number.isdecimal() and len(number) <= _MAX_DIGITS):
        return None
    return KeptTable.objects.filter(benchmark=benchmark, pk=number).first()


def read_table(benchmark: Benchmark, number: str) -> UploadedFile:
    table = find_table(benchmark, number)
    if table is None:
        raise field_refusal("table", "The site no longer has that file. Choose it again.")
    with open_stored(table.file) as file:
        return UploadedFile(table.file_name, file.read())


def forget_tables(tables: QuerySet[KeptTable]) -> set[str]:
    """Delete the rows of some tables, and return the hashes of their files."""
    hashes = set(tables.values_list("file", flat=True))
    tables.delete()
    return hashes


def forget_old_tables() -> None:
    """Leave the files of old tables to the collection of unused files."""
    forget_tables(KeptTable.objects.filter(created_at__lt=timezone.now() - _KEPT_FOR))
