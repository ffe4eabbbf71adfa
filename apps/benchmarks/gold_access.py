"""What a viewer may see of a benchmark whose gold is hidden. Every page and route asks this module.

Without gold, a viewer sees prompts, totals with their intervals, and the points lost by cause. All else
could give gold away: verdicts, answers, tags and slices, baselines, paired tests, error text, files,
defects, and a score on only the items that two revisions share.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from django.db.models import QuerySet
from msgspec.structs import replace

from apps.accounts.access import Forbidden, Viewer
from apps.accounts.models import User
from apps.audit.models import AuditEntry
from apps.benchmarks.access import ANONYMOUS, maintains
from apps.benchmarks.items.datasets import dataset_of
from apps.benchmarks.models import Benchmark, Revision
from apps.jobs.models import Job
from paribus.benchmark.dataset import Dataset, Item

ValueT = TypeVar("ValueT")


@dataclass(frozen=True)
class GoldAccess:
    """Whether one viewer may see one benchmark's gold, with filters that remove what they may not see."""

    slug: str
    sees_gold: bool

    def require(self) -> None:
        """Refuse a page or a file that would give gold away as a whole."""
        if not self.sees_gold:
            raise Forbidden(f"The gold of {self.slug} is hidden, so only its maintainers can see this.")

    def details(self, values: Iterable[ValueT]) -> list[ValueT]:
        """Return details of single items or slices, or none if gold is hidden. A hidden query is not run."""
        return list(values) if self.sees_gold else []

    def item(self, item: Item) -> Item:
        """Return the item, without its gold and tags if gold is hidden."""
        return item if self.sees_gold else replace(item.without_gold(), tags={})

    def dataset(self, dataset: Dataset) -> Dataset:
        return dataset if self.sees_gold else dataset.without_gold()

    def breakdown(self, breakdown: Mapping[str, Any]) -> Mapping[str, Any]:
        """Return a score's breakdown or, if gold is hidden, its lost points and its metrics' signatures."""
        if self.sees_gold:
            return breakdown
        return {"losses": {}} | {key: breakdown[key] for key in ("losses", "signatures") if key in breakdown}

    def failure_cause(self, job: Job) -> str:
        """Return why a job failed. If gold is hidden, a scorer's own error is left out."""
        return job.full_cause if self.sees_gold else job.cause

    def warnings(self, warnings: Sequence[str], log_difference: str) -> list[str]:
        """Return an evaluation's warnings, or if gold is hidden, only how it differs from its log.

        Other warnings name items and costs, but the difference from a log has only totals.
        """
        if self.sees_gold:
            return list(warnings)
        return [f"The result differs from its log. {log_difference}"] if log_difference else []


def gold_access(viewer: Viewer, benchmark: Benchmark) -> GoldAccess:
    sees_gold = not benchmark.hidden_gold or maintains(viewer, benchmark)
    return GoldAccess(slug=benchmark.slug, sees_gold=sees_gold)


def public_dataset(revision: Revision) -> Dataset:
    """Return a revision's items as anyone may see them, which is how predictions files are read."""
    return gold_access(ANONYMOUS, revision.benchmark).dataset(dataset_of(revision))


def benchmarks_hidden_from(viewer: Viewer) -> QuerySet[Benchmark]:
    """Return the benchmarks whose gold a viewer may not see. This is `gold_access` as a query."""
    hidden = Benchmark.objects.filter(hidden_gold=True)
    if not isinstance(viewer, User):
        return hidden
    return hidden.none() if viewer.is_maintainer else hidden.exclude(pk__in=viewer.maintained_ids)


def visible_audit_entries(viewer: Viewer, benchmark: Benchmark) -> QuerySet[AuditEntry]:
    """Return the entries of the audit log that a viewer may read, newest first."""
    visibilities = [AuditEntry.Visibility.PUBLIC]
    if gold_access(viewer, benchmark).sees_gold:
        visibilities.append(AuditEntry.Visibility.GOLD)
    if maintains(viewer, benchmark):
        visibilities.append(AuditEntry.Visibility.PRIVATE)
    entries = AuditEntry.objects.filter(benchmark=benchmark.slug, visibility__in=visibilities)
    return entries.select_related("actor")
