"""Uploading through the API and the form: what is accepted, what is refused, and who may see it."""

import html
import io

import pytest

from apps.benchmarks.models import StoredFile
from apps.submissions.models import Evaluation, Submission, System
from tests.support.benchmarks import answers, numbered

URL = "/api/v1/benchmarks/shop/submissions"


def test_an_upload_is_queued_and_then_scored(shop, owner, chunk_worker):
    number = owner.upload(answers(shop, 7))
    waiting = owner.status(number)
    assert (waiting["status"], waiting["evaluation"]) == ("queued", None)
    assert "No worker is running" in waiting["progress"]["note"]
    chunk_worker.drain()
    scored = owner.status(number)
    assert scored["status"] == "scored"
    assert (
        scored["evaluation"].items() >= {"n": 10, "correct": 7, "metrics": {"ex": 70, "soft_f1": 70}}.items()
    )


def test_a_revision_can_be_named_by_its_fingerprint(shop, owner, board):
    assert owner.upload(answers(shop, 1), revision=board()["fingerprint"]) == owner.upload(answers(shop, 1))


def test_a_claim_needs_no_file_revision_or_track(shop, owner):
    status = owner.status(owner.upload(claimed_score=0, revision=None, track=None))
    assert (status["status"], status["standing"], status["evaluation"]) == ("claim", "unknown_revision", None)


def test_the_same_upload_again_is_the_same_submission(shop, owner, outsider):
    first = owner.upload(answers(shop, 7))
    again = owner.post(answers(shop, 7), system=" S ").json()
    assert (again["id"], again["existing"]) == (first, True)
    assert Evaluation.objects.count() == 1
    assert owner.upload(claimed_score=5) == owner.upload(claimed_score=5) != first
    assert owner.upload(answers(shop, 7), track="system") != first
    assert outsider.upload(answers(shop, 7)) != first


def test_sending_an_older_file_again_restores_its_row_and_says_what_it_ignores(
    shop, owner, chunk_worker, board
):
    first = owner.upload(answers(shop, 7))
    owner.upload(answers(shop, 0))
    again = owner.post(answers(shop, 7), claimed_score=0.7).json()
    chunk_worker.drain()
    assert [(row["submission"], row["score"], row["attempts"]) for row in board()["ranked"]] == [
        (first, 70, 2)
    ]
    assert "Ignored: claimed_score" in again["warnings"][0]
    assert "read as 0.7%" in again["warnings"][1]
    assert "public already" in owner.post(answers(shop, 7), private="true").json()["detail"]


def test_a_file_that_was_lined_up_wrongly_can_be_sent_again_in_another_mode(
    add_revision, owner, chunk_worker, board
):
    items = numbered(3, first=0)[::-1]
    add_revision(items)
    assert "pair_by=id or pair_by=position" in owner.post(answers(items, 3)).json()["detail"]
    for mode, correct in (("position", 1), ("id", 3)):
        owner.upload(answers(items, 3), pair_by=mode)
        chunk_worker.drain()
        assert board()["ranked"][0]["correct"] == correct


def test_a_positional_file_of_another_length_is_flagged_on_the_board(shop, owner, chunk_worker, board):
    owner.upload({str(position): "SELECT 101" for position in range(11)})
    chunk_worker.drain()
    assert board()["ranked"][0]["flags"] == ["uncertain order"]


def test_the_wrong_kind_of_request_gets_an_explanation(shop, owner):
    assert "takes POST" in owner.api.get(URL).json()["detail"]
    assert (
        "not JSON" in owner.api.post(URL, {"system": "S"}, content_type="application/json").json()["detail"]
    )
    assert "'revison'" in owner.api.get("/api/v1/benchmarks/shop/board?revison=v1").json()["detail"]


def test_a_private_upload_changes_nothing_that_is_public(shop, owner, board):
    owner.upload(claimed_score=5, size_billions=7)
    before = board()
    owner.upload(answers(shop, 1), size_billions=405, private="true")
    assert board() == before


def test_an_upload_needs_a_sign_in_or_a_token(shop, owner, client):
    fields = {"system": "S", "claimed_score": 5}
    assert client.post(URL, fields).status_code == 401
    assert client.post(URL, fields, headers={"Authorization": "Bearer guess"}).status_code == 401
    assert "Authorization: Bearer" in owner.browser.post(URL, fields).json()["detail"]
    assert client.post("/benchmarks/shop/upload", fields).url.startswith("/accounts/login/")
    owner.user.is_active = False
    owner.user.save()
    assert owner.api.post(URL, fields).status_code == 401
    assert not Submission.objects.exists()


