"""The program that a sandbox process runs. `pool.py` starts it and sends it SQLite queries.

It runs one query at a time within limits on CPU time and memory, and exits as soon as its parent closes
the pipe. Its one argument is the file descriptor to which it writes a byte as each query starts.
"""

import codecs
import json
import os
import queue
import resource
import signal
import sys
import threading
import time
from collections.abc import Iterable, Sequence

import apsw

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
from paribus.kinds.sql.sandbox.clock import FrozenClock
from paribus.kinds.sql.sandbox.connection import ReadOnlyConnection
from paribus.kinds.sql.tokens import has_several_statements
from paribus.runtime.garbage_collection import reduce_garbage_collection
from paribus.runtime.limits import let_cpu_timer_kill, set_resource_limit

_MB = 2**20
# After this long, the rest of a batch is left unrun, so that the slot is free for other work.
_BATCH_SECONDS = 0.05
_STEPS_BETWEEN_TIME_CHECKS = 20_000
# These mean that the host or the database file is at fault. They end the child, and are never a verdict.
_HOST_ERRORS = (apsw.IOError, apsw.CantOpenError, apsw.CorruptError, apsw.NotADBError)


def main() -> None:
    _configure_process()
    progress_pipe = int(sys.argv[1])
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_read_until_closed, args=(requests,), daemon=True).start()

    session = _SqliteSession()
    # The first reply tells the parent that the child has started.
    _reply([QueryOutcome("ok")])
    while True:
        batch = json.loads(requests.get())
        deadline = time.monotonic() + _BATCH_SECONDS
        outcomes = []
        for fields in batch:
            # If the CPU timer kills this process, the number of these bytes says in which query.
            os.write(progress_pipe, b".")
            outcome = session.run(Query(*fields))
            outcomes.append(outcome)
            if outcome.status == "too_large" or time.monotonic() > deadline:
                break
        _reply(outcomes)


def _configure_process() -> None:
    # APSW has no text_factory. This lets text that is not UTF-8 through, byte for byte.
    codecs.register_error("strict", codecs.lookup_error("surrogateescape"))
    let_cpu_timer_kill()
    # Rows hold no cycles, but the collector would search a large result again and again as it grows.
    reduce_garbage_collection()


class _SqliteSession:
    """Runs queries on one connection, which it reopens when the database or the limits change."""

    def __init__(self) -> None:
        self._clock = FrozenClock()
        self._connection: ReadOnlyConnection | None = None
        self._connection_settings: object = None

    def run(self, query: Query) -> QueryOutcome:
        if has_several_statements(query.sql):
            return QueryOutcome(
                "error", "An answer must be one statement; this has more after its first semicolon."
            )
        settings = (query.database, query.signature, query.clock, query.memory_mb, query.result_mb)
        if self._connection and self._connection_settings == settings:
            outcome = _run_with_limits(self._connection, query)
            # Pages that earlier queries left in memory must not decide this one's verdict, so a query
            # that runs out of memory gets another try on a new connection.
            out_of_memory = outcome.status == "too_large" and outcome.detail == memory_limit_message(query)
            if not out_of_memory:
                return outcome
        if self._connection:
            self._connection.apsw.close()
        _limit_memory(query)
        self._clock.set(query.clock)
        self._connection = ReadOnlyConnection(query.database, query.memory_mb)
        self._connection_settings = settings
        return _run_with_limits(self._connection, query)


def _read_until_closed(requests: queue.SimpleQueue[bytes]) -> None:
    """Queue each line of standard input, and end the process when it closes, even during a query."""
    with open(0, "rb", closefd=False) as pipe:
        for line in pipe:
            requests.put(line)
    os._exit(0)


def _reply(outcomes: Sequence[QueryOutcome]) -> None:
    """Write two lines to the parent: the outcomes without their last field, `data`, and then that field."""
    header = json.dumps([outcome[:-1] for outcome in outcomes]).encode()
    # Encoded rows never hold a tab.
    data = b"\t".join(outcome.data for outcome in outcomes)
    sys.stdout.buffer.writelines([header, b"\n", data, b"\n"])
    sys.stdout.buffer.flush()


def _limit_memory(query: Query) -> None:
    apsw.hard_heap_limit(query.memory_mb * _MB)
    apsw.soft_heap_limit(query.memory_mb * _MB)
    if sys.platform == "linux":
        # SQLite's own limit does not cover the rows that Python holds, nor their encoding.
        set_resource_limit(resource.RLIMIT_DATA, (2 * query.memory_mb + 16 * query.result_mb + 256) * _MB)


def _run_with_limits(connection: ReadOnlyConnection, query: Query) -> QueryOutcome:
    """Run and time one query, enforcing its limits on CPU time and on the size of its result."""
    cpu_start = time.process_time()
    wall_start = time.monotonic()
    connection.saw_random = False
    connection.column_names = []
    connection.apsw.set_progress_handler(
        lambda: time.process_time() - cpu_start > query.time_limit, _STEPS_BETWEEN_TIME_CHECKS
    )
    # The handler is not called inside one slow function. This timer then kills the process.
    signal.setitimer(signal.ITIMER_PROF, query.time_limit + GRACE_SECONDS)
    status, detail, result_rows = _fetch_rows(connection.apsw, query)
    signal.setitimer(signal.ITIMER_PROF, 0)
    cpu_seconds = time.process_time() - cpu_start
    wall_seconds = time.monotonic() - wall_start

    if cpu_seconds > query.time_limit:
        return timeout_outcome(query, cpu_seconds, wall_seconds)
    data = rows.encode(result_rows)
    # Escapes can make text six times as long, and the parent has no limit of its own.
    if len(data) > query.result_mb * _MB:
        status = "too_large"
        detail = result_limit_message(query)
        data = b""
    return QueryOutcome(
        status=status,
        detail=detail,
        cpu_seconds=cpu_seconds,
        wall_seconds=wall_seconds,
        deterministic=not connection.saw_random,
        columns=names_to_keep(connection.column_names),
        data=data,
    )


def _fetch_rows(connection: apsw.Connection, query: Query) -> tuple[Status, str, Iterable[rows.Row]]:
    """Execute a query, and return its status, its error message if it failed, and its rows."""
    cursor = connection.cursor()
    try:
        result_rows = rows.collect(cursor.execute(query.sql), query.result_mb * _MB, distinct=query.distinct)
        return "ok", "", result_rows
    except _HOST_ERRORS:
        raise
    except rows.ResultTooLarge:
        return "too_large", result_limit_message(query), ()
    except (MemoryError, apsw.NoMemError, apsw.TooBigError):
        return "too_large", memory_limit_message(query), ()
    except (apsw.AuthError, apsw.ExecTraceAbort, apsw.ReadOnlyError):
        return "error", "Only a query that reads the database is allowed.", ()
    except (apsw.Error, ValueError) as error:
        return "error", str(error)[:500].encode(errors="replace").decode(), ()
    finally:
        cursor.close(force=True)


if __name__ == "__main__":
    try:
        main()
    except _HOST_ERRORS as error:
        sys.exit(f"the database file could not be read: {error}")
