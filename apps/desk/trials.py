"""Trials: running a proposed gold for one item against every stored answer to that item.

A trial shows a maintainer which verdicts a correction would change. It changes no score.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from django.db import transaction
from django.db.models import F, Q, QuerySet
from msgspec.structs import replace

from apps.accounts.access import Actor
from apps.audit.services import Visibility, record_action
from apps.benchmarks.execution import executor_for
from apps.benchmarks.models import Revision
from apps.defects.models import Defect
from apps.defects.queries import Ledger
from apps.desk.models import Trial, TrialResult
from apps.jobs.models import Chunk, Job
from apps.jobs.services import enqueue, wake_on_commit
from apps.jobs.work import Work
from apps.submissions.answers import answers_at
from apps.submissions.evaluating.results import results_of
from apps.submissions.models import Evaluation
from apps.submissions.queries import positions_unchanged_since, shown_evaluations
from apps.web.errors import NotFound
from paribus.benchmark.dataset import Item
from paribus.benchmark.gold_checks import GoldWarning
from paribus.benchmark.hashing import digest
from paribus.errors import (
    MissingJudgment,
    Refusal,
    ScorerFailure,
    field_refusal,
    in_field,
    quoted,
    quoted_list,
)
from paribus.kinds.judged.failures import LABEL_ADVICE
from paribus.metrics.scored_items import ScoredItems
from paribus.runtime.host import Host
from paribus.scoring.executor import ScoringTask
from paribus.scoring.results import Excerpt, GoldOutput, Result, Verdict

TRIAL_TASK = "trial"


@transaction.atomic
def begin_trial(actor: Actor, defect: Defect, revision: Revision, name: str, gold_text: str) -> Trial:
    """Queue a trial of the proposed gold for the defect's item that has this name."""
    if name not in defect.names:
        raise Refusal(
            f"{quoted(name)} is not an item of this defect, which has {quoted_list(defect.names) or 'none'}."
        )
    item = revision.items.filter(position__in=Ledger(revision).positions(defect, name)).first()
    if item is None:
        raise field_refusal("name", f"{revision} has no item {quoted(name)}.")
    protocol = revision.protocol
    with in_field("gold"):
        gold = protocol.item_format.parse_gold(gold_text, item.content())
    evaluation_ids = _evaluations_that_saw(revision, item.position)
    job = enqueue(
        TRIAL_TASK,
        f"A trial of gold for defect {defect.pk}",
        list(range(1 + len(evaluation_ids))),
        runtime=protocol.rules.runtime,
        owner_id=actor.pk if actor else None,
        priority=Job.Priority.FRESH,
    )
    wake_on_commit()
    trial = Trial.objects.create(
        defect=defect,
        actor=actor,
        item=item,
        protocol=protocol,
        gold=gold,
        evaluation_ids=evaluation_ids,
        job=job,
    )
    summary = f"Tried another gold for item {item.name} of {revision}."
    record_action(
        actor,
        defect.benchmark.slug,
        "trial",
        summary,
        link=defect.get_absolute_url(),
        visibility=Visibility.GOLD,
    )
    return trial


def _evaluations_that_saw(revision: Revision, position: int) -> list[int]:
    """Return the ids of the shown evaluations whose system was given the prompt at this position.

    The answer of a system that was given another prompt says nothing about the proposed gold.
    """
    revisions_with_prompt = []
    for earlier in revision.and_earlier():
        unchanged = positions_unchanged_since(earlier.pk, revision)
        if unchanged is None or position in unchanged:
            revisions_with_prompt.append(earlier)
    evaluations = shown_evaluations(revision).filter(submission__revision__in=revisions_with_prompt)
    return list(evaluations.order_by("id").values_list("id", flat=True))


def find_trial(number: int) -> Trial:
    """Return the trial with this number. The caller must check that the viewer maintains its benchmark."""
    trial = (
        Trial.objects.select_related("job", "item__revision__benchmark", "defect").filter(pk=number).first()
    )
    if trial is None:
        raise NotFound(f"There is no trial {number}.")
    return trial


def proposed_item(trial: Trial) -> Item:
    """Return the trial's item with the proposed gold."""
    item = replace(trial.item.content(), gold=trial.gold)
    if trial.protocol.rules.judge:
        # Judgments are stored by gold's hash, and the proposed gold must not share those of the old.
        return replace(item, given_gold_hash=digest("gold", trial.gold))
    return item


