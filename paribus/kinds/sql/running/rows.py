"""Collects a query's rows within a size limit, and encodes them for the sandbox, the cache and gold runs.

The encoding is JSON, which keeps 1, 1.0 and "1" apart, and every float exact. A type that JSON lacks is
written as an object with one key, such as {"blob": "ff"}. Gold runs are stored, so this must not change.
"""

import json
from collections.abc import Callable, Iterable, MutableSequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from typing import Any

Row = tuple[Any, ...]
# Each cell counts for this many bytes besides its length, which is about what Python needs to hold it.
CELL_BYTES = 32
_COMMON_FIXED_SIZE_TYPES = frozenset({int, float, type(None)})
_TYPES_WITH_LENGTH = (str, bytes)
_TYPES_SIZED_AS_TEXT = (tuple, Decimal)
_DECODERS_BY_TAG: dict[str, Callable[[Any], Any]] = {
    "blob": bytes.fromhex,
    "decimal": Decimal,
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "timedelta": lambda parts: timedelta(*parts),
}


class ResultTooLarge(Exception):
    """A query's rows passed the size limit."""


def collect(rows: Iterable[Row], max_bytes: int, *, distinct: bool) -> list[Row]:
    """Read rows into a list, and raise `ResultTooLarge` as soon as they pass `max_bytes`."""
    collected: list[Row] = []
    seen: set[Row] = set()
    size = 0
    for row in rows:
        if distinct:
            # Adding without looking first hashes each row only once.
            seen.add(row)
            if len(seen) == len(collected):
                continue
        size += CELL_BYTES * len(row)
        for cell in row:
            # This runs for every cell, so the common types are settled without a call.
            if type(cell) is str:
                size += len(cell)
            elif type(cell) not in _COMMON_FIXED_SIZE_TYPES:
                size += _length_of(cell)
        if size > max_bytes:
            raise ResultTooLarge
        collected.append(row)
    return collected


def _length_of(cell: object) -> int:
    if isinstance(cell, _TYPES_WITH_LENGTH):
        return len(cell)
    return len(str(cell)) if isinstance(cell, _TYPES_SIZED_AS_TEXT) else 0


def encode(rows: Iterable[Row]) -> bytes:
    return _ENCODER.encode(list(rows)).encode()


def decode(data: bytes) -> list[Row]:
    # The sandbox only encodes, and starts sooner without this.
    from msgspec import DecodeError

    try:
        return _plain_decoder()(data)
    except DecodeError:
        # Some cell is tagged, is an array, is not finite, or is not valid Unicode.
        return _decode_any_cells(data)


@cache
def _plain_decoder() -> Callable[[bytes], list[Row]]:
    from msgspec.json import Decoder

    return Decoder(list[tuple[bool | int | float | str | None, ...]]).decode


def _decode_any_cells(data: bytes) -> list[Row]:
    rows: list[Any] = _DECODER.decode(data.decode())
    # Converting in place frees each list at once, so that a large result is not held twice.
    for index, row in enumerate(rows):
        rows[index] = to_hashable(row) if list in map(type, row) else tuple(row)
    return rows


def to_hashable(value: Any) -> Any:
    """Convert lists to tuples at every depth, so that a row that holds arrays can be put in a set."""
    return tuple(map(to_hashable, value)) if isinstance(value, tuple | MutableSequence) else value


def _encode_cell(cell: Any) -> object:
    """Return the JSON form of a cell whose type JSON lacks."""
    if isinstance(cell, bytes):
        return {"blob": cell.hex()}
    if isinstance(cell, timedelta):
        return {"timedelta": [cell.days, cell.seconds, cell.microseconds]}
    if isinstance(cell, Decimal | date | time):
        return {type(cell).__name__.lower(): str(cell)}
    # A rarer type, such as a UUID or a range, is kept as its text, and so equals that text.
    return str(cell)


def _decode_cell(tagged_value: dict[str, Any]) -> Any:
    [(tag, value)] = tagged_value.items()
    return _DECODERS_BY_TAG[tag](value)


_ENCODER = json.JSONEncoder(separators=(",", ":"), default=_encode_cell, check_circular=False)
_DECODER = json.JSONDecoder(object_hook=_decode_cell)
