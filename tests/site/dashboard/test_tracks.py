"""Tracks that a maintainer defines, in a manifest or on the desk, and their rules."""

import json

import pytest

from apps.benchmarks.models import Track
from apps.desk.exclusions import exclude, lift_exclusion
from paribus.errors import Refusal
from tests.support.benchmarks import items_with_gold

ITEMS = items_with_gold("a", "b")
FILE = {"q0": "a", "q1": "c"}
RULE = {
    "tuned_on_benchmark": False,
    "model_calls": {"min": 1, "max": 2},
    "size_billions": {"max": 8},
    "extra_data": False,
}
CONSTRAINED = {"name": "constrained", "description": "Provided data only.", "requires": RULE}
OPEN = {"name": "open"}
TRACKS = "/benchmarks/shop/desk/tracks"
TRACK = "/benchmarks/shop/desk/track"


@pytest.fixture
def publish(add_plain):
    return lambda *tracks, **keys: add_plain(
        "text", ITEMS, **({"tracks": list(tracks)} if tracks else {}), **keys
    )


def names():
    return [track.name for track in Track.objects.all()]


def test_a_manifests_tracks_replace_the_usual_two_and_change_no_hash(publish, api):
    plain = publish()
    assert names() == ["single-call", "system"]
    again = publish(
        CONSTRAINED, OPEN, description="Letters.", citation="Cite.", links={"A": "https://example.org"}
    )
    assert (again.pk, again.fingerprint, again.protocol_id) == (
        plain.pk,
        plain.fingerprint,
        plain.protocol_id,
    )
    assert api("/benchmarks/shop")["track_details"] == [
        CONSTRAINED,
        {"name": "open", "description": "", "requires": {}},
    ]
    publish()
    assert names() == ["constrained", "open"]
    publish(OPEN, CONSTRAINED)
    assert api("/benchmarks/shop/board")["track"] == "open"


def test_an_older_revisions_manifest_leaves_the_tracks_alone(publish, add_plain):
    publish(OPEN)
    add_plain("text", ITEMS[:1], revision="v0", released="2025-01-01", tracks=[CONSTRAINED])
    assert names() == ["open"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (
            {"tuned_on_benchmark": True},
            "tuned_on_benchmark is true, but the constrained track requires it to be false.",
        ),
        ({"model_calls": 3}, "model_calls is 3, but the constrained track requires it to be from 1 to 2."),
        ({"extra_data": 0}, "extra_data is 0, but the constrained track requires it to be false."),
    ],
)
def test_an_upload_that_breaks_the_rule_is_refused_with_it(publish, owner, fields, cause):
    publish(CONSTRAINED, OPEN)
    for file, claim in ((FILE, None), (None, 50)):
        refused = owner.post(file, claimed_score=claim, track="constrained", conditions=json.dumps(fields))
        assert refused.json()["detail"] == f"{cause} Provided data only. Use the open track."
    owner.upload(FILE, track="open", conditions=json.dumps(fields))
    owner.upload(FILE, track="constrained", conditions='{"model_calls": 2, "extra_data": false}')


def test_the_form_asks_for_what_a_rule_is_about_and_the_board_names_what_is_missing(
    publish, owner, settle, read
):
    publish(OPEN | {"requires": {"size_billions": {"max": 8}}})
    assert "has a rule on this (at most 8), so fill it in" in owner.post_form(FILE, track="open").text
    assert owner.post_form(FILE, track="open", size_billions=7).status_code == 302
    owner.upload(FILE, system="Silent", track="open")
    settle()
    notes = [row[1] for row in read("/benchmarks/shop/board").rows("#ranked-table")]
    assert ["leaves undeclared: Size" in note for note in notes] == [False, True]


def test_a_rule_on_size_holds_for_what_the_system_declared_before_or_later(publish, owner):
    publish(CONSTRAINED, OPEN)
    owner.upload(FILE, system="Large", track="open", size_billions=70)
    assert "size_billions is 70" in owner.post(FILE, system="Large", track="constrained").json()["detail"]
    small = owner.upload(FILE, system="Small", track="constrained", size_billions=7)
    refused = owner.post(FILE, system="Small", track="open", size_billions=70)
    assert f"submission {small}" in refused.json()["detail"]
    edit = owner.page(f"/submissions/{small}").link("#outcome a[href^='/systems/']")
    errors = owner.fill(edit, **owner.page(edit).form_values() | {"size_billions": "70"}).field_errors()
    assert "requires it to be at most 8" in errors["size_billions"]


