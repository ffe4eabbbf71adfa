"""Shows an answer with named fields as a table of each field's gold, value and verdict."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

from paribus.benchmark.dataset import Item
from paribus.benchmark.protocol import Protocol
from paribus.errors import counted
from paribus.kinds.blocks import Block, FieldRow, FieldTable, Note, shortened, value_block
from paribus.kinds.display import Display
from paribus.kinds.fields.rules import FieldFormatError, fields_of
from paribus.kinds.fields.scorer import FieldsScorer
from paribus.scoring.results import Result, Verdict
from paribus.values import as_structure

_MAX_OTHER_FIELDS = 10


class FieldsDisplay(Display):
    gold_meaning = "the right value of each field"

    def __init__(self, protocol: Protocol) -> None:
        super().__init__(protocol)
        self._fields = fields_of(protocol)
        self._scorer = FieldsScorer(protocol)

    def answer(self, item: Item, answer: Any, result: Result) -> list[Block]:
        objects = self._scorer.find_objects(answer)
        # An answer with no verdicts for its fields could not be read, and its own text shows why.
        if not (objects and result.parts):
            return self.value(answer)
        values = objects[0]
        rows = [self._row(name, item.gold, values, result.parts) for name in self._fields]
        other_names = [name for name in values if name not in self._fields]
        for name in islice(other_names, _MAX_OTHER_FIELDS):
            rows.append(
                FieldRow(shortened(name, 200), Note(""), value_block(values[name]), "", "Not asked for.")
            )
        blocks: list[Block] = [FieldTable(rows)]
        if len(other_names) > _MAX_OTHER_FIELDS:
            omitted = counted(len(other_names) - _MAX_OTHER_FIELDS, "more field")
            blocks.append(Note(f"The answer has {omitted} that the benchmark does not ask for."))
        if isinstance(answer, str) and "{" in answer and not isinstance(as_structure(answer), dict):
            blocks.append(Note("These fields were found inside a longer text."))
        return blocks

    def findings(self, result: Result) -> list[Block]:
        # The table already has each field's verdict and fault.
        return [] if result.parts else super().findings(result)

    def _row(
        self, name: str, gold: Mapping[str, Any], values: Mapping[str, Any], verdicts: Mapping[str, str]
    ) -> FieldRow:
        remarks = []
        verdict = verdicts.get(name, "")
        if verdict == Verdict.FORMAT_ERROR and name in values:
            remarks.append(self._format_fault(name, values[name]))
        if not self._fields[name].weight:
            remarks.append("It does not count towards the score.")
        answer: Block = Note("left out")
        if name in values:
            is_list = self._fields[name].match_name in ("set", "list")
            answer = value_block(as_structure(values[name]) if is_list else values[name])
        return FieldRow(name, value_block(gold.get(name)), answer, verdict, " ".join(remarks))

    def _format_fault(self, name: str, value: Any) -> str:
        """Say why a value has the wrong format. The field's pattern is not run, since it may be slow."""
        try:
            self._fields[name].read(value)
        except FieldFormatError as error:
            return f"It {error}."
        return f"It does not fit the pattern {self.protocol.options['fields'][name]['pattern']}"
