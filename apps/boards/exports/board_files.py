"""Writes a board as a CSV, JSON, Markdown or LaTeX file.

Every file names the revision and the protocol, and gives each row's standing. Names that users chose are
escaped, so that they cannot act as formulas or markup.
"""

import csv
import io
import re
from collections.abc import Callable
from typing import NamedTuple

from apps.boards import formatting
from apps.boards.declared_amounts import DECLARED_AMOUNTS, DeclaredAmount
from apps.boards.exports import latex
from apps.boards.exports.records import BoardRecord, RankedRecord, UnrankedRecord, board_record
from apps.boards.queries.board import Board
from apps.boards.rules.ranking import Row
from paribus.metrics.base import as_given
from paribus.text import escape_formula

# Without it, Excel reads a CSV file in a legacy encoding.
BYTE_ORDER_MARK = "\ufeff"

_RECORD_FIELDS = {*RankedRecord.model_fields, *UnrankedRecord.model_fields, *BoardRecord.model_fields}


class ExportFormat(NamedTuple):
    content_type: str
    write: Callable[[Board], str]


def as_json(board: Board) -> str:
    return board_record(board).model_dump_json(indent=2) + "\n"


def as_csv(board: Board) -> str:
    record = board_record(board)
    # These cells are the same in every row.
    board_cells = {
        "benchmark": record.benchmark,
        "revision": record.revision,
        "fingerprint": record.fingerprint,
        "protocol": record.protocol,
        "track": record.track,
        "at": formatting.format_instant(board.snapshot.instant),
        "invalidated_since": record.invalidated_since,
    }
    # A column that is added goes last, so that a program which reads columns by position keeps working.
    columns = [*_csv_row_columns(board, record), *board_cells, *(amount.name for amount in DECLARED_AMOUNTS)]
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, extrasaction="ignore")
    writer.writeheader()
    rows: list[RankedRecord | UnrankedRecord] = [*record.ranked, *record.unranked]
    for row in rows:
        cells = _csv_row_cells(board, row) | board_cells
        writer.writerow({name: csv_cell(value) for name, value in cells.items()})
    return BYTE_ORDER_MARK + text.getvalue()


def as_markdown(board: Board) -> str:
    headings = [escape_markdown(heading) for heading in _table_headings(board)]
    alignments = ["---" if heading in ("System", "Standing") else "---:" for heading in headings]
    table = [headings, alignments]
    for row in board.page:
        table.append([escape_markdown(cell) for cell in _table_cells(board, row)])
    lines = [escape_markdown(_caption(board)), ""]
    lines += [f"| {' | '.join(cells)} |" for cells in table]
    return "\n".join(lines) + "\n"


def as_latex(board: Board) -> str:
    rows = [_table_cells(board, row) for row in board.page]
    return latex.tables(_caption(board), _table_headings(board), rows)


FORMATS = {
    "csv": ExportFormat("text/csv", as_csv),
    "json": ExportFormat("application/json", as_json),
    "md": ExportFormat("text/markdown", as_markdown),
    "tex": ExportFormat("application/x-tex", as_latex),
}


def _csv_row_columns(board: Board, record: BoardRecord) -> list[str]:
    columns = ["rank", "system", "owner", "standing"]
    columns += ["metric", "score", "interval_low", "interval_high", "correct", "n"]
    columns += [_metric_column(metric.name) for metric in board.secondary_metrics]
    if any(row.runs > 1 for row in record.ranked):
        columns += ["runs", "spread"]
    if board.slice:
        columns += ["slice", "slice_score", "slice_correct", "slice_n"]
    columns += ["level_with_leader", "would_place", "would_place_of", "attempts", "flags", "reason"]
    columns += ["made_for", "date", "uploaded_at", "submission", "evaluation"]
    if not board.snapshot.has_verdicts:
        return [column for column in columns if column not in ("correct", "slice_correct")]
    return columns


def _metric_column(name: str) -> str:
    """Return a metric's column. A benchmark may give one of its own the name of another column."""
    is_taken = name in _RECORD_FIELDS or name.startswith(("interval_", "slice_", "metric_"))
    return f"metric_{name}" if is_taken else name


