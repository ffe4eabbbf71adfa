"""With real workers, endless queries neither hold up another owner nor outlive their cancelling."""

import json

from tests.support.benchmarks import ENDLESS, answers, numbered, write_benchmark
from tests.support.processes import cpu_seconds, descendants, is_running, wait_for
from tests.support.runs import runs_file

ITEMS = numbered(1)
SLOTS = 2


def start(site, time_limit):
    """Start a site with two slots and one item, and return its process once the gold run is done."""
    site.env |= {"PARIBUS_SLOTS": str(SLOTS), "PARIBUS_WEB_PROCESSES": "1"}
    site.run("add-revision", write_benchmark(site.folder / "v1", ITEMS, protocol={"time_limit": time_limit}))
    server = site.serve()
    wait_for(lambda: site.query("SELECT state FROM jobs_job") == [("done",)], "the gold run")
    return server


def upload_endless_runs(site, token, system):
    file = site.folder / f"{system}.jsonl"
    file.write_bytes(runs_file({"101": [f"{ENDLESS} AS {system}{run}" for run in range(100)]}))
    return site.upload(token, file=file, system=system)


def finished_runs(site):
    """Return how many runs the paused items have finished, each of which took a whole time limit."""
    saved = site.query("SELECT checkpoints FROM jobs_chunk WHERE checkpoints != ''")
    return sum(len(steps) for (text,) in saved for _, steps in json.loads(text))


def test_a_quick_file_is_scored_after_at_most_one_time_limit_for_each_slot(any_site):
    greedy = any_site.add_user("greedy")[1]
    other = any_site.add_user("other")[1]
    start(any_site, time_limit=3)
    for system in ("a", "b"):
        upload_endless_runs(any_site, greedy, system)
    held = "SELECT count(*) FROM jobs_chunk WHERE lease IS NOT NULL"
    wait_for(lambda: finished_runs(any_site) and any_site.query(held) == [(SLOTS,)], "every slot to be held")

    quick = any_site.upload(other, file=answers(ITEMS, 1))
    runs_before = finished_runs(any_site)
    assert any_site.wait_until_scored(quick)["evaluation"]["correct"] == 1
    assert finished_runs(any_site) - runs_before <= SLOTS
    assert any_site.query("SELECT count(*) FROM jobs_job WHERE state = 'running'") == [(2,)]


def test_cancelling_kills_a_query_that_has_an_hour_left_and_its_time_counts(site):
    token = site.add_user("greedy")[1]
    server = start(site, time_limit=3600)
    number = upload_endless_runs(site, token, "a")

    def busy_children():
        return [child for child in descendants(server.pid, "sandbox.child") if cpu_seconds(child) > 1.5]

    (child,) = wait_for(busy_children, "the endless query")
    headers = {"Authorization": f"Bearer {token}"}
    assert site.request("POST", f"/api/v1/submissions/{number}/cancel", headers=headers)[0] == 200
    wait_for(lambda: not is_running(child), "the query to be killed")
    wait_for(lambda: site.query("SELECT used_seconds > 1 FROM jobs_cpuallowance") == [(1,)], "the charge")
    assert site.wait_until_scored(site.upload(token, file=answers(ITEMS, 1)))["status"] == "scored"
