"""Recognises answers with named fields in a predictions file: as objects, as JSON in text, or as columns."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from paribus.benchmark.dataset import Dataset, Item
from paribus.benchmark.protocol import Protocol
from paribus.errors import ReadingWarning
from paribus.formats.cells import split_cell
from paribus.formats.records import Record
from paribus.kinds.answer_reader import AnswerReader, Interpretation
from paribus.kinds.fields.form_checks import form_warnings, type_fault
from paribus.kinds.fields.rules import FieldRule, bare_field, fields_of
from paribus.kinds.fields.scorer import FieldsScorer
from paribus.values import embedded_json_objects

_LIST_MATCHES = ("set", "list")
_EXAMPLES = {"set": ["a", "b"], "list": ["a", "b"], "bool": True, "number": 12}


class FieldsReader(AnswerReader):
    """Finds the objects that hold a benchmark's fields, and warns of fields in an unexpected form."""

    compares_exactly = True

    def __init__(self, dataset: Dataset, protocol: Protocol) -> None:
        super().__init__(dataset, protocol)
        self._fields = fields_of(protocol)
        self._bare_field = bare_field(protocol)
        self._scorer = FieldsScorer(protocol)
        self.field_names = list(self._fields)
        first, *others = self.field_names
        is_lone_list = not others and self._fields[first].match_name in _LIST_MATCHES
        self._lone_list_field = first if is_lone_list else None

    def prepare(self, record: Record) -> Record:
        """Wrap a bare list in an object, if the benchmark's only field is a list."""
        if self._lone_list_field and isinstance(record.answer, list):
            return replace(record, answer={self._lone_list_field: record.answer})
        return record

    def from_spreadsheet(self, answer: Any) -> Any:
        """Split the cells of list fields. If the only field is a list, a bare cell is its value."""
        is_text = isinstance(answer, str) and bool(answer.strip())
        if self._lone_list_field and is_text and not self._objects_in(answer):
            answer = {self._lone_list_field: answer}
        return split_list_cells(answer, self._fields)

    def interpret(self, pairs: Iterable[tuple[Item, Record]], option_form: str | None) -> Interpretation:
        answers = [record.answer for _, record in pairs]
        objects = [answer_objects[0] for answer in answers if (answer_objects := self._objects_in(answer))]
        warnings = []
        for name, field in self._fields.items():
            gold = [item.gold[name] for item in self.dataset.items] if self.dataset.has_gold else []
            warnings += form_warnings(name, field, objects, gold)
        return Interpretation(answers, warnings=[*map(ReadingWarning, warnings)])

    def is_distinctive(self, value: Any) -> bool:
        return bool(self._objects_in(value))

    def is_readable(self, value: Any) -> bool:
        if self._lone_list_field and isinstance(value, list):
            return True
        objects = self._objects_in(value)
        if not objects and self._bare_field:
            objects = [{self._bare_field: value}]
        return any(
            not type_fault(field, candidate[name])
            for candidate in objects
            for name, field in self._fields.items()
            if name in candidate
        )

    def gold_mismatches(self, pairs: Sequence[tuple[Item, Record]]) -> list[Item]:
        return [
            item
            for item, record in pairs
            if not self._scorer.score(item, self.prepare(record).answer).is_correct
        ]

    def example(self) -> Any:
        example = {name: _EXAMPLES.get(field.match_name, "text") for name, field in self._fields.items()}
        return example[self._bare_field] if self._bare_field else example

    def _objects_in(self, value: Any) -> list[dict[str, Any]]:
        """Return the objects in a value that have any of the fields."""
        objects = embedded_json_objects(value) if isinstance(value, str) else [value]
        return [
            candidate
            for candidate in objects
            if isinstance(candidate, dict) and candidate.keys() & self._fields.keys()
        ]


def split_list_cells(values: Any, fields: Mapping[str, FieldRule]) -> Any:
    """Return a row's cells by field, with those of list fields, such as `R8, R9`, split into lists."""
    if not isinstance(values, dict):
        return values
    return {
        name: split_cell(value) if name in fields and fields[name].match_name in _LIST_MATCHES else value
        for name, value in values.items()
    }
