"""Arranges a stored answer and its result for a page: one part for each run, in its kind's blocks."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from apps.submissions.answers import ShownAnswer, ShownRun
from paribus.benchmark.dataset import Item
from paribus.kinds.blocks import Block, Passage, one_line
from paribus.kinds.display import Display
from paribus.scoring.results import Result, Verdict
from paribus.values import is_blank


@dataclass(frozen=True)
class RunBlocks:
    """What a page shows of one run."""

    result: Result
    run: ShownRun | None
    """None if the run gave no answer."""
    answer: Sequence[Block]
    """Empty if the mark in the run's whole output says all that there is to say."""
    findings: Sequence[Block]

    @property
    def shows_output(self) -> bool:
        """Whether the run's whole output holds anything that `answer` does not."""
        run = self.run
        return run is not None and run.is_extracted and bool(run.before or run.after or not self.answer)

    @property
    def verdict_needs_explaining(self) -> bool:
        return self.result.verdict not in (Verdict.CORRECT, Verdict.WRONG, Verdict.SCORED, Verdict.MISSING)

    @property
    def gist(self) -> str:
        """The answer in one line."""
        if self.answer:
            return one_line(self.answer[0])
        return " ".join(self.run.answer.split()) if self.run else ""


def run_blocks(display: Display, item: Item, run: ShownRun | None, result: Result) -> RunBlocks:
    answer: Sequence[Block] = ()
    if run and not is_blank(run.value):
        answer = display.answer(item, run.value, result)
        if run.is_extracted and is_plain_text(answer):
            answer = ()
    return RunBlocks(result, run, answer, display.findings(result))


def blocks_of_runs(display: Display, item: Item, answer: ShownAnswer, result: Result) -> list[RunBlocks]:
    """Return the blocks of each of an answer's runs, including those that gave no answer."""
    runs = {run.number: run for run in answer.runs}
    return [
        run_blocks(display, item, runs.get(number), run_result)
        for number, run_result in enumerate(_result_of_each_run(result), start=1)
    ]


def is_plain_text(blocks: Sequence[Block]) -> bool:
    """Return whether blocks are one passage in which nothing is highlighted or marked."""
    match blocks:
        case [Passage(spans=spans)]:
            return not any(span.style or span.is_marked for span in spans)
    return False


def _result_of_each_run(result: Result) -> list[Result]:
    """Return each run's result. One of them gets back its excerpts and hint from the combined result."""
    results = list(result.runs) or [result]
    for index, run in enumerate(result.runs):
        if (run.verdict, run.signature, run.cost) == (result.verdict, result.signature, result.cost):
            results[index] = replace(run, excerpts=result.excerpts, hint=result.hint)
            break
    return results
