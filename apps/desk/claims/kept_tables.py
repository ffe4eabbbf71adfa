"""Keeping an uploaded table of scores between its preview and its import, so that it is chosen only once.

The form carries a signed token that names the stored file, so it can ask for no other file of the site.
"""

import io

from django.core import signing

from apps.benchmarks.models import Benchmark, StoredFile
from apps.benchmarks.storage import open_stored, store
from apps.submissions.uploads import UploadedFile
from paribus.errors import field_refusal


def keep_table(benchmark: Benchmark, file: UploadedFile) -> str:
    """Store a table, and return the token by which `find_table` gives it back."""
    stored = store(io.BytesIO(file.data))
    return signing.dumps([stored.sha256, file.plain_name], salt=_salt(benchmark))


def find_table(benchmark: Benchmark, token: str) -> UploadedFile:
    try:
        sha256, name = signing.loads(token, salt=_salt(benchmark))
        stored = StoredFile.objects.get(sha256=sha256)
    except (signing.BadSignature, StoredFile.DoesNotExist):
        raise field_refusal("table", "The site no longer has that file. Choose it again.") from None
    with open_stored(stored) as file:
        return UploadedFile(name, file.read())


def name_of_table(benchmark: Benchmark, token: str) -> str | None:
    """Return the name of the file that a token stands for, or None if it is no token of this benchmark."""
    try:
        _, name = signing.loads(token, salt=_salt(benchmark))
    except signing.BadSignature:
        return None
    return str(name)


def _salt(benchmark: Benchmark) -> str:
    return f"claims table {benchmark.slug}"
