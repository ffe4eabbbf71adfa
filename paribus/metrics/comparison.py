"""The paired comparison of two systems on the same items: who gains what, and whether it could be luck."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from paribus.benchmark.protocol import Protocol
from paribus.benchmark.slices import ItemSlice, slice_items
from paribus.errors import Refusal, counted
from paribus.kinds.registry import get_kind
from paribus.metrics.base import MeanMetric, Metric
from paribus.metrics.definitions.accuracy import ReducedAccuracy, ShareCorrect
from paribus.metrics.measurement import Measurement
from paribus.metrics.registry import ranking_metric
from paribus.metrics.scored_items import ScoredItems
from paribus.scoring.results import Verdict
from paribus.statistics.intervals import Interval
from paribus.statistics.paired import SIGNIFICANCE_LEVEL

ItemChange = Literal["gained", "lost", "both", "neither"]


def p_value_text(p_value: float) -> str:
    """Return text such as "p = 0.03". A value that is too small for a float is not written as 0."""
    return f"p = {p_value:.3g}" if p_value > 1e-300 else "p < 1e-300"


@dataclass(frozen=True)
class ChangeCounts:
    """How many items the second system gains and loses, and how many both or neither get right."""

    gained: int
    lost: int
    both: int
    neither: int
    difference: float | None
    """The change in the `difference_metric`, in points."""

    @property
    def n(self) -> int:
        return self.gained + self.lost + self.both + self.neither


@dataclass(frozen=True)
class SliceChange:
    tag: str
    value: str
    counts: ChangeCounts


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
    counts: ChangeCounts
    metric: Metric
    """The ranking metric, which the difference, its interval and the test are about."""
    difference: float
    """The second system's value minus the first's."""
    p_value: float
    interval: Interval
    grouped: bool
    has_verdicts: bool
    """Whether items are right or wrong. If not, none is gained or lost, and the counts mean nothing."""
    changes: Mapping[int, ItemChange]
    """How each item changed, by its position."""
    failures: Sequence[FailureChange]
    slices: Sequence[SliceChange]

    @property
    def is_significant(self) -> bool:
        return self.p_value < SIGNIFICANCE_LEVEL

    @property
    def p_text(self) -> str:
        return p_value_text(self.p_value)

    @property
    def gap(self) -> float:
        return abs(self.difference)

    @property
    def is_level(self) -> bool:
        return self.gap < 1e-9

    @property
    def second_is_better(self) -> bool:
        return self.difference < 0 if self.metric.lower_is_better else self.difference > 0

    @property
    def second_is_worse(self) -> bool:
        """Whether the second system is behind by more than chance would explain."""
        return self.is_significant and not (self.is_level or self.second_is_better)

    def conclusion(self, first: str, second: str) -> str:
        """Say in one sentence which of two systems leads, given their names."""
        heading = self.metric.heading
        if self.is_level:
            if not self.has_verdicts:
                return f"{first} and {second} are level on {heading}."
            changed = f"{counted(self.counts.gained, 'item')} gained and {self.counts.lost:,} lost"
            return f"{first} and {second} are level on {heading}, with {changed}."
        leader, follower = (second, first) if self.second_is_better else (first, second)
        low, high = self.interval if self.difference > 0 else (-self.interval[1], -self.interval[0])
        scale = self.metric.scale
        unit = "points of" if scale.is_bounded else "in"
        lead = f"{leader} leads {follower} by {scale.format(self.gap)} {unit} {heading}"
        evidence = f"(95% interval {scale.format_interval(low, high)}, {self.p_text})"
        if self.is_significant:
            return f"{lead}, which is more than chance would explain {evidence}."
        return f"{lead}, but chance alone could explain that {evidence}."

    @property
    def runs_note(self) -> str:
        """Say how the items are counted, for files that have several runs."""
        if _counts_by_value(self.metric):
            return f"An item counts as gained if its {self.metric.heading} rises, and as lost if that falls."
        return (
            "Scores and the test take all the runs. The counts of items take one as correct if every run is."
        )

    @property
    def difference_heading(self) -> str:
        """The heading of the slices' differences."""
        metric = difference_metric(self.metric.protocol)
        if not metric.scale.is_bounded:
            return f"Change in {metric.heading}"
        return "Points correct" if type(metric) is ShareCorrect else f"Points of {metric.heading}"


