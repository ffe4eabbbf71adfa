"""The table of test requests to a judge's model."""

from django.db import models
from django.urls import reverse

from apps.benchmarks.fields import ExactJSONField
from apps.benchmarks.models import StoredItem, StoredProtocol
from apps.jobs.models import Job


class JudgeTest(models.Model):
    """One request that asks a judge's model about an item's own gold. It stores no judgment."""

    item = models.ForeignKey(StoredItem, models.PROTECT, related_name="+")
    protocol = models.ForeignKey(StoredProtocol, models.PROTECT, related_name="+")
    job = models.OneToOneField(Job, models.CASCADE, related_name="+")
    outcome = ExactJSONField(default=dict, help_text="A JudgeTestOutcome, once the job is done.")

    class Meta:
        ordering = ["id"]

    def get_absolute_url(self) -> str:
        return reverse("judge_test", args=[self.pk])
