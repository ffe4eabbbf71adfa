from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from paribus.load.host import Host
from paribus.manifests import Manifest
from paribus.protocols import Protocol
from paribus.revisions import Database, Item, Revision
from paribus.tables import Table
from paribus.verdicts import Gold, Result


class Scorer(ABC):
    """Gives verdicts under one protocol. It may be called from several threads."""

    @abstractmethod
    def gold(self, item: Item) -> Gold: ...

    @abstractmethod
    def score(self, item: Item, answer: Any, gold: Gold, *, alone: bool = False) -> Result:
        """`answer` is None where the file has none. `alone` runs it in the quiet lane."""


class Kind(ABC):
    metrics: Mapping[str, str]
    """Each metric's name, and its heading in a table."""
    accuracy_metric: str
    """The metric that is the share of `correct` verdicts."""

    @abstractmethod
    def protocol(self, settings: Table) -> Protocol:
        """The protocol that a manifest's `[protocol]` table describes on this host."""

    @abstractmethod
    def read(self, manifest: Manifest, protocol: Protocol) -> tuple[Revision, dict[str, Database]]: ...

    @abstractmethod
    def scorer(
        self, protocol: Protocol, databases: Mapping[str, Database], host: Host, *, cached_since: float = 0
    ) -> Scorer:
        """Results that the host stored before `cached_since`, a Unix time, are not used."""

    @abstractmethod
    def measure(self, items: Sequence[Item], results: Sequence[Result]) -> dict[str, float]:
        """The metrics of one or more items, in percent."""

    def misfit(self, items: Sequence[Item], answers: Mapping[int, Any]) -> str:
        """Why the answers cannot have been meant for these items, where their text shows that."""
        return ""

    @abstractmethod
    def runtimes(self) -> list[str]: ...
