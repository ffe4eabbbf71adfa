"""Do pages stay quick with 5,000 submissions, and with every slot busy? Does a revalidation stay small?"""

import time
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

import click
import psycopg

from bench.measuring import (
    made_up_answers,
    made_up_benchmark,
    medians,
    new_site,
    peak_mb,
    run_measured,
    seconds,
    until_idle,
)
from tests.support.benchmarks import ENDLESS
from tests.support.processes import descendants, wait_for

FEW, ITEMS, ROUNDS = 50, 500, 31
_APART = 1000
# The columns that tie a submission's rows together.
_IDS = {"system_id", "submission_id", "evaluation_id", "job_id"}
_TABLES = {
    "submissions_system": "true",
    "submissions_submission": "true",
    "jobs_job": "task = 'evaluation'",
    "submissions_evaluation": "true",
    **dict.fromkeys(
        ("submissions_event", "submissions_hostshare", "submissions_answer", "submissions_itemresult"), ""
    ),
}


def multiply(url: str, times: int) -> None:
    """Copies every submission, with its answers and results, since scoring them would take an hour."""
    with psycopg.connect(url, autocommit=True) as database:
        database.execute("SET session_replication_role = replica")
        for table, referred_to in _TABLES.items():
            names = [
                each.name for each in database.execute(f"SELECT * FROM {table} LIMIT 0").description or ()
            ]
            names = [name for name in names if referred_to or name != "id"]
            moved = {name: f"{name} + {_APART} * k" for name in (*_IDS, "id")} | {"name": "name || ' ' || k"}
            database.execute(
                f"INSERT INTO {table} ({', '.join(names)}) SELECT "
                f"{', '.join(moved.get(it, it) for it in names)} "
                f"FROM generate_series(1, {times - 1}) AS k, "
                f"{table} WHERE {referred_to or 'true'} ORDER BY k, id"
            )
            database.execute(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), max(id)) FROM {table}")
        database.execute("VACUUM ANALYZE")


def pages(site: Any) -> dict[str, Callable[[], float]]:
    """The comparison and the item are other ones each time."""
    addresses: dict[str, Callable[[int], str]] = {
        "board": lambda at: "/benchmarks/shop/board",
        "board, sorted and filtered": lambda at: "/benchmarks/shop/board?sort=system&q=example",
        "comparison": lambda at: f"/comparison?a={1 + at % 40}&b={2 + at % 40}",
        "item": lambda at: f"/benchmarks/shop/items/{7 * at % ITEMS}",
        "items": lambda at: "/benchmarks/shop/items",
        "submission": lambda at: f"/submissions/{1 + at % 40}",
    }
    turns = count()
    return {
        name: partial(lambda address: seconds(partial(site.page, address(next(turns)))), it)
        for name, it in addresses.items()
    }


def after_a_change(site: Any, token: str, page: Callable[[], float]) -> float:
    for action in ("withdraw", "publish"):
        site.request("POST", f"/api/v1/submissions/50/{action}", headers={"Authorization": f"Bearer {token}"})
    return page()


def revalidation_mb(site: Any, rescored: int) -> list[float]:
    """Of the command that plans it, the sweeper that feeds it, and the worker, once that many are done."""
    worker = site.worker()
    _, planner = run_measured(
        site, "desk", "revalidate", "shop", "--revision", "v1", "--reason", "Measuring."
    )
    while site.query("SELECT count(*) FROM revalidation_rescoring WHERE settled")[0][0] < rescored:
        time.sleep(1)
    found = [planner, peak_mb(worker.pid), peak_mb(descendants(worker.pid, "-m worker")[0])]
    site.close()
    return found


def report(name: str, first: float, second: float, unit: str) -> None:
    print(f"{name:44} {first:7.0f} {second:7.0f} {unit} {second / first:6.2f}x", flush=True)


@click.command()
@click.option("--submissions", default=5000, type=click.IntRange(2 * FEW))
@click.option("--rescored", default=200, help="How far the large revalidation is followed.")
def main(submissions: int, rescored: int) -> None:
    with new_site(on_services=True) as small, new_site(on_services=True) as large:
        manifest, items = made_up_benchmark(small.folder / "benchmark", ITEMS)
        small.run("add-revision", manifest)
        _, token = small.add_user("bench")
        small.serve()
        for number in range(FEW):
            small.upload(token, system=f"Example {number}", file=made_up_answers(items, number))
        until_idle(small)
        small.run("backup", backup := small.folder / "backup.zip")
        small.close()
        large.run("restore", backup)
        for site, times in ((small, 1), (large, submissions // FEW)):
            multiply(site.env["DATABASE_URL"], times)
            site.serve("--no-worker", env={"PARIBUS_WEB_PROCESSES": "1"})
        few, many = pages(small), pages(large)

        print(f"{'Submissions':44} {FEW:7} {submissions:7}")
        report("board, the first in a process", 1000 * few["board"](), 1000 * many["board"](), "ms")
        idle = {}
        for name in few:
            first, idle[name] = medians({"few": few[name], "many": many[name]}, ROUNDS).values()
            report(name, 1000 * first, 1000 * idle[name], "ms")
        for name in ("board", "item"):
            changed = {
                str(site): partial(after_a_change, site, token, own[name])
                for site, own in ((small, few), (large, many))
            }
            first, second = medians(changed, 9).values()
            report(f"{name}, the first after a change", 1000 * first, 1000 * second, "ms")

        print(f"\n{'Every slot':44} {'idle':>7} {'busy':>7}")
        endless = {str(it["question_id"]): f"{ENDLESS} AS c{at}" for at, it in enumerate(items)}
        number, worker = large.upload(token, system="Endless", file=endless), large.worker()
        wait_for(lambda: large.query("SELECT 1 FROM jobs_worker WHERE slots_in_use = slots"), "busy slots")
        for name, took in medians(many, ROUNDS).items():
            report(name, 1000 * idle[name], 1000 * took, "ms")
        large.request(
            "POST", f"/api/v1/submissions/{number}/cancel", headers={"Authorization": f"Bearer {token}"}
        )
        worker.terminate()
        large.close()
        small.close()

        print(f"\n{'A revalidation, at its peak':44} {FEW:7} {submissions:7}")
        peaks = revalidation_mb(small, FEW), revalidation_mb(large, rescored)
        for name, first, second in zip(("planning", "the sweeper", "the worker"), *peaks, strict=True):
            report(name, first, second, "MB")


if __name__ == "__main__":
    main()
