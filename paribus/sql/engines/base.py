from abc import ABC, abstractmethod
from pathlib import Path

from paribus.sql.queries import Outcome, Query


class Engine(ABC):
    @staticmethod
    @abstractmethod
    def version() -> str: ...

    @staticmethod
    @abstractmethod
    def find_database(folder: Path, name: str) -> Path | None:
        """The file that holds a database, if there is one. Refuses a file that cannot be used."""

    @abstractmethod
    def run(self, query: Query) -> Outcome:
        """May be called from several threads. Raises `HostFailure` when the fault is not the query's."""

    @abstractmethod
    def close(self) -> None: ...
