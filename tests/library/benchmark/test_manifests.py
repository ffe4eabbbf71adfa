"""A bad manifest, items file or database is refused with its cause, and unusual but valid ones are read."""

import json
import re

import apsw
import pytest

from paribus import Refusal
from paribus.benchmark.manifest import read_manifest
from paribus.loading.revision import load_revision
from tests.support.benchmarks import numbered, question, write_benchmark


def assert_refused(manifest, cause):
    with pytest.raises(Refusal, match=re.escape(cause)):
        load_revision(read_manifest(manifest))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"revision": None}, "revision is missing"),
        ({"kind": "essay"}, "'judged', 'text' or 'custom', not 'essay'"),
        ({"benchmark": "a/b"}, "benchmark must be up to 64 letters"),
        ({"released": "last week"}, "released must be a date"),
        ({"licnece": "MIT"}, "Did you mean licence?"),
        ({"gold": "hidden"}, "needs submissions_per_day"),
        ({"items": "absent.json"}, "absent.json: cannot be read"),
        ({"databases": "absent"}, "no such folder"),
        ({"only_databases": ["shoop"]}, "no item uses the database 'shoop'"),
        ({"protocol": {"timelimit": 3}}, "Did you mean time_limit?"),
        ({"protocol": {"time_limit": 0}}, "time_limit must be a number above 0"),
        ({"protocol": {"time_limit": "30"}}, "at most 86,400, not the text '30'."),
        ({"revision": 1}, "revision must be a label of up to 60 characters, in quotes, not 1."),
        ({"columns": {"answer": "SQL"}}, "benchmark.toml: [columns] 'answer' is not a known key"),
        ({"protocol": {"title": "Shop"}}, "title belongs above the first heading, and not under [protocol]"),
        ({"prompt": "question"}, "prompt belongs under the heading [columns]"),
        ({"protocol": {"primary_metric": "bleu"}}, "'bleu' is not a metric of the kind sql"),
    ],
)
def test_a_bad_manifest_is_refused(tmp_path, keys, cause):
    manifest = write_benchmark(
        tmp_path, numbered(1), **{key: value for key, value in keys.items() if key != "databases"}
    )
    if "databases" in keys:
        manifest.write_text(manifest.read_text().replace('"databases"', '"absent"'))
    assert_refused(manifest, cause)


@pytest.mark.parametrize(
    ("items", "cause"),
    [
        ([], "has no items"),
        ({"0": "SELECT 1"}, "needs columns"),
        ([{"db_id": "shop", "question": "q"}], "no column is named 'SQL' or 'query'"),
        (
            [question(1, "SELECT 1"), question(None, "SELECT 1")],
            "'question_id' in record 2 is empty",
        ),
        ([question(1, "-- to do")], "holds no SQL"),
        ([question(1, "SELECT 1", db_id="zoo")], "holds no database for 'zoo'"),
        ([question(1, "SELECT 1", db_id="../shop")], "cannot be the name of a database's file"),
    ],
)
def test_a_bad_items_file_is_refused(tmp_path, items, cause):
    assert_refused(write_benchmark(tmp_path, items), cause)


def test_a_database_that_would_give_wrong_results_is_refused(tmp_path):
    manifest = write_benchmark(tmp_path, numbered(1))
    path = tmp_path / "databases/shop/shop.sqlite"
    writer = apsw.Connection(str(path))
    writer.execute("PRAGMA journal_mode = WAL; DELETE FROM t").fetchall()
    assert_refused(manifest, "some of its data is still in shop.sqlite-wal")
    writer.close()
    path.write_text("version https://git-lfs.github.com/spec/v1" * 9)
    assert_refused(manifest, "not a readable SQLite database")
    path.write_text("")
    assert_refused(manifest, "has no tables")


def test_names_may_be_in_any_script(tmp_path):
    title = "نیم\u200cفاصله\u00a0模型"
    loaded = load_revision(
        read_manifest(write_benchmark(tmp_path, [question(title, "SELECT 1")], title=title))
    )
    assert (loaded.manifest.title, loaded.dataset.items[0].id) == (title, title)


def test_an_exact_column_name_wins_over_another_case(tmp_path):
    items = [{"DB_ID": "shop", "Question": "q", "query": "SELECT 1", "sql": {"parsed": True}}]
    assert load_revision(read_manifest(write_benchmark(tmp_path, items))).dataset.items[0].gold == "SELECT 1"


def test_a_maintainers_own_columns_in_json_lines(tmp_path):
    manifest = write_benchmark(tmp_path, [])
    row = {"key": "k1", "ask": "q", "db": "shop", "answer": "SELECT 1", "topic": "sums", "pair": 4}
    (tmp_path / "items.jsonl").write_text(json.dumps(row) + "\r\n\r\n")
    columns = 'id = "key"\nprompt = "ask"\ndatabase = "db"\ngold = "answer"\ntags = ["topic"]\ngroup = "pair"'
    manifest.write_text(
        manifest.read_text()
        .replace("items.json", "items.jsonl")
        .replace("[columns]", f"[columns]\n{columns}")
    )
    (item,) = load_revision(read_manifest(manifest)).dataset.items
    assert (item.id, item.gold, item.tags, item.group) == (
        "k1",
        "SELECT 1",
        {"topic": "sums", "database": "shop"},
        "4",
    )
