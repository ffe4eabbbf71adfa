"""Scoring whole files in one process, on several threads."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from paribus.benchmark.dataset import Item
from paribus.benchmark.gold_checks import GoldWarning, GoldWarningGroup, group_gold_warnings
from paribus.scoring.executor import Executor, ScoringTask
from paribus.scoring.results import GoldOutput, Result

_MAX_BATCH_SIZE = 250
# A batch costs as much to start as several quick queries do to run, so the last ones keep about this size.
_LAST_BATCH_SIZE = 10
_SLOW_GOLD_SECONDS = 0.02

ProgressCallback = Callable[[str, int, int], None]
"""A function that is called with a stage's name, how much of the stage is done, and its total."""

_Results = dict[int, Result]
"""One file's results, by position."""
_ValueT = TypeVar("_ValueT")


def no_progress(stage: str, done: int, total: int) -> None:
    pass


class _AnswerToScore(NamedTuple):
    item: Item
    value: Any
    destinations: list[_Results]
    """The results of each file that gives this answer to the item."""


def check_all_gold(
    executor: Executor, items: Sequence[Item], jobs: int, progress: ProgressCallback = no_progress
) -> list[GoldWarningGroup]:
    """Check every item's gold on `jobs` threads, and return the warnings grouped by type."""
    warnings: dict[int, list[GoldWarning]] = {}

    def check(item: Item) -> None:
        warnings[item.position] = executor.check_gold(item)

    with _thread_pool(jobs) as pool:
        checks = [pool.submit(check, item) for item in items]
        _wait_for(checks, lambda: progress("Checking gold", len(warnings), len(items)))
    return group_gold_warnings(items, warnings)


@contextmanager
def start_scoring(
    executor: Executor, items: Sequence[Item], jobs: int, progress: ProgressCallback = no_progress
) -> Iterator["FileScorer"]:
    """Start running the items' gold on `jobs` threads, and yield what scores files against it.

    Gold needs no answers, so it can use the idle cores while the caller reads its files.
    """
    with _thread_pool(jobs) as pool:
        yield FileScorer(executor, items, pool, jobs, progress)


class InlineFileScorer(NamedTuple):
    """Scores whole files on the caller's thread, since comparing values gains nothing from further ones."""

    executor: Executor
    items: Sequence[Item]
    progress: ProgressCallback

    def score(
        self, files: Sequence[Mapping[int, Any]], items: Sequence[Item] | None = None
    ) -> list[_Results]:
        items = self.items if items is None else items
        results_by_file: list[_Results] = [{} for _ in files]
        no_gold = GoldOutput()
        for start in range(0, len(items), _MAX_BATCH_SIZE):
            self.progress("Scoring", start, len(items))
            batch = items[start : start + _MAX_BATCH_SIZE]
            for file, results in zip(files, results_by_file, strict=True):
                for item in batch:
                    task = ScoringTask(item, file.get(item.position), no_gold)
                    results[item.position] = self.executor.score(task)
        return results_by_file


