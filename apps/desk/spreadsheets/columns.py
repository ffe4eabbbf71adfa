"""An uploaded file's columns as the form names them, and its first rows as the page shows them."""

from collections.abc import Iterable
from typing import NamedTuple

from paribus.benchmark.items_file import ItemsFile
from paribus.text import is_safe_text, sanitize, sanitize_lines
from paribus.values import to_text

_PREVIEW_ROWS = 5
_PREVIEW_COLUMNS = 40
_PREVIEW_CELL_LENGTH = 120


class FirstRows(NamedTuple):
    headings: list[str]
    rows: list[tuple[str, list[str]]]
    """Each row's place in the file, and its cells."""
    row_count: int
    columns_left_out: int
    starts_late: bool
    """Whether more than one row of a sheet lies above its first item."""


def heading_of(column: str) -> str:
    """Return a column's name on one line. A manifest finds the column by that name too."""
    return column.strip() if is_safe_text(column) else sanitize(" ".join(column.split()))


def headings_of(columns: Iterable[str]) -> list[str]:
    """Return the names of these columns. One that has no name cannot be chosen, so it is left out."""
    return [heading for heading in map(heading_of, columns) if heading]


def columns_by_heading(file: ItemsFile) -> dict[str, str]:
    return {heading_of(column): column for column in file.columns if heading_of(column)}


def first_rows(file: ItemsFile) -> FirstRows:
    columns = file.columns[:_PREVIEW_COLUMNS]
    rows = [
        (row.place, [_excerpt(row.values.get(column)) for column in columns])
        for row in file.rows[:_PREVIEW_ROWS]
    ]
    return FirstRows(
        headings=[*map(heading_of, columns)],
        rows=rows,
        row_count=len(file.rows),
        columns_left_out=len(file.columns) - len(columns),
        starts_late=file.is_spreadsheet and file.rows[0].place not in ("row 1", "row 2"),
    )


def _excerpt(cell: object) -> str:
    text = "" if cell is None else to_text(cell)
    ellipsis = "…" if len(text) > _PREVIEW_CELL_LENGTH else ""
    return sanitize_lines(text[:_PREVIEW_CELL_LENGTH]) + ellipsis
