"""Measures scoring over one large SQLite file, against a plain script, and what a site stores of its gold.

python -m bench.databases [--megabytes 312] [--services]
"""

import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import click

from bench.large_database import LargeBenchmark, write_large_benchmark
from bench.measuring import Usage, bytes_read, new_site, rounds_option, usage_of, wait_until_idle
from tests.support.benchmarks import write_json
from tests.support.processes import descendants

_MB = 10**6


def _score(site: Any, benchmark: LargeBenchmark) -> Usage:
    return usage_of([*site.command, "score", benchmark.manifest, benchmark.predictions, "--json"], site.env)


def show_scoring(benchmark: LargeBenchmark, rounds: int) -> None:
    """Print the cost of a run with an empty cache and of the run after it, beside that of plain sqlite3."""
    script = Path(__file__).with_name("plain_sqlite.py")
    items = benchmark.manifest.with_name("items.json")
    samples: dict[str, list[Usage]] = {"plain sqlite3": [], "paribus, cold": [], "paribus, again": []}
    for _ in range(rounds):
        plain = usage_of([sys.executable, script, benchmark.database, items, benchmark.predictions], {})
        samples["plain sqlite3"].append(plain)
        with new_site() as site:
            for name in ("paribus, cold", "paribus, again"):
                usage = _score(site, benchmark)
                verdicts = [item["verdict"] == "correct" for item in json.loads(usage.output)["items"]]
                assert verdicts == json.loads(plain.output)
                samples[name].append(usage)

    plain_seconds = statistics.median(usage.cpu_seconds for usage in samples["plain sqlite3"])
    for name, usages in samples.items():
        seconds = statistics.median(usage.cpu_seconds for usage in usages)
        print(
            f"{name:28} {seconds:6.2f} s of CPU {seconds / plain_seconds:5.2f}x "
            f"{max(usage.peak_mb for usage in usages):5.0f} MB of memory {usages[-1].read_mb:7,.0f} MB read"
        )


def show_site(benchmark: LargeBenchmark, *, on_services: bool) -> None:
    """Add two revisions, each with a new worker, and print the gold stored and what the worker read.

    Adding a revision leaves its gold in the host's cache, so a worker reads the database only to copy it
    and to hash it.
    """
    items_path = benchmark.manifest.with_name("items.json")
    with new_site(on_services=on_services) as site:
        for revision in ("v1", "v2"):
            if revision == "v2":
                # The second revision rewords one question, and has the same gold.
                items = json.loads(items_path.read_text())
                items[0]["question"] = "Another question?"
                write_json(items_path, items)
                manifest = benchmark.manifest.read_text()
                benchmark.manifest.write_text(manifest.replace('"v1"', '"v2"').replace("2026-01", "2026-02"))
            site.run("add-revision", benchmark.manifest)
            worker = site.worker()
            wait_until_idle(site)
            read_mb = sum(map(bytes_read, descendants(worker.pid))) / _MB
            worker.terminate()
            worker.wait()
            [(stored_bytes,)] = site.query("SELECT sum(length(compressed)) FROM benchmarks_golddata")
            print(
                f"site, after revision {revision}      {stored_bytes / _MB:6.2f} MB of gold stored "
                f"{read_mb:7,.0f} MB read by a new worker"
            )


@click.command()
@click.option("--megabytes", default=312, help="The size of the database.")
@click.option("--services", is_flag=True, help="Run the site on PostgreSQL and Redis.")
@rounds_option
def main(megabytes: int, services: bool, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        benchmark = write_large_benchmark(Path(folder), megabytes)
        print(f"The database has {benchmark.database.stat().st_size / _MB:.0f} MB.")
        show_scoring(benchmark, rounds)
        show_site(benchmark, on_services=services)


if __name__ == "__main__":
    main()
