"""Warnings about answers in a common wrong form, such as a Markdown fence, and about the points that cost.

Answers are always scored as written. A repaired copy is scored only to tell the submitter what fixing the
form would gain.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from msgspec.structs import replace

from paribus.errors import counted
from paribus.kinds.base import Repair
from paribus.scoring.results import Result, Verdict
from paribus.scoring.runs import map_runs

# A function that takes answers by their items' positions, and returns their results by position.
Score = Callable[[Mapping[int, Any]], Mapping[int, Result]]


def find_wrong_forms(
    repairs: Sequence[Repair], answers: Mapping[int, Any]
) -> Iterator[tuple[Repair, dict[int, Any]]]:
    """Yield each repair that changes any answer, with the changed answers by position."""
    for repair in repairs:
        repair_run = partial(_apply, repair)
        changed = {}
        for position, answer in answers.items():
            repaired = map_runs(answer, repair_run)
            if repaired != answer:
                changed[position] = repaired
        if changed:
            yield repair, changed


def count_warnings(repairs: Sequence[Repair], answers: Mapping[int, Any]) -> list[str]:
    """Say how many answers are in each wrong form. This needs no scoring, and so no gold."""
    return [
        f"{_answers_are(len(repaired))} {repair.fault}. Answers are scored as written."
        for repair, repaired in find_wrong_forms(repairs, answers)
    ]


def with_repair_gains(
    repairs: Sequence[Repair], answers: Mapping[int, Any], results: Mapping[int, Result], score: Score
) -> Mapping[int, Result]:
    """Return the results, with `repair_gains` set to what each repair of a failed answer would gain."""
    failed = {
        position: answers[position]
        for position, result in results.items()
        if not result.is_correct and position in answers
    }
    for repair, repaired in find_wrong_forms(repairs, failed):
        results = dict(results)
        for position, repaired_result in score(repaired).items():
            result = results[position]
            gain = _share_correct(repaired_result) - _share_correct(result)
            results[position] = replace(result, repair_gains={**result.repair_gains, repair.fault: gain})
    return results


def cost_warnings(repairs: Sequence[Repair], results: Mapping[int, Result]) -> list[str]:
    """Say how many points each wrong form cost, given results from `with_repair_gains`."""
    warnings = []
    for repair in repairs:
        gains = [
            result.repair_gains[repair.fault]
            for result in results.values()
            if repair.fault in result.repair_gains
        ]
        if sum(gains) > 0:
            correct = sum(map(_share_correct, results.values()))
            pronoun = "it" if len(gains) == 1 else "they"
            warnings.append(
                f"{_answers_are(len(gains))} {repair.fault}; {repair.remedy}, {pronoun} would score "
                f"{round(correct + sum(gains), 2):,g}, not {round(correct, 2):,g}, "
                f"of {counted(len(results), 'item')}."
            )
    return warnings


def _apply(repair: Repair, answer: Any) -> Any:
    return repair.apply(answer) if isinstance(answer, str) else answer


def _share_correct(result: Result) -> float:
    runs = result.runs or [result]
    return sum(run.verdict is Verdict.CORRECT for run in runs) / len(runs)


def _answers_are(count: int) -> str:
    """Return "1 answer is" or "5 answers are"."""
    return f"{counted(count, 'answer')} {'is' if count == 1 else 'are'}"
