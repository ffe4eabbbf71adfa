"""Compares two revisions of a benchmark: which items changed, and how each system's score and rank moved."""

import difflib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from django.core.paginator import Page

from apps.accounts.access import Viewer
from apps.benchmarks.gold_access import gold_access
from apps.benchmarks.items.columns import items_at
from apps.benchmarks.items.datasets import outline_of
from apps.benchmarks.models import Benchmark, Revision
from apps.benchmarks.queries import find_revision
from apps.boards.params import DiffParams
from apps.boards.queries.item_lists.search import positions_matching
from apps.boards.queries.snapshots import current_snapshot
from apps.boards.rules.ranking import Ranking, Row
from apps.web.pagination import load_rows
from paribus.benchmark.dataset import Item
from paribus.benchmark.diff import Difference, difference
from paribus.kinds.item_format import ItemFormat

# Longer texts are not compared word by word, which takes quadratic time.
_MAX_WORDS = 2000
Mark = Literal["same", "del", "ins"]


@dataclass(frozen=True)
class Movement:
    """A system's rows on one track, before and after a change. It may have no row on one side."""

    track: str
    before: Row | None
    after: Row | None

    @property
    def row(self) -> Row:
        """The later row, or else the earlier one."""
        row = self.after or self.before
        assert row
        return row

    @property
    def points(self) -> float | None:
        """The change in score, or None unless one submission is ranked both times by one metric.

        Only then does nothing but the scoring differ.
        """
        before = self.before
        after = self.after
        if not (before and after and before.rank and after.rank):
            return None
        if before.entry.submission != after.entry.submission or self.mixes_metrics:
            return None
        return (after.score or 0) - (before.score or 0)

    @property
    def mixes_metrics(self) -> bool:
        return bool(self.before and self.after and self.before.metric != self.after.metric)

    @property
    def moved(self) -> bool:
        if self.before is None or self.after is None:
            return True
        return self.points != 0 or self.before.rank != self.after.rank


@dataclass(frozen=True)
class ChangedItem:
    """An item that was added, removed or edited between two revisions."""

    change: str
    before: Item | None
    after: Item | None
    item_format: ItemFormat
    with_gold: bool

    @property
    def item(self) -> Item:
        item = self.after or self.before
        assert item
        return item

    @property
    def parts(self) -> list[tuple[str, list[tuple[Mark, str]]]]:
        """The heading of each part of the item, with a word-by-word diff of its text."""
        old = self._texts(self.before)
        new = self._texts(self.after)
        return [(heading, _word_diff(old.get(heading, ""), new.get(heading, ""))) for heading in new | old]

    def _texts(self, item: Item | None) -> dict[str, str]:
        if item is None:
            return {}
        texts = self.item_format.prompt_parts(item.prompt)
        if self.with_gold:
            return texts | {"Gold": _as_text(item.gold)}
        return texts


@dataclass(frozen=True)
class RevisionDiff:
    before: Revision
    after: Revision
    difference: Difference
    notes: Sequence[str]
    items: "Page[ChangedItem]"
    movements: list[Movement]


def diff_of(viewer: Viewer, benchmark: Benchmark, params: DiffParams, page: int | None) -> RevisionDiff:
    """Compare two revisions. By default they are the newest and the one before it."""
    after = find_revision(benchmark, params.b)
    if params.a:
        before = find_revision(benchmark, params.a)
    else:
        previous = after.and_earlier().exclude(pk=after.pk).last()
        before = previous or after
    changes = _difference(before, after, (before.added_at, after.added_at))

    notes = list(changes.notes)
    if changes.retagged:
        notes.append(f"Items with other tags or in another group: {len(changes.retagged):,}.")
    if before.protocol_id != after.protocol_id:
        notes.append(f"The protocol differs too: {after.protocol.rules.changes_from(before.protocol.rules)}.")

    old_rankings = current_snapshot(before, viewer).rankings
    moves = []
    for track, new_ranking in current_snapshot(after, viewer).rankings.items():
        moves += movements(track, old_rankings[track], new_ranking)

    with_gold = gold_access(viewer, benchmark).sees_gold
    outlines = changed_items(changes, after.protocol.item_format, with_gold=with_gold)
    matches = _filter_changes(outlines, before, after, params)

    def load(indexes: list[int]) -> list[ChangedItem]:
        return _with_content([matches[index] for index in indexes], before, after)

    return RevisionDiff(
        before=before,
        after=after,
        difference=changes,
        notes=notes,
        items=load_rows(np.arange(len(matches)), page, load),
        movements=moves,
    )


