"""Gold runs once for a revision and a protocol, and every evaluation is compared with that run."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from django.db.models import QuerySet

from apps.benchmarks.models import GoldResult, GoldRun, Protocol, Revision
from apps.benchmarks.queries import content_of
from apps.benchmarks.running import items_of, positions_of, scorer_for, this_environment
from apps.benchmarks.validity import valid
from apps.jobs.models import Chunk, Job
from apps.jobs.services import enqueue
from apps.jobs.work import Work
from paribus.baselines import baselines
from paribus.load.host import Host

TASK = "gold_run"


def usable_gold_runs() -> QuerySet[GoldRun]:
    """The valid ones that have succeeded, or may yet."""
    return valid(GoldRun.objects.exclude(job__state__in=Job.ABANDONED))


def current_gold_run(revision: Revision, protocol: Protocol, afresh_since: datetime | None) -> GoldRun:
    """Queues one if none is usable. The benchmark must be locked."""
    runs = usable_gold_runs().filter(revision=revision, protocol=protocol).select_related("job")
    run = runs.order_by("id").last() or queue_gold_run(revision, protocol, afresh_since)
    # So that they are not read again.
    run.revision, run.protocol = revision, protocol
    return run


def queue_gold_run(revision: Revision, protocol: Protocol, afresh_since: datetime | None) -> GoldRun:
    title = f"The gold run of {revision.benchmark.slug} {revision.label}"
    job = enqueue(
        TASK, title, positions_of(revision), runtime=protocol.rules.runtime, afresh_since=afresh_since
    )
    return GoldRun.objects.create(revision=revision, protocol=protocol, job=job)


class GoldWork(Work[GoldResult]):
    def __init__(self, chunk: Chunk, host: Host) -> None:
        self._run = run = GoldRun.objects.select_related("revision", "protocol").get(job=chunk.job)
        self._scorer = scorer_for(run.revision, run.protocol, host, chunk.job)
        self._items = items_of(run.revision, chunk)
        self._environment = this_environment(run.protocol, host)

    def look_ahead(self, positions: Sequence[int]) -> int:
        return self._scorer.expect_gold([self._items[at] for at in positions], one_turn=True)

    def do(self, position: int) -> GoldResult:
        gold = self._scorer.gold(self._items[position])
        return GoldResult(
            run=self._run,
            position=position,
            data=gold.data,
            excerpts=self._scorer.excerpts(gold),
            error=gold.error,
            cpu_seconds=gold.cost.cpu_seconds,
        )

    def save(self, results: Mapping[int, GoldResult]) -> None:
        self._run.environments.add(self._environment)
        GoldResult.objects.bulk_create(results.values())

    def conclude(self) -> Sequence[int]:
        found = baselines(content_of(self._run.revision).items, self._run.protocol.rules)
        GoldRun.objects.filter(pk=self._run.pk).update(baselines=found)
        return ()
