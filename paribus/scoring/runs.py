"""Epochs and repeated runs: several answers to each item, which make one entry."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from msgspec.structs import replace

from paribus.scoring.extraction import NOT_FOUND
from paribus.scoring.results import Result, Verdict

# Answers are stored data, and so is this key.
_RUNS = "(runs)"
_NO_ANSWER_FOUND = Result(Verdict.FORMAT_ERROR, detail="The benchmark's rule finds no answer in the output.")


def wrap_runs(answers: Sequence[Any]) -> dict[str, list[Any]]:
    """Wrap the answers of several runs as one answer, in the form that is stored."""
    return {_RUNS: list(answers)}


def unwrap_runs(answer: Any) -> list[Any] | None:
    """Return the runs that `wrap_runs` wrapped, or None if this is a single answer."""
    return answer[_RUNS] if isinstance(answer, dict) and _RUNS in answer else None


def each_run(answer: Any) -> list[Any]:
    """Return an answer's runs as a list, which has one element if it is a single answer."""
    return unwrap_runs(answer) or [answer]


def map_runs(answer: Any, change: Callable[[Any], Any]) -> Any:
    """Change an answer, or each of its runs if it has several."""
    runs = unwrap_runs(answer)
    return change(answer) if runs is None else wrap_runs([*map(change, runs)])


def score_each_run(answer: Any, score: Callable[[Any], Result]) -> Result:
    """Score an answer. If it has several runs, score each and combine their results."""

    def score_run(run: Any) -> Result:
        return _NO_ANSWER_FOUND if run == NOT_FOUND else score(run)

    runs = unwrap_runs(answer)
    return _combine([score_run(run) for run in runs]) if runs else score_run(answer)


def retry_timed_out_runs(answer: Any, earlier: Result | None, score: Callable[[Any], Result]) -> Result:
    """Score again each run that timed out beside other work, and keep the earlier results of the rest.

    With no earlier result, every run is scored.
    """
    if earlier is None or not earlier.runs:
        return score_each_run(answer, score)
    pairs = zip(each_run(answer), earlier.runs, strict=True)
    return _combine([score(run) if result.is_unconfirmed_timeout else result for run, result in pairs])


def results_by_run(results: Sequence[Result]) -> list[list[Result]]:
    """Return each run's results. An item that no run answers is missing in them all."""
    run_count = max((len(result.runs) for result in results if result.runs), default=0)
    if not run_count:
        return [list(results)]
    return [[result.runs[run] if result.runs else result for result in results] for run in range(run_count)]


def _combine(runs: Sequence[Result]) -> Result:
    """Return one result for several runs: correct if every run is, or else their commonest failure."""
    failures = [run for run in runs if run.verdict not in (Verdict.CORRECT, Verdict.SCORED)]
    counts = Counter(run.verdict for run in failures)
    representative = max(
        failures or runs,
        key=lambda run: (run.is_unconfirmed_timeout, counts[run.verdict], run.cost.cpu_seconds),
    )
    if any(run.cost.retried_alone for run in runs):
        # The item's cost says that it was retried, and pages find the representative run by that cost.
        retried = replace(representative, cost=replace(representative.cost, retried_alone=True))
        runs = [retried if run is representative else run for run in runs]
        representative = retried
    outcome = "Scored" if any(run.verdict is Verdict.SCORED for run in runs) else "Correct"
    run_count = f"{outcome} in {len(runs) - len(failures)} of {len(runs)} runs."
    measure_names = dict.fromkeys(name for run in runs for name in run.measures)
    return replace(
        representative,
        score=math.fsum(run.score for run in runs) / len(runs),
        detail=f"{run_count} {representative.detail}".strip(),
        measures={
            name: math.fsum(run.measures.get(name, 0) for run in runs) / len(runs) for name in measure_names
        },
        counts={},
        flags=list(dict.fromkeys(flag for run in runs for flag in run.flags)),
        runs=_without_explanations(runs),
    )


def _without_explanations(runs: Sequence[Result]) -> list[Result]:
    """Drop the runs' excerpts and hints, except where a quiet retry may yet make a run the representative."""
    may_represent = None
    if any(run.is_unconfirmed_timeout and not run.cost.retried_alone for run in runs):
        wrong_runs = (run for run in runs if run.verdict is Verdict.WRONG)
        may_represent = max(wrong_runs, key=lambda run: run.cost.cpu_seconds, default=None)
    return [run if run is may_represent else replace(run, excerpts=(), hint="") for run in runs]
