"""An upload with no score says truthfully why, and what it cost."""

import json

import pytest

from apps.benchmarks.models import Benchmark
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.submissions.models import Evaluation
from apps.submissions.uploading.quota import quota_of
from tests.support.benchmarks import answers, items_with_gold, numbered

BOARD = "/benchmarks/shop/board"


def test_an_upload_that_waits_for_labels_is_not_shown_as_being_scored(
    add_plain, owner, chunk_worker, read, board
):
    add_plain(
        "judged", items_with_gold("a"), protocol={"judge": {"name": "panel", "labels": {"yes": 1, "no": 0}}}
    )
    number = owner.upload(json.dumps([{"id": "q0", "answer": "b"}]).encode())
    assert "being scored" in read(BOARD).text()
    chunk_worker.drain()
    Job.objects.update(cause="Whatever words the scorer has for it.")
    for text in (read(BOARD).text(), read(f"/submissions/{number}").text(), board()["unranked"][0]["reason"]):
        assert "waits for a maintainer to label its answers" in text
        assert "being scored" not in text
    owner.send(f"/submissions/{number}/cancel")
    assert not Job.objects.filter(awaits_labels=True).exists()


def test_a_withdrawn_upload_is_not_shown_as_being_scored(shop, owner, read):
    number = owner.upload(answers(shop, 5))
    owner.send(f"/submissions/{number}/withdraw")
    page = read(BOARD)
    assert "being scored" not in page.text()
    assert page.soup.select("[hx-get]") == []
    for text in (read(f"/submissions/{number}").text("#outcome"), owner.status(number)["entry"]["reason"]):
        assert "withdrawn before it had a score" in text


def test_the_page_says_whether_an_unscored_upload_counts_against_the_quota(add_revision, owner):
    items = numbered(3)
    add_revision(items, submissions_per_day=5)
    failed = owner.upload(answers(items, 1))
    jobs.fail(Evaluation.objects.get().job, "A disk broke.")
    assert quota_of(owner.user, Benchmark.objects.get()).used == 0
    assert "does not count against any limit" in owner.page(f"/submissions/{failed}").text("#outcome")

    cancelled = owner.upload(answers(items, 2))
    owner.send(f"/submissions/{cancelled}/cancel")
    text = owner.page(f"/submissions/{cancelled}").text("#outcome")
    assert quota_of(owner.user, Benchmark.objects.get()).used == 1
    assert "still counts against" in text
    assert "costs none" not in text


@pytest.mark.parametrize(
    ("end", "reason"),
    [
        (lambda job: jobs.fail(job, "A disk broke."), "Its scoring failed."),
        (jobs.cancel, "Its scoring was cancelled."),
        (lambda job: jobs.stop([job.pk], "Not needed."), "Its scoring was stopped before it finished."),
    ],
)
def test_a_row_says_how_its_scoring_ended(shop, owner, board, read, end, reason):
    owner.upload(answers(shop, 5))
    end(Evaluation.objects.get().job)
    assert board()["unranked"][0]["reason"] == reason
    assert reason in read(BOARD).text()
