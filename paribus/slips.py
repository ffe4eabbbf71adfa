"""Warnings of slips of form, such as Markdown fences, and what they cost. No answer is ever repaired."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from paribus.errors import counted
from paribus.kinds.base import Kind, Repair
from paribus.verdicts import Result, Verdict


def slips(kind: Kind, answers: Mapping[int, Any]) -> Iterator[tuple[Repair, dict[int, str]]]:
    """Each slip that occurs, and the repaired answers by position."""
    texts = {position: answer for position, answer in answers.items() if isinstance(answer, str)}
    for repair in kind.repairs:
        if repaired := {at: fixed for at, text in texts.items() if (fixed := repair.apply(text)) != text}:
            yield repair, repaired


def cost_warnings(
    kind: Kind,
    answers: Mapping[int, Any],
    results: Mapping[int, Result],
    score: Callable[[Mapping[int, str]], Mapping[int, Result]],
) -> list[str]:
    failed = {at: answer for at, answer in answers.items() if results[at].verdict is not Verdict.CORRECT}
    correct, warnings = sum(result.verdict is Verdict.CORRECT for result in results.values()), []
    for repair, repaired in slips(kind, failed):
        if gain := sum(result.verdict is Verdict.CORRECT for result in score(repaired).values()):
            subject, pronoun = ("is", "it") if len(repaired) == 1 else ("are", "they")
            start = f"{counted(len(repaired), 'answer')} {subject} {repair.fault}; {repair.remedy}"
            warnings.append(f"{start}, {pronoun} would score {correct + gain:,}, not {correct:,}.")
    return warnings
