"""From the results of items to the figures of an evaluation."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from paribus.kinds import KINDS
from paribus.protocols import Protocol
from paribus.revisions import Item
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
    correct: int
    metrics: Mapping[str, float]
    """Unrounded percentages. There are none for no items."""
    intervals: Mapping[str, Interval] = field(default_factory=dict)


@dataclass(frozen=True)
class Slice:
    tag: str
    value: str
    summary: Summary


def summarise(items: Sequence[Item], results: Mapping[int, Result], protocol: Protocol) -> Summary:
    kind, own = KINDS[protocol.scorer], [results[item.position] for item in items]
    shares = {metric: kind.shares(metric, items, own) for metric in kind.metrics if own}
    units = [item.unit for item in items]
    return Summary(
        n=len(own),
        correct=sum(result.verdict is Verdict.CORRECT for result in own),
        metrics={metric: 100 * math.fsum(each) / len(each) for metric, each in shares.items()},
        intervals={metric: score_interval(each, units) for metric, each in shares.items()},
    )


def sliced(items: Sequence[Item]) -> list[tuple[str, str, list[Item]]]:
    """Each tag and value, with its items."""
    tagged: dict[str, dict[str, list[Item]]] = defaultdict(lambda: defaultdict(list))
    for item in items:
        for tag, value in item.tags.items():
            tagged[tag][value].append(item)
    tags = sorted(tagged, key=lambda tag: (tag != "difficulty", tag))
    return [(tag, value, tagged[tag][value]) for tag in tags for value in _in_order(tagged[tag])]


def slices(items: Sequence[Item], results: Mapping[int, Result], protocol: Protocol) -> list[Slice]:
    return [Slice(tag, value, summarise(own, results, protocol)) for tag, value, own in sliced(items)]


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
