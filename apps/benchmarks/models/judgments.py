"""The tables of judgments, which are a judge's labels for free-text answers, with corrections and audits."""

from django.db import models

from apps.accounts.models import User
from apps.audit.immutable import Immutable
from apps.benchmarks.fields import ExactJSONField
from apps.benchmarks.models.revisions import Benchmark, Revision, StoredProtocol
from paribus.scoring.judgments import FailureKind, JudgeFailure, Judgment


class StoredJudgment(Immutable):
    """A judge's labels for one answer to one item, from a model or from an uploaded table."""

    benchmark = models.ForeignKey(Benchmark, models.PROTECT, related_name="judgments", db_index=False)
    key = models.CharField(max_length=64, help_text="A hash of the judge, the item and the answer.")
    labels = ExactJSONField()
    reasoning = ExactJSONField()
    from_table = models.BooleanField()
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["benchmark", "key"], name="one_judgment")]

    def content(self) -> Judgment:
        return Judgment(self.labels, self.reasoning)


class JudgmentCorrection(Immutable):
    """The labels that take the place of a stored judgment's from some time on."""

    judgment = models.ForeignKey(StoredJudgment, models.PROTECT, related_name="corrections")
    labels = ExactJSONField()
    reasoning = ExactJSONField()
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def content(self) -> Judgment:
        return Judgment(self.labels, self.reasoning)


class StoredJudgeFailure(models.Model):
    """Why the last request to a judge's model about an answer gave no judgment. It is never a verdict."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="judge_failures", db_index=False)
    key = models.CharField(max_length=64, help_text="The key that the judgment would have had.")
    kind = models.CharField(max_length=12)
    cause = models.TextField()
    message = models.TextField(blank=True, help_text="The service's own words, for maintainers only.")
    at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["benchmark", "key"], name="one_judge_failure")]

    def content(self) -> JudgeFailure:
        return JudgeFailure(FailureKind(self.kind), self.cause, self.message)


class JudgmentAudit(Immutable):
    """A maintainer's own labels for an answer, given without seeing the judge's. It changes no score."""

    judgment = models.ForeignKey(StoredJudgment, models.PROTECT, related_name="+")
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="judgment_audits")
    protocol = models.ForeignKey(StoredProtocol, models.PROTECT, related_name="+")
    auditor = models.ForeignKey(User, models.PROTECT, related_name="+")
    labels = ExactJSONField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["judgment", "revision", "protocol"], name="one_judgment_audit")
        ]
