"""Leases let work survive the death of its worker, and make sure that chunk result is saved once."""

import shutil
import sqlite3
import sys
from contextlib import closing
from datetime import timedelta

import pytest
from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import timezone

from apps.benchmarks.models import StoredDatabase
from apps.jobs import chunk_worker as chunk_worker_module
from apps.jobs import leases, services
from apps.jobs.chunk_worker import ChunkWorker
from apps.jobs.models import Chunk, Job
from apps.jobs.queries import next_chunk
from apps.jobs.sweeper import sweep
from apps.submissions.blocks import read_lines
from apps.submissions.evaluating.work import EvaluationWork
from apps.submissions.models import Evaluation, ResultBlock
from paribus.kinds.registry import offered_runtimes
from paribus.runtime.host import Host
from tests.support.benchmarks import answers, numbered
from worker.tasks import TASKS

ITEMS_THAT_READ_THE_DATABASE = [numbered(1)[0] | {"SQL": "SELECT count(*) FROM t"}]


def stored_result_count():
    return len(list(read_lines(ResultBlock.objects.all())))


def expire_all_leases():
    past = timezone.now() - timedelta(seconds=1)
    Chunk.objects.filter(lease__isnull=False).update(lease_until=past)


def claim_and_abandon():
    """Claim the next chunk as a worker that never finishes it, and return the chunk."""
    chunk = next_chunk(offered_runtimes())
    assert leases.claim(chunk, "doomed")
    return chunk


@pytest.fixture
def sixty_items(add_revision, chunk_worker):
    """Publish a revision of three chunks, finish its gold run, and return its items."""
    items = numbered(60)
    add_revision(items)
    chunk_worker.drain()
    return items


def test_of_two_workers_that_choose_one_chunk_only_one_gets_it(sixty_items, owner):
    owner.upload(answers(sixty_items, 50))
    first_choice = next_chunk(offered_runtimes())
    second_choice = next_chunk(offered_runtimes())
    assert first_choice == second_choice
    assert (leases.claim(first_choice, "a"), leases.claim(second_choice, "b")) == (True, False)


def test_a_live_lease_is_left_alone_and_an_expired_one_is_requeued(sixty_items, owner, chunk_worker):
    submission_id = owner.upload(answers(sixty_items, 50))
    claim_and_abandon()
    sweep()
    chunk_worker.drain()
    assert owner.status(submission_id)["progress"].items() >= {"done": 35, "total": 60, "place": None}.items()
    expire_all_leases()
    sweep()
    chunk_worker.drain()
    assert owner.status(submission_id)["evaluation"]["correct"] == 50


@pytest.mark.parametrize("swept", [False, True])
def test_a_worker_whose_lease_expired_can_neither_write_nor_renew(sixty_items, owner, swept):
    owner.upload(answers(sixty_items, 50))
    late = claim_and_abandon()
    expire_all_leases()
    if swept:
        sweep()
        assert claim_and_abandon().pk == late.pk
    leases.renew(late)
    assert not leases.save_progress(late, 25, save=lambda: pytest.fail("it wrote"), conclude=lambda: ())


def test_a_slow_chunk_saves_what_it_has_and_requeues_the_rest(sixty_items, owner, chunk_worker, monkeypatch):
    submission_id = owner.upload(answers(sixty_items, 50))
    monkeypatch.setattr(chunk_worker_module, "TURN_SECONDS", 0)
    chunk_worker.work_once()
    assert owner.status(submission_id)["progress"]["done"] == stored_result_count() == 1
    chunk_worker.drain()
    assert (owner.status(submission_id)["evaluation"]["correct"], stored_result_count()) == (50, 60)


