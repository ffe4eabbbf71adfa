"""The JSON form of a suite's board, which the API and the exports share. Its field names are public."""

from collections.abc import Sequence

from django.core.paginator import Page
from pydantic import BaseModel, Field

from apps.boards.exports.records import (
    EntryRecord,
    Figures,
    Instant,
    InvalidatedSince,
    SnapshotRecord,
    entry_record,
    rounded_interval,
    snapshot_record,
)
from apps.suites.board import PartBoard, SuiteBoard
from apps.suites.rules import PartResult, SuiteRow, SuiteStanding


class SuitePartRecord(SnapshotRecord):
    weight: float
    metric: str = Field(description="Its ranking metric.")
    n: int


class SuiteRowRecord(Figures):
    """A system's results on all the parts. An unranked one has no score."""

    system: str
    owner: str
    track: str | None
    metric: str = Field(description='The parts\' ranking metric, or "mean" if they have several.')
    standing: SuiteStanding
    reason: str
    flags: list[str] = Field(description="Those of all its parts.")
    flag_reasons: list[str]
    attempts: int = Field(description="The most on any one part.")
    size_billions: float | None
    open_weights: bool | None
    tuned: bool | None = Field(description="Declared as tuned on any part.")
    cost_usd: float | None = Field(description="The sum over the parts, if each declares one.")
    seconds: float | None = Field(description="The sum over the parts, if each declares one.")
    parts: dict[str, float | None] = Field(description="Its score on each part where it ranks, by slug.")
    entries: dict[str, EntryRecord | None] = Field(description="Its row on each part's board, by slug.")


class RankedSuiteRecord(SuiteRowRecord):
    rank: int = Field(description="From the unrounded score.")
    level_with_leader: bool = Field(description="A paired test cannot tell it from the first row.")
    p_against_leader: float | None = Field(description="With Holm's correction. Null under hidden gold.")


class UnrankedSuiteRecord(SuiteRowRecord):
    lacks: list[str] = Field(description="The slugs of the parts where it does not rank.")


class SuiteBoardRecord(BaseModel):
    suite: str
    title: str
    revision: str
    track: str | None = Field(description="Null if the parts no longer have one in common.")
    tracks: list[str]
    at: Instant | None
    pages: int
    invalidated_since: InvalidatedSince
    parts: list[SuitePartRecord]
    obstacles: list[str] = Field(description="Why no system can rank, if a part has changed so.")
    cautions: list[str]
    ranked: list[RankedSuiteRecord]
    unranked: list[UnrankedSuiteRecord]


def suite_board_record(board: SuiteBoard, page: "Page[SuiteRow]") -> SuiteBoardRecord:
    return SuiteBoardRecord(
        suite=board.revision.suite.slug,
        title=board.revision.suite.title,
        revision=board.revision.label,
        track=board.track,
        tracks=list(board.tracks),
        at=board.at,
        pages=page.paginator.num_pages,
        invalidated_since=board.invalidated_since,
        parts=[_part_record(part) for part in board.parts],
        obstacles=board.obstacles,
        cautions=board.cautions,
        ranked=[_ranked_record(board, row) for row in page if row.rank],
        unranked=[_unranked_record(board, row) for row in page if not row.rank],
    )


def _part_record(part: PartBoard) -> SuitePartRecord:
    return SuitePartRecord(
        **dict(snapshot_record(part.snapshot)),
        weight=part.weight,
        metric=part.metric.name,
        n=part.snapshot.revision.n,
    )


def _ranked_record(board: SuiteBoard, row: SuiteRow) -> RankedSuiteRecord:
    assert row.rank
    return RankedSuiteRecord(
        **dict(_row_record(board, row)),
        rank=row.rank,
        level_with_leader=row.level_with_leader,
        p_against_leader=row.p_against_leader,
    )


def _unranked_record(board: SuiteBoard, row: SuiteRow) -> UnrankedSuiteRecord:
    return UnrankedSuiteRecord(**dict(_row_record(board, row)), lacks=[part.slug for part in row.lacking])


def _row_record(board: SuiteBoard, row: SuiteRow) -> SuiteRowRecord:
    return SuiteRowRecord(
        **dict(_figures(board, row)),
        system=row.entry.system,
        owner=row.entry.owner,
        track=board.track,
        metric=board.metric_name,
        standing=row.standing,
        reason=row.reason,
        flags=[flag.name for flag in row.flags],
        flag_reasons=[flag.explanation for flag in row.flags],
        attempts=row.attempts,
        size_billions=row.entry.size_billions,
        open_weights=row.entry.open_weights,
        tuned=row.tuned,
        cost_usd=row.cost_usd,
        seconds=row.seconds,
        parts=_rounded_scores(row.parts),
        entries={part.slug: entry_record(part.row) if part.row else None for part in row.parts},
    )


def _figures(board: SuiteBoard, row: SuiteRow) -> Figures:
    if row.score is None:
        return Figures()
    score = board.scale.round(row.score)
    return Figures(
        score=score,
        interval=rounded_interval(row.interval, board.scale) if row.interval else None,
        n=sum(part.snapshot.revision.n for part in board.parts),
        metrics={board.metric_name: score},
    )


def _rounded_scores(parts: Sequence[PartResult]) -> dict[str, float | None]:
    return {
        part.slug: part.row.scale.round(part.score) if part.row and part.score is not None else None
        for part in parts
    }