@pytest.mark.parametrize(
    ("file", "fields", "cause"),
    [
        (b"", {}, "p.json: the file is empty"),
        (b"", {"claimed_score": 50}, "p.json: the file is empty"),
        (b'{"101": "SELECT', {}, "cut short"),
        ({"900": "SELECT 1"}, {}, "does not match this revision"),
        ({"0": "SELECT 1\t----- bird -----\tzoo"}, {}, "is for the database 'zoo'"),
        ({"101": "x"}, {"revision": ""}, "Name the revision"),
        ({"101": "x"}, {"track": ""}, "Name the track"),
        (None, {"claimed_score": 101}, "from 0 to 100"),
        (None, {"claimed_score": 5, "date": "2999-01-01"}, "in the future"),
        (None, {"claimed_score": 5, "source_url": "javascript:alert(1)"}, "not an http or https address"),
        (None, {"claimed_score": 5, "system": "a\x1bb"}, "printable characters"),
    ],
)
def test_the_form_and_the_api_refuse_alike_and_keep_nothing(shop, owner, file, fields, cause):
    stored = StoredFile.objects.count()
    reply = owner.post(file, **fields)
    page = owner.post_form(file, is_claim=file is None, **fields)
    assert (reply.status_code, page.status_code) == (400, 400)
    assert cause in reply.json()["detail"]
    assert cause in html.unescape(page.text)
    assert (Submission.objects.count(), System.objects.count(), StoredFile.objects.count()) == (0, 0, stored)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"slug": "absent"}, "There is no benchmark 'absent'"),
        ({"revision": "v7"}, "has no revision 'v7'. It has 'v1'"),
        ({"track": "agents"}, "It has 'single-call', 'system'"),
        ({"claimed_score": None}, "Send a predictions file, or a claimed score"),
        ({"system": None}, "system: Field required"),
        ({"system": "a\0"}, "printable"),
        ({"claimed_score": "high"}, "claimed_score: Input should be a valid number"),
        ({"claimed_score": "nan"}, "from 0 to 100"),
        ({"conditions": "[1]"}, "must be a JSON object"),
        ({"conditions": '{"a": "\\ud800"}'}, "cannot be printed"),
        ({"conditions": '{"model_calls": true}'}, "model_calls must be a number of at least 1"),
        ({"conditions": '{"tuned_on_benchmark": "no"}'}, "must be true or false"),
        ({"privat": "true"}, "'privat': not a known field"),
        ({"predictions": io.BytesIO(b"{}")}, "'predictions': not a known field"),
    ],
)
def test_the_api_names_a_bad_field(shop, owner, fields, cause):
    reply = owner.post(**{"claimed_score": 5} | fields)
    assert 400 <= reply.status_code < 500
    assert cause in reply.json()["detail"]


def test_a_path_sent_in_place_of_a_file_does_not_become_a_claim(shop, owner):
    reply = owner.api.post(URL, {"system": "S", "claimed_score": 5, "file": "p.json"})
    assert "-F file=@PATH" in reply.json()["detail"]


def test_a_body_past_the_limit_is_refused_unread(shop, owner):
    reply = owner.api.post(URL, {"system": "S"}, CONTENT_LENGTH=str(2**30))
    assert reply.status_code == 413
    assert "limit of 500 MB" in reply.json()["detail"]


def test_any_text_in_an_answer_is_stored_and_scored(shop, owner, chunk_worker):
    number = owner.upload(answers(shop, 10) | {"101": "SELECT '\0'", "102": "SELECT '\ud800'", "103": ["\0"]})
    chunk_worker.drain()
    assert owner.status(number)["evaluation"]["verdicts"].items() >= {"error": 2, "format_error": 1}.items()
    assert owner.browser.get(f"/submissions/{number}").status_code == 200


def test_a_private_upload_is_seen_only_by_its_owner_and_maintainers(
    shop, owner, outsider, maintainer, client, chunk_worker, board
):
    number = owner.upload(answers(shop, 7), system="Secret", private="true")
    assert "being scored" not in client.get("/benchmarks/shop/board").text
    chunk_worker.drain()
    for person, status in ((owner, 200), (maintainer, 200), (outsider, 404)):
        assert person.api.get(f"/api/v1/submissions/{number}").status_code == status
        assert person.browser.get(f"/submissions/{number}").status_code == status
    assert client.get(f"/api/v1/submissions/{number}").status_code == 404
    assert (board()["ranked"], board()["unranked"]) == ([], [])
    assert owner.upload(answers(shop, 7), system="Secret") == number
    assert [row["system"] for row in board()["ranked"]] == ["Secret"]
