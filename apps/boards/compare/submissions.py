"""Compares two submissions on the items that they share, or says why they cannot be compared."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from django.core.paginator import Page

from apps.accounts.access import Viewer
from apps.benchmarks.gold_access import gold_access
from apps.benchmarks.items.columns import items_at
from apps.boards.compare.paired_items import PairedItems, ScoredSubmission, SharedScore, paired_items
from apps.boards.params import ComparisonParams
from apps.boards.queries.item_lists.search import Positions, only_matching
from apps.boards.queries.provenance import declared_facts
from apps.boards.queries.snapshots import Snapshot, find_snapshot, protocol_at, snapshot_for_submission
from apps.boards.rules.ranking import Row
from apps.submissions.answers import ShownAnswer, shown_answers_at
from apps.submissions.corrections import as_declared_at
from apps.submissions.evaluating.results import results_of
from apps.submissions.models import Submission
from apps.submissions.queries import find_submission
from apps.web.pagination import load_rows, page_of
from paribus.benchmark.dataset import Item
from paribus.metrics.comparison import Comparison, ItemChange, p_value_text
from paribus.scoring.results import Result


@dataclass(frozen=True)
class ComparedSide:
    submission: Submission
    snapshot: Snapshot
    row: Row


Sides = tuple[ComparedSide, ComparedSide]


@dataclass(frozen=True)
class ComparedItem:
    """An item with the answer and the result of each side."""

    item: Item
    change: ItemChange | None
    """None if no answer is right or wrong."""
    answers: Sequence[tuple[ShownAnswer, Result]]


@dataclass(frozen=True)
class BoardTest:
    """A board's test of its leader against one other row, corrected for all the rows that it tests."""

    p_value: float
    comparisons: int


@dataclass(frozen=True)
class SubmissionComparison:
    sides: Sides
    names: tuple[str, str]
    obstacles: list[str]
    """Why they cannot be compared, or only on the unchanged items."""
    differing_conditions: list[tuple[str, str | None, str | None]]
    """Each declared condition that differs, and its two values."""
    notes: list[str] = field(default_factory=list)
    comparison: Comparison | None = None
    items: "Page[ComparedItem]" = field(default_factory=lambda: page_of([], None))
    board_test: BoardTest | None = None

    @property
    def lacks_value(self) -> bool:
        """Whether a side was scored, and its ranking metric has no value."""
        return any(side.row.summary and side.row.summary.n and side.row.score is None for side in self.sides)

    @property
    def tested(self) -> Comparison | None:
        """The comparison that decides who leads, which has the board's p value if one has tested the pair."""
        if self.comparison and self.board_test:
            return replace(self.comparison, p_value=self.board_test.p_value)
        return self.comparison

    @property
    def correction(self) -> str:
        """Why the board's p value is not that of the pair alone. It is empty if they read the same."""
        if not (self.comparison and self.board_test):
            return ""
        alone = self.comparison.p_text
        corrected = p_value_text(self.board_test.p_value)
        if alone == corrected:
            return ""
        return (
            f"That interval is for this pair alone, which gives {alone}. "
            f"The board tests its leader against {self.board_test.comparisons:,} systems, "
            "and among more tests a lucky lead is likelier, "
            f"so it goes by the corrected {corrected}."
        )

    @property
    def conclusion(self) -> str | None:
        """Which side leads and whether that could be luck, with the figures that decide it."""
        return f"{self.tested.conclusion(*self.names)} {self.correction}".rstrip() if self.tested else None

    @property
    def ahead(self) -> ComparedSide | None:
        """The side with the better score, if the two were compared and are not level."""
        if self.comparison is None or self.comparison.is_level:
            return None
        return self.sides[1] if self.comparison.second_is_better else self.sides[0]


def compare_submissions(viewer: Viewer, params: ComparisonParams, page: int | None) -> SubmissionComparison:
    """Return what submission `b` gains and loses against submission `a`."""
    a = find_submission(viewer, params.a)
    b = find_submission(viewer, params.b)
    gold_access(viewer, a.benchmark).require()
    gold_access(viewer, b.benchmark).require()
    if a.benchmark != b.benchmark:
        obstacle = f"They are on different benchmarks: {a.benchmark} and {b.benchmark}."
        sides = (_side(a, snapshot_for_submission(a)), _side(b, snapshot_for_submission(b)))
        return SubmissionComparison(sides, _names(sides), [obstacle], _differing_conditions(sides))

    sides = _on_one_revision(viewer, a, b, params)
    names = _names(sides)
    obstacles = [
        f"{name}: {side.row.reason}"
        for name, side in zip(names, sides, strict=True)
        if not side.row.standing.ranked
    ]
    revision = sides[0].snapshot.revision
    notes = []
    if params.revision not in (None, revision.label, revision.fingerprint):
        notes.append(f"They were not both scored on {params.revision}, so this is on {revision}.")
    without_items = SubmissionComparison(sides, names, obstacles, _differing_conditions(sides), notes)
    if not _both_scored(sides):
        return without_items
    return _with_items_compared(without_items, params, page)


