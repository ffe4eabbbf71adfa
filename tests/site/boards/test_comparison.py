"""The comparison of two submissions: its gains and losses, its paired test, and when it is refused."""

import pytest

from apps.desk.publishing import publish
from paribus.benchmark.manifest import read_manifest
from paribus.loading.revision import load_revision
from paribus.statistics.intervals import wilson_interval
from tests.support.benchmarks import answers, items_with_gold, numbered


def test_published_bird_predictions_show_one_real_gain_and_one_that_is_noise(
    bird, owner, chunk_worker, api, read
):
    publish(load_revision(read_manifest(bird / "2024-06/benchmark.toml")))
    numbers = [
        owner.upload(
            (bird / f"predictions/{name}.json").read_bytes(),
            slug="bird-mini-dev",
            system=name,
            revision="2024-06",
        )
        for name in ("gpt-4-turbo", "ta-gpt-4-turbo", "gpt-4", "gpt-4-32k")
    ]
    chunk_worker.drain()
    real, noise = (api("/comparison", a=a, b=b)["result"] for a, b in (numbers[:2], numbers[2:]))
    assert (real["gained"], real["lost"], real["p_value"]) == (42, 3, pytest.approx(8.65e-10, rel=1e-3))
    assert (noise["gained"], noise["lost"], noise["p_value"]) == (11, 10, 1)
    assert (real["both"], real["neither"], len(real["items"])) == (59, 36, 45)

    page = read("/comparison", a=numbers[0], b=numbers[1])
    assert page.texts("#counts b") == ["42", "3", "59", "36"]
    assert "leads gpt-4-turbo (owner) by 27.86 points of EX, which is more than chance" in page.text(
        "#reading"
    )
    assert "of the gained items, A's answer is in Markdown fences" in page.text(".notice")
    assert "p = 8.65e-10" in page.text("#reading")
    assert "chance alone could explain that" in read("/comparison", a=numbers[3], b=numbers[2]).text(
        "#reading"
    )

    ranked = api("/benchmarks/bird-mini-dev/board")["ranked"]
    assert [row["system"] for row in ranked] == ["ta-gpt-4-turbo", "gpt-4-32k", "gpt-4", "gpt-4-turbo"]
    assert ranked[-1]["p_against_leader"] == pytest.approx(3 * real["p_value"])


def test_gains_are_split_by_the_earlier_verdict_slice_and_conditions(
    add_revision, owner, chunk_worker, api, read
):
    items = [
        item | {"difficulty": "simple" if position < 4 else "moderate"}
        for position, item in enumerate(numbered(7))
    ]
    add_revision(items)
    before = answers(items, 7) | {
        "101": "",
        "102": None,
        "103": "SELECT 0",
        "104": "SELEKT",
        "107": "SELECT 0",
    }
    a = owner.upload(before, system="a", conditions='{"model_calls": 1, "temperature": 0}')
    after = answers(items, 6) | {"105": ""}
    b = owner.upload(after, system="b", track="system", conditions='{"model_calls": 4, "temperature": 0}')
    chunk_worker.drain()
    reply = api("/comparison", a=a, b=b)
    result = reply["result"]
    assert reply["comparable"] is True
    assert (result["gained"], result["lost"], result["both"], result["neither"]) == (4, 1, 1, 1)
    assert result["failures"]["semantic"]["gains_from"] == {"wrong": 1, "error": 1}
    assert (result["failures"]["process"]["gained"], result["failures"]["process"]["lost"]) == (2, 1)
    assert [(record["name"], record["difference"]) for record in result["slices"][:3]] == [
        ("difficulty:simple", 100),
        ("difficulty:moderate", -33.33),
        ("difficulty:challenging", None),
    ]
    assert [tuple(record.values()) for record in reply["differing_conditions"]] == [
        ("Track", "single-call", "system"),
        ("model_calls", "1", "4"),
    ]
    page = read("/comparison", a=a, b=b, show="neither")
    assert page.texts(".answer pre") == ["SELECT 107", "SELECT 0", "SELECT 'no'"]
    assert page.rows("#slices")[3][-1] == "n/a"


