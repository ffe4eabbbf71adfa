"""Finding what changed between two revisions, by comparing their hashes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from paribus.benchmark.dataset import Dataset, Item
from paribus.benchmark.pairing import pair_items
from paribus.errors import counted, quoted_list


class Pair(NamedTuple):
    """The same question in the earlier and the later revision."""

    before: Item
    after: Item


@dataclass(frozen=True)
class Difference:
    added: Sequence[Item]
    removed: Sequence[Item]
    prompt_changed: Sequence[Pair]
    gold_changed: Sequence[Pair]
    """The items whose gold changed while their prompt did not."""
    same: int
    retagged: Sequence[Item]
    """The items with another value for a tag, or in another group, whatever else has changed."""
    databases_changed: Sequence[str]
    notes: Sequence[str]
    """Sentences about changes to databases, tags, and the rows of the whole items file, scored or not."""

    @property
    def counts(self) -> dict[str, int]:
        parts = ("added", "removed", "prompt_changed", "gold_changed")
        return {name: len(getattr(self, name)) for name in parts} | {"same": self.same}


def difference(before: Dataset, after: Dataset) -> Difference:
    """Return what was added, removed and changed from one revision to another."""
    pairs, added = _pair_one_to_one(before, after)
    kept_positions = {pair.before.position for pair in pairs}
    prompt_changed = [pair for pair in pairs if pair.before.prompt_hash != pair.after.prompt_hash]
    gold_changed = [
        Pair(old, new)
        for old, new in pairs
        if old.prompt_hash == new.prompt_hash and old.gold_hash != new.gold_hash
    ]
    old_hashes = before.data_file_hashes
    new_hashes = after.data_file_hashes
    databases_changed = [
        name for name in new_hashes if name in old_hashes and old_hashes[name] != new_hashes[name]
    ]
    names_by_change = {
        "Databases changed, and with them the prompts of their items": databases_changed,
        "Databases added": [name for name in new_hashes if name not in old_hashes],
        "Databases removed": [name for name in old_hashes if name not in new_hashes],
        "Tags added": sorted(_tags(after) - _tags(before)),
        "Tags removed": sorted(_tags(before) - _tags(after)),
    }
    notes = [f"{change}: {quoted_list(names, 20)}." for change, names in names_by_change.items() if names]
    return Difference(
        added=added,
        removed=[item for item in before.items if item.position not in kept_positions],
        prompt_changed=prompt_changed,
        gold_changed=gold_changed,
        same=len(pairs) - len(prompt_changed) - len(gold_changed),
        retagged=[new for old, new in pairs if _is_retagged(old, new)],
        databases_changed=databases_changed,
        notes=[*notes, *_whole_file_notes(before, after, pairs)],
    )


def _pair_one_to_one(before: Dataset, after: Dataset) -> tuple[list[Pair], list[Item]]:
    """Return the pairs of items that are the same question, and the items that only `after` has."""
    earlier_by_position = pair_items(before, after)
    pairs = []
    added = []
    paired_positions = set()
    for item in after.hashed_items:
        earlier = earlier_by_position.get(item.position)
        # A new duplicate pairs with the same earlier item as its original does, and counts as an addition.
        if earlier is None or earlier.position in paired_positions:
            added.append(item)
        else:
            pairs.append(Pair(earlier, item))
            paired_positions.add(earlier.position)
    return pairs, added


def _tags(dataset: Dataset) -> set[str]:
    return {tag for item in dataset.items for tag in item.tags}


def _is_retagged(old: Item, new: Item) -> bool:
    return old.group != new.group or any(new.tags.get(tag, value) != value for tag, value in old.tags.items())


def _whole_file_notes(before: Dataset, after: Dataset, pairs: Sequence[Pair]) -> list[str]:
    """Describe the changes to the rows of the whole items file, which affect how predictions are aligned."""
    notes = []
    if len(before.listings) != len(after.listings):
        notes.append(
            f"The whole file has {counted(len(after.listings), 'row')}, not {len(before.listings):,}."
        )
    if before.has_ids and after.has_ids:
        old_ids = Counter(listing.id for listing in before.listings)
        new_ids = Counter(listing.id for listing in after.listings)
        ids_by_change = {
            "ids added": [name for name in new_ids if name not in old_ids],
            "ids removed": [name for name in old_ids if name not in new_ids],
            "repeats dropped": [name for name in old_ids - new_ids if name in new_ids],
            "repeats added": [name for name in new_ids - old_ids if name in old_ids],
        }
        notes += [
            f"In the whole file, {change}: {quoted_list(ids, 20)}."
            for change, ids in ids_by_change.items()
            if ids
        ]
    if moved := sum(old.position != new.position for old, new in pairs):
        notes.append(
            f"Positions changed for {counted(moved, 'scored item')}, so a positional file fits one order."
        )
    return notes
