"""Reading an Excel workbook as a table. Each cell is read as the text that a CSV export would give."""

import datetime
import io
import re
import warnings
from collections.abc import Iterable
from decimal import Decimal
from itertools import islice
from typing import Any

from paribus.errors import Refusal, quoted, quoted_list
from paribus.files import MAX_COLUMNS, MAX_VALUES, USUAL_LIMIT, check_limit
from paribus.formats.source import Source
from paribus.formats.tables.headings import (
    TOP_ROWS,
    Grid,
    Headings,
    find_headings_above_keys,
    find_known_headings,
    guess_headings,
    one_column,
    rows_under,
)
from paribus.formats.tables.rows import DataTable, TableHints, numbered_column
from paribus.formats.unpacking import open_zip

_MAX_SHEET_ROWS = 2**20
_ESCAPED_CHARACTER = re.compile(r"_x(00[01][0-9A-F])_")
# Scripts write a formula without its result, and openpyxl would read that as an empty cell.
_UNCALCULATED_CELL = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^<>]*t="str")[^<>]*+><f[^<>]*+>[^<]*+</f>(?:<v ?/>|<v></v>)?</c>'
)
_ZERO_PADDED = re.compile(r"00+")
# Excel keeps this many digits, and shows none of the noise that a float has after them.
_SIGNIFICANT_DIGITS = 15


def read(source: Source, hints: TableHints) -> DataTable:
    sheets = source.parsed_by(_read_sheets)
    if not sheets:
        raise Refusal("the workbook is empty.")
    name, headings = _choose_sheet(sheets, hints)
    grid = sheets[name]
    if headings.names is not None:
        # A workbook has no separators to get wrong, so a cell with no heading is only another column.
        names = [heading or numbered_column(index) for index, heading in enumerate(headings.names)]
        headings = headings._replace(names=names)
    rows = rows_under(headings, grid, advice="")
    return DataTable(f"the sheet {quoted(name)} of a workbook", rows, is_spreadsheet=True)


def _choose_sheet(sheets: dict[str, Grid], hints: TableHints) -> tuple[str, Headings]:
    """Return the name and headings of the one sheet that holds a table. The other sheets are notes."""
    with_known_headings = {}
    with_keys = {}
    for name, grid in sheets.items():
        if headings := find_known_headings(grid[:TOP_ROWS], hints):
            with_known_headings[name] = headings
        if headings := find_headings_above_keys(grid[:TOP_ROWS], hints):
            with_keys[name] = headings
    # The results may be under unknown headings, while an answer key on another sheet has known ones.
    # So a sheet with a column of keys is a candidate too, if it is about as long.
    longest = max((len(sheets[name]) for name in with_known_headings), default=0)
    candidates = {name: with_keys[name] for name in with_keys if len(sheets[name]) >= 0.8 * longest}
    candidates |= with_known_headings
    if len(candidates) == 1:
        return candidates.popitem()
    if candidates:
        raise _ambiguous_sheets_refusal(list(candidates))
    if len(sheets) > 1:
        raise _ambiguous_sheets_refusal(list(sheets))
    [(name, grid)] = sheets.items()
    if len(grid[0]) == 1:
        return name, one_column()
    return name, guess_headings(grid[:TOP_ROWS], hints)


def _ambiguous_sheets_refusal(names: list[str]) -> Refusal:
    return Refusal(
        f"the sheets {quoted_list(names)} could each be the table. Hide or delete all but one of them."
    )


def _read_sheets(source: Source) -> dict[str, Grid]:
    """Return the cells of each visible sheet that is not empty, by the sheet's name."""
    data = source.read_all()
    with open_zip(source.file) as archive:
        USUAL_LIMIT.check(sum(member.file_size for member in archive.infolist()), " when it is unpacked")
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and (cell := _UNCALCULATED_CELL.search(archive.read(name))):
                raise Refusal(
                    f"the cell {cell[1].decode()} holds a formula that has never been calculated. "
                    "Open the workbook in a spreadsheet program, and save it again."
                )
    try:
        # openpyxl warns of each feature that it would drop on saving.
        with warnings.catch_warnings(action="ignore"):
            sheets = _visible_sheets(data)
    except Refusal:
        raise
    # openpyxl lets through whatever its parsers raise.
    except Exception as error:
        raise Refusal(f"the workbook is damaged ({quoted(error)}). Open it and save it again.") from None
    return {name: grid for name, grid in sheets.items() if grid}


def _visible_sheets(data: bytes) -> dict[str, Grid]:
    import openpyxl

    sheets = {}
    cell_count = 0
    for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
        if sheet.sheet_state == "visible":
            # Some programs record a wrong size, which would cut the sheet short.
            sheet.reset_dimensions()
            grid = _read_grid(sheet.iter_rows(), earlier_cell_count=cell_count)
            sheets[sheet.title] = grid
            cell_count += sum(map(len, grid))
    return sheets


def _read_grid(rows: Iterable[Iterable[Any]], earlier_cell_count: int) -> Grid:
    """Return a sheet's rows at one width, without the empty rows and columns that formatting leaves at the
    end.

    The cells of earlier sheets count towards the limit on values.
    """
    grid: list[list[str]] = []
    cells_read = 0
    for cells in islice(rows, _MAX_SHEET_ROWS):
        row = [_cell_text(cell) for cell in cells]
        cells_read += len(row)
        check_limit(earlier_cell_count + cells_read, MAX_VALUES, "values")
        while row and not row[-1].strip():
            row.pop()
        grid.append(row)
    while grid and not grid[-1]:
        grid.pop()
    width = max(map(len, grid), default=0)
    check_limit(width, MAX_COLUMNS, "columns")
    check_limit(earlier_cell_count + width * len(grid), MAX_VALUES, "values")
    return [row + [""] * (width - len(row)) for row in grid]


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return _ESCAPED_CHARACTER.sub(lambda escape: chr(int(escape[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number_text(value, cell.number_format)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value)


def _number_text(value: float, number_format: str) -> str:
    """Return a number as text, keeping a format's percent sign or leading zeros."""
    number = Decimal(value if isinstance(value, int) else f"{value:.{_SIGNIFICANT_DIGITS}g}")
    if number_format.endswith("%"):
        return f"{(number * 100).normalize():f}%"
    width = len(number_format) if _ZERO_PADDED.fullmatch(number_format) else 0
    return f"{number:f}".zfill(width)
