"""The bar that is drawn in a table's row for its score, with a line for its interval. It needs no script."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from paribus.metrics.base import PERCENT, Scale
from paribus.statistics.intervals import Interval


class BarSpan(NamedTuple):
    """A stretch of the axis, in percent of its length."""

    start: float
    width: float


class ScoreBar(NamedTuple):
    bar: BarSpan
    interval: BarSpan | None


@dataclass(frozen=True)
class BarAxis:
    """The range that all the bars of one table share. It always includes zero, where each bar starts."""

    low: float
    high: float

    @classmethod
    def covering(cls, scale: Scale, values: Iterable[float]) -> "BarAxis":
        """Return the axis for some scores and ends of intervals. A percentage's is always 0 to 100."""
        if scale == PERCENT:
            return cls(0, 100)
        values = [0, *values]
        high = scale.maximum if scale.is_bounded else max(values)
        return cls(min(values), high if high > min(values) else 1)

    def bar(self, score: float, interval: Interval | None) -> ScoreBar:
        return ScoreBar(self._span(0, score), self._span(*interval) if interval else None)

    def _span(self, *ends: float) -> BarSpan:
        start, end = sorted(min(max(100 * (end - self.low) / (self.high - self.low), 0), 100) for end in ends)
        return BarSpan(round(start, 2), round(end - start, 2))
