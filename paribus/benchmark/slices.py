"""Subsets of a revision's items: those that share a tag's value, and those in whole groups."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from paribus.benchmark.dataset import Item

# A tag whose values all lie on one of these scales shows the whole scale, in order.
_SCALES = (
    ("simple", "moderate", "challenging"),
    ("easy", "medium", "hard"),
    ("easy", "medium", "hard", "extra"),
)


class ItemSlice(NamedTuple):
    tag: str
    value: str
    indexes: Sequence[int]
    """The places of its items in the list that was sliced."""


def slice_items(items: Sequence[Item]) -> list[ItemSlice]:
    """Return a slice for each value of each tag, with difficulty first."""
    tagged: dict[str, dict[str, array[int]]] = defaultdict(lambda: defaultdict(lambda: array("I")))
    for index, item in enumerate(items):
        for tag, value in item.tags.items():
            tagged[tag][value].append(index)
    tags = sorted(tagged, key=lambda tag: (tag != "difficulty", tag))
    return [
        ItemSlice(tag, value, tagged[tag][value]) for tag in tags for value in _display_order(tagged[tag])
    ]


def whole_groups(items: Sequence[Item], positions: Collection[int]) -> list[Item]:
    """Return the items at some positions, without any group that has an item elsewhere."""
    incomplete_units = {item.unit for item in items if item.position not in positions}
    return [item for item in items if item.unit not in incomplete_units]


def _display_order(values: Collection[str]) -> Sequence[str]:
    """Order a tag's values: as a known scale of difficulty, or else numbers first and then words."""
    for scale in _SCALES:
        if set(values) <= set(scale):
            return scale
    numbers = sorted(filter(str.isdecimal, values), key=lambda value: (len(value), value))
    return numbers + sorted(value for value in values if not value.isdecimal())
