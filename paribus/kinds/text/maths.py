"""Scores `match = "math"`: Math-Verify compares the answer with gold, in a child under the CPU limit."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from paribus.benchmark.dataset import Item
from paribus.benchmark.gold_checks import GoldWarning
from paribus.benchmark.protocol import Protocol
from paribus.errors import quoted
from paribus.kinds.text.gold import accepted_answers
from paribus.kinds.text.scorer import NO_GOLD, f1_measures, result_without_text, text_result
from paribus.scoring.child_executor import Call, ChildScorer, child_function
from paribus.scoring.extraction import Extractor, output_text
from paribus.scoring.results import Result, Verdict
from paribus.scoring.runs import each_run


class MathScorer(ChildScorer):
    def __init__(self, protocol: Protocol) -> None:
        self.function = child_function("paribus.kinds.text.children:make_math_check", (), protocol)
        self._gold_rule = Extractor.of(protocol, "extract_gold")
        self._lists_f1 = "f1" in protocol.metric_names
        self._takes_votes = any(name.startswith("maj@") for name in protocol.metric_names)

    def prepare(self, item: Item, answer: Any) -> Sequence[Any] | Result:
        accepted = accepted_answers(item, self._gold_rule)
        if not accepted:
            return NO_GOLD
        return result_without_text(answer) or [accepted, output_text(answer)]

    def result(self, item: Item, answer: Any, returned: Any) -> Result:
        text = output_text(answer)
        if returned == Verdict.GOLD_ERROR:
            return Result(Verdict.GOLD_ERROR, detail="Math-Verify cannot read this item's gold.")
        if returned == Verdict.FORMAT_ERROR:
            return Result(Verdict.FORMAT_ERROR, detail=f"Math-Verify cannot read {quoted(text)}.")
        measures = f1_measures(text, accepted_answers(item, self._gold_rule)) if self._lists_f1 else {}
        return text_result(
            text, "".join(text.split()), is_correct=returned == Verdict.CORRECT, measures=measures
        )

    def gold_warnings(self, item: Item, call: Call) -> list[GoldWarning]:
        accepted = accepted_answers(item, self._gold_rule)
        if not accepted:
            return [GoldWarning("error", NO_GOLD.detail)]
        outcome = call([accepted, accepted[0]])
        if outcome.value == Verdict.CORRECT:
            return []
        return [GoldWarning("error", f"Math-Verify does not find {quoted(accepted[0])} equal to itself.")]

    def relate_runs(self, item: Item, answer: Any, result: Result, call: Call) -> Result:
        """Give one digest to runs with equal answers, such as 0.5 and 1/2, so that they vote together."""
        if not (self._takes_votes and result.runs):
            return result
        # The first answer of each set of equal ones, with its result.
        leaders: list[tuple[str, Result]] = []
        runs = []
        for run_answer, run in zip(each_run(answer), result.runs, strict=True):
            if run.answer_digest:
                text = output_text(run_answer)
                equal_runs = (
                    leader
                    for leader_text, leader in leaders
                    if leader.answer_digest == run.answer_digest
                    or call([[leader_text], text]).value == Verdict.CORRECT
                )
                if leader := next(equal_runs, None):
                    run = replace(run, answer_digest=leader.answer_digest)
                else:
                    leaders.append((text, run))
            runs.append(run)
        return replace(result, runs=runs)
