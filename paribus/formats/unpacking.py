"""Unpacking a user's file from gzip and ZIP, within a limit on its size and without holding it in memory."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from tempfile import SpooledTemporaryFile
from typing import IO, TYPE_CHECKING, Any

from paribus.errors import Refusal, ServiceUnavailable, counted, quoted_list
from paribus.files import SizeLimit

if TYPE_CHECKING:
    from zipfile import ZipFile

UNSTREAMED_LIMIT = SizeLimit(
    advice="Only JSON Lines in UTF-8, and inspect_ai's .eval logs, may be larger. Save it as one of those."
)
WORKBOOK_MEMBER = "xl/workbook.xml"
# inspect_ai and HELM are evaluation harnesses. These members mark an archive as one of their logs.
INSPECT_MEMBERS = {"header.json", "_journal/start.json"}
_HELM_MEMBER = "scenario_state.json"
_OTHER_OFFICE_MEMBERS = {"mimetype", "[Content_Types].xml"}

_GZIP_MAGIC = b"\x1f\x8b"
_ZIP_MAGIC = b"PK\x03\x04"
_ZIP_ENCRYPTED_FLAG = 1
_OLD_OFFICE_MAGIC = b"\xd0\xcf\x11\xe0"
# Two layers, such as a gzip in a ZIP, and a third step that finds nothing more to unpack.
_MAX_UNPACKING_STEPS = 3
_WHEN_UNPACKED = " when it is unpacked"
_BYTES_IN_MEMORY = 16 * 2**20
_PIECE_BYTES = 2**20


class TemporaryCopy(SpooledTemporaryFile[bytes]):
    """A temporary file that stays in memory while it is small, and is deleted once nothing refers to it."""

    def __init__(self) -> None:
        super().__init__(_BYTES_IN_MEMORY)

    @classmethod
    def of(cls, pieces: Iterable[bytes]) -> "TemporaryCopy":
        copy = cls()
        for piece in pieces:
            copy.write(piece)
        return copy

    def __del__(self) -> None:
        self.close()

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            raise ServiceUnavailable(
                f"The file cannot be kept in the temporary folder, TMPDIR: {error.strerror}."
            ) from None


def unpack(file: IO[bytes], limit: SizeLimit) -> tuple[IO[bytes], set[str]]:
    """Return a file's content. A workbook or an .eval log stays packed, and comes with its members' names."""
    if not file.seekable():
        file = _copy(file, limit)
    limit.check(size_of(file))
    for _ in range(_MAX_UNPACKING_STEPS):
        file.seek(0)
        magic = file.read(4)
        if magic == _OLD_OFFICE_MAGIC:
            raise Refusal("the file is an old .xls workbook, or has a password. Save it as .xlsx or CSV.")
        if magic.startswith(_GZIP_MAGIC):
            file = gunzip(file, limit)
            continue
        if magic != _ZIP_MAGIC:
            return file, set()
        with open_zip(file) as archive:
            names = set(archive.namelist())
            if names & {WORKBOOK_MEMBER, *INSPECT_MEMBERS}:
                return file, names
            if names & _OTHER_OFFICE_MEMBERS:
                raise Refusal("the file is an office document other than .xlsx. Save it as .xlsx or CSV.")
            member = archive.getinfo(_only_file(archive.namelist()))
            limit.check(member.file_size, _WHEN_UNPACKED)
            with archive.open(member) as content:
                file = _copy(content, limit, _WHEN_UNPACKED)
    raise Refusal("the file is an archive inside other archives. Unpack it first.")


def size_of(file: IO[bytes]) -> int:
    return file.seek(0, io.SEEK_END)


@contextmanager
def open_zip(file: IO[bytes]) -> Iterator["ZipFile"]:
    """Open a ZIP archive, and turn any damage that is met while reading it into a refusal."""
    # Newer .eval logs have zstd members, which the standard library reads only from Python 3.14.
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile
    try:
        with zipfile.ZipFile(file) as archive:
            if any(member.flag_bits & _ZIP_ENCRYPTED_FLAG for member in archive.infolist()):
                raise Refusal("the ZIP archive has a password. Unpack it first.")
            opened: Any = archive
            yield opened
    except (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, RuntimeError, ValueError, OSError):
        raise Refusal("the ZIP archive or workbook is damaged, or was cut short.") from None


def gunzip(file: IO[bytes], limit: SizeLimit) -> IO[bytes]:
    file.seek(0)
    try:
        return _copy(gzip.GzipFile(fileobj=file, mode="rb"), limit, _WHEN_UNPACKED)
    except (EOFError, OSError, zlib.error):
        raise Refusal("the gzip file is damaged, or was cut short.") from None


def _copy(stream: IO[bytes] | gzip.GzipFile, limit: SizeLimit, qualifier: str = "") -> IO[bytes]:
    copy = TemporaryCopy()
    piece = stream.read(_PIECE_BYTES)
    may_be_streamed = piece.removeprefix(codecs.BOM_UTF8).startswith((b"{", b"[", _ZIP_MAGIC, _GZIP_MAGIC))
    if not may_be_streamed and limit.max_bytes > UNSTREAMED_LIMIT.max_bytes:
        limit = UNSTREAMED_LIMIT
    while piece:
        copy.write(piece)
        limit.check(copy.tell(), qualifier)
        piece = stream.read(_PIECE_BYTES)
    return copy


def _only_file(names: list[str]) -> str:
    """Return the name of an archive's only file, ignoring those that desktops add, such as .DS_Store.

    A HELM run has many files, but only the one that holds its answers counts.
    """
    files = [
        name
        for name in names
        if not name.endswith("/") and not PurePosixPath(name).name.startswith((".", "Thumbs.db"))
    ]
    files = [name for name in files if PurePosixPath(name).name == _HELM_MEMBER] or files
    if len(files) != 1:
        listed = f" ({quoted_list(files)})" if files else ""
        raise Refusal(f"the ZIP archive holds {counted(len(files), 'file')}{listed}. It must hold just one.")
    return files[0]
