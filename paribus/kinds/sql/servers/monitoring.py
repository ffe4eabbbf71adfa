"""Runs a query on a scratch server while a second connection monitors it, and kills it at its limits.

The server's own limits are not enough, because a query can switch them off.
"""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from paribus.errors import HostFailure
from paribus.kinds.sql.running import rows
from paribus.kinds.sql.running.queries import (
    GRACE_SECONDS,
    Query,
    QueryOutcome,
    Status,
    memory_limit_message,
    names_to_keep,
    result_limit_message,
    timeout_outcome,
)
from paribus.runtime.limits import wall_limit
from paribus.runtime.supervision import Interrupted, Supervision, count_cpu_time, current_supervision

_SAMPLE_INTERVAL_SECONDS = 0.05
_ROWS_BETWEEN_TIME_CHECKS = 64
_MB = 2**20

_StopReason = Literal["time_limit", "memory_limit", "closing", "interrupted", "wall_budget"]


class QueryRejected(Exception):
    """A query failed through its own fault, so the failure is its verdict."""

    def __init__(self, status: Status, detail: str) -> None:
        super().__init__(detail[:500].encode(errors="replace").decode().replace("\0", ""))
        self.status = status


class UsageSample(NamedTuple):
    """What a running query is using at one moment."""

    cpu_seconds: float | None
    """The CPU time since `begin`, or None if the server cannot report it while a query runs."""
    asleep: bool
    memory_bytes: int


class ServerSession(ABC):
    """A read-only user's connection to one database, with an administrator's connection to monitor it.

    It runs one query at a time, through `begin`, `rows` and `end`. Another thread calls `sample` and `kill`.
    """

    reports_live_cpu: bool
    """Whether `sample` includes CPU time."""
    column_names: Sequence[str] = ()
    """The column names of the running query, which `rows` sets before it yields the first row."""

    @abstractmethod
    def begin(self, query: Query) -> None:
        """Get the read-only connection ready for a query."""

    @abstractmethod
    def rows(self, query: Query) -> Iterator[rows.Row]:
        """Run the query and yield its rows. Raise `QueryRejected`, or `HostFailure` if the server fails."""

    @abstractmethod
    def sample(self) -> UsageSample:
        """Return what the running query is using now."""

    @abstractmethod
    def kill(self) -> None:
        """Tell the server to stop the running query."""

    @abstractmethod
    def end(self, *, finished: bool) -> float:
        """Wait for the query to stop, killing it unless it has `finished`, and return its CPU seconds."""

    @abstractmethod
    def close(self) -> None: ...


class _QueryMonitor(Struct):
    """Tracks the time and memory of one running query, and kills it when it passes a limit.

    Time asleep and the CPU time of reading its rows both count, so that neither holds a slot for free.
    """

    session: ServerSession
    query: Query
    wall_budget: float
    started_at: float
    supervision: Supervision
    server_cpu_seconds: float = 0
    sleep_seconds: float = 0
    reading_cpu_seconds: float = 0
    stop_reason: _StopReason | None = None
    error: Exception | None = None
    """The exception that ended the monitor's own thread, if there was one."""

    def watch(self, query_done: threading.Event, closing: threading.Event) -> None:
        """Sample the query until it is done. This runs on a thread of its own."""
        last_sample_at = self.started_at
        try:
            while not query_done.wait(_SAMPLE_INTERVAL_SECONDS):
                sample = self.session.sample()
                now = time.monotonic()
                self.server_cpu_seconds = max(self.server_cpu_seconds, sample.cpu_seconds or 0)
                if sample.asleep:
                    self.sleep_seconds += now - last_sample_at
                last_sample_at = now
                if self.stop_reason is None:
                    self.stop_reason = self._reason_to_stop(sample, now - self.started_at, closing)
                if self.stop_reason:
                    self.session.kill()
        except Exception as error:
            self.error = error

    def time_reading(self, row_stream: Iterator[rows.Row]) -> Iterator[rows.Row]:
        """Yield the rows, and record the CPU time that the calling thread spends on reading them."""
        cpu_start = time.thread_time()
        for number, row in enumerate(row_stream):
            if number % _ROWS_BETWEEN_TIME_CHECKS == 0:
                self.reading_cpu_seconds = time.thread_time() - cpu_start
            yield row

    def counted_seconds(self, wall_seconds: float) -> float:
        """Return the time that counts against the query's limit."""
        if self.query.timing == "wall":
            return wall_seconds
        return self.server_cpu_seconds + self.sleep_seconds + self.reading_cpu_seconds

    def _reason_to_stop(
        self, sample: UsageSample, wall_seconds: float, closing: threading.Event
    ) -> _StopReason | None:
        if self.counted_seconds(wall_seconds) > self.query.time_limit:
            return "time_limit"
        if sample.memory_bytes > self.query.memory_mb * _MB:
            return "memory_limit"
        if closing.is_set():
            return "closing"
        if self.supervision.is_interrupted:
            return "interrupted"
        if wall_seconds > self.wall_budget:
            return "wall_budget"
        return None


