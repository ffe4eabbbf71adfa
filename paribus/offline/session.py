"""Loading the benchmark of a scoring request, and starting an executor for it."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from paribus.errors import Refusal, prefix_errors
from paribus.kinds.registry import get_kind
from paribus.loading.revision import LoadedRevision, check_trusted, load_revision
from paribus.offline.early_start import warmed_job_count
from paribus.offline.request import ScoringRequest, requested_manifest
from paribus.runtime.host import Host
from paribus.scoring.executor import Executor


class ScoringSession(NamedTuple):
    revision: LoadedRevision
    executor: Executor
    jobs: int
    """How many answers may be scored at once."""


@contextmanager
def scoring_session(request: ScoringRequest) -> Iterator[ScoringSession]:
    """Yield a request's revision with an executor, whose processes end when the block does."""
    if request.jobs is not None and request.jobs < 1:
        raise Refusal(f"jobs must be at least 1, not {request.jobs}.")
    manifest = requested_manifest(request)
    with closing(Host()) as host:
        jobs = request.jobs or host.slots.count
        with prefix_errors(manifest.path):
            kind = get_kind(manifest.kind)
            check_trusted(manifest, trust_scorer=request.trust_scorer)
        warmed_count = warmed_job_count(jobs)
        kind.warm_up(manifest.protocol, host, warmed_count)
        revision = load_revision(manifest)
        cached_since = 0 if request.cache else time.time()
        executor = revision.local_executor(host, cached_since)
        executor.start_children(warmed_count)
        yield ScoringSession(revision, executor, jobs)
