"""Two submissions side by side, on whatever they have in common."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from django.db.models import QuerySet

from apps.benchmarks.queries import find_revision
from apps.boards.addresses import ComparisonAddress
from apps.boards.paging import Page, page_of
from apps.boards.provenance import declared
from apps.boards.ranking import Row
from apps.boards.snapshots import Snapshot, current, find_snapshot
from apps.submissions.models import ItemResult, Submission
from apps.submissions.queries import Viewer, answers_at, find_submission, unchanged_for
from paribus.comparison import Change, Comparison, compare
from paribus.revisions import Item
from paribus.summaries import summarise
from paribus.verdicts import Result, Verdict


@dataclass(frozen=True)
class Side:
    submission: Submission
    snapshot: Snapshot
    row: Row


@dataclass(frozen=True)
class ComparedItem:
    item: Item
    change: Change
    answers: Sequence[tuple[Any, Result]]


@dataclass(frozen=True)
class Compared:
    sides: tuple[Side, Side]
    names: tuple[str, str]
    obstacles: list[str]
    """Why they cannot be compared, or only on the unchanged items."""
    differing: list[tuple[str, str | None, str | None]]
    """Each declared condition that differs, and its two values."""
    comparison: Comparison | None = None
    items: Page[ComparedItem] = field(default_factory=lambda: Page([], 1, 1, 0))

    @property
    def reading(self) -> str | None:
        return self.comparison.reading(*self.names) if self.comparison else None


def compared(viewer: Viewer, address: ComparisonAddress, page: int | None) -> Compared:
    a, b = find_submission(viewer, address.a), find_submission(viewer, address.b)
    names = (str(a.system), str(b.system))
    if a.system == b.system:
        names = (f"{a.system}, submission {a.pk}", f"{b.system}, submission {b.pk}")
    differing = _differing(a, b)
    if a.benchmark != b.benchmark:
        obstacle = f"They are on different benchmarks: {a.benchmark} and {b.benchmark}."
        return Compared((_on_its_own(a), _on_its_own(b)), names, [obstacle], differing)

    sides = _on_one_revision(a, b, address)
    obstacles = [
        f"{name}: {it.row.reason}"
        for name, it in zip(names, sides, strict=True)
        if not it.row.standing.ranked
    ]
    revision = sides[0].snapshot.revision
    seen = [own for each in (a, b) if (own := unchanged_for(each, revision)) is not None]
    items = [each.content() for each in revision.items.all() if all(each.position in own for own in seen)]
    if not (items and _both_scored(sides)):
        return Compared(sides, names, obstacles, differing)

    if len(items) < revision.n:
        sides = (_on_only(sides[0], items), _on_only(sides[1], items))
    first, second = (
        {
            position: Verdict(verdict)
            for position, verdict in _results(side).values_list("position", "verdict")
        }
        for side in sides
    )
    comparison = compare(items, first, second)
    shown = [address.show] if address.show else ["gained", "lost"]
    listed = page_of(
        [item for change in shown for item in items if comparison.changes[item.position] == change], page
    )
    return Compared(sides, names, obstacles, differing, comparison, _with_answers(listed, sides, comparison))


def _on_its_own(submission: Submission) -> Side:
    snapshot = current(submission.revision or find_revision(submission.benchmark, None))
    return Side(submission, snapshot, snapshot.row_of(submission))


def _on_one_revision(a: Submission, b: Submission, address: ComparisonAddress) -> tuple[Side, Side]:
    """The revision asked for, unless only the later of their own has scored them both."""
    own = sorted((each.revision for each in (a, b) if each.revision), key=lambda it: (it.released, it.pk))
    snapshots = [find_snapshot(a.benchmark, address)] if address.revision or not own else []
    snapshots += [Snapshot(revision, revision.protocol, address.at) for revision in own[-1:]]
    choices = [(Side(a, each, each.row_of(a)), Side(b, each, each.row_of(b))) for each in snapshots]
    return next(filter(_both_scored, choices), choices[0])


def _on_only(side: Side, items: Sequence[Item]) -> Side:
    """So that the two scores shown are on the items that are compared."""
    results = {each.position: each.content() for each in _results(side)}
    summary, metric = summarise(items, results, side.snapshot.protocol.rules), side.row.metric
    row = replace(
        side.row, summary=summary, score=summary.metrics[metric], interval=summary.intervals[metric]
    )
    return replace(side, row=row)


def _both_scored(sides: tuple[Side, Side]) -> bool:
    return all(side.row.entry.scored for side in sides)


def _results(side: Side) -> QuerySet[ItemResult]:
    assert side.row.entry.scored
    return ItemResult.objects.filter(evaluation=side.row.entry.scored.evaluation)


def _with_answers(listed: Page[Item], sides: Sequence[Side], comparison: Comparison) -> Page[ComparedItem]:
    positions = [item.position for item in listed.rows]
    answers = [answers_at(side.submission, side.snapshot.revision, positions) for side in sides]
    results = [
        {it.position: it.content() for it in _results(side).filter(position__in=positions)} for side in sides
    ]
    rows = [
        ComparedItem(
            item,
            comparison.changes[at],
            [(own.get(at), got[at]) for own, got in zip(answers, results, strict=True)],
        )
        for item, at in zip(listed.rows, positions, strict=True)
    ]
    return Page(rows, listed.number, listed.count, listed.total)


def _differing(a: Submission, b: Submission) -> list[tuple[str, str | None, str | None]]:
    ours, theirs = dict(declared(a)), dict(declared(b))
    return [
        (name, ours.get(name), theirs.get(name))
        for name in ours | theirs
        if ours.get(name) != theirs.get(name)
    ]
