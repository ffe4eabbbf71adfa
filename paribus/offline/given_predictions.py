"""The predictions that a request is given: a file's path, or data that a Python program holds.

Data is written as JSON and read as any file is, so that it gets the same checks and the same score.
"""

import io
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Any, NamedTuple

from paribus.errors import Refusal
from paribus.files import MAX_BYTES, STREAMED_BYTES, open_file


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
        return list(data.to_dicts())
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
    """Return the rows of a DataFrame or a Series. Its index is a column, unless it only numbers the rows."""
    if frame.ndim == 1:
        frame = frame.to_frame("prediction")
    if not frame.columns.is_unique:
        raise ValueError("two columns have the same name")
    names = frame.index.names
    only_numbers_rows = names == [None] and list(frame.index) == list(range(len(frame)))
    is_also_columns = all(name in frame.columns for name in names)
    return list(frame.reset_index(drop=only_numbers_rows or is_also_columns).to_dict("records"))


def _as_json(data: dict[str, Any] | list[Any]) -> bytes:
    encode = json.JSONEncoder(default=_as_json_value).encode
    if isinstance(data, dict):
        document = encode(data).encode()
        if len(document) <= MAX_BYTES:
            return document
        return b"\n".join(encode({key: value}).encode() for key, value in data.items())
    records = [encode(record).encode() for record in data]
    if len(records) > 1 and sum(map(len, records)) > STREAMED_BYTES:
        return b"\n".join(records)
    return b"[" + b",".join(records) + b"]"


def _as_json_value(value: Any) -> Any:
    """Convert what JSON lacks, such as NumPy's numbers and arrays, or a date."""
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if hasattr(value, "isoformat") or type(value).__name__ in ("Decimal", "UUID"):
        return str(value)
    raise TypeError(
        f"a value is of the type {type(value).__name__}, and not text, a number, a list or a mapping"
    )
