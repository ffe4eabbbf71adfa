"""An interruption ends work that would otherwise go on for an hour, and its time is still counted."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from paribus.benchmark.manifest import read_manifest
from paribus.loading.revision import load_revision
from paribus.runtime.host import Host
from paribus.runtime.slots import Slots
from paribus.runtime.supervision import Interrupted, Supervision, supervised
from paribus.scoring.executor import ScoringTask
from tests.support.benchmarks import ENDLESS, numbered, write_benchmark
from tests.support.processes import cpu_seconds, descendants, is_running, wait_for
from tests.support.scorers import RMSE, failing_on_nine, write_custom

AN_HOUR = {"time_limit": 3600}


@contextmanager
def interrupted_afterwards(work):
    """Run some work on a thread during the block, then interrupt it and check that it ends that way."""
    supervision = Supervision()

    def run():
        with supervised(supervision):
            work()

    with ThreadPoolExecutor(1) as thread:
        outcome = thread.submit(run)
        try:
            yield supervision
        finally:
            supervision.interrupt()
        with pytest.raises(Interrupted):
            outcome.result(timeout=120)


@contextmanager
def scorer_of(manifest):
    """Yield a function that scores an answer to a benchmark's first item."""
    loaded = load_revision(read_manifest(manifest))
    item = loaded.dataset.items[0]
    with closing(Host()) as host:
        executor = loaded.local_executor(host)
        gold = executor.run_gold(item)
        yield lambda answer: executor.score(ScoringTask(item, answer, gold))


@pytest.mark.parametrize("kind", ["sql", "custom"])
def test_a_busy_child_is_killed(tmp_path, kind):
    if kind == "sql":
        manifest = write_benchmark(tmp_path, numbered(1), protocol=AN_HOUR)
        endless, child_name = ENDLESS, "sandbox.child"
    else:
        manifest = write_custom(tmp_path, failing_on_nine("while True: pass"), RMSE | AN_HOUR)
        endless, child_name = "9", "function_child"

    def busy_children():
        return [child for child in descendants(os.getpid(), child_name) if cpu_seconds(child) > 0.8]

    with scorer_of(manifest) as score:
        with interrupted_afterwards(lambda: score(endless)) as supervision:
            children = wait_for(busy_children, "a busy child")
        assert not any(map(is_running, children))
    assert supervision.cpu_seconds > 0.3


@pytest.mark.parametrize("scratch", ["postgresql", "mariadb"], indirect=True)
def test_a_query_on_a_server_is_killed(tmp_path, scratch):
    asleep = "SELECT pg_sleep(3000)" if scratch.name == "postgresql" else "SELECT SLEEP(3000)"
    with scorer_of(scratch.benchmark(tmp_path, numbered(1), protocol=AN_HOUR)) as score:
        with interrupted_afterwards(lambda: score(asleep)):
            wait_for(lambda: any(query for (query,) in scratch.running()), "the query")
        assert not any(query for (query,) in scratch.running())
        assert score("SELECT 100 + 1").is_correct


@pytest.mark.parametrize("hold", [Slots.hold_one, Slots.hold_all])
def test_waiting_for_slots_ends(tmp_path, hold):
    slots = Slots(tmp_path, 1)

    def wait_for_slots():
        with hold(slots):
            pytest.fail("it got a slot that was held")

    with slots.hold_one(), interrupted_afterwards(wait_for_slots):
        assert slots.in_use() == 1
    assert slots.in_use() == 0
