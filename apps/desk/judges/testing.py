"""Testing a judge's model with one request. A worker sends it, since only workers have its settings."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field

from django.db import transaction
from django.db.models import QuerySet

from apps.accounts.models import User
from apps.audit.services import record_action
from apps.benchmarks.items.datasets import dataset_of
from apps.benchmarks.models import Revision, StoredProtocol
from apps.benchmarks.services import lock_benchmark
from apps.desk.judges.services import judge_of
from apps.desk.models import JudgeTest
from apps.jobs.models import Chunk, Job
from apps.jobs.services import enqueue, wake_on_commit
from apps.jobs.work import Work
from apps.web.errors import NotFound
from paribus.benchmark.dataset import Item
from paribus.errors import Refusal, quoted
from paribus.kinds.judged import endpoint
from paribus.kinds.judged.failures import NoJudgment
from paribus.runtime.host import Host
from paribus.text import sanitize_lines
from paribus.values import to_text

JUDGE_TEST_TASK = "judge test"


@dataclass(frozen=True)
class JudgeTestOutcome:
    """What a test request gave: labels, or else the kind of failure with its cause."""

    seconds: float
    labels: Mapping[str, str] = field(default_factory=dict)
    reasoning: str = ""
    full_credit: bool = False
    prompt_tokens: int = 0
    dropped_temperature: bool = False
    failure_kind: str = ""
    cause: str = ""
    message: str = ""
    retry_after: float | None = None


@transaction.atomic
def begin_judge_test(user: User, revision: Revision, protocol: StoredProtocol) -> JudgeTest:
    """Queue a test on the revision's longest item, or return the test that is already waiting."""
    judge = judge_of(protocol)
    if "model" not in judge:
        raise Refusal("This judge is a table of labels, so it has no model to test.")
    benchmark = lock_benchmark(revision.benchmark)
    if unfinished := _tests_of(revision, protocol).filter(job__state__in=Job.UNFINISHED).first():
        return unfinished
    job = enqueue(
        JUDGE_TEST_TASK,
        f"A test of the judge of {revision}",
        [0],
        runtime=protocol.rules.runtime,
        owner_id=user.pk,
        priority=Job.Priority.FRESH,
    )
    wake_on_commit()
    longest = max(dataset_of(revision).items, key=_request_length)
    record_action(user, benchmark.slug, "judge test", f"Tested the judge {quoted(judge['name'])}.")
    item = revision.items.get(position=longest.position)
    return JudgeTest.objects.create(item=item, protocol=protocol, job=job)


def _request_length(item: Item) -> int:
    # Gold is sent twice: as gold, and as the answer.
    return len(json.dumps([item.prompt, item.gold, item.gold], ensure_ascii=False))


def _tests_of(revision: Revision, protocol: StoredProtocol) -> QuerySet[JudgeTest]:
    return JudgeTest.objects.filter(item__revision=revision, protocol=protocol).select_related("job")


def latest_judge_test(revision: Revision, protocol: StoredProtocol) -> JudgeTest | None:
    return _tests_of(revision, protocol).last()


def find_judge_test(number: int) -> JudgeTest:
    """Return the test with this number. The caller must check that the viewer maintains its benchmark."""
    test = JudgeTest.objects.select_related("job", "item__revision__benchmark").filter(pk=number).first()
    if test is None:
        raise NotFound(f"There is no test {number} of a judge.")
    return test


class JudgeTestWork(Work[JudgeTestOutcome]):
    """A worker's part in a test. The request is sent once, and its failure is an outcome like any other."""

    def __init__(self, chunk: Chunk, host: Host) -> None:
        self._test = JudgeTest.objects.select_related("item", "protocol").get(job=chunk.job)

    def do_batch(self, positions: Sequence[int]) -> Iterator[JudgeTestOutcome]:
        return (self._send_request() for _ in positions)

    def save(self, results: Mapping[int, JudgeTestOutcome]) -> None:
        JudgeTest.objects.filter(pk=self._test.pk).update(outcome=asdict(results[0]))

    def _send_request(self) -> JudgeTestOutcome:
        judge = judge_of(self._test.protocol)
        item = self._test.item.content()
        start = time.monotonic()
        try:
            exchange = endpoint.ask_once(judge, item, to_text(item.gold))
        except NoJudgment as error:
            return JudgeTestOutcome(
                seconds=time.monotonic() - start,
                failure_kind=error.failure.kind.value,
                cause=error.failure.cause,
                message=error.failure.message,
                retry_after=error.retry_after,
            )
        labels = exchange.judgment.labels
        return JudgeTestOutcome(
            seconds=time.monotonic() - start,
            labels=labels,
            reasoning=sanitize_lines(exchange.judgment.reasoning),
            full_credit=all(judge["labels"][label] == 1 for label in labels.values()),
            prompt_tokens=exchange.prompt_tokens,
            dropped_temperature=exchange.dropped_temperature,
        )
