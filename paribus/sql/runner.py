"""Runs queries under controlled load: from the cache where it can, else in a slot."""

import threading

from paribus.errors import HostFailure
from paribus.files import stamp
from paribus.hashing import digest
from paribus.load.cache import Entry
from paribus.load.host import Host
from paribus.protocols import Protocol
from paribus.revisions import Database
from paribus.sql.engines import ENGINES
from paribus.sql.matching import MATCHES
from paribus.sql.queries import Outcome, Query
from paribus.verdicts import Cost

ATTEMPTS = 3
# Wall time beyond this multiple of CPU time means that something else had the core.
CROWDED = 1.2


class Runner:
    def __init__(self, protocol: Protocol, host: Host, cached_since: float) -> None:
        self._protocol = protocol
        self._host = host
        self._cached_since = cached_since
        self._engine = host.shared(ENGINES[str(protocol.engine)])
        self._in_flight: dict[str, threading.Lock] = {}
        # Never cached, yet not worth running twice for one runner.
        self._over_limit: dict[tuple[str, float, bool], tuple[Outcome, Cost]] = {}

    def run(self, database: Database, sql: str, time_limit: float, *, alone: bool) -> tuple[Outcome, Cost]:
        protocol, match = self._protocol, MATCHES[self._protocol.options["match"]]
        query = Query(
            database=str(database.path),
            stamp=database.stamp,
            sql=match.rewrite(sql, **{flag: protocol.options[flag] for flag in match.flags}),
            clock=str(protocol.clock),
            distinct=match.distinct,
            time_limit=time_limit,
            memory_mb=int(protocol.limits["memory_mb"]),
            result_mb=int(protocol.limits["result_mb"]),
            sha256=database.sha256,
            engine=f"{protocol.engine} {protocol.engine_version}",
            timing=protocol.options.get("timing", "cpu"),
            locale=protocol.options.get("locale", ""),
        )
        # An entry's CPU time is held against the limit in force, so that limit is not in its key.
        key = digest(
            "result", [protocol.runtime, query._replace(database=database.sha256, stamp="", time_limit=0)]
        )
        with self._in_flight.setdefault(key, threading.Lock()):
            if known := self._over_limit.get((key, time_limit, alone)) or self._cached(key, time_limit):
                return known
            outcome, cost = self._execute(query, alone)
            if not database.path.exists() or stamp(database.path) != database.stamp:
                raise HostFailure(f"The database {database.path.name} changed while it was being read.")
            if outcome.status in ("timeout", "too_large"):
                self._over_limit[key, time_limit, alone] = outcome, cost
            elif outcome.deterministic:
                self._host.cache.put(
                    key, Entry(cost.cpu_seconds, cost.wall_seconds, outcome.detail, outcome.data)
                )
        return outcome, cost

    def _cached(self, key: str, time_limit: float) -> tuple[Outcome, Cost] | None:
        entry = self._host.cache.get(key, stored_since=self._cached_since, most_cpu_seconds=time_limit)
        if entry is None:
            return None
        outcome = Outcome("error", entry.error) if entry.error else Outcome("ok", data=entry.data)
        return outcome, Cost(entry.cpu_seconds, entry.wall_seconds, cached=True)

    def _execute(self, query: Query, alone: bool, attempts: int = ATTEMPTS) -> tuple[Outcome, Cost]:
        self._engine.prepare(query)
        try:
            with self._host.slots.all() if alone else self._host.slots.one() as turn:
                outcome = self._engine.run(query)
        except HostFailure:
            if attempts == 1:
                raise
            return self._execute(query, alone, attempts - 1)
        crowded = outcome.wall_seconds > CROWDED * outcome.cpu_seconds
        return outcome, Cost(
            outcome.cpu_seconds, outcome.wall_seconds, had_company=turn.had_company or crowded
        )