def _csv_row_cells(board: Board, row: RankedRecord | UnrankedRecord) -> dict[str, object]:
    """Flatten a row's record, so that each of its nested values has a column."""
    cells: dict[str, object] = row.model_dump()
    cells |= {_metric_column(name): value for name, value in row.metrics.items()}
    cells["flags"] = "; ".join(row.flags)
    if row.interval:
        cells["interval_low"], cells["interval_high"] = row.interval
    if board.slice and isinstance(row, RankedRecord) and row.slice:
        cells["slice"] = board.slice.name
        cells |= {f"slice_{name}": value for name, value in row.slice}
    return cells


def csv_cell(value: object) -> object:
    if isinstance(value, str):
        return escape_formula(value)
    return as_given(value) if isinstance(value, float) else value


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#!@]|:(?=[^\s\d])", r"\\\g<0>", text)


def _caption(board: Board) -> str:
    """Return the caption of a Markdown or LaTeX table, with the warnings that the board's page gives."""
    snapshot = board.snapshot
    text = (
        f"{board.benchmark.title}, revision {snapshot.revision} ({snapshot.revision.fingerprint[:12]}), "
        f"protocol {snapshot.protocol.hash[:12]}, track {board.track.name}, "
        f"as of {formatting.format_instant(snapshot.instant)}. Rows with no rank are not comparable."
    )
    if count := board.invalidated_since:
        verb = "has" if count == 1 else "have"
        text += f" {count} of the evaluations on this board {verb} since been invalidated."
    row_count = len(board.full_ranking.rows)
    if len(board.page) < row_count:
        text += f" This is a selection: {len(board.page):,} of the board's {row_count:,} rows."
    if any(row.level_with_leader for row in board.ranked):
        text += " The gap between the leader and a row marked ≈ could be luck."
    if board.top and (higher := snapshot.higher_elsewhere(board.top)):
        side = "Below" if snapshot.board_context.ranking_metric.lower_is_better else "Above"
        text += f" {side} {board.top.score_text} outside this track: {higher}."
    if snapshot.board_context.ranking_metric.lower_is_better:
        text += " Lower is better."
    return text


def _table_headings(board: Board) -> list[str]:
    """Return the headings of a Markdown or LaTeX table."""
    metric = board.snapshot.board_context.primary_heading
    headings = ["Rank", "System", metric, "95% interval"]
    if board.snapshot.has_verdicts:
        headings.append("Correct")
    if board.slice:
        headings.append(f"{metric} on the {board.slice.n} items of {board.slice.name}")
    headings += [f"Declared {amount.heading.lower()}" for amount in _spent_amounts(board)]
    return [*headings, "Standing"]


def _table_cells(board: Board, row: Row) -> list[str]:
    """Return one row of a Markdown or LaTeX table."""
    board_context = board.snapshot.board_context
    rank = str(row.rank or "")
    if row.level_with_leader:
        rank = f"≈ {rank}"
    score = row.score_text
    if row.metric != board_context.primary_metric:
        score += f" {board_context.heading(row.metric)}"
    cells = [rank, row.entry.name, score, formatting.interval(row.interval, row.scale)]
    if board.snapshot.has_verdicts:
        cells.append(formatting.out_of(row.summary.correct, row.summary.n) if row.summary else "n/a")
    if board.slice:
        cells.append(formatting.score(board.slice.score_of(row), row.scale))
    cells += [amount.text_of(row) or "n/a" for amount in _spent_amounts(board)]
    return [*cells, _standing_cell(row)]


def _spent_amounts(board: Board) -> list[DeclaredAmount]:
    """Return cost and time where they are declared. A printed table has no room for size too."""
    return [amount for amount in board.declared_amounts if amount.name != "size_billions"]


def _standing_cell(row: Row) -> str:
    notes = [row.standing_label]
    if row.entry.made_for not in (None, row.revision):
        notes.append(f"made for {row.entry.made_for}")
    if row.entry.is_claim:
        notes.append("claimed")
    if row.summary and row.entry.changed_prompts:
        notes.append("unchanged items only")
    notes += [flag.name for flag in row.flags]
    return ", ".join(notes)
