"""The executor for scorers that work in a child process, in a slot, under the protocol's limits."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from msgspec.structs import asdict, replace

from paribus.benchmark.dataset import Item
from paribus.benchmark.gold_checks import GoldWarning
from paribus.benchmark.protocol import Protocol
from paribus.errors import HostFailure, ScorerFailure, quoted, quoted_list
from paribus.runtime.functions import CallOutcome, ChildFunction, FunctionPool, StartFailure
from paribus.runtime.host import Host
from paribus.runtime.retries import retry
from paribus.runtime.supervision import count_cpu_time
from paribus.scoring.checkpoints import Checkpoint, step_key
from paribus.scoring.executor import Executor, ScoringTask, timeouts_to_retry
from paribus.scoring.extraction import NOT_FOUND
from paribus.scoring.results import Cost, Result, Verdict
from paribus.scoring.runs import each_run, retry_timed_out_runs, score_each_run
from paribus.text import sanitize

_MAX_CALLS_IN_A_BATCH = 100
# A batch is tried this many times if the host fails, as it does when a child process is killed.
_ATTEMPTS = 3

Call = Callable[[Sequence[Any]], CallOutcome]
"""A function that makes one more call in a child, given its arguments."""


class ChildScorer(ABC):
    """A scorer whose slow or untrusted part is a function in a child process."""

    function: ChildFunction

    @abstractmethod
    def prepare(self, item: Item, answer: Any) -> Sequence[Any] | Result:
        """Return the function's arguments for the answer of one run, or its result if it needs no call."""

    @abstractmethod
    def result(self, item: Item, answer: Any, returned: Any) -> Result:
        """Return the result of an answer, given what the function returned for it."""

    @abstractmethod
    def gold_warnings(self, item: Item, call: Call) -> list[GoldWarning]:
        """Return what a maintainer should know about an item's gold."""

    def fail_if_gold_exceeds_limit(self, item: Item, call: Call) -> None:
        """Raise `ScorerFailure` if an answer passed a limit through the scorer's own fault."""
        return

    def relate_runs(self, item: Item, answer: Any, result: Result, call: Call) -> Result:
        """Return an item's result with whatever takes all of its runs to find out."""
        return result

    def result_warnings(self, items: Sequence[Item], results: Mapping[int, Result]) -> list[str]:
        return []


