"""A long vector of which few numbers are not zero, such as one item's counts for a thousand classes."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeGuard

from msgspec import Struct


class SparseVector(Struct, frozen=True, order=True):
    length: int
    entries: tuple[tuple[int, float], ...]
    """The index and the value of each number that is not zero, by rising index."""

    def __iter__(self) -> Iterator[float]:
        values = dict(self.entries)
        return (values.get(index, 0) for index in range(self.length))


Vector = tuple[float, ...] | SparseVector


def are_sparse(vectors: Sequence[Vector]) -> TypeGuard[Sequence[SparseVector]]:
    """Return whether one metric's vectors are sparse, which either all are or none is."""
    return isinstance(vectors[0], SparseVector)


def weighted_sum(vectors: Iterable[tuple[SparseVector, float]], divisor: float = 1) -> SparseVector:
    """Add up one or more vectors, each times its weight, and divide the sum."""
    terms = defaultdict(list)
    length = 0
    for vector, weight in vectors:
        length = vector.length
        for index, value in vector.entries:
            terms[index].append(weight * value)
    return SparseVector(length, tuple((index, math.fsum(terms[index]) / divisor) for index in sorted(terms)))