def test_across_revisions_only_the_unchanged_items_compare(
    shop, add_revision, owner, chunk_worker, api, read
):
    old = owner.upload(answers(shop, 10), system="old")
    add_revision(
        [
            item | {"question": f"New {position}?"} if position < 4 else item
            for position, item in enumerate(shop)
        ],
        revision="v2",
        released="2026-02-01",
    )
    new = owner.upload(answers(shop, 5), system="new", revision="v2")
    chunk_worker.drain()
    for query in ({}, {"revision": "v1"}, {"revision": "v2"}):
        reply = api("/comparison", a=old, b=new, **query)
        assert (reply["revision"], reply["comparable"]) == ("v2", False)
        assert len(reply["notes"]) == (query == {"revision": "v1"})
        assert "4 of these 10 questions were different" in reply["reasons"][0]
        assert (reply["result"]["n"], reply["result"]["lost"], reply["result"]["both"]) == (6, 5, 1)
    page = read("/comparison", a=old, b=new)
    assert "on 6 unchanged items of v2" in page.text("#obstacles")
    assert [row[2] for row in page.rows("#sides")] == ["100.00 EX, 6/6", "16.67 EX, 1/6"]


def test_what_cannot_be_compared_gets_the_reason(shop, add_revision, owner, chunk_worker, api, read, client):
    add_revision(numbered(3), benchmark="other")
    scored = owner.upload(answers(shop, 5))
    elsewhere = owner.upload(answers(shop[:3], 1), slug="other")
    private = owner.upload(answers(shop, 1), private="true")
    chunk_worker.drain()
    claim = owner.upload(claimed_score=5, revision=None)
    pending = owner.upload(answers(shop, 2))
    for other, why in ((claim, "A claim"), (pending, "will appear"), (elsewhere, "different benchmarks")):
        reply = api("/comparison", a=scored, b=other)
        assert (reply["comparable"], reply["result"], why in reply["reasons"][0]) == (False, None, True)
        assert why in read("/comparison", a=other, b=scored).text("#obstacles")
    assert client.get("/comparison", {"a": scored, "b": private}).status_code == 404
    assert owner.browser.get("/comparison", {"a": scored, "b": private}).status_code == 200
    assert client.get("/comparison", {"a": scored}).status_code == 400


def test_grouped_items_widen_intervals_and_weaken_tests(
    tmp_path, add_revision, owner, chunk_worker, api, board
):
    items = [item | {"pair": position // 4} for position, item in enumerate(numbered(16))]
    add_revision(items, benchmark="plain")
    add_revision(items, benchmark="grouped", columns={"group": "pair"})
    figures = {}
    for slug in ("plain", "grouped"):
        a, b = (owner.upload(answers(items, right), slug=slug, system=f"s{right}") for right in (4, 12))
        chunk_worker.drain()
        best, other = board(slug)["ranked"]
        figures[slug] = (
            api("/comparison", a=a, b=b)["result"]["p_value"],
            other["level_with_leader"],
            best["interval"],
        )
    assert figures == {
        "plain": (2 / 2**8, False, [50.5, 89.82]),
        "grouped": (2 / 2**2, True, pytest.approx(wilson_interval(0.75, 3 * (1.96 / 3.182) ** 2), abs=0.02)),
    }


def test_a_comparison_is_about_the_metric_that_ranks(add_revision, owner, chunk_worker, api, client):
    items = [item | {"SQL": "VALUES (1), (2)"} for item in numbered(8)]
    add_revision(items, protocol={"primary_metric": "soft_f1"})
    a, b = (
        owner.upload(dict.fromkeys(range(8), sql), system=name)
        for name, sql in (("a", "VALUES (2), (1)"), ("b", "VALUES (1)"))
    )
    chunk_worker.drain()
    result = api("/comparison", a=a, b=b)["result"]
    assert (result["lost"], result["difference"]) == (8, 66.67)
    assert result["reading"].startswith("b (owner) leads a (owner) by 66.67 points of Soft-F1")
    assert client.get("/api/v1/comparison", {"a": a, "b": b, "protocol": "xyz"}).status_code == 404


def test_a_p_value_too_small_for_a_float_is_never_written_as_zero(add_plain, owner, settle, api, read):
    items = items_with_gold(*(f"gold {number}" for number in range(1200)))
    add_plain("text", items)
    a, b = (
        owner.upload({item["id"]: item["gold"] + suffix for item in items}, system=name)
        for name, suffix in (("wrong", " or so"), ("right", ""))
    )
    settle()
    assert api("/comparison", a=a, b=b)["result"]["p_value"] == 0
    page = read("/comparison", a=a, b=b)
    assert page.text("#statistics").count("p < 1e-300") == 2
    assert "p = 0" not in page.text()
