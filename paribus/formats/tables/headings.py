"""Finding the row of headings in a CSV file or a sheet, which may have title rows above it or no headings.

Readers try `find_known_headings`, then `find_headings_above_keys`, and last `guess_headings` if the file
must be a table, or else `find_headings_above_values`.
`rows_under` then turns the cells below the headings into rows with named columns.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from paribus.errors import Refusal, quoted
from paribus.formats.cells import as_key
from paribus.formats.labels import parse_label
from paribus.formats.names import KEY_NAMES, is_prediction_name, normalize_name
from paribus.formats.tables.rows import KEY, VALUE, TableHints, TableRow, numbered_column
from paribus.values import as_number

# The rules see only the first TOP_ROWS rows. Known headings must be in the first MAX_HEADING_ROW of them,
# and the rest show what the data looks like.
MAX_HEADING_ROW = 20
TOP_ROWS = 40
_MAX_HEADING_LENGTH = 60
_NAME = re.compile(r"[\w.-]{1,30}(?: [\w.-]{1,30})?")
_NUMBERED_COLUMN = re.compile(r"column\d+")

Grid = Sequence[Sequence[str]]


class Headings(NamedTuple):
    """A table's column names, and the row at which its data starts."""

    confidence: tuple[int, ...]
    """A sort key. When one rule finds several candidates, as under different separators, the highest wins."""
    first_data_index: int
    names: Sequence[str] | None
    """The column names, or None if the table has no headings."""
    first_column_is_key: bool = False


def find_known_headings(top_rows: Grid, hints: TableHints) -> Headings | None:
    """Take the row that has the most expected names as the headings. Return None if no row has any."""
    # If columns are asked for by number, as "column 2", only that very text can be a heading.
    names = set(filter(_NUMBERED_COLUMN.fullmatch, hints.names)) or hints.names
    candidates = []
    for index, row in enumerate(top_rows[:MAX_HEADING_ROW]):
        known = [name for name in dict.fromkeys(map(normalize_name, row)) if name in names]
        if known and not _is_data(row, known, top_rows[index + 1 :], hints):
            # This breaks ties. Among rows of one cell the later wins, since the earlier is a title.
            # Among wider rows the earlier wins, since the later is data.
            row_preference = index if _filled_count(row) == 1 else -index
            confidence = (len(known), _filled_count(row), row_preference, len(row))
            candidates.append(Headings(confidence, index + 1, [cell.strip() for cell in row]))
    return max(candidates, default=None)


def find_headings_above_keys(top_rows: Grid, hints: TableHints) -> Headings | None:
    """Find where a column of ids, questions or row numbers starts, and take the row above as the headings.

    Return None if there is no such column.
    """
    filled_indexes = [index for index, row in enumerate(top_rows) if _filled_count(row)]
    rows = [top_rows[index] for index in filled_indexes]
    for column in range(max(map(len, rows), default=0)):
        is_key = [_is_key(row, column, hints) for row in rows]
        if not any(is_key):
            continue
        start = is_key.index(True)
        body = rows[start:]
        keys = {row[column] for row, has_key in zip(rows, is_key, strict=True) if has_key}
        if len(keys) < 0.8 * len(body) or any(len(row) < 2 for row in body):
            continue
        confidence = (len(keys), len(body[0]))
        first_data_index = filled_indexes[start]
        above = rows[start - 1] if start else []
        # With two columns, there is only one heading if the first column, which has the keys, is unnamed.
        has_unnamed_key_column = column == 0 and len(above) == len(body[0]) and bool(above[-1].strip())
        if _filled_count(above) > 1 or has_unnamed_key_column:
            return Headings(confidence, first_data_index, names=[cell.strip() for cell in above])
        return Headings(confidence, first_data_index, names=None, first_column_is_key=_is_numbered(body))
    return None


def find_headings_above_values(top_rows: Grid, hints: TableHints) -> Headings | None:
    """Take a row of names, such as y_true,y_pred, as the headings of an even table that has no keys."""
    for index, row in enumerate(top_rows[:MAX_HEADING_ROW]):
        names = [cell.strip() for cell in row]
        body = [other for other in top_rows[index + 1 :] if _filled_count(other)]
        if len(body) > index and _are_headings_of(names, body) and not hints.starts_answer(names[0]):
            return Headings((_filled_count(names),), index + 1, names)
    return None


def _are_headings_of(names: Sequence[str], body: Grid) -> bool:
    """Return whether names head some rows. One must name predictions, or head only numbers or labels."""
    filled = [name for name in names if name]
    if len(filled) < 2 or not all(_NAME.fullmatch(name) and _cell_type(name) == "text" for name in filled):
        return False
    # The last row may have been cut where the top of the file ends.
    if any(len(row) < len(filled) or _filled_count(row[len(names) :]) for row in body[:-1] or body):
        return False
    has_plain_column = any("text" not in map(_cell_type, column) for column in zip(*body, strict=False))
    return has_plain_column or any(map(is_prediction_name, filled))


