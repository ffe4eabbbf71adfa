"""One metric's statistics for each item of an evaluation, in a form that is small to keep and to store."""

import json
import math
import operator
import sys
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct, convert, to_builtins

from paribus.metrics.base import Statistics
from paribus.statistics.sparse import SparseVector, are_sparse, weighted_sum
from paribus.values import whole_floats_to_ints


class ItemStatistics(Struct, frozen=True):
    """A vector of statistics for each item. Few are distinct, so items hold indexes into a list."""

    vectors: Sequence[Statistics]
    indexes: Sequence[int]

    @classmethod
    def of(cls, by_item: Iterable[Statistics]) -> "ItemStatistics":
        index_of: dict[Statistics, int] = {}
        indexes = [index_of.setdefault(vector, len(index_of)) for vector in by_item]
        return cls(list(index_of), array(_typecode(len(index_of)), indexes))

    def __len__(self) -> int:
        return len(self.indexes)

    def __iter__(self) -> Iterator[Statistics]:
        return map(self.vectors.__getitem__, self.indexes)

    def take(self, item_numbers: Iterable[int]) -> "ItemStatistics":
        """Return the statistics of some items, which are numbered from 0 in their order here."""
        return ItemStatistics(self.vectors, [self.indexes[number] for number in item_numbers])

    def totals(self) -> list[float]:
        counts = Counter(self.indexes)
        vectors = [self.vectors[index] for index in counts]
        if are_sparse(vectors):
            return list(weighted_sum(zip(vectors, counts.values(), strict=True)))
        return [
            math.fsum(map(operator.mul, counts.values(), column)) for column in zip(*vectors, strict=True)
        ]

    def to_bytes(self) -> bytes:
        """Return the stored form: the vectors as a line of JSON, then the little-endian indexes."""
        indexes = array(_typecode(len(self.vectors)), self.indexes)
        if sys.byteorder == "big":
            indexes.byteswap()
        vectors = json.dumps(whole_floats_to_ints(to_builtins(self.vectors)), separators=(",", ":"))
        return vectors.encode() + b"\n" + indexes.tobytes()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "ItemStatistics":
        line, _, packed_indexes = stored.partition(b"\n")
        vectors: list[Statistics] = [
            convert(vector, SparseVector) if isinstance(vector, dict) else tuple(vector)
            for vector in json.loads(line)
        ]
        indexes = array(_typecode(len(vectors)), packed_indexes)
        if sys.byteorder == "big":
            indexes.byteswap()
        return cls(vectors, indexes)


def _typecode(vector_count: int) -> str:
    """Return the narrowest type of `array` that can index this many vectors."""
    if vector_count <= 2**8:
        return "B"
    return "H" if vector_count <= 2**16 else "I"
