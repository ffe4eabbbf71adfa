"""The scores of trivial strategies, such as guessing. They are shown for reference, and never ranked."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import TypedDict

from paribus.benchmark.dataset import Item
from paribus.benchmark.protocol import Protocol
from paribus.kinds.registry import get_kind
from paribus.metrics.definitions.accuracy import ShareCorrect
from paribus.metrics.reducers.mean import MeanReducer
from paribus.metrics.registry import ranking_metric
from paribus.metrics.scored_items import ScoredItems


class BaselineScore(TypedDict):
    name: str
    score: float
    """The baseline's value of the ranking metric."""
    correct: float


def baseline_scores(items: Sequence[Item], protocol: Protocol) -> list[BaselineScore]:
    scores = []
    for name, results in get_kind(protocol.kind).baselines(protocol, items):
        by_position = {item.position: result for item, result in zip(items, results, strict=True)}
        score = ScoredItems(items, by_position, protocol).measure(ranking_metric(protocol)).value
        scores.append(
            BaselineScore(name=name, score=score, correct=sum(result.is_correct for result in results))
        )
    if chance := _chance(items, protocol):
        scores.append(chance)
    return scores


def _chance(items: Sequence[Item], protocol: Protocol) -> BaselineScore | None:
    """Return the expected score of blind guesses, if the ranking metric is a share of correct answers."""
    kind = get_kind(protocol.kind)
    metric = ranking_metric(protocol)
    chances = [chance for item in items if (chance := kind.chance(protocol, item)) is not None]
    if not (chances and isinstance(metric, ShareCorrect) and isinstance(metric.reducer, MeanReducer)):
        return None
    unit_chances = _group_chances(items, chances) if metric.per_group else chances
    score = metric.value([math.fsum(unit_chances)], len(unit_chances))
    return BaselineScore(name="Chance", score=score, correct=round(math.fsum(chances), 2))


def _group_chances(items: Sequence[Item], chances: Sequence[float]) -> list[float]:
    """Return the chance of each group, which is correct only if every guess in it is."""
    by_unit: dict[object, float] = defaultdict(lambda: 1)
    for item, chance in zip(items, chances, strict=True):
        by_unit[item.unit] *= chance
    return list(by_unit.values())
