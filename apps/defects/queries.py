"""Reads the defect ledger: which defects a revision has, and which of its items they affect."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property

from apps.accounts.access import Viewer
from apps.benchmarks.gold_access import gold_access
from apps.benchmarks.models import Pairing, Revision, StoredItem
from apps.defects.models import Defect
from apps.defects.regressions import ItemVersion, replaced_versions, versions_of
from apps.defects.rules import ItemNameIndex
from apps.web.errors import NotFound
from paribus.benchmark.dataset import Dataset


def get_defect(number: int) -> Defect:
    """Return the defect with this id, with no check of who may see it."""
    defect = Defect.objects.select_related("benchmark", "revision", "fixed_in").filter(pk=number).first()
    if defect is None:
        raise NotFound(f"There is no defect {number}.")
    return defect


def find_defect(viewer: Viewer, number: int) -> Defect:
    """Return the defect with this id, if the viewer may see its benchmark's gold."""
    defect = get_defect(number)
    gold_access(viewer, defect.benchmark).require()
    return defect


@dataclass(frozen=True)
class DefectCounts:
    """The size of a set of defects. A duplicate is not counted, but its items count with the original."""

    defects: int
    items: int
    unmatched: int
    """The number of distinct item names that match no item of the revision."""


class Ledger:
    """A benchmark's defects, matched to the items of one revision."""

    def __init__(self, revision: Revision) -> None:
        self.revision = revision
        self._names_by_revision: dict[int, ItemNameIndex] = {}

    @cached_property
    def defects(self) -> list[Defect]:
        defects = Defect.objects.filter(benchmark=self.revision.benchmark_id)
        return list(defects.select_related("revision", "fixed_in", "duplicate_of__fixed_in").defer("record"))

    def positions(self, defect: Defect, name: str) -> list[int]:
        """Return the positions in this revision of the items that a defect calls by this name."""
        # Without ids, a name is a position in the revision that it was reported on.
        source = self.revision if self.revision.has_ids and defect.revision.has_ids else defect.revision
        if source.pk not in self._names_by_revision:
            self._names_by_revision[source.pk] = self._names_in(source)
        return self._names_by_revision[source.pk].positions(name)

    def all_positions(self, defects: Iterable[Defect]) -> set[int]:
        """Return the positions in this revision of all the items that these defects name."""
        return {
            position
            for defect in defects
            for name in defect.names
            for position in self.positions(defect, name)
        }

    def unmatched(self, defect: Defect) -> list[str]:
        """Return the defect's item names that match no item of this revision."""
        return [name for name in defect.names if not self.positions(defect, name)]

    def unfixed(self, confirmation: str) -> list[Defect]:
        """Return the defects with this confirmation that the revision still has.

        A duplicate has the state of its original. Only a fix in this or an earlier revision counts.
        """
        unfixed = []
        for defect in self.defects:
            original = defect.duplicate_of or defect
            if original.confirmation != confirmation:
                continue
            if not self._is_at_or_after_fix(original) or original in self.regressions:
                unfixed.append(defect)
        return unfixed

    @cached_property
    def regressions(self) -> list[Defect]:
        """The defects that an earlier revision fixed, and whose faulty gold or prompt is here again."""
        fixed = [
            defect
            for defect in self.defects
            if self._is_at_or_after_fix(defect) and defect.fixed_in != self.revision
        ]
        if not fixed:
            return []
        return _defects_present_in(fixed, self.revision.items.values_list("name", "prompt_hash", "gold_hash"))

    def items_named(self, defect: Defect, name: str) -> Iterable[StoredItem]:
        return self.revision.items.filter(position__in=self.positions(defect, name)).defer("prompt", "gold")

    def _is_at_or_after_fix(self, defect: Defect) -> bool:
        """Return whether this revision is the one that fixed the defect, or a later one."""
        return bool(defect.corrected_in and not defect.corrected_in.is_after(self.revision))

    def counts(self, defects: list[Defect]) -> DefectCounts:
        unmatched = {name for defect in defects for name in self.unmatched(defect)}
        return DefectCounts(
            defects=sum(not defect.duplicate_of_id for defect in defects),
            items=len(self.all_positions(defects)),
            unmatched=len(unmatched),
        )

    def on_item(self, position: int) -> list[Defect]:
        """Return the defects that name the item at this position, except those that were rejected."""
        return [
            defect
            for defect in self.defects
            if defect.decision != Defect.Confirmation.REJECTED and position in self.all_positions([defect])
        ]

    def _names_in(self, source: Revision) -> ItemNameIndex:
        """Return an index from the names of items in `source` to their positions in this revision."""
        items = [
            (name, position, tags.get("database"))
            for name, position, tags in source.items.values_list("name", "position", "tags")
        ]
        if source == self.revision:
            return ItemNameIndex(items)
        source_items = {position: (name, database) for name, position, database in items}
        paired_items = []
        for position, source_position in Pairing.objects.get(source=source, target=self.revision).positions:
            name, database = source_items[source_position]
            paired_items.append((name, position, database))
        return ItemNameIndex(paired_items)


def defects_brought_back(slug: str, content: Dataset, released: date) -> list[Defect]:
    """Return the fixed defects that a new revision with this content would have again."""
    fixed = Defect.objects.filter(benchmark__slug=slug, fixed_in__released__lte=released, duplicate_of=None)
    hashes = [(item.id, item.prompt_hash, item.gold_hash) for item in content.items]
    return _defects_present_in([defect for defect in fixed if defect.corrected_in], hashes)


def _defects_present_in(fixed: list[Defect], hashes: Iterable[tuple[str, str, str]]) -> list[Defect]:
    """Return the fixed defects whose faulty version is among these (id, prompt hash, gold hash) triples."""
    present = {version for item in hashes for version in versions_of(*item)}
    ledger_of = cache(Ledger)
    return [defect for defect in fixed if present & _faulty_versions(defect, ledger_of)]


def _faulty_versions(defect: Defect, ledger_of: Callable[[Revision], Ledger]) -> set[ItemVersion]:
    """Return the versions of gold and prompts that the defect's fix replaced."""
    assert defect.fixed_in
    fixed_ledger = ledger_of(defect.fixed_in)
    versions: set[ItemVersion] = set()
    for revision in defect.faulty_revisions(defect.fixed_in):
        for name in defect.names:
            before = ledger_of(revision).items_named(defect, name)
            after = fixed_ledger.items_named(defect, name)
            versions |= replaced_versions(before, after)
    return versions
