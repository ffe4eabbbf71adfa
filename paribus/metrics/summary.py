"""The figures of one set of items. A site stores them as JSON, so the names of their fields are fixed."""

from collections.abc import Iterable, Mapping

from msgspec import Struct, field

from paribus.metrics.base import PERCENT, Metric
from paribus.statistics.intervals import Interval


class Summary(Struct, frozen=True):
    n: int
    correct: float | None
    """A whole number, unless it is the mean of several runs. It is None if no item is right or wrong."""
    metrics: Mapping[str, float]
    """Unrounded, each on its metric's scale. A metric that has no value on these items is absent."""
    intervals: Mapping[str, Interval] = field(default_factory=dict)
    runs: int = 1
    spread: Mapping[str, float] = field(default_factory=dict)
    """Each metric's standard deviation over the runs, if there are several."""


class SliceSummary(Struct, frozen=True):
    tag: str
    value: str
    summary: Summary


def rounded(values: Mapping[str, float], metrics: Iterable[Metric]) -> dict[str, float]:
    """Round values, which are by their metrics' names, as pages show them."""
    scales = {metric.name: metric.scale for metric in metrics}
    return {name: scales.get(name, PERCENT).round(value) for name, value in values.items()}


def rounded_count(mean: float) -> float:
    """Round a mean of counts to two decimals. One that is too small for that keeps two digits."""
    count = float(round(mean, 2) or f"{mean:.2g}")
    return int(count) if count.is_integer() else count


def runs_sentence(summary: Summary, metric: Metric) -> str:
    """Say how a score was made from several runs and how far they differ, or nothing if it has one run."""
    if summary.runs == 1:
        return ""
    sentence = metric.describe_runs(summary.runs)
    if metric.name in summary.spread:
        sentence += f", with a standard deviation of {metric.scale.format(summary.spread[metric.name])}"
    return f"{sentence}."
