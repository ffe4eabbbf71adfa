"""Shows a judge's labels with the credit that each earns, and the reason that the judge gave."""

from paribus.kinds.blocks import Block, LabelList, LabelRow, Note
from paribus.kinds.display import Display
from paribus.scoring.results import VERDICT_MEANINGS, Result, Verdict


class JudgedDisplay(Display):
    gold_meaning = "the benchmark's own answer, which the judge reads beside each system's"
    legend = "A judge gave each answer its label, so a correct answer need not use gold's words."
    verdict_meanings = VERDICT_MEANINGS | {
        Verdict.CORRECT: "The judge gave the answer full credit.",
        Verdict.WRONG: "The judge gave the answer less than full credit.",
        Verdict.TOO_LARGE: "The answer is too long to be judged.",
    }

    def findings(self, result: Result) -> list[Block]:
        if not result.parts:
            return super().findings(result)
        credits = (self.protocol.judge or {})["labels"]
        rows = [
            LabelRow("" if aspect == "label" else aspect, label, _credit_in_words(credits[label]))
            for aspect, label in result.parts.items()
        ]
        if result.detail:
            return [LabelList(rows), Note(result.detail, lead="Reason:")]
        return [LabelList(rows)]


def _credit_in_words(credit: float) -> str:
    if credit == 1:
        return "full credit"
    return f"{100 * credit:g}% credit" if credit else "no credit"
