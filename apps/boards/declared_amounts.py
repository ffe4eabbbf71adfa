"""The amounts that a submitter can declare a system to have spent, which boards show, sort and plot."""

from collections.abc import Callable
from dataclasses import dataclass

from apps.boards import formatting
from apps.boards.rules.ranking import Row


@dataclass(frozen=True)
class DeclaredAmount:
    name: str
    """The field of an `Entry` and of a row in the API, which is also the key to sort by."""
    heading: str
    description: str
    """Words that complete "Declared"."""
    format: Callable[[float], str]

    def of(self, row: Row) -> float | None:
        amount: float | None = getattr(row.entry, self.name)
        return amount

    def text_of(self, row: Row) -> str:
        amount = self.of(row)
        return "" if amount is None else self.format(amount)


DECLARED_AMOUNTS = (
    DeclaredAmount("cost_usd", "Cost", "cost of the whole run, in US dollars", formatting.dollars),
    DeclaredAmount("seconds", "Time", "time of the whole run, in seconds", formatting.duration),
    DeclaredAmount("size_billions", "Size", "size, in billions of parameters", formatting.size),
)
