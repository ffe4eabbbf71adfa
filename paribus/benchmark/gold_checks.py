"""The types of warning about a revision's gold, and grouping them for display. None changes a verdict."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from paribus.benchmark.dataset import Item
from paribus.errors import quoted

TITLES = {
    "error": "Gold fails, so no answer can score",
    "empty": "Gold is empty, so any empty answer is correct",
    "tie": "Gold has a tie under a LIMIT, so a right answer can be judged wrong",
    "clock": "Gold reads the clock",
    "random": "Gold is random, so it can differ from run to run",
    "slow": "Gold is slow, so an answer like it may time out",
    "format": "Gold breaks its own pattern, so the right answer is a format error",
    "scorer": "The scorer does not accept gold itself as an answer",
    "options": "An option is repeated",
    "one_option": "There is only one option, so it cannot be missed",
    "repeated": "Repeated items, which count more than once",
}


class GoldWarning(NamedTuple):
    """A possible problem with one item's gold."""

    name: str
    """A key of `TITLES`."""
    detail: str


class GoldWarningGroup(NamedTuple):
    name: str
    title: str
    item_details: list[tuple[Item, str]]
    """Each item that has this warning, with the warning's detail."""


def group_gold_warnings(
    items: Sequence[Item], warnings: Mapping[int, Iterable[GoldWarning]]
) -> list[GoldWarningGroup]:
    """Group items' warnings by type, and add a group for repeated items. `warnings` is keyed by position."""
    by_name: dict[str, list[tuple[Item, str]]] = defaultdict(list)
    by_name["repeated"] = _repeated_items(items)
    for item in items:
        for name, detail in warnings.get(item.position, ()):
            by_name[name].append((item, detail))
    return [GoldWarningGroup(name, title, by_name[name]) for name, title in TITLES.items() if by_name[name]]


def _repeated_items(items: Sequence[Item]) -> list[tuple[Item, str]]:
    first_with_prompt: dict[str, Item] = {}
    first_with_id: dict[str, Item] = {}
    repeated = []
    for item in items:
        same_prompt = first_with_prompt.setdefault(item.prompt_hash, item)
        same_id = first_with_id.setdefault(item.id, item)
        if same_prompt is not item:
            gold = "with the same" if same_prompt.gold_hash == item.gold_hash else "but has different"
            earlier = "an earlier item with this id"
            if same_prompt.id != item.id:
                earlier = f"item {quoted(same_prompt.id)}"
            repeated.append((item, f"It asks the same question as {earlier}, {gold} gold."))
        elif same_id is not item:
            repeated.append((item, "An earlier item has this id too, and asks another question."))
    return repeated
