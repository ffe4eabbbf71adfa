"""The life of a submission: publishing, withdrawing, cancelling, flags, co-owners and email."""

import json

import pytest
from django.core import mail
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.boards.notices import send_notices
from apps.submissions.models import Evaluation, Event, Submission, System
from apps.submissions.uploading import rate_limit
from tests.support.benchmarks import answers, numbered
from tests.support.site.documents import Document


def post_action(person, number, action):
    return person.api.post(f"/api/v1/submissions/{number}/{action}")


def rows(reply):
    """Return the system, score and number of attempts of each row of a board."""
    return [(row["system"], row["score"], row["attempts"]) for row in reply["ranked"] + reply["unranked"]]


def test_two_files_and_the_second_again_are_one_row_and_two_attempts(shop, owner, chunk_worker, board):
    for correct_count in (8, 5, 5):
        owner.upload(answers(shop, correct_count))
    chunk_worker.drain()
    assert rows(board()) == [("S", 50, 2)]


def test_private_then_published_then_withdrawn_then_published(shop, owner, outsider, chunk_worker, board):
    outsider.upload(answers(shop, 9), system="best")
    owner.upload(answers(shop, 10))
    number = owner.upload(answers(shop, 5), private="true")
    chunk_worker.drain()
    assert (owner.status(number)["would_place"], owner.status(number)["rank"]) == (2, None)
    assert "it would place 2nd" in Document(owner.browser.get(f"/submissions/{number}").text).text("#outcome")
    assert "is private" in post_action(owner, number, "withdraw").json()["detail"]
    for action, score_on_board in (
        ("publish", 50),
        ("publish", 50),
        ("withdraw", 100),
        ("withdraw", 100),
        ("publish", 50),
    ):
        assert post_action(owner, number, action).status_code == 200
        assert ("S", score_on_board, 2) in rows(board())
    assert Event.objects.filter(submission=number).count() == 3


def test_a_cancelled_upload_stays_unscored_until_it_is_published_again(
    shop, add_revision, owner, chunk_worker, board
):
    number = owner.upload(answers(shop, 5))
    assert (
        post_action(owner, number, "cancel").json().items()
        >= {"status": "failed", "cause": "Cancelled by its owner."}.items()
    )
    add_revision(shop)
    chunk_worker.drain()
    assert (rows(board()), Evaluation.objects.exclude(scored_at=None).count()) == ([], 0)
    post_action(owner, number, "publish")
    chunk_worker.drain()
    assert rows(board()) == [("S", 50, 1)]
    assert "withdrawn instead" in post_action(owner, number, "cancel").json()["detail"]


def test_a_file_replaces_its_claim_once_it_is_public(shop, owner, outsider, chunk_worker, board):
    claim = owner.upload(claimed_score=90, revision=None, source_url="https://example.org/")
    assert outsider.post(answers(shop, 5), replaces=claim).status_code == 403
    assert (
        "so the file must be too" in owner.post(answers(shop, 5), replaces=claim, system="T").json()["detail"]
    )
    number = owner.upload(answers(shop, 5), replaces=claim, track=None, private="true")
    chunk_worker.drain()
    assert rows(board()) == [("S", 90, 1)]
    post_action(owner, number, "publish")
    assert (rows(board()), board()["ranked"][0]["flags"]) == ([("S", 50, 1)], ["claim differs"])
    assert (owner.status(claim)["withdrawn"], owner.status(number)["source_url"]) == (
        True,
        "https://example.org/",
    )


def test_a_file_that_was_checked_in_private_can_be_declared_anew(shop, owner, chunk_worker, board):
    checked = owner.upload(answers(shop, 5), private="true", conditions='{"temperature": 1}')
    corrected = owner.upload(answers(shop, 5), conditions='{"temperature": 0}')
    assert (owner.status(checked)["private"], owner.status(corrected)["conditions"]) == (
        True,
        {"temperature": 0},
    )
    claim = owner.upload(claimed_score=90)
    assert (
        owner.upload(answers(shop, 5), replaces=claim)
        == owner.upload(answers(shop, 5), replaces=claim)
        != corrected
    )
    chunk_worker.drain()
    assert (board()["ranked"][0]["flags"], owner.status(claim)["withdrawn"]) == (["claim differs"], True)


def test_copies_of_gold_and_of_a_public_upload_are_flagged(
    add_revision, owner, outsider, chunk_worker, board
):
    items = numbered(40)
    add_revision(items)
    original = {str(item["question_id"]): f"{item['SQL']} + 0" for item in items}
    first = owner.upload(original, system="first", private="true")
    outsider.upload(
        {key: sql.lower() + ";" for key, sql in original.items()} | {"101": "SELECT 1"},
        system="could not have seen it",
    )
    outsider.upload(
        original | {str(101 + position): f"SELECT {position}" for position in range(5)}, system="alike"
    )
    owner.upload(answers(items, 39), system="gold")
    outsider.upload(
        {str(101 + position): f"SELECT '{chr(0xD800 + position)}'" for position in range(40)},
        system="one digest",
    )
    chunk_worker.drain()

    def flags():
        return {row["system"]: row["flags"] for row in board()["ranked"] if row["flags"]}

    assert flags() == {"gold": ["matches gold"]}
    post_action(owner, first, "publish")
    outsider.upload({key: sql.lower() for key, sql in original.items()} | {"102": ""}, system="later copy")
    chunk_worker.drain()
    assert flags() == {"gold": ["matches gold"], "later copy": ["matches another upload"]}


