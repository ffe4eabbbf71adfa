"""A worker's part in an evaluation: scoring a chunk of answers, and storing the figures after the last."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from django.utils import timezone
from msgspec import to_builtins
from msgspec.structs import replace

from apps.benchmarks.access import ANONYMOUS
from apps.benchmarks.execution import current_environment, executor_for, items_of
from apps.benchmarks.gold import gold_outputs
from apps.benchmarks.gold_access import gold_access
from apps.benchmarks.items.datasets import dataset_of
from apps.jobs.models import Chunk
from apps.jobs.work import Work
from apps.submissions.answers import answers_at, logged_verdicts_at
from apps.submissions.evaluating.outcomes import pack_outcomes
from apps.submissions.evaluating.results import results_of, save_results
from apps.submissions.models import Evaluation
from apps.submissions.queries import positions_unchanged_since
from paribus.benchmark.pairing import changed_positions
from paribus.kinds.registry import repairs_of
from paribus.metrics.breakdown import breakdown_of
from paribus.metrics.registry import ranking_metric
from paribus.metrics.scored_items import ScoredItems
from paribus.predictions.format_hints import cost_warnings, find_wrong_forms, with_repair_gains
from paribus.predictions.log_check import LogDifference, compare_with_log
from paribus.runtime.host import Host
from paribus.scoring.executor import ScoringTask
from paribus.scoring.results import GoldOutput, Result
from paribus.scoring.runs import each_run, unwrap_runs


class EvaluationWork(Work[Result]):
    """Scores one chunk of an evaluation's answers. The queue's worker calls its methods."""

    def __init__(self, chunk: Chunk, host: Host) -> None:
        evaluations = Evaluation.objects.select_related("submission", "revision", "protocol", "gold_run")
        evaluation = evaluations.get(job=chunk.job)
        self._evaluation = evaluation
        self._is_retry = chunk.is_quiet_retry
        self._executor = executor_for(evaluation.revision, evaluation.protocol, host, chunk.job)
        self._repairs = repairs_of(evaluation.protocol.rules)
        self._environment = current_environment(evaluation.protocol, host)
        self._tasks = _scoring_tasks(evaluation, chunk)

    def do_batch(self, positions: Sequence[int]) -> Iterator[Result]:
        """Score the answers at these positions, and yield their results in the same order."""
        tasks = [
            replace(self._tasks[position], checkpoint=self.checkpoints.at(position)) for position in positions
        ]
        if self._is_retry:
            return map(self._retry, tasks)
        results = self._executor.score_batch(tasks, explain=True, single_batch=True)
        return map(self._with_repair_gains, tasks, results)

    def save(self, results: Mapping[int, Result]) -> None:
        """Store results, and record this host's part in the evaluation."""
        host_share, _ = self._evaluation.hosts.get_or_create(environment=self._environment)
        if not self._is_retry:
            host_share.items += len(results)
        host_share.peak_load = max(host_share.peak_load, os.getloadavg()[0])
        host_share.save()
        save_results(self._evaluation, results)

    def conclude(self) -> Sequence[int]:
        """Return the positions that need a retry or, if none does, store the evaluation's figures."""
        evaluation = self._evaluation
        results = results_of(evaluation.pk)
        if positions := self._executor.positions_to_retry(results):
            return positions
        items = dataset_of(evaluation.revision).items
        _set_figures(evaluation, ScoredItems(items, results, evaluation.protocol.rules))
        evaluation.warnings = [
            *cost_warnings(self._repairs, results),
            *self._executor.result_warnings(items, results),
        ]
        if difference := _difference_from_log(evaluation, results):
            evaluation.log_difference = difference.totals
            evaluation.warnings.insert(0, difference.warning)
        evaluation.scored_at = timezone.now()
        evaluation.save()
        return ()

    def _retry(self, task: ScoringTask) -> Result:
        """Run alone each of an answer's runs that timed out beside other work, and nothing else."""
        position = task.item.position
        earlier = results_of(self._evaluation.pk, [position])[position]
        result = self._executor.retry(task, earlier, explain=True)
        if result.is_correct:
            return result
        return replace(result, repair_gains=self._gains_after_retry(task, earlier, result))

    def _gains_after_retry(self, task: ScoringTask, earlier: Result, result: Result) -> dict[str, float]:
        """Return the earlier repair gains, less the share of each repaired run that needs no repair now."""
        position = task.item.position
        answers = each_run(task.answer)
        run_pairs = zip(earlier.runs or [earlier], result.runs or [result], strict=True)
        now_correct = [
            index
            for index, (before, after) in enumerate(run_pairs)
            if after.is_correct and not before.is_correct
        ]
        gains = dict(earlier.repair_gains)
        for repair, repaired in find_wrong_forms(self._repairs, {position: task.answer}):
            repaired_answers = each_run(repaired[position])
            count = sum(repaired_answers[index] != answers[index] for index in now_correct)
            gains[repair.fault] = gains.get(repair.fault, 0) - count / len(answers)
        return gains

    def _with_repair_gains(self, task: ScoringTask, result: Result) -> Result:
        """Add to a result what its answer would gain if a format error, such as a code fence, were fixed."""
        if result.is_correct:
            return result
        position = task.item.position

        def score_repaired(repaired: Mapping[int, Any]) -> dict[int, Result]:
            return {position: self._executor.score(replace(task, answer=repaired[position]))}

        results = with_repair_gains(
            self._repairs, {position: task.answer}, {position: result}, score_repaired
        )
        return results[position]


