"""Queueing evaluations. A submission is scored on the revision it was made for, and on every later one.

The benchmark must be locked. What is scored or waiting already is left alone; what failed is tried again.
"""

from collections.abc import Iterable

from django.db.models import QuerySet

from apps.benchmarks.gold import current_gold_run
from apps.benchmarks.models import Revision
from apps.benchmarks.running import positions_of
from apps.jobs.models import Job
from apps.jobs.services import enqueue, wake_on_commit
from apps.submissions.models import Evaluation, Submission

TASK = "evaluation"


def queue_submission(submission: Submission) -> None:
    if submission.revision and not submission.is_claim:
        for revision in submission.benchmark.revisions.select_related("protocol"):
            if not (
                submission.revision.is_after(revision)
                or _live(revision).filter(submission=submission).exists()
            ):
                _queue(revision, [submission])
        wake_on_commit()


def queue_revision(revision: Revision) -> int:
    """Returns how many evaluations it queued."""
    earlier = [each for each in revision.benchmark.revisions.all() if not each.is_after(revision)]
    submissions = Submission.objects.filter(revision__in=earlier, file__isnull=False).order_by("id")
    cancelled = Evaluation.objects.filter(job__state=Job.State.CANCELLED)
    revived = Evaluation.objects.exclude(job__state__in=Job.ABANDONED).values("submission")
    submissions = submissions.exclude(evaluations__in=_live(revision))
    submissions = submissions.exclude(evaluations__in=cancelled.exclude(submission__in=revived))
    wake_on_commit()
    return _queue(revision, submissions.select_related("system").iterator())


def _live(revision: Revision) -> QuerySet[Evaluation]:
    return revision.evaluations.filter(protocol=revision.protocol).exclude(job__state__in=Job.ABANDONED)


def _queue(revision: Revision, submissions: Iterable[Submission]) -> int:
    gold_run, positions, protocol = current_gold_run(revision), positions_of(revision), revision.protocol
    count = 0
    for submission in submissions:
        job = enqueue(
            TASK,
            f"Submission {submission.pk} ({submission.system.name}) on {revision.benchmark.slug} {revision}",
            positions,
            runtime=protocol.rules.runtime,
            owner_id=submission.system.owner_id,
            priority=Job.Priority.FRESH if submission.revision_id == revision.pk else Job.Priority.BULK,
            after=gold_run.job,
        )
        Evaluation.objects.create(
            submission=submission, revision=revision, protocol=protocol, gold_run=gold_run, job=job
        )
        count += 1
    return count
