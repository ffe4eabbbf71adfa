"""A turn can end between the runs of one item. No run is repeated for that, and no verdict changes."""

from collections import Counter

import pytest
from msgspec.structs import replace

from apps.jobs import chunk_worker as chunk_worker_module
from apps.jobs.chunk_worker import ChunkWorker
from apps.jobs.models import Chunk
from apps.submissions.evaluating.results import results_of
from apps.submissions.models import Evaluation
from paribus.kinds.sql.engines.sqlite import SqliteEngine
from paribus.kinds.sql.running.queries import QueryOutcome
from paribus.runtime.functions import CallOutcome, FunctionPool
from paribus.scoring.results import Cost
from tests.support.benchmarks import SHOP, items_with_gold, numbered, write_benchmark
from tests.support.runs import runs_file
from tests.support.scorers import write_custom
from worker.tasks import TASKS


@pytest.fixture
def queries(monkeypatch):
    """Count how often each query is run.

    One with `endless` times out at once, on an idle host. One with `crowded` does so beside other work,
    the first time that it is run.
    """
    counts = Counter()
    real_run = SqliteEngine.run

    def run(engine, query):
        counts[query.sql] += 1
        if "endless" in query.sql:
            return QueryOutcome("timeout", cpu_seconds=30, wall_seconds=30)
        if "crowded" in query.sql and counts[query.sql] == 1:
            return QueryOutcome("timeout", cpu_seconds=30, wall_seconds=90)
        # These are kept out of the cache, which would hide a second run.
        return real_run(engine, query)._replace(deterministic=False)

    monkeypatch.setattr(SqliteEngine, "supports_batches", False)
    monkeypatch.setattr(SqliteEngine, "run", run)
    return counts


@pytest.fixture
def shortest_turns(monkeypatch):
    monkeypatch.setattr(chunk_worker_module, "TURN_SECONDS", 0)


@pytest.fixture
def one_item(add_revision, chunk_worker):
    add_revision(numbered(1))
    chunk_worker.drain()


def count_turns(host):
    """Do all the work, with a new worker for each turn, and return the number of turns."""
    turns = 0
    while ChunkWorker(TASKS, host, f"worker {turns}").work_once():
        turns += 1
    return turns


def first_result(submission_id):
    return results_of(Evaluation.objects.get(submission=submission_id).pk)[0]


def without_costs(result):
    return replace(result, cost=Cost(), runs=[without_costs(run) for run in result.runs])


def test_each_run_is_a_turn_and_the_result_is_that_of_one_long_turn(
    one_item, owner, outsider, host, queries, monkeypatch
):
    runs = [
        "SELECT +101",
        "SELECT 1 AS endless",
        "SELECT 7",
        "SELECT 1 AS endless",
        "SELECT 2 AS endless",
        "",
    ]
    monkeypatch.setattr(chunk_worker_module, "TURN_SECONDS", 3600)
    unbroken = owner.upload(runs_file({"101": runs}))
    assert count_turns(host) == 1
    queries.clear()
    monkeypatch.setattr(chunk_worker_module, "TURN_SECONDS", 0)
    paused = outsider.upload(runs_file({"101": runs}))
    assert count_turns(host) == 4
    assert queries == dict.fromkeys(runs[:-1], 1)
    assert without_costs(first_result(paused)) == without_costs(first_result(unbroken))
    verdicts = [run.verdict for run in first_result(paused).runs]
    assert verdicts == ["correct", "timeout", "wrong", "timeout", "timeout", "missing"]


def test_another_owner_goes_between_two_runs(
    one_item, owner, outsider, chunk_worker, queries, shortest_turns
):
    slow = owner.upload(runs_file({"101": [f"SELECT {run} AS endless" for run in range(100)]}))
    chunk_worker.work_once()
    quick = outsider.upload({"101": "SELECT +101"})
    chunk_worker.work_once()
    assert (outsider.status(quick)["status"], owner.status(slow)["status"]) == ("scored", "running")
    assert queries == {"SELECT 0 AS endless": 1, "SELECT +101": 1}


