"""Emails the users who have asked for it when a submission is scored or its standing changes.

No event triggers an email. The supervisor calls `send_notices`, which compares each submission's state with
the one that was last emailed. So no change is missed, whatever caused it.
"""

from allauth.account.models import EmailAddress
from django.conf import settings
from django.core.mail import send_mail
from django.db import transaction
from django.db.models import Count, Max

from apps.accounts.models import User
from apps.accounts.services import verified_address
from apps.audit.models import AuditEntry
from apps.benchmarks.gold_access import gold_access
from apps.benchmarks.models import Revision
from apps.boards.links import row_url
from apps.boards.models import Notice
from apps.boards.queries.own_submissions import rows_on
from apps.boards.rules.ranking import Row
from apps.boards.rules.standing import Standing
from apps.jobs.models import Job
from apps.mail.sender import site_subject
from apps.submissions.models import Event, Submission
from apps.submissions.systems import systems_of


def latest_change() -> object:
    """Return a value that stays the same for as long as there can be nothing new to email."""
    latest_subscription = User.objects.aggregate(Max("notices_since"))
    return (
        latest_subscription,
        EmailAddress.objects.filter(verified=True).count(),
        Job.objects.aggregate(Count("finished_at")),
        Event.objects.aggregate(Count("id")),
        AuditEntry.objects.count(),
    )


def send_notices() -> None:
    """Email each subscribed user about their submissions whose standing or score has changed."""
    for user in User.objects.filter(notices_since__isnull=False, is_active=True):
        if address := verified_address(user):
            _notify_user(user, address)


def _notify_user(user: User, address: str) -> None:
    submissions = Submission.objects.filter(system__in=systems_of(user))
    revisions = Revision.objects.filter(benchmark__in=submissions.values("benchmark"))
    for revision in revisions.select_related("protocol", "benchmark"):
        ids = list(submissions.filter(revision__in=revision.and_earlier()).values_list("id", flat=True))
        notices = Notice.objects.filter(user=user, revision=revision)
        last_states = dict(notices.values_list("submission", "state"))
        for row in rows_on(revision, ids):
            if not row.entry.pending and last_states.get(row.entry.submission) != _state(row):
                _send_notice(user, address, revision, row)


def _state(row: Row) -> str:
    return f"{row.standing} {row.score}"


@transaction.atomic
def _send_notice(user: User, address: str, revision: Revision, row: Row) -> None:
    """Record a row's new state, and queue an email about it unless it is no news to the user."""
    notice, _ = Notice.objects.get_or_create(user=user, submission_id=row.entry.submission, revision=revision)
    stored_notice = Notice.objects.filter(pk=notice.pk)
    # Several hosts may get here at once. Only the one whose update changes the row sends the email.
    if not stored_notice.exclude(state=_state(row)).update(state=_state(row)):
        return
    assert user.notices_since
    is_first_notice = not notice.state
    last_job = _last_ended_job(revision, row)
    # An upload from before the subscription is news if its scoring has ended since.
    scoring_ended_at = last_job.finished_at if last_job else None
    times = (row.entry.uploaded_at, revision.added_at, scoring_ended_at)
    predates_subscription = max(filter(None, times)) < user.notices_since
    is_new_claim = row.entry.is_claim and row.entry.made_for == revision.label
    if is_first_notice and (predates_subscription or is_new_claim):
        return
    subject = site_subject(
        f"{row.entry.system} on {revision.benchmark.slug} {revision}: {row.standing_label}"
    )
    reason = row.reason
    if last_job and last_job.state in Job.ABANDONED and _lacks_score(row):
        reason = f"It was not scored. {gold_access(user, revision.benchmark).failure_cause(last_job)}"
    send_mail(subject, _email_body(row, reason), None, [address])


def _last_ended_job(revision: Revision, row: Row) -> Job | None:
    """Return the job of the row's evaluation that ended last, under the revision's current protocol."""
    jobs = Job.objects.filter(
        evaluation__submission=row.entry.submission,
        evaluation__revision=revision,
        evaluation__protocol=revision.protocol,
        finished_at__isnull=False,
    )
    return jobs.order_by("finished_at").last()


def _lacks_score(row: Row) -> bool:
    return row.standing == Standing.BLOCKED and not row.entry.scored and not row.entry.invalidation


def _email_body(row: Row, reason: str) -> str:
    lines = [reason]
    if row.score is not None:
        lines.append(f"Score: {row.score_text} ({row.metric})")
    lines += [f"Flagged, {flag.name}: {flag.explanation}" for flag in row.flags]
    site = settings.PUBLIC_URL
    lines += ["", f"{site}{row_url(row)}", "", f"To stop these messages: {site}/accounts/"]
    return "\n".join(lines) + "\n"
