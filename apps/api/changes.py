"""The API routes for a benchmark's revision diffs, audit log, defects, prompts and sample file."""

from typing import Any

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from ninja import Query, Router
from pydantic import BaseModel, Field

from apps.api.auth import READ_AUTH, caller
from apps.api.strictness import refuse_unknown_fields
from apps.benchmarks.folders import files_with_front_page, prompt_files, zip_response
from apps.benchmarks.gold_access import gold_access, visible_audit_entries
from apps.benchmarks.items.datasets import dataset_of
from apps.benchmarks.queries import find_benchmark, find_revision
from apps.boards.compare.revisions import diff_of
from apps.boards.exports import records
from apps.boards.params import DiffParams, PageParams
from apps.boards.rules.ranking import Row
from apps.defects.records import export_records
from apps.web.pagination import page_of
from paribus.predictions.sample import sample_lines

router = Router(tags=["upkeep"], auth=READ_AUTH)


class SideReply(records.EntryRecord):
    rank: int | None


class MovementReply(BaseModel):
    track: str
    a: SideReply | None
    b: SideReply | None


class DiffReply(BaseModel):
    a: str
    b: str
    counts: dict[str, int] = Field(description="added, removed, prompt_changed, gold_changed and same.")
    databases_changed: list[str]
    notes: list[str]
    items: list[dict[str, str]] = Field(description="Each changed item's id and change.")
    systems: list[MovementReply]


class LogReply(BaseModel):
    at: records.Instant
    actor: str | None
    action: str
    summary: str
    reason: str


@router.get("/benchmarks/{slug}/diff", response=DiffReply)
def diff(request: HttpRequest, slug: str, params: Query[DiffParams]) -> DiffReply:
    """Return what changed from revision a to revision b, and how each system moved."""
    refuse_unknown_fields(request.GET, DiffParams)
    revision_diff = diff_of(caller(request), find_benchmark(slug), params, params.page)
    return DiffReply(
        a=revision_diff.before.label,
        b=revision_diff.after.label,
        counts=revision_diff.difference.counts,
        databases_changed=list(revision_diff.difference.databases_changed),
        notes=list(revision_diff.notes),
        items=[
            {"id": changed.item.id, "change": changed.change} for changed in revision_diff.items.object_list
        ],
        systems=[
            MovementReply(track=movement.track, a=_side_reply(movement.before), b=_side_reply(movement.after))
            for movement in revision_diff.movements
        ],
    )


@router.get("/benchmarks/{slug}/log", response=list[LogReply])
def log(request: HttpRequest, slug: str, params: Query[PageParams]) -> list[LogReply]:
    """Return the audit log, newest first."""
    refuse_unknown_fields(request.GET, PageParams)
    return [
        LogReply(
            at=entry.at,
            actor=entry.actor.username if entry.actor else None,
            action=entry.action,
            summary=entry.summary,
            reason=entry.reason,
        )
        for entry in page_of(visible_audit_entries(caller(request), find_benchmark(slug)), params.page)
    ]


@router.get("/benchmarks/{slug}/defects", response=list[dict[str, Any]], url_name="defects")
def defects(request: HttpRequest, slug: str) -> list[dict[str, Any]]:
    """Return the confirmed defects, in open-defect's record format."""
    benchmark = find_benchmark(slug)
    gold_access(caller(request), benchmark).require()
    return export_records(benchmark)


@router.get("/benchmarks/{slug}/prompts.zip", url_name="prompts")
def prompts(request: HttpRequest, slug: str, revision: str = "") -> StreamingHttpResponse:
    """Download a revision's prompts and databases, with no gold. The default is the newest revision."""
    stored_revision = find_revision(find_benchmark(slug), revision)
    return zip_response(prompt_files(stored_revision), f"{slug} {stored_revision} prompts")


@router.get("/benchmarks/{slug}/revision.zip", url_name="revision")
def revision_archive(request: HttpRequest, slug: str, revision: str = "") -> StreamingHttpResponse:
    """Download a revision with its gold and its manifest, which is all that `paribus score` needs."""
    benchmark = find_benchmark(slug)
    gold_access(caller(request), benchmark).require()
    stored_revision = find_revision(benchmark, revision)
    return zip_response(files_with_front_page(stored_revision, "revision"), f"{slug} {stored_revision}")


@router.get("/benchmarks/{slug}/sample.jsonl", url_name="sample")
def sample(request: HttpRequest, slug: str, revision: str = "") -> HttpResponse:
    """Download a valid predictions file, with every id and a made-up answer. It holds no gold."""
    stored_revision = find_revision(find_benchmark(slug), revision)
    lines = sample_lines(dataset_of(stored_revision), stored_revision.protocol.rules)
    name = slugify(f"{slug} {stored_revision} sample")
    headers = {"Content-Disposition": content_disposition_header(True, f"{name}.jsonl")}
    return HttpResponse("".join(lines), content_type="application/jsonl; charset=utf-8", headers=headers)


def _side_reply(row: Row | None) -> SideReply | None:
    return SideReply(**dict(records.entry_record(row)), rank=row.rank) if row else None
