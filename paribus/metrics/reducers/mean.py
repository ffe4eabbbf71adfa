"""The usual reducer, which gives each run of an item the same weight."""

import math
from collections.abc import Sequence

from paribus.metrics.reducers.base import Reducer
from paribus.scoring.results import Result
from paribus.statistics.sparse import Vector, are_sparse, weighted_sum


class MeanReducer(Reducer):
    def reduce(self, statistics: Sequence[Vector], results: Sequence[Result]) -> Vector:
        if are_sparse(statistics):
            return weighted_sum(((vector, 1) for vector in statistics), divisor=len(statistics))
        return tuple(math.fsum(column) / len(statistics) for column in zip(*statistics, strict=True))