def compare(first: ScoredItems, second: ScoredItems) -> Comparison:
    """Compare the second system with the first, on the same one or more items."""
    metric = ranking_metric(first.protocol)
    before = first.measure(metric)
    after = second.measure(metric)
    if not (before.has_value and after.has_value):
        which = "second" if before.has_value else "first"
        raise Refusal(f"The {which} has no {metric.heading} on these items, so there is nothing to compare.")
    by_item = _item_changes(before, after) if _counts_by_value(metric) else _verdict_changes(first, second)
    changes = dict(zip((item.position for item in first.items), by_item, strict=True))
    return Comparison(
        counts=_count_changes(first, second, changes),
        metric=metric,
        difference=after.value - before.value,
        p_value=after.p_value_against(before),
        interval=after.difference_interval(before),
        grouped=first.units.has_groups,
        has_verdicts=first.has_verdicts and second.has_verdicts,
        changes=changes,
        failures=[
            FailureChange(
                failure,
                gains_from=_count_verdicts(first, changes, "gained", failure),
                losses_to=_count_verdicts(second, changes, "lost", failure),
            )
            for failure in ("semantic", "process")
        ],
        slices=[_slice_change(item_slice, first, second, changes) for item_slice in slice_items(first.items)],
    )


def difference_metric(protocol: Protocol) -> Metric:
    """Return the metric in which the differences of slices are given.

    That is the ranking metric, but for a plain mean, whose slices go by the share of correct items.
    """
    metric = ranking_metric(protocol)
    is_plain_mean = isinstance(metric, MeanMetric) and not _counts_by_value(metric)
    if is_plain_mean and get_kind(protocol.kind).gives_verdicts(protocol):
        return ShareCorrect("correct", protocol)
    return metric


def _counts_by_value(metric: Metric) -> bool:
    """Return whether an item is gained when its value rises, as under pass@k, and not by its verdict."""
    return isinstance(metric, ReducedAccuracy)


def _verdict_changes(first: ScoredItems, second: ScoredItems) -> list[ItemChange]:
    pairs = zip(first.results, second.results, strict=True)
    return [_change(old.is_correct, new.is_correct) for old, new in pairs]


def _item_changes(before: Measurement, after: Measurement) -> list[ItemChange]:
    return list(map(_change, before.item_scores, after.item_scores))


def _change(old: float, new: float) -> ItemChange:
    if new != old:
        return "gained" if new > old else "lost"
    return "both" if new else "neither"


def _count_changes(
    first: ScoredItems, second: ScoredItems, changes: Mapping[int, ItemChange]
) -> ChangeCounts:
    counts = Counter(changes[item.position] for item in first.items)
    difference = None
    if first.items:
        metric = difference_metric(first.protocol)
        difference = second.measure(metric).value - first.measure(metric).value
    return ChangeCounts(
        gained=counts["gained"],
        lost=counts["lost"],
        both=counts["both"],
        neither=counts["neither"],
        difference=None if difference is None or math.isnan(difference) else difference,
    )


def _slice_change(
    item_slice: ItemSlice, first: ScoredItems, second: ScoredItems, changes: Mapping[int, ItemChange]
) -> SliceChange:
    positions = {first.items[index].position for index in item_slice.indexes}
    counts = _count_changes(first.subset(positions), second.subset(positions), changes)
    return SliceChange(item_slice.tag, item_slice.value, counts)


def _count_verdicts(
    scored: ScoredItems, changes: Mapping[int, ItemChange], change: ItemChange, failure: str
) -> dict[Verdict, int]:
    """Count one system's verdicts of one class of failure, on the items that changed in one way."""
    counts = Counter(
        result.verdict
        for item, result in zip(scored.items, scored.results, strict=True)
        if changes[item.position] == change
    )
    return {verdict: counts[verdict] for verdict in Verdict if verdict.failure == failure}
