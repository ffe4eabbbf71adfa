from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Generic, TypeVar

from apps.jobs.models import Chunk
from paribus.load.host import Host

T = TypeVar("T")


class Work(ABC, Generic[T]):
    """What one task does with one chunk."""

    @abstractmethod
    def __init__(self, chunk: Chunk, host: Host) -> None: ...

    def look_ahead(self, positions: Sequence[int]) -> int:
        """May work on the first few together, for as long as one could take. Returns how many."""
        return 0

    @abstractmethod
    def do(self, position: int) -> T:
        """Work on one item, and write nothing."""

    @abstractmethod
    def save(self, results: Mapping[int, T]) -> None:
        """Called under a live lease, with the job locked."""

    def conclude(self) -> Sequence[int]:
        """Called after the job's last `save`. Returns the items to retry alone before it can end."""
        return ()
