"""The base class of the PostgreSQL and MySQL engines: the server's URL, loading dumps, and a session pool."""

import os
import threading
import time
from abc import abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import ClassVar, NamedTuple
from urllib.parse import SplitResult, urlsplit

from paribus.benchmark.hashing import digest
from paribus.errors import HostFailure, Refusal, ServiceUnavailable
from paribus.kinds.sql.engines.base import Engine, EngineIdentity
from paribus.kinds.sql.running.queries import Query, QueryOutcome
from paribus.kinds.sql.servers.dumps import BadDump, find_dumps
from paribus.kinds.sql.servers.monitoring import ServerSession, run_monitored
from paribus.kinds.sql.time_zones import UTC
from paribus.kinds.sql.tokens import strip_final_semicolons
from paribus.kinds.sql.volatility import clock_reads, random_reads

_IDENTITY_CACHE_SECONDS = 10
# Raise this with any change to how a dump is loaded, so that old copies are not used.
_LOADER_VERSION = 1


class ServerNotConfigured(Refusal, ServiceUnavailable):
    """This host has no usable scratch server. A command refuses, and a site waits for a host that has one."""


class _CachedIdentity(NamedTuple):
    identity: EngineIdentity
    fetched_at: float


class ServerEngine(Engine):
    """An engine that loads each dump into a scratch server, and runs queries there as a read-only user."""

    url_variable: ClassVar[str]
    """The environment variable that holds the server's URL."""
    url_schemes: ClassVar[tuple[str, ...]]
    _identity_by_url: ClassVar[dict[str, _CachedIdentity]] = {}

    def __init__(self) -> None:
        # These two hold the keys that `_session_key` gives.
        self._idle_sessions: list[tuple[str, ServerSession]] = []
        self._loaded_keys: set[str] = set()
        self._busy_count = 0
        self._pool_lock = threading.Lock()
        self._query_finished = threading.Condition(self._pool_lock)
        self._loading_lock = threading.Lock()
        self._closing = threading.Event()

    @classmethod
    @abstractmethod
    def fetch_identity(cls) -> EngineIdentity:
        """Ask the server for its name and version, without using the cached answer."""

    @abstractmethod
    def load_dump(self, query: Query) -> None:
        """Load the query's dump unless the server has it. Several hosts may safely do this at once."""

    @abstractmethod
    def open_session(self, query: Query) -> ServerSession: ...

    @classmethod
    def check_environment(cls) -> None:
        if os.environ.get(cls.url_variable):
            # This refuses a URL that is malformed or unsafe.
            cls.url()

    @classmethod
    def url(cls) -> SplitResult:
        """Return the scratch server's URL. Refuse one that is missing, malformed or the site's own server."""
        with suppress(ValueError):
            url = urlsplit(os.environ.get(cls.url_variable, ""))
            if url.scheme in cls.url_schemes and url.port != 0:
                site_url = urlsplit(os.environ.get("DATABASE_URL", ""))
                if _server_address(url) == _server_address(site_url):
                    raise ServerNotConfigured(
                        f"{cls.url_variable} is the site's own database server. "
                        "Untrusted SQL needs a server of its own."
                    )
                return url
        example = f"{cls.url_schemes[0]}://user:password@host:port"
        raise ServerNotConfigured(
            f"Set {cls.url_variable} to a scratch server, as {example}, "
            "with a user who may do everything on it."
        )

    @classmethod
    def identity(cls) -> EngineIdentity:
        url = cls.url().geturl()
        cached = cls._identity_by_url.get(url)
        now = time.monotonic()
        if cached is None or now - cached.fetched_at > _IDENTITY_CACHE_SECONDS:
            cached = _CachedIdentity(cls.fetch_identity(), fetched_at=now)
            cls._identity_by_url[url] = cached
        return cached.identity

    @classmethod
    def offered_identity(cls) -> EngineIdentity | None:
        """Return the last known identity if the server is down, so its jobs are put back with the cause."""
        try:
            return cls.identity()
        except ServiceUnavailable:
            url = os.environ.get(cls.url_variable, "")
            cached = cls._identity_by_url.get(url)
            if cached is None:
                return None
            cls._identity_by_url[url] = cached._replace(fetched_at=time.monotonic())
            return cached.identity

    @staticmethod
    def find_databases(
        location: Path, names: Sequence[str], all_names: Collection[str], *, include_suite: bool
    ) -> dict[str, Path]:
        return find_dumps(location, names, all_names)

    @staticmethod
    def database_name(query: Query) -> str:
        """Return the name of the query's database on the server, a hash of all that affects its loading."""
        inputs = [_LOADER_VERSION, query.sha256, query.locale]
        # A dump's times that name no zone are read in the protocol's, so each zone has its own copy.
        if query.time_zone != UTC:
            inputs.append(query.time_zone)
        return "paribus" + digest("scratch", inputs)[:32]

    def prepare(self, query: Query) -> None:
        key = self._session_key(query)
        if key in self._loaded_keys:
            return
        with self._loading_lock:
            # Another thread may have loaded it while this one waited.
            if key in self._loaded_keys:
                return
            try:
                self.load_dump(query)
            except BadDump as error:
                file_name = Path(query.database).name[:40]
                raise BadDump(f"The dump {file_name} cannot be loaded: {error}") from None
            self._loaded_keys.add(key)

    def run(self, query: Query) -> QueryOutcome:
        if "\0" in query.sql or query.sql != query.sql.encode(errors="replace").decode():
            return QueryOutcome("error", "The answer holds a NUL, or a character that is not valid.")
        with self._pooled_session(query) as session:
            sql = strip_final_semicolons(query.sql)
            outcome = run_monitored(session, query._replace(sql=sql), self._closing)
        return outcome._replace(deterministic=self._is_deterministic(query.sql))

    def close(self) -> None:
        self._closing.set()
        with self._query_finished:
            self._query_finished.wait_for(lambda: not self._busy_count, timeout=10)
        self._close_idle_sessions()

    def _is_deterministic(self, sql: str) -> bool:
        if random_reads(sql, self.dialect):
            return False
        return not clock_reads(sql, self.dialect, frozen="clock" in self.protocol_keys)

    def _session_key(self, query: Query) -> str:
        """Return a key that is equal for queries that can share a session."""
        return f"{self.database_name(query)} {query.memory_mb}"

    @contextmanager
    def _pooled_session(self, query: Query) -> Iterator[ServerSession]:
        """Lend an idle or a new session for one query, and keep it afterwards unless something failed."""
        key = self._session_key(query)
        session = None
        with self._pool_lock:
            self._busy_count += 1
        try:
            session = self._take_idle_session(key)
            if session is None:
                self._check_server_matches(query)
                session = self.open_session(query)
            yield session
        except BaseException:
            # The server may have restarted, or come back empty, so nothing known about it is kept.
            self._loaded_keys.discard(key)
            if session:
                session.close()
            self._close_idle_sessions()
            raise
        else:
            with self._pool_lock:
                self._idle_sessions.append((key, session))
        finally:
            with self._query_finished:
                self._busy_count -= 1
                self._query_finished.notify_all()

    def _take_idle_session(self, key: str) -> ServerSession | None:
        """Return an idle session with this key, if there is one.

        Otherwise close one with another key, so that there are never more sessions than concurrent queries.
        """
        with self._pool_lock:
            if self._closing.is_set():
                raise HostFailure("Scoring was stopped.")
            if not self._idle_sessions:
                return None
            # This moves the sessions that have the key to the end.
            self._idle_sessions.sort(key=lambda entry: entry[0] == key)
            session_key, session = self._idle_sessions.pop()
        if session_key == key:
            return session
        session.close()
        return None

    def _close_idle_sessions(self) -> None:
        with self._pool_lock:
            idle_sessions = self._idle_sessions
            self._idle_sessions = []
        for _, session in idle_sessions:
            session.close()

    def _check_server_matches(self, query: Query) -> None:
        """Raise `ServiceUnavailable` unless the server has the version and timing that the query needs."""
        identity = self.fetch_identity()
        software = f"{identity.name} {identity.version}"
        supports_timing = identity.reports_cpu or query.timing == "wall"
        if software != query.engine or not supports_timing:
            raise ServiceUnavailable(f"The scratch server is {software}, and cannot run this protocol.")


def _server_address(url: SplitResult) -> tuple[str, str | None, int]:
    """Return a URL's scheme, host and port, normalised so that two URLs of one server are equal."""
    host = "localhost" if url.hostname in (None, "127.0.0.1", "::1") else url.hostname
    # Five characters make "postgres" equal to "postgresql".
    return url.scheme[:5], host, url.port or 5432
