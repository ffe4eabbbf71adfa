"""The paired comparison of two sets of verdicts on the same items."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from paribus.errors import counted
from paribus.kinds import KINDS
from paribus.protocols import Protocol
from paribus.revisions import Item
from paribus.statistics.intervals import Interval, difference_interval
from paribus.statistics.paired import LEVEL, PairedTest
from paribus.summaries import counting, shares_of, sliced
from paribus.verdicts import Result, Verdict

Change = Literal["gained", "lost", "both", "neither"]


@dataclass(frozen=True)
class Counts:
    gained: int
    lost: int
    both: int
    neither: int
    difference: float | None
    """In points of the share of correct items, which with several runs is their mean."""

    @property
    def n(self) -> int:
        return self.gained + self.lost + self.both + self.neither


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
    metric: str
    """The heading of the primary metric, which the difference, its interval and the test are about."""
    difference: float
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
        if abs(self.difference) < 1e-9:
            changed = f"{counted(counts.gained, 'item')} gained and {counts.lost:,} lost"
            return f"{first} and {second} are level on {self.metric}, with {changed}."
        if self.difference < 0:
            first, second, low, high = second, first, -high, -low
        lead = f"{second} leads {first} by {abs(self.difference):.2f} points of {self.metric}"
        bounds = f"{low:.1f} to {high:.1f}".replace("-", "−")
        evidence = f"(95% interval {bounds}, p = {self.p_value:.3g})"
        if self.significant:
            return f"{lead}, which is more than chance would explain {evidence}."
        return f"{lead}, but chance alone could explain that {evidence}."


def compare(items: Sequence[Item], results: Sequence[Mapping[int, Result]], protocol: Protocol) -> Comparison:
    """From the first of two sets of results to the second, on one or more items."""
    kind, metric = KINDS[protocol.scorer], protocol.primary_metric
    kept = counting([item.unit for item in items], by_group=kind.by_group(metric))
    old, new = (
        [shares[at] for at in kept] for shares in (shares_of(metric, items, own, protocol) for own in results)
    )
    differences = [theirs - ours for ours, theirs in zip(old, new, strict=True)]
    first, second = ({position: result.verdict for position, result in own.items()} for own in results)
    before, after = ([own[item.position] is Verdict.CORRECT for item in items] for own in (first, second))
    changes = {item.position: _change(*pair) for item, *pair in zip(items, before, after, strict=True)}
    groups = [items[at].unit for at in kept]

    right = [shares_of(next(iter(kind.metrics)), items, own, protocol) for own in results]
    gains = {item.position: theirs - ours for item, ours, theirs in zip(items, *right, strict=True)}

    def count(among: Sequence[Item]) -> Counts:
        found = Counter(changes[item.position] for item in among)
        return Counts(
            found["gained"],
            found["lost"],
            found["both"],
            found["neither"],
            100 * math.fsum(gains[it.position] for it in among) / len(among) if among else None,
        )

    def moved(change: Change, verdicts: Mapping[int, Verdict], failure: str) -> dict[Verdict, int]:
        found = Counter(verdicts[position] for position, own in changes.items() if own == change)
        return {verdict: found[verdict] for verdict in Verdict if verdict.failure == failure}

    return Comparison(
        counts=count(items),
        metric=kind.metrics[metric],
        difference=100 * math.fsum(differences) / len(kept),
        p_value=PairedTest(groups).p_value(old, new),
        interval=difference_interval(differences, groups),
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
