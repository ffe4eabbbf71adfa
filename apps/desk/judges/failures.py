"""The answers on which a judge's model gave no judgment: listing them, and letting it be asked again."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from django.db import transaction

from apps.accounts.access import Actor
from apps.audit.services import record_action
from apps.benchmarks.models import Benchmark
from apps.benchmarks.models.judgments import StoredJudgeFailure
from apps.jobs.services import wake_on_commit
from apps.submissions.evaluating.judged_answers import JudgedAnswer
from paribus.errors import counted


class FailedAnswer(NamedTuple):
    """An answer that has no label, with the failure of the last request about it."""

    key: str
    answer: JudgedAnswer
    failure: StoredJudgeFailure

    @property
    def needs_label(self) -> bool:
        return self.failure.content().needs_label


def failed_answers(benchmark: Benchmark, answers: Mapping[str, JudgedAnswer]) -> list[FailedAnswer]:
    """Return those of the answers that have a failure and no label, with the newest failure first."""
    return [
        FailedAnswer(failure.key, answers[failure.key], failure)
        for failure in StoredJudgeFailure.objects.filter(benchmark=benchmark).order_by("-at")
        if failure.key in answers and answers[failure.key].judgment is None
    ]


@transaction.atomic
def ask_again(actor: Actor, benchmark: Benchmark, failed: Sequence[FailedAnswer]) -> str:
    """Forget the failures that keep the model from being asked about these answers, and return a summary."""
    held_back = [answer.failure for answer in failed if answer.needs_label]
    for failure in held_back:
        failure.delete()
    summary = f"The judge will be asked again about {counted(len(held_back), 'answer')}."
    if held_back:
        record_action(actor, benchmark.slug, "judgments", summary)
        wake_on_commit()
    return summary