# Revisions never change. Their times are in the key because SQLite reuses ids after a rollback.
@lru_cache(maxsize=2)
def _difference(before: Revision, after: Revision, added_at: tuple[datetime, datetime]) -> Difference:
    """Return how two revisions differ. Its items have no prompt or gold."""
    return difference(outline_of(before), outline_of(after))


def _filter_changes(
    changes: list[ChangedItem], before: Revision, after: Revision, params: DiffParams
) -> list[ChangedItem]:
    """Keep the changes of the kind `show`, to the items that match the search `q` in either revision."""
    if params.show:
        changes = [changed for changed in changes if changed.change == params.show.replace("_", " ")]
    if not params.q:
        return changes
    old_matches = set(positions_matching(before, before.protocol, params.q).tolist())
    new_matches = set(positions_matching(after, after.protocol, params.q).tolist())
    return [
        changed
        for changed in changes
        if (changed.before and changed.before.position in old_matches)
        or (changed.after and changed.after.position in new_matches)
    ]


def _with_content(outlines: Sequence[ChangedItem], before: Revision, after: Revision) -> list[ChangedItem]:
    """Give some changed items their prompts and gold."""
    old = items_at(before, [changed.before.position for changed in outlines if changed.before])
    new = items_at(after, [changed.after.position for changed in outlines if changed.after])
    return [
        replace(
            changed,
            before=old[changed.before.position] if changed.before else None,
            after=new[changed.after.position] if changed.after else None,
        )
        for changed in outlines
    ]


def changed_items(changes: Difference, item_format: ItemFormat, *, with_gold: bool) -> list[ChangedItem]:
    """List the items that differ. Where gold is hidden, those whose gold alone changed are left out."""
    pairs_by_change: dict[str, Sequence[tuple[Item | None, Item | None]]] = {
        "gold changed": changes.gold_changed if with_gold else [],
        "prompt changed": changes.prompt_changed,
        "added": [(None, item) for item in changes.added],
        "removed": [(item, None) for item in changes.removed],
    }
    return [
        ChangedItem(change=change, before=before, after=after, item_format=item_format, with_gold=with_gold)
        for change, pairs in pairs_by_change.items()
        for before, after in pairs
    ]


def movements(track: str, before: Ranking, after: Ranking) -> list[Movement]:
    """Return a movement for each system that either ranking ranks, in the order of the later ranking."""
    old = {row.entry.name: row for row in before.rows}
    new = {row.entry.name: row for row in after.rows}
    names = dict.fromkeys(row.entry.name for row in (*after.ranked, *before.ranked))
    return [Movement(track, old.get(name), new.get(name)) for name in names]


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _word_diff(old: str, new: str) -> list[tuple[Mark, str]]:
    """Split two texts into stretches that are marked as the same, deleted or inserted."""
    old_words = re.findall(r"\s*\S+", old)
    new_words = re.findall(r"\s*\S+", new)
    if len(old_words) + len(new_words) > _MAX_WORDS:
        return [("same", new)] if old == new else [("del", old), ("ins", new)]
    matcher = difflib.SequenceMatcher(
        a=[word.strip() for word in old_words], b=[word.strip() for word in new_words], autojunk=False
    )
    marked: list[tuple[Mark, str]] = []
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        old_text = "".join(old_words[old_start:old_end])
        new_text = "".join(new_words[new_start:new_end])
        if operation == "equal":
            marked.append(("same", new_text))
        else:
            marked += [("del", old_text), ("ins", new_text)]
    return [(mark, text) for mark, text in marked if text]
