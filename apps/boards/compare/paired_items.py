"""Works out the paired comparison of two evaluations, and keeps it small enough to cache.

An evaluation's results never change, so only the first page of a comparison has to read them all.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from typing import get_args

import numpy as np

from apps.benchmarks.items.columns import positions_of
from apps.benchmarks.items.datasets import dataset_of, kept_dataset
from apps.benchmarks.items.rows import read_items
from apps.benchmarks.models import Revision, StoredProtocol
from apps.boards.queries.item_lists.search import Positions
from apps.submissions.answers import shown_answers_at
from apps.submissions.evaluating.results import brief_results_of
from apps.submissions.models import Submission
from apps.submissions.queries import positions_unchanged_since
from paribus.kinds.registry import repairs_of
from paribus.metrics.base import MeanMetric
from paribus.metrics.comparison import Comparison, ItemChange, compare
from paribus.metrics.registry import metrics_of, ranking_metric
from paribus.metrics.scored_items import ScoredItems
from paribus.metrics.summary import Summary
from paribus.predictions.format_hints import find_wrong_forms
from paribus.statistics.intervals import Interval

_CHANGES: tuple[ItemChange, ...] = get_args(ItemChange)
_ANSWERS_AT_ONCE = 5000


@dataclass(frozen=True)
class ScoredSubmission:
    """A submission with one of its evaluations."""

    evaluation: int
    scored_at: datetime | None
    """This tells two evaluations apart where SQLite has reused an id after a rollback."""
    submission: Submission = field(compare=False)


@dataclass(frozen=True)
class SharedScore:
    """One side's figures on only the items that are compared."""

    summary: Summary
    score: float
    interval: Interval | None


class ItemChanges(Mapping[int, ItemChange]):
    """How each item changed, by its position. It takes five bytes for an item."""

    def __init__(self, changes: Mapping[int, ItemChange]) -> None:
        self.positions = np.array(sorted(changes), np.uint32)
        self._codes = np.array([_CHANGES.index(changes[position]) for position in sorted(changes)], np.uint8)

    def positions_with(self, change: ItemChange) -> Positions:
        positions: Positions = self.positions[self._codes == _CHANGES.index(change)]
        return positions

    def __getitem__(self, position: int) -> ItemChange:
        index = self.positions.searchsorted(np.uint32(position))
        if index == len(self) or self.positions[index] != position:
            raise KeyError(position)
        return _CHANGES[int(self._codes[index])]

    def __iter__(self) -> Iterator[int]:
        return map(int, self.positions)

    def __len__(self) -> int:
        return len(self.positions)


@dataclass(frozen=True)
class PairedItems:
    comparison: Comparison
    changes: ItemChanges
    scores: tuple[SharedScore, SharedScore]
    notes: Sequence[str]


@lru_cache(maxsize=32)
def paired_items(
    revision: Revision, protocol: StoredProtocol, first: ScoredSubmission, second: ScoredSubmission
) -> PairedItems | None:
    """Compare two evaluations on the items whose prompt both saw. Return None if those give no score."""
    before, after = _on_items_seen_by_both(revision, protocol, (first, second))
    metric = ranking_metric(protocol.rules)
    if not (before.items and before.measure(metric).has_value and after.measure(metric).has_value):
        return None
    comparison = compare(before, after)
    changes = ItemChanges(comparison.changes)
    scores = (_shared_score(before), _shared_score(after))
    notes = []
    if comparison.has_verdicts and any(score.summary.runs > 1 for score in scores):
        notes.append(comparison.runs_note)
    # A failed on the items that B gained, and B failed on those that it lost.
    for fault, count in _count_wrong_forms(first, revision, protocol, changes.positions_with("gained")):
        notes.append(f"On {count:,} of the gained items, A's answer is {fault}.")
    for fault, count in _count_wrong_forms(second, revision, protocol, changes.positions_with("lost")):
        notes.append(f"On {count:,} of the lost items, B's answer is {fault}.")
    return PairedItems(replace(comparison, changes=changes), changes, scores, notes)


def _on_items_seen_by_both(
    revision: Revision, protocol: StoredProtocol, sides: Sequence[ScoredSubmission]
) -> list[ScoredItems]:
    # Macro-F1 and its like find classes by an item's options and an answer's digest. No mean does.
    needs_classes = not all(isinstance(metric, MeanMetric) for metric in metrics_of(protocol.rules))
    if needs_classes or kept_dataset(revision):
        items = dataset_of(revision).items
    else:
        items = list(read_items(revision.items.all(), without=("prompt", "prompt_hash", "gold_hash")))
    scored = [
        ScoredItems(items, brief_results_of(side.evaluation, with_digests=needs_classes), protocol.rules)
        for side in sides
    ]
    seen = [positions_unchanged_since(side.submission.revision_id, revision) for side in sides]
    if all(positions is None for positions in seen):
        return scored
    shared = set(positions_of(revision)).intersection(
        *(positions for positions in seen if positions is not None)
    )
    return [side.rankable_subset(shared) for side in scored]


def _shared_score(scored: ScoredItems) -> SharedScore:
    measurement = scored.measure(ranking_metric(scored.protocol))
    return SharedScore(scored.summary(), measurement.value, measurement.interval())


def _count_wrong_forms(
    side: ScoredSubmission, revision: Revision, protocol: StoredProtocol, positions: Positions
) -> list[tuple[str, int]]:
    """Return each wrong form that some of a side's answers have, with the number of those answers."""
    repairs = repairs_of(protocol.rules)
    if not repairs:
        return []
    counts = dict.fromkeys((repair.fault for repair in repairs), 0)
    for start in range(0, len(positions), _ANSWERS_AT_ONCE):
        batch = positions[start : start + _ANSWERS_AT_ONCE].tolist()
        answers = shown_answers_at(side.submission, revision, protocol, batch)
        values = {position: answer.value for position, answer in answers.items()}
        for repair, repaired in find_wrong_forms(repairs, values):
            counts[repair.fault] += len(repaired)
    return [(fault, count) for fault, count in counts.items() if count]
