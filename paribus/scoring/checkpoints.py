"""Lets the scoring of one item pause between its steps, and go on later in another process.

A *step* is one query, one call of a scorer, or one run that is scored inline. To go on, the item is scored
again from the start, and each step that its checkpoint holds is read instead of being run.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from paribus.runtime.supervision import stop_if_interrupted
from paribus.scoring.results import Result, Verdict


class Paused(Exception):
    """Scoring stopped between two steps of an item. The item's checkpoint holds the finished ones."""


class Checkpoint:
    """The finished steps of one item, as JSON values by their keys."""

    def __init__(self, steps: Mapping[str, Any], is_pause_due: Callable[[], bool]) -> None:
        self.steps = dict(steps)
        self._is_pause_due = is_pause_due
        self._has_advanced = False

    def before_step(self) -> None:
        """Raise `Paused` if it is time to. An item always finishes one step first, so that it advances."""
        stop_if_interrupted()
        if self._has_advanced and self._is_pause_due():
            raise Paused

    def record(self, key: str, value: Any) -> None:
        self.steps[key] = value
        self._has_advanced = True


class Checkpoints:
    """The checkpoints of some items, by position."""

    def __init__(self, saved: Mapping[int, Mapping[str, Any]], is_pause_due: Callable[[], bool]) -> None:
        self._is_pause_due = is_pause_due
        self._by_position = {position: Checkpoint(steps, is_pause_due) for position, steps in saved.items()}

    def at(self, position: int) -> Checkpoint:
        if position not in self._by_position:
            self._by_position[position] = Checkpoint({}, self._is_pause_due)
        return self._by_position[position]

    def to_save(self, positions: Iterable[int]) -> dict[int, dict[str, Any]]:
        """Return the finished steps of those of these items that have any."""
        return {position: self.at(position).steps for position in positions if self.at(position).steps}


class ResultSteps:
    """One pass over an answer's runs, in which each step gives a `Result`."""

    def __init__(self, checkpoint: Checkpoint | None) -> None:
        self._checkpoint = checkpoint
        self._times_seen: Counter[str] = Counter()

    def take(self, inputs: Any, score: Callable[[], Result]) -> Result:
        """Return the result of the step that `inputs` describes, and call `score` only if it is not kept.

        Equal inputs are separate steps, since a query that calls `random()` is run for each of its runs.
        Only an answer that has passed a limit is not tried again.
        """
        checkpoint = self._checkpoint
        if checkpoint is None:
            return score()
        digest = step_key(inputs)
        key = f"{digest} {self._times_seen[digest]}"
        self._times_seen[digest] += 1
        if kept := checkpoint.steps.get(key) or checkpoint.steps.get(digest):
            return Result.from_json(kept)
        checkpoint.before_step()
        result = score()
        passed_limit = result.verdict in (Verdict.TIMEOUT, Verdict.TOO_LARGE)
        checkpoint.record(digest if passed_limit else key, result.as_json())
        return result


def step_key(inputs: Any) -> str:
    """Return a short key that is equal for steps with equal inputs."""
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()
