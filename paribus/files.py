"""Users' files, from bytes to values. Refusals here leave it to the caller to name the file."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from paribus.errors import Refusal, quoted


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Refusal(f"cannot be read: {error.strerror}.") from None


def stamp(path: Path) -> str:
    """Changes whenever the file is written to or replaced."""
    status = path.stat()
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def decode(data: bytes) -> str:
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise Refusal(f"the file is not UTF-8 text (at byte {error.start:,}). Save it as UTF-8.") from None
    if not text.strip():
        raise Refusal("the file is empty.")
    return text


def parse_json(text: str, *, objects: Callable[[list[tuple[str, Any]]], Any] = dict, line: int = 1) -> Any:
    """`line` is where `text` starts in its file."""
    try:
        # pandas writes an empty cell as NaN.
        return json.loads(text, object_pairs_hook=objects, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno + line - 1}, column {error.colno}"
        rest = text[error.pos :].rstrip()
        if not rest or error.msg.startswith("Unterminated") or _is_cut_token(rest):
            raise Refusal(f"the JSON stops before its end, at {place}: the file was cut short.") from None
        raise Refusal(f"not valid JSON at {place} ({error.msg}), near {quoted(rest, 30)}.") from None
    except RecursionError:
        raise Refusal("the JSON is nested too deeply.") from None
    except ValueError:
        raise Refusal("the JSON holds a number that is too long.") from None


def _is_cut_token(rest: str) -> bool:
    """Whether the text ends inside `null`, `true`, `false` or a `\\u` escape."""
    return any(word.startswith(rest) for word in ("null", "true", "false")) or (
        rest[0] == "u" and len(rest) < 6
    )
