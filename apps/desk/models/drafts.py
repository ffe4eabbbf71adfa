"""The tables for what a maintainer tries before publishing: drafts of revisions, and trials of gold."""

from functools import cached_property

from django.db import models
from django.urls import reverse

from apps.accounts.models import User
from apps.audit.immutable import Immutable
from apps.benchmarks.fields import ExactJSONField
from apps.benchmarks.models import Benchmark, Revision, StoredFile, StoredItem, StoredProtocol
from apps.defects.models import Defect
from apps.jobs.models import Job
from apps.submissions.models import Evaluation
from paribus.scoring.results import Verdict


class ItemsUpload(models.Model):
    """A spreadsheet or other items file, kept while a maintainer says how it is to be read."""

    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    benchmark = models.ForeignKey(
        Benchmark,
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="The one that it revises. A file that starts a new benchmark has none.",
    )
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    file_name = models.CharField(max_length=255)
    choices = ExactJSONField(default=dict, help_text="What its form held when it last led to a draft.")
    created_at = models.DateTimeField(auto_now_add=True)

    def get_absolute_url(self) -> str:
        return reverse("items_upload", args=[self.pk])


class Draft(models.Model):
    """A revision that was uploaded, and is not on the site yet. Its job checks its gold."""

    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    slug = models.CharField(max_length=64)
    label = models.CharField(max_length=60)
    released = models.DateField()
    hidden_gold = models.BooleanField()
    protocol = models.ForeignKey(StoredProtocol, models.PROTECT, related_name="+")
    manifest = ExactJSONField(help_text="Its path among the files.")
    files = ExactJSONField(help_text="The SHA-256 of each stored file, by its path.")
    databases = ExactJSONField(help_text="The SHA-256 of each database, by its name.")
    listings = ExactJSONField()
    notes = ExactJSONField()
    defects = models.ManyToManyField(
        Defect, related_name="drafts", help_text="Those that it is meant to fix."
    )
    upload = models.ForeignKey(
        ItemsUpload, models.PROTECT, null=True, related_name="drafts", help_text="If it was made from one."
    )
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    published_as = models.ForeignKey(Revision, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    discarded_at = models.DateTimeField(null=True)

    class Meta:
        db_table = "revalidation_draft"

    def get_absolute_url(self) -> str:
        return reverse("draft", args=[self.pk])

    @property
    def starts_benchmark(self) -> bool:
        """Whether it is meant as a new benchmark, and so must never join one that has its slug."""
        return self.upload is not None and self.upload.benchmark_id is None


class DraftItem(models.Model):
    """An item of a draft, with the warnings that the check of its gold found."""

    draft = models.ForeignKey(Draft, models.CASCADE, related_name="items", db_index=False)
    position = models.PositiveIntegerField()
    content = ExactJSONField()
    findings = ExactJSONField(default=list)

    class Meta:
        db_table = "revalidation_draftitem"
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["draft", "position"], name="one_draft_item")]


class Trial(models.Model):
    """A proposed gold for one item, run against the stored answers. It changes no evaluation."""

    defect = models.ForeignKey(Defect, models.PROTECT, related_name="trials")
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    item = models.ForeignKey(StoredItem, models.PROTECT, related_name="+")
    protocol = models.ForeignKey(StoredProtocol, models.PROTECT, related_name="+")
    gold = ExactJSONField()
    evaluation_ids = ExactJSONField(default=list, help_text="Those whose answers it scores, in order.")
    excerpts = ExactJSONField(default=list)
    findings = ExactJSONField(default=list)
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")

    class Meta:
        db_table = "revalidation_trial"
        ordering = ["id"]

    def get_absolute_url(self) -> str:
        return reverse("trial", args=[self.pk])

    @property
    def usable(self) -> bool:
        """Whether the trial has finished, and its gold ran without an error."""
        return self.job.state == Job.State.DONE and "error" not in dict(self.findings)

    @cached_property
    def has_verdicts(self) -> bool:
        """Whether its answers are right or wrong."""
        if self.protocol.kind.gives_verdicts(self.protocol.rules):
            return True
        return self.results.filter(after__in=[Verdict.CORRECT, Verdict.WRONG]).exists()


class TrialResult(Immutable):
    """A stored answer's verdict under the current gold (`before`) and the proposed gold (`after`)."""

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="results")
    evaluation = models.ForeignKey(Evaluation, models.PROTECT, related_name="+")
    before = models.CharField(max_length=12)
    after = models.CharField(max_length=12)
    # Where an answer is neither right nor wrong, these are the ranking metric on its item alone.
    score_before = models.FloatField(null=True)
    score_after = models.FloatField(null=True)

    class Meta:
        db_table = "revalidation_trialresult"
