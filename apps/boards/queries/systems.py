"""The queries behind a system's page and "My submissions": where a system and its entries stand."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from apps.accounts.access import Viewer
from apps.accounts.models import User
from apps.benchmarks.models import Benchmark, Revision
from apps.boards.queries.own_submissions import with_board_rows
from apps.boards.queries.snapshots import Snapshot, current_snapshot
from apps.boards.rules.ranking import Row
from apps.submissions.models import Submission, System
from apps.submissions.queries import submissions_visible_to
from apps.submissions.systems import systems_of
from apps.web.errors import NotFound


@dataclass(frozen=True)
class BoardPlace:
    """A system's row on one board."""

    snapshot: Snapshot
    track: str
    row: Row

    @property
    def ranked_count(self) -> int:
        return len(self.snapshot.rankings[self.track].ranked)


@dataclass(frozen=True)
class ListedSubmission:
    submission: Submission
    row: Row
    """Its row on the revision that it was made for, whether or not a board shows it."""
    places: list[BoardPlace]
    """The boards that show it as its system's row, newest first."""
    shown_instead: Row | None
    """The system's row on the submission's own board, if that is another submission."""


def find_system(viewer: Viewer, number: int) -> System:
    """Return a system that the viewer owns or can see a submission of. Any other might as well not exist."""
    system = System.objects.select_related("owner").filter(pk=number).first()
    if system is None or not (is_own_system(viewer, system) or submissions_of(viewer, system).exists()):
        raise NotFound(f"There is no system {number}, or it has nothing public.")
    return system


def is_own_system(viewer: Viewer, system: System) -> bool:
    return isinstance(viewer, User) and systems_of(viewer).contains(system)


def submissions_of(viewer: Viewer, system: System) -> QuerySet[Submission]:
    return submissions_visible_to(viewer).filter(system=system)


def standings_of(system: System) -> list[BoardPlace]:
    """Return a system's rows on the newest revision of each benchmark that lists it.

    Where it has no rank there, its rows on the last revision that does rank it are added.
    """
    places = []
    submissions = Submission.objects.filter(system=system)
    for benchmark in Benchmark.objects.filter(pk__in=submissions.values("benchmark")).order_by("title"):
        newest, *earlier = (_places_on(snapshot, system) for snapshot in _snapshots_of(benchmark))
        places += newest
        if not any(place.row.rank for place in newest):
            ranked = ([place for place in on_revision if place.row.rank] for on_revision in earlier)
            places += next(filter(None, ranked), [])
    return places


def listed_submissions(submissions: Sequence[Submission]) -> list[ListedSubmission]:
    """Return each submission with the boards that it is on."""
    snapshots = {
        benchmark: _snapshots_of(benchmark)
        for benchmark in {submission.benchmark for submission in submissions}
    }
    listed = []
    for submission, row in with_board_rows(submissions):
        system_places = [
            place
            for snapshot in snapshots[submission.benchmark]
            for place in _places_on(snapshot, submission.system)
        ]
        places = [place for place in system_places if place.row.entry.submission == submission.pk]
        on_own_board = (
            place.row
            for place in system_places
            if (place.row.revision, place.track) == (row.revision, row.entry.track)
        )
        shown_instead = next(
            (other for other in on_own_board if other.entry.submission != submission.pk), None
        )
        # An unranked row is listed on every revision, but is news only on its own.
        places = [place for place in places if place.row.rank or place.row.revision == row.revision]
        listed.append(ListedSubmission(submission, row, places, shown_instead))
    return listed


def _snapshots_of(benchmark: Benchmark) -> list[Snapshot]:
    """Return the current snapshot of each revision, with the newest valid one first."""
    revisions: QuerySet[Revision] = benchmark.revisions.select_related("protocol").reverse()
    return sorted(map(current_snapshot, revisions), key=lambda snapshot: snapshot.invalidation is not None)


def _places_on(snapshot: Snapshot, system: System) -> list[BoardPlace]:
    """Return a system's row in each track. A claim that names no track is on every board, and counts once."""
    places: dict[int, BoardPlace] = {}
    for track, ranking in snapshot.rankings.items():
        if row := ranking.row_of(system.name, system.owner.username):
            places.setdefault(row.entry.submission, BoardPlace(snapshot, track, row))
    return list(places.values())
