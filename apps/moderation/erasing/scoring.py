"""Stopping the work on a submission, and erasing what its scoring has stored.

The figures from which ranks, intervals and tests are worked out stay. They are only numbers.
"""

from django.db.models import Q

from apps.desk.models import Trial, TrialResult
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.moderation.erasing.append_only import ERASED, delete_rows
from apps.revalidation.models import Rescoring
from apps.submissions.evaluating.results import erase_results
from apps.submissions.models import EvaluationInvalidation, Submission


def stop_work(submission: Submission) -> None:
    """End every job that reads a submission's answers. A worker that holds one can then save nothing."""
    for job_id in submission.evaluations.order_by("job").values_list("job", flat=True):
        job = jobs.lock_job(job_id)
        if job.unfinished:
            # A cancelled job counts against the quota and the attempts, and a stopped one would not.
            jobs.cancel(job)
    evaluation_ids = set(submission.evaluations.values_list("id", flat=True))
    running = Trial.objects.filter(defect__benchmark=submission.benchmark_id, job__state__in=Job.UNFINISHED)
    affected = [trial.pk for trial in running if evaluation_ids.intersection(trial.evaluation_ids)]
    cause = "One of the submissions that it tries was removed. Start another trial."
    jobs.stop(running.filter(pk__in=affected).values("job"), cause)


def erase_scoring(submission: Submission) -> None:
    """Erase the results of a submission that is marked as removed, and all text about its evaluations."""
    evaluations = submission.evaluations.all()
    for evaluation in evaluations.select_related("revision__benchmark"):
        erase_results(evaluation)
        revision = evaluation.revision
        Job.objects.filter(pk=evaluation.job_id).update(
            title=f"Submission {submission.pk} (removed) on {revision.benchmark.slug} {revision}"
        )
    evaluations.update(warnings=[], log_difference="", outcomes=b"", breakdown={})

    its_jobs = Job.objects.filter(pk__in=evaluations.values("job"))
    its_jobs.exclude(cause="").update(cause="Its submission was removed.")
    # Under hidden gold, that a job has details at all is what makes a failure count against the quota.
    its_jobs.exclude(cause_details="").update(cause_details=ERASED)
    EvaluationInvalidation.objects.filter(node__in=evaluations, invalidated_with="").update(reason=ERASED)
    delete_rows(TrialResult.objects.filter(evaluation__in=evaluations))

    # A revalidation must neither wait for the submission nor fail on account of it.
    rescorings = Rescoring.objects.filter(submission=submission)
    rescorings.filter(Q(after=None) | Q(after__scored_at=None)).delete()
    rescorings.update(settled=True, changes=[])
