"""Searching, filtering and sorting the rows of a board. None of this changes a rank."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any

from apps.benchmarks.gold_access import GoldAccess
from apps.benchmarks.models import Revision
from apps.boards.declared_amounts import DECLARED_AMOUNTS
from apps.boards.params import BoardFilters, ParameterRefusal
from apps.boards.rules.entries import BoardContext
from apps.boards.rules.ranking import Ranking, Row
from paribus.errors import quoted, quoted_list
from paribus.metrics.summary import Summary

# A slice with fewer items is marked as small: one item moves its accuracy by more than three points.
FEW_ITEMS = 30


@dataclass(frozen=True)
class Slice:
    """The `n` items of a revision that have one value of one tag, such as difficulty:simple."""

    tag: str
    value: str
    n: int

    @property
    def name(self) -> str:
        return f"{self.tag}:{self.value}"

    @property
    def few(self) -> bool:
        return self.n < FEW_ITEMS

    def summary_of(self, row: Row) -> Summary | None:
        """Return a ranked row's figures on this slice.

        An unranked row has none: a claim has no items, and an upload for another revision saw other prompts.
        """
        if row.entry.scored and row.standing.ranked:
            return row.entry.scored.slices[self.tag, self.value]
        return None

    def score_of(self, row: Row) -> float | None:
        summary = self.summary_of(row)
        return summary.metrics.get(row.metric) if summary else None


def slices_of(revision: Revision, access: GoldAccess) -> list[Slice]:
    """Return a revision's slices, or none if gold is hidden from the viewer."""
    return [Slice(tag, value, n) for tag, value, n in access.details(revision.slices)]


def find_slice(slices: Sequence[Slice], name: str | None) -> Slice | None:
    """Return the slice with a name, or None for no name. An unknown name is refused."""
    if not name:
        return None
    for item_slice in slices:
        if item_slice.name == name:
            return item_slice
    names = quoted_list([item_slice.name for item_slice in slices], 20) or "none"
    cause = f"There is no slice {quoted(name)}. This revision has {names}."
    raise ParameterRefusal(cause, {"slice": cause})


def filter_and_sort(
    ranking: Ranking,
    filters: BoardFilters,
    sort: str | None,
    board_context: BoardContext,
    item_slice: Slice | None,
) -> Ranking:
    """Return the rows that match the filters, sorted by the column `sort`. A leading "-" reverses it."""
    has_filters = any(getattr(filters, name) is not None for name in BoardFilters.model_fields)
    if not (has_filters or sort):
        return ranking
    sort = sort or "rank"
    value_of = _sort_column(sort, board_context, item_slice)
    descending = sort.startswith("-")

    def arrange(rows: Sequence[Row]) -> list[Row]:
        if has_filters:
            rows = [row for row in rows if _matches(row, filters)]
        values = [(value_of(row), row) for row in rows]
        with_value = [(value, row) for value, row in values if value is not None]
        with_value.sort(key=itemgetter(0), reverse=descending)
        # Rows with no value come last in either direction.
        return [row for _, row in with_value] + [row for value, row in values if value is None]

    return Ranking(arrange(ranking.ranked), arrange(ranking.unranked))


def _sort_column(sort: str, board_context: BoardContext, item_slice: Slice | None) -> Callable[[Row], Any]:
    """Return the function that gives a row's value in the column to sort by."""
    columns: dict[str, Callable[[Row], Any]] = {
        "rank": lambda row: row.rank,
        "system": lambda row: row.entry.name.casefold(),
        "date": lambda row: row.entry.day,
        "attempts": lambda row: row.attempts,
        "slice": lambda row: item_slice.score_of(row) if item_slice else None,
        **{amount.name: amount.of for amount in DECLARED_AMOUNTS},
        **{metric: partial(_ranked_score, metric) for metric in board_context.headings},
    }
    name = sort.removeprefix("-")
    if name not in columns:
        cause = f"sort must be one of {', '.join(columns)}, not {quoted(sort)}."
        raise ParameterRefusal(cause, {"sort": f"Choose one of {', '.join(columns)}."})
    return columns[name]


def _ranked_score(metric: str, row: Row) -> float | None:
    """Return a ranked row's score. Unranked scores are not comparable, so they are never sorted."""
    return row.summary.metrics.get(metric) if row.summary and row.standing.ranked else None


def _matches(row: Row, filters: BoardFilters) -> bool:
    """Return whether a row passes every filter. A fact that was not declared passes no filter on it."""
    entry = row.entry
    size = entry.size_billions
    day = entry.day
    return (
        (filters.q or "").casefold() in entry.name.casefold()
        and (filters.since is None or (day is not None and filters.since <= day))
        and (filters.until is None or (day is not None and day <= filters.until))
        and filters.standing in (None, row.standing)
        and (filters.max_size is None or (size is not None and size <= filters.max_size))
        and filters.open_weights in (None, entry.open_weights)
        and filters.tuned in (None, entry.tuned)
    )
