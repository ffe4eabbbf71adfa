"""Reading plain text that has one answer on each line, as a table with a single column."""

from paribus.formats.tables.rows import VALUE, DataTable, TableRow
from paribus.values import normalize_newlines

_JSON_WORDS = ("null", "true", "false", "NaN")
LAYOUT = "one answer a line"


def read(text: str) -> DataTable:
    rows = [TableRow({VALUE: line} if line.strip() else {}, place) for place, line in lines_with_places(text)]
    return DataTable(LAYOUT, rows)


def lines_with_places(text: str) -> list[tuple[str, str]]:
    """Return each line as a pair of its place, such as "line 7", and its text."""
    # `str.splitlines` would also break an answer at a form feed and other rare separators.
    lines = normalize_newlines(text).removesuffix("\n").split("\n")
    return [(f"line {number}", line) for number, line in enumerate(lines, start=1)]


def is_prose(text: str, line_count: int) -> bool:
    """Return whether text that may start as JSON does is in fact a line of words for most of some items.

    A translation's first line may start with a quote or a bracket, which would otherwise pass for JSON.
    """
    if text.lstrip()[:1].isalpha():
        return False
    text_lines = [line.lstrip() for _, line in lines_with_places(text.rstrip())]
    word_count = sum(line[:1].isalpha() and not line.startswith(_JSON_WORDS) for line in text_lines)
    return len(text_lines) <= line_count < 2 * word_count
