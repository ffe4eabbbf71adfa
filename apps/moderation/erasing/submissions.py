"""Turning submissions into placeholders, which keep their numbers and scores, and none of their text."""

from collections.abc import Sequence

from django.utils import timezone

from apps.accounts.access import Actor
from apps.audit.models import AuditEntry
from apps.audit.services import Visibility, record_action
from apps.benchmarks.models import Benchmark
from apps.benchmarks.queries import claimable_metrics
from apps.boards.models import Notice
from apps.desk.claims.identity import remember_removed
from apps.desk.claims.kept_tables import forget_tables
from apps.desk.models import KeptTable
from apps.moderation.erasing import judgments, log, mail, scoring, systems
from apps.moderation.erasing.append_only import ERASED
from apps.submissions.actions import is_on_boards, withdraw
from apps.submissions.answers import erase_answers
from apps.submissions.models import Correction, Exclusion, PendingDetails, Submission
from apps.submissions.systems import PLACEHOLDER_OWNER_NAME, placeholder_owner
from paribus.errors import quoted

_ERASED_METRIC = "another metric"
_ERASED_TABLE = "a table that was removed"


def erase_submissions(
    actor: Actor, benchmark: Benchmark, submissions: Sequence[Submission], reason: str
) -> set[str]:
    """Erase some of a locked benchmark's submissions, and return the hashes of the files that they had."""
    for submission in submissions:
        scoring.stop_work(submission)
    judgments.erase_reasoning(benchmark, submissions)
    hashes = {submission.file_id for submission in submissions if submission.file_id}
    for submission in submissions:
        if submission.system.owner.username == PLACEHOLDER_OWNER_NAME:
            remember_removed(submission, systems.names_of(submission.system))
            # Nothing records which of the tables that were uploaded list it.
            hashes |= forget_tables(KeptTable.objects.filter(benchmark=benchmark))
        if is_on_boards(submission):
            withdraw(submission, actor or placeholder_owner())
        _erase_own_fields(submission, reason)
        erase_answers(submission)
        scoring.erase_scoring(submission)
        _erase_records_about(submission)
        _take_out_of_imports(submission)
        log.erase_submission_entries(submission)
        mail.delete_mail_linking_to(log.pages_of(submission))
        record_action(
            actor,
            benchmark.slug,
            "remove",
            f"Removed submission {submission.pk}.",
            reason=reason,
            link=submission.get_absolute_url(),
            visibility=Visibility.PRIVATE if submission.is_private else Visibility.PUBLIC,
        )
    for system_id in sorted({submission.system_id for submission in submissions}):
        systems.erase_what_is_unused(system_id)
    return hashes


def _erase_own_fields(submission: Submission, reason: str) -> None:
    # A claim's score stays, because the places that other claims would take on past boards depend on it.
    claimed_score = submission.claimed_score if submission.is_claim else None
    claimed_metric = submission.claimed_metric if submission.is_claim else ""
    if claimed_metric and claimed_metric not in claimable_metrics(submission.benchmark):
        claimed_metric = _ERASED_METRIC
    Submission.objects.filter(pk=submission.pk).update(
        removed_at=timezone.now(),
        removal_reason=reason,
        had_file=not submission.is_claim,
        file=None,
        file_name="",
        log_sha256="",
        answer_column="",
        digests=b"",
        warnings=[],
        date=None,
        conditions={},
        source_url="",
        claimed_score=claimed_score,
        claimed_metric=claimed_metric,
    )


def _erase_records_about(submission: Submission) -> None:
    for correction in Correction.objects.filter(submission=submission):
        systems.keep_only(correction, ["claimed_score"] if submission.is_claim else [])
    exclusions = Exclusion.objects.filter(submission=submission)
    exclusions.update(reason=ERASED)
    exclusions.filter(until=None).update(until=timezone.now())
    PendingDetails.objects.filter(submission=submission).delete()
    Notice.objects.filter(submission=submission).delete()


def _take_out_of_imports(submission: Submission) -> None:
    """Take a claim out of the imports that list it. One that is left with none loses its table's name."""
    benchmark = submission.benchmark
    for claims_import in submission.claims_imports.all():
        claims_import.claims.remove(submission)
        if claims_import.claims.exists():
            continue
        file_name = claims_import.file_name
        benchmark.claims_imports.filter(pk=claims_import.pk).update(file_name=_ERASED_TABLE, column="")
        if not benchmark.claims_imports.filter(file_name=file_name).exists():
            entries = AuditEntry.objects.filter(benchmark=benchmark.slug, action="import")
            log.replace_in_summaries(entries, f" from {quoted(file_name)}.", f" from {_ERASED_TABLE}.")
