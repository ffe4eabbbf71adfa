"""One metric on one set of items: its value, its interval, and its test against another system.

This is the one place where statistics become figures. NumPy is imported only for a test or a bootstrap,
because importing it takes longer than scoring a small file.
"""

import math
import operator
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from paribus.metrics.base import MeanMetric, Metric
from paribus.metrics.item_statistics import ItemStatistics
from paribus.statistics.intervals import Interval, difference_interval, score_interval
from paribus.statistics.units import Units

if TYPE_CHECKING:
    from paribus.statistics.bootstrap import Resampled


class Measurement(Struct, frozen=True, dict=True):
    metric: Metric
    statistics: ItemStatistics
    units: Units
    stored_resamples: bytes = b""
    """What `resamples_to_store` gave for these items, which saves the time of a bootstrap."""

    @classmethod
    def of(cls, metric: Metric, statistics: ItemStatistics, units: Units) -> "Measurement":
        """Measure some items, given the statistics and the unit of each."""
        if metric.per_group:
            return cls(metric, statistics.take(units.one_item_of_each), Units.separate(units.count))
        return cls(metric, statistics, units)

    @cached_property
    def value(self) -> float:
        return self.metric.value(self.statistics.totals(), len(self.statistics))

    def interval(self) -> Interval | None:
        """Return the 95% interval, or None where a bootstrap cannot give one, as for a perfect score."""
        if self._is_mean_of_scores:
            return score_interval(self.item_scores, self.units.of_item if self.units.has_groups else None)
        from paribus.statistics.bootstrap import percentile_interval

        low, high = percentile_interval(self.resampled)
        return None if math.isclose(low, high) else (low, high)

    def p_value_against(self, other: "Measurement") -> float:
        """Test whether this differs from another system's measurement on the same items."""
        if self._is_mean_of_scores and other._is_mean_of_scores:
            from paribus.statistics.paired import sign_flip_test

            return sign_flip_test(self._gains_over(other), self.units)
        p_value, _ = self._bootstrap_against(other)
        return p_value

    def difference_interval(self, other: "Measurement") -> Interval:
        """Return the 95% interval of this value minus another system's on the same items."""
        if self._is_mean_of_scores and other._is_mean_of_scores:
            return difference_interval(self._gains_over(other), self.units.of_item)
        _, interval = self._bootstrap_against(other)
        return interval

    @cached_property
    def resampled(self) -> "Resampled":
        from paribus.statistics.bootstrap import resample, resamples_from_bytes

        if self.stored_resamples:
            return resamples_from_bytes(self.stored_resamples)
        return resample(self.statistics.vectors, self.statistics.indexes, self.units, self.metric.value)

    @cached_property
    def item_scores(self) -> list[float]:
        """The score of each item from 0 to 1, if the metric is a mean."""
        return [score for (score,) in self.statistics]

    def _gains_over(self, other: "Measurement") -> list[float]:
        return list(map(operator.sub, self.item_scores, other.item_scores))

    def _bootstrap_against(self, other: "Measurement") -> tuple[float, Interval]:
        from paribus.statistics.bootstrap import paired_bootstrap

        by_item = zip(self.units.of_item, self.statistics, other.statistics, strict=True)
        differing_units = {unit for unit, vector, other_vector in by_item if vector != other_vector}
        return paired_bootstrap(
            self.value - other.value, self.resampled - other.resampled, len(differing_units)
        )

    def with_resamples(self, stored: bytes) -> "Measurement":
        return replace(self, stored_resamples=stored)

    def resamples_to_store(self) -> bytes:
        """Return the bootstrap's values, or nothing for a mean, which needs none."""
        return b"" if self._is_mean_of_scores else self.resampled.astype("<f8").tobytes()

    @property
    def has_value(self) -> bool:
        return not math.isnan(self.value)

    @cached_property
    def _is_mean_of_scores(self) -> bool:
        """Whether the metric is a mean of scores from 0 to 1. A benchmark's own scorer may give others."""
        return isinstance(self.metric, MeanMetric) and all(
            0 <= score <= 1 for (score,) in self.statistics.vectors
        )
