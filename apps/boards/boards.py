"""A board as an address asks for it. Its page, its API reply and its exports all start here."""

from dataclasses import dataclass

from apps.accounts.access import Viewer
from apps.benchmarks.access import check_sees_gold
from apps.benchmarks.models import Benchmark, Track
from apps.benchmarks.queries import Unknown, find_track
from apps.boards.addresses import BoardAddress
from apps.boards.paging import Page, page_of
from apps.boards.ranking import Ranking, Row
from apps.boards.selection import Slice, find_slice, select
from apps.boards.snapshots import Snapshot, find_snapshot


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

    @property
    def top(self) -> Row | None:
        """The leader, or else the highest claim."""
        return next((row for row in self.whole.rows if row.rank or row.would_place), None)

    @property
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
