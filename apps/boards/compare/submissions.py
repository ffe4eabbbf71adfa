"""Compares two submissions on the items that they share, or says why they cannot be compared."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from django.core.paginator import Page

from apps.accounts.access import Viewer
from apps.benchmarks.execution import positions_of
from apps.benchmarks.gold_access import gold_access
from apps.benchmarks.queries import dataset_of
from apps.boards.params import ComparisonParams
from apps.boards.queries.provenance import declared_facts
from apps.boards.queries.snapshots import Snapshot, find_snapshot, protocol_at, snapshot_for_submission
from apps.boards.rules.ranking import Row
from apps.submissions.answers import ShownAnswer, shown_answers_at
from apps.submissions.corrections import as_declared_at
from apps.submissions.evaluating.results import results_of
from apps.submissions.models import Submission
from apps.submissions.queries import find_submission, positions_unchanged_since
from apps.web.pagination import page_of, replace_rows
from paribus.benchmark.dataset import Item
from paribus.kinds.registry import repairs_of
from paribus.metrics.comparison import Comparison, ItemChange, compare
from paribus.metrics.scored_items import ScoredItems
from paribus.predictions.format_hints import find_wrong_forms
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
        alone = f"{self.comparison.p_value:.3g}"
        corrected = f"{self.board_test.p_value:.3g}"
        if alone == corrected:
            return ""
        return (
            f"That interval is for this pair alone, which gives p = {alone}. "
            f"The board tests its leader against {self.board_test.comparisons:,} systems, "
            "and among more tests a lucky lead is likelier, "
            f"so it goes by the corrected p = {corrected}."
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
    return _with_items_compared(without_items, params.show, page)


def _with_items_compared(
    base: SubmissionComparison, show: ItemChange | None, page: int | None
) -> SubmissionComparison:
    """Add the paired comparison of the items whose prompt both sides saw, if there are any."""
    positions = _positions_seen_by_both(base.sides)
    first = _scored_items(base.sides[0]).rankable_subset(positions)
    second = _scored_items(base.sides[1]).rankable_subset(positions)
    metric = base.sides[0].snapshot.board_context.ranking_metric
    if not (first.items and first.measure(metric).has_value and second.measure(metric).has_value):
        return base
    comparison = compare(first, second)
    sides = (_with_score_on(base.sides[0], first), _with_score_on(base.sides[1], second))
    items = list(first.items)
    if comparison.has_verdicts:
        changes_to_list = [show] if show else ["gained", "lost"]
        items = [
            item
            for change in changes_to_list
            for item in items
            if comparison.changes[item.position] == change
        ]
    return replace(
        base,
        sides=sides,
        notes=[*base.notes, *_notes_on_items(sides, comparison)],
        comparison=comparison,
        items=_with_answers(page_of(items, page), sides, comparison),
        board_test=_board_test(sides),
    )


def _positions_seen_by_both(sides: Sides) -> set[int]:
    revision = sides[0].snapshot.revision
    positions = set(positions_of(revision))
    for side in sides:
        unchanged = positions_unchanged_since(side.submission.revision_id, revision)
        if unchanged is not None:
            positions.intersection_update(unchanged)
    return positions


def _notes_on_items(sides: Sides, comparison: Comparison) -> list[str]:
    """Explain how several runs are counted, and point out changes that come from an answer's format."""
    notes = []
    if comparison.has_verdicts and any(side.row.summary and side.row.summary.runs > 1 for side in sides):
        notes.append(comparison.runs_note)
    repairs = repairs_of(sides[0].snapshot.protocol.rules)
    if not repairs:
        return notes
    # A failed on the items that B gained, and B failed on those that it lost.
    for change, letter, side in (("gained", "A", sides[0]), ("lost", "B", sides[1])):
        positions = [position for position, found in comparison.changes.items() if found == change]
        failed_answers = {position: answer.value for position, answer in _answers_of(side, positions).items()}
        for repair, repaired in find_wrong_forms(repairs, failed_answers):
            notes.append(f"On {len(repaired):,} of the {change} items, {letter}'s answer is {repair.fault}.")
    return notes


def _with_answers(items: "Page[Item]", sides: Sides, comparison: Comparison) -> "Page[ComparedItem]":
    """Add each side's answer and result to a page of items."""
    positions = [item.position for item in items]
    answers = [_answers_of(side, positions) for side in sides]
    results = [results_of(_evaluation_id(side), positions) for side in sides]
    compared_items = []
    for item in items:
        answers_and_results = [
            (side_answers.get(item.position, ShownAnswer()), side_results[item.position])
            for side_answers, side_results in zip(answers, results, strict=True)
        ]
        change = comparison.changes[item.position] if comparison.has_verdicts else None
        compared_items.append(ComparedItem(item, change, answers_and_results))
    return replace_rows(items, compared_items)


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


def _with_score_on(side: ComparedSide, scored: ScoredItems) -> ComparedSide:
    """Give a side its score on only the items that are compared."""
    measurement = scored.measure(side.snapshot.board_context.ranking_metric)
    row = replace(
        side.row, summary=scored.summary(), score=measurement.value, interval=measurement.interval()
    )
    return replace(side, row=row)


def _scored_items(side: ComparedSide) -> ScoredItems:
    items = dataset_of(side.snapshot.revision).items
    return ScoredItems(items, results_of(_evaluation_id(side)), side.snapshot.protocol.rules)


def _both_scored(sides: Sides) -> bool:
    return all(side.row.entry.scored for side in sides)


def _evaluation_id(side: ComparedSide) -> int:
    assert side.row.entry.scored
    return side.row.entry.scored.evaluation


def _differing_conditions(sides: Sides) -> list[tuple[str, str | None, str | None]]:
    first = dict(declared_facts(sides[0].submission))
    second = dict(declared_facts(sides[1].submission))
    return [
        (name, first.get(name), second.get(name))
        for name in first | second
        if first.get(name) != second.get(name)
    ]
