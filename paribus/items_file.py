"""The maintainer's items file, as rows with named columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paribus.errors import Refusal, quoted, some
from paribus.files import decode, parse_json, read_bytes
from paribus.text import is_plain


@dataclass(frozen=True)
class Row:
    position: int
    values: Mapping[str, Any]

    def label(self, column: str | None) -> str | None:
        """An id or a tag as text. 7, 7.0 and " 7" are one label: re-saving moves between them."""
        value = None if column is None else self.values.get(column)
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if isinstance(value, list | dict) or not is_plain(str(value).strip()):
            raise self.refuse(column, "is not a plain name or number")
        return None if value is None else str(value).strip() or None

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
    def __init__(self, path: Path) -> None:
        self.rows = [Row(position, values) for position, values in enumerate(_records(path))]
        self._columns = list(dict.fromkeys(column for row in self.rows for column in row.values))

    def find(self, names: Sequence[str]) -> str | None:
        """The first of `names` that is a column. An exact match wins over another case."""
        for name in names:
            if name in self._columns:
                return name
        for name in names:
            alike = [column for column in self._columns if column.strip().casefold() == name.casefold()]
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
                f"{some(self._columns, 12)}. Set {role} under [columns] in a manifest."
            )
        return column

    def optional(self, role: str, declared: str | None, defaults: Sequence[str] = ()) -> str | None:
        """A column that may be absent, unless the manifest names it."""
        return self.require(role, [declared]) if declared else self.find(defaults)


def _records(path: Path) -> list[dict[str, Any]]:
    text = decode(read_bytes(path))
    if path.suffix.lower() == ".jsonl":
        lines = enumerate(text.split("\n"), start=1)
        records = [parse_json(line, line=number) for number, line in lines if line.strip()]
    else:
        records = parse_json(text)
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise Refusal("an items file is a JSON list with one object for each item, or JSON Lines (.jsonl).")
    if not records:
        raise Refusal("the file has no items.")
    return records
