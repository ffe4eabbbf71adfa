"""The queries behind the item pages: how many systems solve each item, and what each one answered."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from django.core.paginator import Page

from apps.benchmarks.items.columns import items_at, positions_of
from apps.benchmarks.models import GoldResult, Pairing
from apps.benchmarks.validity import only_valid
from apps.boards.params import ItemsParams
from apps.boards.queries.item_lists.search import positions_matching
from apps.boards.queries.snapshots import Snapshot
from apps.boards.rules.item_difficulty import ItemDifficulty, is_agreed, is_unsolved
from apps.boards.rules.ranking import Row
from apps.defects.models import Defect
from apps.submissions.answers import ShownAnswer, shown_answers_to_item
from apps.submissions.evaluating.outcomes import ItemOutcomeCounts, outcome_columns, outcome_of
from apps.submissions.evaluating.results import results_on_item
from apps.submissions.queries import find_evaluation
from apps.web.errors import NotFound
from apps.web.pagination import load_rows, page_of, replace_rows
from paribus.benchmark.dataset import Item
from paribus.errors import Refusal
from paribus.scoring.results import Excerpt, Result
from paribus.values import to_text


@dataclass(frozen=True)
class ItemStats:
    """How the systems did on one item. It counts those ranked in any track, apart from flagged copies."""

    item: Item
    question: str
    counts: ItemOutcomeCounts

    @property
    def systems(self) -> int:
        return self.counts.systems

    @property
    def solved(self) -> int:
        """How many are correct in every run."""
        return self.counts.solved

    @property
    def solved_in_some_runs(self) -> int:
        return self.counts.solved_in_some_runs

    @property
    def gold_fails(self) -> bool:
        return self.counts.gold_fails

    @property
    def agreeing(self) -> int:
        """The largest number of systems that give the same wrong answer."""
        return self.counts.agreeing

    @property
    def solve_rate(self) -> float | None:
        return 100 * self.solved / self.systems if self.systems else None

    @property
    def unsolved(self) -> bool:
        return bool(is_unsolved(self.counts))

    @property
    def agreed(self) -> bool:
        """Whether most systems give the same wrong answer, which is often a sign that gold is wrong."""
        return bool(is_agreed(self.counts))


@dataclass(frozen=True)
class SystemAnswer:
    """What one system answered on one item, and how that was scored."""

    row: Row
    answer: ShownAnswer
    result: Result
    saw_this_prompt: bool

    @property
    def outcome(self) -> int:
        """A number that is equal for two wrong answers that agree."""
        return outcome_of(self.result)


@dataclass(frozen=True)
class ItemDetail:
    """All that one item's page shows. For a viewer who may not see gold, it has only the prompt."""

    stats: ItemStats
    answers: "Page[SystemAnswer]"
    gold_excerpts: list[Excerpt] = field(default_factory=list)
    gold_error: str = ""
    commonest_wrong_outcomes: frozenset[int] = frozenset()
    """The outcome of the commonest wrong answer, or several outcomes if they tie."""


class ProposedCorrection(NamedTuple):
    """An item, and the gold that a defect's report proposes for it."""

    item: Item
    gold: Any


def item_difficulty(snapshot: Snapshot) -> ItemDifficulty:
    """Return how the systems did on every item.

    A viewer who may not see gold gets it as if no system were ranked.
    So does everyone where no answer is right or wrong.
    """
    if snapshot.access.sees_gold and snapshot.has_verdicts:
        return snapshot.ranked_entries.item_difficulty
    return ItemDifficulty(outcome_columns([], snapshot.revision.n))


def list_items(snapshot: Snapshot, params: ItemsParams, page: int | None) -> "Page[ItemStats]":
    """Return a page of the items that match the search `q` and the filter `show`, hardest first."""
    revision = snapshot.revision
    positions = positions_of(revision)
    difficulty = item_difficulty(snapshot)
    if params.show == "unsolved":
        indexes = difficulty.unsolved
    elif params.show == "agreed":
        indexes = difficulty.agreed
    else:
        indexes = difficulty.hardest_first
    if params.q:
        matches = np.isin(positions, positions_matching(revision, snapshot.protocol, params.q))
        indexes = indexes[matches[indexes]]

    def load(page_indexes: list[int]) -> list[ItemStats]:
        items = items_at(revision, [positions[index] for index in page_indexes])
        return [
            _stats_of(snapshot, items[positions[index]], difficulty.counts.at(index))
            for index in page_indexes
        ]

    return load_rows(indexes, page, load)


