"""From the results of items to the figures of an evaluation."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from statistics import stdev
from typing import Any

from paribus.kinds import KINDS
from paribus.protocols import Protocol
from paribus.revisions import Item
from paribus.runs import by_run
from paribus.statistics.intervals import Interval, score_interval
from paribus.verdicts import Result, Verdict

# A tag whose values all lie on one of these scales shows the whole scale, in order.
_SCALES = (
    ("simple", "moderate", "challenging"),
    ("easy", "medium", "hard"),
    ("easy", "medium", "hard", "extra"),
)


@dataclass(frozen=True)
class Summary:
    n: int
    correct: float
    """Whole, unless it is the mean of several runs."""
    metrics: Mapping[str, float]
    """Unrounded percentages. There are none for no items."""
    intervals: Mapping[str, Interval] = field(default_factory=dict)
    runs: int = 1
    spread: Mapping[str, float] = field(default_factory=dict)
    """Each metric's standard deviation over the runs, if there are several."""


@dataclass(frozen=True)
class Slice:
    tag: str
    value: str
    summary: Summary


def shares_of(
    metric: str, items: Sequence[Item], results: Mapping[int, Result], protocol: Protocol
) -> list[float]:
    """Each item's share in a metric, as its mean over the runs."""
    runs = by_run([results[item.position] for item in items])
    return _mean_shares([KINDS[protocol.scorer].shares(metric, items, each) for each in runs])


def counting(units: Sequence[Hashable], *, by_group: bool) -> list[int]:
    """The indexes of the items that a metric is the mean of: all, or one for each group."""
    return list({unit: at for at, unit in enumerate(units)}.values() if by_group else range(len(units)))


def summarise(items: Sequence[Item], results: Mapping[int, Result], protocol: Protocol) -> Summary:
    kind, own = KINDS[protocol.scorer], [results[item.position] for item in items]
    runs, units = by_run(own), [item.unit for item in items]
    metrics, intervals, spread = {}, {}, {}
    for metric in kind.metrics if items else ():
        if metric == protocol.primary_metric or kind.applies(metric, protocol, items, own):
            kept = counting(units, by_group=kind.by_group(metric))
            each_run = [
                [shares[at] for at in kept] for shares in (kind.shares(metric, items, run) for run in runs)
            ]
            shares = _mean_shares(each_run)
            metrics[metric] = 100 * math.fsum(shares) / len(shares)
            intervals[metric] = score_interval(shares, [units[at] for at in kept])
            if len(runs) > 1:
                spread[metric] = stdev(100 * math.fsum(each) / len(each) for each in each_run)
    correct = _mean([sum(result.verdict is Verdict.CORRECT for result in run) for run in runs])
    return Summary(len(own), correct, metrics, intervals, len(runs), spread)


def tally(items: Sequence[Item], results: Mapping[int, Result], protocol: Protocol) -> dict[str, Any]:
    """The fields of `Tallies`, as their mean over the runs."""
    runs = by_run([results[item.position] for item in items])
    return dict(
        _mean([asdict(KINDS[protocol.scorer].tallies(protocol, items, run)) for run in runs if items])
    )


def _mean_shares(runs: Sequence[list[float]]) -> list[float]:
    return runs[0] if len(runs) == 1 else [math.fsum(each) / len(runs) for each in zip(*runs, strict=True)]


def _mean(values: Sequence[Any]) -> Any:
    """Of numbers, or key by key of tables of them. What a table lacks is 0."""
    if not values or any(isinstance(each, dict) for each in values):
        keys = dict.fromkeys(key for each in values for key in each or ())
        return {key: _mean([(each or {}).get(key, 0) for each in values]) for key in keys}
    mean = math.fsum(values) / len(values)
    mean = float(round(mean, 2) or f"{mean:.2g}")
    return int(mean) if mean.is_integer() else mean


def sliced(items: Sequence[Item]) -> list[tuple[str, str, list[Item]]]:
    """Each tag and value, with its items."""
    tagged: dict[str, dict[str, list[Item]]] = defaultdict(lambda: defaultdict(list))
    for item in items:
        for tag, value in item.tags.items():
            tagged[tag][value].append(item)
    tags = sorted(tagged, key=lambda tag: (tag != "difficulty", tag))
    return [(tag, value, tagged[tag][value]) for tag in tags for value in _in_order(tagged[tag])]


def slices(items: Sequence[Item], results: Mapping[int, Result], protocol: Protocol) -> list[Slice]:
    """One that cuts through a group has no metric of groups."""
    kind, found = KINDS[protocol.scorer], []
    for tag, value, own in sliced(items):
        summary = summarise(own, results, protocol)
        if (
            any(map(kind.by_group, summary.metrics))
            and whole_groups(items, {it.position for it in own}) != own
        ):
            parts = {name: getattr(summary, name) for name in ("metrics", "intervals", "spread")}
            kept: Any = {
                name: {key: it for key, it in part.items() if not kind.by_group(key)}
                for name, part in parts.items()
            }
            summary = replace(summary, **kept)
        found.append(Slice(tag, value, summary))
    return found


def whole_groups(items: Sequence[Item], positions: Collection[int]) -> list[Item]:
    cut = {item.unit for item in items if item.position not in positions}
    return [item for item in items if item.unit not in cut]


def scorable(items: Sequence[Item], positions: Collection[int], protocol: Protocol) -> list[Item]:
    """The items at some positions, without the groups that those cut if groups are what ranks."""
    if KINDS[protocol.scorer].by_group(protocol.primary_metric):
        return whole_groups(items, positions)
    return [item for item in items if item.position in positions]


def count_verdicts(results: Mapping[int, Result]) -> dict[str, int]:
    counts = Counter(result.verdict for result in results.values())
    return {verdict.value: counts[verdict] for verdict in Verdict}


def rounded(metrics: Mapping[str, float]) -> dict[str, float]:
    return {name: round(value, 2) for name, value in metrics.items()}


def _in_order(values: Collection[str]) -> Sequence[str]:
    for scale in _SCALES:
        if set(values) <= set(scale):
            return scale
    return sorted(values, key=lambda value: (len(value) if value.isdecimal() else 1000, value))
