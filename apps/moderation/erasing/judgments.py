"""Erasing a judge's reasoning about removed answers, which may quote them.

The labels stay, under their hashes. Sending an answer again therefore gets no second opinion.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from django.db.models import QuerySet

from apps.audit.models import AuditEntry
from apps.benchmarks.models import Benchmark, StoredJudgment
from apps.benchmarks.models.judgments import JudgmentCorrection, StoredJudgeFailure
from apps.desk.models import Trial
from apps.desk.trials import proposed_item
from apps.jobs.models import Job
from apps.moderation.erasing.append_only import ERASED, overwrite
from apps.moderation.models import UnjudgedRemovedAnswer
from apps.submissions.answers import answers_at
from apps.submissions.evaluating.judged_answers import judged_answers
from apps.submissions.models import Evaluation, Submission
from paribus.errors import ScorerFailure
from paribus.kinds.judged.scorer import needs_judgment
from paribus.scoring.judgments import judgment_key
from paribus.scoring.runs import each_run

_KEYS_AT_ONCE = 500


def erase_reasoning(benchmark: Benchmark, submissions: Sequence[Submission]) -> None:
    """Erase the reasoning about each answer that only these submissions give. They must still have it."""
    evaluations = _evaluations_on(benchmark)
    judged_trials = _judged_trials_on(benchmark)
    requests = [
        request
        for evaluation in evaluations.filter(submission__in=submissions)
        for request in _requests_about(evaluation, judged_trials)
    ]
    _erase_unshared(benchmark, requests, evaluations.exclude(submission__in=submissions), judged_trials)


def erase_reasoning_of_trials(benchmark: Benchmark, trials: Sequence[Trial]) -> None:
    """Erase the reasoning that only these trials asked for. Once they are deleted, nothing could find it."""
    evaluations = _evaluations_on(benchmark)
    requests: list[tuple[str, bool]] = []
    for trial in trials:
        if not trial.protocol.rules.judge:
            continue
        for evaluation in evaluations.filter(pk__in=trial.evaluation_ids, submission__removed_at=None):
            with suppress(ScorerFailure):
                keys = _keys_in_trial(trial, evaluation.submission)
                requests += [(key, trial.job.state != Job.State.DONE) for key in keys]
    if requests:
        other_trials = [trial for trial in _judged_trials_on(benchmark) if trial not in trials]
        _erase_unshared(benchmark, requests, evaluations, other_trials)


def _evaluations_on(benchmark: Benchmark) -> QuerySet[Evaluation]:
    evaluations = Evaluation.objects.filter(revision__benchmark=benchmark)
    return evaluations.select_related("submission", "revision__benchmark", "protocol", "job")


def _judged_trials_on(benchmark: Benchmark) -> list[Trial]:
    trials = Trial.objects.filter(defect__benchmark=benchmark).select_related(
        "item__revision", "protocol", "job"
    )
    return [trial for trial in trials if trial.protocol.rules.judge]


def _erase_unshared(
    benchmark: Benchmark,
    requests: Sequence[tuple[str, bool]],
    other_evaluations: QuerySet[Evaluation],
    other_trials: Sequence[Trial],
) -> None:
    """Erase the replies to these requests, except those that the other evaluations and trials also make."""
    keys = {key for key, _ in requests}
    unjudged_keys = {key for key, may_be_under_way in requests if may_be_under_way}
    for evaluation in other_evaluations.filter(submission__removed_at=None).iterator(100):
        if not keys:
            return
        keys -= {key for key, _ in _requests_about(evaluation, other_trials)}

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


def _requests_about(evaluation: Evaluation, trials: Sequence[Trial]) -> Iterator[tuple[str, bool]]:
    """Yield the judgment key of each of an evaluation's answers, and whether a reply may still arrive.

    A trial asks about the same answer with other gold, and so under another key.
    """
    submission = evaluation.submission
    # Outputs that a protocol cannot read were never sent to its judge.
    with suppress(ScorerFailure):
        for key, answer in judged_answers(evaluation.revision, evaluation.protocol, [submission]).items():
            yield key, answer.judgment is None and evaluation.job.state != Job.State.DONE
        for trial in trials:
            if evaluation.pk in trial.evaluation_ids:
                for key in _keys_in_trial(trial, submission):
                    yield key, trial.job.state != Job.State.DONE


def _keys_in_trial(trial: Trial, submission: Submission) -> list[str]:
    item = proposed_item(trial)
    answers = answers_at(submission, trial.item.revision, trial.protocol, [item.position])
    rules = trial.protocol.rules
    return [
        judgment_key(rules.judge or {}, item, answer)
        for answer in each_run(answers.get(item.position))
        if needs_judgment(rules, answer)
    ]


def _erase_reason_of_correction(benchmark: Benchmark, reasoning: str) -> None:
    """Erase a maintainer's reason for a corrected label from the log and from the rescoring that followed."""
    _, _, reason = reasoning.partition(": ")
    if not reason:
        return
    entries = AuditEntry.objects.filter(benchmark=benchmark.slug, visibility=AuditEntry.Visibility.GOLD)
    overwrite(entries.filter(action__in=("correction", "revalidate"), reason=reason), reason=ERASED)
    benchmark.revalidations.filter(key__startswith="correction ", reason=reason).update(reason=ERASED)
