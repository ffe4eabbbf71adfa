"""Writes a suite's board as a CSV, JSON, Markdown or LaTeX file, which escapes names as a board's does."""

import csv
import io
from collections.abc import Callable, Sequence

from django.core.paginator import Page

from apps.boards import formatting
from apps.boards.exports import latex
from apps.boards.exports.board_files import BYTE_ORDER_MARK, csv_cell, escape_markdown
from apps.suites.board import PartBoard, SuiteBoard
from apps.suites.records import RankedSuiteRecord, UnrankedSuiteRecord, suite_board_record
from apps.suites.rules import PartResult, SuiteRow

# The characters of a LaTeX table's line that the parts' columns can have, beside the other columns.
_LATEX_ROOM_FOR_PARTS = 24


def as_json(board: SuiteBoard, page: "Page[SuiteRow]") -> str:
    return suite_board_record(board, page).model_dump_json(indent=2) + "\n"


def as_csv(board: SuiteBoard, page: "Page[SuiteRow]") -> str:
    record = suite_board_record(board, page)
    # These cells are the same in every row.
    board_cells = {
        "suite": record.suite,
        "revision": record.revision,
        "track": record.track,
        "parts": "; ".join(map(_describe_part, board.parts)),
        "at": formatting.format_instant(board.instant),
        "invalidated_since": record.invalidated_since,
        "notes": " ".join([*board.obstacles, *board.cautions]),
    }
    columns = ["rank", "system", "owner", "standing", "metric", "score", "interval_low", "interval_high"]
    # A slug has no colon, so no part can take the name of another column.
    columns += [f"part:{part.slug}" for part in board.parts]
    columns += ["level_with_leader", "attempts", "cost_usd", "seconds", "flags", "reason", *board_cells]

    text = io.StringIO()
    writer = csv.DictWriter(text, columns, extrasaction="ignore")
    writer.writeheader()
    rows: list[RankedSuiteRecord | UnrankedSuiteRecord] = [*record.ranked, *record.unranked]
    for row in rows:
        cells = dict(row) | board_cells
        cells |= {f"part:{slug}": score for slug, score in row.parts.items()}
        cells["flags"] = "; ".join(row.flags)
        if row.interval:
            cells["interval_low"], cells["interval_high"] = row.interval
        writer.writerow({name: csv_cell(value) for name, value in cells.items()})
    return BYTE_ORDER_MARK + text.getvalue()


def as_markdown(board: SuiteBoard, page: "Page[SuiteRow]") -> str:
    headings = ["Rank", "System", board.heading, "95% interval"]
    headings += [*(part.slug for part in board.parts), "Standing"]
    table = [[escape_markdown(heading) for heading in headings]]
    table.append(["---:", "---", *["---:"] * (len(headings) - 3), "---"])
    for row in page:
        table.append([escape_markdown(cell) for cell in _table_cells(board, row, row.parts)])
    caption = _caption(board, page, [_describe_part(part) for part in board.parts])
    lines = [escape_markdown(caption), "", *(f"| {' | '.join(cells)} |" for cells in table)]
    return "\n".join(lines) + "\n"


def as_latex(board: SuiteBoard, page: "Page[SuiteRow]") -> str:
    """Write a table for every few parts. Their columns are numbered, because names would not fit a page."""
    widest = max((len(_part_cell(part)) for row in page for part in row.parts), default=0)
    parts_in_a_table = max(1, _LATEX_ROOM_FOR_PARTS // (max(widest, len("(30)")) + 1))
    tables = []
    for start in range(0, len(board.parts), parts_in_a_table):
        shown = slice(start, start + parts_in_a_table)
        numbered = {f"({number})": part for number, part in enumerate(board.parts[shown], start=start + 1)}
        caption = _caption(board, page, [f"{mark} {_describe_part(part)}" for mark, part in numbered.items()])
        headings = ["Rank", "System", "Mean", "95% interval", *numbered, "Standing"]
        rows = [_table_cells(board, row, row.parts[shown]) for row in page]
        tables.append(latex.tables(caption, headings, rows))
    return "\\clearpage\n".join(tables)


WRITERS: dict[str, Callable[[SuiteBoard, "Page[SuiteRow]"], str]] = {
    "csv": as_csv,
    "json": as_json,
    "md": as_markdown,
    "tex": as_latex,
}


def _describe_part(part: PartBoard) -> str:
    return (
        f"{part.slug} {part.snapshot.revision}, {part.metric.heading}, weight {part.weight:g}, "
        f"protocol {part.snapshot.protocol.hash[:12]}"
    )


def _caption(board: SuiteBoard, page: "Page[SuiteRow]", part_descriptions: Sequence[str]) -> str:
    """Return the caption of a Markdown or LaTeX table, with the warnings that the suite's page gives."""
    sentences = [
        f"{board.revision.suite.title}, revision {board.revision}, track {board.track or 'none'}, "
        f"as of {formatting.format_instant(board.instant)}.",
        f"{board.heading} over {len(board.parts)} benchmarks.",
        f"Shown here: {'; '.join(part_descriptions)}.",
        "A system ranks only if it ranks in every part.",
        *board.obstacles,
        *board.cautions,
    ]
    if count := board.invalidated_since:
        verb = "has" if count == 1 else "have"
        sentences.append(f"{count} of the evaluations on this board {verb} since been invalidated.")
    if len(page) < page.paginator.count:
        sentences.append(f"This is a selection: {len(page):,} of the board's {page.paginator.count:,} rows.")
    if any(row.level_with_leader for row in page):
        sentences.append("The leader's lead over a row marked ≈ could be luck.")
    if board.metric.lower_is_better and not board.obstacles:
        sentences.append("Lower is better.")
    return " ".join(sentences)


def _table_cells(board: SuiteBoard, row: SuiteRow, parts: Sequence[PartResult]) -> list[str]:
    rank = str(row.rank or "")
    if row.level_with_leader:
        rank = f"≈ {rank}"
    return [
        rank,
        row.entry.name,
        formatting.score(row.score, board.scale),
        formatting.interval(row.interval, board.scale),
        *map(_part_cell, parts),
        _standing_cell(row, parts),
    ]


def _part_cell(part: PartResult) -> str:
    return part.row.score_text if part.row and part.counts else "n/a"


def _standing_cell(row: SuiteRow, parts: Sequence[PartResult]) -> str:
    notes = [row.standing.label]
    notes += [f"{part.slug}: {part.label.lower()}" for part in parts if not part.counts]
    notes += [flag.name for flag in row.flags]
    return ", ".join(notes)
