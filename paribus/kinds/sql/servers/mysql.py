"""Connects to a MySQL or MariaDB scratch server, and runs queries on it as temporary read-only users."""

import logging
import re
import secrets
import ssl
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from functools import cache
from typing import Any
from urllib.parse import SplitResult, parse_qs, unquote

import pymysql
from pymysql.cursors import SSCursor

from paribus.errors import HostFailure, ServiceUnavailable, quoted
from paribus.kinds.sql.engines.base import EngineIdentity
from paribus.kinds.sql.running.queries import Query, memory_limit_message
from paribus.kinds.sql.running.rows import Row
from paribus.kinds.sql.servers.monitoring import QueryRejected, ServerSession, UsageSample
from paribus.kinds.sql.time_zones import UTC
from paribus.runtime.limits import wall_limit

Connection = pymysql.connections.Connection
logger = logging.getLogger(__name__)

# This is MySQL's default mode without ONLY_FULL_GROUP_BY, since BIRD runs without it.
_SQL_MODE = (
    "STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION"
)
# By default, MariaDB ends a recursion after 1,000 steps and gives the rows so far. And a sort of a temporary
# table in memory breaks ties differently from run to run.
_MARIADB_SETTINGS = f"max_recursive_iterations = {2**32 - 1}, tmp_memory_table_size = 0"
# The server runs what is in /*! */ and /*M! */, so those are no comments.
_QUERY_START = re.compile(
    r"(?is)(?:\s++|(?:#|--(?=\s))[^\n]*+|/\*(?!M?!).*?\*/)*+(?:\(|(?:select|with|values|table)\b)"
)
# Each temporary user's name is one of these prefixes, followed by 20 random hexadecimal digits.
READER_PREFIX = "paribusr"
OWNER_PREFIX = "paribuso"
_SLEEPING_STATE = re.compile(r"(?i)sleep|user lock|waiting for (?!table)|gtid")
# The server is going down, is out of space, or has dropped us. The client's own errors are 2000 to 2999.
_SERVER_FAILURE_CODES = {1021, 1030, 1040, 1041, 1053, 1080, 1152, 1203, 1317, 1927}
_SERVER_FAILURE_CODES |= {*range(1158, 1162), *range(2000, 3000)}
_TOO_LARGE_CODES = {1037, 1038, 1114, 1153, 1301, 3170, 4082}

# A user whose lock is free belongs to a worker that has died.
_ABANDONED_USERS = (
    "SELECT user FROM mysql.user WHERE user RLIKE '^paribus[ro][0-9a-f]{20}$' AND IS_FREE_LOCK(user)"
)
_MARIADB_CPU_SECONDS = "SELECT SUM(cpu_time) FROM information_schema.user_statistics WHERE user = %s"
_MYSQL_CPU_SECONDS = (
    "SELECT SUM(sum_cpu_time) / 1e12 "
    "FROM performance_schema.events_statements_summary_by_user_by_event_name WHERE user = %s"
)


@contextmanager
def translate_driver_errors() -> Iterator[None]:
    """Log a driver's error and raise `ServiceUnavailable`, since its text holds the server's address."""
    try:
        yield
    except (pymysql.Error, OSError) as error:
        logger.warning("MySQL: %s", error)
        raise ServiceUnavailable("The MySQL scratch server cannot be used.") from None


@cache
def _tls_context() -> ssl.SSLContext:
    return ssl.create_default_context()


def connect(url: SplitResult, **overrides: Any) -> Connection:
    """Connect as the URL's user, unless the overrides name another."""
    options: dict[str, Any] = {
        "host": url.hostname,
        "port": url.port or 3306,
        "user": unquote(url.username or "root"),
        "password": unquote(url.password or "").encode(),
        "autocommit": True,
        "connect_timeout": 5,
    }
    if parse_qs(url.query).get("ssl") == ["true"]:
        options["ssl"] = _tls_context()
    else:
        options["ssl_disabled"] = True
    return pymysql.connect(**options | overrides)


def execute(connection: Connection, statement: str, *parameters: object) -> list[tuple[Any, ...]]:
    """Execute one statement, and return all of its rows."""
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters or None)
        return list(cursor.fetchall())


