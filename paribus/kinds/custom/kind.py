"""The kind whose answers are scored by a function in the protocol: `score(prompt, gold, answer)`."""

from collections.abc import Mapping, Sequence
from typing import Any

from paribus.benchmark.dataset import Item
from paribus.benchmark.gold_checks import GoldWarning
from paribus.benchmark.hashing import short_digest
from paribus.benchmark.protocol import Protocol
from paribus.errors import counted, quoted_list
from paribus.kinds.answer_reader import AnswerReader
from paribus.kinds.base import Kind
from paribus.kinds.custom.formula import Formula
from paribus.kinds.custom.settings import CustomSettings
from paribus.kinds.item_format import QUESTION, text_or_structure
from paribus.scoring.child_executor import (
    Call,
    ChildExecutor,
    ChildScorer,
    child_function,
    limit_message,
    scorer_failure,
)
from paribus.scoring.executor import Executor, ScoringContext
from paribus.scoring.extraction import output_text
from paribus.scoring.results import NO_ANSWER, Result, Verdict
from paribus.text import sanitize
from paribus.values import is_blank

_NO_VERDICT = (
    "It returned neither a bool nor the key 'correct', and the protocol counts right answers. "
    "To rank by its numbers, define a metric and list it in metrics."
)


class CustomScorer(ChildScorer):
    def __init__(self, protocol: Protocol) -> None:
        source = protocol.options["scorer"]
        self.function = child_function("paribus.kinds.custom.child:load_scorer", (source,), protocol)
        self._needs_verdicts = _lists_verdict_metric(protocol)
        self._formulas = {
            name: Formula(definition["formula"])
            for name, definition in protocol.options["define"].items()
            if name in protocol.options.get("metrics", [name])
        }

    def prepare(self, item: Item, answer: Any) -> Sequence[Any] | Result:
        return NO_ANSWER if is_blank(answer) else _arguments(item, answer)

    def result(self, item: Item, answer: Any, returned: Any) -> Result:
        if "format_error" in returned:
            detail = sanitize(returned["format_error"]) or "The scorer cannot read the answer."
            return Result(Verdict.FORMAT_ERROR, detail=detail)
        numbers = returned["numbers"]
        if "correct" not in numbers:
            if self._needs_verdicts:
                raise scorer_failure(item, _NO_VERDICT)
            return Result(Verdict.SCORED, detail=_describe(numbers), measures=numbers)
        answer_digest = short_digest(output_text(answer))
        if numbers["correct"]:
            return Result(Verdict.CORRECT, 1.0, _describe(numbers), numbers, answer_digest=answer_digest)
        return Result(
            Verdict.WRONG,
            0,
            _describe(numbers),
            numbers,
            signature=answer_digest,
            answer_digest=answer_digest,
        )

    def gold_warnings(self, item: Item, call: Call) -> list[GoldWarning]:
        """Give the scorer gold as the answer. Fail if it breaks, or lacks a number that a formula needs."""
        outcome = call(_gold_check_arguments(item))
        if outcome.status == "failed":
            raise scorer_failure(item, f"Given gold as the answer: {outcome.value}")
        self.fail_if_gold_exceeds_limit(item, call)
        result = self.result(item, item.gold, outcome.value)
        if result.verdict is Verdict.FORMAT_ERROR:
            return [GoldWarning("scorer", result.detail)]
        for metric, formula in self._formulas.items():
            if absent := [name for name in formula.names if name not in result.measures]:
                raise scorer_failure(item, _absent_number_message(metric, absent, result))
        return [GoldWarning("scorer", "It is scored as wrong.")] if result.verdict is Verdict.WRONG else []

    def fail_if_gold_exceeds_limit(self, item: Item, call: Call) -> None:
        outcome = call(_gold_check_arguments(item))
        if outcome.status in ("timeout", "too_large"):
            raise scorer_failure(item, f"{limit_message(outcome, self.function)} It does so even on gold.")

    def result_warnings(self, items: Sequence[Item], results: Mapping[int, Result]) -> list[str]:
        """Name the items that gave none of the numbers for a metric, or only some."""
        warnings = []
        for metric, formula in self._formulas.items():
            lacking = {
                item.id: run
                for item in items
                for run in results[item.position].runs or [results[item.position]]
                if not run.measures.keys() >= set(formula.names)
            }
            if not lacking:
                continue
            warning = (
                f"{counted(len(lacking), 'item')} gave no numbers for {metric}: {quoted_list(list(lacking))}."
            )
            if scored := next((run for run in lacking.values() if run.measures), None):
                absent = [name for name in formula.names if name not in scored.measures]
                warning += f" {_absent_number_message(metric, absent, scored)}"
            warnings.append(warning)
        return warnings


class CustomReader(AnswerReader):
    """Takes any value for an answer, since only the scorer knows their form."""

    takes_prose = True

    def is_readable(self, value: Any) -> bool:
        return True


class CustomKind(Kind):
    name = "custom"
    uses_build_dataset = True
    settings = CustomSettings
    answer_reader = CustomReader
    runs_gold = True
    runs_own_code = True

    def executor(self, protocol: Protocol, context: ScoringContext) -> Executor:
        return ChildExecutor(CustomScorer(protocol), protocol, context.host)

    def gives_verdicts(self, protocol: Protocol) -> bool:
        return _lists_verdict_metric(protocol)


def _lists_verdict_metric(protocol: Protocol) -> bool:
    """Return whether a protocol lists a metric that it does not define, all of which count right answers."""
    return any(name not in protocol.options["define"] for name in protocol.metric_names)


def _arguments(item: Item, answer: Any) -> list[Any]:
    """Return the scorer's arguments. A CSV file has only text, so a number from JSON becomes text too."""
    prompt = item.prompt[QUESTION] if len(item.prompt) == 1 else item.prompt
    return [prompt, item.gold, text_or_structure(answer)]


def _gold_check_arguments(item: Item) -> list[Any]:
    return [*_arguments(item, item.gold), True]


def _describe(numbers: Mapping[str, float]) -> str:
    return ", ".join(f"{sanitize(name)} {value:.6g}" for name, value in numbers.items() if name != "correct")


def _absent_number_message(metric: str, absent: Sequence[str], result: Result) -> str:
    returned = quoted_list(list(result.measures), 20) or "nothing"
    return f"The formula of {metric} uses {quoted_list(absent)}, and the scorer returns {returned}."
