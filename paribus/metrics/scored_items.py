"""Some items with one system's results on them, from which every figure is worked out."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from paribus.benchmark.dataset import Item
from paribus.benchmark.protocol import Protocol
from paribus.benchmark.slices import slice_items, whole_groups
from paribus.kinds.registry import get_kind
from paribus.metrics.base import Metric, Statistics
from paribus.metrics.definitions.accuracy import ShareCorrect
from paribus.metrics.item_statistics import ItemStatistics
from paribus.metrics.measurement import Measurement
from paribus.metrics.reducers.mean import MeanReducer
from paribus.metrics.registry import metrics_of, named_metrics, ranking_metric
from paribus.metrics.summary import SliceSummary, Summary, rounded_count
from paribus.scoring.results import Result, Verdict
from paribus.scoring.runs import results_by_run
from paribus.statistics.units import Units


class ScoredItems:
    """Reduces each item's runs to its statistics, and measures all of the items or any subset."""

    def __init__(
        self,
        items: Sequence[Item],
        results: Mapping[int, Result],
        protocol: Protocol,
        *,
        cuts_groups: bool = False,
    ) -> None:
        """`results` are by position. `cuts_groups` says that some group has further items elsewhere."""
        self.items = items
        self.results = [results[item.position] for item in items]
        self.protocol = protocol
        self._results_by_position = results
        self._cuts_groups = cuts_groups
        self._statistics: dict[str, ItemStatistics] = {}
        self._candidate_metrics: Collection[str] | None = None

    @cached_property
    def runs(self) -> list[list[Result]]:
        """The results as one list for each run, in the order of the items."""
        return results_by_run(self.results)

    @cached_property
    def units(self) -> Units:
        if not any(item.group for item in self.items):
            return Units.separate(len(self.items))
        return Units(item.unit for item in self.items)

    @cached_property
    def has_verdicts(self) -> bool:
        """Whether answers are right or wrong. A benchmark's own scorer may say so without being asked."""
        if get_kind(self.protocol.kind).gives_verdicts(self.protocol):
            return True
        return any(result.verdict in (Verdict.CORRECT, Verdict.WRONG) for run in self.runs for result in run)

    @cached_property
    def metrics(self) -> list[Metric]:
        """The metrics that apply to these items."""
        named = {metric.name for metric in named_metrics(self.protocol)}
        return [
            metric
            for metric in metrics_of(self.protocol)
            if self.items and not (metric.per_group and self._cuts_groups)
            if self.has_verdicts or not isinstance(metric, ShareCorrect)
            if self._candidate_metrics is None or metric.name in self._candidate_metrics
            if metric.name in named or metric.is_relevant(self.items, self.results)
        ]

    def statistics(self, metric: Metric) -> ItemStatistics:
        """Return each item's statistics, with its runs reduced to one vector."""
        if metric.name not in self._statistics:
            self._statistics[metric.name] = ItemStatistics.of(self._reduced_statistics(metric))
        return self._statistics[metric.name]

    def measure(self, metric: Metric) -> Measurement:
        return Measurement.of(metric, self.statistics(metric), self.units)

    def summary(self, *, with_intervals: bool = False) -> Summary:
        return self._summary({metric.name for metric in self.metrics} if with_intervals else ())

    def slices(self, *, with_intervals: bool = False) -> list[SliceSummary]:
        """Summarise the items that have each value of each tag. Only the ranking metric gets an interval."""
        summaries = []
        for tag, value, indexes in slice_items(self.items):
            subset = self._take(indexes)
            summary = subset._summary([self.protocol.primary_metric] if with_intervals else ())
            summaries.append(SliceSummary(tag, value, summary))
        return summaries

    def subset(self, positions: Collection[int]) -> "ScoredItems":
        """Return the items at some positions, with those of their statistics that are already known."""
        return self._take(
            sorted(self._index_at[position] for position in set(positions) if position in self._index_at)
        )

    @cached_property
    def _index_at(self) -> dict[int, int]:
        return {item.position: index for index, item in enumerate(self.items)}

    def _take(self, indexes: Sequence[int]) -> "ScoredItems":
        items = [self.items[index] for index in indexes]
        cuts_groups = self.units.has_groups and self.units.cuts_groups(indexes)
        subset = ScoredItems(items, self._results_by_position, self.protocol, cuts_groups=cuts_groups)
        subset._statistics = {name: statistics.take(indexes) for name, statistics in self._statistics.items()}
        # A metric that is not relevant to any of these items is not relevant to some of them.
        subset._candidate_metrics = {metric.name for metric in self.metrics}
        return subset

    def rankable_subset(self, positions: Collection[int]) -> "ScoredItems":
        """Return the largest subset of some positions on which the ranking metric has a value."""
        if ranking_metric(self.protocol).per_group:
            positions = {item.position for item in whole_groups(self.items, set(positions))}
        return self.subset(positions)

    def verdict_counts(self) -> dict[str, int]:
        counts = Counter([result.verdict for result in self.results])
        # Replies have always listed the other verdicts, whether or not they occur.
        return {
            verdict.value: counts[verdict]
            for verdict in Verdict
            if counts[verdict] or verdict is not Verdict.SCORED
        }

    def _summary(self, intervals_for: Collection[str]) -> Summary:
        measured = [self.measure(metric) for metric in self.metrics]
        measurements = {
            measurement.metric.name: measurement for measurement in measured if measurement.has_value
        }
        intervals = {name: measurements[name].interval() for name in measurements if name in intervals_for}
        spreads = {name: self._spread(measurement.metric) for name, measurement in measurements.items()}
        return Summary(
            n=len(self.items),
            correct=self._correct_count if self.has_verdicts else None,
            metrics={name: measurement.value for name, measurement in measurements.items()},
            intervals={name: interval for name, interval in intervals.items() if interval},
            runs=len(self.runs),
            spread={name: spread for name, spread in spreads.items() if spread is not None},
        )

    @cached_property
    def _correct_count(self) -> float:
        """The number of correct answers, as the mean over the runs."""
        verdicts = [result.verdict for run in self.runs for result in run]
        return rounded_count(verdicts.count(Verdict.CORRECT) / len(self.runs))

    def _spread(self, metric: Metric) -> float | None:
        """Return a metric's standard deviation over the runs, if there are several and each has a value."""
        if len(self.runs) == 1 or not isinstance(metric.reducer, MeanReducer):
            return None
        # This module is slow to import, and most files have one run.
        from statistics import stdev

        by_run = (ItemStatistics.of(self._run_statistics(metric, run)) for run in self.runs)
        values = [Measurement.of(metric, statistics, self.units).value for statistics in by_run]
        return None if any(map(math.isnan, values)) else stdev(values)

    def _run_statistics(self, metric: Metric, results: Sequence[Result]) -> list[Statistics]:
        by_item = list(map(metric.statistics, self.items, results))
        if not metric.per_group:
            return by_item
        least: dict[int, Statistics] = {}
        for unit, statistics in zip(self.units.of_item, by_item, strict=True):
            least[unit] = min(statistics, least.get(unit, statistics))
        return [least[unit] for unit in self.units.of_item]

    def _reduced_statistics(self, metric: Metric) -> Iterable[Statistics]:
        by_run = [self._run_statistics(metric, run) for run in self.runs]
        if len(by_run) == 1:
            return by_run[0]
        statistics_by_item = zip(*by_run, strict=True)
        results_by_item = zip(*self.runs, strict=True)
        return map(metric.reducer.reduce, statistics_by_item, results_by_item)
