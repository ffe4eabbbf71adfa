"""Starting a benchmark's child processes before its manifest is validated.

Importing the rest of the library takes as long as starting a child does, and leaves the other cores idle. So
this module must import little.
"""

import tomllib
from contextlib import AbstractContextManager, nullcontext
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


def early_children(benchmark: Path, jobs: int | None) -> AbstractContextManager[None]:
    """Return a block during which scoring finds its children started, if the benchmark's kind allows that."""
    manifest = _unvalidated_manifest(benchmark)
    protocol_table = manifest.get("protocol", {})
    if not isinstance(protocol_table, dict):
        return nullcontext()
    # A child on this process's own core would only slow the imports. The last one starts after them.
    count = min(warmed_job_count(jobs), core_count() - 1)
    return start_early(str(manifest.get("kind")), protocol_table, count)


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
