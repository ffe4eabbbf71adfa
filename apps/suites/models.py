"""The tables of suites. They hold no score: a suite's board is worked out from the boards of its parts."""

from django.db import models
from django.db.models import Q

from apps.audit.immutable import Immutable
from apps.benchmarks.models import Revision, StoredProtocol


class Suite(models.Model):
    """Several benchmarks that are ranked as one. Which they are belongs to its revisions."""

    slug = models.CharField(max_length=64, unique=True)
    title = models.TextField()
    description = models.TextField(blank=True, help_text="One sentence.")

    def __str__(self) -> str:
        return self.title


class SuiteRevision(Immutable):
    """One choice of a suite's parts and their weights."""

    suite = models.ForeignKey(Suite, models.PROTECT, related_name="revisions")
    label = models.CharField(max_length=60)
    released = models.DateField()
    added_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["released", "id"]
        constraints = [
            models.UniqueConstraint(fields=["suite", "label"], name="one_suite_revision_for_a_label")
        ]

    def __str__(self) -> str:
        return self.label


class SuitePart(Immutable):
    """A revision of a benchmark, and how much it counts in a revision of a suite."""

    suite_revision = models.ForeignKey(SuiteRevision, models.PROTECT, related_name="parts")
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="+")
    weight = models.FloatField()
    first_protocol = models.ForeignKey(
        StoredProtocol,
        models.PROTECT,
        related_name="+",
        help_text="The revision's protocol when the suite was added. The suite follows later switches.",
    )

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["suite_revision", "revision"], name="one_part_for_a_revision"),
            models.CheckConstraint(condition=Q(weight__gt=0), name="a_part_has_weight"),
        ]
