"""What any work on a revision's items needs from the host that it runs on."""

import socket
from collections.abc import Mapping

import paribus
from apps.benchmarks.judgments import SiteJudgments
from apps.benchmarks.models import Environment, Protocol, Revision, StoredFile
from apps.benchmarks.storage import local_copy
from apps.jobs.models import Chunk, Job
from paribus.home import cores
from paribus.kinds.base import Means, Scorer
from paribus.load.host import Host
from paribus.revisions import Item


def scorer_for(revision: Revision, protocol: Protocol, host: Host, job: Job) -> Scorer:
    databases = {each.name: each.file for each in revision.databases.select_related("file")}
    return scorer_with(databases, revision.benchmark_id, protocol, host, job)


def scorer_with(
    databases: Mapping[str, StoredFile], benchmark: int, protocol: Protocol, host: Host, job: Job
) -> Scorer:
    copies = {name: local_copy(file) for name, file in databases.items()}
    since = job.afresh_since.timestamp() if job.afresh_since else 0
    return protocol.kind.scorer(protocol.rules, Means(host, copies, SiteJudgments(benchmark), since))


def items_of(revision: Revision, chunk: Chunk) -> dict[int, Item]:
    return {item.position: item.content() for item in revision.items.filter(position__range=chunk.span)}


def positions_of(revision: Revision) -> list[int]:
    return list(revision.items.values_list("position", flat=True))


def this_environment(protocol: Protocol, host: Host) -> Environment:
    return Environment.objects.get_or_create(
        host=socket.gethostname(),
        runtime=protocol.rules.runtime,
        paribus_version=paribus.__version__,
        cores=cores(),
        slots=host.slots.count,
    )[0]
