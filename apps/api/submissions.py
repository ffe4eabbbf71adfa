"""The API's routes for uploading a submission, reading its status, and publishing or withdrawing it."""

import datetime
from dataclasses import asdict
from typing import Any, Literal

from django.http import HttpRequest
from ninja import File, Form, Router, Schema, Status, UploadedFile
from pydantic import Field, field_validator

from apps.accounts.models import User
from apps.api.auth import READ_AUTH, Bearer, caller
from apps.api.strictness import refuse_unknown_fields
from apps.benchmarks.queries import find_benchmark
from apps.boards.exports.records import EntryRecord, entry_record
from apps.boards.params import blank_is_absent
from apps.boards.queries.provenance import warnings_of
from apps.boards.queries.status import State, rank_and_would_place, status_of
from apps.submissions import uploads
from apps.submissions.actions import perform_action
from apps.submissions.conditions import parse_conditions
from apps.submissions.queries import find_submission
from apps.submissions.uploading.services import submit
from paribus.errors import Refusal
from paribus.formats.option_forms import OPTION_FORMS
from paribus.metrics.summary import rounded
from paribus.predictions.alignment_modes import ALIGNMENT_MODES

router = Router(tags=["submissions"])
# In these fields of an upload, an empty string means that the field was left out.
_MAY_BE_BLANK = (
    "revision",
    "track",
    "claimed_score",
    "date",
    "pair_by",
    "option_form",
    "private",
    "replaces",
    "size_billions",
    "open_weights",
)


class UploadFields(Schema):
    system: str
    revision: str | None = Field(None, description="A label or a fingerprint. Only a claim may leave it out.")
    track: str | None = Field(None, description="Only a claim may leave it out.")
    claimed_score: float | None = Field(
        None, description="As the board shows scores: a share is a percentage."
    )
    metric: str | None = Field(
        None, description="The metric of the claimed score. By default, the one that ranks."
    )
    date: datetime.date | None = None
    conditions: str | None = Field(None, description="A JSON object.")
    source_url: str | None = None
    private: bool | None = Field(None, description="By default false, or as the claim that it replaces.")
    pair_by: str | None = Field(None, description=f"Where a file is ambiguous: {', '.join(ALIGNMENT_MODES)}.")
    answer_column: str | None = Field(None, description="Where several columns could be the answer.")
    gunzip: bool = Field(False, description="The file was compressed only to send it. Store it unpacked.")
    option_form: str | None = Field(
        None, description=f"How answers name an option: {', '.join(OPTION_FORMS)}."
    )
    revision_confirmed: bool = Field(
        False, description="The file is for the revision named, though it fits another."
    )
    owner: str | None = Field(None, description="The system's owner, if you only co-own it.")
    replaces: int | None = Field(None, description="Your claim, which this file replaces once it is public.")
    size_billions: float | None = Field(
        None, description="A detail of the system. It replaces the earlier value once the upload is public."
    )
    open_weights: bool | None = Field(
        None, description="A detail of the system. It replaces the earlier value once the upload is public."
    )

    _blank_is_absent = field_validator(*_MAY_BE_BLANK, mode="before")(blank_is_absent)


class AcceptedReply(Schema):
    id: int
    existing: bool = Field(
        description="The same thing was sent before, and this is that submission. "
        "`warnings` says what sending it again changed, and what was ignored."
    )
    lined_up: str
    warnings: list[str]


class EvaluationReply(Schema):
    id: int
    n: int
    correct: int | float | None
    metrics: dict[str, float]
    verdicts: dict[str, int]
    revision: str
    protocol: str


class ProgressReply(Schema):
    done: int
    total: int
    place: int | None
    note: str
    is_held_back: bool


class StatusReply(Schema):
    id: int
    status: State
    standing: str
    entry: EntryRecord
    conditions: dict[str, Any]
    source_url: str
    private: bool
    withdrawn: bool
    rank: int | None = Field(description="Its rank on the board that it was made for.")
    would_place: int | None = Field(description="The rank that a claim or a private submission would have.")
    evaluation: EvaluationReply | None
    progress: ProgressReply | None
    cause: str | None = Field(description="Why it failed.")
    warnings: list[str]


@router.post("/benchmarks/{slug}/submissions", auth=Bearer(), response={202: AcceptedReply})
def upload(
    request: HttpRequest, slug: str, fields: Form[UploadFields], file: File[UploadedFile | None] = None
) -> Status[AcceptedReply]:
    """Upload a predictions file, or with no file make a claim."""
    user = caller(request)
    assert isinstance(user, User)
    _refuse_unexpected_parts(request)
    values: dict[str, Any] = fields.model_dump() | {
        "conditions": parse_conditions(fields.conditions),
        "file": None if file is None else uploads.UploadedFile(file.name or "", file.file or b""),
    }
    gunzip = values.pop("gunzip")
    accepted = submit(user, find_benchmark(slug), uploads.Upload(**values), gunzip=gunzip)
    submission = accepted.submission
    reply = AcceptedReply(
        id=submission.pk,
        existing=accepted.existing,
        lined_up=submission.lined_up,
        warnings=[*submission.warnings, *accepted.notes],
    )
    return Status(202, reply)


@router.get("/submissions/{int:id}", auth=READ_AUTH, response=StatusReply)
def status(request: HttpRequest, id: int) -> dict[str, Any]:
    """Return a submission's progress and rank, and the evaluation that its own board shows."""
    submission = find_submission(caller(request), id)
    current = status_of(caller(request), submission)
    rank, would_place = rank_and_would_place(submission, current.row)
    reply = {
        "id": submission.pk,
        "status": current.state,
        "standing": current.row.standing,
        "entry": entry_record(current.row),
        "conditions": submission.conditions,
        "source_url": submission.source_url,
        "private": not current.row.entry.published,
        "withdrawn": current.row.entry.withdrawn,
        "rank": rank,
        "would_place": would_place,
        "evaluation": None,
        "progress": asdict(current.progress) if current.progress else None,
        "cause": current.cause or None,
        "warnings": submission.warnings,
    }
    if evaluation := current.evaluation:
        reply["warnings"] = [*submission.warnings, *warnings_of(caller(request), evaluation)]
        reply["evaluation"] = evaluation.summary | {
            "id": evaluation.pk,
            "metrics": rounded(evaluation.summary["metrics"], current.row.board_context.metrics.values()),
            "verdicts": evaluation.verdicts,
            "revision": evaluation.revision.fingerprint,
            "protocol": evaluation.protocol_id,
        }
    return reply


@router.post("/submissions/{int:id}/{action}", auth=Bearer(), response=StatusReply)
def take_action(
    request: HttpRequest, id: int, action: Literal["publish", "withdraw", "cancel"]
) -> dict[str, Any]:
    """Publish, withdraw or cancel a submission, and return its status.

    Only the system's owner and co-owners may. Only a submission that is not scored yet can be cancelled.
    """
    user = caller(request)
    assert isinstance(user, User)
    perform_action(user, find_submission(user, id), action)
    return status(request, id)


def _refuse_unexpected_parts(request: HttpRequest) -> None:
    """Refuse unknown fields and misplaced files, which would otherwise be ignored or become a claim."""
    if request.POST.get("file"):
        raise Refusal("file must be sent as a file, not as text. With curl, write -F file=@PATH.")
    refuse_unknown_fields([*request.POST, *request.FILES], UploadFields, "file")
    if list(request.FILES) not in ([], ["file"]) or len(request.FILES.getlist("file")) > 1:
        raise Refusal("Send one file, in the field file.")
