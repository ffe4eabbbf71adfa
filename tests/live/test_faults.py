"""Fault-injection tests: whatever breaks, an accepted upload ends with one evaluation and the right score.

No test repairs anything by hand. Closing a site also checks that no process is left behind.
"""

import os
import signal
import sqlite3
from contextlib import closing, suppress

import pytest
from redis import Redis

from tests.support.benchmarks import counting_to, question, write_benchmark
from tests.support.processes import cpu_seconds, descendants, is_running, is_stopped, wait_for

ITEMS = [question(101 + position, "SELECT 1") for position in range(75)]
# One quick chunk, then some seconds of right answers, then five wrong ones.
SLOW = {
    **{str(position): "SELECT 1" for position in range(25)},
    **{str(position): counting_to(4e5 + position) for position in range(25, 70)},
    **{str(position): "SELECT 0" for position in range(70, 75)},
}
QUICK = {str(position): f"SELECT {int(position < 70)}" for position in range(75)}
WORKER = "-m worker"
CHILD = "sandbox.child"


def prepare(site):
    """Give the site short leases and a benchmark, and return a user's token."""
    site.env |= {"PARIBUS_LEASE_SECONDS": "5", "PARIBUS_WEB_PROCESSES": "1"}
    site.run("add-revision", write_benchmark(site.folder / "v1", ITEMS, submissions_per_day=2))
    return site.add_user("owner")[1]


def upload_and_wait_for_first_chunk(site, token, file=SLOW):
    number = site.upload(token, file=file)
    wait_for(lambda: site.get(f"/submissions/{number}")["progress"]["done"] >= 25, "the first chunk")
    return number


def kill(site, *pids):
    """Kill these processes, and check that a job was still running at the time."""
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    assert site.query("SELECT count(*) FROM jobs_job WHERE state = 'running'") == [(1,)], "it came too late"


def assert_scored_once(site, *numbers):
    for number in numbers:
        reply = site.wait_until_scored(number)
        assert reply["status"] == "scored", reply
        assert (reply["evaluation"] and reply["evaluation"]["correct"]) == 70, reply
    stored = [(number, position) for number, position, _ in site.results()]
    assert stored == [(number, position) for number in numbers for position in range(75)]
    assert site.query("SELECT DISTINCT done FROM jobs_job WHERE task = 'evaluation'") == [(75,)]
    assert site.query("SELECT count(*) FROM submissions_evaluation") == [(len(numbers),)]
    assert site.query("SELECT count(*) FROM jobs_chunk") == [(0,)]


def test_the_worker_is_killed(any_site):
    token = prepare(any_site)
    server = any_site.serve()
    number = upload_and_wait_for_first_chunk(any_site, token)
    children = descendants(server.pid, CHILD)
    kill(any_site, *descendants(server.pid, WORKER))
    assert_scored_once(any_site, number)
    assert children
    assert not any(map(is_running, children))


def test_a_query_child_is_killed_in_the_middle_of_a_query(any_site):
    token = prepare(any_site)
    server = any_site.serve()
    number = upload_and_wait_for_first_chunk(any_site, token, QUICK | {"69": counting_to(2e7)})
    kill(any_site, *wait_for(lambda: busy_query_processes(server), "the long query"))
    assert_scored_once(any_site, number)


def busy_query_processes(server):
    return [child for child in descendants(server.pid, CHILD) if cpu_seconds(child) > 0.8]


@pytest.mark.parametrize("victims", ["the supervisor alone", "every process"])
def test_the_server_is_killed(any_site, victims):
    token = prepare(any_site)
    server = any_site.serve()
    number = upload_and_wait_for_first_chunk(any_site, token)
    children = descendants(server.pid)
    kill(any_site, *(children if victims == "every process" else ()), server.pid)
    wait_for(lambda: not any(map(is_running, children)), "the server's children to end", 30)
    any_site.serve()
    assert_scored_once(any_site, number)


def test_a_paused_worker_wakes_after_its_lease(any_site):
    token = prepare(any_site)
    any_site.serve("--no-worker")
    first = any_site.worker("first-host", PARIBUS_LOG_LEVEL="info")
    number = upload_and_wait_for_first_chunk(any_site, token)
    (paused,) = descendants(first.pid, WORKER)
    pause_outside_a_transaction(any_site, paused)
    any_site.worker("second-host")
    assert_scored_once(any_site, number)
    before = any_site.results()

    os.kill(paused, signal.SIGCONT)
    # It learns that either when it saves, or from its heartbeat while it still works.
    wait_for(lambda: "lease was lost" in first.log.read_text(), "the late worker to give up")
    assert any_site.results() == before
    assert_scored_once(any_site, number)


def test_a_worker_that_is_paused_while_it_saves_does_not_keep_its_job_locked(on_services):
    site = on_services
    token = prepare(on_services)
    site.serve("--no-worker")
    number = site.upload(token, file=QUICK)
    script = (
        "import time; from django.db import transaction; from apps.jobs.services import lock_job\n"
        "with transaction.atomic(): lock_job(1); lock_job(2); print('locked', flush=True); time.sleep(600)"
    )
    holder = site.spawn("manage", "shell", "-c", script, until="locked")
    site.worker("second-host")
    assert_scored_once(site, number)
    assert holder.poll() is None


