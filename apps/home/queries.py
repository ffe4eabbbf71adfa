"""The queries behind the home page: each benchmark's leaders, recent activity, and the search."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from apps.benchmarks.access import ANONYMOUS
from apps.benchmarks.models import Benchmark, Revision, Track
from apps.benchmarks.queries import find_revision
from apps.boards.queries.snapshots import Snapshot, current_snapshot
from apps.boards.rules.lead import Lead
from apps.boards.rules.ranking import Row
from apps.submissions.models import System
from apps.submissions.queries import submissions_visible_to
from apps.suites.queries import SuiteListing, list_suites
from paribus.values import fold

_MAX_ACTIVITIES = 8


@dataclass(frozen=True)
class BenchmarkCard:
    benchmark: Benchmark
    snapshot: Snapshot
    """Its newest revision, as anyone sees it."""
    leads: list[tuple[Track, Lead]]
    """Each track in which something is ranked."""


@dataclass(frozen=True)
class Activity:
    """The publication of a row that is on a board now or, with no row, of a revision."""

    at: datetime
    benchmark: Benchmark
    revision: str
    row: Row | None = None


def benchmark_cards(query: str | None) -> list[BenchmarkCard]:
    """Return a card for each benchmark, or for those that have all the words of a search."""
    cards = []
    for benchmark in Benchmark.objects.order_by("title"):
        if _has_words(query, benchmark.title, benchmark.slug, benchmark.description):
            snapshot = current_snapshot(find_revision(benchmark, None))
            leads = [(track, lead) for track in snapshot.tracks if (lead := snapshot.lead(track))]
            cards.append(BenchmarkCard(benchmark, snapshot, leads))
    return cards


def matching_suites(query: str | None) -> list[SuiteListing]:
    return [
        listing
        for listing in list_suites()
        if _has_words(query, listing.suite.title, listing.suite.slug, listing.suite.description)
    ]


def recent_activity(cards: Sequence[BenchmarkCard]) -> list[Activity]:
    """Return the latest publications, newest first."""
    revisions = Revision.objects.select_related("benchmark").order_by("-added_at")[:_MAX_ACTIVITIES]
    activities = [Activity(revision.added_at, revision.benchmark, revision.label) for revision in revisions]
    for card in cards:
        for row in heapq.nlargest(_MAX_ACTIVITIES, card.snapshot.rows, key=_published_at):
            activities.append(Activity(_published_at(row), card.benchmark, row.revision, row))
    return heapq.nlargest(_MAX_ACTIVITIES, activities, key=lambda activity: activity.at)


def _published_at(row: Row) -> datetime:
    return row.entry.published_at or row.entry.uploaded_at


def public_systems(query: str) -> list[System]:
    """Return the systems that have published something and that have all the words of a search."""
    public = System.objects.filter(pk__in=submissions_visible_to(ANONYMOUS).values("system"))
    # SQLite ignores case only in ASCII, so the words are matched here.
    return [
        system
        for system in public.select_related("owner").order_by("name", "id")
        if _has_words(query, system.name, system.owner.username, system.affiliation)
    ]


def _has_words(query: str | None, *texts: str) -> bool:
    """Return whether each word of a search is somewhere in the texts. An empty search matches all."""
    searched = fold(" ".join(texts))
    return all(word in searched for word in fold(query or "").split())
