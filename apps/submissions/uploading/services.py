"""The service that accepts an upload: it enforces the limits, stores the submission, and queues its scoring.

The form, the API, the demo and the import of claims all come through here.
"""

from dataclasses import replace
from typing import Any, NamedTuple

from django.db import transaction

from apps.accounts.confirmation import check_may_upload
from apps.accounts.models import User
from apps.benchmarks.models import Benchmark
from apps.benchmarks.queries import claim_scale
from apps.benchmarks.services import lock_benchmark
from apps.benchmarks.storage import keep_stored, store
from apps.benchmarks.validity import invalidation_of
from apps.submissions.actions import is_on_boards, publish
from apps.submissions.answers import store_answers
from apps.submissions.evaluating.queueing import queue_submission
from apps.submissions.models import Submission, System
from apps.submissions.pending_details import hold_details, release_details
from apps.submissions.systems import correct_system
from apps.submissions.uploading.allowance import SUBMISSION_BYTES, check_allowance
from apps.submissions.uploading.attempts import check_attempts
from apps.submissions.uploading.checked_upload import CheckedUpload, check_upload
from apps.submissions.uploading.quota import quota_refusal
from apps.submissions.uploading.rate_limit import count_against_rate_limit
from apps.submissions.uploading.reading import ParsedFile, other_revision_warning
from apps.submissions.uploading.repeats import (
    PublicationNotConfirmed,
    differing_declarations,
    find_private_copy,
    find_repeated,
    find_sent_for_wrong_revision,
)
from apps.submissions.uploading.similarity import similarity_fields
from apps.submissions.uploads import Upload, clean_system_name
from paribus.errors import Refusal, field_refusal, quoted


class AcceptedUpload(NamedTuple):
    submission: Submission
    existing: bool
    """The upload repeats an earlier one, and `submission` is that earlier submission."""
    notes: list[str]
    """Messages about what the upload did and what it ignored. Only the sender sees them."""


def submit(user: User, benchmark: Benchmark, upload: Upload, *, gunzip: bool = False) -> AcceptedUpload:
    """Accept an upload, subject to the user's hourly rate limit. Once this returns, it will be scored.

    With `gunzip`, its file was compressed only to send it. Unpacking is part of the work that is limited.
    """
    check_may_upload(user)
    count_against_rate_limit(user)
    if gunzip and upload.file:
        upload = replace(upload, file=upload.file.gunzipped())
    return accept(user, benchmark, upload)


def accept(user: User, benchmark: Benchmark, upload: Upload) -> AcceptedUpload:
    """Store an upload, or find the submission that it repeats. Queue it, and publish it unless private."""
    checked = check_upload(user, benchmark, upload)
    file_fields: dict[str, Any] = {}
    if checked.parsed:
        # This keeps a file past a limit out of storage. Only the check under the lock is exact.
        _find_repeated_or_check_limits(user, checked, benchmark)
        store(checked.parsed.file_to_store.rewound(), compress=True)
        file_fields = _fields_from_file(checked.parsed, checked.upload, checked.owner)

    with transaction.atomic():
        benchmark = lock_benchmark(benchmark)
        _check_revision_takes_files(checked)
        if checked.parsed:
            keep_stored(checked.parsed.file_to_store.sha256, checked.parsed.file_to_store.rewound())
        repeated = _find_repeated_or_check_limits(user, checked, benchmark)
        private_copy = find_private_copy(checked, repeated)
        if private_copy and upload.from_form and upload.publish_confirmed_for != private_copy.pk:
            raise PublicationNotConfirmed(private_copy)

        submission = repeated or _create_submission(user, benchmark, checked, file_fields)
        notes = _declaration_notes(submission, checked)
        if checked.upload.system_details:
            hold_details(submission, checked.upload.system_details)
        if checked.upload.private:
            queue_submission(submission)
        elif repeated:
            notes += _publish_repeated(user, repeated, checked)
        else:
            publish(submission, user)
            if private_copy:
                notes.append(f"This published the file of your private submission {private_copy.pk}.")
    return AcceptedUpload(submission, existing=repeated is not None, notes=notes)


def _check_revision_takes_files(checked: CheckedUpload) -> None:
    revision = checked.declared_revision
    if revision and checked.parsed and (invalidation := invalidation_of(revision)):
        raise Refusal(f"The revision {quoted(revision)} takes no uploads. {invalidation}")


