"""The shapes in which people save items and predictions. A new one is a module and a line in this table."""

from collections.abc import Callable, Collection

from paribus.errors import Refusal
from paribus.files import decode, unpack
from paribus.layouts import commented, json_values, lines, sheets
from paribus.layouts.rows import Rows

MOST_VALUES = 5_000_000
MOST_ROWS = 500_000

# Each is given the text and the folded column names to expect, and returns None if the text is not its own.
LAYOUTS: dict[str, Callable[[str, Collection[str]], Rows | None]] = {
    "JSON": json_values.read,
    "SQL under comment headers": commented.read,
    "a table with separators": sheets.read,
    "one answer a line": lines.read,
}


def read_rows(data: bytes, names: Collection[str]) -> tuple[str, Rows]:
    """The layout is told by the content, never by the file's name."""
    text = decode(unpack(data))
    if text.lstrip().startswith("<"):
        raise Refusal("the file is a web page (HTML or XML). A download may have saved an error page.")
    if sum(map(text.count, ",;\t\r|")) > MOST_VALUES or max(map(text.count, "\r\n")) > 4 * MOST_ROWS:
        raise Refusal(f"the file passes the limit of {MOST_VALUES:,} values or {4 * MOST_ROWS:,} lines.")
    layout, rows = next(
        (name, rows) for name, read in LAYOUTS.items() if (rows := read(text, names)) is not None
    )
    if len(rows) > MOST_ROWS:
        raise Refusal(f"the file passes the limit of {MOST_ROWS:,} rows.")
    return layout, rows
