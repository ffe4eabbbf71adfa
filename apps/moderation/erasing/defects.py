"""Deleting defect reports with their trials, and taking a user's credit off the reports that stay."""

from collections.abc import Sequence

from apps.accounts.models import User
from apps.audit.models import AuditEntry
from apps.defects.models import Defect
from apps.desk.models import Trial, TrialResult
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.moderation.erasing import judgments
from apps.moderation.erasing.append_only import delete_rows, overwrite

_TRIAL_CAUSE = "Its defect report was removed."


def erase_reports(reports: Sequence[Defect]) -> None:
    """Delete reports whose benchmarks are locked. Each duplicate of one becomes a report of its own."""
    for report in reports:
        _erase_trials(report)
        report.duplicates.update(duplicate_of=None)
        entries = AuditEntry.objects.filter(benchmark=report.benchmark.slug, link=report.get_absolute_url())
        overwrite(entries, link="")
        Defect.objects.filter(pk=report.pk).delete()


def erase_credits(user: User) -> None:
    """Take a user's name off the reports that they filed, or that credit them."""
    reports = Defect.objects.filter(reported_by=user)
    credited = reports | Defect.objects.filter(reporter__iexact=user.username)
    # An imported record credits whoever its source does.
    credited.filter(pk__in=[defect.pk for defect in credited if not defect.record]).update(reporter="")
    reports.update(reported_by=None)


def _erase_trials(report: Defect) -> None:
    """Delete a report's trials, whose gold may be the one that it proposed."""
    trials = Trial.objects.filter(defect=report)
    jobs.stop(trials.values("job"), _TRIAL_CAUSE)
    judgments.erase_reasoning_of_trials(report.benchmark, list(trials))
    its_jobs = Job.objects.filter(pk__in=trials.values("job"))
    its_jobs.exclude(cause="").update(cause=_TRIAL_CAUSE, cause_details="")
    delete_rows(TrialResult.objects.filter(trial__in=trials))
    trials.delete()
