"""`Source`: the content of a user's file, unpacked from any gzip or ZIP archive, for the readers to share."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any, TypeVar

from paribus.errors import Refusal, counted, quoted_list
from paribus.files import MAX_BYTES, MAX_LINES, MAX_VALUES, check_limit, check_size, decode, parse_json_lines

if TYPE_CHECKING:
    from zipfile import ZipFile

T = TypeVar("T")

_GZIP_MAGIC = b"\x1f\x8b"
_ZIP_MAGIC = b"PK\x03\x04"
_ZIP_ENCRYPTED_FLAG = 1
_OLD_OFFICE_MAGIC = b"\xd0\xcf\x11\xe0"
# Two layers, such as a gzip in a ZIP, and a third step that finds nothing more to unpack.
_MAX_UNPACKING_STEPS = 3
_WORKBOOK_MEMBER = "xl/workbook.xml"
# inspect_ai and HELM are evaluation harnesses. These members mark an archive as one of their logs.
_INSPECT_MEMBERS = {"header.json", "_journal/start.json"}
_OTHER_OFFICE_MEMBERS = {"mimetype", "[Content_Types].xml"}
_HELM_MEMBER = "scenario_state.json"

_WEB_PAGE = re.compile(r"\s*<(?:!doctype|!--|\?xml|html|head|body|table|h1|title|error)", re.IGNORECASE)
# A line such as "[B]" or "[no answer]" is an answer, and not the start of a JSON list. A file that ends
# just after "[" or "[nu" is JSON that was cut short.
_JSON_CONTAINER = re.compile(r"""\s*(?:\{|\[\s*(?:["'{\[\]\d-]|nu?l?l?\Z|null|true|false|NaN|\Z))""")
# Lines that start with //, # or --, if JSON follows them.
_COMMENTS_ABOVE_JSON = re.compile(
    r"(?:\s*+(?://|#|--)[^\r\n]*+)++"
    r'(?=\s*+(?:[{\[]\s*+["{\[]|"(?:[^"\\\r\n]|\\.)*+" *+[\r\n]))'
)
_OPENING_FENCE = re.compile(r"\s*+`{3,}+ *+\w*+ *+(?=[\r\n])")
_LINE_CONTENT = re.compile(r"[^\r\n]+")
_NOT_SEPARATORS = bytes(byte for byte in range(256) if byte not in b",;\t|[\r\n{")


class ObjectWithDuplicateKeys(dict[str, Any]):
    """A JSON object that keeps all its pairs, since a dict would silently drop a duplicate key's value."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


class Source:
    """The content of a file. It is parsed only once, however many importers look at it."""

    def __init__(self, data: bytes) -> None:
        check_size(len(data))
        self.data = data
        self.member_names: set[str] = set()
        """The members of a workbook or an .eval log, which are ZIP archives that stay packed."""
        self._parsed: dict[object, Any] = {}
        for _ in range(_MAX_UNPACKING_STEPS):
            if not self._unpack_once():
                return
        raise Refusal("the file is an archive inside other archives. Unpack it first.")

    @property
    def is_workbook(self) -> bool:
        return _WORKBOOK_MEMBER in self.member_names

    @property
    def is_inspect_archive(self) -> bool:
        return bool(_INSPECT_MEMBERS & self.member_names)

    @property
    def is_parquet(self) -> bool:
        # The fifth byte starts the first page, and tells Parquet from text that begins with these letters.
        return self.data.startswith(b"PAR1\x15")

    @property
    def is_text(self) -> bool:
        return not (self.member_names or self.is_parquet)

    @cached_property
    def text(self) -> str:
        """Return the decoded text, without a Markdown fence around it or comments above JSON.

        What is removed leaves blank lines, so that line numbers in messages still match the file.
        """
        if not self.is_text:
            raise Refusal("the file is a workbook, an .eval log or Parquet, and this needs JSON.")
        text = decode(self.data)
        if _WEB_PAGE.match(text):
            raise Refusal("the file is a web page (HTML or XML). A download may have saved an error page.")
        _check_counts(text)
        return _without_leading_comments(_without_markdown_fence(text))

    @property
    def starts_with_json_container(self) -> bool:
        return self.is_text and bool(_JSON_CONTAINER.match(self.text))

    @cached_property
    def numbered_json_values(self) -> list[tuple[int, Any]]:
        """Return each JSON value in the text, with the number of the line on which it starts."""
        return parse_json_lines(self.text, objects=_json_object)

    @cached_property
    def json_records(self) -> list[tuple[str, Any]]:
        """Return the lines of JSON Lines, or the members of one JSON list, as pairs of place and value.

        A place is text such as "line 7". A file that is not JSON gives an empty list.
        """
        if not self.starts_with_json_container:
            return []
        (_, first), *others = self.numbered_json_values
        if isinstance(first, list) and not others:
            return [(f"record {number}", value) for number, value in enumerate(first, start=1)]
        return [(f"line {number}", value) for number, value in self.numbered_json_values]

    def parsed_by(self, parser: Callable[[bytes], T]) -> T:
        """Return the result of a parser on the file's bytes. Each parser runs only once."""
        if parser not in self._parsed:
            self._parsed[parser] = parser(self.data)
        parsed: T = self._parsed[parser]
        return parsed

    def _unpack_once(self) -> bool:
        """Unpack one layer of gzip or ZIP, and return whether there was one."""
        if self.data.startswith(_OLD_OFFICE_MAGIC):
            raise Refusal("the file is an old .xls workbook, or has a password. Save it as .xlsx or CSV.")
        if self.data.startswith(_GZIP_MAGIC):
            self.data = _gunzip(self.data)
            return True
        if not self.data.startswith(_ZIP_MAGIC):
            return False
        with open_zip(self.data) as archive:
            names = set(archive.namelist())
            if names & {_WORKBOOK_MEMBER, *_INSPECT_MEMBERS}:
                self.member_names = names
                return False
            if names & _OTHER_OFFICE_MEMBERS:
                raise Refusal("the file is an office document other than .xlsx. Save it as .xlsx or CSV.")
            member = archive.getinfo(_only_file(archive.namelist()))
            check_size(member.file_size, " when it is unpacked")
            self.data = archive.read(member)
        return True


@contextmanager
def open_zip(data: bytes) -> Iterator["ZipFile"]:
    """Open a ZIP archive, and turn any damage that is met while reading it into a refusal."""
    # Newer .eval logs have zstd members, which the standard library reads only from Python 3.14.
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if any(member.flag_bits & _ZIP_ENCRYPTED_FLAG for member in archive.infolist()):
                raise Refusal("the ZIP archive has a password. Unpack it first.")
            opened: Any = archive
            yield opened
    except (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, RuntimeError, ValueError, OSError):
        raise Refusal("the ZIP archive or workbook is damaged, or was cut short.") from None


def _without_markdown_fence(text: str) -> str:
    fence = _OPENING_FENCE.match(text)
    if not fence:
        return text
    body = text[fence.end() :].rstrip()
    # If more fences follow, each answer has its own, and the first is not around the whole file.
    if body.count("```") > 1 and not _JSON_CONTAINER.match(body):
        return text
    return _LINE_CONTENT.sub("", fence[0]) + body.rstrip("`")


def _without_leading_comments(text: str) -> str:
    if comments := _COMMENTS_ABOVE_JSON.match(text):
        return _LINE_CONTENT.sub("", comments[0]) + text[comments.end() :]
    return text


def _gunzip(data: bytes) -> bytes:
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
    except (EOFError, OSError, zlib.error):
        raise Refusal("the gzip file is damaged, or was cut short.") from None
    check_size(len(data), " when it is unpacked")
    return data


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


def _json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    return members if len(members) == len(pairs) else ObjectWithDuplicateKeys(pairs)


def _check_counts(text: str) -> None:
    """Refuse text with too many values. Counting separators is quick, where parsing millions is not."""
    # One pass drops all else, which is quicker than a pass over the whole text for each separator.
    separators = text.encode(errors="replace").translate(None, delete=_NOT_SEPARATORS)
    check_limit(sum(map(separators.count, b",;\t|[")), MAX_VALUES, "values")
    check_limit(max(map(separators.count, b"\r\n")), MAX_LINES, "lines")
    check_limit(separators.count(b"{"), MAX_LINES, "JSON objects")
