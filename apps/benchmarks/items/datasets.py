"""Loads whole datasets, and keeps the last few. Reading an upload and working out figures need them.

A page that lists items does not: see `columns`.
"""

import json
import threading
from collections.abc import Callable
from typing import Any

from apps.benchmarks.items.rows import CONTENT, HASHES, read_items, unparsed
from apps.benchmarks.models import Listings, Revision
from paribus.benchmark.dataset import Dataset, Listing
from paribus.kinds.item_format import QUESTION

# An item takes over a kilobyte. The newest dataset is kept even if it has more items than this.
MAX_KEPT_ITEMS = 50_000
_MAX_KEPT_DATASETS = 4
# The least recently used comes first.
_kept: dict[tuple[object, ...], Dataset] = {}
# Threads that need one dataset at the same time must not each load a copy.
_lock = threading.Lock()


def dataset_of(revision: Revision) -> Dataset:
    """Return a revision's dataset as it was read when it was added. Its files are not parsed again."""
    key = _key_of(revision)
    with _lock:
        if key in _kept:
            _kept[key] = _kept.pop(key)
        else:
            _make_room_for(revision.n)
            _kept[key] = _load(revision)
        return _kept[key]


def kept_dataset(revision: Revision) -> Dataset | None:
    """Return a revision's dataset if this process has it in memory."""
    return _kept.get(_key_of(revision))


def outline_of(revision: Revision) -> Dataset:
    """Return a revision's ids, hashes and tags, by which revisions are compared, with no prompt or gold."""
    items = list(read_items(revision.items.all(), without=CONTENT))
    listings = _listings(revision, lambda row: Listing(row["id"], question=""))
    return Dataset(items, listings, _data_file_hashes(revision))


def first_items_of(revision: Revision, count: int) -> Dataset:
    """Return a dataset of only a revision's first few items."""
    items = list(read_items(revision.items.all()[:count]))
    listings = [Listing(item.id if revision.has_ids else None, question="") for item in items]
    return Dataset(items, listings, _data_file_hashes(revision), _gold_form(revision))


def _key_of(revision: Revision) -> tuple[object, ...]:
    # The time is in the key because SQLite reuses ids after a rollback.
    return revision.pk, revision.added_at, _gold_form(revision)


def _gold_form(revision: Revision) -> str | None:
    # A revision from before the form was stored has it only if its manifest named it.
    return revision.gold_form or revision.reading.get("columns", {}).get("gold_as")


def _make_room_for(item_count: int) -> None:
    """Forget datasets before another is loaded, so that their memory is used again."""
    while _kept:
        kept_items = sum(len(dataset.items) for dataset in _kept.values())
        if len(_kept) < _MAX_KEPT_DATASETS and kept_items + item_count <= MAX_KEPT_ITEMS:
            return
        del _kept[next(iter(_kept))]


def _load(revision: Revision) -> Dataset:
    if revision.protocol.kind.uses_build_dataset:
        # The stored hashes and listings would take a third more memory, and say nothing new.
        items = list(read_items(revision.items.all(), without=HASHES))
        listings = [Listing(item.id if revision.has_ids else None, item.prompt[QUESTION]) for item in items]
    else:
        items = list(read_items(revision.items.all()))
        listings = _listings(revision, lambda row: Listing(**row))
    return Dataset(items, listings, _data_file_hashes(revision), _gold_form(revision))


def _listings(revision: Revision, listing_of: Callable[[dict[str, Any]], Listing]) -> list[Listing]:
    rows = Listings.objects.values_list(unparsed("rows"), flat=True).get(revision=revision.pk)
    listings: list[Listing] = json.loads(rows, object_hook=listing_of)
    return listings


def _data_file_hashes(revision: Revision) -> dict[str, str]:
    return {database.name: database.file_id for database in revision.databases.all()}
