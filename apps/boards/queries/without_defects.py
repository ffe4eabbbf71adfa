"""Recomputes a board's scores on the items that have no confirmed defect. These are never ranked."""

from dataclasses import dataclass

from apps.benchmarks.items.rows import CONTENT, HASHES, read_items
from apps.benchmarks.models import Track
from apps.boards.queries.snapshots import Snapshot
from apps.boards.rules.ranking import Row
from apps.defects.models import Defect
from apps.defects.queries import DefectCounts, Ledger
from paribus.benchmark.slices import whole_groups
from paribus.metrics.measurement import Measurement
from paribus.statistics.intervals import Interval


@dataclass(frozen=True)
class RowWithoutDefects:
    row: Row
    score: float | None
    interval: Interval | None

    @property
    def points(self) -> float | None:
        """The score without the defective items, minus the score on all items."""
        return None if self.score is None else self.score - (self.row.score or 0)


@dataclass(frozen=True)
class WithoutDefects:
    counts: DefectCounts
    n: int
    """How many items are left."""
    rows: list[RowWithoutDefects]
    """The board's ranked rows, in order of their new scores."""


def without_defects(snapshot: Snapshot, track: Track) -> WithoutDefects:
    """Score a board's ranked rows without the defective items. A group that has one is left out whole."""
    snapshot.access.require()
    ledger = Ledger(snapshot.revision)
    confirmed = ledger.unfixed(Defect.Confirmation.CONFIRMED)
    items = list(read_items(snapshot.revision.items.all(), without=CONTENT + HASHES))
    sound_positions = {item.position for item in items} - ledger.all_positions(confirmed)
    kept_positions = {item.position for item in whole_groups(items, sound_positions)}
    kept_indexes = [index for index, item in enumerate(items) if item.position in kept_positions]
    if not kept_indexes:
        return WithoutDefects(ledger.counts(confirmed), n=0, rows=[])
    units = snapshot.ranked_entries.units.take(kept_indexes)
    metric = snapshot.board_context.ranking_metric

    rows = []
    for row in snapshot.rankings[track.name].ranked:
        assert row.entry.scored
        measurement = Measurement.of(metric, row.entry.scored.statistics.take(kept_indexes), units)
        if measurement.has_value:
            rows.append(RowWithoutDefects(row, measurement.value, measurement.interval()))
        else:
            rows.append(RowWithoutDefects(row, score=None, interval=None))
    sort_key = snapshot.board_context.sort_key
    rows.sort(key=lambda rescored: metric.scale.without_noise(sort_key(rescored.score, metric.name)))
    return WithoutDefects(ledger.counts(confirmed), len(kept_indexes), rows)
