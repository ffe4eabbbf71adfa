"""pass@k, by the unbiased estimator of Chen et al. (2021)."""

from collections.abc import Sequence
from math import comb

from paribus.errors import counted
from paribus.metrics.reducers.base import CorrectnessReducer
from paribus.scoring.results import Result
from paribus.statistics.sparse import Vector


class PassAtK(CorrectnessReducer):
    @property
    def meaning(self) -> str:
        return f"The chance that at least one of {counted(self.k, 'attempt')} at an item is correct."

    def reduce(self, statistics: Sequence[Vector], results: Sequence[Result]) -> Vector:
        failures = sum(not result.is_correct for result in results)
        if failures == len(results):
            return (0.0,)
        return (1 - comb(failures, self.k) / comb(len(results), self.k),)
