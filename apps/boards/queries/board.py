"""Finds the board that a query string asks for. Its page, its API reply and its exports all start here."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.core.paginator import Page

from apps.accounts.access import Viewer
from apps.benchmarks.models import Benchmark, Track
from apps.benchmarks.queries import find_track
from apps.boards.declared_amounts import DECLARED_AMOUNTS, DeclaredAmount
from apps.boards.params import BoardParams
from apps.boards.queries.selection import Slice, filter_and_sort, find_slice, slices_of
from apps.boards.queries.snapshots import Snapshot, find_snapshot
from apps.boards.rules.lead import Lead
from apps.boards.rules.ranking import Ranking, Row
from apps.boards.rules.standing import Standing
from apps.web.errors import NotFound
from apps.web.pagination import page_of
from paribus.metrics.base import Metric


@dataclass(frozen=True)
class Board:
    """The ranking of one revision, protocol and track, and the page of its rows that was asked for."""

    benchmark: Benchmark
    snapshot: Snapshot
    track: Track
    full_ranking: Ranking
    """All the board's rows, before filtering, sorting and paging."""
    slices: list[Slice]
    slice: Slice | None
    page: "Page[Row]"

    @cached_property
    def secondary_metrics(self) -> list[Metric]:
        """The metrics that do not rank and that some row has."""
        board_context = self.snapshot.board_context
        return [
            metric
            for name, metric in board_context.metrics.items()
            if name in self.full_ranking.metrics and name != board_context.primary_metric
        ]

    @cached_property
    def declared_amounts(self) -> list[DeclaredAmount]:
        """Those of cost, time and size that some ranked row declares."""
        rows = self.full_ranking.ranked
        # A benchmark's own metric may have one of their names, and then has its place in the table.
        amounts = [
            amount for amount in DECLARED_AMOUNTS if amount.name not in self.snapshot.board_context.metrics
        ]
        return [amount for amount in amounts if any(amount.of(row) is not None for row in rows)]

    @cached_property
    def has_repeated_attempts(self) -> bool:
        return any(row.attempts > 1 for row in self.full_ranking.ranked)

    @cached_property
    def lead(self) -> Lead | None:
        return self.snapshot.lead(self.track)

    @property
    def standings(self) -> list[Standing]:
        """The standings of this page's ranked rows."""
        return [standing for standing in Standing if any(row.standing is standing for row in self.ranked)]

    @cached_property
    def invalidated_since(self) -> int:
        """How many evaluations on this board, if it is a past one, are invalid now."""
        return self.snapshot.count_invalidated_since(self.full_ranking.rows)

    @property
    def other_tracks_with_rows(self) -> list[tuple[str, int]]:
        """The name of each other track that has rows of its own, and how many it has."""
        # A claim with no track is listed on every board, so it belongs to none.
        row_counts = Counter(row.entry.track for row in self.snapshot.rows)
        names = [track.name for track in self.snapshot.tracks if track != self.track]
        return [(name, row_counts[name]) for name in names if row_counts[name]]

    @cached_property
    def has_format_losses(self) -> bool:
        """Whether any ranked row on this page lost points for answers in the wrong format."""
        return any(
            "format" in row.entry.scored.breakdown.get("losses", ())
            for row in self.ranked
            if row.entry.scored
        )

    @property
    def baselines(self) -> list[dict[str, Any]]:
        return self.snapshot.baselines

    @property
    def top(self) -> Row | None:
        """The leader, or else the best claim."""
        return next((row for row in self.full_ranking.rows if row.rank or row.would_place), None)

    @cached_property
    def ranked(self) -> list[Row]:
        return [row for row in self.page if row.rank]

    @property
    def unranked(self) -> list[Row]:
        return [row for row in self.page if not row.rank]


def find_board(viewer: Viewer, benchmark: Benchmark, params: BoardParams, page: int | None) -> Board:
    """Return the board that the parameters select. With no page number, it has all the matching rows."""
    snapshot = find_snapshot(viewer, benchmark, params)
    track = find_track(benchmark, params.track)
    if not snapshot.has_boards:
        raise NotFound(
            f"{snapshot.revision} has no boards under {snapshot.protocol.hash[:12]}, "
            "which has never been its protocol."
        )
    if params.slice:
        snapshot.access.require()
    slices = slices_of(snapshot.revision, snapshot.access)
    full_ranking = snapshot.tested_ranking(track)
    item_slice = find_slice(slices, params.slice)
    selected = filter_and_sort(full_ranking, params, params.sort, snapshot.board_context, item_slice)
    return Board(
        benchmark=benchmark,
        snapshot=snapshot,
        track=track,
        full_ranking=full_ranking,
        slices=slices,
        slice=item_slice,
        page=page_of(selected.rows, page),
    )