def _scoring_tasks(evaluation: Evaluation, chunk: Chunk) -> dict[int, ScoringTask]:
    """Load each of a chunk's items with its answer and its gold output, by position."""
    items = items_of(evaluation.revision, chunk)
    answers = answers_at(evaluation.submission, evaluation.revision, evaluation.protocol, chunk.positions)
    if not evaluation.protocol.kind.runs_gold:
        no_output = GoldOutput()
        return {
            position: ScoringTask(item, answers.get(position), no_output) for position, item in items.items()
        }
    return {
        position: ScoringTask(items[position], answers.get(position), gold)
        for position, gold in gold_outputs(evaluation.gold_run, chunk.span).items()
    }


def _set_figures(evaluation: Evaluation, scored: ScoredItems) -> None:
    """Work out once all that boards and pages need, so that they need not read each item's result."""
    evaluation.summary = to_builtins(scored.summary(with_intervals=True))
    evaluation.unchanged = evaluation.summary
    unchanged_positions = positions_unchanged_since(evaluation.submission.revision_id, evaluation.revision)
    if unchanged_positions is None:
        unchanged_positions = {item.position for item in scored.items}
    else:
        evaluation.unchanged = to_builtins(
            scored.rankable_subset(unchanged_positions).summary(with_intervals=True)
        )
    evaluation.slices = [to_builtins(summary) for summary in scored.slices(with_intervals=True)]
    evaluation.breakdown = breakdown_of(scored)
    metric = ranking_metric(scored.protocol)
    evaluation.statistics = scored.statistics(metric).to_bytes()
    evaluation.resampled = scored.measure(metric).resamples_to_store()
    evaluation.outcomes = pack_outcomes(scored.results)
    evaluation.verdicts = scored.verdict_counts()
    answers = answers_at(evaluation.submission, evaluation.revision, evaluation.protocol, unchanged_positions)
    complete = [answer for answer in answers.values() if None not in (unwrap_runs(answer) or ())]
    evaluation.absent = len(unchanged_positions) - len(complete)
    evaluation.unconfirmed_timeouts = sum(result.is_unconfirmed_timeout for result in scored.results)


def _difference_from_log(evaluation: Evaluation, results: Mapping[int, Result]) -> LogDifference | None:
    """Compare our verdicts with those in the uploaded file, and return the difference if it is notable."""
    logged_verdicts = logged_verdicts_at(evaluation.submission, evaluation.revision, results)
    made_for = evaluation.submission.revision
    if not (logged_verdicts and made_for):
        return None
    dataset = dataset_of(evaluation.revision)
    changed = () if made_for == evaluation.revision else changed_positions(dataset_of(made_for), dataset)
    gold_is_hidden = not gold_access(ANONYMOUS, evaluation.revision.benchmark).sees_gold
    return compare_with_log(
        dataset.items, logged_verdicts, results, evaluation.protocol.rules, changed, by_totals=gold_is_hidden
    )