def changed_results(trial: Trial) -> QuerySet[TrialResult]:
    """Return the trial's results whose verdict or score differs under the proposed gold."""
    has_other_score = Q(score_after__lt=F("score_before")) | Q(score_after__gt=F("score_before"))
    return (
        trial.results.filter(~Q(before=F("after")) | has_other_score)
        .select_related("evaluation__submission__system__owner")
        .order_by("id")
    )


def count_verdict_changes(trial: Trial) -> dict[str, int]:
    """Count the answers that were tried, and those that would become or stop being correct."""
    results = trial.results
    return {
        "answers": results.count(),
        "gained": results.filter(after=Verdict.CORRECT).exclude(before=Verdict.CORRECT).count(),
        "lost": results.filter(before=Verdict.CORRECT).exclude(after=Verdict.CORRECT).count(),
    }


def run_record(trial: Trial) -> str:
    """Describe the trial, as evidence that a defect was reproduced (audit level L3).

    The text is public, so it gives no counts of answers: some of them may be private.
    """
    revision = trial.item.revision
    return (
        f"Trial {trial.pk} ran the proposed gold of item {trial.item.name} against the stored answers, "
        f"on {revision} ({revision.fingerprint[:12]}) under the protocol {trial.protocol_id[:12]}, at "
        f"{trial.job.finished_at:%Y-%m-%d %H:%M} UTC."
    )


class _GoldCheck(NamedTuple):
    warnings: list[GoldWarning]
    excerpts: list[Excerpt]


class TrialWork(Work[_GoldCheck | TrialResult]):
    """A worker's part in a trial. Step 0 checks the proposed gold, and each later step scores one answer."""

    def __init__(self, chunk: Chunk, host: Host) -> None:
        trial = Trial.objects.select_related("item__revision", "protocol").get(job=chunk.job)
        self._trial = trial
        self._executor = executor_for(trial.item.revision, trial.protocol, host, chunk.job)
        self._item = proposed_item(trial)
        self._steps: list[Callable[[], _GoldCheck | TrialResult]] = [self._check_gold]
        for step, evaluation_id in enumerate(trial.evaluation_ids, start=1):
            self._steps.append(partial(self._score_answer, step, evaluation_id))

    def do_batch(self, positions: Sequence[int]) -> Iterator[_GoldCheck | TrialResult]:
        try:
            yield from (self._steps[position]() for position in positions)
        except MissingJudgment as error:
            # Nobody can label an answer for proposed gold, so there is nothing to wait for.
            raise ScorerFailure(error.cause.removesuffix(LABEL_ADVICE).strip()) from None

    def save(self, results: Mapping[int, _GoldCheck | TrialResult]) -> None:
        for result in results.values():
            if isinstance(result, _GoldCheck):
                Trial.objects.filter(pk=self._trial.pk).update(
                    findings=result.warnings, excerpts=result.excerpts
                )
        TrialResult.objects.bulk_create(
            result for result in results.values() if isinstance(result, TrialResult)
        )

    @cached_property
    def _gold(self) -> GoldOutput:
        return self._executor.run_gold(self._item)

    def _check_gold(self) -> _GoldCheck:
        return _GoldCheck(self._executor.check_gold(self._item), self._executor.gold_excerpts(self._gold))

    def _score_answer(self, step: int, evaluation_id: int) -> TrialResult:
        position = self._item.position
        evaluation = Evaluation.objects.select_related("submission").get(pk=evaluation_id)
        trial = self._trial
        answers = answers_at(evaluation.submission, trial.item.revision, trial.protocol, [position])
        before = results_of(evaluation_id, [position])[position]
        task = ScoringTask(self._item, answers.get(position), self._gold, self.checkpoints.at(step))
        after = self._executor.explain(task)
        return TrialResult(
            trial=trial,
            evaluation=evaluation,
            before=before.verdict,
            after=after.verdict,
            score_before=self._score_on(trial.item.content(), before),
            score_after=self._score_on(self._item, after),
        )

    def _score_on(self, item: Item, result: Result) -> float | None:
        """Return the ranking metric on one item, if its result is neither right nor wrong."""
        if result.verdict is not Verdict.SCORED:
            return None
        rules = self._trial.protocol.rules
        return ScoredItems([item], {item.position: result}, rules).summary().metrics.get(rules.primary_metric)
