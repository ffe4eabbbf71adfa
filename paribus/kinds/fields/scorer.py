"""Scores an answer with named fields, by comparing each field with gold and combining their verdicts."""

from collections.abc import Mapping
from typing import Any

from paribus.benchmark.dataset import Item
from paribus.benchmark.gold_checks import GoldWarning
from paribus.benchmark.hashing import short_digest
from paribus.benchmark.protocol import Protocol
from paribus.errors import quoted, quoted_list
from paribus.kinds.fields.rules import FieldFormatError, bare_field, fields_of
from paribus.scoring.results import NO_ANSWER, Result, Verdict
from paribus.scoring.scorer import Scorer
from paribus.values import embedded_json_objects, is_blank, to_text

# An answer takes the first of these that any weighted field has. A wrong value outweighs a format error,
# which says nothing about what the system knew.
_VERDICT_PRECEDENCE = (Verdict.WRONG, Verdict.FORMAT_ERROR, Verdict.CORRECT)


class FieldsScorer(Scorer):
    """Gives each field a verdict. The answer's score is the weighted share of its fields that are correct."""

    def __init__(self, protocol: Protocol) -> None:
        self._fields = fields_of(protocol)
        self._counters = protocol.options["counters"]
        self._bare_field = bare_field(protocol)

    def gold_warnings(self, item: Item) -> list[GoldWarning]:
        for name, field in self._fields.items():
            try:
                field.read_answer(item.gold[name])
            except FieldFormatError as error:
                return [GoldWarning("format", f"{name} {error}.")]
        if all(value in (None, []) for value in item.gold.values()):
            return [GoldWarning("empty", "Every field is empty.")]
        return []

    def score(self, item: Item, answer: Any) -> Result:
        if is_blank(answer):
            return NO_ANSWER
        objects = self.find_objects(answer)
        if not objects:
            detail = f"The answer holds no JSON object with the fields {quoted_list(list(self._fields))}."
            return Result(Verdict.FORMAT_ERROR, detail=detail)
        if any(candidate != objects[0] for candidate in objects):
            return Result(Verdict.FORMAT_ERROR, detail="The answer holds several different objects.")
        return self._score_object(item, objects[0])

    def find_objects(self, answer: Any) -> list[dict[str, Any]]:
        """Return the objects in an answer that have any of the fields. A bare value is wrapped in one."""
        if isinstance(answer, dict):
            candidates = [answer]
        elif isinstance(answer, str):
            candidates = list(embedded_json_objects(answer))
        else:
            candidates = []
        objects = [candidate for candidate in candidates if candidate.keys() & self._fields.keys()]
        if not objects and self._bare_field:
            return [{self._bare_field: answer}]
        return objects

    def _score_object(self, item: Item, answer: Mapping[str, Any]) -> Result:
        values = {}
        verdicts = {}
        faults = []
        for name, field in self._fields.items():
            try:
                if name not in answer:
                    raise FieldFormatError("is absent")
                values[name] = field.read_answer(answer[name])
            except FieldFormatError as error:
                verdicts[name] = Verdict.FORMAT_ERROR
                faults.append(f"{name} {error}.")
                continue
            gold = item.gold[name]
            if field.equal(values[name], gold):
                verdicts[name] = Verdict.CORRECT
            else:
                verdicts[name] = Verdict.WRONG
                faults.append(f"{name} is {quoted(to_text(values[name]))}, not {quoted(to_text(gold))}.")
        return self._combine(item, values, verdicts, " ".join(faults))

    def _combine(
        self, item: Item, values: Mapping[str, Any], verdicts: Mapping[str, Verdict], detail: str
    ) -> Result:
        """Combine the fields' verdicts into one result. `values` has the fields that could be read."""
        weights = {name: field.weight for name, field in self._fields.items() if field.weight}
        weighted_verdicts = {verdicts[name] for name in weights}
        verdict = next(candidate for candidate in _VERDICT_PRECEDENCE if candidate in weighted_verdicts)
        correct_weight = sum(weight for name, weight in weights.items() if verdicts[name] is Verdict.CORRECT)
        answer_digest = ""
        if weights.keys() <= values.keys():
            answer_digest = short_digest([self._fields[name].key(values[name]) for name in weights])
        return Result(
            verdict,
            score=correct_weight / sum(weights.values()),
            detail=detail,
            signature=answer_digest if verdict is Verdict.WRONG else "",
            parts={name: field_verdict.value for name, field_verdict in verdicts.items()},
            flags=[
                name for name, counter in self._counters.items() if self._is_counted(counter, item, values)
            ],
            answer_digest=answer_digest,
        )

    def _is_counted(self, counter: Mapping[str, Any], item: Item, values: Mapping[str, Any]) -> bool:
        """Return whether an answer makes the error that a counter counts. A correct field never counts."""
        name = counter["field"]
        field = self._fields[name]
        if name not in values or field.equal(values[name], item.gold[name]):
            return False
        sides = {"gold": item.gold[name], "predicted": values[name]}
        return all(field.equal(value, counter[side]) for side, value in sides.items() if side in counter)
