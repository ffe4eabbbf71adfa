"""Stores a JSON value for each of many items, in compressed blocks. Answers and results are both kept so.

A row for each item would take several times the space and the time. A block is stored data, so its format
is fixed: Zstandard, around a line of JSON that lists its positions, and then a line of JSON for each.
"""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator
from typing import Any, TypeVar

from django.db import models

from paribus.zstd import zstd

# To show one item, a page unpacks the whole of its block.
_MAX_ITEMS = 1000
_MAX_BYTES = 500_000
_encode = json.JSONEncoder(separators=(",", ":")).encode


class ItemBlock(models.Model):
    """The values of some items, whose positions all lie from `first` to `last`."""

    first = models.PositiveIntegerField()
    last = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        abstract = True


BlockT = TypeVar("BlockT", bound=ItemBlock)


def pack(values: Iterable[tuple[int, Any]]) -> Iterator[dict[str, Any]]:
    """Yield the fields of the blocks that hold some values, which are given with their positions."""
    lines: dict[int, str] = {}
    size = 0
    for position, value in values:
        lines[position] = _encode(value)
        size += len(lines[position])
        if len(lines) == _MAX_ITEMS or size >= _MAX_BYTES:
            yield _block_fields(lines)
            lines = {}
            size = 0
    if lines:
        yield _block_fields(lines)


def _block_fields(lines: dict[int, str]) -> dict[str, Any]:
    text = "\n".join([_encode(list(lines)), *lines.values()])
    return {"first": min(lines), "last": max(lines), "data": zstd.compress(text.encode("ascii"))}


def lines_in(data: bytes | memoryview) -> dict[int, str]:
    """Return a block's values as unparsed JSON, by position."""
    positions, *lines = zstd.decompress(data).decode("ascii").split("\n")
    return dict(zip(json.loads(positions), lines, strict=True))


def read_lines(
    blocks: models.QuerySet[BlockT], positions: Collection[int] | None = None
) -> Iterator[tuple[int, str]]:
    """Yield the unparsed values at some positions, or at all, in the order in which they were stored."""
    if positions is None:
        for data in blocks.order_by("id").values_list("data", flat=True).iterator(20):
            yield from lines_in(data).items()
        return
    wanted = sorted(set(positions))
    blocks = blocks.filter(first__lte=max(wanted, default=-1), last__gte=min(wanted, default=0))
    for first, last, data in blocks.order_by("id").values_list("first", "last", "data").iterator(20):
        if in_range := wanted[bisect_left(wanted, first) : bisect_right(wanted, last)]:
            lines = lines_in(data)
            yield from ((position, lines[position]) for position in in_range if position in lines)
