"""SQL that is rewritten or examined is split into tokens by its own engine's rules."""

from contextlib import closing

import pytest
from msgspec.structs import replace

from paribus.benchmark.manifest import read_manifest
from paribus.kinds.registry import get_kind
from paribus.kinds.sql.comparing.spider import rewrite_query
from paribus.kinds.sql.tokens import has_several_statements, tokens
from paribus.loading.protocol import read_protocol
from paribus.loading.revision import load_revision
from paribus.runtime.host import Host
from paribus.scoring.executor import ScoringTask
from tests.support.benchmarks import question, verdicts
from tests.support.scratch import on_postgresql

# Each case has gold, an answer and its verdict.
POSTGRESQL = [
    ("SELECT 'a;b'", "SELECT $$a;b$$", "correct"),
    ("SELECT 'a distinct b'", "SELECT $x$a distinct b$x$", "correct"),
    ("SELECT 'a  b'", "SELECT $$a distinct b$$", "wrong"),
    ("SELECT 'a'';b'", r"SELECT E'a\';b'; SELECT 2", "correct"),
    ("SELECT 3", "SELECT (ARRAY[count(DISTINCT n)])[1] FROM t", "correct"),
    ("SELECT 3", "SELECT 1 /* a /* b */ ; */ + 2", "correct"),
    ("SELECT n FROM t", "SELECT -- a\rDISTINCT n FROM t", "correct"),
]
MYSQL = [
    ("SELECT 'a'';b'", r"SELECT 'a\';b'; SELECT 2", "correct"),
    ("SELECT 'a\" distinct b'", r'SELECT "a\" distinct b"', "correct"),
    ("SELECT 3", "SELECT 1 # a; b\n + 2", "correct"),
    ("SELECT n FROM t", "SELECT # it's\n DISTINCT n FROM t WHERE name <> ''", "correct"),
    ("SELECT 4", "SELECT 1--count(DISTINCT n) FROM t", "correct"),
]


def test_spider_rewrites_by_the_rules_of_the_server(scratch, tmp_path):
    cases = POSTGRESQL if scratch.name == "postgresql" else MYSQL
    report = scratch.score(tmp_path, [(gold, answer) for gold, answer, _ in cases], match="spider")
    assert verdicts(report["items"]) == [verdict for _, _, verdict in cases]


def test_sqlite_is_the_default_dialect():
    sql = "SELECT DISTINCT [a;distinct] FROM t; SELECT 2"
    assert rewrite_query(sql, keep_distinct=False) == "SELECT  [a;distinct] FROM t"
    assert has_several_statements("SELECT $$a;b$$")
    assert not has_several_statements("SELECT $$a;b$$", "postgresql")


def test_nested_comments_do_not_change_the_tokens_of_a_gold_hash():
    assert tokens("1 /* a /* b */ c */", "postgresql") == ["1", "c", "*", "/"]


def test_a_tie_is_found_among_the_servers_own_quotations(scratch, tmp_path):
    quotation = "$$ limit ($$" if scratch.name == "postgresql" else r"'\' limit ('"
    gold = f"SELECT name FROM t WHERE name <> {quotation} ORDER BY n LIMIT 1"
    loaded = load_revision(read_manifest(scratch.benchmark(tmp_path, [question(101, gold)])))
    (item,) = loaded.dataset.items
    with closing(Host()) as host:
        executor = loaded.local_executor(host)
        result = executor.run_gold(item)
        warnings = executor.check_gold(item)
        hints = {
            executor.explain(ScoringTask(item, answer, result)).hint
            for answer in ("SELECT 'a'", "SELECT 'b'")
        }
    assert [warning.detail for warning in warnings] == ["Breaking the tie another way gives other rows."]
    assert hints == {"", "Gold has a tie under its LIMIT, and this answer is another of the tied results."}


@pytest.mark.parametrize(
    ("settings", "version"),
    [({}, 1), ({"match": "spider", "keep_distinct": True}, 1), ({"match": "spider"}, 2)],
)
def test_the_scorer_version_rises_only_where_a_verdict_can_change(scratch, settings, version):
    on_server = read_protocol("sql", {"engine": scratch.engine} | settings)
    on_sqlite = read_protocol("sql", settings)
    assert (on_server.scorer_version, on_sqlite.scorer_version) == (version, 1)
    assert on_server.runtime in get_kind("sql").offered_runtimes()
    assert [runtime for runtime in get_kind("sql").offered_runtimes() if "sqlite" in runtime] == [
        on_sqlite.runtime
    ]


@on_postgresql
def test_a_stored_protocol_of_version_1_keeps_its_verdicts(scratch, tmp_path):
    manifest = scratch.benchmark(tmp_path, [question(101, "SELECT 'a;b'")], protocol={"match": "spider"})
    loaded = load_revision(read_manifest(manifest))
    (item,) = loaded.dataset.items
    verdict_by_version = {}
    with closing(Host()) as host:
        for version in (1, 2):
            protocol = replace(loaded.protocol, scorer_version=version)
            assert protocol.runtime in get_kind("sql").offered_runtimes()
            executor = replace(loaded, protocol=protocol).local_executor(host)
            verdict_by_version[version] = executor.score(
                ScoringTask(item, "SELECT $$a;b$$", executor.run_gold(item))
            ).verdict
    assert verdict_by_version == {1: "error", 2: "correct"}