def pause_outside_a_transaction(site, pid):
    """Stop a process while it is not writing to a SQLite file, since that would block all the others."""
    if "DATABASE_URL" in site.env:
        os.kill(pid, signal.SIGSTOP)
        return
    files = [
        sqlite3.connect(site.home / f"{name}.sqlite", timeout=60) for name in ("site", "broker", "cache")
    ]
    for file in files:
        file.execute("BEGIN EXCLUSIVE")
    os.kill(pid, signal.SIGSTOP)
    wait_for(lambda: is_stopped(pid), "the worker to stop")
    for file in files:
        file.close()


def test_messages_are_delivered_twice_and_more(any_site):
    token = prepare(any_site)
    any_site.serve("--no-worker")
    workers = [any_site.worker(host) for host in ("first-host", "second-host")]
    wait_for(lambda: len(any_site.query("SELECT name FROM jobs_worker")) == 2, "both workers")
    repeat = "from apps.jobs.wakeups import *\nfor _ in range(20): producer().send_task(WORK_TASK)"
    number = any_site.upload(token, file=SLOW)
    any_site.run("manage", "shell", "-c", repeat)
    assert_scored_once(any_site, number)
    any_site.run("manage", "shell", "-c", repeat)
    later = any_site.upload(token, file=QUICK)
    assert_scored_once(any_site, number, later)
    assert not any("Traceback" in worker.log.read_text() for worker in workers)


def test_a_job_that_keeps_killing_its_worker_fails_and_the_queue_moves_on(any_site):
    token = prepare(any_site)
    server = any_site.serve()
    fatal_upload = any_site.upload(token, file={"0": counting_to(1e12)})

    def kill_whoever_runs_it():
        busy_workers = descendants(server.pid, WORKER) if busy_query_processes(server) else []
        for pid in busy_workers:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return any_site.get(f"/submissions/{fatal_upload}")["cause"]

    harmless_upload = any_site.upload(token, file=QUICK)
    cause = wait_for(kill_whoever_runs_it, "the job to fail", 240)
    assert cause.startswith("Given up after 4 attempts. The worker")
    assert any_site.wait_until_scored(harmless_upload)["evaluation"]["correct"] == 70
    # The failure was ours, so the quota of two has room for this.
    assert any_site.wait_until_scored(any_site.upload(token, system="next", file=QUICK))["status"] == "scored"


def test_an_upload_while_the_broker_file_is_locked_and_then_deleted(site):
    token = prepare(site)
    server = site.serve()
    wait_for(lambda: site.query("SELECT name FROM jobs_worker"), "the worker")
    assert_scored_once(site, first := site.upload(token, file=QUICK))
    with closing(sqlite3.connect(site.home / "broker.sqlite", timeout=60)) as broker:
        broker.execute("BEGIN EXCLUSIVE")
        number = site.upload(token, system="second", file=QUICK)
        assert "Could not wake a worker" in server.log.read_text()
        (site.home / "broker.sqlite").unlink()
    assert_scored_once(site, first, number)


def test_an_upload_while_redis_is_down_costs_the_quota_once(on_services, redis):
    site = on_services
    token = prepare(on_services)
    site.serve()
    wait_for(
        lambda: site.query("SELECT count(*) FROM jobs_job WHERE state = 'done'") == [(1,)], "the gold run"
    )
    redis.stop()
    number = site.upload(token, file=QUICK)
    assert site.upload(token, file=QUICK) == number
    assert (
        "The broker that wakes the workers is down" in site.get(f"/submissions/{number}")["progress"]["note"]
    )
    redis.start()
    assert_scored_once(site, number)
    assert_scored_once(site, number, site.upload(token, system="second", file=QUICK))


def test_redis_is_flushed(on_services, redis):
    site = on_services
    token = prepare(on_services)
    server = site.serve()
    number = upload_and_wait_for_first_chunk(site, token)
    with Redis.from_url(redis.url) as client:
        client.flushall()
        assert_scored_once(site, number)
        # Again, with the next upload's messages still in it.
        (worker,) = descendants(server.pid, WORKER)
        os.kill(worker, signal.SIGSTOP)
        later = site.upload(token, system="second", file=QUICK)
        wait_for(lambda: client.llen("paribus"), "a waiting message")
        client.flushall()
        os.kill(worker, signal.SIGCONT)
    assert_scored_once(site, number, later)


def test_postgresql_crashes_and_starts_again(on_services, postgresql):
    site = on_services
    token = prepare(on_services)
    server = site.serve()
    number = upload_and_wait_for_first_chunk(site, token)
    postgresql.stop()
    assert site.request("GET", "/healthz")[0] == 503
    assert site.request("GET", "/")[0] == 503
    status, reply = site.post_upload(token, "shop", system="x", claimed_score=1)
    assert status == 503
    assert reply["detail"].startswith("The database cannot be reached")
    wait_for(lambda: "so work waits" in server.log.read_text(), "the worker to miss the database")
    postgresql.start()
    assert_scored_once(site, number)
