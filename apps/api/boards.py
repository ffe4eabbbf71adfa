"""The API routes for benchmarks, their boards and the boards' exports."""

import datetime
from typing import Any, Literal

from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from ninja import Query, Router
from pydantic import BaseModel, Field

from apps.api.auth import READ_AUTH, caller
from apps.api.strictness import refuse_unknown_fields
from apps.benchmarks.gold_access import GoldAccess, gold_access
from apps.benchmarks.models import Benchmark
from apps.benchmarks.queries import find_benchmark
from apps.boards.exports import records
from apps.boards.exports.board_files import FORMATS
from apps.boards.params import BoardParams, OverviewParams, PageParams
from apps.boards.queries.board import find_board
from apps.boards.queries.overview import overview_of
from apps.boards.queries.selection import slices_of
from apps.boards.queries.snapshots import find_snapshot
from apps.boards.queries.timeline import TimelineStep, history_of, timeline_of
from apps.submissions.uploads import upload_limit
from apps.web.pagination import page_of

router = Router(tags=["boards"], auth=READ_AUTH)


class BenchmarkReply(BaseModel):
    slug: str
    title: str
    kind: str
    description: str


class RevisionReply(BaseModel):
    label: str
    released: datetime.date
    fingerprint: str
    protocol: str
    next_protocol: str | None = Field(description="The protocol that it is switching to, if any.")
    invalidation: str | None
    n: int
    licence: str
    change: str = Field(description="What changed since the revision before it.")
    slices: list[records.SliceRecord]


class TrackReply(BaseModel):
    name: str
    description: str
    requires: dict[str, Any] = Field(description="Its rule over the declared conditions.")


class TimelineReply(BenchmarkReply):
    hidden_gold: bool
    about: str = Field(description="Markdown, as the maintainer wrote it.")
    citation: str
    links: dict[str, str]
    tracks: list[str]
    track_details: list[TrackReply]
    revisions: list[RevisionReply] = Field(description="Oldest first.")
    max_upload_bytes: int = Field(description="The limit on a predictions file, packed or unpacked.")


class HistoryRecord(records.EntryRecord):
    revision: str | None = Field(description="The score's revision: made_for, unless it is regraded.")


class OverviewReply(records.SnapshotRecord):
    pages: int
    invalidated_since: records.InvalidatedSince
    in_score_order: list[records.EntryRecord] = Field(description="Of every track, scored here or claimed.")
    not_comparable: list[records.EntryRecord]
    on_unknown_data: list[records.EntryRecord]


@router.get("/benchmarks", response=list[BenchmarkReply])
def benchmarks(request: HttpRequest) -> list[BenchmarkReply]:
    """List the benchmarks."""
    return [
        BenchmarkReply(
            slug=benchmark.slug, title=benchmark.title, kind=benchmark.kind, description=benchmark.description
        )
        for benchmark in Benchmark.objects.order_by("slug")
    ]


@router.get("/benchmarks/{slug}", response=TimelineReply)
def benchmark(request: HttpRequest, slug: str) -> TimelineReply:
    """Return a benchmark's front page, tracks and revisions."""
    benchmark = find_benchmark(slug)
    access = gold_access(caller(request), benchmark)
    tracks = list(benchmark.tracks.all())
    return TimelineReply(
        slug=benchmark.slug,
        title=benchmark.title,
        kind=benchmark.kind,
        hidden_gold=benchmark.hidden_gold,
        description=benchmark.description,
        about=benchmark.about,
        citation=benchmark.citation,
        links=benchmark.links,
        tracks=[track.name for track in tracks],
        track_details=[TrackReply(**track.definition._asdict()) for track in tracks],
        revisions=[_revision_reply(step, access) for step in timeline_of(benchmark)],
        max_upload_bytes=upload_limit().max_bytes,
    )


def _revision_reply(step: TimelineStep, access: GoldAccess) -> RevisionReply:
    revision = step.snapshot.revision
    invalidation = step.snapshot.invalidation
    return RevisionReply(
        label=revision.label,
        released=revision.released,
        fingerprint=revision.fingerprint,
        protocol=step.snapshot.protocol.hash,
        next_protocol=revision.next_protocol_id,
        invalidation=str(invalidation) if invalidation else None,
        n=revision.n,
        licence=revision.licence,
        change=step.change,
        slices=[records.slice_record(item_slice) for item_slice in slices_of(revision, access)],
    )


@router.get("/benchmarks/{slug}/history", response=list[HistoryRecord])
def history(request: HttpRequest, slug: str, params: Query[PageParams]) -> list[HistoryRecord]:
    """List each valid score, on the revision that it was made for or regraded on, oldest first."""
    refuse_unknown_fields(request.GET, PageParams)
    rows = history_of(timeline_of(find_benchmark(slug)))
    return [
        HistoryRecord(
            **dict(records.entry_record(row)), revision=row.revision if row.entry.made_for else None
        )
        for row in page_of(rows, params.page)
    ]


@router.get("/benchmarks/{slug}/board", response=records.BoardRecord)
def board(request: HttpRequest, slug: str, params: Query[BoardParams]) -> records.BoardRecord:
    """Return a board's ranked and unranked rows. Filtering and sorting never change a rank."""
    refuse_unknown_fields(request.GET, BoardParams)
    return records.board_record(find_board(caller(request), find_benchmark(slug), params, params.page))


@router.get("/benchmarks/{slug}/board.{format}", url_name="export")
def export(
    request: HttpRequest, slug: str, format: Literal["csv", "json", "md", "tex"], params: Query[BoardParams]
) -> HttpResponse:
    """Download a board as a CSV, JSON, Markdown or LaTeX file."""
    refuse_unknown_fields(request.GET, BoardParams)
    board = find_board(caller(request), find_benchmark(slug), params, params.page)
    content_type, write = FORMATS[format]
    name = slugify(f"{slug} {board.snapshot.revision} {board.track}")
    headers = {"Content-Disposition": content_disposition_header(True, f"{name}.{format}")}
    return HttpResponse(write(board), content_type=f"{content_type}; charset=utf-8", headers=headers)


@router.get("/benchmarks/{slug}/overview", response=OverviewReply)
def overview(request: HttpRequest, slug: str, params: Query[OverviewParams]) -> OverviewReply:
    """List the rows of every track of a revision, with no ranks."""
    refuse_unknown_fields(request.GET, OverviewParams)
    snapshot = find_snapshot(caller(request), find_benchmark(slug), params)
    sections = overview_of(snapshot, params.page)
    return OverviewReply(
        **dict(records.snapshot_record(snapshot)),
        pages=sections.page.paginator.num_pages,
        invalidated_since=snapshot.invalidated_since,
        in_score_order=[*map(records.entry_record, sections.in_score_order)],
        not_comparable=[*map(records.entry_record, sections.not_comparable)],
        on_unknown_data=[*map(records.entry_record, sections.on_unknown_data)],
    )
