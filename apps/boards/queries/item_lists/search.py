"""Finds the items that a search box asks for. Every list of items is filtered through this."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from apps.benchmarks.items.rows import ROWS_AT_ONCE
from apps.benchmarks.models import Revision, StoredProtocol
from apps.boards.rules.item_search import search_stream

Positions = NDArray[np.uint32]


def positions_matching(revision: Revision, protocol: StoredProtocol, query: str) -> Positions:
    """Return the positions of the items with this id, or else of those whose question has these words."""
    return _positions_matching(revision, revision.added_at, protocol, query)


def only_matching(
    positions: Sequence[int] | Positions, revision: Revision, protocol: StoredProtocol, query: str | None
) -> Positions:
    """Keep the positions that match a search, in their order. With no search, keep all."""
    candidates = np.asarray(positions, np.uint32)
    if not query:
        return candidates
    return candidates[np.isin(candidates, positions_matching(revision, protocol, query))]


# A search reads every question and keeps none. Its result is kept for the pages after the first.
@lru_cache(maxsize=16)
def _positions_matching(
    revision: Revision, added_at: datetime, protocol: StoredProtocol, query: str
) -> Positions:
    item_format = protocol.item_format

    def questions() -> Iterator[tuple[int, str]]:
        for position, prompt in revision.items.values_list("position", "prompt").iterator(ROWS_AT_ONCE):
            question, *_ = item_format.prompt_parts(prompt).values()
            yield position, question

    ids = revision.items.values_list("position", "name").iterator(ROWS_AT_ONCE)
    return np.array(search_stream(query, ids, questions()), np.uint32)