def _with_items_compared(
    base: SubmissionComparison, params: ComparisonParams, page: int | None
) -> SubmissionComparison:
    """Add the paired comparison of the items whose prompt both sides saw, if there are any."""
    first, second = base.sides
    revision = first.snapshot.revision
    protocol = first.snapshot.protocol
    paired = paired_items(revision, protocol, _scored_submission(first), _scored_submission(second))
    if paired is None:
        return base
    sides = (_with_score(first, paired.scores[0]), _with_score(second, paired.scores[1]))
    positions = only_matching(_positions_to_list(paired, params.show), revision, protocol, params.q)
    return replace(
        base,
        sides=sides,
        notes=[*base.notes, *paired.notes],
        comparison=paired.comparison,
        items=load_rows(positions, page, partial(_compared_items, sides, paired.comparison)),
        board_test=_board_test(sides),
    )


def _positions_to_list(paired: PairedItems, show: ItemChange | None) -> Positions:
    changes = paired.changes
    if not paired.comparison.has_verdicts:
        return changes.positions
    if show:
        return changes.positions_with(show)
    return np.concatenate([changes.positions_with("gained"), changes.positions_with("lost")])


def _compared_items(sides: Sides, comparison: Comparison, positions: Sequence[int]) -> list[ComparedItem]:
    """Return the items at some positions, with each side's answer and result."""
    items = items_at(sides[0].snapshot.revision, positions)
    answers = [_answers_of(side, positions) for side in sides]
    results = [results_of(_scored_submission(side).evaluation, positions) for side in sides]
    compared_items = []
    for position in positions:
        answers_and_results = [
            (side_answers.get(position, ShownAnswer()), side_results[position])
            for side_answers, side_results in zip(answers, results, strict=True)
        ]
        change = comparison.changes[position] if comparison.has_verdicts else None
        compared_items.append(ComparedItem(items[position], change, answers_and_results))
    return compared_items


def _answers_of(side: ComparedSide, positions: Sequence[int]) -> dict[int, ShownAnswer]:
    return shown_answers_at(side.submission, side.snapshot.revision, side.snapshot.protocol, positions)


def _board_test(sides: Sides) -> BoardTest | None:
    """Return the board's test of this pair, which exists only if one side leads a board that ranks both."""
    snapshot = sides[0].snapshot
    track = sides[0].submission.track
    if track is None or not snapshot.has_boards:
        return None
    ranked = snapshot.tested_ranking(track).ranked
    pair = {side.submission.pk for side in sides}
    for row in ranked[1:]:
        if pair == {ranked[0].entry.submission, row.entry.submission} and row.p_against_leader is not None:
            return BoardTest(row.p_against_leader, len(ranked) - 1)
    return None


def _side(submission: Submission, snapshot: Snapshot) -> ComparedSide:
    return ComparedSide(as_declared_at(submission, snapshot.at), snapshot, snapshot.row_of(submission))


def _names(sides: Sides) -> tuple[str, str]:
    """Name the two sides. Submissions of one system are told apart by their ids."""
    a, b = (side.submission for side in sides)
    if a.system == b.system:
        return f"{a.system}, submission {a.pk}", f"{b.system}, submission {b.pk}"
    return str(a.system), str(b.system)


def _on_one_revision(viewer: Viewer, a: Submission, b: Submission, params: ComparisonParams) -> Sides:
    """Return both sides on the revision that was asked for.

    If none was, or if they were not both scored on it, this tries the later of their own revisions.
    """
    own_revisions = [submission.revision for submission in (a, b) if submission.revision]
    later = max(own_revisions, key=lambda revision: (revision.released, revision.pk), default=None)
    if later and not params.revision:
        params = params.model_copy(update={"revision": later.label})
    snapshots = [find_snapshot(viewer, a.benchmark, params)]
    if later:
        fallback = Snapshot(later, protocol_at(later, params.at), params.at, viewer)
        if fallback not in snapshots:
            snapshots.append(fallback)
    candidates = [(_side(a, snapshot), _side(b, snapshot)) for snapshot in snapshots]
    return next(filter(_both_scored, candidates), candidates[0])


def _with_score(side: ComparedSide, shared: SharedScore) -> ComparedSide:
    """Give a side its score on only the items that are compared."""
    row = replace(side.row, summary=shared.summary, score=shared.score, interval=shared.interval)
    return replace(side, row=row)


def _both_scored(sides: Sides) -> bool:
    return all(side.row.entry.scored for side in sides)


def _scored_submission(side: ComparedSide) -> ScoredSubmission:
    scored = side.row.entry.scored
    assert scored
    return ScoredSubmission(scored.evaluation, scored.scored_at, side.submission)


def _differing_conditions(sides: Sides) -> list[tuple[str, str | None, str | None]]:
    first = dict(declared_facts(sides[0].submission))
    second = dict(declared_facts(sides[1].submission))
    return [
        (name, first.get(name), second.get(name))
        for name in first | second
        if first.get(name) != second.get(name)
    ]
