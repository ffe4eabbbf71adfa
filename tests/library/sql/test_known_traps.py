"""Paribus avoids the mistakes that other scorers of text-to-SQL are known to make."""

import json

import pytest

import paribus
from paribus.benchmark.manifest import read_manifest
from paribus.loading.revision import load_revision
from tests.support.benchmarks import (
    SHOP,
    counting_to,
    numbered,
    question,
    score_pairs,
    verdicts,
    write_benchmark,
    write_json,
)


def test_a_dict_saved_with_sorted_keys_pairs_by_key(tmp_path):
    items = numbered(12)
    file = tmp_path / "p.json"
    file.write_text(
        json.dumps({str(position): item["SQL"] for position, item in enumerate(items)}, sort_keys=True)
    )
    assert list(json.loads(file.read_text()))[:4] == ["0", "1", "10", "11"]
    assert paribus.score(write_benchmark(tmp_path, items), file)["correct"] == 12


def test_repeated_ids_are_separate_items_and_one_answer_serves_both(tmp_path):
    manifest = write_benchmark(tmp_path, numbered(2, first=137) * 2)
    report = paribus.score(
        manifest, write_json(tmp_path / "p.json", {"137": "SELECT 137", "138": "SELECT 0"})
    )
    assert [item["id"] for item in report["items"]] == ["137", "138", "137", "138"]
    assert verdicts(report["items"]) == ["correct", "wrong", "correct", "wrong"]


def test_a_positional_file_follows_the_revision_it_was_written_for(tmp_path):
    a, b, c, d, e = numbered(5)
    old = write_benchmark(tmp_path / "old", [a, b, a, b, c])
    new = write_benchmark(tmp_path / "new", [a, b, c, d, e], revision="v2")
    file = write_json(
        tmp_path / "p.json", {position: item["SQL"] for position, item in enumerate([a, b, a, b, c])}
    )
    report = paribus.score(new, file, written_for=old)
    assert verdicts(report["items"]) == ["correct", "correct", "correct", "missing", "missing"]
    assert "2 of 5 prompts differ in v1 or are absent" in report["warnings"][0]


def test_databases_one_row_apart_are_two_revisions_and_share_no_results(tmp_path):
    pairs = [("SELECT count(*) FROM t", "SELECT 3")]
    longer = {"shop": f"{SHOP} INSERT INTO t VALUES ('d', 4);"}
    assert verdicts(score_pairs(tmp_path / "a", pairs)) == ["correct"]
    assert verdicts(score_pairs(tmp_path / "b", pairs, databases=longer)) == ["wrong"]
    a, b = (load_revision(read_manifest(tmp_path / folder / "benchmark.toml")).dataset for folder in "ab")
    assert a.fingerprint != b.fingerprint
    options = {"written_for": tmp_path / "a", "databases": tmp_path / "b/databases"}
    assert (
        "cannot be ranked"
        in paribus.score(tmp_path / "b", tmp_path / "a/predictions.json", **options)["warnings"][0]
    )
    assert a.items[0].prompt_hash != b.items[0].prompt_hash


def test_gold_has_a_limit_of_its_own(tmp_path):
    slow = counting_to(5e6)
    items = score_pairs(tmp_path, [(slow, "SELECT 1"), (slow, slow)], protocol={"time_limit": 0.05})
    assert verdicts(items) == ["correct", "timeout"]


def test_gold_past_its_own_limit_is_a_gold_error(tmp_path):
    (item,) = score_pairs(tmp_path, [(counting_to(1e12), "SELECT 1")], protocol={"gold_time_limit": 0.1})
    assert item["verdict"] == "gold_error"
    # On a busy machine, the detail goes on to say so.
    assert item["detail"].startswith("Passed the limit of 0.1 CPU seconds.")


def test_gold_that_reads_an_absent_table_stays_in_the_denominator(tmp_path):
    manifest = write_benchmark(tmp_path, [question(101, "SELECT * FROM absent"), question(102, "SELECT 1")])
    report = paribus.score(
        manifest, write_json(tmp_path / "p.json", {101: "SELECT * FROM absent", 102: "SELECT 1"})
    )
    assert verdicts(report["items"]) == ["gold_error", "correct"]
    assert report["metrics"]["ex"] == 50
    assert report["warnings"] == ["Gold fails on 1 item, where no answer can score: '101'."]


