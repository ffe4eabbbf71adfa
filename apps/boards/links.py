"""Builds the links between board pages, which keep the reader's revision, time, track, slice and sort."""

from datetime import datetime

from django.http import QueryDict
from django.urls import reverse
from django.utils.http import urlencode

from apps.benchmarks.access import ANONYMOUS
from apps.benchmarks.gold_access import gold_access
from apps.benchmarks.models import Benchmark
from apps.benchmarks.queries import find_revision
from apps.boards.formatting import format_instant
from apps.boards.params import SnapshotParams
from apps.boards.queries.selection import slices_of
from apps.boards.queries.snapshots import Snapshot
from apps.boards.rules.ranking import Row

PARAMS_KEPT_ACROSS_TABS = ("track", "slice", "sort")


def row_url(row: Row, at: datetime | None = None) -> str:
    """Return the URL of the page that says where a row's score came from, as it was at the time `at`."""
    if row.entry.removed:
        return reverse("submission", args=[row.entry.submission])
    query = {}
    if row.entry.scored:
        path = reverse("evaluation", args=[row.entry.scored.evaluation])
    else:
        path = reverse("submission", args=[row.entry.submission])
        if row.revision != row.entry.made_for:
            query["revision"] = row.revision
    if at:
        query["at"] = format_instant(at)
    return f"{path}?{urlencode(query)}" if query else path


def query_for_snapshot(snapshot: Snapshot, *, permanent: bool = False) -> str:
    """Return the query string that selects a snapshot. A permanent one also fixes the time."""
    time = snapshot.instant if permanent else snapshot.at
    query = {"revision": snapshot.revision.label}
    if time or snapshot.protocol.hash != snapshot.revision.protocol_id:
        query["protocol"] = snapshot.protocol.hash[:16]
    if time:
        query["at"] = format_instant(time)
    return urlencode(query)


def query_for_tab(query: QueryDict, snapshot_query: str | None) -> str:
    """Return the query string for the links to a benchmark's other tabs.

    `snapshot_query` selects the snapshot that the page shows. A page that shows none passes on the revision,
    protocol and time of its own `query`.
    """
    names = list(PARAMS_KEPT_ACROSS_TABS)
    if not snapshot_query:
        names = [*SnapshotParams.model_fields, *names]
    kept = QueryDict(snapshot_query, mutable=True)
    for name in names:
        if value := query.get(name):
            kept[name] = value
    return f"?{kept.urlencode()}" if kept else ""


def query_for_revision(query: QueryDict, benchmark: Benchmark, label: str, *, now: bool) -> str:
    """Return the query string that shows the same page on another revision. `now` also drops the time."""
    kept = query.copy()
    kept["revision"] = label
    # A protocol and a page number belong to one revision.
    dropped = ["protocol", "page"]
    if now:
        dropped.append("at")
    if kept.get("slice") and not _can_keep_slice(benchmark, label, str(kept["slice"])):
        dropped.append("slice")
    for name in dropped:
        kept.pop(name, None)
    return f"?{kept.urlencode()}"


def _can_keep_slice(benchmark: Benchmark, label: str, name: str) -> bool:
    access = gold_access(ANONYMOUS, benchmark)
    # Slices are hidden with gold, so a link must not reveal which of them exist.
    if not access.sees_gold:
        return True
    slices = slices_of(find_revision(benchmark, label), access)
    return any(item_slice.name == name for item_slice in slices)
