"""Caches each snapshot's rankings in the web process, until `cache_version` changes or a score is stale."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache

from apps.benchmarks.gold_access import GoldAccess
from apps.benchmarks.models import Revision, StoredProtocol
from apps.boards.cache_version import cache_version
from apps.boards.queries.entries import entries_of
from apps.boards.rules.entries import BoardContext
from apps.boards.rules.ranked_entries import RankedEntries
from apps.boards.rules.standing import is_stale
from apps.submissions.models import Submission
from paribus.statistics.units import Units


@dataclass
class _CacheEntry:
    lock: threading.Lock = field(default_factory=threading.Lock)
    version: object = None
    ranked: RankedEntries | None = None


# The home page reads every benchmark, so all must fit. A revision and protocol have at most four entries.
@lru_cache(maxsize=1024)
def _cache_entry(*key: object) -> _CacheEntry:
    """Return the entry for a key. `lru_cache` stores the entries, and evicts the least recently used."""
    return _CacheEntry()


def ranked_entries(
    revision: Revision,
    protocol: StoredProtocol,
    at: datetime | None,
    board_context: BoardContext,
    tracks: Sequence[str],
    access: GoldAccess,
) -> RankedEntries:
    """Return a revision's ranked public entries. After a change, only the new scores are read."""
    cache = _cache_entry(revision.pk, revision.added_at, protocol.hash, access.sees_gold, at is None)
    # The version is read before the entries, so that a write in between makes the next request read again.
    version = (cache_version(), at, replace(board_context, now=None), list(board_context.releases), tracks)
    with cache.lock:
        previous = cache.ranked
        if previous and cache.version == version and not is_stale(previous.oldest_fresh_time, board_context):
            return previous
        submissions = Submission.with_removed.filter(benchmark=revision.benchmark_id)
        entries = entries_of(
            submissions, revision, protocol, at, access, previous.scores if previous else None
        )
        cache.ranked = RankedEntries(
            entries=[entry for entry in entries if entry.published],
            board_context=board_context,
            tracks=tracks,
            units=previous.units if previous else units_of(revision),
            p_values=_p_values_in_use(previous) if previous else {},
        )
        cache.version = version
        return cache.ranked


def units_of(revision: Revision) -> Units:
    """Return the units that statistics count on a revision: each group, and each item that has none."""
    if not revision.items.exclude(group="").exists():
        return Units.separate(revision.n)
    return Units(group or position for group, position in revision.items.values_list("group", "position"))


def _p_values_in_use(ranked: RankedEntries) -> dict[tuple[int, int], float]:
    """Return the p values whose two evaluations are both still in use."""
    # The dictionary is copied because another thread may be adding to it.
    return {
        pair: p_value for pair, p_value in ranked.p_values.copy().items() if ranked.scores.keys() >= set(pair)
    }
