"""A compact form of an evaluation's verdicts, with which thousands of evaluations can be counted at once.

An item's *outcome* is one number: a code for its verdict or, for a wrong answer, a hash of that answer.
Outcomes are stored data, so their format is fixed: little-endian 64-bit numbers, in the revision's order.
"""

import hashlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paribus.scoring.results import Result, Verdict

_OTHER = 0
_CORRECT = 1
_GOLD_ERROR = 2
_CORRECT_IN_SOME_RUNS = 3
_VERDICT_CODES = {Verdict.CORRECT: _CORRECT, Verdict.GOLD_ERROR: _GOLD_ERROR}
# This bit is set in the hash of a wrong answer, so that the hash is never one of the four codes above.
_HASH_BIT = 4
_OUTCOME_BYTES = 8
_OUTCOMES_AT_ONCE = 200_000


class ItemOutcomeCounts(NamedTuple):
    """How the systems on a board did on one item."""

    systems: int = 0
    solved: int = 0
    solved_in_some_runs: int = 0
    gold_fails: bool = False
    agreeing: int = 0
    """The largest number of systems that give one and the same wrong answer."""
    commonest_wrong: frozenset[int] = frozenset()
    """The outcome of that wrong answer, or of several if they tie. It is empty unless two systems agree."""


def outcome_of(result: Result) -> int:
    """Return a result's outcome. Two wrong answers with the same signature have the same outcome."""
    if not result.is_correct and any(run.is_correct for run in result.runs):
        return _CORRECT_IN_SOME_RUNS
    if result.signature:
        digest = hashlib.sha256(result.signature.encode()).digest()
        return int.from_bytes(digest[:_OUTCOME_BYTES]) | _HASH_BIT
    return _VERDICT_CODES.get(result.verdict, _OTHER)


def pack_outcomes(results: Iterable[Result]) -> bytes:
    """Return the outcomes of an evaluation's results, as `Evaluation.outcomes` stores them."""
    return np.array([outcome_of(result) for result in results], "<u8").tobytes()


class OutcomeColumns(NamedTuple):
    """How the systems on a board did on every item. Each column is in the revision's order."""

    systems: int
    solved: NDArray[np.int32]
    solved_in_some_runs: NDArray[np.int32]
    gold_fails: NDArray[np.bool_]
    agreeing: NDArray[np.int32]

    def at(self, index: int) -> ItemOutcomeCounts:
        """Return one item's counts, without its commonest wrong answer."""
        return ItemOutcomeCounts(
            systems=self.systems,
            solved=int(self.solved[index]),
            solved_in_some_runs=int(self.solved_in_some_runs[index]),
            gold_fails=bool(self.gold_fails[index]),
            agreeing=int(self.agreeing[index]),
        )


def outcome_columns(evaluations: Sequence[bytes], n: int) -> OutcomeColumns:
    """Count the packed outcomes of some evaluations, on each of a revision's `n` items."""
    columns = OutcomeColumns(
        systems=len(evaluations),
        solved=np.zeros(n, np.int32),
        solved_in_some_runs=np.zeros(n, np.int32),
        gold_fails=np.zeros(n, np.bool_),
        agreeing=np.zeros(n, np.int32),
    )
    if not evaluations:
        return columns
    items_at_once = max(1, _OUTCOMES_AT_ONCE // len(evaluations))
    for start in range(0, n, items_at_once):
        end = min(start + items_at_once, n)
        outcomes = _outcomes_between(evaluations, start, end)
        columns.solved[start:end] = (outcomes == _CORRECT).sum(axis=0)
        columns.solved_in_some_runs[start:end] = (outcomes == _CORRECT_IN_SOME_RUNS).sum(axis=0)
        columns.gold_fails[start:end] = (outcomes == _GOLD_ERROR).any(axis=0)
        columns.agreeing[start:end] = _most_agreeing(outcomes)
    return columns


def item_outcome_counts(evaluations: Sequence[bytes], index: int) -> ItemOutcomeCounts:
    """Count the packed outcomes of some evaluations on one item, given by its number in order."""
    return _count_item(_outcomes_between(evaluations, index, index + 1)[:, 0])


def _outcomes_between(evaluations: Sequence[bytes], start: int, end: int) -> NDArray[np.uint64]:
    """Return a table with a row for each evaluation, and a column for each item from `start` up to `end`."""
    byte_range = slice(_OUTCOME_BYTES * start, _OUTCOME_BYTES * end)
    block = b"".join(outcomes[byte_range] for outcomes in evaluations)
    return np.frombuffer(block, "<u8").reshape(len(evaluations), end - start)


def _most_agreeing(outcomes: NDArray[np.uint64]) -> NDArray[np.intp]:
    """Return, for each column of a table, how often its commonest wrong answer occurs."""
    ordered = np.sort(outcomes, axis=0)
    row_numbers = np.arange(len(ordered))[:, np.newaxis]
    # Equal outcomes are now next to each other. Each cell gets the row at which its stretch begins.
    begins_stretch = ordered != np.roll(ordered, 1, axis=0)
    stretch_starts = np.maximum.accumulate(np.where(begins_stretch, row_numbers, 0), axis=0)
    lengths = np.where(ordered >= _HASH_BIT, row_numbers - stretch_starts + 1, 0)
    longest: NDArray[np.intp] = lengths.max(axis=0)
    return longest


def _count_item(outcomes: NDArray[np.uint64]) -> ItemOutcomeCounts:
    """Count the outcomes that all the evaluations have on one item."""
    distinct, frequencies = np.unique(outcomes, return_counts=True)
    counts = dict(zip(distinct.tolist(), frequencies.tolist(), strict=True))
    solved = counts.pop(_CORRECT, 0)
    solved_in_some_runs = counts.pop(_CORRECT_IN_SOME_RUNS, 0)
    gold_errors = counts.pop(_GOLD_ERROR, 0)
    counts.pop(_OTHER, None)
    # Only the hashes of wrong answers are left.
    agreeing = max(counts.values(), default=0)
    commonest = [outcome for outcome, count in counts.items() if count == agreeing > 1]
    return ItemOutcomeCounts(
        systems=len(outcomes),
        solved=solved,
        solved_in_some_runs=solved_in_some_runs,
        gold_fails=gold_errors > 0,
        agreeing=agreeing,
        commonest_wrong=frozenset(commonest),
    )
