"""The types of value that a manifest's keys can have, each with the words that say what it must be."""

from collections.abc import Collection, Iterable
from datetime import UTC, date, datetime
from typing import Annotated, Any

from paribus.benchmark.toml_tables import (
    Check,
    after,
    before,
    invalid_value,
    limits,
    must_be,
    parsed_by,
    value_fault,
)
from paribus.text import is_safe_text


def one_of(choices: Collection[str]) -> Check:
    """Check text that must be one of some names."""

    def parse(value: Any) -> str:
        if isinstance(value, str) and value.strip() in choices:
            return value.strip()
        raise value_fault(either(choices))

    return parsed_by(parse)


def max_length(length: int) -> Check:
    def check(text: str) -> str:
        if len(text) > length:
            raise ValueError
        return text

    return after(check)


def either(choices: Iterable[str]) -> str:
    """List choices for a message, as in "'a', 'b' or 'c'"."""
    *others, last = map(repr, choices)
    return f"{', '.join(others)} or {last}" if others else last


def _one_line(text: str) -> str:
    if not (text.strip() and is_safe_text(text)):
        raise ValueError
    return text.strip()


def _parse_time(value: Any) -> datetime:
    if not isinstance(value, str | date):
        raise ValueError
    return datetime.fromisoformat(str(value))


def _in_utc(time: datetime) -> datetime:
    try:
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError from None


def _as_list(names: str | list[str]) -> list[str]:
    return [_one_line(names)] if isinstance(names, str) else names


Line = Annotated[str, after(_one_line), must_be("one line of text in quotes")]
Prose = Annotated[str, must_be("text in quotes")]
Boolean = Annotated[bool, must_be("true or false")]
Names = Annotated[list[str], must_be("a list of names")]
NameOrNames = Annotated[
    list[str],
    before(_as_list),
    must_be("a name, or a list of names"),
]
Count = Annotated[int, limits(ge=1, le=1_000_000), must_be("a whole number from 1 to 1,000,000")]
Day = Annotated[
    date,
    parsed_by(_parse_time),
    after(lambda time: time.date()),
    must_be("a date such as 2026-10-28"),
]
UtcTime = Annotated[
    datetime,
    parsed_by(_parse_time),
    after(_in_utc),
    must_be("a time in the years 1 to 9999, such as 2026-01-01T00:00:00Z"),
]
Seconds = Annotated[float, limits(gt=0, le=86_400), must_be("a number above 0 and at most 86,400")]


def check_names(table_name: str, key: str, names: Iterable[str]) -> None:
    """Refuse a table whose keys are the maintainer's own names, if one cannot be printed."""
    for name in names:
        if not (name.strip() and is_safe_text(name)):
            raise invalid_value(table_name, key, "a table with plain names", name)
