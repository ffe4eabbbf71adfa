"""Measures how the time and memory of reading a predictions file grow with its size, for each layout.

python -m bench.readers
"""

import time
import tracemalloc
from collections.abc import Callable
from functools import partial

from paribus.benchmark.dataset import Dataset, Item, Listing
from paribus.formats.source import Source
from paribus.loading.protocol import read_protocol
from paribus.predictions.reading import ReadingOptions, read_predictions
from tests.support.benchmarks import numbered
from tests.support.layouts import files_by_layout

USUAL_ITEMS = 500
_ANSWER = "SELECT a.name, count(*) FROM t AS a JOIN boxes AS b ON a.n = b.value WHERE b.d > '{}' GROUP BY 1"


def readers_by_layout(count: int) -> dict[str, Callable[[], object]]:
    """Return, for each layout, a function that reads a file of `count` answers in that layout."""
    items = numbered(count, first=100_000)
    scored_items = [
        Item(
            id=str(item["question_id"]),
            position=position,
            prompt={"database": "shop"},
            gold=item["SQL"],
            tags={},
        )
        for position, item in enumerate(items)
    ]
    listings = [Listing(str(item["question_id"]), item["question"], "shop") for item in items]
    dataset = Dataset(scored_items, listings, data_file_hashes={})
    files = files_by_layout(
        items, [_ANSWER.format(position) for position in range(count)], lambda rows: rows[::-1]
    )
    protocol = read_protocol("sql", {})

    def read(data: bytes) -> object:
        return read_predictions(Source(data), dataset, protocol, ReadingOptions())

    return {name: partial(read, text.encode()) for name, text in files.items()}


def measure_cost(read: Callable[[], object]) -> tuple[float, int]:
    """Return the least CPU time of five calls, and the peak memory of one, in bytes."""
    times = []
    for _ in range(5):
        began = time.process_time()
        read()
        times.append(time.process_time() - began)
    tracemalloc.start()
    read()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(times), peak


if __name__ == "__main__":
    usual = readers_by_layout(USUAL_ITEMS)
    large = readers_by_layout(10 * USUAL_ITEMS)
    print(f"{10 * USUAL_ITEMS:,} answers against {USUAL_ITEMS}\n{'Layout':40} {'Time':>6} {'Memory':>7}")
    for name in usual:
        seconds, peak = measure_cost(usual[name])
        large_seconds, large_peak = measure_cost(large[name])
        print(f"{name:40} {large_seconds / seconds:5.1f}x {large_peak / peak:6.1f}x")
