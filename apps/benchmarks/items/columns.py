"""What a list of items needs: the position of every item, and the whole of only those that it shows."""

from array import array
from bisect import bisect_left
from collections.abc import Collection, Sequence
from datetime import datetime
from functools import lru_cache
from operator import attrgetter

from apps.benchmarks.items.datasets import kept_dataset
from apps.benchmarks.items.rows import read_items
from apps.benchmarks.models import Revision
from paribus.benchmark.dataset import Item

# Old versions of SQLite take no more than 999 values in one statement.
_POSITIONS_AT_ONCE = 900


def positions_of(revision: Revision) -> Sequence[int]:
    """Return the positions of a revision's items, in rising order."""
    return _positions(revision, revision.added_at)


def items_at(revision: Revision, positions: Collection[int]) -> dict[int, Item]:
    """Return the items at some positions, all of which the revision must have, by position."""
    ordered = sorted(positions)
    if dataset := kept_dataset(revision):
        return _items_among(dataset.items, ordered)
    items = {}
    for start in range(0, len(ordered), _POSITIONS_AT_ONCE):
        batch = ordered[start : start + _POSITIONS_AT_ONCE]
        # Until PostgreSQL has analysed a new revision, only the range keeps it from reading every item.
        rows = revision.items.filter(position__range=(batch[0], batch[-1]), position__in=batch)
        items.update({item.position: item for item in read_items(rows)})
    return items


def has_distinct_ids(revision: Revision) -> bool:
    return _has_distinct_ids(revision, revision.added_at)


def _items_among(items: Sequence[Item], positions: Sequence[int]) -> dict[int, Item]:
    position_of = attrgetter("position")
    found = {}
    index = 0
    for position in positions:
        if index == len(items) or items[index].position != position:
            index = bisect_left(items, position, key=position_of)
        found[position] = items[index]
        index += 1
    return found


# Items never change. The time is in each key because SQLite reuses ids after a rollback.
@lru_cache(maxsize=16)
def _positions(revision: Revision, added_at: datetime) -> Sequence[int]:
    return array("I", revision.items.values_list("position", flat=True))


@lru_cache(maxsize=256)
def _has_distinct_ids(revision: Revision, added_at: datetime) -> bool:
    return revision.items.order_by().values("name").distinct().count() == revision.n
