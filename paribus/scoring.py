"""Scoring whole files in one process, on several threads."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from typing import Any, TypeVar

from paribus.gold_checks import Group, check_gold, grouped
from paribus.kinds.base import Scorer
from paribus.protocols import Protocol
from paribus.revisions import Item
from paribus.verdicts import Result, quiet_retries

K = TypeVar("K")
V = TypeVar("V")

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, how much of it is done, and its total."""


def check_all(scorer: Scorer, items: Sequence[Item], jobs: int, progress: Progress) -> list[Group]:
    work = {item.position: partial(check_gold, scorer, item) for item in items}
    return grouped(items, dict(_run("Checking gold", work, jobs, progress)))


def score_all(
    scorer: Scorer,
    protocol: Protocol,
    items: Sequence[Item],
    files: Sequence[Mapping[int, Any]],
    jobs: int,
    progress: Progress,
) -> list[dict[int, Result]]:
    """The results of each file's answers, by position. Gold runs once for them all."""
    by_position = {item.position: item for item in items}
    gold = dict(_run("Running gold", {it.position: partial(scorer.gold, it) for it in items}, jobs, progress))

    def score(file: int, position: int, alone: bool) -> Result:
        return scorer.score(by_position[position], files[file].get(position), gold[position], alone=alone)

    results: list[dict[int, Result]] = [{} for _ in files]

    def stage(name: str, pairs: list[tuple[int, int]], *, alone: bool) -> None:
        work = {pair: partial(score, *pair, alone) for pair in pairs}
        for (file, position), result in _run(name, work, 1 if alone else jobs, progress):
            results[file][position] = result

    stage(
        "Scoring", [(file, position) for file in range(len(files)) for position in by_position], alone=False
    )
    retries = [
        (file, position) for file, own in enumerate(results) for position in quiet_retries(own, protocol)
    ]
    stage("Retrying timeouts alone", retries, alone=True)
    return results


def _run(
    stage: str, work: Mapping[K, Callable[[], V]], jobs: int, progress: Progress
) -> Iterator[tuple[K, V]]:
    if not work:
        return
    pool = ThreadPoolExecutor(jobs)
    try:
        progress(stage, 0, len(work))
        futures = {pool.submit(call): key for key, call in work.items()}
        for done, future in enumerate(as_completed(futures), start=1):
            yield futures[future], future.result()
            progress(stage, done, len(work))
    finally:
        # After Ctrl-C, closing the host ends the queries that are still running.
        pool.shutdown(wait=False, cancel_futures=True)
