"""The API routes that show where a score came from: its evaluation, its bundle, its file and its badge."""

from typing import Any

from django.http import FileResponse, HttpRequest, HttpResponse, StreamingHttpResponse
from msgspec.structs import asdict
from ninja import Query, Router
from pydantic import BaseModel, Field

from apps.api.auth import READ_AUTH, caller
from apps.api.long_replies import long_reply
from apps.benchmarks.folders import zip_response
from apps.benchmarks.gold_access import gold_access
from apps.benchmarks.queries import find_revision
from apps.benchmarks.storage import open_stored
from apps.boards.exports import bundles, records
from apps.boards.exports.badges import badge
from apps.boards.params import VerdictsParams
from apps.boards.queries.item_lists.verdicts import ItemVerdict, item_verdicts
from apps.boards.queries.provenance import evaluations_of, provenance_of
from apps.boards.queries.snapshots import Snapshot, current_snapshot, snapshot_for_submission
from apps.submissions.queries import find_evaluation, find_submission
from apps.web.errors import NotFound
from paribus.scoring.results import Verdict

router = Router(tags=["provenance"], auth=READ_AUTH)


class HostReply(BaseModel):
    host: str
    runtime: str
    paribus_version: str
    cores: int
    slots: int
    items: int
    peak_load: float


class VerdictReply(BaseModel):
    id: str
    position: int
    verdict: Verdict
    score: float | None = Field(description="Null if the verdict is scored.")
    measures: dict[str, float] = Field(description="Further numbers that the scorer gave, such as f1.")
    detail: str
    parts: dict[str, str]
    cpu_seconds: float
    wall_seconds: float
    cached: bool
    retried_alone: bool
    near_limit: bool


class ProvenanceReply(records.SnapshotRecord):
    id: int
    entry: records.EntryRecord
    scored_at: records.Instant
    invalidation: str | None = Field(description="Why it is invalid, if it is.")
    gold_run: int
    conditions: dict[str, Any]
    source_url: str
    file_name: str
    file_sha256: str
    lined_up: str
    items_file_sha256: str
    database_sha256: dict[str, str]
    protocol_definition: dict[str, Any]
    hosts: list[HostReply]
    other_evaluations: list[int] = Field(description="Of the same submission, on any revision.")
    command: str = Field(description="Scores it again, in the folder that its bundle unpacks to.")
    verdicts: dict[str, int]
    tallies: dict[str, Any] = Field(
        description="losses, counters, groups and parts. Some metrics add confusion, classes or signatures."
    )
    slices: dict[str, records.Figures] = Field(
        description="On all the items, also those whose prompt changed."
    )
    pages: int
    items: list[VerdictReply]
    warnings: list[str]


@router.get("/evaluations/{int:id}", response=ProvenanceReply)
def evaluation(request: HttpRequest, id: int, params: Query[VerdictsParams]) -> HttpResponse:
    """Return where one score came from, and the verdict on each item."""
    evaluation = find_evaluation(caller(request), id)
    submission = evaluation.submission
    provenance = provenance_of(caller(request), evaluation)
    snapshot = Snapshot(evaluation.revision, evaluation.protocol, viewer=caller(request))
    row = snapshot.row_of(submission, evaluation)
    assert row.entry.scored
    page = item_verdicts(provenance.access, evaluation, params, params.page)
    # The response model picks its fields from these dictionaries, and drops the rest.
    fields = dict(records.snapshot_record(snapshot)) | {
        "id": evaluation.pk,
        "entry": records.entry_record(row),
        "scored_at": evaluation.scored_at,
        "invalidation": row.entry.scored.invalid or None,
        "gold_run": evaluation.gold_run_id,
        "conditions": submission.conditions,
        "source_url": submission.source_url,
        "file_name": submission.file_name,
        "file_sha256": submission.file_id,
        "lined_up": submission.lined_up,
        "items_file_sha256": evaluation.revision.items_file_id,
        "database_sha256": {database.name: database.file_id for database in provenance.databases},
        "protocol_definition": evaluation.protocol.definition,
        "hosts": [vars(share.environment) | vars(share) for share in provenance.hosts],
        "other_evaluations": [
            other.pk for other in evaluations_of(caller(request), submission) if other != evaluation
        ],
        "command": bundles.command_for(evaluation),
        "verdicts": evaluation.verdicts,
        "tallies": provenance.access.breakdown(evaluation.breakdown),
        "slices": {
            ":".join(tag_and_value): records.figures(summary, row.metric, row.board_context)
            for tag_and_value, summary in provenance.access.details(row.entry.scored.slices.items())
        },
        "pages": page.paginator.num_pages,
        "items": [],
        "warnings": [*submission.warnings, *provenance.warnings],
    }
    return long_reply(ProvenanceReply.model_validate(fields), "items", map(_verdict_reply, page.object_list))


def _verdict_reply(item: ItemVerdict) -> VerdictReply:
    result = item.result
    score = None if result.verdict is Verdict.SCORED else result.score
    return VerdictReply.model_validate(vars(item) | asdict(result) | asdict(result.cost) | {"score": score})


@router.get("/evaluations/{int:id}/bundle.zip", url_name="bundle")
def bundle(request: HttpRequest, id: int) -> StreamingHttpResponse:
    """Download the predictions, the revision and the protocol, with the command that scores them again."""
    evaluation = find_evaluation(caller(request), id)
    gold_access(caller(request), evaluation.revision.benchmark).require()
    return zip_response(bundles.contents_of(evaluation), f"evaluation-{id}")


@router.get("/submissions/{int:id}/file", url_name="file")
def predictions(request: HttpRequest, id: int) -> FileResponse:
    """Download the predictions file, as it was uploaded."""
    submission = find_submission(caller(request), id)
    gold_access(caller(request), submission.benchmark).require()
    if submission.file is None:
        raise NotFound(f"Submission {id} is a claim, and has no file.")
    file = open_stored(submission.file)
    return FileResponse(
        file, as_attachment=True, filename=submission.file_name, content_type="application/octet-stream"
    )


@router.get("/submissions/{int:id}/badge.svg", url_name="badge")
def badge_image(request: HttpRequest, id: int, revision: str = "") -> HttpResponse:
    """Return a submission's badge, on the revision that it was made for unless another is named."""
    submission = find_submission(caller(request), id)
    snapshot = (
        current_snapshot(find_revision(submission.benchmark, revision))
        if revision
        else snapshot_for_submission(submission)
    )
    image = badge(snapshot.row_of(submission), snapshot)
    return HttpResponse(
        image, content_type="image/svg+xml; charset=utf-8", headers={"Cache-Control": "no-cache"}
    )
