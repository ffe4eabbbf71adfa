"""The interface that every kind of benchmark implements.

A new kind needs only a `name` and an `executor`, since all else has a default.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from paribus.benchmark.dataset import Item
from paribus.benchmark.protocol import Protocol, runtime_name
from paribus.kinds.answer_reader import AnswerReader
from paribus.kinds.item_format import ItemFormat
from paribus.kinds.settings import ProtocolSettings
from paribus.runtime.host import Host
from paribus.scoring.executor import Executor, ScoringContext
from paribus.scoring.results import Result


class Repair(NamedTuple):
    """A fix for a common wrong form of answer, such as a Markdown fence.

    It never changes a score. It is only tried, so that a warning can say how many points the wrong form cost.
    """

    fault: str
    """Words that complete "41 answers are"."""
    remedy: str
    """Words that describe the repaired answers, such as "cut down to the letter"."""
    apply: Callable[[str], str]


class AnswerPart(NamedTuple):
    """A field or an aspect, which is scored by itself and earns part of an item's credit."""

    weight: float
    credits: Mapping[str, float]
    """The credit, from 0 to 1, of each label that earns any."""


class Baseline(NamedTuple):
    """A way to answer that needs no system, with its result on each item."""

    name: str
    results: Sequence[Result]


class Kind(ABC):
    """Ties together a kind's settings, item format, answer reader and scorer."""

    name: ClassVar[str]
    version: ClassVar[int] = 1
    """The scorer's version. Raise it with any change that can move a verdict."""
    settings: ClassVar[type[ProtocolSettings]] = ProtocolSettings
    item_format: ClassVar[type[ItemFormat]] = ItemFormat
    answer_reader: ClassVar[type[AnswerReader]] = AnswerReader
    display: ClassVar[str] = "paribus.kinds.display:Display"
    """The class that says how items and answers are shown. It is named, so that scoring never imports it."""
    runs_gold: ClassVar[bool] = False
    """Whether its executor works something out from each item's gold, before any answer is scored."""
    uses_build_dataset: ClassVar[bool] = False
    """Whether its datasets all come from `build_dataset`. A site then need not load hashes and listings."""
    runs_own_code: ClassVar[bool] = False
    """Whether a protocol holds a maintainer's code, which may run only for someone who trusts it."""

    @abstractmethod
    def executor(self, protocol: Protocol, context: ScoringContext) -> Executor:
        """Return what scores this kind's answers. For most kinds, that is `InlineExecutor(a scorer)`."""

    def only_compares(self, protocol: Protocol) -> bool:
        """Return whether scoring an answer takes next to no time, since it needs no engine and no judge."""
        return not (self.runs_gold or protocol.software or protocol.judge)

    def gives_verdicts(self, protocol: Protocol) -> bool:
        """Return whether every answer is right or wrong, which under BLEU, for one, it is not."""
        return True

    def suggests_copying(self, output: Any) -> bool:
        """Return whether an output is seldom the same by chance, so that sharing many is suspect."""
        return False

    def offered_runtimes(self) -> list[str]:
        """Return the runtimes of this kind that this host has installed."""
        return [runtime_name(self.name, self.version)]

    def check_environment(self) -> None:
        """Refuse a bad value in one of this kind's environment variables, when a site or a worker starts."""
        return

    def warm_up(self, protocol_table: Mapping[str, Any], host: Host, jobs: int) -> None:
        """Start what scoring will need while the files are read. `protocol_table` is not validated yet."""
        return

    def repairs(self, protocol: Protocol) -> Sequence[Repair]:
        """Return fixes for the wrong forms in which this kind's answers often come."""
        return ()

    def answer_parts(self, protocol: Protocol) -> Mapping[str, AnswerPart]:
        """Return the parts of an answer by name, if it has several."""
        return {}

    def baselines(self, protocol: Protocol, items: Sequence[Item]) -> Sequence[Baseline]:
        """Return the trivial ways to answer, such as always the commonest option, with their results."""
        return ()

    def chance(self, protocol: Protocol, item: Item) -> float | None:
        """Return how often a blind guess at an item is correct, if that is known."""
        return None
