"""Reads how far one submission's scoring has got, for its page and for the API."""

from dataclasses import dataclass
from typing import Literal

from apps.accounts.access import Viewer
from apps.benchmarks.gold_access import gold_access
from apps.boards.queries.snapshots import snapshot_for_submission
from apps.boards.rules.ranking import Row
from apps.jobs.models import Job
from apps.jobs.queue_position import JobProgress, progress_of
from apps.submissions.models import Evaluation, Submission
from apps.submissions.queries import ITEM_COLUMNS
from apps.submissions.uploading.quota import counted_against_quota

State = Literal["queued", "running", "scored", "failed", "claim"]


@dataclass(frozen=True)
class SubmissionStatus:
    state: State
    row: Row
    evaluation: Evaluation | None = None
    """The evaluation that the submission's own board shows."""
    progress: JobProgress | None = None
    cause: str = ""
    """Why it failed, if it did."""
    charged: bool = False
    """Whether an upload that was not scored counts against its owner's limits all the same."""


def status_of(viewer: Viewer, submission: Submission) -> SubmissionStatus:
    """Return a submission's status on the revision that it was made for."""
    snapshot = snapshot_for_submission(submission)
    evaluations = submission.evaluations.filter(revision=snapshot.revision, protocol=snapshot.protocol)
    evaluations = evaluations.defer(*ITEM_COLUMNS)
    # Read before the row, so that a job that ends in between is seen as scored.
    newest = evaluations.select_related("job__after").order_by("id").last()
    row = snapshot.row_of(submission)
    if submission.is_claim:
        return SubmissionStatus("claim", row)
    if submission.awaits_revision or snapshot.board_context.lacks_required_runs(row.entry):
        return SubmissionStatus("failed", row, cause=row.reason)
    if row.entry.scored:
        return SubmissionStatus("scored", row, evaluations.get(pk=row.entry.scored.evaluation))
    if row.entry.invalidation and not row.entry.pending:
        return SubmissionStatus("failed", row, cause=row.entry.invalidation)
    if newest is None:
        return SubmissionStatus(
            "failed", row, cause="It has no evaluation under the revision's current protocol."
        )
    job = newest.job
    if job.state in Job.ABANDONED:
        is_charged = counted_against_quota(Submission.objects.filter(pk=submission.pk)).exists()
        cause = gold_access(viewer, submission.benchmark).failure_cause(job)
        return SubmissionStatus("failed", row, cause=cause, charged=is_charged)
    state: State = "queued" if job.state == Job.State.QUEUED else "running"
    return SubmissionStatus(state, row, progress=progress_of(job))


def rank_and_would_place(submission: Submission, row: Row) -> tuple[int | None, int | None]:
    """Return a submission's rank on its own board and, if it has none, the place that it would have."""
    if not (submission.revision and submission.track) or row.entry.pending:
        return None, None
    snapshot = snapshot_for_submission(submission)
    if row.entry.published and not row.entry.withdrawn:
        board_row = snapshot.row_on_board(row)
        if board_row is None:
            return None, None
        return board_row.rank, board_row.would_place
    row_if_published = snapshot.row_if_published(row)
    if row_if_published is None:
        return None, None
    return None, row_if_published.rank or row_if_published.would_place
