"""Starting a benchmark's child processes before its manifest is validated.

Importing pydantic takes longer than starting the children does, and leaves the other cores idle. So this
module imports it only once they are on their way.
"""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from paribus.errors import Refusal
from paribus.files import decode, read_bytes
from paribus.kinds.registry import start_early
from paribus.runtime.environment import core_count, slot_count

# Past this, further processes start only when they are needed.
_MAX_WARMED_JOBS = 8


def warmed_job_count(jobs: int | None) -> int:
    """Return how many child processes to start before there is work for them."""
    return min(jobs or slot_count(), slot_count(), _MAX_WARMED_JOBS)


@contextmanager
def early_children(benchmark: Path, jobs: int | None) -> Iterator[None]:
    """Import the manifest's models, and start the children meanwhile if the benchmark's kind allows."""
    manifest = _unvalidated_manifest(benchmark)
    protocol_table = manifest.get("protocol", {})
    if not isinstance(protocol_table, dict):
        yield
        return
    start = partial(start_early, str(manifest.get("kind")), protocol_table)
    count = warmed_job_count(jobs)
    # A child on this process's own core would only slow the import, so the last one starts after it.
    with start(min(count, core_count() - 1)):
        import_module("paribus.benchmark.manifest")
        with start(count):
            yield


def _unvalidated_manifest(benchmark: Path) -> dict[str, Any]:
    """Return a manifest's keys, or none if it cannot be read. Validating it later reports its faults."""
    try:
        path = benchmark / "benchmark.toml" if benchmark.is_dir() else benchmark
        if path.suffix.lower() != ".toml":
            # Any other file is read as SQL questions.
            return {"kind": "sql"}
        # A pipe could not be read a second time.
        return tomllib.loads(decode(read_bytes(path))) if path.is_file() else {}
    except (OSError, Refusal, tomllib.TOMLDecodeError):
        return {}
