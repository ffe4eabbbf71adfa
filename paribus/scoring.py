"""Scoring whole files in one process, on several threads."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from typing import Any, TypeVar

from paribus.gold_checks import Group, check_gold, grouped
from paribus.kinds.base import Scorer
from paribus.protocols import Protocol
from paribus.revisions import Item
from paribus.verdicts import Gold, Result, quiet_retries

K = TypeVar("K")
V = TypeVar("V")
_Pair = tuple[int | None, Item]
"""The number of a file, or None for gold, and an item."""
_MOST_IN_A_BATCH = 100

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, how much of it is done, and its total."""


def check_all(scorer: Scorer, items: Sequence[Item], jobs: int, progress: Progress) -> list[Group]:
    found = _run("Checking gold", items, partial(check_gold, scorer), jobs, progress)
    return grouped(items, {item.position: own for item, own in zip(items, found, strict=True)})


def score_all(
    scorer: Scorer,
    protocol: Protocol,
    items: Sequence[Item],
    files: Sequence[Mapping[int, Any]],
    jobs: int,
    progress: Progress,
) -> list[dict[int, Result]]:
    """The results of each file's answers, by position. Gold runs once for them all."""
    gold: dict[int, Gold] = {}
    results: list[dict[int, Result]] = [{} for _ in files]

    def score(pair: _Pair, alone: bool = False) -> None:
        """An answer whose gold is still running is passed over, so that no thread waits."""
        file, item = pair
        if file is None:
            gold[item.position] = scorer.gold(item)
        elif item.position in gold:
            answer = files[file].get(item.position)
            results[file][item.position] = scorer.score(item, answer, gold[item.position], alone=alone)

    def expect(pairs: Sequence[_Pair]) -> None:
        ready = [(file, it) for file, it in pairs if it.position in gold and not gold[it.position].error]
        if pairs[0][0] is None:
            scorer.expect_gold([it for file, it in pairs if file is None])
        else:
            scorer.expect_answers(
                [(it, files[file].get(it.position)) for file, it in ready if file is not None]
            )

    def so_far(stage: str, *_: int) -> None:
        progress(stage, len(gold) + sum(map(len, results)), len(items) * (1 + len(files)))

    answers = [(file, item) for file in range(len(files)) for item in items]
    _run("Scoring", [*((None, item) for item in items), *answers], score, jobs, so_far, expect)
    passed_over = [(file, item) for file, item in answers if item.position not in results[file]]
    _run("Scoring", passed_over, score, jobs, so_far, expect)
    by_position = {item.position: item for item in items}
    retries = [
        (file, by_position[at]) for file, own in enumerate(results) for at in quiet_retries(own, protocol)
    ]
    _run("Retrying timeouts alone", retries, partial(score, alone=True), 1, progress)
    return results


def _run(
    stage: str,
    keys: Sequence[K],
    work: Callable[[K], V],
    jobs: int,
    progress: Progress,
    expect: Callable[[Sequence[K]], None] | None = None,
) -> list[V]:
    def do(batch: Sequence[K]) -> list[V]:
        if expect and batch[1:]:
            expect(batch)
        return [*map(work, batch)]

    pool, futures, start, done = ThreadPoolExecutor(jobs), [], 0, 0
    try:
        if keys:
            progress(stage, 0, len(keys))
        while start < len(keys):
            # Batches shrink towards the end, so that the threads finish together.
            size = max(1, min(_MOST_IN_A_BATCH, (len(keys) - start) // (6 * jobs))) if expect else 1
            futures.append(pool.submit(do, keys[start : start + size]))
            start += size
        for future in as_completed(futures):
            progress(stage, done := done + len(future.result()), len(keys))
        return [each for future in futures for each in future.result()]
    finally:
        # After Ctrl-C, closing the host ends the queries that are still running.
        pool.shutdown(wait=False, cancel_futures=True)
