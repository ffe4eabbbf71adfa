"""Lists an evaluation's verdict on each item, a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial

import numpy as np
from django.core.paginator import Page
from numpy.typing import NDArray

from apps.benchmarks.gold_access import GoldAccess
from apps.benchmarks.items.columns import items_at, positions_of
from apps.boards.params import VerdictsParams
from apps.boards.queries.item_lists.search import only_matching
from apps.submissions.evaluating.results import brief_results_of, results_of
from apps.submissions.models import Evaluation
from apps.web.pagination import load_rows, page_of
from paribus.scoring.results import Result, Verdict

_VERDICT_CODES = {verdict: code for code, verdict in enumerate(Verdict)}


@dataclass(frozen=True)
class ItemVerdict:
    id: str
    position: int
    result: Result
    near_limit: bool


@dataclass(frozen=True)
class ResultColumns:
    """What pages need of all of an evaluation's results. Each column is in the revision's order."""

    verdicts: NDArray[np.uint8]
    cached: NDArray[np.bool_]
    retried_alone: NDArray[np.bool_]


def item_verdicts(
    access: GoldAccess, evaluation: Evaluation, params: VerdictsParams, page: int | None
) -> "Page[ItemVerdict]":
    """Return a page of the verdicts that match the filters. It is empty if the viewer may not see gold."""
    if not access.sees_gold:
        return page_of([], page)
    positions = np.asarray(positions_of(evaluation.revision))
    if params.verdict:
        positions = positions[result_columns(evaluation).verdicts == _VERDICT_CODES[params.verdict]]
    matches = only_matching(positions, evaluation.revision, evaluation.protocol, params.q)
    return load_rows(matches, page, partial(_verdicts_at, evaluation))


def result_columns(evaluation: Evaluation) -> ResultColumns:
    """Return the columns of a scored evaluation. A process reads its results for them only once."""
    return _result_columns(evaluation.pk, evaluation.scored_at)


def _verdicts_at(evaluation: Evaluation, positions: Sequence[int]) -> list[ItemVerdict]:
    items = items_at(evaluation.revision, positions)
    rules = evaluation.protocol.rules
    return [
        ItemVerdict(items[position].id, position, result, result.is_near_limit(rules))
        for position, result in results_of(evaluation.pk, positions).items()
    ]


# The time is in the key because SQLite reuses ids after a rollback.
@lru_cache(maxsize=32)
def _result_columns(evaluation_id: int, scored_at: datetime) -> ResultColumns:
    results = brief_results_of(evaluation_id).values()
    return ResultColumns(
        verdicts=np.array([_VERDICT_CODES[result.verdict] for result in results], np.uint8),
        cached=np.array([result.cost.cached for result in results], np.bool_),
        retried_alone=np.array([result.cost.retried_alone for result in results], np.bool_),
    )