def item_detail(
    snapshot: Snapshot, position: int, first_evaluation: int | None, page: int | None
) -> ItemDetail:
    """Return one item with the answers of the scored rows of every track.

    `first_evaluation` is the id of an evaluation to list first, whether or not a board shows it.
    """
    item = snapshot.revision.items.filter(position=position).first()
    if item is None:
        raise NotFound(
            f"{snapshot.revision} scores no item at position {position}. To find an id, search its items."
        )
    if not snapshot.access.sees_gold:
        return ItemDetail(_stats_of(snapshot, item.content(), ItemOutcomeCounts()), answers=page_of([], page))

    item_index = bisect_left(positions_of(snapshot.revision), position)
    rows = page_of(_rows_to_list(snapshot, first_evaluation), page)
    runs = only_valid(snapshot.revision.gold_runs.filter(protocol=snapshot.protocol), snapshot.at)
    gold = GoldResult.objects.filter(run__in=runs, position=position).order_by("run").last()
    counts = (
        snapshot.ranked_entries.outcome_counts_at(item_index)
        if snapshot.has_verdicts
        else ItemOutcomeCounts()
    )
    return ItemDetail(
        stats=_stats_of(snapshot, item.content(), counts),
        answers=replace_rows(rows, _system_answers(snapshot, position, list(rows))),
        gold_excerpts=gold.excerpts if gold else [],
        gold_error=gold.error if gold else "",
        commonest_wrong_outcomes=counts.commonest_wrong,
    )


def proposed_correction(defect: Defect, positions: Sequence[int]) -> ProposedCorrection | None:
    """Return a defect's proposal, if it is about one item and can be read as that item's gold."""
    if len(positions) != 1 or len(defect.names) != 1:
        return None
    item = defect.revision.items.get(position=positions[0]).content()
    try:
        gold = defect.revision.protocol.item_format.parse_gold(to_text(defect.proposed_gold), item)
    except Refusal:
        return None
    return ProposedCorrection(item, gold)


def _stats_of(snapshot: Snapshot, item: Item, counts: ItemOutcomeCounts) -> ItemStats:
    question, *_ = snapshot.protocol.item_format.prompt_parts(item.prompt).values()
    return ItemStats(snapshot.access.item(item), question, counts)


def _rows_to_list(snapshot: Snapshot, first_evaluation: int | None) -> list[Row]:
    rows = snapshot.ranked_entries.scored_rows
    if not first_evaluation:
        return rows
    evaluation = find_evaluation(snapshot.viewer, first_evaluation)
    if (evaluation.revision, evaluation.protocol) != (snapshot.revision, snapshot.protocol):
        raise NotFound(f"Evaluation {first_evaluation} is not on this revision and protocol.")
    others = (row for row in rows if row.entry.submission != evaluation.submission_id)
    return [snapshot.row_of(evaluation.submission, evaluation), *others]


def _system_answers(snapshot: Snapshot, position: int, rows: list[Row]) -> list[SystemAnswer]:
    """Return each row's answer to one item."""
    # An answer is stored at the item's position in the revision that its submission was made for.
    positions = {snapshot.revision.pk: position}
    revisions_with_same_prompt = {snapshot.revision.label}
    for pairing in Pairing.objects.filter(target=snapshot.revision).select_related("source"):
        if (source_position := dict(pairing.positions).get(position)) is not None:
            positions[pairing.source_id] = source_position
        if position in pairing.unchanged:
            revisions_with_same_prompt.add(pairing.source.label)
    evaluations = {row.entry.submission: row.entry.scored.evaluation for row in rows if row.entry.scored}
    answers = shown_answers_to_item(evaluations, positions, snapshot.protocol)
    results = results_on_item(evaluations.values(), position)
    return [
        SystemAnswer(
            row=row,
            answer=answers.get(row.entry.submission, ShownAnswer()),
            result=results[evaluations[row.entry.submission]],
            saw_this_prompt=row.entry.made_for in revisions_with_same_prompt,
        )
        for row in rows
    ]
