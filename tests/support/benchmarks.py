"""Test helpers that write small benchmarks to a folder, build answers to them, and score those answers."""

import json
from contextlib import closing

import apsw
import tomli_w
from msgspec.structs import replace

import paribus
from paribus.formats.source import Source
from paribus.loading.protocol import read_protocol
from paribus.predictions.reading import ReadingOptions, read_predictions

SHOP = """
CREATE TABLE t (name TEXT, n INTEGER);
INSERT INTO t VALUES ('a', 1), ('b', 1), ('c', 2);
CREATE TABLE boxes (value REAL, d TEXT);
INSERT INTO boxes VALUES (10, '2025-06-01'), (20, '2024-06-01');
"""
COUNTING = "WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c{}) SELECT count(*) > 0 FROM c"
ENDLESS = COUNTING.format("")


def counting_to(steps):
    """Return a query that gives 1, after CPU time in proportion to `steps`."""
    return COUNTING.format(f" WHERE x < {int(steps)}")


def question(number, gold, **extra_fields):
    """Return one row of a SQL benchmark's items file."""
    return {
        "question_id": number,
        "db_id": "shop",
        "question": f"Question {number}?",
        "SQL": gold,
    } | extra_fields


def numbered(count, first=101):
    """Return `count` SQL items, in which the gold of item N is `SELECT N`."""
    return [question(number, f"SELECT {number}") for number in range(first, first + count)]


def answers(items, right):
    """Return predictions that are correct for the first `right` items, and wrong for the rest."""
    return {
        str(item["question_id"]): item["SQL"] if position < right else "SELECT 'no'"
        for position, item in enumerate(items)
    }


def write_benchmark(folder, items, /, *, databases=None, protocol=None, columns=None, **keys):
    """Write a SQL benchmark with its databases, and return its manifest's path. `keys` go in the manifest."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, script in (databases or {"shop": SHOP}).items():
        path = folder / "databases" / name / f"{name}.sqlite"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        with closing(apsw.Connection(str(path))) as connection:
            connection.execute(script).fetchall()
    write_json(folder / "items.json", items)
    keys = {"benchmark": "shop", "kind": "sql", "revision": "v1", "released": "2026-01-10"} | keys
    keys = {"items": "items.json", "databases": "databases"} | keys
    lines = [
        *_toml_lines(keys),
        "[columns]",
        *_toml_lines(columns or {}),
        "[protocol]",
        *_toml_lines(protocol or {}),
    ]
    (folder / "benchmark.toml").write_text("\n".join(lines))
    return folder / "benchmark.toml"


def write_json(path, value):
    path.write_text(json.dumps(value))
    return path


def score_pairs(folder, pairs, *, jobs=None, **benchmark):
    """Score pairs of gold and an answer, and return the items of the report."""
    items = [question(101 + position, gold) for position, (gold, _) in enumerate(pairs)]
    predictions = {str(101 + position): answer for position, (_, answer) in enumerate(pairs)}
    manifest = write_benchmark(folder, items, **benchmark)
    return paribus.score(manifest, write_json(folder / "predictions.json", predictions), jobs=jobs)["items"]


def read_sql(data, revision, **options):
    """Read a file of SQL predictions, with its warnings worded as the command line gives them."""
    reading = read_predictions(Source(data), revision, read_protocol("sql", {}), ReadingOptions(**options))
    return replace(reading, warnings=[warning.for_command_line() for warning in reading.warnings])


def verdicts(items):
    return [item["verdict"] for item in items]


def _toml_lines(keys):
    return [f"{key} = {json.dumps(value)}" for key, value in keys.items() if value is not None]


def half_limit_benchmark(folder):
    """Write a benchmark whose time limit is twice what its two correct answers take on this machine.

    Return the paths of its manifest and of the file of those answers.
    """
    slow = [counting_to(4e6 + position) for position in range(2)]
    measured = score_pairs(folder, [("SELECT 1", sql) for sql in slow], jobs=1)
    limit = round(2 * max(item["cpu_seconds"] for item in measured), 3)
    items = [question(101 + position, "SELECT 1") for position in range(2)]
    return write_benchmark(folder, items, protocol={"time_limit": limit}), folder / "predictions.json"


def write_plain(folder, kind, items, /, **keys):
    """Write a benchmark that has no databases, and return its manifest's path. `keys` may hold tables."""
    folder.mkdir(parents=True, exist_ok=True)
    write_json(folder / "items.json", items)
    keys = {
        "benchmark": "shop",
        "kind": kind,
        "revision": "v1",
        "released": "2026-01-10",
        "items": "items.json",
    } | keys
    (folder / "benchmark.toml").write_text(tomli_w.dumps(keys))
    return folder / "benchmark.toml"


def items_with_gold(*golds, **extra_fields):
    """Return an item for each gold answer, with the ids q0, q1 and so on."""
    return [
        {"id": f"q{position}", "prompt": f"Question {position}?", "gold": gold} | extra_fields
        for position, gold in enumerate(golds)
    ]


def score_answers(manifest, predictions, **options):
    """Score a whole file's text or bytes, or a list of the answers to q0, q1 and so on."""
    if isinstance(predictions, list):
        rows = [{"id": f"q{position}", "answer": answer} for position, answer in enumerate(predictions)]
        predictions = json.dumps(rows)
    path = manifest.with_name("predictions")
    path.write_bytes(predictions if isinstance(predictions, bytes) else predictions.encode())
    return paribus.score(manifest, path, **options)


def as_rows(runs_by_item):
    """Return a file with a row for each run of the items q0, q1 and so on."""
    rows = [
        {"id": f"q{number}", "run": run, "prediction": answer}
        for number, answers in enumerate(runs_by_item)
        for run, answer in enumerate(answers)
    ]
    return "\n".join(map(json.dumps, rows))
