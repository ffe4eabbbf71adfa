"""Shows a text benchmark's accepted answers or references, and its answers exactly as they were written."""

from typing import Any

from paribus.benchmark.dataset import Item
from paribus.errors import ScorerFailure
from paribus.kinds.blocks import (
    MAX_TEXT_LENGTH,
    Block,
    Bullets,
    Note,
    Passage,
    TextSpan,
    passage,
    value_block,
)
from paribus.kinds.display import Display
from paribus.kinds.text.translation import lists_matching_metric
from paribus.scoring.extraction import Extractor
from paribus.scoring.results import Result, Verdict


class TextDisplay(Display):
    def value(self, value: Any) -> list[Block]:
        # Text is matched as it is written, even if it looks like a list or an object.
        return [value_block(value)]

    def gold(self, item: Item) -> list[Block]:
        texts = item.gold if isinstance(item.gold, list) else [item.gold]
        rule = Extractor.of(self.protocol, "extract_gold")
        members = [_with_answer_marked(text, rule) if rule else value_block(text) for text in texts]
        blocks = members
        if len(members) > 1:
            blocks = [Note(self._list_caption(len(members))), Bullets(members)]
        if rule:
            return [*blocks, Note(f"Only the marked part counts. It is read from {rule.describe()}.")]
        return blocks

    def findings(self, result: Result) -> list[Block]:
        # The detail of a wrong answer only quotes it.
        return [] if result.verdict is Verdict.WRONG else super().findings(result)

    def _list_caption(self, count: int) -> str:
        if lists_matching_metric(self.protocol):
            return f"Any of these {count} answers is accepted."
        return f"An answer is measured against these {count} references."


def _with_answer_marked(text: Any, rule: Extractor) -> Block:
    try:
        before, answer, after = rule.split(text)
    except ScorerFailure:
        # The rule's pattern takes too long. Scoring reports that, and gold can still be read.
        return value_block(text)
    spans = [
        TextSpan(before if len(before) <= MAX_TEXT_LENGTH else f"… {before[-MAX_TEXT_LENGTH:]}"),
        TextSpan(passage(answer).text, is_marked=True),
        TextSpan(passage(after).text),
    ]
    return Passage([span for span in spans if span.text], is_code=passage(before + answer).is_code)
