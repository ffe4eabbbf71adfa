"""A removal leaves past boards, limits and other people's work as they were."""

import pytest
from django.db import IntegrityError, transaction
from django.urls import reverse
from django.utils import timezone

from apps.benchmarks.judgments import SiteJudgments
from apps.benchmarks.models import Benchmark, StoredJudgment
from apps.benchmarks.models.judgments import StoredJudgeFailure
from apps.jobs import leases
from apps.jobs.models import Chunk
from apps.moderation.models import UnjudgedRemovedAnswer
from apps.moderation.services import remove_submission
from apps.revalidation.starting import Scope, revalidate
from apps.submissions.evaluating.judged_answers import judged_answers
from apps.submissions.models import Evaluation
from apps.suites.services import add_suite
from paribus.benchmark.suite_file import parse_suite
from paribus.scoring.judgments import Judgment
from tests.support.benchmarks import answers, items_with_gold
from tests.support.site.documents import Document
from tests.support.site.labelling import add_judged, answering
from tests.support.site.searching import columns_holding


def test_past_boards_and_suites_keep_their_ranks(add_plain, owner, outsider, settle, api):
    slugs = ("north", "south")
    for slug in slugs:
        add_plain("text", items_with_gold(*[slug] * 30), benchmark=slug)
    parts = [{"benchmark": slug, "revision": "v1"} for slug in slugs]
    add_suite(None, parse_suite({"suite": "both", "revision": "r", "released": "2026-02-01", "parts": parts}))
    sent = [(owner, "Spam", 29), (outsider, "Near", 3), (outsider, "Near", 27), (outsider, "Far", 9)]
    numbers = [
        person.upload(answering(*[slug] * right, *["no"] * (30 - right)), slug=slug, system=system)
        for person, system, right in sent
        for slug in slugs
    ]
    settle()
    past = timezone.now().isoformat()
    paths = ("/benchmarks/north/board", "/suites/both/board")
    before = [api(path, at=past)["ranked"] for path in paths]
    for number in numbers[:4]:
        remove_submission(None, number, "Spam.")
    for path, rows in zip(paths, before, strict=True):
        after = api(path, at=past)["ranked"]
        assert after[0]["system"].startswith("Removed system")
        assert (after[0]["rank"], after[0]["score"]) == (1, rows[0]["score"])
        assert after[1:] == rows[1:]
        today = [(row["system"], row["rank"], row["attempts"]) for row in api(path)["ranked"]]
        assert today == [("Near", 1, 2), ("Far", 2, 1)]


def test_only_maintainers_remove_and_they_give_a_reason(shop, owner, maintainer, client):
    number = owner.upload(answers(shop, 5))
    path = f"/submissions/{number}"
    assert owner.send(f"{path}/remove", reason="Mine.").status_code == 403
    assert owner.browser.post(f"{path}/remove", {"reason": "Mine."}).status_code == 403
    assert maintainer.send(f"{path}/remove", reason=" ").status_code == 400
    page = maintainer.fill(f"{path}/remove", reason="Spam.")
    assert (page.status, page.text("#reason")) == (410, "Spam.")
    assert maintainer.send(f"{path}/remove", reason="Again.").json()["changed"] is False
    assert client.get(f"/api/v1{path}/file").status_code == 410
    assert owner.send(f"{path}/publish").status_code == 410


def test_a_removed_private_submission_stays_private(shop, owner, client, api):
    number = owner.upload(answers(shop, 5), private="true")
    remove_submission(None, number, "Spam.")
    assert client.get(f"/submissions/{number}").status_code == 404
    assert owner.browser.get(f"/submissions/{number}").status_code == 410
    assert "Removed" not in str(api("/benchmarks/shop/log"))


def test_a_shared_file_stays(shop, owner, outsider, client):
    first = owner.upload(answers(shop, 5))
    second = outsider.upload(answers(shop, 5))
    remove_submission(None, first, "Spam.")
    assert b"SELECT 101" in b"".join(client.get(f"/api/v1/submissions/{second}/file").streaming_content)


