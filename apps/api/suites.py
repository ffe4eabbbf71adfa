"""The API routes for suites, their boards and the boards' exports."""

import datetime
from typing import Literal

from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from ninja import Query, Router
from pydantic import BaseModel, Field

from apps.api.auth import READ_AUTH, caller
from apps.api.strictness import refuse_unknown_fields
from apps.boards.exports.board_files import FORMATS
from apps.suites.exports import WRITERS
from apps.suites.models import Suite
from apps.suites.params import SuiteParams
from apps.suites.queries import find_suite_board, page_of_rows
from apps.suites.records import SuiteBoardRecord, suite_board_record

router = Router(tags=["suites"], auth=READ_AUTH)


class SuiteRevisionReply(BaseModel):
    label: str
    released: datetime.date


class SuiteReply(BaseModel):
    slug: str
    title: str
    description: str
    revisions: list[SuiteRevisionReply] = Field(description="Oldest first.")


@router.get("/suites", response=list[SuiteReply])
def suites(request: HttpRequest) -> list[SuiteReply]:
    """List the suites and their revisions."""
    return [
        SuiteReply(
            slug=suite.slug,
            title=suite.title,
            description=suite.description,
            revisions=[
                SuiteRevisionReply(label=revision.label, released=revision.released)
                for revision in suite.revisions.all()
            ],
        )
        for suite in Suite.objects.order_by("slug").prefetch_related("revisions")
    ]


@router.get("/suites/{slug}/board", response=SuiteBoardRecord)
def suite_board(request: HttpRequest, slug: str, params: Query[SuiteParams]) -> SuiteBoardRecord:
    """Return a suite's ranked and unranked rows, each with its score on every part."""
    refuse_unknown_fields(request.GET, SuiteParams)
    board = find_suite_board(caller(request), slug, params)
    return suite_board_record(board, page_of_rows(board, params.sort, params.page))


@router.get("/suites/{slug}/board.{format}", url_name="suite_export")
def suite_export(
    request: HttpRequest, slug: str, format: Literal["csv", "json", "md", "tex"], params: Query[SuiteParams]
) -> HttpResponse:
    """Download a suite's board as a CSV, JSON, Markdown or LaTeX file."""
    refuse_unknown_fields(request.GET, SuiteParams)
    board = find_suite_board(caller(request), slug, params)
    text = WRITERS[format](board, page_of_rows(board, params.sort, params.page))
    name = slugify(f"{slug} {board.revision} {board.track or ''}")
    headers = {"Content-Disposition": content_disposition_header(True, f"{name}.{format}")}
    return HttpResponse(text, content_type=f"{FORMATS[format].content_type}; charset=utf-8", headers=headers)
