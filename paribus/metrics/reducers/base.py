"""A reducer: how the runs of one item become one vector of statistics."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from paribus.benchmark.protocol import Protocol
from paribus.scoring.results import Result
from paribus.statistics.sparse import Vector


class Reducer(ABC):
    @abstractmethod
    def reduce(self, statistics: Sequence[Vector], results: Sequence[Result]) -> Vector:
        """Combine the statistics of an item's runs. `results` has the result of each run."""


class CorrectnessReducer(Reducer):
    """A reducer of right and wrong runs, which makes a metric of its own with a name such as `pass@4`."""

    def __init__(self, k: int) -> None:
        self.k = k

    @property
    @abstractmethod
    def meaning(self) -> str:
        """A sentence that explains the metric to a reader who has not met it."""

    def incompatibility(self, protocol: Protocol) -> str | None:
        """Say why a protocol, which sets `runs`, cannot use it. The words follow the metric's name."""
        runs = protocol.options["runs"]
        return f"needs at least {self.k} runs, and runs is {runs}" if runs < self.k else None
