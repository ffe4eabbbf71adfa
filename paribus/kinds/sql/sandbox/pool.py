"""Starts, reuses and stops the child processes that run untrusted SQLite queries (see `child.py`)."""

import json
import os
import signal
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from paribus.errors import HostFailure, ServiceUnavailable
from paribus.kinds.sql.running.queries import GRACE_SECONDS, Query, QueryOutcome, timeout_outcome
from paribus.runtime.children import ChildPool, ChildProcess
from paribus.runtime.limits import wall_limit


class _KilledByCpuTimer(Exception):
    """A child's CPU timer killed it during a batch. The outcomes of the earlier queries are lost."""

    def __init__(self, query_index: int, outcome: QueryOutcome) -> None:
        self.query_index = query_index
        self.outcome = outcome


class SandboxProcess(ChildProcess):
    """A child process that runs batches of queries."""

    def __init__(self) -> None:
        # The child writes a byte to this pipe as it starts each query.
        self._progress_pipe, child_end = os.pipe()
        # -S skips the search for packages, since PYTHONPATH lists them.
        super().__init__(["-S", "-m", "paribus.kinds.sql.sandbox.child", str(child_end)], [child_end])
        os.close(child_end)
        self._has_started = False

    def run(self, queries: Sequence[Query]) -> list[QueryOutcome]:
        """Send queries that share their limits, and return the outcomes of as many as the child ran."""
        first_query = queries[0]
        timeout = wall_limit(first_query.time_limit)
        if not self._has_started and self._receive(timeout) is None:
            raise ServiceUnavailable(f"A query child could not start ({self.exit_reason()}).")
        self._has_started = True

        start_time = time.monotonic()
        self.send(json.dumps(queries))
        outcomes = self._receive(timeout)
        # This is read after a success too, so that the next batch counts from zero.
        started_count = len(os.read(self._progress_pipe, 2**16))
        if outcomes:
            return outcomes
        if self.wait() == -signal.SIGPROF and started_count:
            outcome = timeout_outcome(
                first_query,
                cpu_seconds=first_query.time_limit + GRACE_SECONDS,
                wall_seconds=time.monotonic() - start_time,
            )
            raise _KilledByCpuTimer(started_count - 1, outcome)
        raise HostFailure(f"A query child ended unexpectedly ({self.exit_reason()}).")

    def close(self) -> None:
        os.close(self._progress_pipe)
        super().close()

    def _receive(self, timeout: float) -> list[QueryOutcome] | None:
        """Wait for the child's two-line reply and return its outcomes, or None if the child has ended."""
        header = self.read_line(timeout)
        data = self.read_line(timeout)
        if header is None or data is None:
            return None
        return [
            QueryOutcome._make([*fields, encoded_rows])
            for fields, encoded_rows in zip(json.loads(header), data.split(b"\t"), strict=True)
        ]


# The children that were started before there was a pool to hold them.
_early_children: list[SandboxProcess] = []


@contextmanager
def start_early(protocol_table: Mapping[str, Any], count: int) -> Iterator[None]:
    """Start children for the next pool to take, if the protocol uses SQLite. Stop any that it leaves.

    This is for a command's main thread, before it has any other.
    """
    try:
        if protocol_table.get("engine", "sqlite") == "sqlite":
            _early_children.extend(SandboxProcess() for _ in range(count))
        yield
    finally:
        while _early_children:
            _early_children.pop().close()


def _early_or_new_child() -> SandboxProcess:
    return _early_children.pop() if _early_children else SandboxProcess()


class SandboxPool:
    """Keeps one child process for each query that runs at once, and reuses it for later queries."""

    def __init__(self) -> None:
        self._children: ChildPool[SandboxProcess] = ChildPool()

    def start(self, count: int) -> None:
        """Start children until `count` are idle, without waiting for them to be ready."""
        self._children.start(count, _early_or_new_child)

    def run(self, queries: Sequence[Query]) -> list[QueryOutcome]:
        """Run the first query and as many more as fit in a short time, and return their outcomes."""
        try:
            return self._run_in_child(queries)
        except _KilledByCpuTimer as killed:
            # The outcomes of the earlier queries were lost with the child, so those run again.
            outcomes: list[QueryOutcome] = []
            while len(outcomes) < killed.query_index:
                outcomes += self.run(queries[len(outcomes) : killed.query_index])
            return [*outcomes, killed.outcome]

    def close(self) -> None:
        self._children.close()

    def _run_in_child(self, queries: Sequence[Query]) -> list[QueryOutcome]:
        with self._children.borrow(SandboxProcess) as child:
            outcomes = child.run(queries)
            if outcomes[-1].status == "too_large":
                # A child that has reached a memory limit would keep that memory.
                child.kill()
        return outcomes
