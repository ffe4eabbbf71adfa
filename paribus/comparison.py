"""The paired comparison of two sets of verdicts on the same items."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from paribus.errors import counted
from paribus.revisions import Item
from paribus.statistics.intervals import Interval, difference_interval
from paribus.statistics.paired import LEVEL, PairedTest
from paribus.summaries import sliced
from paribus.verdicts import Verdict

Change = Literal["gained", "lost", "both", "neither"]


@dataclass(frozen=True)
class Counts:
    gained: int
    lost: int
    both: int
    neither: int

    @property
    def n(self) -> int:
        return self.gained + self.lost + self.both + self.neither

    @property
    def difference(self) -> float | None:
        """In points."""
        return 100 * (self.gained - self.lost) / self.n if self.n else None


@dataclass(frozen=True)
class SliceChange:
    tag: str
    value: str
    counts: Counts


@dataclass(frozen=True)
class FailureChange:
    """The items that moved between `correct` and one class of failure."""

    failure: str
    gains_from: Mapping[Verdict, int]
    """The first system's verdicts on the items that the second gains."""
    losses_to: Mapping[Verdict, int]

    @property
    def gained(self) -> int:
        return sum(self.gains_from.values())

    @property
    def lost(self) -> int:
        return sum(self.losses_to.values())


@dataclass(frozen=True)
class Comparison:
    counts: Counts
    p_value: float
    interval: Interval
    grouped: bool
    changes: Mapping[int, Change]
    """By position."""
    failures: Sequence[FailureChange]
    slices: Sequence[SliceChange]

    @property
    def significant(self) -> bool:
        return self.p_value < LEVEL

    def reading(self, first: str, second: str) -> str:
        counts, (low, high) = self.counts, self.interval
        if not counts.gained + counts.lost:
            return f"{first} and {second} are correct on exactly the same items."
        if counts.gained == counts.lost:
            own = counted(counts.lost, "item")
            return f"{first} and {second} are level: each solves {own} that the other misses."
        if counts.lost > counts.gained:
            first, second, low, high = second, first, -high, -low
        lead = f"{second} leads {first} by {abs(counts.difference or 0):.2f} points"
        evidence = f"(95% interval {low:.1f} to {high:.1f}, p = {self.p_value:.3g})"
        if self.significant:
            return f"{lead}, which is more than chance would explain {evidence}."
        return f"{lead}, but chance alone could explain that {evidence}."


def compare(items: Sequence[Item], first: Mapping[int, Verdict], second: Mapping[int, Verdict]) -> Comparison:
    """From `first` to `second`, on one or more items."""
    before, after = ([own[item.position] is Verdict.CORRECT for item in items] for own in (first, second))
    changes = {item.position: _change(*pair) for item, *pair in zip(items, before, after, strict=True)}
    groups = [item.unit for item in items]

    def count(among: Sequence[Item]) -> Counts:
        found = Counter(changes[item.position] for item in among)
        return Counts(found["gained"], found["lost"], found["both"], found["neither"])

    def moved(change: Change, verdicts: Mapping[int, Verdict], failure: str) -> dict[Verdict, int]:
        found = Counter(verdicts[position] for position, own in changes.items() if own == change)
        return {verdict: found[verdict] for verdict in Verdict if verdict.failure == failure}

    return Comparison(
        counts=count(items),
        p_value=PairedTest(groups).p_value(before, after),
        interval=difference_interval([new - old for old, new in zip(before, after, strict=True)], groups),
        grouped=len(set(groups)) < len(items),
        changes=changes,
        failures=[
            FailureChange(failure, moved("gained", first, failure), moved("lost", second, failure))
            for failure in ("semantic", "process")
        ],
        slices=[SliceChange(tag, value, count(own)) for tag, value, own in sliced(items)],
    )


def _change(before: bool, after: bool) -> Change:
    if before:
        return "both" if after else "lost"
    return "gained" if after else "neither"
