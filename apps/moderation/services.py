"""The services that remove a submission or a defect report, and that suspend or delete an account."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from apps.accounts.access import Actor
from apps.accounts.models import User
from apps.accounts.services import find_user
from apps.audit.services import Visibility, record_action, required_reason
from apps.benchmarks.models import Benchmark
from apps.benchmarks.services import lock_benchmark
from apps.defects.models import Defect
from apps.defects.queries import get_defect
from apps.desk.drafts.services import GOLD_CHECK_TASK
from apps.desk.judges.testing import JUDGE_TEST_TASK
from apps.desk.trials import TRIAL_TASK
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.moderation.erasing import accounts, defects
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
_DELETION_BY_MAINTAINER_REASON = "A maintainer deleted its owner's account."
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


def remove_report(actor: Actor, number: int, reason: str) -> Benchmark:
    """Erase a defect report, and return its benchmark. The caller checks the permission."""
    reason = required_reason(reason)
    with erasure():
        benchmark = lock_benchmark(get_defect(number).benchmark)
        # It is read again, since another maintainer may have removed it while this one waited for the lock.
        defects.erase_reports([get_defect(number)])
        summary = f"Removed defect report {number}."
        record_action(actor, benchmark.slug, "remove", summary, reason=reason, visibility=Visibility.GOLD)
    return benchmark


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
        if remove_public:
            defects.erase_reports(reports_not_taken_up(user))
        file_hashes |= _erase_account(user, user, benchmarks, _DELETION_REASON, remove_public=remove_public)


def delete_suspended_account(actor: Actor, name: str) -> User:
    """Erase a suspended account with its entries and its unconfirmed reports, and return what is left."""
    with erasure() as file_hashes:
        benchmarks = _lock_all_benchmarks()
        # The lock keeps the suspension from being lifted meanwhile.
        user = User.objects.select_for_update(no_key=True).get(pk=_find_account(name).pk)
        if not user.suspended_at:
            raise Refusal(f"{user} is not suspended. Suspend the account first: paribus desk suspend {user}")
        defects.erase_reports(unconfirmed_reports_of(user))
        reason = _DELETION_BY_MAINTAINER_REASON
        file_hashes |= _erase_account(actor, user, benchmarks, reason, remove_public=True)
        user.refresh_from_db()
        summary = f"Deleted a suspended account, which is now {user}."
        record_action(actor, SITE_LOG, "delete", summary, visibility=Visibility.PRIVATE)
    return user


def _erase_account(
    actor: Actor, user: User, locked_benchmarks: list[Benchmark], reason: str, *, remove_public: bool
) -> set[str]:
    """Erase an account and its submissions, and return the hashes of the files that they had."""
    accounts.end_access(user)
    _cancel_desk_work(user)
    unwanted = private_uploads_of(user)
    if remove_public:
        unwanted |= public_entries_of(user)
    file_hashes: set[str] = set()
    for benchmark in locked_benchmarks:
        if submissions := list(unwanted.filter(benchmark=benchmark).order_by("id")):
            file_hashes |= erase_submissions(actor, benchmark, submissions, reason)
    file_hashes |= accounts.erase_drafts(user)
    defects.erase_credits(user)
    accounts.erase_identity(user)
    return file_hashes


def unconfirmed_reports_of(user: User) -> list[Defect]:
    """Return a user's defect reports that are neither confirmed nor duplicates of a confirmed one."""
    reports = Defect.objects.filter(reported_by=user).select_related("benchmark", "duplicate_of")
    return [report for report in reports if report.decision != Defect.Confirmation.CONFIRMED]


def reports_not_taken_up(user: User) -> list[Defect]:
    """Return a user's defect reports that were rejected, or that no maintainer has worked on."""
    untouched = Defect.objects.filter(
        reported_by=user, reviewed_at=None, trials=None, drafts=None, duplicates=None
    )
    untouched_ids = set(untouched.values_list("id", flat=True))
    return [
        report
        for report in unconfirmed_reports_of(user)
        if report.decision == Defect.Confirmation.REJECTED or report.pk in untouched_ids
    ]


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
            raise Refusal(f"{user} is the site's last maintainer. First run paribus add-user NAME --admin.")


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
            jobs.cancel(job, "Cancelled, because its sender's account was closed.")