def test_a_track_with_entries_is_not_removed(publish, owner, maintainer):
    publish(CONSTRAINED, OPEN)
    owner.upload(FILE, track="open", private="true")
    with pytest.raises(Refusal, match="The track 'open' has 1 submission, so it cannot be removed"):
        publish(CONSTRAINED)
    assert "has 1 submission" in maintainer.fill(TRACKS, remove="open").text("[role=alert]")
    assert "has 1 submission" in maintainer.fill(f"{TRACK}?name=open", name="free").text("[role=alert]")
    maintainer.fill(TRACKS, remove="constrained")
    assert names() == ["open"]


def test_a_new_rule_leaves_no_listed_entry_that_breaks_it(publish, owner):
    publish(OPEN)
    number = owner.upload(FILE, track="open", conditions='{"model_calls": 5}')
    stricter = OPEN | {"requires": {"model_calls": {"max": 1}}}
    with pytest.raises(Refusal, match=f"which these entries break: 'S .owner., submission {number}'"):
        publish(stricter)
    owner.send(f"/submissions/{number}/withdraw")
    publish(stricter)
    assert "requires it to be at most 1" in owner.send(f"/submissions/{number}/publish").json()["detail"]


def test_an_exclusion_is_not_lifted_from_an_entry_that_breaks_the_rule(publish, owner):
    benchmark = publish(OPEN).benchmark
    number = owner.upload(FILE, track="open", conditions='{"model_calls": 5}')
    exclusion = exclude(None, benchmark, number, "Too many calls.", whole_system=False)
    publish(OPEN | {"requires": {"model_calls": {"max": 1}}})
    with pytest.raises(Refusal, match=f"Submission {number} cannot be ranked again: model_calls is 5"):
        lift_exclusion(None, benchmark, exclusion.pk, "Why not.")
    assert benchmark.exclusions.get().until is None


def test_tracks_are_edited_on_the_desk(publish, maintainer, owner, read):
    publish(CONSTRAINED)
    maintainer.fill(TRACK, name="<b>small</b>", description="Tiny.", token_limit="100", open_weights="True")
    assert "Two tracks are named" in maintainer.fill(TRACK, name="Constrained").text("[role=alert]")
    path = f"{TRACK}?name=constrained"
    maintainer.fill(path, **maintainer.page(TRACK, name="constrained").form_values() | {"model_calls": ""})
    maintainer.fill(TRACKS, first="<b>small</b>")
    small, constrained = Track.objects.all()
    assert small.requires == {"token_limit": {"max": 100}, "open_weights": True}
    assert constrained.requires == RULE | {"model_calls": {"min": 1}}
    assert "<b>small</b> Tiny. Token limit of an answer: at most 100." in read("/benchmarks/shop/about").text(
        "#tracks"
    )
    assert "The rule of the track 'constrained' changed" in read("/benchmarks/shop/log").text()
    assert owner.browser.post(TRACKS, {"remove": "constrained"}).status_code == 403


@pytest.mark.parametrize(
    ("tracks", "cause"),
    [
        ([OPEN, {"name": "Open"}], "Two tracks are named 'Open'"),
        ([{"description": "No name."}], "name is missing"),
        ([OPEN | {"require": {}}], "Did you mean requires?"),
        ([OPEN | {"requires": {"model_call": 1}}], "Did you mean model_calls?"),
        ([OPEN | {"requires": {"model_calls": {"most": 1}}}], "model_calls must be a number, or a range"),
        (
            [OPEN | {"requires": {"model_calls": {"min": 2, "max": 1}}}],
            "model_calls must be a number, or a range",
        ),
        ([OPEN | {"requires": {"tuned_on_benchmark": "no"}}], "must be true or false"),
        (["open"], "tracks must be tables under headings"),
    ],
)
def test_a_faulty_track_is_refused_with_the_cause(publish, tracks, cause):
    with pytest.raises(Refusal) as refusal:
        publish(*tracks)
    assert cause in refusal.value.cause
