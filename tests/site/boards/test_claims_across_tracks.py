"""Claims have no rank, and one that would be first in its track is shown beside higher ones elsewhere."""

import pytest

from tests.support.benchmarks import numbered


@pytest.fixture
def claims(add_revision, owner):
    add_revision(numbered(5), released="2026-10-28")
    numbers = {score: owner.upload(system=f"s{score}", claimed_score=score) for score in (68.2, 90, 86.6, 88)}
    numbers[83.8] = owner.upload(system="agent", claimed_score=83.8, track="system")
    numbers[81] = owner.upload(system="early", claimed_score=81, revision=None, track=None, date="2026-10-19")
    return numbers


def test_the_api_gives_claims_a_place_but_no_rank(claims, api, board):
    overview = api("/benchmarks/shop/overview")
    assert [row["score"] for row in overview["in_score_order"]] == [90, 88, 86.6, 83.8, 68.2]
    assert not any("rank" in row for row in overview["in_score_order"])
    assert [row["score"] for row in overview["on_unknown_data"]] == [81]

    assert board()["ranked"] == board(track="system")["ranked"] == []
    assert [(row["score"], row["would_place"]) for row in board()["unranked"]] == [
        (90, 1),
        (88, 2),
        (86.6, 3),
        (68.2, 4),
        (81, None),
    ]
    agent, early = board(track="system")["unranked"]
    assert (agent["standing"], agent["would_place"], agent["would_place_of"]) == ("self_reported", 1, 1)
    assert (early["standing"], early["would_place"]) == ("unknown_revision", None)
    assert "nine days before revision v1 was released" in early["reason"]


def test_the_pages_point_to_the_higher_claims_of_other_tracks(claims, read):
    overview = read("/benchmarks/shop/overview")
    assert [row[1] for row in overview.rows("#overview-table")] == [
        "90.00",
        "88.00",
        "86.60",
        "83.80",
        "68.20",
    ]
    assert overview.rows("#overview-table")[3][3] == "system would place 1st of 1 there"
    ((_, score, why),) = overview.rows("#unknown-table")
    assert score == "81.00 EX, claimed"
    assert "nine days before revision v1 was released" in why
    assert "place" not in why

    track = read("/benchmarks/shop/board", track="system")
    assert track.rows("#ranked-table") == []
    assert "would place 1st of 1" in track.text("#unranked-table")
    assert track.text("#higher p").startswith("3 unchecked claims in other tracks are higher than 83.80")

    outcome = read(f"/submissions/{claims[83.8]}").text("#outcome")
    assert "If the claim is true, it would place 1st of 1 on the system board of v1." in outcome
    assert "other conditions, 3 unchecked claims on v1 are higher than 83.80." in outcome


def test_a_badge_names_the_revision_and_says_that_it_is_self_reported(claims, client):
    named, unnamed = (
        client.get(f"/api/v1/submissions/{claims[score]}/badge.svg").text for score in (83.8, 81)
    )
    assert "shop v1 · system: EX 83.80, self-reported" in named
    assert "revision unknown: EX 81.00, self-reported" in unnamed
