"""Reading users' files as bytes, text or JSON, within limits on their size.

The refusals raised here do not name the file. The caller adds the name with `errors.prefix_errors`.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from paribus.errors import Refusal, quoted

MAX_BYTES = 100 * 2**20
# JSON Lines of more than this is streamed, if the file's limit allows it.
STREAMED_BYTES = 16 * 2**20
MAX_ROWS = 200_000
MAX_COLUMNS = 1000
MAX_VALUES = 3_000_000
MAX_LINES = 1_000_000
MAX_DEPTH = 100
_NOT_SPACE = re.compile(r"\S")
SCALAR_TYPES = {str, int, float, bool, type(None)}

ObjectPairsHook = Callable[[list[tuple[str, Any]]], Any]


class SizeLimit(NamedTuple):
    """The most bytes that a file may have, packed or unpacked, with what to do about one that has more."""

    max_bytes: int = MAX_BYTES
    advice: str = ""
    allows_streaming: bool = False
    """Whether the file's reader can cope with stand-ins for long texts, as that of predictions can."""

    @property
    def megabytes(self) -> int:
        return self.max_bytes // 2**20

    def check(self, size: int, qualifier: str = "") -> None:
        if size > self.max_bytes:
            cause = f"the file is larger than the limit of {self.megabytes:,} MB{qualifier}."
            raise Refusal(f"{cause} {self.advice}".strip())


USUAL_LIMIT = SizeLimit()
OFFLINE_LIMIT = SizeLimit(
    8 * 2**30, "Leave out the columns that scoring does not need.", allows_streaming=True
)


@contextmanager
def open_file(path: Path) -> Iterator[IO[bytes]]:
    """Open a file, and refuse it if it cannot be read."""
    try:
        with path.open("rb") as file:
            yield file
    except IsADirectoryError:
        raise Refusal(
            "this is a folder. Give one file in it, such as a HELM run's scenario_state.json."
        ) from None
    except OSError as error:
        raise Refusal(f"cannot be read: {error.strerror}.") from None


def read_bytes(path: Path) -> bytes:
    """Read a file up to one byte past the usual limit, so that a check can tell that it is too large."""
    with open_file(path) as file:
        return file.read(MAX_BYTES + 1)


def file_signature(path: Path) -> str:
    """Return a string that changes whenever the file is written to or replaced."""
    status = path.stat()
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def check_limit(count: int, limit: int, noun: str) -> None:
    if count > limit:
        raise _limit_refusal(limit, noun)


def _limit_refusal(limit: int, noun: str) -> Refusal:
    return Refusal(f"the file passes the limit of {limit:,} {noun}.")


def decode(data: bytes) -> str:
    """Decode a file as UTF-8, UTF-16 or UTF-32, and refuse it if it is empty."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise not_text_refusal(error.start) from None
    if not text or text.isspace():
        raise Refusal("the file is empty.")
    return text


def not_text_refusal(offset: int) -> Refusal:
    return Refusal(f"the file is not UTF-8 text (at byte {offset:,}). Save it as UTF-8.")


def parse_json_values(text: str) -> list[Any]:
    """Parse JSON into a list of one value, or JSON Lines into a list with a value for each line."""
    return [value for _, value in parse_json_lines(text)]


def parse_json_lines(
    text: str, *, objects: ObjectPairsHook | None = None, first_line: int = 1
) -> Iterator[tuple[int, Any]]:
    """Parse JSON or JSON Lines, and yield each value with the number of the line on which it starts.

    `objects` builds each JSON object from its pairs of key and value. `first_line` is the number of the
    text's first line in its file.
    """
    try:
        yield from _decode_values(text, objects, first_line)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        rest = text[error.pos :].rstrip()
        if not rest or error.msg.startswith("Unterminated") or _is_truncated_token(rest):
            raise Refusal(f"the JSON stops before its end, at {place}: the file was cut short.") from None
        raise Refusal(f"not valid JSON at {place} ({error.msg}), near {quoted(rest, 30)}.") from None
    except RecursionError:
        raise _too_deep_refusal() from None
    except ValueError:
        raise Refusal("the JSON holds a number that is too long.") from None


def _decode_values(text: str, objects: ObjectPairsHook | None, line: int) -> Iterator[tuple[int, Any]]:
    # pandas writes an empty cell as NaN.
    decoder = json.JSONDecoder(object_pairs_hook=objects, parse_constant=lambda _: None)
    previous_start = 0
    end = 0
    for _ in range(MAX_ROWS):
        match = _NOT_SPACE.search(text, end)
        if match is None:
            return
        start = match.start()
        line += text.count("\n", previous_start, start)
        previous_start = start
        value, end = decoder.raw_decode(text, start)
        # Each level takes two characters, one of which is an opening bracket.
        is_long = end - start > 2 * MAX_DEPTH
        if is_long and text.count("[", start, end) + text.count("{", start, end) >= MAX_DEPTH:
            _check_depth([value])
        yield line, value
    if _NOT_SPACE.search(text, end):
        raise _limit_refusal(MAX_ROWS, "rows")


def _check_depth(level: list[Any]) -> None:
    """Refuse values that are nested too deeply. They are walked one level at a time, without recursion."""
    for _ in range(MAX_DEPTH + 1):
        members: list[Any] = []
        for value in level:
            if type(value) not in SCALAR_TYPES:
                members += value.values() if isinstance(value, dict) else value
        if not members:
            return
        level = members
    raise _too_deep_refusal()


def _too_deep_refusal() -> Refusal:
    return Refusal(f"the JSON is nested too deeply: the limit is {MAX_DEPTH} levels.")


def _is_truncated_token(rest: str) -> bool:
    """Return whether the text ends inside `null`, `true`, `false` or a `\\u` escape."""
    is_partial_keyword = any(word.startswith(rest) for word in ("null", "true", "false"))
    is_partial_escape = rest[0] == "u" and len(rest) < 6
    return is_partial_keyword or is_partial_escape
