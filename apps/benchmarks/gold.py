"""Queues and processes gold runs.

A gold run works out the reference result of every item, once for a revision and a protocol.
Every evaluation compares its answers with those results.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from django.db.models import QuerySet

from apps.benchmarks.execution import current_environment, executor_for, items_of
from apps.benchmarks.items.columns import positions_of
from apps.benchmarks.items.datasets import dataset_of
from apps.benchmarks.models import GoldData, GoldResult, GoldRun, Revision, StoredProtocol
from apps.benchmarks.validity import only_valid
from apps.jobs.models import Chunk, Job
from apps.jobs.services import enqueue
from apps.jobs.work import Work
from paribus.benchmark.dataset import Item
from paribus.benchmark.protocol import Protocol
from paribus.metrics.baselines import baseline_scores
from paribus.runtime.host import Host
from paribus.scoring.results import GoldOutput

GOLD_RUN_TASK = "gold_run"


def usable_gold_runs() -> QuerySet[GoldRun]:
    """Return the gold runs that are not invalidated, and have succeeded or still may."""
    return only_valid(GoldRun.objects.exclude(job__state__in=Job.ABANDONED))


def current_gold_run(
    revision: Revision, protocol: StoredProtocol, ignore_cache_before: datetime | None
) -> GoldRun:
    """Return the newest usable gold run, after queueing one if there is none. Lock the benchmark first."""
    runs = usable_gold_runs().filter(revision=revision, protocol=protocol).select_related("job")
    run = runs.order_by("id").last()
    if run is None:
        run = queue_gold_run(revision, protocol, ignore_cache_before)
    # Setting these saves the caller two queries.
    run.revision = revision
    run.protocol = protocol
    return run


def queue_gold_run(
    revision: Revision, protocol: StoredProtocol, ignore_cache_before: datetime | None
) -> GoldRun:
    """Create a gold run and its job. The job uses no result that was cached before `ignore_cache_before`."""
    title = f"The gold run of {revision.benchmark.slug} {revision.label}"
    positions = positions_of(revision)
    # With nothing to run, one step is enough to record the host.
    steps = positions if protocol.kind.runs_gold else positions[:1]
    job = enqueue(
        GOLD_RUN_TASK,
        title,
        list(steps),
        runtime=protocol.rules.runtime,
        ignore_cache_before=ignore_cache_before,
    )
    return GoldRun.objects.create(revision=revision, protocol=protocol, job=job)


def store_baselines(revision: Revision, protocol: Protocol, items: Sequence[Item]) -> None:
    """Work out the baselines of a revision's unfinished gold runs under a protocol, given its items."""
    runs = revision.gold_runs.filter(protocol=protocol.hash).exclude(job__state=Job.State.DONE)
    if runs.exists():
        runs.update(baselines=baseline_scores(items, protocol))


def gold_outputs(run: GoldRun, span: tuple[int, int]) -> dict[int, GoldOutput]:
    """Return what a gold run found for the items from one position to another, by position."""
    results = run.results.filter(position__range=span).select_related("output").defer("excerpts")
    return {
        result.position: GoldOutput(result.output.unpack() if result.output else b"", result.error)
        for result in results
    }


class GoldWork(Work[GoldResult]):
    """Runs the gold of one chunk's items. When the job ends, it stores any baselines that it lacks."""

    def __init__(self, chunk: Chunk, host: Host) -> None:
        self._run = GoldRun.objects.select_related("revision", "protocol").get(job=chunk.job)
        self._executor = executor_for(self._run.revision, self._run.protocol, host, chunk.job)
        self._items = items_of(self._run.revision, chunk)
        self._environment = current_environment(self._run.protocol, host)

    def do_batch(self, positions: Sequence[int]) -> Iterator[GoldResult]:
        items = [self._items[position] for position in positions]
        if self._run.protocol.kind.runs_own_code:
            # A scorer or a formula that cannot work fails here, before any board has switched to it.
            items = items[:1]
            self._executor.check_gold(items[0])
        outputs = self._executor.run_gold_batch(items, single_batch=True)
        return map(self._as_row, positions, outputs)

    def save(self, results: Mapping[int, GoldResult]) -> None:
        self._run.environments.add(self._environment)
        outputs = {result.output.sha256: result.output for result in results.values() if result.output}
        # Inserting in one order keeps two workers that found the same rows from waiting for each other.
        GoldData.objects.bulk_create([outputs[sha256] for sha256 in sorted(outputs)], ignore_conflicts=True)
        GoldResult.objects.bulk_create(results.values())

    def conclude(self) -> Sequence[int]:
        if not self._run.baselines:
            store_baselines(
                self._run.revision, self._run.protocol.rules, dataset_of(self._run.revision).items
            )
        return ()

    def _as_row(self, position: int, gold: GoldOutput) -> GoldResult:
        return GoldResult(
            run=self._run,
            position=position,
            output=GoldData.pack(gold.data) if gold.data else None,
            excerpts=self._executor.gold_excerpts(gold),
            error=gold.error,
            cpu_seconds=gold.cost.cpu_seconds,
        )
