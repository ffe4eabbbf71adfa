"""A metric: a few numbers for each item, and a function of their sum.

Any set of items, such as a slice or a resample, is measured by adding up its items' statistics. So totals,
slices, intervals and comparisons work for every metric without knowing what it measures.
"""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from paribus.benchmark.dataset import Item
from paribus.benchmark.protocol import Protocol
from paribus.metrics.reducers.base import Reducer
from paribus.metrics.reducers.mean import MeanReducer
from paribus.scoring.results import Result, Verdict
from paribus.statistics.sparse import Vector

Statistics = Vector
_LOSS_CAUSES = {verdict: verdict.loss_cause for verdict in Verdict}


class Scale(NamedTuple):
    """The range of a metric's values, as they are shown."""

    minimum: float
    maximum: float

    @property
    def is_bounded(self) -> bool:
        return math.isfinite(self.maximum)

    def decimals(self, value: float) -> int:
        """Return how many decimals to show: two, or on an unbounded scale, enough for four digits."""
        if self.is_bounded or not value or math.isinf(value):
            return 2
        return min(12, max(2, 3 - math.floor(math.log10(abs(value)))))

    def round(self, value: float) -> float:
        return round(value, self.decimals(value))

    def without_noise(self, value: float) -> float:
        """Remove the floating-point noise by which two sums of one total can differ."""
        return round(value, 9) if self.is_bounded else float(f"{value:.10g}")

    def format(self, value: float) -> str:
        return f"{value:.{self.decimals(value)}f}"

    def format_difference(self, value: float) -> str:
        return f"{value:+.{self.decimals(value)}f}"

    def format_interval(self, low: float, high: float) -> str:
        """Write an interval with one decimal fewer than a value of its size has."""
        decimals = self.decimals(max(abs(low), abs(high))) - 1
        return f"{low:.{decimals}f} to {high:.{decimals}f}".replace("-", "−")


PERCENT = Scale(0, 100)
SIGNED_PERCENT = Scale(-100, 100)
UNBOUNDED = Scale(-math.inf, math.inf)


def as_given(score: float) -> str:
    """Write a score that is already rounded, or is a claim: with two decimals, or all that it has."""
    return f"{score:.2f}" if round(score, 2) == score else f"{score:.10g}"


class Metric(ABC):
    heading: str
    meaning: str
    """One sentence for a reader who has not met the metric."""
    lower_is_better: bool = False
    scale: Scale = PERCENT
    is_default: bool = False
    """Whether it is computed when the protocol does not list its metrics."""
    per_group: bool = False
    """Whether it counts each group once, with the least statistics of any of the group's items."""
    reducer: Reducer = MeanReducer()

    def __init__(self, name: str, protocol: Protocol) -> None:
        self.name = name
        self.protocol = protocol

    @abstractmethod
    def statistics(self, item: Item, result: Result) -> Statistics:
        """Return the numbers that one run of one item adds to the sum. Every item gives as many."""

    @abstractmethod
    def value(self, totals: Sequence[float], count: float) -> float:
        """Return the metric, on its scale, from the summed statistics of `count` items.

        Return NaN where it has no value. Such a metric is left out of a summary, and its entry is not ranked.
        """

    @property
    def can_rank(self) -> bool:
        return True

    def sort_key(self, value: float) -> float:
        """Return a key that sorts the best value first."""
        return value if self.lower_is_better else -value

    def check_items(self, items: Sequence[Item]) -> None:
        """Refuse items on which the metric has no meaning. It is called if the protocol names the metric."""
        return

    def is_relevant(self, items: Sequence[Item], results: Sequence[Result]) -> bool:
        """Whether a default metric that the protocol does not name is worth showing for these results.

        If it is not, it is not shown for any subset of them either.
        """
        return True

    def losses(self, items: Sequence[Item], results: Sequence[Result]) -> dict[str, float]:
        """Return the points that one run lost, by `Verdict.loss_cause`, where they can be told apart."""
        return {}

    def describe_runs(self, count: int) -> str:
        """Say how several runs make the metric's value."""
        return f"From the pooled counts of {count} runs"

    def details(self, items: Sequence[Item], results: Sequence[Result]) -> dict[str, Any]:
        """Return tables of numbers about one run that add to the breakdown, such as a confusion matrix."""
        return {}

    def signature(self, items: Sequence[Item]) -> str:
        """Return the text by which the field names the metric's exact settings, if it has one."""
        return ""


class MeanMetric(Metric):
    """The mean of a score from 0 to 1 for each item. It has an exact test, and needs no bootstrap."""

    @abstractmethod
    def item_score(self, item: Item, result: Result) -> float: ...

    def statistics(self, item: Item, result: Result) -> Statistics:
        return (self.item_score(item, result),)

    def value(self, totals: Sequence[float], count: float) -> float:
        return 100 * totals[0] / count

    def losses(self, items: Sequence[Item], results: Sequence[Result]) -> dict[str, float]:
        if self.per_group:
            return {}
        lost: dict[str, list[float]] = defaultdict(list)
        for item, result in zip(items, results, strict=True):
            score = self.item_score(item, result)
            if score < 1:
                lost[_LOSS_CAUSES[result.verdict]].append(1 - score)
        return {cause: 100 * math.fsum(shares) / len(items) for cause, shares in lost.items()}

    def describe_runs(self, count: int) -> str:
        return f"The mean of {count} runs"
