"""The intervals of a suite's ranked rows and their tests against the leader, with the cache that keeps them.

Every figure is cached under the evaluations that it was worked out from. Those never change, so nothing here
goes out of date, and after a new score only that one is resampled.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from apps.boards.rules.entries import EntryScore
from apps.suites.rules import SuiteRow
from paribus.metrics.base import MeanMetric, Metric
from paribus.metrics.measurement import Measurement
from paribus.statistics.intervals import Interval
from paribus.statistics.paired import holm
from paribus.statistics.stratified import (
    PartDifference,
    PartEstimate,
    PartResamples,
    combined_interval,
    combined_p_value,
    resample_means,
)
from paribus.statistics.units import Units

# A sign test on this many units can give a p value under 1e-18, so counting more would change no verdict.
_ENOUGH_DIFFERING_UNITS = 64
_SYSTEMS_AT_ONCE = 128

# The time is in the key because SQLite gives out the ids of a rolled-back transaction again.
_ScoreKey = tuple[int, datetime | None]
_RowKey = tuple[_ScoreKey, ...]


class MeasuredPart(NamedTuple):
    """What it takes to resample one part of a suite."""

    metric: Metric
    units: Units
    weight: float

    def measure(self, scored: EntryScore) -> Measurement:
        measurement = Measurement.of(self.metric, scored.statistics, self.units)
        return measurement.with_resamples(scored.resampled)


@dataclass
class UncertaintyCache:
    """The figures of one revision and track of a suite."""

    _lock: threading.Lock = field(default_factory=threading.Lock)
    _resamples: dict[_ScoreKey, PartResamples] = field(default_factory=dict)
    _intervals: dict[_RowKey, Interval | None] = field(default_factory=dict)
    _p_values: dict[tuple[_RowKey, _RowKey], float] = field(default_factory=dict)

    def with_figures(
        self, ranked: Sequence[SuiteRow], parts: Sequence[MeasuredPart], *, tested: bool
    ) -> list[SuiteRow]:
        """Give each ranked row its interval and, if `tested`, its corrected p value against the first."""
        if not ranked:
            return []
        leader, *others = ranked
        with self._lock:
            self._forget_all_but(ranked)
            for position, part in enumerate(parts):
                self._resample(part, [row.entry_scores[position] for row in ranked])
            rows = [replace(row, interval=self._interval(row, parts)) for row in ranked]
            if not tested:
                return rows
            p_values = [None, *holm([self._p_value(leader, other, parts) for other in others])]
        return [replace(row, p_against_leader=p) for row, p in zip(rows, p_values, strict=True)]

    def _forget_all_but(self, rows: Sequence[SuiteRow]) -> None:
        row_keys = set(map(_row_key, rows))
        score_keys = {key for row_key in row_keys for key in row_key}
        self._resamples = {key: value for key, value in self._resamples.items() if key in score_keys}
        self._intervals = {key: value for key, value in self._intervals.items() if key in row_keys}
        self._p_values = {pair: value for pair, value in self._p_values.items() if row_keys.issuperset(pair)}

    def _resample(self, part: MeasuredPart, scores: Sequence[EntryScore]) -> None:
        new_scores = [scored for scored in scores if _score_key(scored) not in self._resamples]
        for start in range(0, len(new_scores), _SYSTEMS_AT_ONCE):
            batch = new_scores[start : start + _SYSTEMS_AT_ONCE]
            self._resamples.update(zip(map(_score_key, batch), _resamples_of(part, batch), strict=True))

    def _interval(self, row: SuiteRow, parts: Sequence[MeasuredPart]) -> Interval | None:
        row_key = _row_key(row)
        if row_key not in self._intervals:
            estimates = list(map(self._estimate, parts, row.entry_scores))
            self._intervals[row_key] = combined_interval(estimates, [part.weight for part in parts])
        return self._intervals[row_key]

    def _estimate(self, part: MeasuredPart, scored: EntryScore) -> PartEstimate:
        return PartEstimate(
            value=scored.summary.metrics[part.metric.name],
            interval=scored.summary.intervals.get(part.metric.name),
            resampled=self._resamples[_score_key(scored)].for_interval,
        )

    def _p_value(self, leader: SuiteRow, other: SuiteRow, parts: Sequence[MeasuredPart]) -> float:
        pair = (_row_key(leader), _row_key(other))
        if pair not in self._p_values:
            differences = [
                self._difference(part, first, second)
                for part, first, second in zip(parts, leader.entry_scores, other.entry_scores, strict=True)
            ]
            weights = [part.weight for part in parts]
            differing_units = _count_differing_units(leader, other, parts)
            self._p_values[pair] = combined_p_value(differences, weights, differing_units)
        return self._p_values[pair]

    def _difference(self, part: MeasuredPart, first: EntryScore, second: EntryScore) -> PartDifference:
        name = part.metric.name
        return PartDifference(
            value=first.summary.metrics[name] - second.summary.metrics[name],
            resampled=self._resamples[_score_key(first)].paired - self._resamples[_score_key(second)].paired,
            unit_count=part.units.count,
        )


@lru_cache(maxsize=32)
def uncertainty_cache(*key: object) -> UncertaintyCache:
    """Return the cache for a key, which must decide the parts and their weights."""
    return UncertaintyCache()


def _score_key(scored: EntryScore) -> _ScoreKey:
    return scored.evaluation, scored.scored_at


def _row_key(row: SuiteRow) -> _RowKey:
    return tuple(map(_score_key, row.entry_scores))


def _resamples_of(part: MeasuredPart, scores: Sequence[EntryScore]) -> list[PartResamples]:
    """Return each score's resamples. A mean has none stored, because a board tests it exactly."""
    measurements = [part.measure(scored) for scored in scores]
    if not isinstance(part.metric, MeanMetric):
        return [PartResamples(measurement.resampled, measurement.resampled) for measurement in measurements]
    item_scores = []
    for measurement in measurements:
        statistics = measurement.statistics
        distinct_scores = np.array([part.metric.value([*vector], 1) for vector in statistics.vectors])
        item_scores.append(distinct_scores[np.asarray(statistics.indexes)])
    return resample_means(item_scores, measurements[0].units)


def _count_differing_units(first: SuiteRow, second: SuiteRow, parts: Sequence[MeasuredPart]) -> int:
    """Count the units of all the parts on which two systems differ, until there are enough."""
    differing: set[tuple[int, int]] = set()
    by_part = zip(parts, first.entry_scores, second.entry_scores, strict=True)
    for position, (part, first_score, second_score) in enumerate(by_part):
        by_item = zip(part.units.of_item, first_score.statistics, second_score.statistics, strict=True)
        for unit, first_vector, second_vector in by_item:
            if first_vector != second_vector:
                differing.add((position, unit))
                if len(differing) == _ENOUGH_DIFFERING_UNITS:
                    return len(differing)
    return len(differing)
