"""How answers get scored on a host. Commands and workers use this interface, whatever the kind.

Most kinds only compare values, and use `InlineExecutor`. A kind that runs its gold or its answers, as SQL
does, has an executor of its own, which hides its engine, its batching and its retries.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from msgspec import Struct

from paribus.benchmark.dataset import DataFile, Item
from paribus.benchmark.gold_checks import GoldWarning
from paribus.runtime.host import Host
from paribus.scoring.checkpoints import Checkpoint, ResultSteps
from paribus.scoring.judgments import JudgmentStore
from paribus.scoring.results import Excerpt, GoldOutput, Result
from paribus.scoring.runs import score_each_run, unwrap_runs
from paribus.scoring.scorer import Scorer


class ScoringContext(Struct, frozen=True):
    """The resources that an executor may use: the host, the data files and the stored judgments."""

    host: Host
    data_files: Mapping[str, DataFile]
    judgments: JudgmentStore | None = None
    """The store of judgments, which may be absent where only gold is checked."""
    cached_since: float = 0
    """Results that the host cached before this Unix time are not used."""


class ScoringTask(Struct, frozen=True):
    """An answer to score, which may hold several runs, with its item and the output of its gold."""

    item: Item
    answer: Any
    gold: GoldOutput
    checkpoint: Checkpoint | None = None
    """With this, scoring keeps its finished steps there, and may raise `Paused` between two of them."""


class Executor(ABC):
    """Runs gold and scores answers under one protocol. It may be called from several threads.

    The two batch methods return a lazy iterator, so that a caller can stop early. With `single_batch`
    they hold a slot only briefly, and may give just the first few results, but always at least one.
    """

    @abstractmethod
    def score(self, task: ScoringTask, *, explain: bool = False) -> Result:
        """Score one answer. With `explain`, a wrong one gets its excerpts and hint, which take time."""

    def score_batch(
        self, tasks: Sequence[ScoringTask], *, explain: bool = False, single_batch: bool = False
    ) -> Iterator[Result]:
        return (self.score(task, explain=explain) for task in tasks)

    def start_children(self, count: int) -> None:
        """Start the processes that answers will need, so that they load while the caller reads its files."""
        return

    def run_gold(self, item: Item) -> GoldOutput:
        return GoldOutput()

    def run_gold_batch(self, items: Sequence[Item], *, single_batch: bool = False) -> Iterator[GoldOutput]:
        return map(self.run_gold, items)

    @abstractmethod
    def check_gold(self, item: Item) -> list[GoldWarning]:
        """Return what a maintainer should know about an item's gold."""

    def gold_excerpts(self, gold: GoldOutput) -> list[Excerpt]:
        """Show what running gold gave, where that is more than the item's own gold value."""
        return []

    def positions_to_retry(self, results: Mapping[int, Result]) -> list[int]:
        """Return the positions of the results that are not final yet, given all of a file's results."""
        return []

    def retry(self, task: ScoringTask, earlier: Result | None = None, *, explain: bool = False) -> Result:
        """Score an answer again, because its first result was not final. Final runs of `earlier` are kept."""
        return self.score(task, explain=explain)

    def explain(self, task: ScoringTask) -> Result:
        """Return the final result of a single answer, with its explanation."""
        result = self.score(task, explain=True)
        if self.positions_to_retry({task.item.position: result}):
            return self.retry(task, result, explain=True)
        return result

    def result_warnings(self, items: Sequence[Item], results: Mapping[int, Result]) -> list[str]:
        """Return what a reader of a file's score should know about how far it can be repeated."""
        return []


class InlineExecutor(Executor):
    """Calls a scorer on the caller's own thread."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer

    def score(self, task: ScoringTask, *, explain: bool = False) -> Result:
        # Most answers are plain text, which is a single run, and has nowhere to pause.
        if isinstance(task.answer, str):
            return self._scorer.score(task.item, task.answer)
        score = partial(self._scorer.score, task.item)
        steps = ResultSteps(task.checkpoint if unwrap_runs(task.answer) else None)
        return score_each_run(task.answer, lambda answer: steps.take(answer, partial(score, answer)))

    def check_gold(self, item: Item) -> list[GoldWarning]:
        return self._scorer.gold_warnings(item)


def timeouts_to_retry(results: Mapping[int, Result], max_retries: int) -> list[int]:
    """Return the positions of a file's timeouts that load may have caused, up to its limit of retries."""
    retries_used = sum(result.cost.retried_alone for result in results.values())
    unconfirmed = [
        position
        for position, result in results.items()
        if result.is_unconfirmed_timeout and not result.cost.retried_alone
    ]
    return sorted(unconfirmed)[: max(0, max_retries - retries_used)]
