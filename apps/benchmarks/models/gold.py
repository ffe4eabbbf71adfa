from django.db import models

from apps.audit.immutable import Immutable
from apps.benchmarks.fields import ExactJSONField
from apps.benchmarks.models.base import Lapse
from apps.benchmarks.models.revisions import Protocol, Revision
from apps.jobs.models import Job


class Environment(Immutable):
    """Where something ran."""

    host = models.CharField(max_length=255)
    runtime = models.CharField(max_length=200)
    paribus_version = models.CharField(max_length=40)
    cores = models.PositiveSmallIntegerField()
    slots = models.PositiveSmallIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["host", "runtime", "paribus_version", "cores", "slots"], name="one_environment"
            )
        ]


class GoldRun(Immutable):
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="gold_runs")
    protocol = models.ForeignKey(Protocol, models.PROTECT, related_name="+")
    job = models.OneToOneField(Job, models.PROTECT, related_name="gold_run")
    baselines = ExactJSONField(default=list, help_text="Written when its job ends.")
    environments = models.ManyToManyField(Environment, related_name="gold_runs")


class GoldRunLapse(Lapse):
    node = models.ForeignKey(GoldRun, models.PROTECT, related_name="lapses")


class GoldResult(Immutable):
    run = models.ForeignKey(GoldRun, models.PROTECT, related_name="results", db_index=False)
    position = models.PositiveIntegerField()
    data = models.BinaryField()
    excerpts = ExactJSONField()
    error = models.TextField(blank=True)
    cpu_seconds = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "position"], name="one_gold_result")]