class ChildExecutor(Executor):
    """Sends a `ChildScorer`'s calls to child processes in batches, and makes each distinct call once."""

    def __init__(self, scorer: ChildScorer, protocol: Protocol, host: Host) -> None:
        self._scorer = scorer
        self._max_quiet_retries = int(protocol.limits["quiet_retries"])
        self._slots = host.slots
        self._children = host.shared(FunctionPool)
        self._finished_calls: dict[str, tuple[CallOutcome, Cost]] = {}

    def score(self, task: ScoringTask, *, explain: bool = False) -> Result:
        return next(self.score_batch([task]))

    def score_batch(
        self, tasks: Sequence[ScoringTask], *, explain: bool = False, single_batch: bool = False
    ) -> Iterator[Result]:
        calls_by_task = [self._calls_for(task) for task in tasks]
        pending = {key: arguments for calls in calls_by_task for key, arguments in calls.items()}
        checkpoints_by_call = defaultdict(list)
        for task, calls in zip(tasks, calls_by_task, strict=True):
            if task.checkpoint:
                self._resume_from(task.checkpoint)
                for key in calls:
                    checkpoints_by_call[key].append(task.checkpoint)
        for task, calls in zip(tasks, calls_by_task, strict=True):
            # Each batch goes on into the later tasks' calls, for as long as its time lasts.
            while not calls.keys() <= self._finished_calls.keys():
                if task.checkpoint:
                    task.checkpoint.before_step()
                pending = {key: pending[key] for key in pending if key not in self._finished_calls}
                for key in self._run_batch(pending, alone=False):
                    for checkpoint in checkpoints_by_call[key]:
                        self._record(checkpoint, key)
            result = score_each_run(task.answer, partial(self._run_result, task, alone=False))
            yield self._with_related_runs(task, result)

    def start_children(self, count: int) -> None:
        self._children.start(self._scorer.function, count)

    def check_gold(self, item: Item) -> list[GoldWarning]:
        return self._scorer.gold_warnings(item, partial(self._call, None))

    def positions_to_retry(self, results: Mapping[int, Result]) -> list[int]:
        return timeouts_to_retry(results, self._max_quiet_retries)

    def retry(self, task: ScoringTask, earlier: Result | None = None, *, explain: bool = False) -> Result:
        if task.checkpoint:
            self._resume_from(task.checkpoint)
        result = retry_timed_out_runs(task.answer, earlier, partial(self._run_result, task, alone=True))
        return self._with_related_runs(task, result)

    def result_warnings(self, items: Sequence[Item], results: Mapping[int, Result]) -> list[str]:
        warnings = self._scorer.result_warnings(items, results)
        if ids := [item.id for item in items if results[item.position].is_unconfirmed_timeout]:
            warnings.append(
                f"These timed out on a busy host, and might finish on an idle one: {quoted_list(ids)}."
            )
        return warnings

    def _calls_for(self, task: ScoringTask) -> dict[str, Sequence[Any]]:
        """Return the arguments of each call that a task's runs need, by their key."""
        prepared = (
            self._scorer.prepare(task.item, answer) for answer in each_run(task.answer) if answer != NOT_FOUND
        )
        return {
            _call_key(arguments): arguments for arguments in prepared if not isinstance(arguments, Result)
        }

    def _with_related_runs(self, task: ScoringTask, result: Result) -> Result:
        return self._scorer.relate_runs(task.item, task.answer, result, partial(self._call, task.checkpoint))

    def _run_result(self, task: ScoringTask, answer: Any, *, alone: bool) -> Result:
        """Return the result of one run. With `alone`, nothing else runs on the host during its call."""
        item = task.item
        prepared = self._scorer.prepare(item, answer)
        if isinstance(prepared, Result):
            return prepared
        outcome, cost = self._call_once(task.checkpoint, prepared, alone=alone)
        if outcome.status == "ok":
            return replace(self._scorer.result(item, answer, outcome.value), cost=cost)
        if outcome.status == "failed":
            raise scorer_failure(item, outcome.value)
        self._scorer.fail_if_gold_exceeds_limit(item, partial(self._call, task.checkpoint))
        detail = limit_message(outcome, self._scorer.function)
        return Result(Verdict(outcome.status), detail=detail, cost=cost)

    def _call(self, checkpoint: Checkpoint | None, arguments: Sequence[Any]) -> CallOutcome:
        outcome, _ = self._call_once(checkpoint, arguments, alone=False)
        return outcome

    def _call_once(
        self, checkpoint: Checkpoint | None, arguments: Sequence[Any], *, alone: bool
    ) -> tuple[CallOutcome, Cost]:
        """Return what became of a call, and make it first unless it has been made."""
        key = _call_key(arguments, alone=alone)
        if key not in self._finished_calls:
            if checkpoint:
                checkpoint.before_step()
            self._run_batch({key: arguments}, alone=alone)
        if checkpoint and key not in checkpoint.steps:
            self._record(checkpoint, key)
        return self._finished_calls[key]

    def _record(self, checkpoint: Checkpoint, key: str) -> None:
        outcome, cost = self._finished_calls[key]
        checkpoint.record(key, {"outcome": outcome._asdict(), "cost": asdict(cost)})

    def _resume_from(self, checkpoint: Checkpoint) -> None:
        for key, step in checkpoint.steps.items():
            self._finished_calls[key] = (CallOutcome(**step["outcome"]), Cost(**step["cost"]))

    def _run_batch(self, calls: Mapping[str, Sequence[Any]], *, alone: bool) -> list[str]:
        """Make the first of some calls, and as many more as fit in one turn in a slot. Return their keys."""
        batch = list(calls.values())[:_MAX_CALLS_IN_A_BATCH]
        hold_slots = self._slots.hold_all if alone else self._slots.hold_one

        def attempt() -> list[str]:
            with hold_slots() as slot:
                outcomes = self._children.call(self._scorer.function, batch)
            count_cpu_time(sum(outcome.cpu_seconds for outcome in outcomes))
            for key, outcome in zip(calls, outcomes, strict=False):
                cost = Cost.measured(outcome.cpu_seconds, outcome.wall_seconds, had_company=slot.had_company)
                self._finished_calls[key] = (outcome, replace(cost, retried_alone=True) if alone else cost)
            return list(calls)[: len(outcomes)]

        try:
            return retry(attempt, on=HostFailure, pauses=[0] * (_ATTEMPTS - 1))
        except StartFailure as failure:
            raise ScorerFailure(f"The benchmark's scorer could not be loaded.\n{failure}") from None


def scorer_failure(item: Item, cause: str) -> ScorerFailure:
    return ScorerFailure(f"The benchmark's scorer failed.\nOn the item {quoted(item.id)}: {sanitize(cause)}")


def limit_message(outcome: CallOutcome, function: ChildFunction) -> str:
    """Say which limit a call passed."""
    if outcome.status == "timeout":
        return f"Passed the limit of {function.time_limit:g} CPU seconds."
    return f"Passed the limit of {function.memory_mb} MB of memory."


def _call_key(arguments: Sequence[Any], *, alone: bool = False) -> str:
    return step_key([arguments, alone])


def child_function(
    factory: str, arguments: tuple[str | tuple[str, ...], ...], protocol: Protocol
) -> ChildFunction:
    """Return a function for a child to call under a protocol's limits."""
    return ChildFunction(factory, arguments, protocol.limits["time_limit"], int(protocol.limits["memory_mb"]))
