"""The dry run of a revision: what publishing it would change, worked out without changing anything.

The draft page and `paribus add-revision` both show these results.
"""

from dataclasses import dataclass
from datetime import date

from apps.benchmarks.items.datasets import dataset_of
from apps.benchmarks.models import Revision, StoredProtocol
from apps.benchmarks.validity import only_valid
from apps.boards.queries.snapshots import current_snapshot
from apps.boards.rules.ranking import Row
from apps.defects.queries import defects_brought_back
from apps.desk.settings.changes import SettingChange, planned_changes
from paribus.benchmark.dataset import Dataset
from paribus.benchmark.diff import Difference, difference
from paribus.benchmark.hashing import digest
from paribus.benchmark.manifest import Manifest
from paribus.benchmark.pairing import unchanged_positions
from paribus.benchmark.protocol import Protocol
from paribus.errors import counted, quoted, quoted_list


@dataclass(frozen=True)
class PublicationPlan:
    """How a new revision's items differ from the previous revision's, and what that does to the ranks."""

    previous: Revision
    difference: Difference
    notes: list[str]
    regraded: list[Row]
    """The ranked rows that saw every prompt of the new revision, and so stay ranked."""
    unranked: list[tuple[Row, int]]
    """The rows that lose their rank, each with the number of the new prompts that it saw."""


@dataclass(frozen=True)
class SettingsPlan:
    """The settings of the benchmark and of the protocol that publishing a manifest would change."""

    changes: list[SettingChange]
    protocol_differences: list[str]
    compared_with: Revision | None
    """The revision itself if the site has it already, and otherwise the one that it would follow."""

    @property
    def sentences(self) -> list[str]:
        return [change.planned for change in self.changes] + self.protocol_differences

    @property
    def checksum(self) -> str:
        """A hash that a page sends back, so that publishing can tell whether the page is out of date."""
        revision_id = self.compared_with.pk if self.compared_with else None
        return digest("dry run", [revision_id, self.sentences])


def plan_publication(slug: str, content: Dataset, released: date) -> PublicationPlan | None:
    """Compare a revision with the one that it would follow. Return None if there is no such revision.

    Nothing is scored: the hashes of the prompts alone decide which systems keep a rank.
    """
    previous = _previous_revision(slug, content, released)
    if previous is None:
        return None
    ranked_rows = [row for row in current_snapshot(previous).rows if row.rank]
    labels = {row.entry.made_for for row in ranked_rows}
    prompts_seen = {
        revision.label: len(unchanged_positions(dataset_of(revision), content))
        for revision in Revision.objects.filter(benchmark__slug=slug, label__in=labels)
    }
    seen_by_row = [(row, prompts_seen[str(row.entry.made_for)]) for row in ranked_rows]
    item_changes = difference(dataset_of(previous), content)
    defect_notes = [
        f"It brings back defect {defect.pk}, {quoted(defect.title)}, which {defect.fixed_in} fixed."
        for defect in defects_brought_back(slug, content, released)
    ]
    return PublicationPlan(
        previous=previous,
        difference=item_changes,
        notes=[*item_changes.notes, *_judge_notes(previous, item_changes), *defect_notes],
        regraded=[row for row, seen in seen_by_row if seen == len(content.items)],
        unranked=[(row, seen) for row, seen in seen_by_row if seen < len(content.items)],
    )


def plan_settings(manifest: Manifest, content: Dataset, protocol: Protocol) -> SettingsPlan:
    """List the settings that publishing would change, and those in which the protocol differs."""
    assert manifest.released
    existing = Revision.objects.filter(benchmark__slug=manifest.benchmark, label=manifest.revision).first()
    base = existing or _previous_revision(manifest.benchmark, content, manifest.released)
    differences = []
    if base:
        differences += _protocol_differences(protocol, base.protocol, f"{base} has now")
    if base and protocol.runs:
        other_runs = base.benchmark.submissions.filter(file__isnull=False).exclude(runs=protocol.runs)
        if count := other_runs.count():
            differences.append(
                f"It takes exactly {counted(protocol.runs, 'run')} of each item. "
                f"{counted(count, 'upload')} with another number would have no score under it."
            )
    # A move that is under way is not passed on to a new revision, which takes its manifest's protocol.
    if base and base.next_protocol and not existing:
        differences += _protocol_differences(protocol, base.next_protocol, f"{base} is moving to")
    return SettingsPlan(
        changes=planned_changes(manifest), protocol_differences=differences, compared_with=base
    )


def _previous_revision(slug: str, content: Dataset, released: date) -> Revision | None:
    earlier = Revision.objects.filter(benchmark__slug=slug, released__lte=released)
    return only_valid(earlier.exclude(fingerprint=content.fingerprint)).last()


def _protocol_differences(protocol: Protocol, stored: StoredProtocol, description: str) -> list[str]:
    """Return a sentence that names each setting in which the protocols differ, or none if they are equal."""
    if protocol.hash == stored.hash:
        return []
    return [f"The protocol differs from the one that {description}: {protocol.changes_from(stored.rules)}."]


def _judge_notes(previous: Revision, item_changes: Difference) -> list[str]:
    """Warn that a judge's stored labels do not carry over to the items that changed."""
    changed_ids = [pair.after.id for pair in (*item_changes.prompt_changed, *item_changes.gold_changed)]
    if not (previous.protocol.rules.judge and changed_ids):
        return []
    return [
        f"Answers to {quoted_list(changed_ids)} are judged anew. "
        "A table's rows for them count as new labels, "
        "unless its columns question or gold show them to be old."
    ]
