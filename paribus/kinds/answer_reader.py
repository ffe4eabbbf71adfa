"""The hooks through which a kind of benchmark takes part in reading a predictions file.

`paribus.predictions` handles what all kinds share, and asks an `AnswerReader` what this kind's answers look
like.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

from msgspec import Struct

from paribus.benchmark.dataset import Dataset, Item
from paribus.benchmark.protocol import Protocol
from paribus.errors import ReadingWarning
from paribus.formats.cells import OptionList
from paribus.formats.records import Record
from paribus.formats.tables import lines
from paribus.formats.tables.rows import DataTable
from paribus.kinds.item_format import text_or_structure


class Interpretation(Struct, frozen=True):
    """The answer to store and score for each record, in the records' order, with any warnings."""

    answers: Sequence[Any]
    option_form: str = ""
    warnings: Sequence[ReadingWarning] = ()


class AnswerReader:
    """Recognises and interprets the answers to one revision. This base class takes an answer to be free text.

    Where gold is hidden, `dataset` is given without it.
    """

    gold_match_implies_copy: ClassVar[bool] = False
    """Whether a column that repeats gold word for word must be a copy, since no system would write that."""
    compares_exactly: ClassVar[bool] = False
    """Whether `gold_mismatches` agrees with the scorer, so that a mismatch is never just another wording."""
    field_names: Sequence[str] = ()
    """The names of an answer's fields, which a file may give as separate columns."""
    usual_headings: ClassVar[Sequence[str]] = ()
    """The headings that this kind's tables usually have, as `fold_name` normalises them."""
    gold_column_names: ClassVar[Sequence[str]] = ("answer",)
    """The normalised names that mean gold, of any revision, when a file also has a column of predictions."""
    uses_options: ClassVar[bool] = False
    takes_prose: ClassVar[bool] = False
    """Whether an answer may be any line of text, even one that starts as JSON does."""

    def __init__(self, dataset: Dataset, protocol: Protocol) -> None:
        self.dataset = dataset
        self.protocol = protocol

    # File layouts and conventions that only this kind has.

    def read_kind_layout(self, text: str) -> DataTable | None:
        """Read a layout that only this kind has, or return None. This is tried before CSV and the like."""
        return None

    def read_lines(self, text: str) -> DataTable:
        """Read text that is in no other layout."""
        return lines.read(text)

    def prepare(self, record: Record) -> Record:
        """Move whatever the kind's files add to an answer into the record's other fields."""
        return record

    def from_spreadsheet(self, answer: Any) -> Any:
        """Convert a spreadsheet's text to the answer that it stands for, such as a list for "R8, R9"."""
        return answer

    # Telling answers from the rest of a file.

    def starts_answer(self, cell: str) -> bool:
        """Return whether a cell can only be the start of an answer, and so is not a heading or a key."""
        return False

    def is_distinctive(self, value: Any) -> bool:
        """Return whether a value shows that its column holds answers, whatever the column is called."""
        return False

    def is_readable(self, value: Any) -> bool:
        """Return whether a value that is not blank has the form of an answer to some item."""
        return not isinstance(value, list)

    def gold_mismatches(self, pairs: Sequence[tuple[Item, Record]]) -> list[Item]:
        """Return the items whose answer is not gold, as far as that is known without an engine or a judge."""
        mismatches = []
        for item, record in pairs:
            accepted = [item.gold, *item.gold] if isinstance(item.gold, list) else [item.gold]
            if text_or_structure(record.answer) not in accepted:
                mismatches.append(item)
        return mismatches

    def wrong_benchmark_evidence(self, answers: Mapping[int, Any]) -> str:
        """Return what in the answers shows that they were meant for other items, or "" if nothing does."""
        return ""

    # Turning records into answers.

    def interpret(self, pairs: Iterable[tuple[Item, Record]], option_form: str | None) -> Interpretation:
        """Turn records into answers, deciding once for the whole file whatever one answer leaves open."""
        return Interpretation([record.answer for _, record in pairs])

    def shown_options(self, item: Item, record: Record) -> OptionList | None:
        """Return the options as a record's model saw them, if that is not as the item has them."""
        return None

    def can_score(self, item: Item, answer: Any) -> bool:
        """Return whether an interpreted answer that is not blank is in a form that the scorer reads."""
        return self.is_readable(answer)

    def to_plain_form(self, item: Item, answer: Any) -> Any:
        """Return an interpreted answer in a form that means the same without the rest of its file."""
        return answer

    def describe(self, item: Item, answer: Any) -> Any:
        """Return an interpreted answer as a preview of an upload shows it."""
        return answer

    def example(self) -> Any:
        """Return a prediction in the expected form. It must not come from gold."""
        return "The system's answer, as text."