class FileScorer:
    """Scores the answers of whole files. Each item's gold runs once for them all."""

    def __init__(
        self,
        executor: Executor,
        items: Sequence[Item],
        pool: ThreadPoolExecutor,
        jobs: int,
        progress: ProgressCallback,
    ) -> None:
        self._executor = executor
        self._items = items
        self._pool = pool
        self._jobs = jobs
        self._progress = progress
        self._gold: dict[int, GoldOutput] = {}
        gold_batches = _split(items, jobs, later_count=len(items))
        self._gold_futures = [pool.submit(self._run_gold, batch) for batch in gold_batches]

    def score(
        self, files: Sequence[Mapping[int, Any]], items: Sequence[Item] | None = None
    ) -> list[_Results]:
        """Return the results of each file's answers, on all the items or on some."""
        items = self._items if items is None else items
        results_by_file: list[_Results] = [{} for _ in files]
        answers = [answer for item in items for answer in _distinct_answers(item, files, results_by_file)]

        def show_progress() -> None:
            done = len(self._gold) + sum(map(len, results_by_file))
            self._progress("Scoring", done, len(self._items) + len(items) * len(files))

        # A thread is free for answers when it has run out of gold, so few answers still lack theirs then.
        _wait_for(self._gold_futures, show_progress, leaving=self._jobs - 1)
        ready_positions = set(self._gold)
        later = [answer for answer in answers if answer.item.position not in ready_positions]
        ready = [answer for answer in answers if answer.item.position in ready_positions]
        futures = self._submit(ready, later_count=len(later))
        _wait_for(self._gold_futures, show_progress)
        futures += self._submit(later, later_count=0)
        _wait_for(futures, show_progress)
        self._retry_timeouts(files, results_by_file)
        return results_by_file

    def _submit(self, answers: Sequence[_AnswerToScore], later_count: int) -> list["Future[None]"]:
        """Queue answers in batches. Where gold is slow the answers tend to be, so those go first, singly."""
        slow: list[_AnswerToScore] = []
        quick: list[_AnswerToScore] = []
        for answer in answers:
            is_slow = self._gold[answer.item.position].cost.cpu_seconds > _SLOW_GOLD_SECONDS
            (slow if is_slow else quick).append(answer)
        batches = [*([answer] for answer in slow), *_split(quick, self._jobs, later_count)]
        return [self._pool.submit(self._score_batch, batch) for batch in batches]

    def _run_gold(self, items: Sequence[Item]) -> None:
        for item, gold in zip(items, self._executor.run_gold_batch(items), strict=True):
            self._gold[item.position] = gold

    def _score_batch(self, answers: Sequence[_AnswerToScore]) -> None:
        tasks = [self._task(answer.item, answer.value) for answer in answers]
        for answer, result in zip(answers, self._executor.score_batch(tasks), strict=True):
            for results in answer.destinations:
                results[answer.item.position] = result

    def _retry_timeouts(self, files: Sequence[Mapping[int, Any]], results_by_file: list[_Results]) -> None:
        """Score again, one at a time, each answer whose result may be due to load."""
        item_at = {item.position: item for item in self._items}
        retries = [
            (item_at[position], file.get(position), results)
            for file, results in zip(files, results_by_file, strict=True)
            for position in self._executor.positions_to_retry(results)
        ]
        for done, (item, value, results) in enumerate(retries):
            self._progress("Retrying timeouts alone", done, len(retries))
            results[item.position] = self._executor.retry(self._task(item, value), results[item.position])

    def _task(self, item: Item, answer: Any) -> ScoringTask:
        return ScoringTask(item, answer, self._gold[item.position])


def _distinct_answers(
    item: Item, files: Sequence[Mapping[int, Any]], results_by_file: Sequence[_Results]
) -> Iterable[_AnswerToScore]:
    """Return the files' answers to one item. Files that give the same text share its result."""
    answers: dict[object, _AnswerToScore] = {}
    for file_index, (file, results) in enumerate(zip(files, results_by_file, strict=True)):
        value = file.get(item.position)
        key = value if isinstance(value, str) else file_index
        answers.setdefault(key, _AnswerToScore(item, value, [])).destinations.append(results)
    return answers.values()


def _split(values: Sequence[_ValueT], jobs: int, later_count: int) -> Iterator[Sequence[_ValueT]]:
    """Cut work into batches that shrink towards the end, so that the threads finish together.

    `later_count` is the amount of work that will be queued after these values.
    """
    # Where there is little work, each value may be a large share of it, and has a batch of its own.
    smallest = max(1, min(_LAST_BATCH_SIZE, (len(values) + later_count) // (10 * jobs)))
    start = 0
    while start < len(values):
        remaining = len(values) - start + later_count
        size = max(smallest, min(_MAX_BATCH_SIZE, remaining // (3 * jobs)))
        yield values[start : start + size]
        start += size


@contextmanager
def _thread_pool(jobs: int) -> Iterator[ThreadPoolExecutor]:
    pool = ThreadPoolExecutor(jobs)
    try:
        yield pool
    finally:
        # After a refusal or Ctrl-C, closing the host ends the queries that are still running.
        pool.shutdown(wait=False, cancel_futures=True)


def _wait_for(futures: Sequence["Future[None]"], show_progress: Callable[[], None], leaving: int = 0) -> None:
    """Wait until no more than `leaving` of the futures are unfinished, and raise the first error."""
    show_progress()
    for future in islice(as_completed(futures), max(0, len(futures) - leaving)):
        future.result()
        show_progress()