def utc_offset(query: Query) -> str:
    """Return the query's time zone as an offset, since the server may not know even the name UTC."""
    return "+00:00" if query.time_zone == UTC else query.time_zone


def fetch_identity(url: SplitResult) -> EngineIdentity:
    """Return the server's name and version, and turn on its counting of CPU time if it has any."""
    with translate_driver_errors(), closing(connect(url, read_timeout=8)) as admin:
        [(full_version, ignores_case, has_performance_schema)] = execute(
            admin, "SELECT VERSION(), @@lower_case_table_names, @@performance_schema"
        )
        is_mariadb = "mariadb" in full_version.casefold()
        if is_mariadb:
            execute(admin, "SET GLOBAL userstat = 1")
            reports_cpu = True
        elif has_performance_schema:
            reports_cpu = _enable_cpu_consumer(admin)
        else:
            reports_cpu = False
    version = full_version.partition("-")[0]
    # Whether table names are case-sensitive decides verdicts, and is fixed when a server is created.
    if ignores_case:
        version += " with names in any case"
    return EngineIdentity("mariadb" if is_mariadb else "mysql", version, reports_cpu=reports_cpu)


def _enable_cpu_consumer(admin: Connection) -> bool:
    """Make MySQL's performance schema count CPU time, and return whether this version of it can."""
    table = "performance_schema.setup_consumers"
    condition = "name = 'events_statements_cpu'"
    execute(admin, f"UPDATE {table} SET enabled = 'YES' WHERE {condition}")
    return bool(execute(admin, f"SELECT 1 FROM {table} WHERE {condition}"))


def create_temporary_user(admin: Connection, prefix: str, privileges: str, database: str) -> dict[str, str]:
    """Create a user with some privileges on one database, and return the options to connect as that user.

    While `admin` stays connected, it holds a lock named after the user, which shows that the user is in use.
    """
    name = prefix + secrets.token_hex(10)
    # The fixed start satisfies a password policy that asks for each class of character.
    password = f"aA1-{secrets.token_hex(16)}"
    execute(admin, "SELECT GET_LOCK(%s, 0)", name)
    execute(admin, "CREATE USER %s@'%%' IDENTIFIED BY %s", name, password)
    execute(admin, f"GRANT {privileges} ON `{database}`.* TO %s@'%%'", name)
    return {"user": name, "password": password, "database": database}


def drop_user(admin: Connection, name: str) -> None:
    _kill_connections(admin, name)
    execute(admin, "DROP USER IF EXISTS %s@'%%'", name)


def _kill_connections(admin: Connection, user: str) -> int:
    """Kill all of a user's connections, and return how many there were."""
    connections = execute(admin, "SELECT id FROM information_schema.processlist WHERE user = %s", user)
    for (connection_id,) in connections:
        with suppress(pymysql.OperationalError):
            execute(admin, f"KILL CONNECTION {connection_id:d}")
    return len(connections)


