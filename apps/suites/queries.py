"""Read-only lookups of suites and their boards. The `find_` functions raise `NotFound`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from django.core.paginator import Page

from apps.accounts.access import Viewer
from apps.benchmarks.access import ANONYMOUS
from apps.benchmarks.models import Benchmark
from apps.boards.params import ParameterRefusal
from apps.suites.board import SuiteBoard, board_of
from apps.suites.models import Suite, SuitePart, SuiteRevision
from apps.suites.params import SuiteParams
from apps.suites.rules import SuiteRow
from apps.web.errors import NotFound
from apps.web.pagination import page_of
from paribus.errors import quoted, quoted_list


@dataclass(frozen=True)
class SuiteListing:
    """A suite in a list, with its newest revision and its leader."""

    suite: Suite
    revision: SuiteRevision
    board: SuiteBoard
    """The board of the first track that has a leader, or else of the first track."""

    @property
    def leader(self) -> SuiteRow | None:
        """The first ranked row. It has no interval; `board.ranked` has the rows with theirs."""
        return next(iter(self.board.ranked_without_figures), None)

    @property
    def leader_score(self) -> str:
        score = self.leader.score if self.leader else None
        return "n/a" if score is None else self.board.scale.format(score)

    @property
    def ranked_count(self) -> int:
        return len(self.board.ranked_without_figures)

    @property
    def joint_leader_count(self) -> int:
        """How many other systems have exactly the leader's score."""
        return sum(row.rank == 1 for row in self.board.ranked_without_figures[1:])


def list_suites(viewer: Viewer = ANONYMOUS) -> list[SuiteListing]:
    """Return every suite, by title, with its newest revision and its leader. Nothing is resampled."""
    newest = {revision.suite_id: revision for revision in SuiteRevision.objects.select_related("suite")}
    listings = [_listing(viewer, revision) for revision in newest.values()]
    return sorted(listings, key=lambda listing: listing.suite.title.casefold())


def _listing(viewer: Viewer, revision: SuiteRevision) -> SuiteListing:
    first = board_of(viewer, revision)
    boards = (replace(first, track=track) for track in first.tracks)
    board = next((board for board in boards if board.ranked_without_figures), first)
    return SuiteListing(revision.suite, revision, board)


def suites_containing(benchmark: Benchmark) -> list[SuiteRevision]:
    """Return the newest revision that has a benchmark as a part, of each suite that has one, by title."""
    parts = SuitePart.objects.filter(revision__benchmark=benchmark)
    revisions = SuiteRevision.objects.filter(pk__in=parts.values("suite_revision")).select_related("suite")
    newest = {revision.suite_id: revision for revision in revisions}
    return sorted(newest.values(), key=lambda revision: revision.suite.title.casefold())


def find_suite(slug: str) -> Suite:
    suite = Suite.objects.filter(slug=slug).first()
    if suite is None:
        slugs = list(Suite.objects.order_by("slug").values_list("slug", flat=True))
        raise NotFound(f"There is no suite {quoted(slug)}. This site has {quoted_list(slugs, 10) or 'none'}.")
    return suite


def find_suite_revision(suite: Suite, label: str | None, at: datetime | None = None) -> SuiteRevision:
    """Return the revision with a label. With no label, return the one that is newest, now or at a time."""
    revisions: list[SuiteRevision] = list(suite.revisions.all())
    if not label:
        # A link to a past time must not move on to a revision that came since.
        added = [revision for revision in revisions if at is None or revision.added_at <= at]
        return added[-1] if added else min(revisions, key=lambda revision: revision.pk)
    for revision in revisions:
        if revision.label == label:
            return revision
    raise NotFound(f"{suite.slug} has no revision {quoted(label)}. It has {quoted_list(revisions, 10)}.")


def find_suite_board(viewer: Viewer, slug: str, params: SuiteParams) -> SuiteBoard:
    revision = find_suite_revision(find_suite(slug), params.revision, params.at)
    return board_of(viewer, revision, params.track, params.at)


def page_of_rows(board: SuiteBoard, sort: str | None, number: int | None) -> "Page[SuiteRow]":
    """Return a page of the ranked rows and then the unranked, or with no number, all of them."""
    return page_of([*_sorted(board, board.ranked, sort), *_sorted(board, board.unranked, sort)], number)


def _sorted(board: SuiteBoard, rows: Sequence[SuiteRow], sort: str | None) -> Sequence[SuiteRow]:
    """Sort rows, which changes no rank."""
    if sort in (None, "rank"):
        return rows
    if sort == "system":
        return sorted(rows, key=lambda row: row.entry.name.casefold())
    columns = [f"part:{part.slug}" for part in board.parts]
    if sort not in columns:
        choices = ", ".join(["rank", "system", *columns])
        raise ParameterRefusal(
            f"sort must be one of {choices}, not {quoted(sort)}.", {"sort": f"Choose one of {choices}."}
        )
    position = columns.index(sort)

    def best_first(row: SuiteRow) -> float:
        score = row.parts[position].score
        return math.inf if score is None else board.parts[position].metric.sort_key(score)

    return sorted(rows, key=best_first)
