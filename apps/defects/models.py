"""The stored defects of a benchmark."""

from functools import cached_property

from django.db import models
from django.db.models import F, Q
from django.urls import reverse

from apps.accounts.models import User
from apps.benchmarks.fields import ExactJSONField
from apps.benchmarks.models import Benchmark, Revision
from apps.benchmarks.validity import invalidation_of


class Defect(models.Model):
    """One fault in a benchmark. A defect stands for one root cause, however many reports there are of it."""

    class Scope(models.TextChoices):
        ITEMS = "items", "Some items"
        BENCHMARK = "benchmark", "The whole benchmark"

    class Confirmation(models.TextChoices):
        UNCONFIRMED = "unconfirmed"
        CONFIRMED = "confirmed"
        REJECTED = "rejected"

    class Resolution(models.TextChoices):
        FOUND = "found", "Not fixed"
        FIXING = "fixing", "Being fixed"
        FIXED = "fixed"

    class Level(models.TextChoices):
        """How thoroughly a maintainer audited the report."""

        L1 = "L1", "L1: the report was read"
        L2 = "L2", "L2: the source was read"
        L3 = "L3", "L3: it was reproduced"

    benchmark = models.ForeignKey(Benchmark, models.PROTECT, related_name="defects")
    key = models.CharField(max_length=300, help_text="Its id in open-defect's format.")
    revision = models.ForeignKey(
        Revision, models.PROTECT, related_name="+", help_text="It was reported on this."
    )
    title = models.CharField(max_length=300)
    summary = models.TextField(blank=True)
    type = models.CharField(max_length=200, blank=True)
    scope = models.CharField(max_length=10, choices=Scope)
    names = ExactJSONField(default=list, help_text="Its items, as they were written.")
    proposed_gold = ExactJSONField(default="")
    sources = ExactJSONField(default=list, help_text="Links to the reports of it, the first report first.")
    reporter = models.CharField(max_length=200, blank=True, help_text="Who is credited.")
    reported_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    reported_at = models.DateTimeField()
    reviewed_at = models.DateTimeField(null=True)
    duplicate_of = models.ForeignKey("self", models.PROTECT, null=True, related_name="duplicates")
    confirmation = models.CharField(max_length=12, choices=Confirmation, default=Confirmation.UNCONFIRMED)
    resolution = models.CharField(max_length=6, choices=Resolution, default=Resolution.FOUND)
    fixed_in = models.ForeignKey(Revision, models.PROTECT, null=True, related_name="+")
    fix_url = models.TextField(blank=True)
    level = models.CharField(max_length=2, choices=Level, blank=True)
    level_inferred = models.BooleanField(default=False)
    run_record = models.TextField(blank=True)
    seed = models.CharField(max_length=300, blank=True, help_text="Of the audit sample. By default, the key.")
    note = models.TextField(blank=True)
    record = ExactJSONField(default=dict, help_text="What was imported, as it last came.")

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["benchmark", "key"], name="one_defect_for_a_key"),
            models.CheckConstraint(
                condition=Q(scope="benchmark", names=[]) | Q(scope="items") & ~Q(names=[]),
                name="items_fit_the_scope",
            ),
            models.CheckConstraint(
                condition=~Q(resolution="fixed", fixed_in=None, fix_url=""), name="a_fix_has_evidence"
            ),
            models.CheckConstraint(
                condition=~Q(level="L3", level_inferred=False, run_record=""),
                name="a_reproduction_has_a_record",
            ),
            models.CheckConstraint(condition=~Q(duplicate_of=F("id")), name="no_duplicate_of_itself"),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("defect", args=[self.pk])

    @property
    def decision(self) -> str:
        """Its confirmation or, for a duplicate, that of its original."""
        return (self.duplicate_of or self).confirmation

    @cached_property
    def corrected_in(self) -> Revision | None:
        """The revision that fixes this defect, or None if there is none or it has been invalidated."""
        return self.fixed_in if self.fixed_in and not invalidation_of(self.fixed_in) else None

    def faulty_revisions(self, correction: Revision) -> list[Revision]:
        """Return the revisions before a correction that may have had this defect."""
        earlier = correction.and_earlier().exclude(pk=correction.pk)
        # An imported record names no revision of ours, so any earlier one may be the faulty one.
        return list(earlier if self.record else earlier.filter(pk=self.revision_id))
