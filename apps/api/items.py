"""The API routes for a revision's items: their solve rates, and every system's answer to one."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import Query, Router
from pydantic import BaseModel, Field

from apps.api.auth import READ_AUTH, caller
from apps.api.long_replies import long_reply
from apps.api.strictness import refuse_unknown_fields
from apps.benchmarks.queries import find_benchmark
from apps.boards.exports import records
from apps.boards.params import ItemParams, ItemsParams
from apps.boards.queries.items import ItemStats, item_detail, list_items
from apps.boards.queries.snapshots import find_snapshot
from apps.submissions.answers import ShownAnswer
from paribus.scoring.results import Result, Verdict

router = Router(tags=["items"], auth=READ_AUTH)


class ExcerptReply(BaseModel):
    title: str
    count: int
    rows: list[list[str]] = Field(description="The first few, as text.")
    columns: list[str] = Field(default=[], description="The columns' names. Older results have none.")


class AnswerReply(BaseModel):
    answer: Any
    output: Any = Field(description="The whole output, if the protocol extracts the answer from it.")
    verdict: Verdict
    detail: str
    hint: str
    excerpts: list[ExcerptReply] = Field(description="How a wrong answer differs from gold.")


class SystemAnswerReply(AnswerReply):
    entry: records.EntryRecord
    saw_this_prompt: bool


class ItemStatsReply(BaseModel):
    id: str
    position: int
    question: str
    tags: dict[str, str]
    systems: int = Field(description="How many are ranked on the revision, in any track, apart from copies.")
    solved: int
    agreeing: int = Field(description="The most that give one and the same wrong answer.")
    unsolved: bool
    agreed: bool = Field(description="Most systems give one other answer.")


class ItemsReply(records.SnapshotRecord):
    pages: int
    invalidated_since: records.InvalidatedSince
    items: list[ItemStatsReply]


class ItemReply(records.SnapshotRecord, ItemStatsReply):
    prompt: Any
    gold: Any
    gold_excerpts: list[ExcerptReply]
    gold_error: str | None
    pages: int
    answers: list[SystemAnswerReply]


def answer_reply(answer: ShownAnswer, result: Result) -> AnswerReply:
    excerpts = [ExcerptReply(**excerpt) for excerpt in result.excerpts]
    return AnswerReply(
        answer=answer.value,
        output=answer.output,
        verdict=result.verdict,
        detail=result.detail,
        hint=result.hint,
        excerpts=excerpts,
    )


@router.get("/benchmarks/{slug}/items", response=ItemsReply)
def items(request: HttpRequest, slug: str, params: Query[ItemsParams]) -> HttpResponse:
    """List a revision's items by solve rate, hardest first."""
    refuse_unknown_fields(request.GET, ItemsParams)
    snapshot = find_snapshot(caller(request), find_benchmark(slug), params)
    page = list_items(snapshot, params, params.page)
    reply = ItemsReply(
        **dict(records.snapshot_record(snapshot)),
        pages=page.paginator.num_pages,
        invalidated_since=snapshot.invalidated_since,
        items=[],
    )
    return long_reply(reply, "items", map(_stats_reply, page.object_list))


@router.get("/benchmarks/{slug}/items/{int:position}", response=ItemReply)
def item(request: HttpRequest, slug: str, position: int, params: Query[ItemParams]) -> ItemReply:
    """Return one item with every answer. It is named by its position, since an id may repeat."""
    refuse_unknown_fields(request.GET, ItemParams)
    snapshot = find_snapshot(caller(request), find_benchmark(slug), params)
    detail = item_detail(snapshot, position, params.evaluation, params.page)
    return ItemReply(
        **dict(records.snapshot_record(snapshot)),
        **dict(_stats_reply(detail.stats)),
        prompt=detail.stats.item.prompt,
        gold=detail.stats.item.gold,
        gold_excerpts=[ExcerptReply(**excerpt) for excerpt in detail.gold_excerpts],
        gold_error=detail.gold_error or None,
        pages=detail.answers.paginator.num_pages,
        answers=[
            SystemAnswerReply(
                **dict(answer_reply(system_answer.answer, system_answer.result)),
                entry=records.entry_record(system_answer.row),
                saw_this_prompt=system_answer.saw_this_prompt,
            )
            for system_answer in detail.answers
        ],
    )


def _stats_reply(stats: ItemStats) -> ItemStatsReply:
    return ItemStatsReply(
        id=stats.item.id,
        position=stats.item.position,
        question=stats.question,
        tags=dict(stats.item.tags),
        systems=stats.systems,
        solved=stats.solved,
        agreeing=stats.agreeing,
        unsolved=stats.unsolved,
        agreed=stats.agreed,
    )
