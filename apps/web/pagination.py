"""Splits long lists into pages, for both the site and the API."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from django.core.paginator import EmptyPage, Page, Paginator
from django.db.models import QuerySet
from numpy.typing import NDArray

from apps.web.errors import NotFound

PAGE_SIZE = 50
_ROWS_AT_ONCE = 2000

RowT = TypeVar("RowT")


def page_of(rows: Sequence[RowT] | QuerySet[Any, RowT], number: int | None) -> "Page[RowT]":
    """Return page `number` of the rows, or all of them as one page if it is None.

    If the rows are a query, only that page is read from the database.
    """
    if number is None:
        rows = list(rows)
    page_size = PAGE_SIZE if number else max(1, len(rows))
    paginator = Paginator(rows, page_size)
    try:
        page = paginator.page(number or 1)
    except EmptyPage:
        raise NotFound(f"There is no page {number}: the last is {paginator.num_pages}.") from None
    return replace_rows(page, list(page))


def replace_rows(page: "Page[Any]", rows: Sequence[RowT]) -> "Page[RowT]":
    """Return a page with the same number and totals but other rows, such as ones derived from the first."""
    return Page(rows, page.number, page.paginator)


def load_rows(
    keys: NDArray[Any], number: int | None, load: Callable[[list[int]], Sequence[RowT]]
) -> "Page[RowT]":
    """Return a page of a long list, given a key for each row. `load` gives the rows of some keys, in order.

    Only that page is loaded. If `number` is None, the page's `object_list` loads all the rows in batches as
    it is read, and keeps none.
    """
    if number is None:
        return replace_rows(Paginator(range(len(keys)), max(1, len(keys))).page(1), _BatchedRows(keys, load))
    page = page_of(range(len(keys)), number)
    return replace_rows(page, load(keys[list(page)].tolist()))


class _BatchedRows(Sequence[RowT]):
    def __init__(self, keys: NDArray[Any], load: Callable[[list[int]], Sequence[RowT]]) -> None:
        self._keys = keys
        self._load = load

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return self._load(self._keys[index].tolist())
        return self._load([int(self._keys[index])])[0]

    def __iter__(self) -> Iterator[RowT]:
        for start in range(0, len(self), _ROWS_AT_ONCE):
            yield from self[start : start + _ROWS_AT_ONCE]
