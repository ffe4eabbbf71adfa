"""The services with which an owner publishes, withdraws, cancels or corrects a submission.

None of them deletes anything: each adds a record or ends a job. Doing one twice is harmless.
"""

from collections.abc import Callable, Mapping
from typing import Any

from django.db import transaction

from apps.accounts.access import Forbidden
from apps.accounts.models import User
from apps.audit.services import Visibility, record_action, required_reason
from apps.benchmarks.access import maintains
from apps.benchmarks.queries import claim_scale, find_revision
from apps.benchmarks.services import lock_benchmark
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.submissions.conditions import check_conditions, check_track_rule, declared_by
from apps.submissions.corrections import apply_correction
from apps.submissions.evaluating.queueing import queue_submission
from apps.submissions.models import Event, Submission
from apps.submissions.pending_details import release_details
from apps.submissions.queries import Removed
from apps.submissions.systems import PLACEHOLDER_OWNER_NAME, correct_system, may_manage
from apps.submissions.uploads import check_claimed_score, check_date, check_source
from paribus.errors import Refusal, field_refusal

Action = Event.Action

# The fields of a submission that its owner can correct, besides its conditions.
_CORRECTABLE_FIELDS = ("claimed_score", "date", "source_url")


def check_may_manage_submission(user: User, submission: Submission) -> None:
    if not may_manage(user, submission):
        raise Forbidden(f"Only the owner and co-owners of {submission.system} can do that.")


@transaction.atomic
def perform_action(user: User, submission: Submission, action: str) -> None:
    """Check the user's permission, then publish, withdraw or cancel the submission.

    A maintainer who does this to an imported claim acts for someone else, so that goes into the audit log.
    A maintainer may also cancel anyone's waiting submission, which is logged too.
    """
    if action == "cancel" and maintains(user, submission.benchmark) and not may_manage(user, submission):
        _cancel_as_maintainer(submission, user)
        return
    check_may_manage_submission(user, submission)
    lock_benchmark(submission.benchmark)
    _check_not_removed(submission)
    ACTIONS[action](submission, user)
    if submission.system.owner.username == PLACEHOLDER_OWNER_NAME:
        summary = f"Chose to {action} the claim of {submission.system}."
        record_action(user, submission.benchmark.slug, action, summary, link=submission.get_absolute_url())


@transaction.atomic
def correct_submission(user: User, submission: Submission, edits: Mapping[str, Any], reason: str) -> None:
    """Change what a submission declares, and log the change.

    Each key of `edits` is `claimed_score`, `date`, `source_url` or a condition's name. None clears the value.
    """
    check_may_manage_submission(user, submission)
    reason = required_reason(reason)
    lock_benchmark(submission.benchmark)
    _check_not_removed(submission)
    submission.refresh_from_db()
    changes = apply_correction(submission, _checked_values(submission, edits))
    if changes:
        record_action(
            user,
            submission.benchmark.slug,
            "correct",
            f"Corrected submission {submission.pk} of {submission.system}: {changes}.",
            reason=reason,
            link=submission.get_absolute_url(),
            visibility=Visibility.PRIVATE if submission.is_private else Visibility.PUBLIC,
        )


def _check_not_removed(submission: Submission) -> None:
    """Refuse a submission that has been removed, even since it was read. Lock its benchmark first."""
    if removed := Submission.with_removed.filter(pk=submission.pk).exclude(removed_at=None).first():
        raise Removed(removed)


def _checked_values(submission: Submission, edits: Mapping[str, Any]) -> dict[str, Any]:
    """Turn edits into new values for the submission's fields, with the checks that an upload gets."""
    values = {name: edits[name] for name in _CORRECTABLE_FIELDS if name in edits}
    edited_conditions = {name: value for name, value in edits.items() if name not in _CORRECTABLE_FIELDS}
    conditions = submission.conditions | edited_conditions
    values["conditions"] = {name: value for name, value in conditions.items() if value is not None}
    check_conditions(values["conditions"])
    check_track_rule(submission.track, declared_by(submission) | edited_conditions)
    check_source(values.get("source_url"))
    check_date(values.get("date"))
    if "claimed_score" in values:
        values["claimed_metric"] = _metric_of_corrected_score(submission, values["claimed_score"])
        _check_corrected_score(submission, values["claimed_score"], values["claimed_metric"])
    return values


