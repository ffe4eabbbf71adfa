"""Recognising an upload that repeats an earlier submission of the same system.

A repeat makes no new submission and costs no quota, so a request whose reply was lost can be sent again.

Two uploads *match* if they have the same system, revision, track and file. Their *declarations* are what the
sender types beside the file: its date, conditions, source and claimed score. A *claim* has no file.

A file is sometimes sent for one revision of the benchmark and fits another. Sent for v2 and fitting only v1,
it is stored with `revision` v1 and `sent_for` v2. For every other file, `sent_for` is None.
"""

from apps.benchmarks.items.columns import positions_of
from apps.submissions.answers import answers_at, has_own_verdicts_of
from apps.submissions.models import Event, Submission
from apps.submissions.uploading.checked_upload import CheckedUpload
from apps.submissions.uploading.reading import ParsedFile
from paribus.errors import Refusal


class PublicationNotConfirmed(Refusal):
    """The form was sent as public with something that has so far been private, so it must ask first."""

    def __init__(self, private_copy: Submission) -> None:
        super().__init__(
            f"You sent this before as submission {private_copy.pk}, which is private. Sending it as public "
            "publishes it for good. To do that, tick the confirmation. Otherwise choose Private."
        )
        self.field = "private"
        self.private_copy = private_copy


def find_repeated(checked: CheckedUpload) -> Submission | None:
    """Return the newest submission that this upload repeats, if there is one.

    An upload with changed declarations is still a repeat, unless the earlier submission is private or the
    upload replaces a claim. In those two cases the sender means the new declarations to count.
    """
    file = checked.parsed
    candidates = checked.matching_submissions().filter(sent_for=file.sent_for if file else None)
    for submission in candidates.order_by("-id"):
        may_be_declared_again = checked.upload.replaces or submission.is_private
        if may_be_declared_again and differing_declarations(submission, checked):
            continue
        # A claim has no answers to compare, so matching is enough.
        if file is None or _has_same_answers(submission, file):
            return submission
    return None


def find_sent_for_wrong_revision(checked: CheckedUpload) -> Submission | None:
    """Return the submission that this upload corrects: the same answers, sent for the wrong revision.

    Each such submission can be corrected only once.
    """
    parsed = checked.parsed
    # A claim corrects nothing, and nor does a file that is itself sent for the wrong revision.
    if parsed is None or parsed.sent_for:
        return None
    uncorrected = checked.matching_submissions().filter(correction=None)
    for submission in uncorrected.exclude(sent_for=None).exclude(sent_for=parsed.revision):
        if _has_same_answers(submission, parsed):
            return submission
    return None


def find_private_copy(checked: CheckedUpload, repeated: Submission | None) -> Submission | None:
    """Return the private submission whose content this upload would make public, if there is one.

    That is the submission that it repeats, or else the system's newest with the same file, unless that file
    has been public before.
    """
    if checked.upload.private:
        return None
    if repeated:
        return repeated if repeated.is_private else None
    if checked.parsed is None:
        return None
    same_file = checked.system_submissions().filter(file=checked.identity_fields["file_id"])
    if same_file.filter(events__action=Event.Action.PUBLISH).exists():
        return None
    return same_file.order_by("id").last()


def differing_declarations(submission: Submission, checked: CheckedUpload) -> list[str]:
    """Return the names of the fields to which the upload gives another value than the submission has."""
    return [
        name
        for name, value in checked.declared_fields.items()
        if value not in (None, "", {}) and value != getattr(submission, name)
    ]


def _has_same_answers(submission: Submission, parsed: ParsedFile) -> bool:
    """Return whether a submission's stored answers are those just read from the same file.

    The same bytes can give other answers if the sender picks another column, or after a fix to the parser.
    The verdicts that a file records for itself are compared too.
    """
    if submission.awaits_revision:
        # Its file fits several revisions, so no answers were stored for it.
        return True
    reading = parsed.reading
    revision = parsed.revision
    stored_answers = answers_at(submission, revision, revision.protocol, positions_of(revision))
    return stored_answers == reading.answers and has_own_verdicts_of(submission, reading)
