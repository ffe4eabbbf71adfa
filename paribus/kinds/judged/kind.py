"""The kind of benchmark whose answers are free text, to which a judge gives labels that earn credit."""

from collections.abc import Mapping
from typing import Any

from paribus.benchmark.dataset import Item
from paribus.benchmark.protocol import Protocol
from paribus.errors import Refusal
from paribus.kinds.base import AnswerPart, Kind
from paribus.kinds.item_format import ItemFormat
from paribus.kinds.judged.scorer import JudgedScorer
from paribus.kinds.judged.settings import JudgedSettings
from paribus.scoring.executor import Executor, InlineExecutor, ScoringContext


class JudgedItemFormat(ItemFormat):
    """The default item format, except that gold can be corrected only if the judge is a model."""

    def parse_gold(self, text: str, item: Item) -> Any:
        if "model" not in (self.protocol.judge or {}):
            raise Refusal("This judge is a table, which cannot judge the answers against other gold.")
        return super().parse_gold(text, item)


class JudgedKind(Kind):
    name = "judged"
    uses_build_dataset = True
    settings = JudgedSettings
    item_format = JudgedItemFormat
    display = "paribus.kinds.judged.display:JudgedDisplay"

    def suggests_copying(self, output: Any) -> bool:
        return True

    def executor(self, protocol: Protocol, context: ScoringContext) -> Executor:
        return InlineExecutor(JudgedScorer(protocol, context.judgments))

    def answer_parts(self, protocol: Protocol) -> Mapping[str, AnswerPart]:
        judge = protocol.judge or {}
        return {aspect: AnswerPart(1, judge["labels"]) for aspect in judge["aspects"]}
