"""A board's page and API reply: their fields, a past time, a bad address and an empty board."""

import hashlib
import json
import socket

import pytest
from django.core.management import call_command
from django.utils import timezone

from tests.support.benchmarks import answers

PAGE = "/benchmarks/shop/board"


def test_the_reply_has_the_documented_fields(shop, owner, chunk_worker, board):
    owner.upload(answers(shop, 0), system="zero")
    owner.upload({"101": "SELECT 101"}, system="one", claimed_score=80)
    owner.upload(system="claim", claimed_score=99)
    chunk_worker.drain()
    first, last = board()["ranked"]
    expected = {
        "rank": 1,
        "system": "one",
        "owner": "owner",
        "standing": "verified",
        "score": 10,
        "correct": 1,
    }
    assert first.items() >= (expected | {"interval": [1.79, 40.42], "attempts": 1}).items()
    assert first["flags"] == ["claim differs", "partial"]
    assert (last["rank"], last["score"], last["correct"]) == (2, 0, 0)
    (claimed,) = board()["unranked"]
    assert (
        claimed.items()
        >= {"system": "claim", "standing": "self_reported", "score": 99, "would_place": 1}.items()
    )


def test_the_protocols_primary_metric_ranks(add_revision, owner, chunk_worker, board):
    add_revision(
        [{"db_id": "shop", "question": "q", "SQL": "VALUES (1), (2)"}], protocol={"primary_metric": "soft_f1"}
    )
    owner.upload({"0": "VALUES (2), (1)"}, system="exact")
    owner.upload({"0": "VALUES (1)"}, system="partly")
    chunk_worker.drain()
    assert [(row["system"], row["score"]) for row in board()["ranked"]] == [("partly", 66.67), ("exact", 0)]


def test_a_dated_board_shows_the_rows_of_that_time(shop, owner, chunk_worker, board):
    before = timezone.now()
    owner.upload(answers(shop, 3))
    waiting = timezone.now()
    chunk_worker.drain()
    scored = timezone.now()
    owner.upload(answers(shop, 8))
    chunk_worker.drain()
    assert board(at=before.isoformat())["unranked"] == []
    assert board(at=waiting.isoformat())["unranked"][0]["reason"].startswith("Its score will appear")
    assert [(row["score"], row["attempts"]) for row in board(at=scored.isoformat())["ranked"]] == [(30, 1)]
    assert [(row["score"], row["attempts"]) for row in board()["ranked"]] == [(80, 2)]


@pytest.mark.parametrize(
    ("query", "status"),
    [("revision=v9", 404), ("track=x", 404), ("protocol=xyz", 404), ("at=soon", 400), ("track=%00", 400)],
)
def test_a_bad_address_never_shows_another_board(shop, client, query, status):
    assert client.get(f"{PAGE}?{query}").status_code == status
    reply = client.get(f"/api/v1{PAGE}?{query}")
    assert (reply.status_code, type(reply.json()["detail"])) == (status, str)


def test_empty_pages_say_what_to_do_next(add_revision, client):
    assert "next=/desk/new" in client.get("/").text
    add_revision([{"db_id": "shop", "question": "q", "SQL": "SELECT 1"}], revision="a b&c")
    assert "Nothing is ranked yet" in client.get("/").text
    assert "to be the first" in client.get(PAGE, {"revision": "a b&c"}).text


def test_an_empty_board_links_to_the_tracks_that_have_rows(shop, owner, chunk_worker, read):
    owner.upload(system="No track", claimed_score=10, track=None)
    owner.upload(answers(shop, 9), system="Private", track="system", private="true")
    assert read(PAGE).texts("#other-tracks") == []

    owner.upload(answers(shop, 5), system="Agent", track="system")
    chunk_worker.drain()
    page = read(PAGE)
    assert page.text("#other-tracks") == "Another track has results: system (1 row)."
    other_board = read(PAGE + page.link("#other-tracks a"))
    assert other_board.texts("#ranked-table bdi") == ["Agent"]
    assert other_board.texts("#other-tracks") == []


def test_the_submission_page_shows_where_the_number_came_from(shop, owner, chunk_worker, client, board):
    data = json.dumps(answers(shop, 7)).encode()
    number = owner.upload(data, date="2026-03-04")
    chunk_worker.drain()
    page = client.get(f"/submissions/{number}").text
    facts = [
        board()["fingerprint"],
        board()["protocol"],
        hashlib.sha256(data).hexdigest(),
        socket.gethostname(),
    ]
    for fact in ["70.00", "7/10 correct", "2026-03-04", "Scored here", " UTC", *facts]:
        assert fact in page


def test_the_migrations_match_the_models(capsys):
    call_command("makemigrations", "--check", "--dry-run")
    assert "No changes" in capsys.readouterr().out
