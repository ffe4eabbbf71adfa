"""The shapes in which people save items and predictions. A new one is a module and a line in this table."""

from collections.abc import Callable, Collection

from paribus.errors import Refusal
from paribus.files import MOST_ROWS, decode, unpack
from paribus.layouts import commented, inspect_ai, json_values, lines, lm_eval, sheets
from paribus.layouts.rows import Rows, columns_of

MOST_VALUES = 3_000_000
MOST_LINES = 1_000_000
MOST_COLUMNS = 1000

LOGS = {"an lm-evaluation-harness log": lm_eval.read, "an inspect_ai log": inspect_ai.read}
# Each is given the text and the folded column names to expect, and returns None if the text is not its own.
LAYOUTS: dict[str, Callable[[str, Collection[str]], Rows | None]] = {
    **LOGS,
    "JSON": json_values.read,
    "SQL under comment headers": commented.read,
    "a table with separators": sheets.read,
    "one answer a line": lines.read,
}


def read_rows(data: bytes, names: Collection[str]) -> tuple[str, Rows]:
    """The layout is told by the content, never by the file's name."""
    text = decode(unpack(inspect_ai.unzipped(data)))
    if text.lstrip().startswith("<"):
        raise Refusal("the file is a web page (HTML or XML). A download may have saved an error page.")
    # Counting is quick, where parsing millions of tiny values is not.
    if sum(map(text.count, ",;\t|[")) > MOST_VALUES or max(map(text.count, "{\r\n")) > MOST_LINES:
        raise Refusal(
            f"the file passes the limit of {MOST_VALUES:,} values, or {MOST_LINES:,} lines or objects."
        )
    text = json_values.bare(text)
    found = ((name, read(text, names)) for name, read in LAYOUTS.items())
    layout, rows = next((name, rows) for name, rows in found if rows is not None)
    if len(rows) > MOST_ROWS or len(columns_of(rows)) > MOST_COLUMNS:
        raise Refusal(f"the file passes the limit of {MOST_ROWS:,} rows or {MOST_COLUMNS:,} columns.")
    return layout, rows
