"""Parses the query strings of board pages. The API's routes use the same classes."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime, time
from typing import Annotated, Any, Literal, TypeVar

from django.http import QueryDict
from pydantic import BaseModel, BeforeValidator, Field, ValidationError, field_validator
from pydantic_core import ErrorDetails

from apps.boards.rules.standing import Standing
from paribus.errors import Refusal, quoted
from paribus.metrics.comparison import ItemChange
from paribus.scoring.results import Verdict

ParamsT = TypeVar("ParamsT", bound="Params")


class ParameterRefusal(Refusal):
    """Some parameters of a query string cannot be used. `advice` says what to type instead, by their name."""

    def __init__(self, cause: str, advice: Mapping[str, str]) -> None:
        super().__init__(cause)
        self.advice = advice


def parse_instant(text: str | datetime | None) -> datetime | None:
    """Parse an ISO time, which is in UTC unless it names a zone. A bare date means the end of that day."""
    if not isinstance(text, str):
        return text
    text = text.strip()
    if not text:
        return None
    # The + of an offset that was not escaped arrives as a space.
    text = re.sub(r"(?<=\d)(T[\d:.]+) (?=\d)", r"\1+", text)
    try:
        if len(text) <= len("2026-10-28"):
            return datetime.combine(date.fromisoformat(text), time.max, UTC)
        instant = datetime.fromisoformat(text)
        return instant.astimezone(UTC) if instant.tzinfo else instant.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        cause = f"at must be a time such as 2026-10-28T12:00:00Z, not {quoted(text)}."
        advice = "Give a date such as 2026-10-28, or a time such as 2026-10-28T12:00Z."
        raise ParameterRefusal(cause, {"at": advice}) from None


def blank_is_absent(value: object) -> object:
    """Strip a string, and turn an empty one into None, because a form sends its empty fields too."""
    if not isinstance(value, str):
        return value
    return value.strip() or None


class Params(BaseModel):
    _blanks = field_validator("*", mode="before")(blank_is_absent)


def parse_params(params_class: type[ParamsT], query: QueryDict) -> ParamsT:
    """Validate a query string against a class of parameters, or raise `ParameterRefusal`."""
    try:
        return params_class.model_validate(query.dict())
    except ValidationError as error:
        faults = error.errors()
        advice = {str(fault["loc"][-1]): _advice_on(fault) for fault in faults}
        raise ParameterRefusal(describe_errors(faults), advice) from None


def _advice_on(fault: ErrorDetails) -> str:
    """Say what to type instead, in a reader's words where the validator's are technical."""
    if fault["type"].startswith("date"):
        return "Give a date as year-month-day, such as 2026-10-28."
    if fault["type"].startswith("float"):
        return "Give a number, such as 7 or 1.5."
    if fault["type"] == "greater_than":
        return f"Give a number above {fault['ctx']['gt']:g}, or leave it empty."
    return f"{fault['msg']}."


def describe_errors(faults: list[Any]) -> str:
    """Join pydantic's validation errors into one message that names each field."""
    return " ".join(f"{fault['loc'][-1]}: {fault['msg']}." for fault in faults)


class SnapshotParams(Params):
    """The parameters that select a snapshot: one revision and protocol at one time."""

    revision: str | None = Field(None, description="A label or a fingerprint. By default, the newest.")
    protocol: str | None = Field(None, description="A hash, or its start. By default, the current one.")
    at: Annotated[datetime | None, BeforeValidator(parse_instant)] = Field(
        None, description="An ISO time, in UTC unless it names a zone. A date means the end of that day."
    )


class PageParams(Params):
    page: int | None = Field(None, ge=1, description="Without it, the API gives every row.")


class SearchParams(PageParams):
    q: str | None = None


class ItemSearchParams(PageParams):
    q: str | None = Field(None, description="An item's id, or words of its question in any order.")


class VerdictsParams(ItemSearchParams):
    verdict: Verdict | None = Field(None, description="List only the items with this verdict.")


class BoardFilters(Params):
    q: str | None = Field(None, description="Part of a system's name or its owner's.")
    slice: str | None = Field(None, description="tag:value. Adds each ranked row's score on those items.")
    since: date | None = Field(None, description="By the declared date, or else that of a file's upload.")
    until: date | None = None
    standing: Standing | None = None
    max_size: float | None = Field(None, gt=0, description="In billions of parameters, as declared.")
    open_weights: bool | None = None
    tuned: bool | None = Field(None, description="Declared as tuned on this benchmark.")


class TrackParams(SnapshotParams, PageParams):
    track: str | None = Field(None, description="By default, the first.")


class BoardParams(TrackParams, BoardFilters):
    sort: str | None = Field(
        None,
        description="rank, system, date, attempts, slice, cost_usd, seconds, size_billions or a metric. "
        "A leading - sorts downwards.",
    )


class OverviewParams(SnapshotParams, PageParams):
    pass


class DiffParams(ItemSearchParams):
    a: str | None = Field(None, description="The revision to start from. By default, the one before b.")
    b: str | None = Field(None, description="By default, the newest.")
    show: Literal["gold_changed", "prompt_changed", "added", "removed"] | None = Field(
        None, description="Which changed items to list. By default, all."
    )


class ItemsParams(SnapshotParams, ItemSearchParams):
    show: Literal["unsolved", "agreed"] | None = None


class ItemParams(SnapshotParams, PageParams):
    evaluation: int | None = Field(None, description="One to list first, whether or not a board shows it.")


class ComparisonParams(SnapshotParams, ItemSearchParams):
    a: int = Field(description="The submission to start from.")
    b: int = Field(description="The submission whose gains and losses are counted.")
    revision: str | None = Field(
        None, description="By default, the later of the two that they were made for."
    )
    show: ItemChange | None = Field(
        None, description="Which items to list. By default, the gained and the lost."
    )


class AgreementParams(ItemSearchParams):
    """The parameters that select two protocols of one revision."""

    revision: str | None = None
    a: str | None = Field(None, description="A protocol's hash, or its start. By default, the current one.")
    b: str | None = Field(None, description="By default, the newest other one.")


class SideBySideParams(PageParams):
    """The parameters that select two benchmarks by their slugs, and a revision of each."""

    a: str
    b: str
    a_revision: str | None = None
    b_revision: str | None = None
