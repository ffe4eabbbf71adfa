"""Tests of revalidation: its scopes, its report, cancelling, switching protocols, and the schedule."""

from datetime import timedelta

import pytest
from django.utils import timezone

from apps.benchmarks.models import Environment, GoldRun, Revision
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.revalidation import progress
from apps.revalidation.lineage import invalidate
from apps.revalidation.models import Revalidation
from apps.revalidation.schedule import start_due_revalidations
from apps.submissions.evaluating.results import results_of, save_results
from apps.submissions.models import Evaluation, HostShare, Submission
from paribus.kinds.sql import settings as sql
from paribus.scoring.results import Result, Verdict
from tests.site.forging import forge_figures
from tests.support.benchmarks import answers, numbered

REVALIDATIONS_PATH = "/benchmarks/shop/revalidations"


@pytest.fixture
def submission_ids(shop, owner, settle):
    """Three scored submissions: systems a and b on one track, and c on another."""
    tracks = {"a": "single-call", "b": "single-call", "c": "system"}
    numbers = [
        owner.upload(answers(shop, 7 - index), system=name, track=tracks[name])
        for index, name in enumerate(tracks)
    ]
    settle()
    return numbers


def start_revalidation(maintainer, **fields):
    response = maintainer.send(REVALIDATIONS_PATH, **{"revision": "v1", "reason": "Why."} | fields)
    assert response.status_code == 202, response.content
    return response.json()["id"]


def report(maintainer, number):
    return maintainer.api.get(f"/api/v1/revalidations/{number}").json()


def test_the_report_has_the_changed_verdicts_scores_and_ranks(
    submission_ids, maintainer, settle, board, monkeypatch
):
    monkeypatch.setattr(progress, "MAX_QUEUED", 2)
    # As if a faulty host had lost two of a's answers.
    faulty = Evaluation.objects.get(submission=submission_ids[0])
    save_results(faulty, dict.fromkeys([0, 1], Result(Verdict.TIMEOUT)))
    summary = faulty.summary | {"correct": 5, "metrics": {"ex": 50.0, "soft_f1": 50.0}}
    forge_figures(faulty.submission, summary=summary, unchanged=summary)

    number = start_revalidation(maintainer)
    assert start_revalidation(maintainer) == number
    assert Evaluation.objects.count() == 5
    assert [row["system"] for row in board()["ranked"]] == ["b", "a"]
    assert "0 of 3 scored" in maintainer.page(f"/revalidations/{number}").text("#progress")
    settle()
    reply = report(maintainer, number)
    assert reply["status"] == "done"
    assert reply["scored"] == 3
    assert Submission.objects.count() == 3
    ((before, after, verdicts),) = [
        (change["before"], change["after"], change["verdicts"]) for change in reply["changes"]
    ]
    assert before == 50
    assert after == 70
    assert [change["id"] for change in verdicts] == ["101", "102"]
    assert [(change["system"], change["before"], change["after"]) for change in reply["ranks"]] == [
        ("a", 2, 1),
        ("b", 1, 2),
    ]
    page = maintainer.page(f"/revalidations/{number}")
    assert page.texts("#counts b") == ["3", "1", "0"]
    assert page.rows(".movements")[0][1:] == ["50.00 2nd", "70.00 1st", "+20.00"]
    assert not results_of(Evaluation.objects.filter(submission=submission_ids[0]).last().pk)[7].cost.cached


def test_each_scope_takes_what_it_names(submission_ids, maintainer, settle):
    def rescored(**scope):
        number = start_revalidation(maintainer, **scope)
        settle()
        return list(Revalidation.objects.get(pk=number).rescorings.values_list("submission", flat=True))

    other = Environment.objects.create(host="other", runtime="", paribus_version="", cores=1, slots=1)
    HostShare.objects.filter(evaluation__submission=submission_ids[1]).update(environment=other)
    assert rescored(revision=None, host="other") == submission_ids[1:2]
    assert rescored(revision=None, submission=submission_ids[2]) == submission_ids[2:]
    assert GoldRun.objects.count() == 1
    assert rescored(track="single-call") == submission_ids[:2]
    assert GoldRun.objects.count() == 2
    GoldRun.objects.first().environments.add(other)
    assert rescored(host="other") == submission_ids
    assert GoldRun.objects.count() == 3


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"revision": "v9"}, "no revision 'v9'"),
        ({"revision": None}, "Name the revision"),
        ({"reason": ""}, "Give a reason"),
        ({"host": "absent"}, "No host named"),
        ({"submission": 10**30}, "no submission"),
        ({"trak": "system"}, "trak"),
    ],
)
def test_what_cannot_be_revalidated(shop, maintainer, fields, cause):
    response = maintainer.send(REVALIDATIONS_PATH, **{"revision": "v1", "reason": "Why."} | fields)
    assert response.status_code // 100 == 4
    assert cause in response.json()["detail"]
    assert not Revalidation.objects.exists()