def _find_repeated_or_check_limits(
    user: User, checked: CheckedUpload, benchmark: Benchmark
) -> Submission | None:
    """Return the submission that an upload repeats. If there is none, refuse an upload past a limit."""
    costs_quota = checked.parsed is not None and find_sent_for_wrong_revision(checked) is None
    over_quota = quota_refusal(checked.owner, benchmark) if costs_quota else None
    # This is read after the quota, so that a duplicate that has just taken the last of it is seen.
    repeated = find_repeated(checked)
    if repeated is None and over_quota:
        raise over_quota
    if repeated is None:
        check_allowance(user, SUBMISSION_BYTES + (checked.parsed.stored_size if checked.parsed else 0))
    if repeated and checked.upload.private and not repeated.is_private:
        raise field_refusal(
            "private", f"This is public already, as submission {repeated.pk}, so it cannot be made private."
        )
    return repeated


def _create_submission(
    user: User, benchmark: Benchmark, checked: CheckedUpload, file_fields: dict[str, Any]
) -> Submission:
    parsed = checked.parsed
    corrected = find_sent_for_wrong_revision(checked)
    if parsed and not corrected:
        check_attempts(benchmark, checked.system_submissions(), parsed.revision)
    system, _ = System.objects.get_or_create(owner=checked.owner, name=checked.system_name)
    fields = {**checked.identity_fields, **checked.declared_fields, **file_fields}
    submission = benchmark.submissions.create(system=system, uploaded_by=user, corrects=corrected, **fields)
    if parsed and not submission.awaits_revision:
        store_answers(submission, parsed.answer_blocks)
    return submission


def _fields_from_file(parsed: ParsedFile, upload: Upload, owner: User) -> dict[str, Any]:
    """Return the fields of a new `Submission` that record how its file was read, and what it resembles."""
    reading = parsed.reading
    warnings = [other_revision_warning(parsed)] if parsed.sent_for else []
    # If the file fits several other revisions, it was read for a wrong one, so its warnings mean nothing.
    if parsed.revision != parsed.sent_for:
        warnings += parsed.warnings
    return {
        "file_name": parsed.file_to_store.plain_name,
        "alignment_mode": reading.mode,
        "runs": reading.runs,
        "answer_column": reading.answer_column,
        "option_form": reading.option_form,
        "option_form_declared": bool(upload.option_form),
        "extract": parsed.revision.protocol.rules.extract,
        "sent_for": parsed.sent_for,
        "fitting_revisions": [revision.label for revision in parsed.fitting_revisions],
        "warnings": [warning.for_site() for warning in warnings],
        "uncertain_order": reading.may_be_shifted,
        "log_sha256": (reading.log_sha256 or parsed.original.sha256) if reading.is_log else "",
        **similarity_fields(reading, parsed.revision, owner.pk),
    }


def _publish_repeated(user: User, submission: Submission, checked: CheckedUpload) -> list[str]:
    """Publish the submission that a public upload repeats, and return notes on all that this changed."""
    notes = []
    if submission.is_private:
        notes.append(f"This published your earlier private upload, submission {submission.pk}.")
    elif not is_on_boards(submission):
        notes.append(f"This put your withdrawn submission {submission.pk} back on the boards.")
    if checked.upload.system_details:
        # `publish` would store these too, but it neither reports them nor logs them on a first publication.
        details = release_details(submission)
        changes = correct_system(user, submission.system, details, extra_audit_benchmark=checked.benchmark)
        if changes:
            notes.append(f"This changed the system's details, as the benchmark's log shows: {changes}.")
    publish(submission, user)
    return notes


def _declaration_notes(submission: Submission, checked: CheckedUpload) -> list[str]:
    """Return a note for each thing that the sender declared and that may not have the effect they expect."""
    upload = checked.upload
    notes = []
    if upload.private and upload.system_details:
        notes.append("The system takes this size and these weights when you publish the upload.")
    if submission.system.name != clean_system_name(upload.system):
        notes.append(
            f"It is filed under the system {quoted(submission.system.name)}, whose name differs only in case."
        )
    if ignored := differing_declarations(submission, checked):
        notes.append(
            "This file was sent before, and keeps its claimed score, date, source and conditions. "
            f"Ignored: {', '.join(ignored)}. You can correct them on the submission's page."
        )
    is_fraction = upload.claimed_score is not None and 0 < upload.claimed_score <= 1
    if is_fraction and claim_scale(checked.benchmark, checked.declared_fields["claimed_metric"]).is_bounded:
        notes.append(f"Scores are percentages, so the claimed score is read as {upload.claimed_score:g}%.")
    return notes
