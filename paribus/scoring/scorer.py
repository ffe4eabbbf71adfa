"""The first step of scoring: from one answer and its gold to a verdict."""

from abc import ABC, abstractmethod
from typing import Any

from paribus.benchmark.dataset import Item
from paribus.benchmark.gold_checks import GoldWarning
from paribus.scoring.results import Result


class Scorer(ABC):
    """Gives verdicts under one protocol. It may be called from several threads."""

    @abstractmethod
    def score(self, item: Item, answer: Any) -> Result:
        """Score the answer of one run. It is None where the file has no answer to the item."""

    def gold_warnings(self, item: Item) -> list[GoldWarning]:
        """Return what a maintainer should know about an item's gold."""
        return []