def test_an_empty_slice_has_no_score_and_null_is_missing(tmp_path):
    manifest = write_benchmark(tmp_path, [question(7, "SELECT 1", difficulty="simple")])
    report = paribus.score(manifest, write_json(tmp_path / "p.json", {"0": None}))
    assert verdicts(report["items"]) == ["missing"]
    assert {"tag": "difficulty", "value": "challenging", "n": 0, "correct": 0, "metrics": {}} in report[
        "slices"
    ]


def test_a_tie_under_limit_gets_the_official_verdict(tmp_path):
    gold = "SELECT name FROM t ORDER BY n LIMIT 1"
    assert verdicts(score_pairs(tmp_path, [(gold, "SELECT 'a'"), (gold, "SELECT 'b'")])) == [
        "correct",
        "wrong",
    ]


@pytest.mark.parametrize(
    "blank", ["", " \n", "\t----- bird -----\tshop", "-- no idea", "/* none */ ;", "\u00a0"]
)
def test_a_blank_answer_does_not_match_empty_gold(tmp_path, blank):
    assert verdicts(score_pairs(tmp_path, [("SELECT n FROM t WHERE n > 9", blank)])) == ["missing"]


def test_row_order_counts_for_soft_f1_alone(tmp_path):
    (item,) = score_pairs(tmp_path, [("VALUES (1), (2)", "VALUES (2), (1)")])
    assert (item["verdict"], item["soft_f1"]) == ("correct", 0)


def test_cells_compare_by_python_equality_also_from_the_cache(tmp_path):
    pairs = [("SELECT 1", "SELECT 1.0"), ("SELECT 1", "SELECT '1'"), ("SELECT 0.3", "SELECT 0.1 + 0.2")]
    pairs += [
        ("SELECT x'31'", "SELECT '1'"),
        ("SELECT 1e999", "SELECT 2e999"),
        ("SELECT 1, 2", "SELECT 2, 1"),
    ]
    for _ in range(2):
        items = score_pairs(tmp_path, pairs)
        assert verdicts(items) == ["correct", "wrong", "wrong", "wrong", "correct", "wrong"]
    assert all(item["cached"] for item in items)


def test_the_clock_is_frozen_in_utc(tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Singapore")
    pairs = [
        ("SELECT 10", "SELECT value FROM boxes WHERE d > date('now', '-1 year')"),
        ("SELECT '2026-01-01 00:00:00'", "SELECT datetime('now', 'localtime')"),
        ("SELECT '2026-01-01 00:00:00'", "SELECT CURRENT_TIMESTAMP"),
    ]
    assert verdicts(score_pairs(tmp_path, pairs)) == ["correct"] * 3
    assert (
        verdicts(score_pairs(tmp_path, pairs, protocol={"clock": "2030-01-01T08:00:00+08:00"}))
        == ["wrong"] * 3
    )


def test_text_that_is_not_utf8_compares_byte_for_byte(tmp_path):
    gold = "SELECT CAST(x'41ff42' AS TEXT)"
    pairs = [
        (gold, gold),
        (gold, f"{gold} AS other UNION ALL {gold}"),
        (gold, "SELECT CAST(x'41fe42' AS TEXT)"),
    ]
    assert verdicts(score_pairs(tmp_path, pairs)) == ["correct", "correct", "wrong"]


def test_a_query_runs_as_written(tmp_path):
    pairs = [("SELECT 15", "SELECT avg(value) FROM boxes"), ("SELECT 1", "```sql\nSELECT 1\n```")]
    assert verdicts(score_pairs(tmp_path, pairs)) == ["correct", "error"]


@pytest.mark.parametrize("answer", [1, True, ["SELECT 1"], {"sql": "SELECT 1"}])
def test_an_answer_that_is_not_text_is_a_format_error(tmp_path, answer):
    pairs = [("SELECT 1", answer), ("SELECT 1", "SELECT 1")]
    assert verdicts(score_pairs(tmp_path, pairs)) == ["format_error", "correct"]
