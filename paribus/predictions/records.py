import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from paribus.layouts.rows import CONTEXT, KEY, OPTIONS, SPACING, VALUE, Rows, as_label
from paribus.predictions.columns import FIELDS, Columns
from paribus.runs import runs_in

# BIRD ends an answer with this and its database, between tabs that editors and scripts turn into spaces.
_MARK = "----- bird -----"


@dataclass(frozen=True, slots=True)
class Record:
    """One answer in a predictions file, with all that the file says of which item it is for."""

    answer: Any = None
    keys: Mapping[str, str | None] = field(default_factory=dict)
    """By column, the surest first."""
    question: str | None = None
    database: str | None = None
    spacing: bool = False
    """A blank line, which is a blank answer only if the file is otherwise too short."""
    context: str = ""
    """From a log: text that should hold the item's question, though a template may have changed it."""
    options: Sequence[str] = ()


def records_of(rows: Rows, columns: Columns) -> list[Record]:
    return [Record(spacing=True) if SPACING in row else _record(row, columns) for row in rows]


def _record(row: Mapping[str, Any], columns: Columns) -> Record:
    # One odd value among plain answers stays that item's answer, and gets its verdict.
    odd = {name: cell for name, cell in row.items() if name != KEY} if columns.answer == VALUE else None
    answer, database = row.get(columns.answer, odd or None), _label(row, columns.database)
    if columns.answer == FIELDS:
        answer = {name: row[column] for name, column in columns.fields.items() if column in row}
    if runs_in(answer) is not None:
        answer = json.dumps(answer)
    if isinstance(answer, str):
        sql, mark, rest = answer.rpartition(_MARK)
        if mark and not {"'", '"', "\n"} & set(rest.strip()):
            answer, database = sql.strip(" \t\r\n"), rest.strip() or database
        else:
            answer = answer.strip()
    keys = {column: as_label(row.get(column)) for column in columns.keys}
    logged = (row[CONTEXT], row[OPTIONS]) if columns.logged else ()
    return Record(answer, keys, _label(row, columns.question), database, False, *logged)


def _label(row: Mapping[str, Any], column: str | None) -> str | None:
    value = None if column is None else row.get(column)
    return None if isinstance(value, list | dict) else as_label(value)
