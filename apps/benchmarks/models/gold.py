"""The tables of gold runs, which hold the reference results that answers are compared with."""

import hashlib

from django.db import models

from apps.audit.immutable import Immutable
from apps.benchmarks.fields import ExactJSONField
from apps.benchmarks.models.base import Invalidation, one_in_force
from apps.benchmarks.models.revisions import Revision, StoredProtocol
from apps.jobs.models import Job
from paribus.zstd import zstd


class Environment(Immutable):
    """The host and software versions on which a part of a gold run or an evaluation ran."""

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


class GoldRun(models.Model):
    """One run of all of a revision's gold under one protocol. Answers are compared with what it found."""

    revision = models.ForeignKey(Revision, models.PROTECT, related_name="gold_runs")
    protocol = models.ForeignKey(StoredProtocol, models.PROTECT, related_name="+")
    job = models.OneToOneField(Job, models.PROTECT, related_name="gold_run")
    baselines = ExactJSONField(default=list, help_text="Written when its job ends.")
    environments = models.ManyToManyField(Environment, related_name="gold_runs")


class GoldRunInvalidation(Invalidation):
    node = models.ForeignKey(GoldRun, models.PROTECT, related_name="invalidations")

    class Meta:
        db_table = "benchmarks_goldrunlapse"
        constraints = [one_in_force("one_open_goldrunlapse")]


class GoldData(Immutable):
    """The rows that some gold query returned. Every gold run that finds the same rows shares this copy."""

    sha256 = models.CharField(max_length=64, primary_key=True, help_text="Of the data before compression.")
    compressed = models.BinaryField()

    @classmethod
    def pack(cls, data: bytes) -> "GoldData":
        return cls(sha256=hashlib.sha256(data).hexdigest(), compressed=zstd.compress(data))

    def unpack(self) -> bytes:
        return zstd.decompress(self.compressed)


class GoldResult(Immutable):
    """What one item's gold gave in a gold run: its output, or the error that it raised."""

    run = models.ForeignKey(GoldRun, models.PROTECT, related_name="results", db_index=False)
    position = models.PositiveIntegerField()
    output = models.ForeignKey(
        GoldData, models.PROTECT, null=True, related_name="+", db_index=False, help_text="Null if empty."
    )
    excerpts = ExactJSONField()
    error = models.TextField(blank=True)
    cpu_seconds = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "position"], name="one_gold_result")]
