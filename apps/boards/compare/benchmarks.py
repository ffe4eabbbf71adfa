"""Compares systems across two benchmarks that have the same item ids, such as two forms of one test."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from django.core.paginator import Page

from apps.accounts.access import Viewer
from apps.benchmarks.gold_access import gold_access
from apps.benchmarks.items.columns import items_at
from apps.benchmarks.items.rows import CONTENT, HASHES, read_items
from apps.benchmarks.queries import find_benchmark, find_revision
from apps.boards.params import SideBySideParams
from apps.boards.queries.snapshots import Snapshot, current_snapshot
from apps.boards.rules.ranking import Row
from apps.submissions.evaluating.results import brief_results_of
from apps.web.pagination import page_of, replace_rows
from paribus.benchmark.dataset import Item
from paribus.errors import Refusal
from paribus.metrics.definitions.accuracy import ShareCorrect
from paribus.metrics.measurement import Measurement
from paribus.metrics.scored_items import ScoredItems
from paribus.statistics.units import Units

_MAX_ITEMS = 50


@dataclass(frozen=True)
class SystemPair:
    """A system that is ranked on both benchmarks, measured by its share of correct items among shared ids."""

    rows: tuple[Row, Row]
    measurements: tuple[Measurement, Measurement]

    @property
    def scores(self) -> tuple[float, float]:
        return self.measurements[0].value, self.measurements[1].value

    @property
    def points(self) -> float:
        """The score on the second benchmark minus the score on the first."""
        return self.scores[1] - self.scores[0]

    @property
    def better_counts(self) -> tuple[int, int]:
        """How many items the system does better on in the first benchmark, and how many in the second."""
        pairs = list(zip(self.measurements[0].item_scores, self.measurements[1].item_scores, strict=True))
        return sum(first > second for first, second in pairs), sum(first < second for first, second in pairs)

    @property
    def p_value(self) -> float:
        return self.measurements[1].p_value_against(self.measurements[0])


@dataclass(frozen=True)
class ItemPair:
    """The two items that share an id, and how many systems solve each of them."""

    items: tuple[Item, Item]
    solved: tuple[float, float]

    @property
    def gap(self) -> float:
        return abs(self.solved[0] - self.solved[1])


@dataclass(frozen=True)
class SideBySide:
    sides: tuple[Snapshot, Snapshot]
    n: int
    """How many item ids the benchmarks share."""
    systems: "Page[SystemPair]"
    items: list[ItemPair]
    """The few items that this page's systems solve most unequally on the two sides, widest gap first."""
    counted_systems: int
    """How many of this page's systems count for the items. A copy of gold or of another upload does not."""


def side_by_side(viewer: Viewer, params: SideBySideParams, page: int | None) -> SideBySide:
    """Compare two benchmarks on the items whose ids they share."""
    first = _snapshot_with_ids(viewer, params.a, params.a_revision)
    second = _snapshot_with_ids(viewer, params.b, params.b_revision)
    shared_items = _items_with_same_id(first, second)
    if not shared_items:
        raise Refusal(f"{params.a} and {params.b} have no item id in common.")
    first_items = [item for item, _ in shared_items]
    second_items = [item for _, item in shared_items]
    units = Units(item.unit for item in first_items)

    row_pairs = page_of(_rows_of_same_system(first, second), page)
    systems = []
    for first_row, second_row in row_pairs:
        on_first = _measure(first, first_row, first_items, units)
        on_second = _measure(second, second_row, second_items, units)
        systems.append(SystemPair(rows=(first_row, second_row), measurements=(on_first, on_second)))

    counted = [system for system in systems if all(row.counts_in_item_statistics for row in system.rows)]
    item_pairs = [
        ItemPair(items, solved=(_solved(counted, 0, index), _solved(counted, 1, index)))
        for index, items in enumerate(shared_items)
    ]
    return SideBySide(
        sides=(first, second),
        n=len(shared_items),
        systems=replace_rows(row_pairs, systems),
        items=_widest_gaps(first, item_pairs),
        counted_systems=len(counted),
    )


def _items_with_same_id(first: Snapshot, second: Snapshot) -> list[tuple[Item, Item]]:
    """Pair the items that share an id. They have no prompt or gold."""
    # Items are read in reverse so that, where an id repeats, its first item is the one that is kept.
    first_by_id = {
        item.id: item for item in read_items(first.revision.items.reverse(), without=CONTENT + HASHES)
    }
    second_by_id = {
        item.id: item for item in read_items(second.revision.items.reverse(), without=CONTENT + HASHES)
    }
    return [
        (item, second_by_id[name]) for name, item in reversed(first_by_id.items()) if name in second_by_id
    ]


def _widest_gaps(first: Snapshot, pairs: Sequence[ItemPair]) -> list[ItemPair]:
    """Return the pairs whose solve counts differ most, and give the first item of each its prompt."""
    widest = sorted((pair for pair in pairs if pair.gap), key=lambda pair: -pair.gap)[:_MAX_ITEMS]
    items = items_at(first.revision, [pair.items[0].position for pair in widest])
    return [ItemPair((items[pair.items[0].position], pair.items[1]), pair.solved) for pair in widest]


def _rows_of_same_system(first: Snapshot, second: Snapshot) -> list[tuple[Row, Row]]:
    """Pair the ranked rows that have the same system and track."""
    first_rows = {(row.entry.name, row.entry.track): row for row in first.rows if row.rank}
    second_rows = {(row.entry.name, row.entry.track): row for row in second.rows if row.rank}
    return [(row, second_rows[key]) for key, row in first_rows.items() if key in second_rows]


def _snapshot_with_ids(viewer: Viewer, slug: str, label: str | None) -> Snapshot:
    benchmark = find_benchmark(slug)
    gold_access(viewer, benchmark).require()
    revision = find_revision(benchmark, label)
    if not revision.has_ids:
        raise Refusal(f"The items of {slug} have no ids, and positions pair nothing.")
    snapshot = current_snapshot(revision, viewer)
    if not snapshot.has_verdicts:
        raise Refusal(
            f"The answers to {slug} are not right or wrong, and this page counts those that are right."
        )
    return snapshot


def _measure(side: Snapshot, row: Row, items: Sequence[Item], units: Units) -> Measurement:
    """Measure the share of correct items, which means the same on two benchmarks of any kinds."""
    assert row.entry.scored
    scored = ScoredItems(items, brief_results_of(row.entry.scored.evaluation), side.protocol.rules)
    metric = ShareCorrect("correct", side.protocol.rules)
    return Measurement.of(metric, scored.statistics(metric), units)


def _solved(systems: Sequence[SystemPair], side: int, item_index: int) -> float:
    """Return how many of some systems solve one item on one side."""
    return math.fsum(system.measurements[side].item_scores[item_index] for system in systems)
