"""What is worked out for a board's table before it is drawn: its sorts, and the axis of its bars."""

from collections.abc import Iterable
from typing import NamedTuple

from apps.boards.charts.score_bars import BarAxis
from apps.boards.queries.board import Board
from apps.boards.queries.selection import Slice
from apps.boards.rules.ranking import Row
from paribus.metrics.base import Metric


class SortLink(NamedTuple):
    """A way to sort the table, as a column's heading and the list for narrow screens both offer it."""

    label: str
    meaning: str
    next_sort: str
    """The value of `sort` that a click asks for. A second click reverses the order."""
    direction: str
    """It is "ascending" or "descending" if the table is sorted this way now, and is otherwise empty."""


def sort_links(board: Board, current_sort: str | None) -> dict[str, SortLink]:
    """Return a link for each column that the table has and can be sorted by, under its key."""
    metric = board.snapshot.board_context.ranking_metric
    # Each column's label and meaning, and whether a first click puts the lowest value first.
    columns = {
        "rank": ("Rank", "Equal scores share a rank.", True),
        "system": ("System", "The system's name, and who sent it.", True),
        metric.name: (metric.heading, metric.meaning, metric.lower_is_better),
    }
    if board.slice:
        columns["slice"] = ("On the slice", f"The score on {board.slice.name} alone.", metric.lower_is_better)
    else:
        for other in board.secondary_metrics:
            columns[other.name] = (other.heading, other.meaning, other.lower_is_better)
    for amount in board.declared_amounts:
        columns[amount.name] = (amount.heading, f"The declared {amount.description}.", True)
    if board.has_repeated_attempts:
        columns["attempts"] = ("Attempts", "How many files the system has sent for this board.", False)
    columns["date"] = ("Date", "The declared date, or else the day of the upload.", False)
    return {key: _sort_link(key, *column, current_sort or "rank") for key, column in columns.items()}


def _sort_link(key: str, label: str, meaning: str, lowest_first: bool, current_sort: str) -> SortLink:
    if current_sort == key:
        return SortLink(label, meaning, f"-{key}", "ascending")
    if current_sort == f"-{key}":
        return SortLink(label, meaning, key, "descending")
    return SortLink(label, meaning, key if lowest_first else f"-{key}", "")


def bar_axis(rows: Iterable[Row], metric: Metric, item_slice: Slice | None = None) -> BarAxis:
    """Return an axis that has room for each row's score and interval, on a slice if one is given."""
    values: list[float] = []
    for row in rows:
        summary = item_slice.summary_of(row) if item_slice else row.summary
        if summary and metric.name in summary.metrics:
            values += [summary.metrics[metric.name], *summary.intervals.get(metric.name, ())]
        elif row.score is not None and not item_slice:
            values.append(row.score)
    return BarAxis.covering(metric.scale, values)