def test_looking_for_a_format_error_repeats_no_run(one_item, owner, host, queries, shortest_turns):
    submission_id = owner.upload(runs_file({"101": ["SELECT 1 AS endless", "```sql\nSELECT 101\n```"]}))
    count_turns(host)
    assert set(queries.values()) == {1}
    assert list(first_result(submission_id).repair_gains.values()) == [0.5]


def test_a_quiet_retry_repeats_only_the_runs_in_doubt_one_to_a_turn(one_item, owner, host, queries):
    final = ["SELECT +101", "SELECT 'seven'", "```sql\nSELECT 100 + 1\n```"]
    in_doubt = ["SELECT 101 AS crowded", "SELECT 101 AS also_crowded"]
    submission_id = owner.upload(runs_file({"101": [*final, "SELECT 'eight'", *in_doubt]}))
    while not Chunk.objects.filter(is_quiet_retry=True).exists():
        assert ChunkWorker(TASKS, host, "first").work_once()
    before_retry = queries.copy()
    assert count_turns(host) == 2
    assert queries - before_retry == dict.fromkeys(in_doubt, 1)
    result = first_result(submission_id)
    assert (result.verdict, result.score, result.cost.retried_alone) == ("wrong", 0.5, True)
    assert list(result.repair_gains.values()) == [pytest.approx(1 / 6)]
    # The wrong run that now stands for the item is explained, although it was not run again.
    assert result.excerpts
    assert "Only in gold" in owner.browser.get("/benchmarks/shop/items/0").text


def test_a_scorers_calls_are_kept_between_turns_and_only_its_timeout_is_retried(
    add_manifest, tmp_path, owner, chunk_worker, host, monkeypatch, shortest_turns
):
    add_manifest(write_custom(tmp_path, golds=(1, 2)))
    chunk_worker.drain()
    calls = Counter()
    real_call = FunctionPool.call

    def make_first_call(pool, function, batch):
        answer = batch[0][-1]
        calls[answer] += 1
        if answer == "9" and calls[answer] == 1:
            return [CallOutcome("timeout", cpu_seconds=30, wall_seconds=90)]
        return real_call(pool, function, batch[:1])

    monkeypatch.setattr(FunctionPool, "call", make_first_call)
    submission_id = owner.upload(runs_file({"q0": ["3", "9", "4"], "q1": ["5", "6", "7"]}))
    assert count_turns(host) >= 7
    assert [calls[answer] for answer in "345679"] == [1, 1, 1, 1, 1, 2]
    assert [run.measures["squared_error"] for run in first_result(submission_id).runs] == [4, 64, 9]


def test_runs_that_are_scored_inline_pause_too(add_plain, owner, chunk_worker, host, shortest_turns):
    add_plain("text", items_with_gold("yes"))
    chunk_worker.drain()
    submission_id = owner.upload(runs_file({"q0": ["yes", "no", "yes", "yes"]}))
    assert count_turns(host) == 4
    assert first_result(submission_id).score == 0.75


def test_a_turn_can_end_between_the_databases_of_a_suite(
    add_manifest, tmp_path, owner, chunk_worker, host, queries, shortest_turns
):
    manifest = write_benchmark(
        tmp_path,
        numbered(1),
        protocol={"match": "spider"},
        databases={"shop": SHOP, "more": f"{SHOP} DELETE FROM t"},
    )
    (tmp_path / "databases/more/more.sqlite").rename(tmp_path / "databases/shop/more.sqlite")
    add_manifest(manifest)
    chunk_worker.drain()
    queries.clear()
    submission_id = owner.upload({"101": "SELECT 98 + count(*) FROM t"})
    assert count_turns(host) == 2
    assert queries["SELECT 98 + count(*) FROM t"] == 2
    assert first_result(submission_id).detail.startswith("On shop/more.sqlite: ")
