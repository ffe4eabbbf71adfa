"""Reads the suspended accounts, with how much each has left on the site."""

from dataclasses import dataclass

from django.db.models import Count

from apps.accounts.models import User
from apps.defects.models import Defect
from apps.submissions.models import Submission


@dataclass(frozen=True)
class SuspendedAccount:
    user: User
    upload_count: int
    """The submissions that it sent and that have not been removed."""
    report_count: int


def suspended_accounts() -> list[SuspendedAccount]:
    """Return the suspended accounts, the latest first."""
    users = User.objects.exclude(suspended_at=None).order_by("-suspended_at")
    uploads = Submission.objects.filter(uploaded_by__in=users).order_by()
    upload_counts = dict(uploads.values_list("uploaded_by").annotate(Count("id")))
    reports = Defect.objects.filter(reported_by__in=users).order_by()
    report_counts = dict(reports.values_list("reported_by").annotate(Count("id")))
    return [
        SuspendedAccount(user, upload_counts.get(user.pk, 0), report_counts.get(user.pk, 0)) for user in users
    ]
