"""The independent units of a test: an item's group where it has one, and else the item itself."""

from array import array
from collections import Counter
from collections.abc import Hashable, Iterable
from functools import cached_property


class Units:
    """Numbers the units of some items from 0, in the order in which they first appear."""

    def __init__(self, labels: Iterable[Hashable]) -> None:
        number_of: dict[Hashable, int] = {}
        self.of_item = array("l", [number_of.setdefault(label, len(number_of)) for label in labels])
        self.count = len(number_of)

    @classmethod
    def separate(cls, count: int) -> "Units":
        """Return the units of so many items that have no groups."""
        units = cls(())
        units.of_item = array("l", range(count))
        units.count = count
        return units

    @property
    def has_groups(self) -> bool:
        return self.count < len(self.of_item)

    @cached_property
    def one_item_of_each(self) -> list[int]:
        """The number of an item in each unit."""
        return list({unit: number for number, unit in enumerate(self.of_item)}.values())

    @cached_property
    def _sizes(self) -> Counter[int]:
        return Counter(self.of_item)

    def cuts_groups(self, item_numbers: Iterable[int]) -> bool:
        """Return whether some of these items are in a group that has further items."""
        counts = Counter(self.of_item[number] for number in item_numbers)
        return any(count < self._sizes[unit] for unit, count in counts.items())

    def take(self, item_numbers: Iterable[int]) -> "Units":
        return Units(self.of_item[number] for number in item_numbers)