def test_cancelling_keeps_what_is_scored_and_what_an_upload_waits_for(
    submission_ids, shop, owner, maintainer, settle, board
):
    number = start_revalidation(maintainer)
    fresh = owner.upload(answers(shop, 9), system="fresh")
    assert maintainer.send(f"/revalidations/{number}/cancel").json()["status"] == "cancelled"
    settle()
    assert owner.status(fresh)["status"] == "scored"
    assert Evaluation.objects.exclude(scored_at=None).count() == 4
    assert [row["score"] for row in board()["ranked"]] == [90, 70, 60]


def test_a_board_never_mixes_two_protocols(
    submission_ids, shop, add_revision, owner, chunk_worker, board, read
):
    old_protocol = board()["protocol"]
    cited_at = timezone.now().isoformat()
    add_revision(shop, protocol={"time_limit": 5, "primary_metric": "soft_f1"})
    owner.upload(answers(shop, 9), system="meanwhile")
    assert "under new rules" in read("/benchmarks/shop/board").text("#moving")

    protocols_shown = set()
    for _ in range(100):
        chunk_worker.work_once()
        progress.advance_revalidations()
        current_board = board()
        used = Evaluation.objects.filter(pk__in=[row["evaluation"] for row in current_board["ranked"]])
        assert {evaluation.protocol_id for evaluation in used} == {current_board["protocol"]}
        assert {row["system"] for row in current_board["ranked"]} >= {"a", "b"}
        protocols_shown.add(current_board["protocol"])
        if not Job.objects.filter(state__in=Job.UNFINISHED).exists():
            break
    assert len(protocols_shown) == 2
    assert current_board["ranked"][0]["system"] == "meanwhile"
    assert current_board["ranked"][0]["metric"] == "soft_f1"
    assert (
        board(at=cited_at)["protocol"]
        == board(protocol=old_protocol[:12])["protocol"]
        == old_protocol
        != current_board["protocol"]
    )
    add_revision(shop)
    assert Revalidation.objects.count() == 1


def test_a_move_that_would_lose_a_score_does_not_switch(submission_ids, maintainer, settle, board):
    old_protocol = board()["protocol"]
    assert (
        "is the protocol that v1 has now"
        in maintainer.fill("/benchmarks/shop/desk/protocol", settings="", reason="Why.").text()
    )
    page = maintainer.fill(
        "/benchmarks/shop/desk/protocol", settings="[protocol]\ntime_limit = 5", reason="Why."
    )
    jobs.fail(Evaluation.objects.last().job, "A fault.")
    settle()
    assert "1 submission could not be scored under the new protocol" in maintainer.page(page.path).text()
    assert board()["protocol"] == old_protocol
    assert Revision.objects.get().next_protocol is None
    half_filled = {"protocol": Evaluation.objects.last().protocol_id}
    assert maintainer.browser.get("/benchmarks/shop/board", half_filled).status_code == 404


def test_after_an_upgrade_revalidating_moves_to_the_new_version(
    submission_ids, shop, owner, maintainer, settle, monkeypatch
):
    monkeypatch.setattr(sql, "VERSION", 2)
    stuck_id = owner.upload(answers(shop, 9), system="stuck")
    settle()
    assert owner.status(stuck_id)["status"] == "queued"
    assert (
        "Revalidate all of it"
        in maintainer.send(REVALIDATIONS_PATH, submission=stuck_id, reason="Why.").json()["detail"]
    )
    start_revalidation(maintainer)
    settle()
    assert owner.status(stuck_id)["evaluation"]["correct"] == 9
    assert Revision.objects.get().protocol.rules.scorer_version == 2
    assert not Job.objects.filter(state__in=Job.UNFINISHED).exists()


def test_old_scores_are_flagged_and_revalidated_on_schedule(add_revision, owner, settle, board):
    items = numbered(2)
    add_revision(items, revalidation_minutes=180)
    for right in range(2):
        owner.upload(answers(items, right), system=f"s{right}")
    settle()
    start_due_revalidations()
    assert Revalidation.objects.count() == 0
    assert board()["ranked"][0]["flags"] == []

    Evaluation.objects.update(scored_at=timezone.now() - timedelta(minutes=200))
    invalidate(None, Evaluation.objects.first(), "Taken back.")
    assert board()["ranked"][0]["flags"] == ["stale"]
    for _ in range(2):
        start_due_revalidations()
        settle()
    assert Revalidation.objects.count() == 1
    assert board()["ranked"][0]["flags"] == []
    assert board()["unranked"][0]["standing"] == "blocked"


def test_a_revalidation_whose_gold_run_was_invalidated_is_not_reused(submission_ids, maintainer, settle):
    first = start_revalidation(maintainer)
    invalidate(None, GoldRun.objects.last(), "A bad host.")
    second = start_revalidation(maintainer)
    settle()
    assert [report(maintainer, number)["status"] for number in (first, second)] == ["failed", "done"]


def test_a_move_includes_scores_from_before_a_date_was_corrected(
    submission_ids, shop, add_revision, settle, board
):
    add_revision(shop[1:], revision="v2", released="2026-02-01")
    settle()
    add_revision(shop[1:], revision="v2", released="2025-02-01", protocol={"time_limit": 5})
    settle()
    assert Revalidation.objects.get().state == "done"
    assert len(board(revision="v2")["ranked"]) == 2
