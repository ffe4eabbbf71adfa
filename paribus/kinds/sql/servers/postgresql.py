"""Connects to a PostgreSQL scratch server, and runs queries on it as a read-only role."""

import hmac
import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache, partial
from typing import Any

import psycopg
from psycopg import sql
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.string import TextLoader

from paribus.errors import HostFailure, ServiceUnavailable
from paribus.kinds.sql.engines.base import EngineIdentity
from paribus.kinds.sql.running.queries import Query, memory_limit_message
from paribus.kinds.sql.running.rows import Row, to_hashable
from paribus.kinds.sql.servers.engine import ServerNotConfigured
from paribus.kinds.sql.servers.monitoring import QueryRejected, ServerSession, UsageSample
from paribus.kinds.sql.time_zones import UTC, is_offset
from paribus.runtime.limits import wall_limit

Connection = psycopg.Connection[tuple[Any, ...]]
logger = logging.getLogger(__name__)

_NETWORK_TIMEOUTS: dict[str, Any] = {
    "connect_timeout": 5,
    "keepalives_idle": 20,
    "keepalives_interval": 5,
    "tcp_user_timeout": 40_000,
}
# These pin what could make two runs differ: parallel sums, where a scan starts, and how values are written.
_READER_SETTINGS = {
    "default_transaction_read_only": "on",
    "max_parallel_workers_per_gather": 0,
    "synchronize_seqscans": "off",
    "jit": "off",
    "cursor_tuple_fraction": 1,
    "work_mem": "4MB",
    "DateStyle": "ISO,MDY",
    "IntervalStyle": "postgres",
    "extra_float_digits": 1,
    "search_path": "public",
    "client_min_messages": "error",
}
# These read a backend's entries in /proc. The server reads them for us, so it may be on another host.
_CPU_SECONDS_SQL = (
    "split_part(pg_read_file('/proc/' || pid || '/schedstat', 0, 100, true), ' ', 1)::numeric / 1e9"
)
_SAMPLE_SQL = f"""
SELECT {_CPU_SECONDS_SQL}, wait_event_type IN ('Timeout', 'Lock'),
    pg_read_file('/proc/' || pid || '/status', 0, 10000, true)
FROM pg_stat_get_activity(%s)
"""
_FETCH_ROWS = 1000
# These SQLSTATE prefixes mean that the server is out of resources, is going down, or has damaged files.
_SERVER_FAILURE_STATES = ("53", "57", "58", "XX001", "XX002")
_TOO_LARGE_STATES = ("53200", "53400", "54000")


@contextmanager
def translate_driver_errors() -> Iterator[None]:
    """Log a driver's error and raise `ServiceUnavailable`, since its text holds the server's address."""
    try:
        yield
    except psycopg.Error as error:
        logger.warning("PostgreSQL: %s", str(error).strip())
        raise ServiceUnavailable("The PostgreSQL scratch server cannot be used.") from None


def connect(url: str, **options: Any) -> Connection:
    return psycopg.connect(
        url, autocommit=True, prepare_threshold=None, client_encoding="UTF8", **_NETWORK_TIMEOUTS | options
    )


def reader_role(database: str, query: Query) -> str:
    """Return the name of the read-only role. Each memory limit has its own, which limits temporary files."""
    return f"{database}r{query.memory_mb}"


def role_password(admin: Connection, role: str) -> str:
    """Return a role's password, which every host derives from a secret that only a superuser can read."""
    secret = admin.execute("SELECT rolpassword FROM pg_authid WHERE rolname = current_user").fetchall()[0][0]
    return hmac.new((secret or "").encode(), role.encode(), "sha256").hexdigest()


def fetch_identity(url: str) -> EngineIdentity:
    """Return the server's version, and refuse a server or a user that cannot be used for scoring."""
    try:
        conninfo_to_dict(url)
    except psycopg.ProgrammingError:
        # The driver's message would repeat the password.
        raise ServerNotConfigured(
            "PARIBUS_POSTGRESQL_URL is malformed. Percent-encode its password."
        ) from None
    with translate_driver_errors(), connect(url) as admin:
        if admin.info.parameter_status("is_superuser") != "on" or admin.info.server_version < 140000:
            raise ServerNotConfigured(
                "PARIBUS_POSTGRESQL_URL must name a superuser, on PostgreSQL 14 or later."
            )
        cpu_seconds = admin.execute(f"SELECT {_CPU_SECONDS_SQL} FROM pg_backend_pid() AS pid").fetchall()[0][
            0
        ]
        version = str(admin.info.parameter_status("server_version")).split()[0]
    return EngineIdentity("postgresql", version, reports_cpu=cpu_seconds is not None)


@cache
def time_zone_names(url: str) -> dict[str, str]:
    """Return the names of the server's time zones, by their lower-case forms."""
    with translate_driver_errors(), connect(url) as admin:
        return {name.casefold(): name for (name,) in admin.execute("SELECT name FROM pg_timezone_names")}


def set_time_zone(connection: Connection, zone: str) -> None:
    """Set the zone by a statement, since PGTZ in the environment would override a connection's options."""
    if is_offset(zone):
        # PostgreSQL reads an offset as POSIX does, in which the zones ahead of UTC have a minus.
        posix_sign = "-" if zone.startswith("+") else "+"
        zone = f"<{zone.replace(':', '')}>{posix_sign}{zone[1:]}"
    connection.execute(sql.SQL("SET TimeZone = {}").format(zone))


