"""Converting the values in users' files to text, numbers, lists and objects.

A CSV file holds every value as text, where JSON keeps its type. These functions make the two read alike.
"""

import ast
import json
import unicodedata
from collections.abc import Iterator, Mapping
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from types import MappingProxyType
from typing import Any

from paribus.errors import Refusal
from paribus.files import parse_json_values

# The default of the mappings that every item has and few fill, so that they need not have a dict each.
NO_ENTRIES: Mapping[Any, Any] = MappingProxyType({})

_MAX_PARSED_LENGTH = 500_000
_MAX_PARSE_FAILURES = 200
_MAX_REMEMBERED_LENGTH = 24


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def to_text(value: Any) -> str:
    """Return a value as text. 7 and 7.0 give the same text, as do objects that differ only in key order."""
    if isinstance(value, str):
        return value
    return json.dumps(whole_floats_to_ints(value), ensure_ascii=False, sort_keys=True)


def normalize_newlines(value: Any) -> Any:
    """Convert a string's CRLF and CR line endings to LF. Any other value is returned unchanged."""
    if isinstance(value, str) and "\r" in value:
        return value.replace("\r\n", "\n").replace("\r", "\n")
    return value


def fold(text: str) -> str:
    """Normalize text for comparison, ignoring case, spacing, Unicode form and a final full stop."""
    return _fold_short(text) if len(text) <= _MAX_REMEMBERED_LENGTH else _fold(text)


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".").rstrip()


# A file repeats a few letters or labels once for each item.
_fold_short = lru_cache(maxsize=1024)(_fold)


def as_structure(value: Any) -> Any:
    """Parse a list or an object that is written as text, in JSON or as the Python literal that pandas writes.

    Any other value is returned unchanged.
    """
    if not isinstance(value, str) or len(value) >= _MAX_PARSED_LENGTH:
        return value
    if not value.lstrip().startswith(("[", "{")):
        return value
    try:
        parsed = parse_json_values(value)
    except Refusal:
        try:
            return json.loads(json.dumps(ast.literal_eval(value.strip()), allow_nan=False))
        except (ValueError, SyntaxError, TypeError, MemoryError, OverflowError, RecursionError):
            return value
    return parsed[0] if len(parsed) == 1 else value


def as_number(value: Any) -> Decimal | None:
    """Return a value as a finite number, or None if it is not one.

    The number is a `Decimal`, so that 0.4 is within a tolerance of 0.1 from 0.3. With floats it would not be.
    """
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = Decimal(str(value).strip().replace("−", "-"))
    except InvalidOperation:
        return None
    return number if number.is_finite() and abs(number.adjusted()) < 300 else None


def embedded_json_objects(text: str) -> Iterator[dict[str, Any]]:
    """Yield the JSON objects that are embedded in other text, such as prose or a Markdown fence."""
    decoder = json.JSONDecoder(parse_constant=lambda _: None)
    text = text[:_MAX_PARSED_LENGTH]
    offset = 0
    failures = 0
    while (offset := text.find("{", offset)) >= 0 and failures < _MAX_PARSE_FAILURES:
        try:
            parsed, offset = decoder.raw_decode(text, offset)
        except (ValueError, RecursionError):
            offset += 1
            failures += 1
        else:
            yield parsed


def whole_floats_to_ints(value: object) -> object:
    """Convert whole floats to integers at any depth, so that 30 and 30.0 are serialized alike."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, dict):
        return {key: whole_floats_to_ints(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [member if type(member) is str else whole_floats_to_ints(member) for member in value]
    return value
