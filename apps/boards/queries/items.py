"""The queries behind the item pages: how many systems solve each item, and what each one answered."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.core.paginator import Page

from apps.benchmarks.execution import positions_of
from apps.benchmarks.models import GoldResult, Pairing, StoredItem
from apps.benchmarks.validity import only_valid
from apps.boards.params import ItemsParams
from apps.boards.queries.snapshots import Snapshot
from apps.boards.rules.item_search import search
from apps.boards.rules.ranking import Row
from apps.defects.models import Defect
from apps.submissions.answers import ShownAnswer, shown_answers_to_item
from apps.submissions.evaluating.outcomes import ItemOutcomeCounts, outcome_of
from apps.submissions.evaluating.results import results_on_item
from apps.submissions.queries import find_evaluation
from apps.web.errors import NotFound
from apps.web.pagination import page_of, replace_rows
from paribus.benchmark.dataset import Item
from paribus.errors import Refusal
from paribus.scoring.results import Excerpt, Result
from paribus.values import to_text


@dataclass(frozen=True)
class ItemStats:
    """How the systems did on one item. It counts those ranked in any track, apart from flagged copies."""

    item: Item
    question: str
    systems: int
    solved: int
    """How many are correct in every run."""
    solved_in_some_runs: int
    gold_fails: bool
    agreeing: int
    """The largest number of systems that give the same wrong answer."""

    @property
    def solve_rate(self) -> float | None:
        return 100 * self.solved / self.systems if self.systems else None

    @property
    def unsolved(self) -> bool:
        return self.systems > 0 and not (self.solved or self.solved_in_some_runs)

    @property
    def agreed(self) -> bool:
        """Whether most systems give the same wrong answer, which is often a sign that gold is wrong."""
        return self.agreeing > 1 and 2 * self.agreeing > self.systems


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


def item_stats(snapshot: Snapshot) -> list[ItemStats]:
    """Return the statistics of every item, hardest first.

    A viewer who may not see gold gets the prompts alone, as if no system were ranked.
    So does everyone where no answer is right or wrong.
    """
    counts_by_position = {}
    if snapshot.access.sees_gold and snapshot.has_verdicts:
        positions = positions_of(snapshot.revision)
        counts_by_position = dict(zip(positions, snapshot.ranked_entries.outcome_counts, strict=True))
    all_stats = [
        _stats_of(snapshot, item, counts_by_position.get(item.position, ItemOutcomeCounts()))
        for item in snapshot.revision.items.all()
    ]
    return sorted(all_stats, key=lambda stats: (stats.solved, -stats.agreeing))


def filter_items(all_stats: list[ItemStats], params: ItemsParams) -> list[ItemStats]:
    """Return the items that match the search `q` and the filter `show`."""
    matches = all_stats
    if params.q:
        matches = search(matches, params.q, lambda stats: stats.item.id, lambda stats: stats.question)
    if params.show == "unsolved":
        return [stats for stats in matches if stats.unsolved]
    if params.show == "agreed":
        return [stats for stats in matches if stats.agreed]
    return matches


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
        return ItemDetail(_stats_of(snapshot, item, ItemOutcomeCounts()), answers=page_of([], page))

    item_index = positions_of(snapshot.revision).index(position)
    rows = page_of(_rows_to_list(snapshot, first_evaluation), page)
    runs = only_valid(snapshot.revision.gold_runs.filter(protocol=snapshot.protocol), snapshot.at)
    gold = GoldResult.objects.filter(run__in=runs, position=position).defer("data").order_by("run").last()
    counts = (
        snapshot.ranked_entries.outcome_counts[item_index] if snapshot.has_verdicts else ItemOutcomeCounts()
    )
    return ItemDetail(
        stats=_stats_of(snapshot, item, counts),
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


def _stats_of(snapshot: Snapshot, item: StoredItem, counts: ItemOutcomeCounts) -> ItemStats:
    question, *_ = snapshot.protocol.item_format.prompt_parts(item.prompt).values()
    return ItemStats(
        item=snapshot.access.item(item.content()),
        question=question,
        systems=counts.systems,
        solved=counts.solved,
        solved_in_some_runs=counts.solved_in_some_runs,
        gold_fails=counts.gold_fails,
        agreeing=counts.agreeing,
    )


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
