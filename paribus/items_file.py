"""The maintainer's items file, as rows with named columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paribus.errors import Refusal, quoted, some
from paribus.files import read_bytes
from paribus.layouts import read_rows
from paribus.layouts.rows import SPACING, VALUE, as_label, columns_of, folded
from paribus.text import is_plain


@dataclass(frozen=True)
class Row:
    position: int
    values: Mapping[str, Any]

    def label(self, column: str | None) -> str | None:
        value = None if column is None else self.values.get(column)
        label = as_label(value)
        if isinstance(value, list | dict) or not is_plain(label or ""):
            raise self.refuse(column, "is not a plain name or number")
        return label

    def required_label(self, column: str) -> str:
        label = self.label(column)
        if label is None:
            raise self.refuse(column, "is empty")
        return label

    def text(self, column: str | None, *, required: bool = True) -> str:
        value = None if column is None else self.values.get(column)
        if value is not None and not isinstance(value, str):
            raise self.refuse(column, f"must be text, not {quoted(value)}")
        if required and not (value and value.strip()):
            raise self.refuse(column, "is empty")
        return value or ""

    def refuse(self, column: str | None, fault: str) -> Refusal:
        return Refusal(f"{quoted(column)} of the item at position {self.position} {fault}.")


class ItemsFile:
    def __init__(self, path: Path, expected: Iterable[str]) -> None:
        """The `expected` column names tell a table's headings from its title rows."""
        rows = [row for row in read_rows(read_bytes(path), {*map(folded, expected)})[1] if SPACING not in row]
        if not rows:
            raise Refusal("the file has no items.")
        if VALUE in rows[0]:
            raise Refusal(
                "an items file needs named columns: JSON records, JSON Lines, "
                "or a table whose first line names them, "
                "such as question,A,B,C,D,answer."
            )
        self.rows = [Row(position, values) for position, values in enumerate(rows)]
        self.columns = columns_of(rows)

    def find(self, names: Sequence[str]) -> str | None:
        """The first of `names` that is a column. An exact match wins over another spelling."""
        for name in names:
            if name in self.columns:
                return name
        for name in names:
            alike = [column for column in self.columns if folded(column) == folded(name)]
            if len(alike) > 1:
                raise Refusal(f"{some(alike)} could each be the column {name}. Name one under [columns].")
            if alike:
                return alike[0]
        return None

    def require(self, role: str, names: Sequence[str]) -> str:
        column = self.find(names)
        if column is None:
            raise Refusal(
                f"no column is named {' or '.join(map(quoted, names))}; the columns are "
                f"{some(self.columns, 12)}. Set {role} under [columns] in a manifest."
            )
        return column

    def optional(self, role: str, declared: str | None, defaults: Sequence[str] = ()) -> str | None:
        """A column that may be absent, unless the manifest names it."""
        return self.require(role, [declared]) if declared else self.find(defaults)
