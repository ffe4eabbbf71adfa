"""CSV and its kin, with any usual separator, and any title rows above the headings."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice

from paribus.errors import Refusal, quoted
from paribus.files import MOST_BYTES
from paribus.layouts.rows import KEY, SPACING, VALUE, Rows, folded

# The last separates nothing, and so reads a sheet of one column.
_SEPARATORS = ",\t;|\x1f"
_QUOTED_QUERY = re.compile(r'^"(select|with)\s', re.IGNORECASE | re.MULTILINE)
_MOST_TITLE_ROWS = 20
_LONGEST_HEADING = 60
csv.field_size_limit(max(csv.field_size_limit(), MOST_BYTES))


def read(text: str, names: Collection[str]) -> Rows | None:
    start = text[:200_000]
    tops = {
        each: list(islice(csv.reader(io.StringIO(start, newline=""), delimiter=each), _MOST_TITLE_ROWS))
        for each in _SEPARATORS
    }
    guesses = [
        (
            sum(folded(cell) in names for cell in row),
            sum(map(bool, row)),
            index,
            len(row),
            separator == "\x1f",
            separator,
        )
        for separator, top in tops.items()
        for index, row in enumerate(top)
        if all(len(cell) <= _LONGEST_HEADING for cell in row) and any(folded(cell) in names for cell in row)
        # A query split at its commas can have a cell that reads like a heading.
        if not any(" " in cell.strip() and cell.split()[0].casefold() in ("select", "with") for cell in row)
        if not any(cell.strip().isdecimal() for cell in row)
    ]
    if guesses:
        *_, index, _, _, separator = max(guesses)
        return _rows(text, separator, index + 1, [cell.strip() for cell in tops[separator][index]])
    for separator, top in tops.items():
        filled = [row for row in top if any(row)]
        numbered = [len(row) > 1 and row[0].strip().isdecimal() for row in filled[:6]]
        if numbered and all(numbered):
            return _rows(text, separator, 0, [KEY, *(f"column {at + 2}" for at in range(len(filled[0]) - 1))])
        # Headings that we do not know, over rows that start with a number.
        if len(numbered) > 2 and all(numbered[1:]) and len(filled[0]) == len(filled[1]):
            return _rows(text, separator, top.index(filled[0]) + 1, [cell.strip() for cell in filled[0]])
    return _rows(text, "\x1f", 0, [VALUE]) if _QUOTED_QUERY.search(start) else None


def _rows(text: str, separator: str, skipped: int, headings: list[str]) -> Rows:
    if repeated := next((each for each, count in Counter(headings).items() if each and count > 1), None):
        raise Refusal(f"two columns are named {quoted(repeated)}.")
    rows: Rows = []
    for line, cells in islice(_lines(text, separator), skipped, None):
        if any(cell.strip() for cell in cells[len(headings) :]):
            raise Refusal(
                f"line {line} has {len(cells)} cells under {len(headings)} headings. "
                f"A cell that holds {quoted(separator)} must be in double quotes."
            )
        if not any(cell.strip() for cell in cells):
            rows.append({SPACING: True})
        elif [cell.strip() for cell in cells] != headings:
            rows.append({name: cell for name, cell in zip(headings, cells, strict=False) if name or cell})
    return rows


def _lines(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, strict=True, skipinitialspace=True
    )
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        cause = "the file was cut short inside a quoted cell" if "end of data" in str(error) else str(error)
        raise Refusal(f"the table cannot be read at line {reader.line_num}: {cause}.") from None
