"""Excerpts of results have the engine's own column names, which play no part in a verdict."""

from contextlib import closing

from paribus.benchmark.manifest import read_manifest
from paribus.kinds.registry import executor_of
from paribus.loading.revision import load_revision
from paribus.runtime.host import Host
from paribus.scoring.executor import ScoringContext, ScoringTask
from tests.support.benchmarks import question, write_benchmark

ITEMS = [question(101, "SELECT * FROM t")]


def explain(manifest, sql):
    """Return gold's excerpts and an answer's result, from a host of its own that shares only the cache."""
    revision = load_revision(read_manifest(manifest))
    [item] = revision.dataset.items
    with closing(Host()) as host:
        executor = executor_of(revision.protocol, ScoringContext(host, revision.data_files))
        gold = executor.run_gold(item)
        return executor.gold_excerpts(gold), executor.explain(ScoringTask(item, sql, gold))


def test_names_are_the_same_from_the_engine_and_from_the_cache(tmp_path):
    manifest = write_benchmark(tmp_path, ITEMS)
    for is_cached in (False, True):
        gold_excerpts, result = explain(manifest, 'SELECT max(n), 7 AS "a\nb" FROM t; -- done')
        assert result.cost.cached == is_cached
        assert gold_excerpts[0]["columns"] == ["name", "n"]
        assert result.excerpts[0]["columns"] == ["max(n)", "a\ufffdb"]
        assert result.excerpts[0]["rows"] == [["2", "7"]]


def test_other_names_do_not_make_an_answer_wrong(tmp_path):
    _, result = explain(write_benchmark(tmp_path, ITEMS), "SELECT name AS x, n AS y FROM t")
    assert result.is_correct


def test_a_wide_result_has_a_short_name_for_each_cell_that_is_shown(tmp_path):
    _, result = explain(write_benchmark(tmp_path, ITEMS), f"SELECT 1 AS {'x' * 500}" + ", 2" * 20)
    excerpt = result.excerpts[0]
    assert excerpt["columns"] == ["x" * 79 + "…", *["2"] * 11, "…"]
    assert len(excerpt["rows"][0]) == 13


def test_names_from_a_server(tmp_path, scratch):
    gold_excerpts, result = explain(scratch.benchmark(tmp_path, ITEMS), "SELECT max(n) AS größte FROM t")
    assert gold_excerpts[0]["columns"] == ["name", "n"]
    assert result.excerpts[0]["columns"] == ["größte"]