@pytest.mark.parametrize(
    ("slots", "jobs_ahead", "sizes"),
    [(0, 0, [25] * 6 + [10]), (2, 1, [40] * 4), (2, 2, [150, 10]), (8, 2, [25] * 6 + [10])],
)
def test_a_job_has_only_enough_chunks_to_spread_it_over_the_slots(db, monkeypatch, slots, jobs_ahead, sizes):
    monkeypatch.setattr(services, "live_slots", lambda: slots)
    positions = list(range(160))
    for _ in range(jobs_ahead):
        services.enqueue("any", "Any", positions, runtime="")
    job = services.enqueue("any", "Any", positions, runtime="")
    assert [len(chunk.positions) for chunk in job.chunks.order_by("id")] == sizes


def test_the_rest_of_a_large_slow_chunk_is_shared_out(sixty_items, owner, chunk_worker, monkeypatch):
    with monkeypatch.context() as slow:
        slow.setattr(services, "_chunk_size", lambda *_: 150)
        slow.setattr(chunk_worker_module, "TURN_SECONDS", 0)
        submission_id = owner.upload(answers(sixty_items, 50))
        chunk_worker.work_once()
    assert [chunk.span for chunk in Chunk.objects.order_by("id")] == [(1, 25), (26, 50), (51, 59)]
    chunk_worker.drain()
    assert (owner.status(submission_id)["evaluation"]["correct"], stored_result_count()) == (50, 60)


def test_the_end_of_a_gold_run_wakes_workers_for_what_waits(shop, owner, chunk_worker, monkeypatch):
    owner.upload(answers(shop, 5))
    woken = []
    monkeypatch.setattr(
        services, "wake_on_commit", lambda: woken.append(Job.objects.filter(state="done").count())
    )
    chunk_worker.drain()
    assert woken == [1]


def test_a_job_that_keeps_killing_its_worker_fails_and_can_be_sent_again(
    sixty_items, owner, outsider, chunk_worker, board
):
    doomed = owner.upload(answers(sixty_items, 50))
    for _ in range(leases.MAX_FAILED_ATTEMPTS):
        assert owner.status(doomed)["status"] != "failed"
        claim_and_abandon()
        expire_all_leases()
        sweep()
    assert owner.status(doomed).items() >= {"status": "failed", "evaluation": None}.items()
    assert "The worker stopped answering" in owner.browser.get(f"/submissions/{doomed}").text
    outsider.upload(answers(sixty_items, 0))
    chunk_worker.drain()
    assert [(row["owner"], row["rank"]) for row in board()["ranked"]] == [("outsider", 1)]
    assert [(row["standing"], row["score"]) for row in board()["unranked"]] == [("blocked", None)]

    assert owner.upload(answers(sixty_items, 50)) == doomed
    chunk_worker.drain()
    assert owner.status(doomed)["evaluation"]["correct"] == 50


def test_a_chunk_that_has_failed_before_has_its_worker_to_itself(
    sixty_items, owner, chunk_worker, monkeypatch
):
    owner.upload(answers(sixty_items, 50))
    leases.record_failed_attempt(claim_and_abandon(), "It died.")
    second_chunk_ran = []
    do_batch = EvaluationWork.do_batch

    def do_batch_and_try_second_chunk(work, positions):
        if positions[0] in (0, 25):
            second_chunk_ran.append(chunk_worker.work_once())
        return do_batch(work, positions)

    monkeypatch.setattr(EvaluationWork, "do_batch", do_batch_and_try_second_chunk)
    chunk_worker.drain()
    assert second_chunk_ran == [False, True]


def test_a_failed_gold_run_fails_what_waits_for_it_and_adding_again_repairs_both(
    shop, add_revision, owner, chunk_worker
):
    submission_id = owner.upload(answers(shop, 5))
    for _ in range(leases.MAX_FAILED_ATTEMPTS):
        leases.record_failed_attempt(claim_and_abandon(), "The disk is full.")
    sweep()
    assert "The gold run of shop v1 failed" in owner.status(submission_id)["cause"]
    add_revision(shop)
    chunk_worker.drain()
    assert owner.status(submission_id)["evaluation"]["correct"] == 5


