"""Helpers that the performance measurements share: timers, temporary sites, and synthetic benchmarks."""

import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import click

from tests.support.benchmarks import question, write_benchmark
from tests.support.processes import wait_for
from tests.support.servers import PostgreSQL, Redis
from tests.support.sites import Site

PATH = click.Path(exists=True, resolve_path=True, path_type=Path)
rounds_option = click.option("--rounds", default=3, help="Each figure is the median of this many.")

# Encoding an upload borrows Django's test client, which wants settings.
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tests.settings")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def time_call(work: Callable[[], object]) -> float:
    """Call a function, and return the wall-clock seconds that it took."""
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def medians(measurements: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """Run each measurement `rounds` times, and return the median of each by name.

    The measurements take turns, so that a period when the machine is slow affects them all.
    """
    samples: dict[str, list[float]] = {name: [] for name in measurements}
    for _ in range(rounds):
        for name, measure in measurements.items():
            samples[name].append(measure())
    return {name: statistics.median(values) for name, values in samples.items()}


@contextmanager
def new_site(*, on_services: bool = False) -> Iterator[Any]:
    """Yield a temporary site with an empty cache. With `on_services`, it uses PostgreSQL and Redis."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        env = {}
        if on_services:
            env = {
                "DATABASE_URL": stack.enter_context(closing(PostgreSQL())).url,
                "REDIS_URL": stack.enter_context(closing(Redis(folder))).url,
                "PARIBUS_FILES": str(folder / "files"),
            }
        yield stack.enter_context(closing(Site(folder, env, quiet=True)))


def start_workers(site: Any, count: int, *, one_host: bool = False) -> None:
    """Start workers and wait for them. Unless they share one host, each has one slot of its own."""
    for number in range(count):
        if one_host:
            site.worker()
        else:
            site.worker(f"host-{number}", PARIBUS_SLOTS="1")
    wait_for(lambda: len(site.query("SELECT name FROM jobs_worker")) == count, "the workers")


def wait_until_idle(site: Any) -> float:
    """Wait for every job to finish, and return the Unix time at which the last one did.

    It polls rarely, so as to take little CPU from the workers.
    """
    while site.query("SELECT id FROM jobs_job WHERE state IN ('queued', 'running') LIMIT 1"):
        time.sleep(0.5)
    assert not site.query("SELECT id FROM jobs_job WHERE state <> 'done'")
    last = datetime.fromisoformat(str(site.query("SELECT max(finished_at) FROM jobs_job")[0][0]))
    return last.replace(tzinfo=last.tzinfo or UTC).timestamp()


def peak_mb(pid: int) -> float:
    """Return the most memory, in MB, that a running process has held."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


# A child's peak memory starts at its parent's, so a small process in between starts the command.
_RUNNER = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


class Usage(NamedTuple):
    """What a command printed, and what it used together with its children."""

    output: str
    cpu_seconds: float
    peak_mb: float
    """The peak memory of the largest process."""
    read_mb: float


def usage_of(command: Sequence[object], env: Mapping[str, str] | None = None) -> Usage:
    runner = [sys.executable, "-c", _RUNNER, *map(str, command)]
    read_before = bytes_read(os.getpid())
    printed = subprocess.check_output(runner, env={**os.environ, **(env or {})}, text=True)
    output, _, last_line = printed.rstrip("\n").rpartition("\n")
    status, cpu_seconds, peak = map(float, last_line.split())
    assert status == 0
    return Usage(output, cpu_seconds, peak, (bytes_read(os.getpid()) - read_before) / 1e6)


def bytes_read(pid: int) -> int:
    """Return how much a process, and the children that it has waited for, have read."""
    return int(re.findall(r"rchar: (\d+)", Path(f"/proc/{pid}/io").read_text())[0])


def synthetic_benchmark(folder: Path, count: int) -> tuple[Path, list[dict[str, Any]]]:
    """Write a SQL benchmark of `count` items, and return its manifest's path and its items.

    The queries are quick and the database is small, so that what is measured is Paribus's own overhead.
    """
    levels = ["simple", "moderate", "challenging"]
    items = [
        question(100_000 + position, f"SELECT name, n + {position} FROM t", difficulty=levels[position % 3])
        for position in range(count)
    ]
    return write_benchmark(folder, items), items


def synthetic_answers(items: list[dict[str, Any]], seed: int) -> dict[str, str]:
    """Return predictions for `synthetic_benchmark`'s items, of which about 30% to 80% are correct."""
    generator = random.Random(seed)
    accuracy = generator.uniform(0.3, 0.8)
    answers = {}
    for item in items:
        # Every `n` in the table is below 3, so a bound of 3 or 4 keeps all of the gold's rows.
        bounds = [3, 4] if generator.random() < accuracy else [1, 2]
        answers[str(item["question_id"])] = f"{item['SQL']} WHERE n < {generator.choice(bounds)}"
    return answers