def _check_corrected_score(submission: Submission, score: float | None, metric: str) -> None:
    if score is not None:
        check_claimed_score(score, claim_scale(submission.benchmark, metric))
    if submission.is_claim and (score is None) != (submission.claimed_score is None):
        raise field_refusal(
            "claimed_score", "An entry with no file cannot gain or lose its score. Withdraw it."
        )


def _metric_of_corrected_score(submission: Submission, score: float | None) -> str:
    """Return the metric that was declared or, for a first claimed score, the one that ranks."""
    if submission.claimed_metric or score is None:
        return submission.claimed_metric
    revision = submission.revision or find_revision(submission.benchmark, None)
    return revision.protocol.rules.primary_metric


def publish(submission: Submission, user: User) -> None:
    """Make a submission public. It becomes its system's newest, which is the one that a board shows.

    The system takes the details that came with it, and the claim that it replaces is withdrawn.
    """
    if submission.removed_at:
        raise Removed(submission)
    # The track's rule may have changed while the submission was private or withdrawn.
    check_track_rule(submission.track, declared_by(submission))
    if details := release_details(submission):
        correct_system(user, submission.system, details)
    if submission.replaces:
        _remove_from_boards(submission.replaces, user)
    if not (_was_published_last(submission) and is_on_boards(submission)):
        Event.objects.create(submission=submission, action=Action.PUBLISH, actor=user)
    queue_submission(submission)


def withdraw(submission: Submission, user: User) -> None:
    """Take a published submission off the boards. Its page and past boards stay readable."""
    if submission.removed_at:
        return
    if submission.is_private:
        raise Refusal(f"Submission {submission.pk} is private, so there is nothing to withdraw.")
    _remove_from_boards(submission, user)


def cancel(submission: Submission, user: User) -> None:
    """Stop the scoring of a submission that has no score yet, and take it off the boards."""
    locked_jobs = _lock_jobs(submission)
    if submission.is_claim or any(job.state == Job.State.DONE for job in locked_jobs):
        raise Refusal(f"Submission {submission.pk} is not waiting to be scored. It can be withdrawn instead.")
    for job in locked_jobs:
        if job.unfinished:
            jobs.cancel(job)
    _remove_from_boards(submission, user)


def _cancel_as_maintainer(submission: Submission, maintainer: User) -> None:
    """Cancel another user's waiting submission. One that is not waiting never leaves the boards this way."""
    lock_benchmark(submission.benchmark)
    _check_not_removed(submission)
    locked_jobs = _lock_jobs(submission)
    if submission.is_claim or any(job.state == Job.State.DONE for job in locked_jobs):
        raise Refusal(
            f"Submission {submission.pk} is not waiting for its first score. "
            "You can exclude it, remove it, or cancel a revalidation that is scoring it again."
        )
    waiting_jobs = [job for job in locked_jobs if job.unfinished]
    if not waiting_jobs:
        return
    for job in waiting_jobs:
        jobs.cancel(job, "Cancelled by a maintainer.")
    _remove_from_boards(submission, maintainer)
    record_action(
        maintainer,
        submission.benchmark.slug,
        "stop",
        f"Cancelled the scoring of submission {submission.pk}.",
        link=submission.get_absolute_url(),
        visibility=Visibility.PRIVATE if submission.is_private else Visibility.PUBLIC,
    )


def _lock_jobs(submission: Submission) -> list[Job]:
    job_ids = submission.evaluations.order_by("job").values_list("job", flat=True)
    return [jobs.lock_job(job_id) for job_id in job_ids]


def is_on_boards(submission: Submission) -> bool:
    """Return whether a submission has been published, and not withdrawn since."""
    last_event = submission.events.last()
    return last_event is not None and last_event.action == Action.PUBLISH


def _was_published_last(submission: Submission) -> bool:
    """Return whether its system's latest publication on this benchmark was of this submission."""
    last_publication = Event.objects.filter(
        submission__system=submission.system_id,
        submission__benchmark=submission.benchmark,
        action=Action.PUBLISH,
    ).last()
    return last_publication is not None and last_publication.submission_id == submission.pk


def _remove_from_boards(submission: Submission, user: User) -> None:
    if is_on_boards(submission):
        Event.objects.create(submission=submission, action=Action.WITHDRAW, actor=user)


ACTIONS: dict[str, Callable[[Submission, User], None]] = {
    "publish": publish,
    "withdraw": withdraw,
    "cancel": cancel,
}
