"""The services that remove a submission, suspend an account, lift a suspension and delete an account."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from apps.accounts.access import Actor
from apps.accounts.models import User
from apps.accounts.services import find_user
from apps.audit.services import Visibility, record_action, required_reason
from apps.benchmarks.models import Benchmark
from apps.benchmarks.services import lock_benchmark
from apps.desk.drafts.services import GOLD_CHECK_TASK
from apps.desk.judges.testing import JUDGE_TEST_TASK
from apps.desk.trials import TRIAL_TASK
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.moderation.erasing import accounts
from apps.moderation.erasing.disks import erasure
from apps.moderation.erasing.log import SITE_LOG
from apps.moderation.erasing.submissions import erase_submissions
from apps.submissions.actions import is_on_boards, withdraw
from apps.submissions.models import Event, Submission
from apps.submissions.systems import PLACEHOLDER_OWNER_NAME, placeholder_owner
from apps.web.errors import NotFound
from paribus.errors import Refusal, field_refusal, quoted
from paribus.text import sanitize

_DELETION_REASON = "Its owner deleted their account."
_DESK_TASKS = (TRIAL_TASK, GOLD_CHECK_TASK, JUDGE_TEST_TASK)


def remove_submission(actor: Actor, number: int, reason: str) -> bool:
    """Erase a submission, and return False if it was removed already. The caller checks the permission."""
    reason = required_reason(reason)
    submission = Submission.with_removed.filter(pk=number).first()
    if submission is None:
        raise NotFound(f"There is no submission {number}.")
    with erasure() as file_hashes:
        benchmark = lock_benchmark(submission.benchmark)
        submission.refresh_from_db()
        if submission.removed_at:
            return False
        file_hashes |= erase_submissions(actor, benchmark, [submission], reason)
    return True


@transaction.atomic
def suspend(actor: Actor, name: str, reason: str = "") -> User:
    """End a user's sessions and tokens, cancel their waiting work, and keep them from signing in."""
    reason = required_reason(reason) if reason.strip() else ""
    _lock_all_benchmarks()
    user = _find_account(name)
    if user.suspended_at:
        return user
    check_is_not_last_maintainer(user)
    user.is_active = False
    user.suspended_at = timezone.now()
    user.save(update_fields=["is_active", "suspended_at"])
    accounts.end_access(user)
    _cancel_unscored_uploads(actor, user)
    _cancel_desk_work(user)
    summary = f"Suspended the account of {user}."
    record_action(actor, SITE_LOG, "suspend", summary, reason=reason, visibility=Visibility.PRIVATE)
    return user


@transaction.atomic
def lift_suspension(actor: Actor, name: str, reason: str = "") -> User:
    """Let a suspended user sign in again. Their sessions, tokens and cancelled work do not come back."""
    reason = required_reason(reason) if reason.strip() else ""
    user = _find_account(name)
    if (
        not User.objects.filter(pk=user.pk)
        .exclude(suspended_at=None)
        .update(is_active=True, suspended_at=None)
    ):
        raise field_refusal("name", f"{user} is not suspended.")
    summary = f"Lifted the suspension of {user}."
    record_action(actor, SITE_LOG, "reinstate", summary, reason=reason, visibility=Visibility.PRIVATE)
    return user


def delete_account(user: User, *, remove_public: bool) -> None:
    """Erase a user's personal details and private work, and remove their public entries or keep them."""
    with erasure() as file_hashes:
        benchmarks = _lock_all_benchmarks()
        user = User.objects.get(pk=user.pk)
        if user.deleted_at:
            return
        check_is_not_last_maintainer(user)
        accounts.end_access(user)
        _cancel_desk_work(user)
        unwanted = private_uploads_of(user)
        if remove_public:
            unwanted |= public_entries_of(user)
        for benchmark in benchmarks:
            if submissions := list(unwanted.filter(benchmark=benchmark).order_by("id")):
                file_hashes |= erase_submissions(user, benchmark, submissions, _DELETION_REASON)
        file_hashes |= accounts.erase_drafts(user)
        accounts.erase_defect_reports(user, remove_unreviewed=remove_public)
        accounts.erase_identity(user)


def private_uploads_of(user: User) -> QuerySet[Submission]:
    """Return the private submissions that a user sent, or that nobody else but maintainers can reach."""
    unshared = user.systems.filter(co_owners=None)
    return Submission.objects.filter(~_is_public(), Q(uploaded_by=user) | Q(system__in=unshared))


def public_entries_of(user: User) -> QuerySet[Submission]:
    """Return the public submissions of a user's own systems, but not what their co-owners have sent."""
    co_ownerships = User.co_owned.through.objects.filter(
        system=OuterRef("system"), user=OuterRef("uploaded_by")
    )
    return Submission.objects.filter(_is_public(), ~Exists(co_ownerships), system__in=user.systems.all())


def check_is_not_last_maintainer(user: User) -> None:
    """Refuse to leave the site with no maintainer who can sign in."""
    with transaction.atomic():
        # The lock keeps two maintainers who leave at once from each counting on the other.
        maintainers = User.objects.filter(is_superuser=True, is_active=True).order_by("id")
        if list(maintainers.select_for_update(no_key=True)) == [user]:
            raise Refusal(
                f"{user} is the site's last maintainer. First run paribus add-user NAME --maintainer."
            )


def _is_public() -> Exists:
    return Exists(Event.objects.filter(submission=OuterRef("pk"), action=Event.Action.PUBLISH))


def _lock_all_benchmarks() -> list[Benchmark]:
    """Lock every benchmark, so that an upload is stored either before this transaction or not at all."""
    return [lock_benchmark(benchmark) for benchmark in Benchmark.objects.order_by("id")]


def _find_account(name: str) -> User:
    user = find_user(sanitize(name).strip())
    if user is None or user.deleted_at or user.username == PLACEHOLDER_OWNER_NAME:
        raise field_refusal("name", f"There is no user {quoted(name)}.")
    return user


def _cancel_unscored_uploads(actor: Actor, user: User) -> None:
    """Cancel the user's uploads that have no score yet. The rescoring of one that has is the site's work."""
    waiting = Submission.objects.filter(uploaded_by=user, evaluations__job__state__in=Job.UNFINISHED)
    for submission in waiting.distinct().order_by("id"):
        job_ids = submission.evaluations.order_by("job").values_list("job", flat=True)
        locked_jobs = [jobs.lock_job(job_id) for job_id in job_ids]
        if any(job.state == Job.State.DONE for job in locked_jobs):
            continue
        _cancel(locked_jobs)
        if is_on_boards(submission):
            withdraw(submission, actor or placeholder_owner())


def _cancel_desk_work(user: User) -> None:
    # A gold run is owned by whoever first waited for it, but others need it too.
    waiting = Job.objects.filter(owner=user, task__in=_DESK_TASKS, state__in=Job.UNFINISHED)
    _cancel([jobs.lock_job(job.pk) for job in waiting.order_by("id")])


def _cancel(locked_jobs: list[Job]) -> None:
    for job in locked_jobs:
        if job.unfinished:
            jobs.cancel(job)
            Job.objects.filter(pk=job.pk).update(cause="Cancelled, because its sender's account was closed.")
