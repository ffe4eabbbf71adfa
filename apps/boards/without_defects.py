"""A board's scores on the items that have no confirmed defect. They are never ranked."""

import math
from dataclasses import dataclass

from apps.benchmarks.access import check_sees_gold
from apps.benchmarks.models import Track
from apps.boards.ranking import Row
from apps.boards.snapshots import Snapshot
from apps.defects.models import Defect
from apps.defects.queries import Counts, Ledger
from paribus.statistics.intervals import Interval, score_interval
from paribus.summaries import counting


@dataclass(frozen=True)
class Remainder:
    row: Row
    score: float
    interval: Interval

    @property
    def points(self) -> float:
        return self.score - (self.row.score or 0)


@dataclass(frozen=True)
class WithoutDefects:
    counts: Counts
    n: int
    rows: list[Remainder]
    """In score order."""


def without_defects(snapshot: Snapshot, track: Track) -> WithoutDefects:
    """A group that has a defective item is left out whole."""
    check_sees_gold(snapshot.viewer, snapshot.revision.benchmark)
    ledger = Ledger(snapshot.revision)
    confirmed, units = ledger.standing(Defect.Confirmation.CONFIRMED), snapshot.units
    defective, positions = (
        ledger.all_positions(confirmed),
        snapshot.revision.items.values_list("position", flat=True),
    )
    spoilt = {unit for unit, position in zip(units, positions, strict=True) if position in defective}
    kept = [index for index, unit in enumerate(units) if unit not in spoilt]
    counted = sorted({*kept} & {*counting(units, by_group=snapshot.by_group)})
    rows = []
    for row in snapshot.rankings[track.name].ranked if kept else ():
        assert row.entry.scored
        shares = [row.entry.scored.shares[index] for index in counted]
        rows.append(
            Remainder(
                row,
                100 * math.fsum(shares) / len(counted),
                score_interval(shares, [units[at] for at in counted]),
            )
        )
    return WithoutDefects(
        ledger.counts(confirmed), len(kept), sorted(rows, key=lambda each: -round(each.score, 9))
    )
