"""What keeps `paribus score` quick to start. Nothing here is timed."""

import json
import sys
from types import SimpleNamespace

import pytest

from paribus.offline.threads import start_scoring
from paribus.runtime.environment import core_count
from paribus.scoring.results import NO_ANSWER, GoldOutput
from tests.support.benchmarks import answers, numbered, write_benchmark, write_json
from tests.support.processes import run_paribus

# This runs the command, and ends its standard error with a line that says what the command did.
WATCHED_COMMAND = """
import json, os, sys

starts = []

def watch(event, arguments):
    if event == "subprocess.Popen":
        starts.append("late" if "paribus.benchmark.manifest" in sys.modules else "early")

def has_children():
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True

sys.addaudithook(watch)
try:
    import paribus.__main__
finally:
    seen = {"starts": starts, "modules": list(sys.modules), "has_children": has_children()}
    print(json.dumps(seen), file=sys.stderr)
"""
ITEMS = numbered(4)
needs_two_cores = pytest.mark.skipif(core_count() < 2, reason="One core leaves none for a child to start on.")


@pytest.fixture
def files(tmp_path):
    return write_benchmark(tmp_path, ITEMS), write_json(tmp_path / "p.json", answers(ITEMS, 3))


def watch_score(*arguments):
    command = [sys.executable, "-P", "-c", WATCHED_COMMAND]
    process = run_paribus("score", *arguments, "--json", env={"PARIBUS_SLOTS": "2"}, command=command)
    *errors, seen = process.stderr.splitlines()
    return SimpleNamespace(status=process.returncode, errors=errors, **json.loads(seen))


def test_scoring_sql_from_json_imports_no_other_kind_format_or_large_library(files):
    run = watch_score(*files)
    assert run.status == 0
    assert "paribus.kinds.sql.kind" in run.modules
    unneeded = {
        *("django", "celery", "numpy", "scipy", "rich", "regex", "openpyxl", "pyarrow", "psycopg", "pymysql"),
        *("statistics", "pydantic", "paribus.kinds.sql.servers"),
        *(f"paribus.kinds.{kind}" for kind in ("choice", "fields", "text", "judged", "custom")),
        *("paribus.formats.tables.excel", "paribus.formats.tables.parquet"),
    }
    assert unneeded.intersection(run.modules) == set()


@needs_two_cores
def test_a_child_starts_before_the_manifest_is_validated_and_is_one_of_those_that_score(files):
    run = watch_score(*files)
    assert run.starts[0] == "early"
    assert len(run.starts) == 2
    assert not run.has_children


@needs_two_cores
def test_an_early_child_is_stopped_when_the_manifest_is_refused(files):
    manifest, _ = files
    manifest.write_text("colour = 1\n" + manifest.read_text())
    run = watch_score(*files)
    assert (run.status, run.starts[0], run.has_children) == (2, "early", False)
    assert "'colour' is not a known key" in run.errors[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("kind = ", "not valid TOML"),
        ('kind = ["sql"]', "benchmark is missing"),
        ('kind = "sql"\nprotocol = 3', "benchmark is missing"),
        ('kind = "choice"', "benchmark is missing"),
        ('kind = "sql"\n[protocol]\nengine = "postgresql"', "benchmark is missing"),
    ],
)
def test_no_child_starts_for_a_manifest_that_does_not_ask_for_sqlite(files, text, cause):
    manifest, _ = files
    manifest.write_text(text)
    run = watch_score(*files)
    assert (run.status, run.starts) == (2, [])
    assert cause in run.errors[0]


def batch_sizes(item_count):
    """Return the size of each batch in which one file's answers reach an executor, largest first."""
    sizes = []

    def score_batch(tasks):
        sizes.append(len(tasks))
        return [NO_ANSWER for _ in tasks]

    executor = SimpleNamespace(
        run_gold_batch=lambda items: [GoldOutput() for _ in items],
        score_batch=score_batch,
        positions_to_retry=lambda results: [],
    )
    items = [SimpleNamespace(position=position) for position in range(item_count)]
    with start_scoring(executor, items, jobs=1) as scorer:
        scorer.score([{}])
    assert sum(sizes) == item_count
    return sorted(sizes, reverse=True)


def test_many_answers_do_not_end_in_a_string_of_tiny_batches():
    assert min(batch_sizes(1000)[:-1]) == 10


def test_a_few_answers_each_have_a_batch_since_any_may_be_slow():
    assert batch_sizes(5) == [1, 1, 1, 1, 1]