class MysqlSession(ServerSession):
    """Runs queries on MySQL or MariaDB, one at a time.

    Each session has a user of its own, since a user can see the queries of its other connections. Each
    query has a new connection, so that no variable or lock outlives it.
    """

    reports_live_cpu = False

    def __init__(self, url: SplitResult, database: str, query: Query) -> None:
        self._url = url
        self._is_mariadb = query.engine.startswith("mariadb")
        self._counts_cpu = query.timing != "wall"
        self._reader: Connection | None = None
        self._reader_id = 0
        self._user_cpu_seconds = 0.0
        with translate_driver_errors():
            self._admin = connect(url, read_timeout=60)
            for (name,) in execute(self._admin, _ABANDONED_USERS):
                drop_user(self._admin, name)
            self._login = create_temporary_user(self._admin, READER_PREFIX, "SELECT", database)

    def begin(self, query: Query) -> None:
        # The monitor normally stops a query long before the server's own timeout does.
        timeout = wall_limit(query.time_limit) + 10
        if self._is_mariadb:
            server_settings = f"max_statement_time = {timeout:f}, {_MARIADB_SETTINGS}"
        else:
            server_settings = f"max_execution_time = {1000 * timeout:.0f}"
        frozen_time = datetime.fromisoformat(query.clock).timestamp()
        with translate_driver_errors():
            self._reader = connect(self._url, **self._login, cursorclass=SSCursor, read_timeout=timeout + 30)
            self._reader_id = self._reader.thread_id()  # type: ignore[no-untyped-call]
            execute(
                self._reader,
                f"SET sql_mode = '{_SQL_MODE}', time_zone = %s, "
                f"timestamp = {frozen_time:f}, {server_settings}",
                utc_offset(query),
            )

    def rows(self, query: Query) -> Iterator[Row]:
        assert self._reader
        if not _QUERY_START.match(query.sql):
            raise QueryRejected("error", f"Only a query is allowed, and this starts {quoted(query.sql, 20)}.")
        # Closing the cursor would read it to its end, so `end` closes its connection instead.
        cursor = self._reader.cursor(_NonClosingCursor)
        try:
            cursor.execute(query.sql)
            if not cursor.description:
                raise QueryRejected("error", "Only a query that returns rows is allowed.")
            self.column_names = [column[0] for column in cursor.description]
            yield from cursor
        except UnicodeError:
            raise QueryRejected("error", "The result holds text that is not UTF-8.") from None
        except pymysql.Error as error:
            raise self._classify_error(error, query) from None

    def sample(self) -> UsageSample:
        if self._is_mariadb:
            memory = "memory_used"
        elif self._counts_cpu:
            memory = "(SELECT total_memory FROM performance_schema.threads WHERE processlist_id = id)"
        else:
            memory = "0"
        statement = f"SELECT state, {memory} FROM information_schema.processlist WHERE id = %s"
        with translate_driver_errors():
            processes = execute(self._admin, statement, self._reader_id)
        if not processes:
            return UsageSample(cpu_seconds=None, asleep=False, memory_bytes=0)
        state, memory_bytes = processes[0]
        asleep = bool(_SLEEPING_STATE.search(state or ""))
        return UsageSample(cpu_seconds=None, asleep=asleep, memory_bytes=int(memory_bytes or 0))

    def kill(self) -> None:
        with translate_driver_errors():
            _kill_connections(self._admin, self._login["user"])

    def end(self, *, finished: bool) -> float:
        # A user's total of CPU time is complete only when its connection has gone.
        self._close_reader()
        with translate_driver_errors():
            deadline = time.monotonic() + 30
            while _kill_connections(self._admin, self._login["user"]):
                if time.monotonic() > deadline:
                    raise HostFailure("A query on MySQL did not stop when it was killed.")
                time.sleep(0.001)
            if not self._counts_cpu:
                return 0
            statement = _MARIADB_CPU_SECONDS if self._is_mariadb else _MYSQL_CPU_SECONDS
            [(total,)] = execute(self._admin, statement, self._login["user"])
        previous_total = self._user_cpu_seconds
        self._user_cpu_seconds = float(total or 0)
        return max(0, self._user_cpu_seconds - previous_total)

    def close(self) -> None:
        self._close_reader()
        with suppress(pymysql.Error, OSError), closing(self._admin):
            drop_user(self._admin, self._login["user"])

    def _classify_error(self, error: pymysql.Error, query: Query) -> Exception:
        """Return `QueryRejected` if a driver's error is the query's fault, or else `ServiceUnavailable`."""
        # An error with no arguments is the client's own.
        code, *message = error.args or (2000,)
        if code in _TOO_LARGE_CODES:
            return QueryRejected("too_large", memory_limit_message(query))
        if not isinstance(code, int) or code in _SERVER_FAILURE_CODES or not code:
            return ServiceUnavailable(f"The MySQL scratch server broke off a query ({code}).")
        # The names of the user and the database differ from run to run, and a stored message must not.
        detail = re.sub(r"'paribusr\w+'@'[^']*'", "'reader'", " ".join(message))
        return QueryRejected("error", detail.replace(f"{self._login['database']}.", ""))

    def _close_reader(self) -> None:
        if self._reader:
            with suppress(pymysql.Error, OSError):
                self._reader.close()
            # The driver would go on to read the rest of a result from the closed socket.
            if result := getattr(self._reader, "_result", None):
                result.unbuffered_active = False
        self._reader = None


class _NonClosingCursor(SSCursor):
    """A streaming cursor that does not read its remaining rows when it is garbage-collected."""

    def __del__(self) -> None:
        pass