def test_a_worker_claims_only_what_it_can_run(shop, owner, chunk_worker, host, monkeypatch):
    submission_id = owner.upload(answers(shop, 5))
    with monkeypatch.context() as older:
        older.setattr(chunk_worker_module, "offered_runtimes", lambda: ["sql scorer 1, sqlite 3.40.1"])
        other = ChunkWorker(TASKS, host, "older")
        other.report()
        assert not other.work_once()
    assert "No running worker has sql scorer 1, sqlite" in owner.status(submission_id)["progress"]["note"]
    chunk_worker.drain()
    assert owner.status(submission_id)["status"] == "scored"


@pytest.fixture
def stored_database(add_revision, tmp_path, settings):
    """Publish a revision, and return the path of its database in shared storage."""
    settings.HOME = tmp_path
    add_revision(ITEMS_THAT_READ_THE_DATABASE)
    return default_storage.path(StoredDatabase.objects.get().file.location)


def test_work_waits_for_absent_storage_however_long(stored_database, owner, chunk_worker, host, tmp_path):
    submission_id = owner.upload({"101": "SELECT 3"})
    shutil.move(stored_database, tmp_path / "away")
    for _ in range(2 * leases.MAX_FAILED_ATTEMPTS):
        ChunkWorker(TASKS, host, "broken").drain()
    assert "On the worker broken: The file" in Job.objects.get(task="gold_run").cause
    shutil.move(tmp_path / "away", stored_database)
    chunk_worker.drain()
    assert (owner.status(submission_id)["evaluation"]["correct"], Evaluation.objects.count()) == (1, 1)


def test_a_stored_database_that_has_changed_is_never_scored_against(
    stored_database, add_revision, owner, chunk_worker, host
):
    submission_id = owner.upload({"101": "SELECT 3"})
    with open(stored_database, "ab") as file:  # noqa: PTH123
        file.write(b"x")
    for _ in range(leases.MAX_FAILED_ATTEMPTS):
        ChunkWorker(TASKS, host, "broken").drain()
    sweep()
    assert "no longer matches its hash" in owner.status(submission_id)["cause"]
    add_revision(ITEMS_THAT_READ_THE_DATABASE)
    chunk_worker.drain()
    assert owner.status(submission_id)["evaluation"]["correct"] == 1


def test_a_worker_that_cannot_run_queries_leaves_the_work_to_others(
    sixty_items, owner, maintainer, chunk_worker, monkeypatch
):
    submission_ids = [owner.upload(answers(sixty_items, correct_count)) for correct_count in range(3)]
    with monkeypatch.context() as faulty, closing(Host()) as host:
        faulty.setattr(sys, "executable", shutil.which("false"))
        for _ in range(2 * leases.MAX_FAILED_ATTEMPTS):
            broken = ChunkWorker(TASKS, host, "broken")
            broken.drain()
        broken.report()
    assert "It has put a job back: A query child could not start" in maintainer.browser.get("/status").text
    chunk_worker.drain()
    assert [owner.status(submission_id)["evaluation"]["correct"] for submission_id in submission_ids] == [
        0,
        1,
        2,
    ]


def test_a_host_fetches_a_database_once_unless_its_copy_is_changed(
    stored_database, owner, chunk_worker, monkeypatch
):
    fetched = []
    real_open = default_storage.open

    def record_and_open(name):
        fetched.append(name)
        return real_open(name)

    monkeypatch.setattr(default_storage, "open", record_and_open)
    owner.upload({"101": "SELECT 3"})
    chunk_worker.drain()
    assert len(fetched) == 1
    with closing(sqlite3.connect(settings.HOME / "databases" / StoredDatabase.objects.get().file_id)) as copy:
        copy.executescript("DELETE FROM boxes")
    submission_id = owner.upload({"101": "SELECT count(n) + (SELECT count(*) FROM boxes) - 2 FROM t"})
    chunk_worker.drain()
    assert (len(fetched), owner.status(submission_id)["evaluation"]["correct"]) == (2, 1)
