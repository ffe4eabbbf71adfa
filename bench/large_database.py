"""Writes a made-up SQL benchmark over one large SQLite file, with a file of answers to it."""

from pathlib import Path
from typing import NamedTuple

from tests.support.benchmarks import question, write_benchmark, write_json

# Multiplying by a large prime scatters the values, and gives the same file every time.
_SCRIPT = """
PRAGMA journal_mode = OFF;
CREATE TABLE sales (
    id INTEGER PRIMARY KEY, customer INTEGER, shop INTEGER, day TEXT, amount REAL, product TEXT, note TEXT
);
WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {row_count})
INSERT INTO sales
SELECT n, n * 7919 % 200003, n * 104729 % 101 % 20, date('2020-01-01', '+' || (n * 31 % 1827) || ' days'),
    n * 15485863 % 99991 / 100.0, 'product ' || (n * 611953 % 5003),
    printf('Order %08x was packed at desk %03d and sent by the usual carrier.', n * 2654435761 % 4294967296,
        n % 997)
FROM numbers;
CREATE INDEX sales_by_customer ON sales (customer);
"""
_ROWS_PER_MB = 7700


class LargeBenchmark(NamedTuple):
    manifest: Path
    predictions: Path
    database: Path


def write_large_benchmark(folder: Path, megabytes: int) -> LargeBenchmark:
    """Write 60 items: 30 look-ups by an index, 20 scans with few rows, and 10 that return 5% of the table."""
    look_ups = [f"SELECT day, amount FROM sales WHERE customer = {1000 + n}" for n in range(30)]
    scans = [f"SELECT count(*), max(amount) FROM sales WHERE shop = {n}" for n in range(20)]
    listings = [f"SELECT id, day, amount, product FROM sales WHERE shop = {n}" for n in range(10)]
    gold = [*look_ups, *scans, *listings]
    items = [question(number, sql) for number, sql in enumerate(gold)]
    script = _SCRIPT.format(row_count=megabytes * _ROWS_PER_MB)
    manifest = write_benchmark(folder, items, databases={"shop": script})
    answers = {str(number): _answer(number, sql) for number, sql in enumerate(gold)}
    predictions = write_json(folder / "predictions.json", answers)
    return LargeBenchmark(manifest, predictions, folder / "databases/shop/shop.sqlite")


def _answer(number: int, gold: str) -> str:
    """Return in turn gold's rows, gold's rows in reverse, and too few rows.

    No answer has gold's own text, which Paribus would not need to run.
    """
    endings = ["AND id > 0", "ORDER BY id DESC", "AND amount > 100"]
    return f"{gold} {endings[number % 3]}"
