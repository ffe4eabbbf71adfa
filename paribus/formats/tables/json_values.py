"""Reading JSON and JSON Lines as a table.

The rows may be a list of records, an object keyed by item, or a list for each column. Any of these may be
inside a wrapper object, such as `{"model": "m", "results": [...]}`.
"""

import re
from collections.abc import Iterable
from typing import Any

from paribus.errors import Refusal, quoted, quoted_list
from paribus.formats.cells import as_key
from paribus.formats.names import is_gold_name, is_prediction_name, normalize_name
from paribus.formats.source import Source
from paribus.formats.tables.rows import KEY, VALUE, DataTable, TableHints, TableRow, numbered_column

# A quoted first line is JSON only if it is the whole line, and is not an expected CSV heading.
_SCALAR_LINE = re.compile(r'\s*(?:null\s*$|"(?P<text>(?:[^"\\\r\n]|\\.)*+)"[ \t\r]*$)', re.MULTILINE)
_DIGIT_OR_SPACE = re.compile(r"[\d ]")


def read(source: Source, hints: TableHints) -> DataTable | None:
    """Read a file as a table, or return None if it is not JSON."""
    if not source.starts_with_json_container:
        scalar = _SCALAR_LINE.match(source.text)
        if not scalar or normalize_name(scalar["text"] or "-") in hints.names:
            return None
    lines = list(source.numbered_json_values())
    if len(lines) == 1:
        rows = _rows(lines[0][1], hints)
    elif all(isinstance(value, dict) and len(value) == 1 and _is_keyed(value, hints) for _, value in lines):
        rows = [row for _, value in lines for row in _rows(value, hints)]
    else:
        rows = [TableRow(cells_of(_with_leading_key(value)), f"line {number}") for number, value in lines]
    return DataTable("JSON", rows)


def cells_of(value: Any) -> dict[str, Any]:
    """Return a JSON value as a row's cells. An inner object's fields are columns too, as `output.sql`."""
    if not isinstance(value, dict):
        return {VALUE: value}
    cells = value
    for name, member in value.items():
        if isinstance(member, dict):
            cells = dict(value) if cells is value else cells
            cells.update({f"{name}.{key}": cell for key, cell in member.items()})
    return cells


def _numbered_rows(records: Iterable[dict[str, Any]]) -> list[TableRow]:
    return [TableRow(cells, f"record {number}") for number, cells in enumerate(records, start=1)]


def _rows(value: Any, hints: TableHints) -> list[TableRow]:
    """Work out which layout one JSON value has, and return its rows."""
    if isinstance(value, list):
        return _numbered_rows(cells_of(_with_leading_key(member)) for member in value)
    if not isinstance(value, dict):
        return _numbered_rows([cells_of(value)])
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return _pandas_split_rows(value)
    return _object_rows(value, hints)


def _pandas_split_rows(frame: dict[str, Any]) -> list[TableRow]:
    """Return the rows of a data frame that pandas saved with `orient="split"`."""
    headings = [str(heading) for heading in frame["columns"]]
    lines = [line for line in frame["data"] if isinstance(line, list)]
    records = [dict(zip(headings, line, strict=False)) for line in lines]
    # pandas keeps a frame's index apart from its columns.
    if isinstance(frame.get("index"), list):
        for record, key in zip(records, frame["index"], strict=False):
            record["(index)"] = key
    return _numbered_rows(records)


def _object_rows(value: dict[str, Any], hints: TableHints) -> list[TableRow]:
    """Return the rows of an object, which is keyed by item, is a single record, or wraps the table."""
    # A part is a member that could hold the table: a list or an object that is not empty.
    parts = {name: part for name, part in value.items() if isinstance(part, list | dict) and part}
    known_names = [name for name in value if normalize_name(name) in hints.names]
    holds_only_records = all(_has_known_field(member, hints) for member in value.values())
    if _is_keyed(value, hints) or (not known_names and (holds_only_records or not parts)):
        # An object with duplicate keys keeps them in `pairs`.
        pairs = getattr(value, "pairs", value.items())
        return [TableRow(cells_of(member) | {KEY: key}, f"the entry {quoted(key)}") for key, member in pairs]

    largest = _largest_parts(parts)
    is_one_record = len(known_names) > 1 and set(known_names).isdisjoint(largest)
    if not parts or (is_one_record and not any(map(_holds_records, largest.values()))):
        return _numbered_rows([cells_of(value)])
    return _unwrap(largest, hints)


def _has_known_field(value: Any, hints: TableHints) -> bool:
    return isinstance(value, dict) and any(normalize_name(key) in hints.names for key in value)


def _largest_parts(parts: dict[str, Any]) -> dict[str, Any]:
    """Return the parts that are as long as the predictions. If no name marks those, return the longest."""
    # Gold is often saved beside the predictions, and may be the longer of the two.
    parts = {name: part for name, part in parts.items() if not is_gold_name(name)} or parts
    candidates = [part for name, part in parts.items() if is_prediction_name(name)] or list(parts.values())
    longest = max(map(len, candidates), default=0)
    return {name: part for name, part in parts.items() if len(part) == longest}


def _unwrap(parts: dict[str, Any], hints: TableHints) -> list[TableRow]:
    """Return the rows in a wrapper's longest parts: one list of records, or columns of equal length."""
    tables = [name for name, part in parts.items() if _holds_records(part)]
    if any(map(is_prediction_name, parts)):
        tables = list(filter(is_prediction_name, tables))
        parts = {name: part for name, part in parts.items() if name in tables or not _holds_records(part)}
    if len(tables) > 1:
        raise Refusal(
            f"{quoted_list(tables)} each hold as many records. Save the one to be read as a file of its own."
        )
    if tables:
        # Records that are named as gold keep that name in their columns, so that it can be recognized later.
        prefix = f"{tables[0]}." if is_gold_name(tables[0]) else ""
        return [
            TableRow({prefix + name: cell for name, cell in row.cells.items()}, row.place)
            for row in _rows(parts[tables[0]], hints)
        ]
    return _rows_from_columns(parts)


def _rows_from_columns(columns: dict[str, Any]) -> list[TableRow]:
    """Join columns into rows. Each column is a list, or an object keyed by item."""
    records: dict[object, dict[str, Any]] = {}
    for name, column in columns.items():
        keyed_cells = column.items() if isinstance(column, dict) else enumerate(column)
        for key, cell in keyed_cells:
            if key not in records:
                records[key] = {KEY: key} if isinstance(key, str) else {}
            records[key][name] = cell
    return _numbered_rows(records.values())


def _is_keyed(value: dict[str, Any], hints: TableHints) -> bool:
    """Return whether most of an object's keys identify items.

    Ids, positions and questions hold a digit or a space, and the names in a wrapper seldom do.
    """
    if value and all(key.strip().isdecimal() for key in value):
        return True
    item_key_count = sum(
        hints.identifies_item(key) or (bool(_DIGIT_OR_SPACE.search(key)) and not isinstance(member, list))
        for key, member in value.items()
    )
    return 2 * item_key_count > len(value)


def _holds_records(part: Any) -> bool:
    """Return whether most members of a list or an object are themselves lists or objects."""
    members = part.values() if isinstance(part, dict) else part
    return 2 * sum(isinstance(member, dict | list) for member in members) > len(part)


def _with_leading_key(value: Any) -> Any:
    """Turn a row that was saved as a list, with its number first, into an object. Leave others unchanged."""
    if isinstance(value, list) and len(value) > 1 and (as_key(value[0]) or "").isdecimal():
        return {KEY: value[0]} | {numbered_column(index): value[index] for index in range(1, len(value))}
    return value
