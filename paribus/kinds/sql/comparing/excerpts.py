"""Short, readable samples of query results, which show a person why an answer is wrong."""

import hashlib
from collections.abc import Sequence

from paribus.kinds.sql.running.queries import SHOWN_CHARACTERS, SHOWN_COLUMNS
from paribus.kinds.sql.running.rows import Row
from paribus.scoring.results import ONLY_IN_GOLD, Excerpt
from paribus.text import sanitize

_MAX_ROWS = 5


def excerpt(title: str, rows: Sequence[Row], columns: Sequence[str] = ()) -> Excerpt:
    """Return the first few rows and columns of a result as text, with the full number of rows."""
    sample = Excerpt(title=title, count=len(rows), rows=[_format_row(row) for row in rows[:_MAX_ROWS]])
    if rows and columns:
        sample["columns"] = [_shortened(sanitize(name)) for name in columns]
        if len(rows[0]) > SHOWN_COLUMNS:
            sample["columns"].append("…")
    return sample


def differing_rows(
    predicted: Sequence[Row], gold: Sequence[Row], predicted_columns: Sequence[str]
) -> list[Excerpt]:
    """Return excerpts of the rows that only the answer has, and of the rows that only gold has."""
    predicted_set = set(predicted)
    gold_set = set(gold)
    excerpts = []
    if only_predicted := [row for row in predicted if row not in gold_set]:
        excerpts.append(excerpt("Only in the answer", only_predicted, predicted_columns))
    if only_gold := [row for row in gold if row not in predicted_set]:
        excerpts.append(excerpt(ONLY_IN_GOLD, only_gold))
    return excerpts


def signature(rows: Sequence[Row]) -> str:
    """Return a short hash that is the same for equal sets of rows, to find wrong answers that agree.

    An empty result gets no hash, because returning no rows is too common to count as agreement.
    """
    if not rows:
        return ""
    row_texts = {
        # 1.0 equals 1, so the two must hash alike.
        repr([int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row])
        for row in rows
    }
    return hashlib.sha256("\n".join(sorted(row_texts)).encode()).hexdigest()[:16]


def _format_row(row: Row) -> list[str]:
    cells = [_sql_literal(cell) for cell in row[:SHOWN_COLUMNS]]
    if len(row) > SHOWN_COLUMNS:
        cells.append("…")
    return cells


def _sql_literal(cell: object) -> str:
    """Format a cell as a SQL literal, so that 1, '1' and NULL look different."""
    if isinstance(cell, bytes):
        text = f"x'{cell[:SHOWN_CHARACTERS].hex()}'"
    elif isinstance(cell, str):
        text = f"'{sanitize(cell[:SHOWN_CHARACTERS])}'"
    elif cell is None:
        text = "NULL"
    else:
        text = str(cell)
    return _shortened(text)


def _shortened(text: str) -> str:
    return text if len(text) <= SHOWN_CHARACTERS else text[: SHOWN_CHARACTERS - 1] + "…"
