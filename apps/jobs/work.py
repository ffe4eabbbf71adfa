"""The interface that each kind of job implements, so that the queue can run it. See `worker/tasks.py`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Generic, TypeVar

from apps.jobs.models import Chunk
from paribus.runtime.host import Host
from paribus.scoring.checkpoints import Checkpoints

ResultT = TypeVar("ResultT")


class Work(ABC, Generic[ResultT]):
    """Processes one chunk of a job. A position names one step of the job, which is usually an item."""

    checkpoints: Checkpoints
    """Where a slow item keeps its finished steps between turns. The worker sets this before `do_batch`."""

    @abstractmethod
    def __init__(self, chunk: Chunk, host: Host) -> None: ...

    @abstractmethod
    def do_batch(self, positions: Sequence[int]) -> Iterator[ResultT]:
        """Return the results of the first positions, at least one, in order. It must write nothing.

        The iterator is lazy, and the worker stops reading it when the chunk's turn is over. It may
        raise `Paused` in place of any result, even the first, if it scores with `checkpoints`.
        """

    @abstractmethod
    def save(self, results: Mapping[int, ResultT]) -> None:
        """Store results, which are keyed by position. The lease is live and the job is locked meanwhile."""

    def conclude(self) -> Sequence[int]:
        """Finish the job after its last `save`, or return the positions that must be retried alone first."""
        return ()
