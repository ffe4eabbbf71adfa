"""Prepares a worker to process a revision's items: the executor, its files, and a record of the host."""

import socket
from collections.abc import Mapping

from msgspec.structs import replace

import paribus
from apps.benchmarks.items.columns import items_at
from apps.benchmarks.judgments import SiteJudgments
from apps.benchmarks.models import Environment, Revision, StoredFile, StoredProtocol
from apps.benchmarks.storage import local_copy
from apps.jobs.models import Chunk, Job
from paribus.benchmark.dataset import Item
from paribus.kinds.registry import executor_of
from paribus.runtime.environment import core_count
from paribus.runtime.host import Host
from paribus.scoring.executor import Executor, ScoringContext


def executor_for(revision: Revision, protocol: StoredProtocol, host: Host, job: Job) -> Executor:
    """Return the executor that scores a revision's items under a protocol on this host."""
    files = {database.name: database.file for database in revision.databases.select_related("file")}
    context = replace(scoring_context(files, host, job), judgments=SiteJudgments(revision.benchmark_id))
    return executor_of(protocol.rules, context)


def scoring_context(data_files: Mapping[str, StoredFile], host: Host, job: Job) -> ScoringContext:
    """Fetch a job's files to this host. The context has no store of judgments."""
    return ScoringContext(
        host,
        {name: local_copy(file) for name, file in data_files.items()},
        cached_since=job.ignore_cache_before.timestamp() if job.ignore_cache_before else 0,
    )


def items_of(revision: Revision, chunk: Chunk) -> dict[int, Item]:
    """Return the items of a chunk, by position."""
    return items_at(revision, chunk.positions)


def current_environment(protocol: StoredProtocol, host: Host) -> Environment:
    """Return the stored description of this host and its software, creating it on first use."""
    environment, _ = Environment.objects.get_or_create(
        host=socket.gethostname(),
        runtime=protocol.rules.runtime,
        paribus_version=paribus.__version__,
        cores=core_count(),
        slots=host.slots.count,
    )
    return environment
