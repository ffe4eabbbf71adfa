"""Gold runs once for a revision and a protocol, and every evaluation is compared with that run."""

from collections.abc import Mapping

from apps.benchmarks.models import GoldResult, GoldRun, Revision
from apps.benchmarks.running import items_at, positions_of, scorer_for, this_environment
from apps.jobs.models import Chunk, Job
from apps.jobs.services import enqueue
from apps.jobs.work import Work
from paribus.load.host import Host

TASK = "gold_run"


def current_gold_run(revision: Revision) -> GoldRun:
    """Queues one if there is none that has succeeded or may yet. The benchmark must be locked."""
    runs = revision.gold_runs.filter(protocol=revision.protocol).exclude(job__state=Job.State.FAILED)
    if run := runs.select_related("job").order_by("id").last():
        return run
    title = f"The gold run of {revision.benchmark.slug} {revision.label}"
    job = enqueue(TASK, title, positions_of(revision), runtime=revision.protocol.rules.runtime)
    return GoldRun.objects.create(revision=revision, protocol=revision.protocol, job=job)


class GoldWork(Work[GoldResult]):
    def __init__(self, chunk: Chunk, host: Host) -> None:
        self._run = run = GoldRun.objects.select_related("revision", "protocol").get(job=chunk.job)
        self._scorer = scorer_for(run.revision, run.protocol, host)
        self._items = items_at(run.revision, chunk.positions)
        self._environment = this_environment(run.protocol, host)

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
