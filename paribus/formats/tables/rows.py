"""`DataTable`: the rows with named columns into which every table format is read."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

from msgspec import Struct

# Column names for layouts that have no headings, such as a JSON object that maps ids to answers.
KEY = "(key)"
VALUE = "(value)"
DATABASE = "(database)"


class TableRow(Struct, frozen=True, gc=False):
    cells: Mapping[str, Any]
    """The values by column. A blank line has none."""
    place: str
    """Where a person would find it: "row 7" as a spreadsheet numbers it, "line 7" or "record 7"."""


class DataTable(Struct, frozen=True, dict=True):
    layout: str
    """The format's name for messages, such as "Parquet"."""
    rows: Sequence[TableRow]
    is_spreadsheet: bool = False
    """Whether the cells are all text, so that any list in one has to be parsed."""

    @cached_property
    def filled_rows(self) -> list[TableRow]:
        return [row for row in self.rows if row.cells]

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(row.cells for row in self.rows)))


def _always_false(cell: str) -> bool:
    return False


class TableHints(Struct, frozen=True):
    """What the caller expects of a table, which helps to tell its headings from titles and from data."""

    names: Collection[str]
    """The headings to expect, as `fold_name` gives them."""
    identifies_item: Callable[[str], bool] = _always_false
    """Whether a cell is an item's id or question."""
    starts_answer: Callable[[str], bool] = _always_false
    """Whether a cell can only be the start of an answer."""


def numbered_column(index: int) -> str:
    """Return the name for a column that has no heading."""
    return f"column {index + 1}"
