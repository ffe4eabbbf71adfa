"""The predictions that a request is given: a file's path, or data that a Python program holds.

Data is written as JSON and read as any file is, so that it gets the same checks and the same score.
"""

import io
import json
import math
import os
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Any, NamedTuple

from paribus.errors import Refusal
from paribus.files import MAX_BYTES, STREAMED_BYTES, open_file
from paribus.formats.names import FRAME_INDEX, KEY_NAMES, columns_named


class HeldPredictions(NamedTuple):
    name: str
    """The name of the argument, which messages use in place of a file's."""
    data: Any


Predictions = Path | HeldPredictions


def as_predictions(given: Any, name: str) -> Predictions:
    return Path(given) if isinstance(given, str | os.PathLike) else HeldPredictions(name, given)


def name_of(predictions: Predictions) -> str:
    return str(predictions) if isinstance(predictions, Path) else predictions.name


def open_predictions(predictions: Predictions) -> AbstractContextManager[IO[bytes]]:
    if isinstance(predictions, Path):
        return open_file(predictions)
    try:
        return io.BytesIO(_as_json(_as_plain_data(predictions.data)))
    except (TypeError, ValueError) as error:
        raise Refusal(f"they cannot be read: {error}.") from None


def _as_plain_data(data: Any) -> dict[str, Any] | list[Any]:
    """Return a mapping or a list. The libraries of data frames are recognised without being imported."""
    if hasattr(data, "to_dicts"):
        # Unlike `to_dicts`, Polars' own JSON keeps a 32-bit 0.1 as 0.1.
        return list(json.loads(data.write_json()))
    if hasattr(data, "to_dict") and hasattr(data, "reset_index"):
        return _pandas_records(data)
    if isinstance(data, Mapping):
        mapping = {str(key): value for key, value in data.items()}
        if len(mapping) < len(data):
            raise ValueError("two keys name the same item, as 7 and '7' do")
        return mapping
    if isinstance(data, Iterable) and not isinstance(data, bytes | set | frozenset | io.IOBase):
        return list(data)
    raise TypeError(f"give a path, a mapping, a list of records or a DataFrame, not {type(data).__name__}")


def _pandas_records(frame: Any) -> list[Any]:
    """Return the rows of a DataFrame or a Series."""
    if frame.ndim == 1:
        frame = frame.to_frame("prediction")
    if not frame.columns.is_unique:
        raise ValueError("two columns have the same name")
    frame = _with_index_as_column(frame)
    for name, dtype in frame.dtypes.items():
        if _is_short_float(dtype):
            frame[name] = _as_printed(frame[name].to_numpy(f"f{dtype.itemsize}", na_value=math.nan))
    return list(frame.to_dict("records"))


def _with_index_as_column(frame: Any) -> Any:
    """Return a copy of a frame in which the index is a column, if it may say which item a row answers."""
    index = frame.index
    if index.names != [None] or index.dtype.kind not in "iu":
        return frame.reset_index(drop=all(name in frame.columns for name in index.names))
    # Sorting leaves the rows' former numbers in such an index, and those need not be the items' order.
    copy = frame.reset_index(drop=True)
    has_keys = columns_named(map(str, frame.columns), KEY_NAMES)
    if not has_keys and list(index) != list(range(len(frame))):
        copy[FRAME_INDEX] = index
    return copy


def _is_short_float(dtype: Any) -> bool:
    return getattr(dtype, "kind", "") == "f" and getattr(dtype, "itemsize", 8) < 8


def _as_printed(numbers: Any) -> Any:
    """Widen NumPy's short floats by way of text, so that 0.1 does not become 0.10000000149011612."""
    return numbers.astype(str).astype(float)


def _as_json(data: dict[str, Any] | list[Any]) -> bytes:
    encode = json.JSONEncoder(default=_as_json_value).encode
    if isinstance(data, dict):
        document = encode(data).encode()
        if len(document) <= MAX_BYTES:
            return document
        return b"\n".join(encode({key: value}).encode() for key, value in data.items())
    records = [encode(record).encode() for record in data]
    # Only lines that start as an object or a list are sure to be taken for JSON, and can be streamed.
    may_be_lines = len(records) > 1 and records[0].startswith((b"{", b"["))
    if may_be_lines and sum(map(len, records)) > STREAMED_BYTES:
        return b"\n".join(records)
    return b"[" + b",".join(records) + b"]"


def _as_json_value(value: Any) -> Any:
    """Convert what JSON lacks, such as NumPy's numbers and arrays, or a date."""
    if isinstance(value, Mapping):
        return dict(value)
    if _is_short_float(getattr(value, "dtype", None)):
        value = _as_printed(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if hasattr(value, "isoformat") or type(value).__name__ in ("Decimal", "UUID"):
        return str(value)
    raise TypeError(
        f"a value is of the type {type(value).__name__}, and not text, a number, a list or a mapping"
    )
