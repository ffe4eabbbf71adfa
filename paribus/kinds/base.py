from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from paribus.items_file import ItemsFile
from paribus.load.host import Host
from paribus.manifests import Manifest
from paribus.protocols import Protocol
from paribus.revisions import Database, Item, Revision
from paribus.tables import Table
from paribus.verdicts import Excerpt, Finding, Gold, Result


class Repair(NamedTuple):
    fault: str
    """Completes "41 answers are"."""
    remedy: str
    apply: Callable[[str], str]


class Scorer(ABC):
    """Gives verdicts under one protocol. It may be called from several threads."""

    @abstractmethod
    def gold(self, item: Item) -> Gold: ...

    @abstractmethod
    def score(
        self, item: Item, answer: Any, gold: Gold, *, alone: bool = False, explain: bool = False
    ) -> Result:
        """`answer` is None where the file has none. `alone` runs it in the quiet lane.

        `explain` adds the excerpts and the signature of a wrong answer, which take time.
        """

    def excerpts(self, gold: Gold) -> list[Excerpt]:
        """What gold gave, where that is more than the item's own gold value."""
        return []

    def doubts(self, item: Item, gold: Gold) -> list[Finding]:
        """What a maintainer should know of gold that did not fail."""
        return []

    def settled(self, item: Item, answer: Any, gold: Gold) -> Result:
        """One explained result, with a timeout that had company retried alone at once."""
        result = self.score(item, answer, gold, explain=True)
        return self.score(item, answer, gold, alone=True, explain=True) if result.unconfirmed else result


class Kind(ABC):
    metrics: Mapping[str, str]
    """Each metric's name, and its heading in a table."""
    repairs: Sequence[Repair] = ()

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
    def shares(self, metric: str, items: Sequence[Item], results: Sequence[Result]) -> list[float]:
        """Each item's share in a metric, from 0 to 1. The metric is their mean."""

    @abstractmethod
    def settings(self, protocol: Protocol) -> dict[str, Any]:
        """The `[protocol]` table that gives this protocol back."""

    @abstractmethod
    def prompt_parts(self, prompt: Any) -> dict[str, str]:
        """A prompt as headings and their text, the question first."""

    @abstractmethod
    def read_gold(self, text: str, item: Item, protocol: Protocol) -> Any:
        """The gold that a maintainer means by some text."""

    @abstractmethod
    def gold_cells(self, gold: Any, file: ItemsFile, manifest: Manifest) -> dict[str, Any]:
        """The cells, by column, that give a row of an items file this gold."""

    @abstractmethod
    def items_file(self, manifest: Manifest) -> ItemsFile: ...

    def resembles_an_answer(self, text: str) -> bool:
        """Helps to find the answer among the columns of a file."""
        return False

    def misfit(self, items: Sequence[Item], answers: Mapping[int, Any]) -> str:
        """Why the answers cannot have been meant for these items, where their text shows that."""
        return ""

    @abstractmethod
    def runtimes(self) -> list[str]: ...
