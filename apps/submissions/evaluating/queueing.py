"""Queueing evaluations. A submission is scored on the revision it was made for, and on every later one.

The caller must hold the benchmark's lock. A failed evaluation is queued again. One that is waiting or was
scored is left alone, even if it is invalid: only a maintainer's revalidation runs that again.
"""

from datetime import datetime

from django.db.models import Exists, F, Max, OuterRef, Q, QuerySet

from apps.benchmarks.gold import current_gold_run
from apps.benchmarks.items.columns import positions_of
from apps.benchmarks.models import GoldRun, GoldRunInvalidation, Revision, StoredProtocol
from apps.benchmarks.validity import only_valid
from apps.jobs.models import Job
from apps.jobs.services import MAX_CHUNK_SIZE, enqueue, wake_on_commit
from apps.submissions.models import Evaluation, EvaluationInvalidation, Submission
from apps.submissions.queries import with_required_runs

EVALUATION_TASK = "evaluation"
_BLOCKS_IN_QUICK_CHUNK = 4
_MAX_QUICK_CHUNK_SIZE = 4000


def submissions_to_score(revision: Revision) -> QuerySet[Submission]:
    """Return the submissions to score on a revision: the files made for it or for an earlier one.

    Files that their owners cancelled, and files whose revision is not known, are left out.
    """
    evaluations = Evaluation.objects.filter(submission=OuterRef("pk"))
    has_cancelled_job = Exists(evaluations.filter(job__state=Job.State.CANCELLED))
    has_live_job = Exists(evaluations.exclude(job__state__in=Job.ABANDONED))
    cancelled = has_cancelled_job & ~has_live_job
    awaiting_revision = Q(sent_for=F("revision"))
    return Submission.objects.filter(
        ~cancelled, ~awaiting_revision, revision__in=revision.and_earlier(), file__isnull=False
    ).order_by("id")


def queue_submission(submission: Submission) -> None:
    """Queue the evaluations that a submission lacks, on its own revision and on every later valid one."""
    if submission.revision is None or submission.is_claim or submission.awaits_revision:
        return
    for revision in only_valid(submission.revision.and_later()).select_related("protocol"):
        for protocol in revision.protocols:
            # A maintainer's move to another protocol waits for its evaluations, so those are not the owner's.
            uses_allowance = protocol == revision.protocol
            only_this = Submission.objects.filter(pk=submission.pk)
            _queue_missing(revision, protocol, only_this, uses_allowance=uses_allowance)
    wake_on_commit()


def queue_revision(revision: Revision) -> int:
    """Queue the gold run and the evaluations that a revision lacks, and return the number of evaluations."""
    gold_runs = revision.gold_runs.filter(protocol=revision.protocol)
    if not gold_runs.exclude(job__state__in=Job.ABANDONED).exists():
        current_gold_run(revision, revision.protocol, _last_invalidation_time())
    wake_on_commit()
    return _queue_missing(revision, revision.protocol, submissions_to_score(revision), uses_allowance=False)


def queue_evaluation(
    submission: Submission,
    gold_run: GoldRun,
    priority: Job.Priority,
    ignore_cache_before: datetime | None,
    *,
    uses_allowance: bool = False,
) -> Evaluation:
    """Create an evaluation against a gold run, with a job that waits for that run to finish.

    The job uses no result that was cached before `ignore_cache_before`.
    """
    revision = gold_run.revision
    protocol = gold_run.protocol
    job = enqueue(
        EVALUATION_TASK,
        f"Submission {submission.pk} ({submission.system.name}) on {revision.benchmark.slug} {revision}",
        list(positions_of(revision)),
        runtime=protocol.rules.runtime,
        owner_id=submission.system.owner_id,
        priority=priority,
        after=gold_run.job,
        ignore_cache_before=ignore_cache_before,
        uses_allowance=uses_allowance,
        chunk_size=_size_of_quick_chunks(submission, revision, protocol),
    )
    return Evaluation.objects.create(
        submission=submission, revision=revision, protocol=protocol, gold_run=gold_run, job=job
    )


def _size_of_quick_chunks(submission: Submission, revision: Revision, protocol: StoredProtocol) -> int | None:
    """Return a large chunk size for answers that are only compared, or None to let the queue choose.

    Claiming and saving a chunk takes as long as comparing hundreds of short answers. A block of answers
    is limited in bytes, so a file of long outputs or many runs still gets small chunks.
    """
    if revision.n <= MAX_CHUNK_SIZE or not protocol.kind.only_compares(protocol.rules):
        return None
    items_in_block = revision.n / max(1, submission.answer_blocks.count())
    size = min(int(_BLOCKS_IN_QUICK_CHUNK * items_in_block), _MAX_QUICK_CHUNK_SIZE) // max(
        1, submission.runs or 1
    )
    return size if size > MAX_CHUNK_SIZE else None


def _last_invalidation_time() -> datetime | None:
    """Return when a gold run or an evaluation was last invalidated. Older cached results are not trusted.

    An invalidated run may have left bad results in a host's cache, which all revisions share.
    """
    times = (
        model.objects.aggregate(last=Max("since"))["last"]
        for model in (GoldRunInvalidation, EvaluationInvalidation)
    )
    return max(filter(None, times), default=None)


def _queue_missing(
    revision: Revision, protocol: StoredProtocol, submissions: QuerySet[Submission], *, uses_allowance: bool
) -> int:
    """Queue an evaluation for each submission that has none here, and return how many were queued."""
    evaluations = revision.evaluations.filter(protocol=protocol).exclude(job__state__in=Job.ABANDONED)
    has_evaluation = Exists(evaluations.filter(submission=OuterRef("pk")))
    unevaluated = with_required_runs(submissions, protocol).filter(~has_evaluation)
    count = unevaluated.count()
    if count == 0:
        return 0
    cache_cutoff = _last_invalidation_time()
    gold_run = current_gold_run(revision, protocol, cache_cutoff)
    for submission in unevaluated.select_related("system").defer("digests").iterator():
        priority = Job.Priority.FRESH if submission.revision_id == revision.pk else Job.Priority.BULK
        queue_evaluation(submission, gold_run, priority, cache_cutoff, uses_allowance=uses_allowance)
    return count