def run_monitored(session: ServerSession, query: Query, closing: threading.Event) -> QueryOutcome:
    """Run a query within its limits, and return its outcome. Setting `closing` stops it early.

    Some servers report CPU time only afterwards. There the query gets a budget of wall time, in which it
    would use up its limit on an idle server. If load kept it from that, it runs again with a larger budget.
    """
    time_limit = query.time_limit
    max_wall_budget = wall_limit(query.time_limit)
    if session.reports_live_cpu or query.timing == "wall":
        wall_budget = max_wall_budget
    else:
        wall_budget = min(max_wall_budget, 1.1 * time_limit + GRACE_SECONDS)
    while True:
        outcome, stop_reason = _run_once(session, query, wall_budget, closing)
        if stop_reason == "interrupted":
            raise Interrupted
        if outcome.cpu_seconds > time_limit or stop_reason == "time_limit":
            return timeout_outcome(query, outcome.cpu_seconds, outcome.wall_seconds)
        if stop_reason == "memory_limit":
            return outcome._replace(status="too_large", detail=memory_limit_message(query), data=b"")
        if stop_reason is None:
            return outcome
        if stop_reason == "closing" or wall_budget >= max_wall_budget:
            raise HostFailure(f"A query was stopped after {outcome.wall_seconds:.0f} s, with CPU time left.")
        # The caller sees only the last attempt's CPU time.
        count_cpu_time(outcome.cpu_seconds)
        slowdown = time_limit / max(outcome.cpu_seconds, time_limit / 10)
        wall_budget = min(max_wall_budget, 1.5 * wall_budget * slowdown)


def _run_once(
    session: ServerSession, query: Query, wall_budget: float, closing: threading.Event
) -> tuple[QueryOutcome, _StopReason | None]:
    """Run a query with one budget of wall time. Return its outcome, and why it was killed if it was."""
    session.begin(query)
    session.column_names = ()
    monitor = _QueryMonitor(
        session, query, wall_budget, started_at=time.monotonic(), supervision=current_supervision()
    )
    query_done = threading.Event()
    monitor_thread = threading.Thread(target=monitor.watch, args=(query_done, closing), daemon=True)
    monitor_thread.start()

    max_bytes = query.result_mb * _MB
    result_rows: list[rows.Row] = []
    outcome = QueryOutcome("ok")
    finished = False
    host_failure = None
    # This reference is kept until the query is killed: dropping the stream sooner would read it to its end.
    row_stream = session.rows(query)
    try:
        result_rows = rows.collect(monitor.time_reading(row_stream), max_bytes, distinct=query.distinct)
        finished = True
    except rows.ResultTooLarge:
        outcome = QueryOutcome("too_large", result_limit_message(query))
    except QueryRejected as rejection:
        outcome = QueryOutcome(rejection.status, str(rejection))
        finished = True
    except HostFailure as error:
        host_failure = error
    finally:
        wall_seconds = time.monotonic() - monitor.started_at
        query_done.set()
        monitor_thread.join()
        final_cpu_seconds = session.end(finished=finished and not monitor.stop_reason)
        monitor.server_cpu_seconds = max(monitor.server_cpu_seconds, final_cpu_seconds)

    # Killing a query breaks its connection, so a failure after a kill is expected.
    failure = monitor.error or host_failure
    if failure and not monitor.stop_reason:
        raise failure
    data = rows.encode(result_rows)
    if len(data) > max_bytes:
        outcome = QueryOutcome("too_large", result_limit_message(query))
        data = b""
    cpu_seconds = monitor.counted_seconds(wall_seconds)
    outcome = outcome._replace(
        cpu_seconds=cpu_seconds,
        wall_seconds=wall_seconds,
        columns=names_to_keep(session.column_names),
        data=data,
    )
    return outcome, monitor.stop_reason
