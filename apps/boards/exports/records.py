"""The JSON form of rows and boards, which the API and the exports share. Its field names are public."""

import datetime
from typing import Annotated, Any

from pydantic import BaseModel, Field, PlainSerializer

from apps.boards.formatting import format_instant
from apps.boards.queries.board import Board
from apps.boards.queries.selection import Slice
from apps.boards.queries.snapshots import Snapshot
from apps.boards.rules.entries import BoardContext
from apps.boards.rules.ranking import Row
from apps.boards.rules.standing import Standing
from paribus.metrics.base import Scale
from paribus.metrics.summary import Summary, rounded
from paribus.statistics.intervals import Interval

# Django's encoder would cut a time to milliseconds, and so name another instant.
Instant = Annotated[datetime.datetime, PlainSerializer(format_instant, return_type=str)]


InvalidatedSince = Annotated[
    int, Field(description="With `at`: how many of the evaluations that counted then are invalid now.")
]


class Figures(BaseModel):
    """A score with its interval and the counts behind it."""

    score: float | None = Field(
        default=None, description="Rounded as pages show it. A share is a percentage."
    )
    interval: Interval | None = Field(default=None, description="95%.")
    correct: int | float | None = Field(
        default=None, description="With several runs, their mean. Null if no item is right or wrong."
    )
    n: int | None = Field(default=None, description="How many items the score is on.")
    metrics: dict[str, float] = {}
    runs: int = 1
    spread: float | None = Field(default=None, description="The score's standard deviation over the runs.")


class EntryRecord(Figures):
    """A submission with its score and its standing on one revision."""

    submission: int
    evaluation: int | None
    system: str
    owner: str
    track: str | None
    made_for: str | None = Field(description="The declared revision.")
    date: datetime.date | None = Field(description="As declared. If it is null, pages show the upload's day.")
    uploaded_at: Instant
    metric: str
    standing: Standing
    reason: str
    flags: list[str]
    flag_reasons: list[str]
    size_billions: float | None
    open_weights: bool | None
    tuned: bool | None
    cost_usd: float | None = Field(description="The cost of the whole run, as declared.")
    seconds: float | None = Field(description="The time of the whole run, as declared.")


class RankedRecord(EntryRecord):
    rank: int = Field(description="From the unrounded score, on the whole board.")
    attempts: int
    level_with_leader: bool = Field(
        description="A paired test cannot tell it from the first row of the board."
    )
    p_against_leader: float | None = Field(description="With Holm's correction.")
    verdicts: dict[str, int]
    losses: dict[str, float] = Field(description="The points lost, by cause.")
    slice: Figures | None = Field(description="On the slice that was asked for.")


class UnrankedRecord(EntryRecord):
    attempts: int
    would_place: int | None
    would_place_of: int | None


class SliceRecord(BaseModel):
    name: str
    n: int
    few: bool = Field(description="Too few items for its scores to mean much.")


class SnapshotRecord(BaseModel):
    """The revision, protocol and time that a reply is about."""

    benchmark: str
    revision: str
    fingerprint: str
    protocol: str
    at: Instant | None


class BoardRecord(SnapshotRecord):
    track: str
    slice: SliceRecord | None
    pages: int
    invalidated_since: InvalidatedSince
    baselines: list[dict[str, Any]] = Field(description="For reference: each one's name, score and correct.")
    ranked: list[RankedRecord]
    unranked: list[UnrankedRecord]


def figures(summary: Summary | None, metric: str, board_context: BoardContext) -> Figures:
    """Return a summary's figures, rounded as pages show them, with `metric` as the score."""
    if summary is None:
        return Figures()
    metrics = rounded(summary.metrics, board_context.metrics.values())
    interval = summary.intervals.get(metric)
    return Figures(
        score=metrics.get(metric),
        interval=rounded_interval(interval, board_context.scale(metric)) if interval else None,
        correct=summary.correct,
        n=summary.n,
        metrics=metrics,
        runs=summary.runs,
        spread=rounded(summary.spread, board_context.metrics.values()).get(metric),
    )


def rounded_interval(interval: Interval, scale: Scale) -> Interval:
    return scale.round(interval[0]), scale.round(interval[1])


def entry_record(row: Row) -> EntryRecord:
    entry = row.entry
    # A claim has a score and no summary, so the score is taken from the row.
    score = None if row.score is None else row.scale.round(row.score)
    return EntryRecord(
        **dict(figures(row.summary, row.metric, row.board_context).model_copy(update={"score": score})),
        submission=entry.submission,
        system=entry.system,
        owner=entry.owner,
        track=entry.track,
        made_for=entry.made_for,
        date=entry.date,
        uploaded_at=entry.uploaded_at,
        size_billions=entry.size_billions,
        open_weights=entry.open_weights,
        tuned=entry.tuned,
        cost_usd=entry.cost_usd,
        seconds=entry.seconds,
        evaluation=entry.scored.evaluation if entry.scored else None,
        metric=row.metric,
        standing=row.standing,
        reason=row.reason,
        flags=[flag.name for flag in row.flags],
        flag_reasons=[flag.explanation for flag in row.flags],
    )


def slice_record(item_slice: Slice) -> SliceRecord:
    return SliceRecord(name=item_slice.name, n=item_slice.n, few=item_slice.few)


def snapshot_record(snapshot: Snapshot) -> SnapshotRecord:
    revision = snapshot.revision
    return SnapshotRecord(
        benchmark=revision.benchmark.slug,
        revision=revision.label,
        fingerprint=revision.fingerprint,
        protocol=snapshot.protocol.hash,
        at=snapshot.at,
    )


def board_record(board: Board) -> BoardRecord:
    return BoardRecord(
        **dict(snapshot_record(board.snapshot)),
        track=board.track.name,
        slice=slice_record(board.slice) if board.slice else None,
        pages=board.page.paginator.num_pages,
        invalidated_since=board.invalidated_since,
        baselines=[baseline | {"score": round(baseline["score"], 2)} for baseline in board.baselines],
        ranked=[_ranked_record(row, board.slice) for row in board.ranked],
        unranked=[_unranked_record(row) for row in board.unranked],
    )


def _unranked_record(row: Row) -> UnrankedRecord:
    return UnrankedRecord(
        **dict(entry_record(row)),
        attempts=row.attempts,
        would_place=row.would_place,
        would_place_of=row.would_place_of,
    )


def _ranked_record(row: Row, item_slice: Slice | None) -> RankedRecord:
    assert row.rank
    assert row.entry.scored
    return RankedRecord(
        **dict(entry_record(row)),
        rank=row.rank,
        attempts=row.attempts,
        level_with_leader=row.level_with_leader,
        p_against_leader=row.p_against_leader,
        losses=row.entry.scored.breakdown.get("losses", {}),
        verdicts=dict(row.entry.scored.verdicts),
        slice=figures(item_slice.summary_of(row), row.metric, row.board_context) if item_slice else None,
    )
