"""Compares a site of 50 submissions with one of 5,000: its page times, and a revalidation's memory.

It also times the large site's pages while every slot is busy.

python -m bench.scale
"""

import time
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

import click
import psycopg

from bench.measuring import (
    medians,
    new_site,
    peak_mb,
    synthetic_answers,
    synthetic_benchmark,
    time_call,
    usage_of,
    wait_until_idle,
)
from tests.support.benchmarks import ENDLESS
from tests.support.processes import descendants, wait_for

SMALL_SITE_SUBMISSIONS = 50
ITEM_COUNT = 500
ROUNDS = 31
# The ids of the k-th copy of a row are the original's plus k times this.
_ID_STEP = 1000
# The columns that tie a submission's rows together.
_ID_COLUMNS = {"system_id", "submission_id", "evaluation_id", "job_id"}
# Other rows refer to the ids of these tables, so a copy's id is computed and not left to the sequence.
_PARENT_TABLES = ("submissions_system", "submissions_submission", "jobs_job", "submissions_evaluation")
_CHILD_TABLES = (
    "submissions_event",
    "submissions_hostshare",
    "submissions_answerblock",
    "submissions_resultblock",
)

Timers = dict[str, Callable[[], float]]
"""Functions by page name, each of which loads its page and returns the seconds that it took."""


def multiply_submissions(url: str, times: int) -> None:
    """Copy every submission with its answers and results, since scoring that many would take an hour."""
    copied_values = {column: f"{column} + {_ID_STEP} * k" for column in (*_ID_COLUMNS, "id")}
    copied_values["name"] = "name || ' ' || k"
    with psycopg.connect(url, autocommit=True) as database:
        # This turns off triggers and the checks of foreign keys.
        database.execute("SET session_replication_role = replica")
        for table in (*_PARENT_TABLES, *_CHILD_TABLES):
            description = database.execute(f"SELECT * FROM {table} LIMIT 0").description or ()
            columns = [column.name for column in description]
            if table in _CHILD_TABLES:
                columns.remove("id")
            values = [copied_values.get(column, column) for column in columns]
            condition = "task = 'evaluation'" if table == "jobs_job" else "true"
            database.execute(
                f"INSERT INTO {table} ({', '.join(columns)}) SELECT {', '.join(values)} "
                f"FROM generate_series(1, {times - 1}) AS k, {table} WHERE {condition} ORDER BY k, id"
            )
            database.execute(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), max(id)) FROM {table}")
        database.execute("VACUUM ANALYZE")


def page_timers(site: Any) -> Timers:
    """Return a timer for each page. Each call asks for a different comparison, item or submission."""
    paths: dict[str, Callable[[int], str]] = {
        "board": lambda turn: "/benchmarks/shop/board",
        "board, sorted and filtered": lambda turn: "/benchmarks/shop/board?sort=system&q=example",
        "comparison": lambda turn: f"/comparison?a={1 + turn % 40}&b={2 + turn % 40}",
        "item": lambda turn: f"/benchmarks/shop/items/{7 * turn % ITEM_COUNT}",
        "items": lambda turn: "/benchmarks/shop/items",
        "submission": lambda turn: f"/submissions/{1 + turn % 40}",
    }
    turns = count()

    def time_page(name: str) -> float:
        path = paths[name](next(turns))
        return time_call(partial(site.page, path))

    return {name: partial(time_page, name) for name in paths}


def post_action(site: Any, token: str, submission_id: int, action: str) -> None:
    headers = {"Authorization": f"Bearer {token}"}
    site.request("POST", f"/api/v1/submissions/{submission_id}/{action}", headers=headers)


def time_after_change(site: Any, token: str, timer: Callable[[], float]) -> float:
    """Time a page just after a write that makes the cached ranking outdated."""
    for action in ("withdraw", "publish"):
        post_action(site, token, SMALL_SITE_SUBMISSIONS, action)
    return timer()


