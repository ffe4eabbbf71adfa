from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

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


def page_of(rows: Sequence[T], number: int | None) -> Page[T]:
    """With no number, all the rows as one page."""
    if number is None:
        return Page(rows, 1, 1, len(rows))
    count = max(1, -(-len(rows) // PAGE_SIZE))
    if number > count:
        raise Unknown(f"There is no page {number}: the last is {count}.")
    return Page(rows[(number - 1) * PAGE_SIZE : number * PAGE_SIZE], number, count, len(rows))
