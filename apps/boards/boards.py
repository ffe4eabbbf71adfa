"""A board as an address asks for it. Its page, its API reply and its exports all start here."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from apps.accounts.access import Viewer
from apps.benchmarks.access import check_sees_gold
from apps.benchmarks.models import Benchmark, Track
from apps.benchmarks.queries import Unknown, find_track
from apps.benchmarks.validity import valid
from apps.boards.addresses import BoardAddress
from apps.boards.paging import Page, page_of
from apps.boards.ranking import Ranking, Row
from apps.boards.selection import Slice, find_slice, select
from apps.boards.snapshots import Snapshot, find_snapshot
from apps.jobs.models import Job


@dataclass(frozen=True)
class Board:
    """A revision, a protocol and a track: the only place where ranks exist."""

    benchmark: Benchmark
    snapshot: Snapshot
    track: Track
    whole: Ranking
    slices: list[Slice]
    slice: Slice | None
    page: Page[Row]

    @cached_property
    def secondary_headings(self) -> dict[str, str]:
        """Of the other metrics that some row has."""
        setting = self.snapshot.setting
        return {
            name: it
            for name, it in setting.headings.items()
            if name in self.whole.metrics and name != setting.primary_metric
        }

    @cached_property
    def has_format_losses(self) -> bool:
        return any(
            "format" in row.entry.scored.tallies.get("losses", ()) for row in self.ranked if row.entry.scored
        )

    @cached_property
    def baselines(self) -> list[dict[str, Any]]:
        """They say what gold is like, so they are hidden with it."""
        snapshot = self.snapshot
        runs = snapshot.revision.gold_runs.filter(protocol=snapshot.protocol, job__state=Job.State.DONE)
        run = valid(runs, snapshot.at).order_by("id").first() if snapshot.detailed else None
        return run.baselines if run else []

    @property
    def top(self) -> Row | None:
        """The leader, or else the highest claim."""
        return next((row for row in self.whole.rows if row.rank or row.would_place), None)

    @cached_property
    def ranked(self) -> list[Row]:
        return [row for row in self.page.rows if row.rank]

    @property
    def unranked(self) -> list[Row]:
        return [row for row in self.page.rows if not row.rank]


def find_board(viewer: Viewer, benchmark: Benchmark, address: BoardAddress, page: int | None) -> Board:
    snapshot, track = find_snapshot(viewer, benchmark, address), find_track(benchmark, address.track)
    if not snapshot.adopted:
        raise Unknown(
            f"{snapshot.revision} has no boards under {snapshot.protocol.hash[:12]}, "
            "which has never been its protocol."
        )
    if address.slice:
        check_sees_gold(viewer, benchmark)
    slices = [Slice(*each) for each in snapshot.revision.slices if snapshot.detailed]
    whole, among = snapshot.board(track), find_slice(slices, address.slice)
    selected = select(whole, address, address.sort, snapshot.setting, among)
    return Board(benchmark, snapshot, track, whole, slices, among, page_of(selected.rows, page))