@pytest.mark.parametrize(("limit", "status"), [("submissions_per_day", 429), ("attempts_per_system", 400)])
def test_a_removal_refunds_nothing(shop, owner, limit, status):
    Benchmark.objects.update(**{limit: 1})
    remove_submission(None, owner.upload(answers(shop, 5)), "Spam.")
    assert owner.post(answers(shop, 6)).status_code == status


def test_a_worker_that_holds_a_chunk_saves_nothing(shop, owner):
    number = owner.upload(answers(shop, 5))
    chunk = Chunk.objects.get(job__evaluation__submission=number)
    assert leases.claim(chunk, "worker")
    remove_submission(None, number, "Spam.")
    assert not leases.save_progress(chunk, 10, pytest.fail, pytest.fail)


def test_the_steps_of_a_paused_item_are_erased(shop, owner):
    number = owner.upload(answers(shop, 5))
    steps = Chunk.encode_steps({0: {"step": "xyzzy"}}, [0])
    Chunk.objects.filter(job__evaluation__submission=number).update(checkpoints=steps)
    assert columns_holding("xyzzy") == {"Chunk.checkpoints"}
    remove_submission(None, number, "Spam.")
    assert columns_holding("xyzzy") == set()


def test_a_placeholder_cannot_be_ticked_for_a_comparison(shop, owner, outsider, settle, client):
    number = owner.upload(answers(shop, 6))
    outsider.upload(answers(shop, 5))
    settle()
    past = timezone.now().isoformat()
    remove_submission(None, number, "Spam.")
    page = Document(client.get(reverse("board", args=["shop"]), {"at": past}).text)
    assert [box.has_attr("disabled") for box in page.soup.select("[name=row]")] == [True, False]


def test_a_running_revalidation_ends_well(shop, owner, settle):
    number = owner.upload(answers(shop, 5))
    settle()
    revalidation = revalidate(None, Benchmark.objects.get(), Scope(revision="v1"), "Again.")
    remove_submission(None, number, "Spam.")
    settle()
    revalidation.refresh_from_db()
    assert revalidation.state == "done"


def test_only_a_removal_empties_an_evaluation_and_never_its_score(shop, owner, settle):
    number = owner.upload(answers(shop, 5))
    settle()
    with pytest.raises(IntegrityError), transaction.atomic():
        Evaluation.objects.update(outcomes=b"", breakdown={})
    remove_submission(None, number, "Spam.")
    for change in ({"summary": {}}, {"outcomes": b"12345678"}):
        with pytest.raises(IntegrityError), transaction.atomic():
            Evaluation.objects.update(**change)


def test_reasoning_goes_unless_shared_even_if_it_comes_late(add_plain, owner, outsider):
    revision = add_judged(add_plain, "a", "b", "c")
    number = owner.upload(answering("shared", "own", "late"))
    outsider.upload(answering("shared", "x", "y"))
    submission = Evaluation.objects.get(submission=number).submission
    shared, own, late = judged_answers(revision, revision.protocol, [submission])
    store = SiteJudgments(revision.benchmark_id)
    for key in (shared, own):
        store.put(key, Judgment({"label": "no"}, "Quoted."))
    failures = revision.benchmark.judge_failures
    failures.create(key=own, message="Quoted.")
    remove_submission(None, number, "Spam.")
    failures.create(key=late, message="Quoted.")
    assert list(StoredJudgeFailure.objects.values_list("key", "message")) == [(late, "")]
    store.put(late, Judgment({"label": "no"}, "Quoted."))
    assert dict(StoredJudgment.objects.values_list("key", "reasoning")) == {
        shared: "Quoted.",
        own: "",
        late: "",
    }
    assert UnjudgedRemovedAnswer.objects.get().key == late
