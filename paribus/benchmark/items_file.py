"""Reading a benchmark's items file as rows, and finding its columns by name."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from paribus.errors import Refusal, quoted, quoted_list
from paribus.files import SCALAR_TYPES, open_file
from paribus.formats.cells import as_key
from paribus.formats.names import normalize_name
from paribus.formats.tables import read_table
from paribus.formats.tables.rows import VALUE, TableHints
from paribus.text import is_safe_text


class ItemRow(Struct, frozen=True, gc=False):
    """A row of the items file. Its methods read a cell, and refuse a bad one by its column and place."""

    position: int
    values: Mapping[str, Any]
    place: str
    """Where a person would find it, such as "row 7"."""

    def label(self, column: str | None) -> str | None:
        """Return a cell that holds an id, a tag or another short name, or None if it is blank."""
        if column is None:
            return None
        value = self.values.get(column)
        label = as_key(value)
        if isinstance(value, list | dict) or not is_safe_text(label or ""):
            raise self.refusal(column, "is not a plain name or number")
        return label

    def required_label(self, column: str) -> str:
        label = self.label(column)
        if label is None:
            raise self.refusal(column, "is empty")
        return label

    def text(self, column: str | None, *, required: bool = True) -> str:
        value = None if column is None else self.values.get(column)
        if value is not None and not isinstance(value, str):
            raise self.refusal(column, f"must be text, not {quoted(value)}")
        if required and not (value and value.strip()):
            raise self.refusal(column, "is empty")
        return value or ""

    def refusal(self, column: str | None, fault: str) -> Refusal:
        """Return a refusal that names a cell and says what is wrong with it."""
        return Refusal(f"{quoted(column)} in {self.place} {fault}.")


class ItemsFile:
    def __init__(self, path: Path, expected: Iterable[str]) -> None:
        """Read the file. The `expected` column names help to tell its headings from any title rows."""
        with open_file(path) as file:
            table = read_table(file, TableHints({*map(normalize_name, expected)}))
        if not table.filled_rows:
            raise Refusal("the file has no items.")
        if VALUE in table.filled_rows[0].cells:
            raise Refusal(
                "an items file needs columns: JSON records, JSON Lines, "
                "or a table such as one with the headings question,A,B,C,D,answer."
            )
        self.rows = [
            ItemRow(position, row.cells, row.place) for position, row in enumerate(table.filled_rows)
        ]
        self.columns = table.columns
        self.is_spreadsheet = table.is_spreadsheet

    def cells(self, column: str) -> list[Any]:
        """Return each row's cell in a column, or None where a row has none."""
        return [row.values.get(column) for row in self.rows]

    def labels(self, column: str | None, *, required: bool = False) -> list[str | None]:
        """Return what `ItemRow.label` or `required_label` gives for each row."""
        if column is None:
            return [None] * len(self.rows)
        cells = self.cells(column)
        labels = list(map(as_key, cells))
        are_plain = set(map(type, cells)) <= SCALAR_TYPES and is_safe_text("".join(filter(None, labels)))
        if are_plain and (all(labels) or not required):
            return labels
        # Reading row by row finds the cell to refuse.
        return [row.required_label(column) if required else row.label(column) for row in self.rows]

    def find(self, names: Sequence[str]) -> str | None:
        """Return the column for the first of `names` that the file has, or None.

        An exact match wins over one that differs in case or punctuation.
        """
        for name in names:
            if name in self.columns:
                return name
        for name in names:
            matches = [column for column in self.columns if normalize_name(column) == normalize_name(name)]
            if len(matches) > 1:
                raise Refusal(
                    f"{quoted_list(matches)} could each be the column {name}. Name one under [columns]."
                )
            if matches:
                return matches[0]
        return None

    def require(self, role: str, names: Sequence[str], further_advice: str = "") -> str:
        """Return the column for the first of `names`, or refuse the file.

        `role` is its key under `[columns]`, and `further_advice` is a sentence that ends the refusal.
        """
        column = self.find(names)
        if column is None:
            fault = (
                f"no column is named {' or '.join(map(quoted, names))}; the columns are "
                f"{quoted_list(self.columns, 12)}. Set {role} under [columns] in a manifest."
            )
            raise Refusal(f"{fault} {further_advice}".rstrip())
        return column

    def optional(self, role: str, declared: str | None, defaults: Sequence[str] = ()) -> str | None:
        """Return the column that the manifest declares, which must exist, or else any of the defaults."""
        return self.require(role, [declared]) if declared else self.find(defaults)
