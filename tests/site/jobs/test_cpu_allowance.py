"""An account's uploads wait once it has used a day's CPU time, and nobody else's work does."""

from datetime import timedelta

import pytest
from click.testing import CliRunner
from django.utils import timezone

from apps.audit.models import AuditEntry
from apps.cli.desk.cpu_allowance import cpu_allowance
from apps.jobs import chunk_worker as chunk_worker_module
from apps.jobs.models import CpuAllowance, Job
from apps.submissions.actions import cancel
from apps.submissions.models import Submission
from paribus.errors import Refusal
from paribus.kinds.sql.engines.sqlite import SqliteEngine
from paribus.kinds.sql.running.queries import QueryOutcome
from tests.support.benchmarks import answers, numbered
from tests.support.runs import runs_file

ITEMS = numbered(1)
THREE_MINUTES = runs_file({"101": ["SELECT 101", *(f"SELECT {run} AS minute" for run in range(3))]})


def desk(*arguments):
    return CliRunner().invoke(cpu_allowance, arguments, catch_exceptions=False).output


def used_minutes(person):
    return int(CpuAllowance.objects.get(owner=person.user).used_seconds // 60)


@pytest.fixture(autouse=True)
def _two_minutes_a_day(add_revision, chunk_worker, monkeypatch):
    """Allow two minutes a day. A query with `minute` says that it took one, and each run is a turn."""
    real_run = SqliteEngine.run
    timeout = QueryOutcome("timeout", cpu_seconds=60, wall_seconds=60)
    monkeypatch.setattr(SqliteEngine, "supports_batches", False)
    monkeypatch.setattr(
        SqliteEngine,
        "run",
        lambda engine, query: timeout if "minute" in query.sql else real_run(engine, query),
    )
    monkeypatch.setattr(chunk_worker_module, "TURN_SECONDS", 0)
    add_revision(ITEMS)
    chunk_worker.drain()
    desk("--minutes", "2")


def test_past_the_allowance_work_waits_for_the_next_day_and_says_so(owner, outsider, chunk_worker):
    slow = owner.upload(THREE_MINUTES)
    chunk_worker.drain()
    later = owner.upload(answers(ITEMS, 1), system="Later")
    other = outsider.upload(answers(ITEMS, 1))
    assert outsider.status(other)["progress"]["place"] == 1
    chunk_worker.drain()
    assert (used_minutes(owner), outsider.status(other)["status"]) == (2, "scored")
    tomorrow = timezone.now().date() + timedelta(days=1)
    note = f"allowance of CPU time (2 min), so it waits until {tomorrow} 00:00 UTC."
    for submission_id in (slow, later):
        assert note in owner.status(submission_id)["progress"]["note"]
        assert owner.status(submission_id)["progress"]["place"] is None
        outcome = owner.page(f"/submissions/{submission_id}").text("#outcome")
        assert outcome.startswith("Waiting for CPU time, with 0 of 1 items scored.")
        assert note in outcome

    CpuAllowance.objects.update(resets_at=timezone.now() - timedelta(seconds=1))
    chunk_worker.drain()
    metrics = [owner.status(number)["evaluation"]["metrics"] for number in (slow, later)]
    assert [values["ex"] for values in metrics] == [25, 100]
    assert used_minutes(owner) == 1


def test_an_accounts_own_allowance_applies_at_once_and_can_be_taken_back(owner, chunk_worker):
    slow = owner.upload(THREE_MINUTES)
    chunk_worker.drain()
    assert "of the site's allowance of 2 min. Its uploads wait" in desk()
    assert "of its own allowance of 10 min.\n" in desk("Owner", "--minutes", "10")
    chunk_worker.drain()
    assert owner.status(slow)["status"] == "scored"
    assert "Its uploads wait" in desk("owner", "--reset")
    assert "The site's allowance is 240 min" in desk("--reset")
    assert AuditEntry.objects.filter(action="cpu-allowance").count() == 4


def test_a_maintainer_of_the_site_never_waits(maintainer, chunk_worker):
    slow = maintainer.upload(THREE_MINUTES)
    chunk_worker.drain()
    assert maintainer.status(slow)["status"] == "scored"
    assert "has no limit" in desk("maintainer")


def test_work_that_a_maintainer_starts_neither_waits_nor_counts(owner, chunk_worker, add_revision, rescore):
    desk("--minutes", "3")
    slow = owner.upload(THREE_MINUTES)
    chunk_worker.drain()
    used_seconds = CpuAllowance.objects.get().used_seconds
    assert used_seconds >= 180
    rescore(slow)
    add_revision(numbered(2), revision="v2", released="2026-02-01")
    chunk_worker.drain()
    assert list(Job.objects.filter(task="evaluation").values_list("state", flat=True)) == ["done"] * 3
    assert CpuAllowance.objects.get().used_seconds == used_seconds


def test_an_upload_counts_on_later_revisions_too(owner, chunk_worker, add_revision):
    add_revision(numbered(2), revision="v2", released="2026-02-01")
    owner.upload(THREE_MINUTES)
    chunk_worker.drain()
    assert used_minutes(owner) == 2
    assert Job.objects.filter(task="evaluation", state__in=Job.UNFINISHED).count() == 2


def test_a_move_to_another_protocol_does_not_wait_for_an_owner(owner, add_revision, settle):
    desk("--minutes", "3")
    add_revision(ITEMS, protocol={"time_limit": 7})
    owner.upload(THREE_MINUTES)
    assert sorted(Job.objects.filter(task="evaluation").values_list("uses_allowance", flat=True)) == [
        False,
        True,
    ]
    settle()
    assert used_minutes(owner) == 3


def test_a_gold_run_does_not_wait_with_the_upload_that_needs_it(owner, chunk_worker, add_revision):
    owner.upload(THREE_MINUTES)
    chunk_worker.drain()
    add_revision(numbered(2), benchmark="other")
    waiting = owner.upload(answers(numbered(2), 2), slug="other")
    chunk_worker.drain()
    assert not Job.objects.filter(task="gold_run").exclude(state="done").exists()
    assert owner.status(waiting)["status"] == "queued"


def test_work_that_is_cancelled_while_it_runs_still_counts(owner, chunk_worker, monkeypatch):
    slow = owner.upload(THREE_MINUTES)

    def cancel_meanwhile(engine, query):
        cancel(Submission.objects.get(pk=slow), owner.user)
        chunk_worker.renew_leases()
        return QueryOutcome("timeout", cpu_seconds=60, wall_seconds=60)

    monkeypatch.setattr(SqliteEngine, "run", cancel_meanwhile)
    chunk_worker.drain()
    assert (used_minutes(owner), Job.objects.get(task="evaluation").state) == (1, "cancelled")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nobody"], "There is no user 'nobody'"),
        (["--minutes", "5", "--reset"], "either --minutes or --reset"),
        (["maintainer", "--minutes", "5"], "has no limit"),
    ],
)
def test_the_command_refuses_what_it_cannot_do(maintainer, arguments, cause):
    with pytest.raises(Refusal, match=cause):
        desk(*arguments)
