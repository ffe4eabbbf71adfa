"""Gets the outcome of a query: from the host's result cache if it is there, or else from the engine.

The engine runs a query only while one of the host's slots is held, so that load does not change verdicts.
"""

import hashlib
import json
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import lru_cache, partial
from itertools import islice
from typing import NamedTuple

from paribus.benchmark.dataset import DataFile
from paribus.benchmark.hashing import digest
from paribus.benchmark.protocol import Protocol
from paribus.errors import HostFailure
from paribus.files import file_signature
from paribus.kinds.sql.comparing.matching import MATCH_RULES
from paribus.kinds.sql.engines import engine_of
from paribus.kinds.sql.running.queries import Query, QueryOutcome
from paribus.kinds.sql.time_zones import UTC
from paribus.runtime.cache import CachedResult
from paribus.runtime.host import Host
from paribus.runtime.retries import retry
from paribus.runtime.slots import HeldSlot
from paribus.runtime.supervision import count_cpu_time
from paribus.scoring.results import Cost

# A query is tried this many times if the host fails, as it does when a child process is killed.
_ATTEMPTS = 3
_MAX_PREFETCHED_QUERIES = 500
_MAX_PREFETCHED_BYTES = 2**22


class QueryRun(NamedTuple):
    """A query's outcome, and what it cost to get."""

    outcome: QueryOutcome
    cost: Cost


class _Prefetched(threading.local):
    """The runs that the current thread has prefetched, by cache key and time limit."""

    def __init__(self) -> None:
        self.runs: dict[tuple[str, float], QueryRun] = {}


