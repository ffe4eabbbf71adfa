"""Measures how the site's time, memory and storage grow from a benchmark of 1,000 items to one of 100,000.

python -m bench.items [--services] [--items 20000]

The benchmark is made-up multiple choice. Times are the CPU time of all the site's processes, and of
PostgreSQL and Redis if it uses them. So other work on the machine matters little.
"""

import os
import resource
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click

from bench.made_up import write_letters, write_quiz
from bench.measuring import new_site, peak_mb, wait_until_idle
from tests.support.processes import descendants, wait_for

SMALL = 1000
PAGES = {
    "submission page": "/submissions/1",
    "its last page of wrong answers": "/submissions/1?verdict=wrong&page={last_wrong_page}",
    "items page": "/benchmarks/quiz/items",
    "one item's page": "/benchmarks/quiz/items/500",
    "comparison page": "/comparison?a=1&b=2",
    "board": "/benchmarks/quiz/board",
}
WHOLE_REPLIES = ("/evaluations/1", "/benchmarks/quiz/items", "/comparison?a=1&b=2")
_WARM_ROUNDS = 7


class Meter(NamedTuple):
    """Reads the CPU time of a site's long-running processes, and the size of its stored data."""

    site: Any

    def cpu_seconds(self) -> float:
        # The site's processes, and PostgreSQL and Redis, all descend from this one.
        return sum(map(_cpu_seconds_of, descendants(os.getpid())))

    def cpu_of(self, work: Callable[[], object]) -> float:
        before = self.cpu_seconds()
        work()
        return self.cpu_seconds() - before

    def database_mb(self) -> float:
        if "DATABASE_URL" in self.site.env:
            sql = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
        else:
            sql = (
                "SELECT (page_count - freelist_count) * page_size "
                "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
            )
        return float(self.site.query(sql)[0][0]) / 1e6

    def files_mb(self) -> float:
        folder = Path(self.site.env.get("PARIBUS_FILES", self.site.home / "files"))
        return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def _cpu_seconds_of(pid: int) -> float:
    """Return the CPU time of a process and of its children that have ended, or 0 if it has ended too."""
    # This is the id that clock_getcpuclockid gives. Unlike /proc, that clock counts in nanoseconds.
    clock = (~pid << 3) | 2
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return time.clock_gettime(clock) + (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
    except OSError:
        return 0


def _cpu_of_command(site: Any, *arguments: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    site.run(*arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(count: int, *, on_services: bool) -> dict[str, float]:
    """Return each figure by its name, for a benchmark of `count` items."""
    figures = {}
    with new_site(on_services=on_services) as site:
        meter = Meter(site)
        manifest, items = write_quiz(site.folder / "benchmark", count)
        files = [write_letters(site.folder / f"{seed}.jsonl", items, seed) for seed in (1, 2)]
        command = _cpu_of_command(site, "score", manifest, files[0])
        figures["paribus score, s"] = command
        _, token = site.add_user("bench")
        server = _serve(site)
        worker = descendants(server.pid, "-m worker")[0]
        worker_before = _cpu_seconds_of(worker)
        site.run("add-revision", manifest)
        wait_until_idle(site)
        figures["the worker, until the gold run has ended, s"] = _cpu_seconds_of(worker) - worker_before
        figures["gold run, rows"] = site.query("SELECT count(*) FROM benchmarks_goldresult")[0][0]
        track = site.get("/benchmarks/quiz")["tracks"][0]

        def upload(file: Path) -> None:
            site.upload(token, "quiz", file=file, system=f"System {file.stem}", track=track)
            wait_until_idle(site)

        figures["first upload, s"] = meter.cpu_of(partial(upload, files[0]))
        database_before = meter.database_mb()
        files_before = meter.files_mb()
        figures["next upload, s"] = meter.cpu_of(partial(upload, files[1]))
        figures["first upload, over the command"] = figures["first upload, s"] / command
        figures["next upload, over the command"] = figures["next upload, s"] / command
        figures["an upload in the database, MB"] = meter.database_mb() - database_before
        figures["an upload in file storage, MB"] = meter.files_mb() - files_before

        figures["worker, MB"] = peak_mb(worker)
        figures["web process that read the uploads, MB"] = _peak_of_web_process(server)
        wrong = site.get("/evaluations/1?page=1")["verdicts"]["wrong"]

        # A new process has nothing cached, so that each page's first time is its slowest.
        server.terminate()
        server.wait()
        server = _serve(site)
        figures |= _measure_pages(meter, wrong)
        figures["web process that served those pages, MB"] = _peak_of_web_process(server)
        for path in WHOLE_REPLIES:
            figures[f"API {path}, unpaged, s"] = meter.cpu_of(partial(site.get, path))
        figures["web process after those replies, MB"] = _peak_of_web_process(server)
    return figures


def _serve(site: Any) -> Any:
    """Start the site with one web process, so that every page is warm the second time."""
    server = site.serve(env={"PARIBUS_WEB_PROCESSES": "1"})
    site.page("/api/v1/benchmarks")
    wait_for(lambda: site.query("SELECT name FROM jobs_worker"), "the worker")
    return server


def _peak_of_web_process(server: Any) -> float:
    [_, web_process] = descendants(server.pid, "apps.config.web")
    return peak_mb(web_process)


def _measure_pages(meter: Meter, wrong: int) -> dict[str, float]:
    site = meter.site
    figures = {}
    for name, path in PAGES.items():
        load = partial(site.page, path.format(last_wrong_page=(wrong + 49) // 50))
        figures[f"{name}, first, ms"] = 1000 * meter.cpu_of(load)
        figures[f"{name}, warm, ms"] = 1000 * statistics.median(
            meter.cpu_of(load) for _ in range(_WARM_ROUNDS)
        )
    figures["submission page, kB"] = len(site.page(PAGES["submission page"])) / 1000
    return figures


@click.command(help=__doc__)
@click.option("--items", "count", default=100_000, help="The size of the large benchmark.")
@click.option("--services", is_flag=True, help="Use PostgreSQL and Redis, and not the embedded set-up.")
def main(count: int, services: bool) -> None:
    small = measure(SMALL, on_services=services)
    large = measure(count, on_services=services)
    print(f"{'Items':48} {SMALL:9,} {count:9,}   Ratio")
    for name in small:
        ratio = f"{large[name] / small[name]:7.1f}" if small[name] > 0 else ""
        print(f"{name:48} {small[name]:9.2f} {large[name]:9.2f} {ratio}")


if __name__ == "__main__":
    main()