def revalidation_memory(site: Any, rescored: int) -> dict[str, float]:
    """Start a revalidation, and return each process's peak MB once `rescored` submissions are done."""
    supervisor = site.worker()
    command_mb = usage_of(
        [*site.command, "desk", "revalidate", "shop", "--revision", "v1", "--reason", "Measuring."], site.env
    ).peak_mb
    while site.query("SELECT count(*) FROM revalidation_rescoring WHERE settled")[0][0] < rescored:
        time.sleep(1)
    peaks = {
        "planning": command_mb,
        "the sweeper": peak_mb(supervisor.pid),
        "the worker": peak_mb(descendants(supervisor.pid, "-m worker")[0]),
    }
    site.close()
    return peaks


def print_row(name: str, first: float, second: float, unit: str) -> None:
    print(f"{name:44} {first:7.0f} {second:7.0f} {unit} {second / first:6.2f}x", flush=True)


def print_times(name: str, first_seconds: float, second_seconds: float) -> None:
    print_row(name, 1000 * first_seconds, 1000 * second_seconds, "ms")


def populate_sites(small: Any, large: Any, submissions: int) -> tuple[list[dict[str, Any]], str]:
    """Fill both sites and serve them with no worker. Return the items, and a token that both accept."""
    manifest, items = synthetic_benchmark(small.folder / "benchmark", ITEM_COUNT)
    small.run("add-revision", manifest)
    _, token = small.add_user("bench")
    small.serve()
    for number in range(SMALL_SITE_SUBMISSIONS):
        small.upload(token, system=f"Example {number}", file=synthetic_answers(items, number))
    wait_until_idle(small)
    backup = small.folder / "backup.zip"
    small.run("backup", backup)
    small.close()
    large.run("restore", backup)
    for site, times in ((small, 1), (large, submissions // SMALL_SITE_SUBMISSIONS)):
        multiply_submissions(site.env["DATABASE_URL"], times)
        site.serve("--no-worker", env={"PARIBUS_WEB_PROCESSES": "1"})
    return items, token


@click.command()
@click.option("--submissions", default=5000, type=click.IntRange(2 * SMALL_SITE_SUBMISSIONS))
@click.option("--rescored", default=200, help="How many submissions of the large revalidation to wait for.")
def main(submissions: int, rescored: int) -> None:
    with new_site(on_services=True) as small, new_site(on_services=True) as large:
        items, token = populate_sites(small, large, submissions)
        small_timers = page_timers(small)
        large_timers = page_timers(large)

        print(f"{'Submissions':44} {SMALL_SITE_SUBMISSIONS:7} {submissions:7}")
        print_times("board, the first in a process", small_timers["board"](), large_timers["board"]())
        idle_seconds = {}
        for name in small_timers:
            seconds = medians({"small": small_timers[name], "large": large_timers[name]}, ROUNDS)
            idle_seconds[name] = seconds["large"]
            print_times(name, seconds["small"], seconds["large"])
        for name in ("board", "item"):
            timers: Timers = {
                "small": partial(time_after_change, small, token, small_timers[name]),
                "large": partial(time_after_change, large, token, large_timers[name]),
            }
            seconds = medians(timers, rounds=9)
            print_times(f"{name}, the first after a change", seconds["small"], seconds["large"])

        print(f"\n{'Every slot':44} {'idle':>7} {'busy':>7}")
        endless = {
            str(item["question_id"]): f"{ENDLESS} AS c{position}" for position, item in enumerate(items)
        }
        endless_id = large.upload(token, system="Endless", file=endless)
        worker = large.worker()
        wait_for(lambda: large.query("SELECT 1 FROM jobs_worker WHERE slots_in_use = slots"), "busy slots")
        for name, busy_seconds in medians(large_timers, ROUNDS).items():
            print_times(name, idle_seconds[name], busy_seconds)
        post_action(large, token, endless_id, "cancel")
        worker.terminate()
        large.close()
        small.close()

        print(f"\n{'A revalidation, at its peak':44} {SMALL_SITE_SUBMISSIONS:7} {submissions:7}")
        small_peaks = revalidation_memory(small, SMALL_SITE_SUBMISSIONS)
        large_peaks = revalidation_memory(large, rescored)
        for name in small_peaks:
            print_row(name, small_peaks[name], large_peaks[name], "MB")


if __name__ == "__main__":
    main()
