"""The interface that every database engine implements, so that scoring need not know which is in use."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple

from paribus.kinds.sql.running.queries import Query, QueryOutcome


class EngineIdentity(NamedTuple):
    """The software that runs queries. A protocol records it, since its version can change results."""

    name: str
    version: str
    reports_cpu: bool = True
    """Whether the engine can report the CPU time of a query."""


class Engine(ABC):
    """Runs untrusted queries within their limits. One instance serves all scoring in a process."""

    dialect: ClassVar[str] = "sqlite"
    """The dialect by which `paribus.kinds.sql.tokens` splits this engine's SQL."""
    protocol_keys: ClassVar[Collection[str]] = ("clock",)
    """Which of `clock`, `timing` and `locale` the engine takes. `clock` means that it can freeze time."""
    supports_batches: ClassVar[bool] = False
    """Whether the engine implements `run_batch`."""

    @classmethod
    @abstractmethod
    def identity(cls) -> EngineIdentity:
        """Return the engine's name and version, or raise `ServiceUnavailable` if it cannot be reached."""

    @classmethod
    def offered_identity(cls) -> EngineIdentity | None:
        """Return the identity for which this host's workers accept jobs, or None if there is none."""
        return cls.identity()

    @classmethod
    def check_environment(cls) -> None:
        """Refuse a bad value in one of this engine's environment variables."""
        return

    @classmethod
    @abstractmethod
    def validate_time_zone(cls, zone: str) -> str:
        """Return the canonical form of a time zone other than UTC, or refuse one that is not supported."""

    @staticmethod
    @abstractmethod
    def find_databases(
        location: Path, names: Sequence[str], all_names: Collection[str], *, include_suite: bool
    ) -> dict[str, Path]:
        """Return the file of each database in `names` that has one, and refuse a file that is unusable.

        `all_names` has every database that the items file names, scored or not. With `include_suite`,
        the other files in a database's folder are returned too, under the key `name/file`.
        """

    def warm_up(self, jobs: int) -> None:
        """Start getting ready, in the background, to run `jobs` queries at once."""
        return

    def prepare(self, query: Query) -> None:
        """Do the work that must come before a query and needs no slot, such as loading its database."""
        return

    @abstractmethod
    def run(self, query: Query) -> QueryOutcome:
        """Run one query. This is thread-safe, and raises `HostFailure` if the fault is not the query's."""

    def run_batch(self, queries: Sequence[Query]) -> list[QueryOutcome]:
        """Run the first query and as many more as fit in a short time, and return their outcomes."""
        raise NotImplementedError

    @abstractmethod
    def close(self) -> None:
        """Stop any running queries, and release the engine's processes or connections."""
