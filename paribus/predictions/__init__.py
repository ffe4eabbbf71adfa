"""From a predictions file to the answers for a revision's items."""

from dataclasses import replace

from paribus.errors import Refusal, quoted
from paribus.kinds.base import Kind
from paribus.layouts import read_rows
from paribus.layouts.rows import SPACING
from paribus.predictions.alignment import Alignment, align
from paribus.predictions.columns import KNOWN_NAMES, choose_columns
from paribus.predictions.records import records_of
from paribus.revisions import Revision


def line_up(
    data: bytes,
    revision: Revision,
    kind: Kind,
    *,
    pair_by: str | None = None,
    answer_column: str | None = None,
) -> Alignment:
    layout, rows = read_rows(data, KNOWN_NAMES)
    filled = [row for row in rows if SPACING not in row]
    if not any(filled):
        raise Refusal("the file holds no predictions.")
    columns = choose_columns(filled, revision, kind, answer_column)
    alignment = align(records_of(rows, columns), revision, kind, pair_by)
    given = [answer for answer in alignment.answers.values() if answer]
    if len(given) > 1 and all(isinstance(answer, list | dict) for answer in given):
        raise Refusal(f"every answer is a list or an object, such as {quoted(given[0])}, and none is text.")
    warnings = [*alignment.warnings, *columns.warnings]
    return replace(alignment, warnings=warnings, layout=layout, answer_column=columns.named_answer)
