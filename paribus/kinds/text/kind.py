"""The kind of benchmark whose answers are generated text."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from paribus.benchmark.dataset import Dataset, Item
from paribus.benchmark.protocol import Protocol, runtime_name
from paribus.errors import ReadingWarning, quoted
from paribus.formats.records import Record
from paribus.kinds.answer_reader import AnswerReader, Interpretation
from paribus.kinds.base import Baseline, Kind
from paribus.kinds.item_format import text_or_structure
from paribus.kinds.text.gold import TextItemFormat, accepted_answers
from paribus.kinds.text.matching import number_form
from paribus.kinds.text.maths import MathScorer
from paribus.kinds.text.scorer import TextScorer
from paribus.kinds.text.settings import MATH, MATH_LIBRARY, TRANSLATION_LIBRARY, TextSettings, installed
from paribus.kinds.text.translation import TranslationScorer, lists_matching_metric
from paribus.scoring.child_executor import ChildExecutor
from paribus.scoring.executor import Executor, InlineExecutor, ScoringContext
from paribus.scoring.extraction import NEEDS_EXTRACTION_RULE, Extractor, output_text
from paribus.values import to_text

# Two good systems give the same short answers, but seldom the same sentences.
_MIN_DISTINCTIVE_LENGTH = 60


class TextReader(AnswerReader):
    """Recognises answers that are text, or under `match = "number"`, numbers."""

    takes_prose = True
    usual_headings = ("hypothesis", "translation")

    def __init__(self, dataset: Dataset, protocol: Protocol) -> None:
        super().__init__(dataset, protocol)
        self._needs_number = protocol.options["match"] == "number"
        self._form_of = number_form if self._needs_number else str.strip
        self._gold_rule = Extractor.of(protocol, "extract_gold")

    def is_readable(self, value: Any) -> bool:
        return not isinstance(value, list | dict) and self._form_of(output_text(value)) is not None

    def gold_mismatches(self, pairs: Sequence[tuple[Item, Record]]) -> list[Item]:
        mismatches = []
        for item, record in pairs:
            texts = [
                to_text(item.gold),
                *accepted_answers(item, None),
                *accepted_answers(item, self._gold_rule),
            ]
            copies = {self._form_of(text) or text for text in texts}
            answer = output_text(text_or_structure(record.answer)).strip()
            if copies.isdisjoint([answer, output_text(record.answer).strip(), self._form_of(answer)]):
                mismatches.append(item)
        return mismatches

    def interpret(self, pairs: Iterable[tuple[Item, Record]], option_form: str | None) -> Interpretation:
        answers = []
        long_count = 0
        for item, record in pairs:
            answers.append(record.answer)
            long_count += self._may_lack_extraction_rule and _is_far_longer(record.answer, item.gold)
        if 2 * long_count <= len(answers):
            return Interpretation(answers)
        warning = ReadingWarning(
            f"The answers are far longer than gold, and are matched whole. {NEEDS_EXTRACTION_RULE}"
        )
        return Interpretation(answers, warnings=[warning])

    @cached_property
    def _may_lack_extraction_rule(self) -> bool:
        return not self.protocol.extract and self.dataset.has_gold and lists_matching_metric(self.protocol)

    def example(self) -> Any:
        return "42" if self._needs_number else super().example()


def _is_far_longer(answer: Any, gold: Any) -> bool:
    return len(to_text(answer)) > _MIN_DISTINCTIVE_LENGTH + 3 * len(to_text(gold))


class TextKind(Kind):
    name = "text"
    uses_build_dataset = True
    settings = TextSettings
    item_format = TextItemFormat
    answer_reader = TextReader
    display = "paribus.kinds.text.display:TextDisplay"

    def executor(self, protocol: Protocol, context: ScoringContext) -> Executor:
        if protocol.software is None:
            return InlineExecutor(TextScorer(protocol))
        scorer = MathScorer(protocol) if protocol.options["match"] == MATH else TranslationScorer(protocol)
        return ChildExecutor(scorer, protocol, context.host)

    def gives_verdicts(self, protocol: Protocol) -> bool:
        return lists_matching_metric(protocol)

    def suggests_copying(self, output: Any) -> bool:
        return isinstance(output, str) and len(output) >= _MIN_DISTINCTIVE_LENGTH

    def offered_runtimes(self) -> list[str]:
        libraries = [None, installed(MATH_LIBRARY), installed(TRANSLATION_LIBRARY)]
        return [runtime_name(self.name, self.version, library) for library in libraries]

    def baselines(self, protocol: Protocol, items: Sequence[Item]) -> Sequence[Baseline]:
        """Return the baseline that always gives the commonest answer, where that takes no child to score."""
        if protocol.software:
            return []
        gold_rule = Extractor.of(protocol, "extract_gold")
        counts = Counter(text for item in items for text in dict.fromkeys(accepted_answers(item, gold_rule)))
        if not counts:
            return []
        [(commonest, count)] = counts.most_common(1)
        if count == 1:
            return []
        scorer = TextScorer(protocol)
        return [Baseline(f"Always {quoted(commonest)}", [scorer.score(item, commonest) for item in items])]
