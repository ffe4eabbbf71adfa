"""The API route that compares two submissions."""

from dataclasses import asdict
from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import Query, Router
from pydantic import BaseModel, Field

from apps.api.auth import READ_AUTH, caller
from apps.api.items import AnswerReply, answer_reply
from apps.api.long_replies import long_reply
from apps.api.strictness import refuse_unknown_fields
from apps.boards.compare.submissions import ComparedItem, SubmissionComparison, compare_submissions
from apps.boards.exports import records
from apps.boards.params import ComparisonParams
from paribus.metrics.comparison import ChangeCounts, Comparison, ItemChange

router = Router(tags=["comparison"])


class CountsReply(BaseModel):
    n: int
    gained: int | None = Field(description="This and the next three are null if no item is right or wrong.")
    lost: int | None
    both: int | None
    neither: int | None
    difference: float | None = Field(description="In points, from a to b.")


class SliceReply(CountsReply):
    name: str


class FailureReply(BaseModel):
    gained: int
    lost: int
    gains_from: dict[str, int] = Field(description="a's verdicts on the items that b gains.")
    losses_to: dict[str, int] = Field(description="b's verdicts on the items that it loses.")


class ComparedItemReply(BaseModel):
    id: str
    position: int
    change: ItemChange | None
    prompt: Any
    gold: Any
    a: AnswerReply
    b: AnswerReply


class ResultReply(CountsReply):
    metric: str = Field(
        description="What difference, p_value and interval are about. "
        "Under a plain mean, slices count correct items."
    )
    p_value: float = Field(
        description="Of the paired test, by group where items are grouped. For a metric that is a mean it is "
        "the sign-flip test, which is McNemar's where items are right or wrong. "
        "For any other metric it is a bootstrap."
    )
    p_on_board: float | None = Field(
        description="With Holm's correction, where one leads a board that ranks the other. It then decides."
    )
    interval: tuple[float, float]
    reading: str
    failures: dict[str, FailureReply] = Field(description="By class of failure: semantic and process.")
    slices: list[SliceReply]
    pages: int
    items: list[ComparedItemReply]


class ConditionReply(BaseModel):
    name: str
    a: str | None
    b: str | None


class ComparisonReply(records.SnapshotRecord):
    a: records.EntryRecord
    b: records.EntryRecord
    comparable: bool
    reasons: list[str] = Field(description="Why they are not comparable.")
    notes: list[str]
    differing_conditions: list[ConditionReply]
    result: ResultReply | None = Field(
        description="Where they are not comparable, on the unchanged items, if any."
    )


@router.get("/comparison", auth=READ_AUTH, response=ComparisonReply)
def comparison(request: HttpRequest, params: Query[ComparisonParams]) -> ComparisonReply | HttpResponse:
    """What submission b gains and loses against submission a."""
    refuse_unknown_fields(request.GET, ComparisonParams)
    compared = compare_submissions(caller(request), params, params.page)
    reply = ComparisonReply(
        **dict(records.snapshot_record(compared.sides[0].snapshot)),
        a=records.entry_record(compared.sides[0].row),
        b=records.entry_record(compared.sides[1].row),
        comparable=not compared.obstacles,
        notes=compared.notes,
        reasons=compared.obstacles,
        differing_conditions=[
            ConditionReply(name=name, a=a, b=b) for name, a, b in compared.differing_conditions
        ],
        result=_result_reply(compared),
    )
    if reply.result is None:
        return reply
    return long_reply(reply, "result.items", map(_item_reply, compared.items.object_list))


def _item_reply(compared_item: ComparedItem) -> ComparedItemReply:
    return ComparedItemReply(
        id=compared_item.item.id,
        position=compared_item.item.position,
        prompt=compared_item.item.prompt,
        gold=compared_item.item.gold,
        change=compared_item.change,
        a=answer_reply(*compared_item.answers[0]),
        b=answer_reply(*compared_item.answers[1]),
    )


def _result_reply(compared: SubmissionComparison) -> ResultReply | None:
    result = compared.comparison
    if result is None or compared.conclusion is None:
        return None
    return ResultReply(
        **_counts(result, result.counts, result.difference),
        metric=compared.sides[0].snapshot.board_context.primary_metric,
        p_value=result.p_value,
        p_on_board=compared.board_test.p_value if compared.board_test else None,
        interval=records.rounded_interval(result.interval, result.metric.scale),
        reading=compared.conclusion,
        failures={
            change.failure: FailureReply.model_validate(change, from_attributes=True)
            for change in result.failures
            if result.has_verdicts
        },
        slices=[
            SliceReply(
                name=f"{change.tag}:{change.value}",
                **_counts(result, change.counts, change.counts.difference),
            )
            for change in result.slices
        ],
        pages=compared.items.paginator.num_pages,
        items=[],
    )


def _counts(comparison: Comparison, counts: ChangeCounts, difference: float | None) -> dict[str, Any]:
    item_counts = asdict(counts) if comparison.has_verdicts else dict.fromkeys(asdict(counts))
    rounded_difference = None if difference is None else comparison.metric.scale.round(difference)
    return item_counts | {"n": counts.n, "difference": rounded_difference}
