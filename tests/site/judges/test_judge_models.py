"""Testing a judge's model from the desk, and what a site does when the model gives no judgment."""

import pytest

from apps.accounts.models import User
from apps.benchmarks.models import Benchmark, StoredJudgment
from apps.defects.services import report
from apps.desk.models import JudgeTest
from apps.jobs.chunk_worker import ChunkWorker
from apps.jobs.models import Chunk
from apps.moderation.services import remove_report, remove_submission, suspend
from apps.revalidation.starting import Scope, revalidate
from tests.support import judge_services as services
from tests.support.judges import JUDGE, completion, error
from tests.support.site.crawling import all_paths, body_of
from tests.support.site.labelling import DESK, add_judged, answering, store
from tests.support.site.searching import columns_holding
from worker.tasks import TASKS

REFUSAL = completion(None, refusal="I will not <b>say</b>.")


@pytest.fixture
def revision(add_plain, judge, settle):
    revision = add_judged(add_plain, "a", "the longest", judge=JUDGE)
    settle()
    return revision


@pytest.fixture
def drain(host):
    """A function that runs a new worker, which has no reason to skip any job."""

    def run():
        worker = ChunkWorker(TASKS, host, "another")
        worker.report()
        worker.drain()

    return run


def outcome_of_test(maintainer, drain):
    path = maintainer.fill(f"{DESK}/judge/test").path
    drain()
    return maintainer.page(path).text("#outcome")


def test_a_test_runs_once_on_a_worker_and_stores_no_judgment(revision, judge, maintainer, drain):
    judge.service = services.openai_reasoning
    assert "Asking the model" in maintainer.fill(f"{DESK}/judge/test").text()
    assert judge.requests == []
    outcome = outcome_of_test(maintainer, drain)
    assert "The judge works" in outcome
    assert "rejects a temperature of 0" in outcome
    assert "the longest" in judge.requests[0]["messages"][1]["content"]
    assert (JudgeTest.objects.count(), StoredJudgment.objects.count()) == (1, 0)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (error(401, "Bad key the-key"), "Bad key [hidden]"),
        (error(429, "Slow down.", headers={"Retry-After": "7.5"}), "a pause of 7.5 s"),
        (REFUSAL, "I will not <b>say</b>."),
        ("no", "did not give gold full credit"),
    ],
)
def test_a_test_says_what_went_wrong(revision, judge, maintainer, drain, reply, words):
    judge.faults += [reply]
    assert words in outcome_of_test(maintainer, drain)
    assert len(judge.requests) == 1


def test_a_test_names_a_missing_setting(revision, maintainer, drain, monkeypatch):
    monkeypatch.delenv("PARIBUS_JUDGE_URL")
    assert "PARIBUS_JUDGE_URL must be its address" in outcome_of_test(maintainer, drain)


def test_only_a_maintainer_tests_a_model(add_plain, owner, maintainer):
    add_judged(add_plain, "a")
    for action in ("test", "ask-again"):
        assert owner.browser.post(f"{DESK}/judge/{action}").status_code in (403, 404)
    assert "no model to test" in maintainer.browser.post(f"{DESK}/judge/test").text
    assert not JudgeTest.objects.exists()


def test_a_rejection_fails_the_upload_and_only_maintainers_read_why(
    revision, judge, owner, maintainer, drain, settle, board
):
    judge.faults += [error(400, "Quoted-secret")] * 2
    number = owner.upload(answering("a", "b"))
    drain()
    assert (owner.status(number)["status"], len(judge.requests)) == ("failed", 1)
    assert "Quoted-secret" in maintainer.page(f"{DESK}/judge").text("#failures")
    assert "Quoted-secret" in outcome_of_test(maintainer, drain)
    for path in all_paths(sorted({number, JudgeTest.objects.get().pk}), number):
        assert b"Quoted-secret" not in body_of(owner.browser.get(path)), path
    revalidate(None, Benchmark.objects.get(), Scope("v1"), "Mended.")
    settle()
    assert board()["ranked"][0]["correct"] == 1


