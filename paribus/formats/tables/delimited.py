"""Reading CSV, TSV and other delimited text as a table. The separator is detected from the first rows."""

import csv
import io
from collections.abc import Callable, Iterator, Mapping
from itertools import islice

from paribus.errors import Refusal, quoted
from paribus.files import MAX_BYTES
from paribus.formats.tables.headings import (
    TOP_ROWS,
    Grid,
    Headings,
    find_headings_above_keys,
    find_headings_above_values,
    find_known_headings,
    guess_headings,
    one_column,
    rows_under,
)
from paribus.formats.tables.rows import DataTable, TableHints

# This separates nothing, and so reads a sheet of one column.
_NO_SEPARATOR = "\x1f"
# Where two separators read a file equally well, the earlier is taken.
_SEPARATORS = (_NO_SEPARATOR, "|", ";", ",", "\t")
_TOP_CHARACTERS = 200_000
csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))

HeadingsRule = Callable[[Grid, TableHints], Headings | None]


class _StrayQuote(Refusal):
    """A cell starts with a quotation mark, and goes on after the one that closes it."""


def read(text: str, hints: TableHints, *, must_be_table: bool = False) -> DataTable | None:
    """Read delimited text as a table.

    Return None if nothing shows that it is one, unless `must_be_table` is set.
    """
    top_rows_by_separator = {separator: _top_rows(text, separator) for separator in _SEPARATORS}
    last_rule = guess_headings if must_be_table else find_headings_above_values
    rules: list[HeadingsRule] = [find_known_headings, find_headings_above_keys, last_rule]
    for rule in rules:
        if best := _best_separator(rule, top_rows_by_separator, hints):
            separator, headings = best
            return _parse_table(text, separator, headings)
    return None


def read_one_column(text: str) -> DataTable:
    """Read a single column of answers with no heading, which a spreadsheet may have put in quotes."""
    return _parse_table(text, _NO_SEPARATOR, one_column())


def _top_rows(text: str, separator: str) -> Grid:
    stream = io.StringIO(text[:_TOP_CHARACTERS], newline="")
    return list(islice(csv.reader(stream, delimiter=separator, skipinitialspace=True), TOP_ROWS))


def _best_separator(
    rule: HeadingsRule, top_rows_by_separator: Mapping[str, Grid], hints: TableHints
) -> tuple[str, Headings] | None:
    """Return the separator under which a rule finds headings most confidently, with those headings."""
    candidates = [
        (separator, headings)
        for separator, top in top_rows_by_separator.items()
        if (headings := rule(top, hints))
    ]
    return max(candidates, key=lambda pair: pair[1].confidence, default=None)


def _parse_table(text: str, separator: str, headings: Headings) -> DataTable:
    advice = f"A cell that holds {quoted(separator)} must be in double quotes."
    try:
        rows = rows_under(headings, _parse_rows(text, separator), advice)
    except _StrayQuote:
        if separator != "\t":
            raise
        # Many programs write TSV with no quoting, so that a quotation mark is only text.
        unquoted = csv.reader(io.StringIO(text, newline=""), delimiter="\t", quoting=csv.QUOTE_NONE)
        rows = rows_under(headings, unquoted, advice)
    return DataTable("a table with separators", rows, is_spreadsheet=True)


def _parse_rows(text: str, separator: str) -> Iterator[list[str]]:
    stream = io.StringIO(text, newline="")
    rows_read = 0
    try:
        for cells in csv.reader(stream, delimiter=separator, strict=True, skipinitialspace=True):
            rows_read += 1
            yield cells
    except csv.Error as error:
        place = f"the table cannot be read at row {rows_read + 1}"
        if "end of data" in str(error):
            raise Refusal(f"{place}: the file was cut short inside a quoted cell.") from None
        raise _StrayQuote(f"{place}: {error}.") from None