class _FixedOffsetLoader(Loader):
    """Reads a timestamptz with the offset that the server gives it.

    The driver's own loader looks the zone up on this host, and Python takes the two 01:30s of a night
    on which the clocks go back for one value.
    """

    def load(self, data: Buffer) -> datetime:
        text = bytes(data).decode()
        with suppress(ValueError):
            if not text.endswith("BC"):
                return datetime.fromisoformat(text)
        raise psycopg.DataError(f"The timestamp {text} is outside the years 1 to 9999.")


def _configure_reader(reader: Connection, time_zone: str) -> None:
    # JSON is read as text, so that it can be compared and put in a set.
    for type_name in ("json", "jsonb"):
        reader.adapters.register_loader(type_name, TextLoader)
    set_time_zone(reader, time_zone)
    if time_zone != UTC:
        reader.adapters.register_loader("timestamptz", _FixedOffsetLoader)


class PostgresqlSession(ServerSession):
    """Runs queries on PostgreSQL one at a time, each in a read-only transaction that is rolled back."""

    reports_live_cpu = True

    def __init__(self, url: str, database: str, query: Query) -> None:
        role = reader_role(database, query)
        # The check makes a query stop when its worker dies.
        settings = _READER_SETTINGS | {"client_connection_check_interval": 500}
        options = " ".join(f"-c {name}={value}" for name, value in settings.items())
        self._reader: Connection | None = None
        self._pid = 0
        self._cpu_at_begin = 0.0
        with translate_driver_errors():
            self._admin = connect(url)
            password = role_password(self._admin, role)
        self._connect_reader = partial(
            connect, url, dbname=database, user=role, password=password, options=options
        )

    def begin(self, query: Query) -> None:
        # The monitor normally stops a query long before the server's own timeout does.
        timeout_ms = int(1000 * wall_limit(query.time_limit)) + 10_000
        with translate_driver_errors():
            if self._reader is None:
                self._reader = self._connect_reader()
                _configure_reader(self._reader, query.time_zone)
            self._pid = self._reader.info.backend_pid
            self._reader.execute(f"BEGIN READ ONLY; SET LOCAL statement_timeout = {timeout_ms}")
            # `sample` subtracts this, so it is reset first to get the backend's total.
            self._cpu_at_begin = 0
            self._cpu_at_begin = self.sample().cpu_seconds or 0

    def rows(self, query: Query) -> Iterator[Row]:
        assert self._reader
        cursor = self._reader.cursor()
        try:
            # A cursor takes nothing but a query. Binary mode sends it as exactly one statement.
            cursor.execute(f"DECLARE answer NO SCROLL CURSOR FOR {query.sql}".encode(), binary=True)
            # The server computes all of a FETCH before it sends a row, so the rows are fetched in batches.
            while True:
                row_count = 0
                for row in cursor.stream(f"FETCH {_FETCH_ROWS} FROM answer"):
                    if row_count == 0:
                        self.column_names = _column_names(cursor)
                    row_count += 1
                    yield to_hashable(row)
                if row_count < _FETCH_ROWS:
                    return
        except psycopg.Error as error:
            state = error.sqlstate or ""
            if state in _TOO_LARGE_STATES or "memory alloc request" in str(error):
                raise QueryRejected("too_large", memory_limit_message(query)) from None
            if self._reader.closed or state.startswith(_SERVER_FAILURE_STATES):
                raise ServiceUnavailable("The PostgreSQL scratch server broke off a query.") from None
            raise QueryRejected("error", error.diag.message_primary or str(error)) from None

    def sample(self) -> UsageSample:
        with translate_driver_errors():
            row = self._admin.execute(_SAMPLE_SQL, [self._pid]).fetchone()
        if row is None:
            return UsageSample(cpu_seconds=None, asleep=False, memory_bytes=0)
        total_cpu_seconds, asleep, process_status = row
        memory_kb = re.search(r"RssAnon:\s*(\d+)", process_status or "")
        return UsageSample(
            cpu_seconds=None if total_cpu_seconds is None else float(total_cpu_seconds) - self._cpu_at_begin,
            asleep=bool(asleep),
            memory_bytes=int(memory_kb[1]) * 1024 if memory_kb else 0,
        )

    def kill(self) -> None:
        with translate_driver_errors():
            self._admin.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_get_activity(%s)", [self._pid])

    def end(self, *, finished: bool) -> float:
        assert self._reader
        cpu_seconds = self.sample().cpu_seconds or 0
        with translate_driver_errors():
            if finished:
                self._reader.execute("ROLLBACK")
                return cpu_seconds
            self.kill()
            self._reader.close()
            self._reader = None
            deadline = time.monotonic() + 30
            while self._admin.execute("SELECT FROM pg_stat_get_activity(%s)", [self._pid]).fetchall():
                if time.monotonic() > deadline:
                    raise HostFailure("A query on PostgreSQL did not stop when it was killed.")
                time.sleep(0.005)
        return cpu_seconds

    def close(self) -> None:
        for connection in filter(None, (self._reader, self._admin)):
            with suppress(psycopg.Error):
                connection.close()


def _column_names(cursor: psycopg.Cursor[Any]) -> list[str]:
    """Return a result's column names. Unlike `cursor.description`, this cannot fail on their encoding."""
    result = cursor.pgresult
    assert result
    return [(result.fname(index) or b"").decode(errors="replace") for index in range(result.nfields)]
