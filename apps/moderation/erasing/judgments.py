"""Erasing a judge's reasoning about removed answers, which may quote them.

The labels stay, under their hashes. Sending an answer again therefore gets no second opinion.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from apps.audit.models import AuditEntry
from apps.benchmarks.models import Benchmark, StoredJudgment
from apps.benchmarks.models.judgments import JudgmentCorrection, StoredJudgeFailure
from apps.jobs.models import Job
from apps.moderation.erasing.append_only import ERASED, overwrite
from apps.moderation.models import UnjudgedRemovedAnswer
from apps.submissions.evaluating.judged_answers import judged_answers
from apps.submissions.models import Evaluation, Submission
from paribus.errors import ScorerFailure

_KEYS_AT_ONCE = 500


def erase_reasoning(benchmark: Benchmark, submissions: Sequence[Submission]) -> None:
    """Erase the reasoning about each answer that only these submissions give. They must still have it."""
    evaluations = Evaluation.objects.filter(revision__benchmark=benchmark).select_related(
        "submission", "revision__benchmark", "protocol", "job"
    )
    keys: set[str] = set()
    unjudged_keys: set[str] = set()
    for evaluation in evaluations.filter(submission__in=submissions):
        judged = _judged_by_key(evaluation)
        keys |= judged.keys()
        if evaluation.job.state != Job.State.DONE:
            unjudged_keys |= {key for key, is_judged in judged.items() if not is_judged}
    others = evaluations.filter(submission__removed_at=None).exclude(submission__in=submissions)
    for evaluation in others.iterator(100):
        if not keys:
            return
        keys -= _judged_by_key(evaluation).keys()

    UnjudgedRemovedAnswer.objects.bulk_create(
        [UnjudgedRemovedAnswer(benchmark=benchmark, key=key) for key in keys & unjudged_keys],
        batch_size=_KEYS_AT_ONCE,
        ignore_conflicts=True,
    )
    remaining_keys = iter(keys)
    while batch := list(islice(remaining_keys, _KEYS_AT_ONCE)):
        judgments = benchmark.judgments.filter(key__in=batch)
        corrections = JudgmentCorrection.objects.filter(judgment__in=judgments)
        for reasoning in {str(correction.reasoning) for correction in corrections}:
            _erase_reason_of_correction(benchmark, reasoning)
        overwrite(corrections, reasoning="")
        overwrite(judgments, reasoning="")
        benchmark.judge_failures.filter(key__in=batch).delete()


def drop_late_reasoning(instance: StoredJudgment, **_: Any) -> None:
    """Keep the reasoning out of a judgment that arrives after its answer was removed.

    A worker stores a judge's reply even if its job has been stopped, so that no call is paid for twice.
    """
    if _is_of_removed_answer(instance):
        instance.reasoning = ""


def drop_late_message(instance: StoredJudgeFailure, **_: Any) -> None:
    """Keep a service's own words out of a failure that arrives after its answer was removed."""
    if _is_of_removed_answer(instance):
        instance.message = ""


def _is_of_removed_answer(reply: StoredJudgment | StoredJudgeFailure) -> bool:
    return UnjudgedRemovedAnswer.objects.filter(benchmark=reply.benchmark_id, key=reply.key).exists()


def _judged_by_key(evaluation: Evaluation) -> dict[str, bool]:
    """Return whether each of an evaluation's answers has a judgment, by the judgment's key."""
    # Outputs that a protocol cannot read were never sent to its judge.
    with suppress(ScorerFailure):
        answers = judged_answers(evaluation.revision, evaluation.protocol, [evaluation.submission])
        return {key: answer.judgment is not None for key, answer in answers.items()}
    return {}


def _erase_reason_of_correction(benchmark: Benchmark, reasoning: str) -> None:
    """Erase a maintainer's reason for a corrected label from the log and from the rescoring that followed."""
    _, _, reason = reasoning.partition(": ")
    if not reason:
        return
    entries = AuditEntry.objects.filter(benchmark=benchmark.slug, visibility=AuditEntry.Visibility.GOLD)
    overwrite(entries.filter(action__in=("correction", "revalidate"), reason=reason), reason=ERASED)
    benchmark.revalidations.filter(key__startswith="correction ", reason=reason).update(reason=ERASED)
