"""Parsing the ids, lists and multiple-choice options that a table's cells hold as text."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from paribus.values import as_structure, is_blank, normalize_newlines, to_text

_WHOLE_NUMBER = re.compile(r"(\d+)\.0+")
_PYTHON_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
# pandas writes an array with spaces and no commas, which Python would read as one joined string.
_NUMPY_ARRAY = re.compile(rf"\s*\[(?:{_PYTHON_STRING})(?:\s+(?:{_PYTHON_STRING}))++\]\s*")
# A value may hold a comma where the list is separated by something rarer.
_LIST_SEPARATORS = ("\n", "|", ";", "；", "、", "，", ",")


class OptionList(NamedTuple):
    """The options of one multiple-choice item, in order."""

    texts: Sequence[str]
    labels: Sequence[str] = ()
    """The file's own labels, such as 1 to 4. Without them, the options are lettered from A."""


def as_key(value: object) -> str | None:
    """Return an id or a tag as text, or None if it is blank.

    7, 7.0 and " 7" give the same key, since saving a file in another format can turn one into another.
    """
    text = "" if value is None else str(value).strip()
    if text.endswith("0") and (whole_number := _WHOLE_NUMBER.fullmatch(text)):
        return whole_number[1]
    return text or None


def parse_cell(cell: Any) -> Any:
    """Parse a cell that holds a list or an object in JSON, or as Python or NumPy prints it.

    Any other cell is returned unchanged.
    """
    if isinstance(cell, str) and _NUMPY_ARRAY.fullmatch(cell):
        with suppress(ValueError, SyntaxError):
            return [ast.literal_eval(member) for member in re.findall(_PYTHON_STRING, cell)]
    return as_structure(cell)


def split_cell(cell: Any) -> Any:
    """Parse a cell as `parse_cell` does, and also split plain text such as `R8, R9` into a list.

    A blank cell is returned unchanged.
    """
    value = parse_cell(cell) if isinstance(cell, str) else cell
    if not isinstance(value, str) or is_blank(value):
        return value
    text = value.strip()
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    separator = next((separator for separator in _LIST_SEPARATORS if separator in text), ",")
    return [member.strip() for member in text.split(separator) if member.strip()]


def parse_options(cells: Sequence[Any]) -> OptionList | None:
    """Read an item's options from one cell that lists them all, or from a cell for each.

    Blank options at the end are dropped. Return None if any other option is blank or is not a single value.
    """
    texts: Any = split_cell(cells[0]) if len(cells) == 1 else list(cells)
    labels: tuple[str, ...] = ()
    if isinstance(texts, dict):
        labels, texts = _labels_and_texts(texts)
    if not isinstance(texts, list):
        return None
    if not _are_plain_texts(texts):
        texts = _as_option_texts(texts)
    return OptionList(texts, labels) if texts else None


def _are_plain_texts(values: list[Any]) -> bool:
    """Return whether values are options just as they are, as those of most items are."""
    for value in values:  # noqa: SIM110 (This runs for every item, and a generator takes twice as long.)
        if type(value) is not str or "\r" in value or not value.strip():
            return False
    return True


def _as_option_texts(values: list[Any]) -> list[str]:
    """Return values as text, without blank ones at the end. Return none if any other is not an option."""
    while values and is_blank(values[-1]):
        values = values[:-1]
    if any(isinstance(value, list | dict) or is_blank(value) for value in values):
        return []
    return [normalize_newlines(to_text(value)) for value in values]


def _labels_and_texts(options: dict[str, Any]) -> tuple[tuple[str, ...], list[Any]]:
    """Split options that are written as `{"A": "oak"}` or as `{"label": ["A"], "text": ["oak"]}`."""
    if isinstance(options.get("text"), list) and isinstance(options.get("label"), list):
        labels = options["label"]
        texts = options["text"]
    else:
        labels = list(options)
        texts = list(options.values())
    if len(labels) != len(texts):
        return tuple(map(to_text, labels)), texts
    # A JSON object has no order, so the options are sorted by label.
    pairs = zip(map(to_text, labels), texts, strict=True)
    ordered = sorted(pairs, key=lambda pair: (len(pair[0]), pair[0].upper()))
    return tuple(label for label, _ in ordered), [text for _, text in ordered]
