"""Scores an answer for BLEU and chrF: sacreBLEU counts its n-grams against the references, in a child."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from paribus.benchmark.dataset import Item
from paribus.benchmark.gold_checks import GoldWarning
from paribus.benchmark.protocol import Protocol
from paribus.kinds.text.gold import accepted_answers
from paribus.kinds.text.scorer import NO_GOLD, TextScorer, result_without_text
from paribus.kinds.text.settings import TRANSLATION_METRICS
from paribus.scoring.child_executor import Call, ChildScorer, child_function
from paribus.scoring.extraction import Extractor, output_text
from paribus.scoring.results import Result, Verdict


class TranslationScorer(ChildScorer):
    def __init__(self, protocol: Protocol) -> None:
        metric_names = tuple(name for name in protocol.metric_names if name in TRANSLATION_METRICS)
        arguments = (metric_names, protocol.options.get("tokenize", ""))
        self.function = child_function("paribus.kinds.text.children:make_ngram_counter", arguments, protocol)
        self._gold_rule = Extractor.of(protocol, "extract_gold")
        self._matcher = TextScorer(protocol) if lists_matching_metric(protocol) else None

    def prepare(self, item: Item, answer: Any) -> Sequence[Any] | Result:
        references = accepted_answers(item, self._gold_rule)
        if not references:
            return NO_GOLD
        return result_without_text(answer) or [references, output_text(answer)]

    def result(self, item: Item, answer: Any, returned: Any) -> Result:
        if self._matcher:
            return replace(self._matcher.score(item, answer), counts=returned)
        return Result(Verdict.SCORED, counts=returned)

    def gold_warnings(self, item: Item, call: Call) -> list[GoldWarning]:
        if self._matcher:
            return self._matcher.gold_warnings(item)
        return [] if accepted_answers(item, self._gold_rule) else [GoldWarning("error", NO_GOLD.detail)]


def lists_matching_metric(protocol: Protocol) -> bool:
    """Return whether a protocol has a metric for which an answer must be matched with gold."""
    return not set(protocol.metric_names) <= set(TRANSLATION_METRICS)
