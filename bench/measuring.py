"""What the measurements share."""

import os
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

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


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def medians(contestants: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """They take turns, so that a slow spell of the machine falls on them all."""
    taken = [[measure() for measure in contestants.values()] for _ in range(rounds)]
    return dict(zip(contestants, map(statistics.median, zip(*taken, strict=True)), strict=True))


@contextmanager
def new_site(*, on_services: bool = False) -> Iterator[Any]:
    """With an empty cache."""
    with ExitStack() as stack:
        folder, env = Path(stack.enter_context(tempfile.TemporaryDirectory())), {}
        if on_services:
            env = {
                "DATABASE_URL": stack.enter_context(closing(PostgreSQL())).url,
                "REDIS_URL": stack.enter_context(closing(Redis(folder))).url,
                "PARIBUS_FILES": str(folder / "files"),
            }
        yield stack.enter_context(closing(Site(folder, env, quiet=True)))


def start_workers(site: Any, count: int, *, one_host: bool = False) -> None:
    """Unless they are on one host, each has a slot of its own."""
    for number in range(count):
        site.worker() if one_host else site.worker(f"host-{number}", PARIBUS_SLOTS="1")
    wait_for(lambda: len(site.query("SELECT name FROM jobs_worker")) == count, "the workers")


def until_idle(site: Any) -> float:
    """Returns the Unix time at which the last job ended. It asks seldom, so as to cost the workers little."""
    while site.query("SELECT id FROM jobs_job WHERE state IN ('queued', 'running') LIMIT 1"):
        time.sleep(0.5)
    assert not site.query("SELECT id FROM jobs_job WHERE state <> 'done'")
    last = datetime.fromisoformat(str(site.query("SELECT max(finished_at) FROM jobs_job")[0][0]))
    return last.replace(tzinfo=last.tzinfo or UTC).timestamp()


def peak_mb(pid: int) -> float:
    """The most memory that a living process has held."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def run_measured(site: Any, *arguments: object) -> tuple[float, float]:
    """The seconds that a command takes, and its peak memory in MB."""
    began = time.perf_counter()
    command = [*site.command, *map(str, arguments)]
    with subprocess.Popen(command, env=os.environ | site.env, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def made_up_benchmark(folder: Path, count: int) -> tuple[Path, list[dict[str, Any]]]:
    """Quick queries on one small database, so that what is measured is Paribus."""
    levels = ["simple", "moderate", "challenging"]
    items = [
        question(100_000 + at, f"SELECT name, n + {at} FROM t", difficulty=levels[at % 3])
        for at in range(count)
    ]
    return write_benchmark(folder, items), items


def made_up_answers(items: list[dict[str, Any]], seed: int) -> dict[str, str]:
    chance = random.Random(seed)
    skill = chance.uniform(0.3, 0.8)
    return {
        str(
            it["question_id"]
        ): f"{it['SQL']} WHERE n < {chance.choice([3, 4] if chance.random() < skill else [1, 2])}"
        for it in items
    }
