"""`Source`: the content of a user's file, unpacked from any gzip or ZIP archive, for the readers to share."""

import codecs
import io
import re
import sys
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import IO, Any, TypeVar

from paribus.errors import Refusal
from paribus.files import (
    MAX_LINES,
    MAX_ROWS,
    MAX_VALUES,
    STREAMED_BYTES,
    USUAL_LIMIT,
    ObjectPairsHook,
    SizeLimit,
    check_limit,
    decode,
    not_text_refusal,
    parse_json_lines,
    parse_json_values,
)
from paribus.formats.long_texts import LongTexts
from paribus.formats.unpacking import INSPECT_MEMBERS, UNSTREAMED_LIMIT, WORKBOOK_MEMBER, size_of, unpack

T = TypeVar("T")

_MAX_LINE_BYTES = 32 * 2**20
_PIECE_BYTES = 2**20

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
    """The content of a file. One JSON value is parsed only once, however many importers look at it.

    JSON Lines is parsed for each look, as far as that goes, so that its lines are never all in memory.
    A large file of it is also *streamed*: it is read again for each look, a piece at a time.
    Whoever keeps a part of it must pass that through `long_texts.keep`.
    """

    def __init__(self, content: bytes | IO[bytes], limit: SizeLimit = USUAL_LIMIT) -> None:
        """An open file must stay open for as long as this is read."""
        file = io.BytesIO(content) if isinstance(content, bytes) else content
        self.file, self.member_names = unpack(file, limit)
        self.limit = limit
        self._size = size_of(self.file)
        self._parsed: dict[object, Any] = {}
        self.is_streamed = limit.allows_streaming and self._size > STREAMED_BYTES and self._is_json_lines()
        self.long_texts = LongTexts(enabled=self.is_streamed or self.is_inspect_archive)

    @property
    def is_workbook(self) -> bool:
        return WORKBOOK_MEMBER in self.member_names

    @property
    def is_inspect_archive(self) -> bool:
        return bool(INSPECT_MEMBERS & self.member_names)

    @property
    def is_parquet(self) -> bool:
        # The fifth byte starts the first page, and tells Parquet from text that begins with these letters.
        self.file.seek(0)
        return self.file.read(5) == b"PAR1\x15"

    @cached_property
    def is_text(self) -> bool:
        return not (self.member_names or self.is_parquet)

    def read_all(self) -> bytes:
        """Return the whole content, or refuse a file that is too large to hold in memory."""
        UNSTREAMED_LIMIT.check(self._size)
        self.file.seek(0)
        return self.file.read()

    @cached_property
    def text(self) -> str:
        """Return the decoded text, without a Markdown fence around it or comments above JSON.

        What is removed leaves blank lines, so that line numbers in messages still match the file.
        """
        if not self.is_text:
            raise Refusal("the file is a workbook, an .eval log or Parquet, and this needs JSON.")
        text = decode(self.read_all())
        if _WEB_PAGE.match(text):
            raise Refusal("the file is a web page (HTML or XML). A download may have saved an error page.")
        _check_counts(text)
        return _without_leading_comments(_without_markdown_fence(text))

    @property
    def starts_with_json_container(self) -> bool:
        return self.is_streamed or (self.is_text and bool(_JSON_CONTAINER.match(self.text)))

    def numbered_json_values(self) -> Iterator[tuple[int, Any]]:
        """Yield each JSON value, with the number of the line on which it starts, for the caller to keep."""
        if self.is_streamed:
            values = self._stream_json_values(objects=_json_object)
            return ((number, self.long_texts.keep(value)) for number, value in values)
        if len(self._first_json_values) == 1:
            return iter(self._first_json_values)
        return parse_json_lines(self.text, objects=_json_object)

    def json_records(self) -> Iterator[tuple[str, Any]]:
        """Yield the lines of JSON Lines, or the members of one JSON list, as pairs of place and value.

        A place is text such as "line 7". A file that is not JSON has none.
        """
        if not self.starts_with_json_container:
            return iter(())
        if self.is_streamed:
            lines = self._stream_json_values()
        elif len(self._first_json_values) > 1:
            lines = parse_json_lines(self.text)
        else:
            [(number, value)] = self._first_json_values
            if isinstance(value, list):
                return ((f"record {index}", member) for index, member in enumerate(value, start=1))
            lines = iter([(number, value)])
        return ((f"line {number}", value) for number, value in lines)

    @cached_property
    def _first_json_values(self) -> list[tuple[int, Any]]:
        """The text's only JSON value or, if it is JSON Lines, its first two."""
        return list(islice(parse_json_lines(self.text, objects=_json_object), 2))

    @cached_property
    def first_json_record(self) -> Any:
        """The first value of `json_records`, or None if there is none."""
        return next((value for _, value in self.json_records()), None)

    def parsed_by(self, parser: Callable[["Source"], T]) -> T:
        """Return the result of a parser on this file. Each parser runs only once."""
        if parser not in self._parsed:
            self._parsed[parser] = parser(self)
        parsed: T = self._parsed[parser]
        return parsed

    def forget_parsed(self) -> None:
        """Free what has been parsed, once the records are made. A later look parses the file again."""
        self._parsed.clear()
        for name in ("text", "_first_json_values", "first_json_record"):
            vars(self).pop(name, None)
        self.long_texts.reset_counts()

    def _is_json_lines(self) -> bool:
        """Return whether the first line is a whole JSON object or list, and more follows it."""
        self.file.seek(0)
        line = self.file.readline(_MAX_LINE_BYTES).removeprefix(codecs.BOM_UTF8)
        if not (line.startswith((b"{", b"[")) and line.endswith(b"\n") and self.file.read(1000).strip()):
            return False
        try:
            parse_json_values(_checked_text(line, offset=0))
        except Refusal:
            return False
        return True

    def _stream_json_values(self, objects: ObjectPairsHook | None = None) -> Iterator[tuple[int, Any]]:
        offset = 0
        first_line = 1
        value_count = 0
        while offset < self._size:
            # Another pass may have moved the file since the last piece.
            self.file.seek(offset)
            piece = self.file.read(_PIECE_BYTES)
            rest_of_line = self.file.readline(_MAX_LINE_BYTES)
            last_line = first_line + piece.count(b"\n")
            if len(rest_of_line) == _MAX_LINE_BYTES:
                raise Refusal(f"line {last_line} is longer than the limit of {_MAX_LINE_BYTES // 2**20} MB.")
            if not piece:
                raise Refusal("the file became shorter while it was read.")
            text = _checked_text(piece + rest_of_line, offset)
            values = list(parse_json_lines(text, objects=objects, first_line=first_line))
            value_count += len(values)
            check_limit(value_count, MAX_ROWS, "rows")
            yield from values
            offset += len(piece) + len(rest_of_line)
            first_line = last_line + 1


def _checked_text(piece: bytes, offset: int) -> str:
    """Decode a piece of a streamed file, which starts `offset` bytes into it."""
    try:
        text = piece.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise not_text_refusal(offset + error.start) from None
    # A smaller piece cannot have too many values.
    if len(text) > MAX_VALUES:
        _check_counts(text)
    return text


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


def _json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # Rows share their keys, which would otherwise take more memory than short values do.
    members = {}
    for key, value in pairs:
        members[sys.intern(key)] = value
    return members if len(members) == len(pairs) else ObjectWithDuplicateKeys(pairs)


def _check_counts(text: str) -> None:
    """Refuse text with too many values. Counting separators is quick, where parsing millions is not."""
    # One pass drops all else, which is quicker than a pass over the whole text for each separator.
    separators = text.encode(errors="replace").translate(None, delete=_NOT_SEPARATORS)
    check_limit(sum(map(separators.count, b",;\t|[")), MAX_VALUES, "values")
    check_limit(max(map(separators.count, b"\r\n")), MAX_LINES, "lines")
    check_limit(separators.count(b"{"), MAX_LINES, "JSON objects")
