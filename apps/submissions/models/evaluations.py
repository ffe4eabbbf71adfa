"""The models that store the scoring of a submission: its figures, and where it ran."""

from django.db import models

from apps.benchmarks.fields import ExactJSONField
from apps.benchmarks.models import Environment, GoldRun, Invalidation, Revision, StoredProtocol
from apps.benchmarks.models.base import one_in_force
from apps.jobs.models import Job
from apps.submissions.models.submissions import Submission


class Evaluation(models.Model):
    """One scoring of a submission, on one revision and under one protocol.

    Its figures are written once, when its job ends. Rescoring adds another evaluation.
    """

    submission = models.ForeignKey(Submission, models.PROTECT, related_name="evaluations")
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="evaluations")
    protocol = models.ForeignKey(StoredProtocol, models.PROTECT, related_name="+")
    gold_run = models.ForeignKey(GoldRun, models.PROTECT, related_name="evaluations")
    job = models.OneToOneField(Job, models.PROTECT, related_name="evaluation")

    scored_at = models.DateTimeField(null=True)
    summary = ExactJSONField(default=dict)
    unchanged = ExactJSONField(
        default=dict, help_text="The summary of the items whose prompt the system saw."
    )
    slices = ExactJSONField(default=list)
    verdicts = ExactJSONField(default=dict, help_text="How many items got each.")
    breakdown = ExactJSONField(
        db_column="tallies",
        default=dict,
        help_text="Points lost, counters, groups and parts, on all the items.",
    )
    statistics = models.BinaryField(
        help_text="Each item's statistics for the ranking metric. See `ItemStatistics`."
    )
    resampled = models.BinaryField(
        default=b"", help_text="The ranking metric on each resample, if it needs a bootstrap."
    )
    outcomes = models.BinaryField(help_text="See outcomes.py.")
    warnings = ExactJSONField(default=list)
    log_difference = models.TextField(
        blank=True, help_text="Both totals, if the file's own verdicts differ from ours on too many items."
    )
    absent = models.PositiveIntegerField(default=0, help_text="Unchanged items that the file does not name.")
    unconfirmed_timeouts = models.PositiveIntegerField(default=0)


class EvaluationInvalidation(Invalidation):
    """A period for which a maintainer has declared that an evaluation does not count."""

    node = models.ForeignKey(Evaluation, models.PROTECT, related_name="invalidations")

    class Meta:
        db_table = "submissions_evaluationlapse"
        constraints = [one_in_force("one_open_evaluationlapse")]


class HostShare(models.Model):
    """How many of an evaluation's items one worker environment scored, and how busy its host was."""

    evaluation = models.ForeignKey(Evaluation, models.PROTECT, related_name="hosts")
    environment = models.ForeignKey(Environment, models.PROTECT, related_name="+")
    items = models.PositiveIntegerField(default=0)
    peak_load = models.FloatField(default=0, help_text="The highest one-minute load average.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["evaluation", "environment"], name="one_host_share")]