@pytest.mark.parametrize(
    ("name", "value"), [("model_calls", 3), ("execution_feedback", True), ("candidates_per_item", 8)]
)
def test_conditions_that_contradict_the_track_are_refused(shop, owner, name, value):
    file = answers(shop, 5)
    conditions = json.dumps({name: value})
    assert (
        f"{name} is {json.dumps(value)}, but the single-call track"
        in owner.post(file, conditions=conditions).json()["detail"]
    )
    assert "Use the system track" in owner.post_form(file, **{name: json.dumps(value)}).text
    assert (
        owner.post_form(file, track="system", temperature="0", **{name: json.dumps(value)}).status_code == 302
    )
    assert Submission.objects.get().conditions == {name: value, "temperature": 0}


def test_the_form_shows_how_a_file_is_read_and_offers_a_choice(shop, owner, chunk_worker):
    file = json.dumps(
        [{"id": item["question_id"], "pred_a": "SELECT 0", "pred_b": item["SQL"]} for item in shop]
    ).encode()

    def preview(**fields):
        fields |= {"revision": "v1", "file": SimpleUploadedFile("p.json", file)}
        return Document(
            owner.browser.post("/benchmarks/shop/upload", fields, headers={"HX-Request": "true"}).text
        )

    assert preview().texts("#answer_column option")[1:] == ["pred_a", "pred_b"]
    chosen = preview(answer_column="pred_b")
    assert "lined up by question id, with the answers in 'pred_b'. It answers 10 of the 10" in chosen.text(
        ".card"
    )
    assert chosen.texts("pre") == ["SELECT 101", "SELECT 105", "SELECT 110"]
    assert "How the file is read" in owner.post_form(file, preview="1", answer_column="pred_b").text
    assert not Submission.objects.exists()
    assert Document(owner.post_form(file).text).texts("#answer_column option")[1:] == ["pred_a", "pred_b"]
    numbers = [owner.upload(file, answer_column=column) for column in ("pred_a", "pred_b")]
    chunk_worker.drain()
    assert [owner.status(number)["evaluation"]["correct"] for number in numbers] == [0, 10]


def test_uploads_have_a_rate_limit(shop, owner, outsider, monkeypatch):
    monkeypatch.setattr(rate_limit, "MAX_PER_HOUR", 2)
    monkeypatch.setattr(rate_limit.timezone, "now", lambda now=rate_limit.timezone.now(): now)  # noqa: B008
    assert [owner.post(b"{").status_code for _ in range(3)] == [400, 400, 429]
    assert outsider.post(b"{").status_code == 400


def test_a_co_owner_acts_for_a_system_until_removed(shop, owner, outsider, chunk_worker, read):
    number = owner.upload(answers(shop, 5), private="true")
    path = f"/systems/{System.objects.get().pk}"
    assert "There is no user" in owner.browser.post(path, {"co_owner_names": "nobody"}).text
    assert owner.browser.post(path, {"homepage": "javascript:alert(1)"}).status_code == 400
    owner.browser.post(path, {"co_owner_names": "Outsider"})
    outsider.browser.post(path, {"affiliation": "Example College", "co_owner_names": ""})
    assert post_action(outsider, number, "publish").status_code == 200
    assert owner.status(outsider.upload(answers(shop, 6), owner="owner"))["entry"]["owner"] == "owner"
    assert "Example College" in read(f"/submissions/{number}").text()
    assert len(Document(outsider.browser.get("/submissions").text).rows("#mine")) == 2
    owner.browser.post(path, {"co_owner_names": ""})
    assert (
        post_action(outsider, number, "withdraw").status_code
        == outsider.post(answers(shop, 7), owner="owner").status_code
        == 403
    )


def test_email_goes_once_to_those_who_ask(shop, add_revision, owner, outsider, chunk_worker):
    owner.upload(answers(shop, 1), system="before")
    chunk_worker.drain()
    for person in (owner, outsider):
        person.user.emailaddress_set.create(email=f"{person.user}@example.org", verified=True)
    owner.browser.post("/accounts/notices", {"wanted": "on"})
    outsider.upload(answers(shop, 2))
    owner.upload(answers(shop, 5))

    def sent_subjects():
        chunk_worker.drain()
        mail.outbox.clear()
        send_notices()
        assert all(message.to == ["owner@example.org"] for message in mail.outbox)
        return sorted(message.subject for message in mail.outbox)

    assert sent_subjects() == ["[Paribus] S on shop v1: Scored here"]
    assert sent_subjects() == []
    add_revision(numbered(11), revision="v2", released="2026-02-01")
    assert sent_subjects() == [f"[Paribus] {name} on shop v2: Other revision" for name in ("S", "before")]