class QueryRunner:
    """Runs queries under one protocol. It may be called from several threads."""

    def __init__(self, protocol: Protocol, host: Host, cached_since: float) -> None:
        match_rule = MATCH_RULES[protocol.options["match"]]
        self._host = host
        self._cached_since = cached_since
        self._engine = host.shared(engine_of(protocol))
        flags = {flag: protocol.options[flag] for flag in match_rule.flags}
        # Version 1 rewrites every engine's SQL by SQLite's rules. Workers still offer that version, so
        # a stored protocol that names it must go on giving the same verdicts.
        dialect = "sqlite" if protocol.scorer_version == 1 else self._engine.dialect
        self._rewrite = lru_cache(4096)(partial(match_rule.rewrite, dialect=dialect, **flags))
        self._query_template = Query(
            database="",
            signature="",
            sql="",
            clock=str(protocol.options.get("clock")),
            distinct=match_rule.ignores_duplicates,
            time_limit=0,
            memory_mb=int(protocol.limits["memory_mb"]),
            result_mb=int(protocol.limits["result_mb"]),
            engine=" ".join(protocol.software or ()),
            timing=protocol.options.get("timing", "cpu"),
            locale=protocol.options.get("locale", ""),
            time_zone=protocol.options.get("time_zone", UTC),
        )
        # The time limit is not in the key, because each lookup compares an entry's CPU time with it.
        # The label names the layout of an entry's data, so that releases which share a cache cannot
        # misread each other's entries.
        settings_hash = digest("columns and rows", [protocol.runtime, self._query_template])
        self._cache_key = lru_cache(4096)(partial(_make_cache_key, settings_hash, self._rewrite))
        self._locks: dict[str, threading.Lock] = {}
        # Runs that passed a limit are never cached, but one runner need not repeat them. The key is the
        # cache key, the time limit, and whether the query ran alone.
        self._runs_over_limit: dict[tuple[str, float, bool], QueryRun] = {}
        self._prefetched = _Prefetched()

    def run(self, database: DataFile, sql: str, time_limit: float, *, alone: bool) -> QueryRun:
        """Return the outcome of one query. With `alone`, it holds all of the host's slots while it runs."""
        key = self._cache_key(database.sha256, sql)
        if not alone and (prefetched := self._take_prefetched(key, time_limit)):
            return prefetched
        with self._lock_for(key):
            if earlier_run := self._look_up([key], time_limit, alone=alone)[key]:
                return earlier_run
            run = self._execute(self._make_query(database, sql, time_limit), alone=alone)
            _check_unchanged(database)
            self._store({key: run}, time_limit, alone=alone)
        return run

    def prefetch(
        self, queries: Iterable[tuple[DataFile, str]], time_limit: float, *, single_batch: bool = False
    ) -> None:
        """Run, in batches, the queries that this thread is about to pass to `run`.

        Most queries take less time than it costs to take a slot, so batches are much faster. With
        `single_batch`, only one batch runs. This changes no result: `run` itself runs any query that is
        skipped or fails here.
        """
        self._prefetched.runs = {}
        queries_by_key = {
            self._cache_key(database.sha256, sql): (database, sql)
            for database, sql in islice(queries, _MAX_PREFETCHED_QUERIES)
        }
        with ExitStack() as held_locks, suppress(HostFailure):
            # A query that another thread is running is left to that thread.
            locked_keys = []
            for key in queries_by_key:
                lock = self._lock_for(key)
                if lock.acquire(blocking=False):
                    held_locks.callback(lock.release)
                    locked_keys.append(key)

            uncached = {}
            for key, earlier_run in self._look_up(locked_keys, time_limit, alone=False).items():
                if earlier_run:
                    self._prefetched.runs[key, time_limit] = earlier_run
                else:
                    uncached[key] = queries_by_key[key]
            if self._engine.supports_batches:
                self._run_in_batches(uncached, time_limit, single_batch=single_batch)

    def is_prefetched(self, database: DataFile, sql: str, time_limit: float) -> bool:
        return (self._cache_key(database.sha256, sql), time_limit) in self._prefetched.runs

    def _run_in_batches(
        self, queries_by_key: Mapping[str, tuple[DataFile, str]], time_limit: float, *, single_batch: bool
    ) -> None:
        """Run queries, taking a slot for each batch, until all are prefetched or their rows are too large."""
        pending = {
            key: self._make_query(database, sql, time_limit)
            for key, (database, sql) in queries_by_key.items()
        }
        result_bytes = 0
        while pending and result_bytes < _MAX_PREFETCHED_BYTES:
            with self._host.slots.hold_one() as slot:
                outcomes = self._engine.run_batch(list(pending.values()))
            count_cpu_time(sum(outcome.cpu_seconds for outcome in outcomes))
            # The engine may have run only the first few.
            runs = {key: _with_cost(outcome, slot) for key, outcome in zip(pending, outcomes, strict=False)}
            for database in {queries_by_key[key][0] for key in runs}:
                _check_unchanged(database)
            self._store(runs, time_limit, alone=False)
            for key, run in runs.items():
                self._prefetched.runs[key, time_limit] = run
                result_bytes += len(run.outcome.data)
                del pending[key]
            if single_batch:
                break

    def _take_prefetched(self, key: str, time_limit: float) -> QueryRun | None:
        run = self._prefetched.runs.pop((key, time_limit), None)
        if run and run.outcome.deterministic and run.outcome.status == "ok":
            # A later request for the same query gets these rows too, and counts as a cache hit.
            cached_cost = Cost(run.cost.cpu_seconds, run.cost.wall_seconds, cached=True)
            self._prefetched.runs[key, time_limit] = QueryRun(run.outcome, cached_cost)
        return run

    def _make_query(self, database: DataFile, sql: str, time_limit: float) -> Query:
        return self._query_template._replace(
            database=str(database.path),
            signature=database.signature,
            sha256=database.sha256,
            sql=self._rewrite(sql),
            time_limit=time_limit,
        )

    def _lock_for(self, key: str) -> threading.Lock:
        """Return the lock that makes equal queries wait for each other, so that only the first is run."""
        return self._locks.setdefault(key, threading.Lock())

    def _look_up(self, keys: Sequence[str], time_limit: float, *, alone: bool) -> dict[str, QueryRun | None]:
        """Return the earlier run for each key, or None. The cache may omit keys if results are large."""
        entries = self._host.cache.get(keys, stored_since=self._cached_since, max_cpu_seconds=time_limit)
        return {
            key: _from_cache_entry(entry) if entry else self._runs_over_limit.get((key, time_limit, alone))
            for key, entry in entries.items()
        }

    def _store(self, runs: Mapping[str, QueryRun], time_limit: float, *, alone: bool) -> None:
        """Cache the runs that finished and are deterministic, and remember those that passed a limit."""
        entries = {}
        for key, run in runs.items():
            if run.outcome.status in ("timeout", "too_large"):
                self._runs_over_limit[key, time_limit, alone] = run
            elif run.outcome.deterministic:
                entries[key] = CachedResult(
                    cpu_seconds=run.cost.cpu_seconds,
                    wall_seconds=run.cost.wall_seconds,
                    error=run.outcome.detail,
                    data=_cache_data(run.outcome),
                )
        self._host.cache.put(entries)

    def _execute(self, query: Query, *, alone: bool) -> QueryRun:
        hold_slots = self._host.slots.hold_all if alone else self._host.slots.hold_one

        def attempt() -> QueryRun:
            self._engine.prepare(query)
            with hold_slots() as slot:
                outcome = self._engine.run(query)
            count_cpu_time(outcome.cpu_seconds)
            return _with_cost(outcome, slot)

        return retry(attempt, on=HostFailure, pauses=[0] * (_ATTEMPTS - 1))


def _make_cache_key(settings_hash: str, rewrite: Callable[[str], str], database_hash: str, sql: str) -> str:
    text = settings_hash + database_hash + rewrite(sql)
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def _check_unchanged(database: DataFile) -> None:
    if not database.path.exists() or file_signature(database.path) != database.signature:
        raise HostFailure(f"The database {database.path.name} changed while it was being read.")


def _with_cost(outcome: QueryOutcome, slot: HeldSlot) -> QueryRun:
    cost = Cost.measured(outcome.cpu_seconds, outcome.wall_seconds, had_company=slot.had_company)
    return QueryRun(outcome, cost)


def _cache_data(outcome: QueryOutcome) -> bytes:
    """Return the data of an outcome's cache entry: a line of column names, and then the encoded rows."""
    return json.dumps(outcome.columns).encode() + b"\n" + outcome.data


def _from_cache_entry(entry: CachedResult) -> QueryRun:
    if entry.error:
        outcome = QueryOutcome("error", entry.error)
    else:
        columns, _, encoded_rows = entry.data.partition(b"\n")
        outcome = QueryOutcome("ok", columns=json.loads(columns.decode()), data=encoded_rows)
    return QueryRun(outcome, Cost(entry.cpu_seconds, entry.wall_seconds, cached=True))
