"""Users' files, from bytes to values. Refusals here leave it to the caller to name the file."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Callable
from itertools import chain, compress, repeat
from pathlib import Path
from typing import Any

from paribus.errors import Refusal, quoted

MOST_BYTES = 100 * 2**20
MOST_ROWS = 200_000
MOST_DEPTH = 100
_NOT_SPACE = re.compile(r"\S")
_NESTED = (list, dict)


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MOST_BYTES + 1)
    except OSError as error:
        raise Refusal(f"cannot be read: {error.strerror}.") from None


def stamp(path: Path) -> str:
    """Changes whenever the file is written to or replaced."""
    status = path.stat()
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def check_size(size: int, state: str = "") -> None:
    if size > MOST_BYTES:
        raise Refusal(f"the file is larger than the limit of {MOST_BYTES // 2**20} MB{state}.")


def unpack(data: bytes) -> bytes:
    check_size(len(data))
    if data.startswith(b"PK\x03\x04"):
        raise Refusal("the file is a ZIP archive or a workbook. Unpack it, or save the sheet as CSV.")
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MOST_BYTES + 1)
    except (EOFError, OSError, zlib.error):
        raise Refusal("the gzip file is damaged, or was cut short.") from None
    check_size(len(data), " when it is unpacked")
    return data


def decode(data: bytes) -> str:
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise Refusal(f"the file is not UTF-8 text (at byte {error.start:,}). Save it as UTF-8.") from None
    if not text.strip():
        raise Refusal("the file is empty.")
    return text


def parse_json_values(text: str, *, objects: Callable[[list[tuple[str, Any]]], Any] = dict) -> list[Any]:
    """One value for JSON, and one for each line of JSON Lines, up to one past the limit on rows."""
    # pandas writes an empty cell as NaN.
    decoder = json.JSONDecoder(object_pairs_hook=objects, parse_constant=lambda _: None)
    values: list[Any] = []
    end = 0
    try:
        while len(values) <= MOST_ROWS and (start := _NOT_SPACE.search(text, end)):
            value, end = decoder.raw_decode(text, start.start())
            values.append(value)
    except json.JSONDecodeError as error:
        place, rest = f"line {error.lineno}, column {error.colno}", text[error.pos :].rstrip()
        if not rest or error.msg.startswith("Unterminated") or _is_cut_token(rest):
            raise Refusal(f"the JSON stops before its end, at {place}: the file was cut short.") from None
        raise Refusal(f"not valid JSON at {place} ({error.msg}), near {quoted(rest, 30)}.") from None
    except RecursionError:
        raise _too_deep() from None
    except ValueError:
        raise Refusal("the JSON holds a number that is too long.") from None
    level = values
    for _ in range(MOST_DEPTH + 1):
        nested = compress(level, map(isinstance, level, repeat(_NESTED)))
        if not (
            level := [*chain.from_iterable(it.values() if isinstance(it, dict) else it for it in nested)]
        ):
            return values
    raise _too_deep()


def _too_deep() -> Refusal:
    return Refusal(f"the JSON is nested too deeply: the limit is {MOST_DEPTH} levels.")


def _is_cut_token(rest: str) -> bool:
    """Whether the text ends inside `null`, `true`, `false` or a `\\u` escape."""
    return any(word.startswith(rest) for word in ("null", "true", "false")) or (
        rest[0] == "u" and len(rest) < 6
    )