@pytest.mark.parametrize("remedy", ["label", "ask again"])
def test_a_refused_answer_waits_for_a_maintainer(revision, judge, owner, maintainer, drain, board, remedy):
    judge.faults += [REFUSAL]
    number = owner.upload(answering("a", "b"))
    drain()
    drain()
    assert (len(judge.requests), board()["ranked"]) == (1, [])
    note = owner.status(number)["progress"]["note"]
    assert "refused" in note
    assert "I will not" not in note
    assert "to label 1 answer" in maintainer.page(DESK).text(".waiting-labels")
    if remedy == "label":
        store(maintainer, "q0,a,yes\n")
    else:
        maintainer.fill(f"{DESK}/judge/ask-again")
    drain()
    assert board()["ranked"][0]["correct"] == 1
    assert len(judge.requests) == (2 if remedy == "label" else 3)


def test_a_long_retry_after_frees_the_lease(revision, judge, owner, drain):
    judge.faults += [error(429, "Slow down.", headers={"Retry-After": "60"})]
    number = owner.upload(answering("a", "b"))
    drain()
    drain()
    assert (owner.status(number)["status"], len(judge.requests)) == ("queued", 1)
    assert Chunk.objects.get().lease is None


def test_a_refusal_ends_a_trial(revision, judge, owner, maintainer, drain):
    owner.upload(answering("a", "b"))
    drain()
    defect = report(None, revision, title="T", names=["q0"])
    judge.faults += [REFUSAL]
    path = maintainer.fill(f"/defects/{defect.pk}/try", name="q0", revision="v1", gold="c").path
    drain()
    assert "refused to judge" in maintainer.page(path).text(".notice.fault")


def test_a_trial_asks_the_judge_about_the_proposed_gold(revision, owner, maintainer, drain):
    owner.upload(answering("c", "b"))
    drain()
    defect = report(None, revision, title="T", names=["q0"])
    path = maintainer.fill(f"/defects/{defect.pk}/try", name="q0", revision="v1", gold="c").path
    drain()
    assert maintainer.page(path).texts("#tally b") == ["1", "1", "0"]


@pytest.mark.parametrize(
    "reply", [completion('{"reasoning": "It says xyzzy.", "label": "no"}'), completion(None, refusal="xyzzy")]
)
def test_a_removal_erases_what_the_judge_said_in_a_trial(revision, judge, owner, maintainer, drain, reply):
    number = owner.upload(answering("xyzzy", "b"))
    drain()
    defect = report(None, revision, title="T", names=["q0"])
    judge.faults += [reply]
    maintainer.fill(f"/defects/{defect.pk}/try", name="q0", revision="v1", gold="c")
    drain()
    assert columns_holding("xyzzy") & {"StoredJudgment.reasoning", "StoredJudgeFailure.message"}
    remove_submission(None, number, "Spam.")
    assert columns_holding("xyzzy") == set()


def test_removing_a_report_erases_what_the_judge_said_only_in_its_trial(
    revision, judge, owner, maintainer, drain
):
    judge.faults += [completion('{"reasoning": "It is plugh.", "label": "no"}')]
    owner.upload(answering("x", "b"))
    drain()
    defect = report(None, revision, title="T", names=["q0"])
    judge.faults += [completion('{"reasoning": "Gold is xyzzy.", "label": "no"}')]
    maintainer.fill(f"/defects/{defect.pk}/try", name="q0", revision="v1", gold="xyzzy")
    drain()
    assert "StoredJudgment.reasoning" in columns_holding("xyzzy")
    remove_report(None, defect.pk, "Spam.")
    assert columns_holding("xyzzy") == set()
    assert "StoredJudgment.reasoning" in columns_holding("plugh")


def test_a_suspension_cancels_a_waiting_test(revision, judge, maintainer, drain):
    maintainer.fill(f"{DESK}/judge/test")
    User.objects.create(username="second", is_superuser=True)
    suspend(None, "maintainer")
    drain()
    assert (JudgeTest.objects.get().job.state, judge.requests) == ("cancelled", [])
