"""The kind of benchmark whose answers are named fields: its parts and its baseline."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from paribus.benchmark.dataset import Item
from paribus.benchmark.protocol import Protocol
from paribus.kinds.base import AnswerPart, Baseline, Kind, Repair
from paribus.kinds.fields.item_format import FieldsItemFormat
from paribus.kinds.fields.reader import FieldsReader
from paribus.kinds.fields.repairs import repairs_for
from paribus.kinds.fields.rules import fields_of
from paribus.kinds.fields.scorer import FieldsScorer
from paribus.kinds.fields.settings import FieldsSettings
from paribus.scoring.executor import Executor, InlineExecutor, ScoringContext
from paribus.scoring.results import Verdict


class FieldsKind(Kind):
    name = "fields"
    uses_build_dataset = True
    settings = FieldsSettings
    item_format = FieldsItemFormat
    answer_reader = FieldsReader
    display = "paribus.kinds.fields.display:FieldsDisplay"

    def executor(self, protocol: Protocol, context: ScoringContext) -> Executor:
        return InlineExecutor(FieldsScorer(protocol))

    def repairs(self, protocol: Protocol) -> Sequence[Repair]:
        return repairs_for(protocol)

    def answer_parts(self, protocol: Protocol) -> Mapping[str, AnswerPart]:
        return {
            name: AnswerPart(rule["weight"], {Verdict.CORRECT: 1})
            for name, rule in protocol.options["fields"].items()
        }

    def baselines(self, protocol: Protocol, items: Sequence[Item]) -> Sequence[Baseline]:
        """Return the baseline that always gives the commonest value of each field.

        If the ranking metric needs all the fields to be right, it gives their commonest combination instead.
        """
        fields = fields_of(protocol)

        def commonest_values(names: Sequence[str]) -> dict[str, Any]:
            keys = [json.dumps([fields[name].key(item.gold[name]) for name in names]) for item in items]
            [(commonest_key, _)] = Counter(keys).most_common(1)
            gold = items[keys.index(commonest_key)].gold
            return {name: gold[name] for name in names}

        answer = {name: commonest_values([name])[name] for name in fields}
        if protocol.primary_metric != "field_accuracy":
            answer |= commonest_values([name for name, field in fields.items() if field.weight])
        scorer = FieldsScorer(protocol)
        return [Baseline("Always the commonest answer", [scorer.score(item, answer) for item in items])]