def guess_headings(top_rows: Grid, hints: TableHints) -> Headings:
    """Take the first row of about the usual width as the headings, unless it looks like data."""
    widths = [_filled_count(row) for row in top_rows]
    filled_widths = sorted(width for width in widths if width) or [0]
    usual_width = filled_widths[len(filled_widths) // 2]
    index = next((index for index, width in enumerate(widths) if width > usual_width / 2), 0)
    first, *body = [row for row in top_rows[index:] if _filled_count(row)] or [[]]
    equally_long_count = sum(len(row) == len(first) for row in body)
    confidence = (usual_width > 1, equally_long_count, usual_width)
    is_data = (
        any(map(_NUMBERED_COLUMN.fullmatch, hints.names))
        or any(len(cell) > _MAX_HEADING_LENGTH or cell.rstrip().endswith(("?", "？")) for cell in first)
        or _resembles_rows(first, body)
    )
    if is_data:
        return Headings(confidence, index, names=None, first_column_is_key=_is_numbered([first, *body]))
    return Headings(confidence, index + 1, names=[cell.strip() for cell in first])


def one_column() -> Headings:
    """Return the headings for a sheet that is a single column of answers, with no heading row."""
    return Headings(confidence=(), first_data_index=0, names=[VALUE])


def rows_under(headings: Headings, grid: Iterable[Sequence[str]], advice: str) -> list[TableRow]:
    """Return the rows of data below the headings, with their cells by column name.

    A row with more cells than there are headings is refused, and `advice` ends that message.
    """
    names = headings.names
    for name, count in Counter(names or ()).items():
        if name and count > 1:
            raise Refusal(f"two columns are named {quoted(name)}. Rename one of them.")
    grid = list(grid)
    if names is None:
        _check_equal_widths(grid, headings.first_data_index, advice)
    rows = []
    for index, cells in enumerate(grid):
        place = f"row {index + 1}"
        if index < headings.first_data_index:
            continue
        if not _filled_count(cells):
            rows.append(TableRow({}, place))
        elif names is None:
            rows.append(TableRow(_cells_by_number(cells, headings.first_column_is_key), place))
        elif _filled_count(cells[len(names) :]):
            raise Refusal(f"{place} has {len(cells)} cells under {len(names)} headings. {advice}")
        # Tables that were joined end to end repeat their headings.
        elif [cell.strip() for cell in cells] != names:
            named = zip(names, cells, strict=False)
            rows.append(TableRow({name: cell for name, cell in named if name or cell}, place))
    return rows


def _check_equal_widths(grid: Grid, first_data_index: int, advice: str) -> None:
    """Refuse a table without headings if one row is wider than another.

    The wider row probably has an unquoted separator inside a cell.
    """
    rows = {
        index + 1: cells for index, cells in enumerate(grid) if index >= first_data_index and len(cells) > 1
    }
    narrowest = min(rows, key=lambda number: len(rows[number]), default=None)
    if narrowest is None:
        return
    width = len(rows[narrowest])
    for number, cells in rows.items():
        if _filled_count(cells[width:]):
            raise Refusal(f"row {number} has {len(cells)} cells, and row {narrowest} has {width}. {advice}")


def _cells_by_number(cells: Sequence[str], first_is_key: bool) -> dict[str, str]:
    return {
        KEY if first_is_key and index == 0 else numbered_column(index): cell
        for index, cell in enumerate(cells)
    }


def _filled_count(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_numbered(rows: Grid) -> bool:
    """Return whether the first rows each start with a number and have more cells after it."""
    return all(len(row) > 1 and row[0].strip().isdecimal() for row in rows[:6])


def _is_key(row: Sequence[str], column: int, hints: TableHints) -> bool:
    """Return whether a row's cell in this column is an item's id or question, or a row number."""
    key = as_key(row[column]) if column < len(row) else None
    if key is None or hints.starts_answer(row[0]):
        return False
    return hints.identifies_item(key) or (column == 0 and key.isdecimal())


def _is_data(row: Sequence[str], known: Sequence[str], below: Grid, hints: TableHints) -> bool:
    """Return whether a row is data, even though it contains the expected headings in `known`.

    An answer or an option may be a word such as "no" or "output", which is also a usual heading.
    """
    if any(
        len(cell) > _MAX_HEADING_LENGTH or "\t" in cell.strip() or hints.starts_answer(cell) for cell in row
    ):
        return True
    if row[0].strip().isdecimal() or (
        hints.identifies_item(row[0].strip()) and normalize_name(row[0]) not in known
    ):
        return True
    if len(known) > 1:
        return False
    if _filled_count(row) == 1 and known[0] in KEY_NAMES:
        return True
    if any(cell.strip().isdecimal() for cell in row):
        return True
    return _resembles_rows(row, [other for other in below if _filled_count(other) and other != row])


def _resembles_rows(row: Sequence[str], body: Grid) -> bool:
    """Return whether some columns of the body hold only numbers or only labels, and the row fits them all."""
    fits = []
    for column, cell in enumerate(row):
        cells_below = [other[column] for other in body if column < len(other)]
        types = {_cell_type(below) for below in cells_below if below.strip()}
        if len(types) == 1 and types != {"text"}:
            fits.append(_cell_type(cell) in types)
    return bool(fits) and all(fits)


def _cell_type(cell: str) -> str:
    if as_number(cell) is not None:
        return "number"
    return "label" if parse_label(cell) else "text"
