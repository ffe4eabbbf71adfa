from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django.db.models import QuerySet

from apps.benchmarks.queries import Unknown

T = TypeVar("T")
PAGE_SIZE = 50


@dataclass(frozen=True)
class Page(Generic[T]):
    rows: Sequence[T]
    number: int
    count: int
    """Of pages."""
    total: int
    """Of rows, on all of them."""


def page_of(rows: Sequence[T] | QuerySet[Any, T], number: int | None) -> Page[T]:
    """With no number, all the rows as one page. Of a query, only that page is read."""
    total = rows.count() if isinstance(rows, QuerySet) else len(rows)
    if number is None:
        return Page(list(rows), 1, 1, total)
    count = max(1, -(-total // PAGE_SIZE))
    if number > count:
        raise Unknown(f"There is no page {number}: the last is {count}.")
    return Page(list(rows[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]), number, count, total)
