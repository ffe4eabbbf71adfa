"""Live tests of a site that runs SQL on a PostgreSQL or MariaDB scratch server."""

import csv
from contextlib import closing

import pytest

from tests.support.benchmarks import question
from tests.support.needs import shared_data
from tests.support.processes import wait_for
from tests.support.scratch import Scratch, on_postgresql


@on_postgresql
def test_the_site_gives_the_official_postgresql_verdicts(scratch, site):
    folder = shared_data("bird-postgresql")
    slug = "bird-mini-dev-postgresql"
    site.run("add-revision", folder / "benchmark.toml")
    _, token = site.add_user("owner")
    site.serve()
    for name in ("gpt-4", "gpt-4-turbo"):
        site.wait_until_scored(
            site.upload(
                token, slug, system=name, revision="2025-07", file=folder / f"predictions/{name}.json"
            )
        )

    names = dict(
        site.query(
            "SELECT s.id, name FROM submissions_submission s JOIN submissions_system y ON y.id = system_id"
        )
    )
    ids = dict(site.query("SELECT position, name FROM benchmarks_item"))
    verdicts = [
        (names[number], ids[position], result.is_correct) for number, position, result in site.results()
    ]
    with (folder / "expected.csv").open() as file:
        assert sorted(verdicts) == sorted((*row[:2], int(row[2])) for row in list(csv.reader(file))[1:])
    assert [(row["rank"], row["correct"]) for row in site.get(f"/benchmarks/{slug}/board")["ranked"]] == [
        (1, 49)
    ] * 2


@pytest.mark.parametrize("name", ["postgresql", "mariadb"])
def test_work_waits_for_a_server_that_goes_down(site, name):
    sleep = "pg_sleep(2) IS NOT NULL" if name == "postgresql" else "SLEEP(2) = 0"
    with closing(Scratch(name)) as scratch:
        site.env |= {scratch.setting: scratch.url, "PARIBUS_LEASE_SECONDS": "3"}
        site.run(
            "add-revision", scratch.benchmark(site.folder / "v1", [question(101, "SELECT count(*) FROM t")])
        )
        _, token = site.add_user("owner")
        site.serve()
        number = site.upload(token, file={"101": f"SELECT 3 WHERE {sleep}"})
        wait_for(
            lambda: "(2)" in str(scratch.running()) or "FETCH" in str(scratch.running()),
            "the answer to run",
        )
        scratch.server.stop()
        wait_for(lambda: b"scratch server" in site.request("GET", f"/submissions/{number}")[1], "the cause")
        assert site.get(f"/submissions/{number}")["status"] in ("queued", "running")
        scratch.server.start()
        assert site.wait_until_scored(number)["evaluation"]["correct"] == 1
