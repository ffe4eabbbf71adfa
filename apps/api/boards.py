from typing import Any

from django.http import HttpRequest
from ninja import Router, Schema
from pydantic import Field

from apps.benchmarks.queries import find_benchmark
from apps.boards.queries import find_board
from apps.boards.ranking import Row
from apps.boards.standing import Standing
from apps.boards.times import parse_instant
from paribus.errors import Refusal, some

router = Router(tags=["boards"])


class RowReply(Schema):
    submission: int
    system: str
    owner: str
    standing: Standing
    score: float | None = Field(description="A percentage, to two decimals.")
    metric: str
    correct: int | None
    n: int | None = Field(description="How many items the score is on.")
    attempts: int
    flags: list[str]


class RankedReply(RowReply):
    rank: int = Field(description="From the unrounded score.")
    interval: tuple[float, float] | None = Field(description="95%.")


class UnrankedReply(RowReply):
    reason: str
    would_place: int | None
    would_place_of: int | None


class BoardReply(Schema):
    revision: str
    fingerprint: str
    protocol: str
    track: str
    ranked: list[RankedReply]
    unranked: list[UnrankedReply]


@router.get("/benchmarks/{slug}/board", response=BoardReply)
def board(
    request: HttpRequest, slug: str, revision: str = "", track: str = "", protocol: str = "", at: str = ""
) -> dict[str, Any]:
    """By default the newest revision, its current protocol and the first track, as they stand now."""
    if stray := [name for name in request.GET if name not in ("revision", "track", "protocol", "at")]:
        raise Refusal(f"{some(stray)}: not a known parameter. They are revision, track, protocol and at.")
    found = find_board(find_benchmark(slug), revision, track, protocol, parse_instant(at))
    return {
        "revision": found.revision.label,
        "fingerprint": found.revision.fingerprint,
        "protocol": found.protocol.hash,
        "track": found.track.name,
        "ranked": [_row(row) for row in found.ranking.ranked],
        "unranked": [_row(row) for row in found.ranking.unranked],
    }


def _row(row: Row) -> dict[str, Any]:
    return {
        "submission": row.entry.submission,
        "system": row.entry.system,
        "owner": row.entry.owner,
        "standing": row.standing,
        "score": None if row.score is None else round(row.score, 2),
        "metric": row.metric,
        "correct": row.summary and row.summary.correct,
        "n": row.summary and row.summary.n,
        "attempts": row.attempts,
        "flags": [flag.name for flag in row.flags],
        "rank": row.rank,
        "interval": row.interval and [round(bound, 2) for bound in row.interval],
        "reason": row.reason,
        "would_place": row.would_place,
        "would_place_of": row.would_place_of,
    }
