"""The rules for standing, flags and ranks, tested on entries that are built without a database."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.boards.rules.entries import BoardContext, Entry, EntryScore
from apps.boards.rules.ranking import rank
from apps.boards.rules.standing import flags, reason, standing
from paribus.loading.protocol import read_protocol
from paribus.metrics.registry import ranking_metric
from paribus.metrics.summary import Summary

BOARD_CONTEXT = BoardContext(
    revision="v2",
    n=10,
    primary_metric="ex",
    metrics={"ex": ranking_metric(read_protocol("sql", {}))},
    releases={"v1": date(2026, 1, 1), "v2": date(2026, 10, 28)},
)


def upload(number, correct, n=10, published=True, **facts):
    summary = Summary(n, correct or 0, {"ex": 100 * (correct or 0) / n})
    uploaded_at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=number)
    entry = Entry(
        submission=number,
        system=f"s{number}",
        owner="owner",
        uploaded_at=uploaded_at,
        made_for="v2",
        track="single-call",
        published_at=uploaded_at if published else None,
    )
    return replace(entry, scored=None if correct is None else EntryScore(number, summary, summary), **facts)


def claim(number, score, **facts):
    return upload(number, None, **{"is_claim": True, "claimed_score": score, "claimed_metric": "ex"} | facts)


def ranks(*entries):
    return [(row.entry.submission, row.rank) for row in rank(entries, BOARD_CONTEXT, "single-call").ranked]


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (upload(1, 5, exclusion="Helped to build the items."), "excluded"),
        (claim(1, 5, made_for=None, exclusion="Broke a rule."), "excluded"),
        (claim(1, 5, made_for=None), "unknown_revision"),
        (claim(1, 5, made_for="v1"), "other_revision"),
        (upload(1, 5, made_for="v1", changed_prompts=1), "other_revision"),
        (upload(1, None, made_for="v1", changed_prompts=1), "other_revision"),
        (claim(1, 5), "self_reported"),
        (claim(1, 5, track=None), "self_reported"),
        (upload(1, None, pending=True), "blocked"),
        (upload(1, None, made_for="v1"), "blocked"),
        (upload(1, 5), "verified"),
        (upload(1, 5, made_for="v1"), "regraded"),
    ],
)
def test_the_first_match_decides_a_standing(entry, expected):
    assert standing(entry, BOARD_CONTEXT) == expected
    assert reason(entry, BOARD_CONTEXT).endswith(".")


def test_equal_scores_share_a_rank_and_the_earlier_upload_is_first():
    assert ranks(upload(4, 9), upload(3, 9), upload(2, 0), upload(1, 5)) == [(3, 1), (4, 1), (1, 3), (2, 4)]


def test_scores_rank_unrounded():
    assert ranks(upload(1, 20_000, 30_000), upload(2, 20_001, 30_000)) == [(2, 1), (1, 2)]


def test_the_noise_of_float_sums_breaks_no_tie():
    assert 0.4 + 0.8 != 1 + 0.2
    assert ranks(upload(1, 1 + 0.2, 140), upload(2, 0.4 + 0.8, 140)) == [(1, 1), (2, 1)]


def test_an_upload_for_a_later_revision_leaves_a_claim_on_this_one_in_view():
    entries = [claim(1, 80, system="one"), upload(2, None, system="one", made_for="v3")]
    assert [row.standing for row in rank(entries, BOARD_CONTEXT, "single-call").unranked] == ["self_reported"]


def test_a_newer_claim_with_no_track_or_for_another_revision_does_not_replace_a_row():
    for kept in (claim(1, 60), upload(1, 6, made_for="v1", changed_prompts=2)):
        entries = [
            replace(entry, system="one")
            for entry in (kept, claim(2, 99, track=None), claim(3, 99, made_for="v1"))
        ]
        assert [row.score for row in rank(entries, BOARD_CONTEXT, "single-call").unranked] == [60]


def test_a_system_shows_its_newest_ranked_submission_not_its_best():
    attempts = [upload(1, 9), upload(2, 4), upload(3, 8, withdrawn=True), upload(4, None, pending=True)]
    attempts += [upload(5, 10, published=False), upload(6, 10, track="system")]
    ranking = rank([replace(entry, system="one") for entry in attempts], BOARD_CONTEXT, "single-call")
    assert [(row.score, row.attempts) for row in ranking.ranked] == [(40, 4)]
    assert ranking.unranked == []


def test_two_owners_of_one_name_are_two_systems():
    assert len(ranks(upload(1, 5, system="x"), upload(2, 5, system="x", owner="outsider"))) == 2


def test_claims_would_place_among_ranked_entries_and_other_claims():
    entries = [upload(1, 2, 3), upload(2, 1, 3), claim(3, 99), claim(4, 66.67), claim(5, 0)]
    entries += [claim(6, 98, track=None), claim(7, 97, claimed_metric="R-VES"), claim(8, 96, made_for=None)]
    unranked = rank(entries, BOARD_CONTEXT, "single-call").unranked
    places = {
        row.entry.submission: (row.would_place, row.would_place_of) for row in unranked if row.would_place
    }
    assert places == {3: (1, 5), 4: (2, 5), 5: (5, 5)}
    assert [row.entry.submission for row in rank(entries, BOARD_CONTEXT, "system").unranked] == [6]


def test_a_claim_on_unknown_data_is_dated_against_the_release():
    assert "nine days before revision v2 was released. The newest revision then was v1." in reason(
        claim(1, 81, made_for=None, date=date(2026, 10, 19)), BOARD_CONTEXT
    )


@pytest.mark.parametrize(
    ("claimed", "made_for", "differs"),
    [(59.29, "v2", False), (59.3, "v2", False), (59.27, "v2", True), (0, "v2", True), (70, "v1", False)],
)
def test_a_claim_differs_only_beyond_its_rounding(claimed, made_for, differs):
    entry = upload(1, 83, 140, claimed_score=claimed, claimed_metric="ex", made_for=made_for)
    assert [flag.name for flag in flags(entry, BOARD_CONTEXT)] == (["claim differs"] if differs else [])


facts = st.fixed_dictionaries(
    {
        "system": st.sampled_from("abcd"),
        "track": st.sampled_from(["single-call", "system"]),
        "published": st.booleans(),
        "withdrawn": st.booleans(),
        "exclusion": st.none() | st.just("Why."),
    }
)
origins = st.sampled_from([{}, {"made_for": "v1"}, {"made_for": "v1", "changed_prompts": 2}])


@given(st.lists(st.tuples(st.booleans(), st.none() | st.integers(0, 10), facts, origins), max_size=30))
def test_nothing_is_ranked_outside_its_board(drawn):
    entries = [
        claim(number, 10 * (correct or 0), **entry_facts, **origin)
        if is_claim
        else upload(number, correct, **entry_facts, **origin)
        for number, (is_claim, correct, entry_facts, origin) in enumerate(drawn)
    ]
    ranking = rank(entries, BOARD_CONTEXT, "single-call")
    eligible = [
        entry
        for entry in entries
        if entry.scored and entry.published and entry.track == "single-call"
        if not (entry.withdrawn or entry.exclusion or entry.changed_prompts)
    ]
    newest = {entry.system: entry.submission for entry in eligible}
    assert {row.entry.system: row.entry.submission for row in ranking.ranked} == newest
    for row in ranking.ranked:
        assert row.rank == 1 + sum(other.score > row.score for other in ranking.ranked)
    assert all(row.rank is None and row.entry.system not in newest for row in ranking.unranked)
