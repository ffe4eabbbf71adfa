"""The common form into which every layout of predictions is read: a `Record` for each answer."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from paribus.errors import ReadingWarning
from paribus.formats.cells import OptionList
from paribus.values import NO_ENTRIES

# The name in `Record.key_columns` of a key that is known to be a position in the data set, and not an id.
POSITION = "(position)"
# The name in `Record.own_verdicts` of the verdict that does not belong to a particular metric.
CORRECT = "correct"


class Continuation(NamedTuple):
    """A candidate text whose likelihood a harness measured, to see which option the model prefers."""

    text: str
    log_probability: float | None
    """None stands for minus infinity, which JSON lacks."""
    length: int
    """The number of characters by which a length-normalized metric divides."""


class Record(Struct, frozen=True, gc=False):
    """A single answer in a predictions file, with everything else that the file says about it."""

    place: str
    """Where a person would find the answer in the file, such as "row 7"."""
    answer: Any = None
    keys: Sequence[str | None] = ()
    """The ids or positions that could identify the item, with the most reliable first."""
    key_columns: Sequence[str] = ()
    """The name of the column of each of `keys`."""
    run: str = ""
    part: int = 0
    """The index of the record's log, in a file that joins several logs end to end."""

    question: str | None = None
    """The text of a question column. It must be the question of the record's item."""
    texts: Sequence[str] = ()
    """Other text that should hold its item's question, though a template may be around it."""
    database: str | None = None
    cells: Mapping[str, Any] = NO_ENTRIES
    """The whole row of a table, while its columns are compared with gold."""
    own_verdicts: Mapping[str, bool] = NO_ENTRIES
    """The file's own verdicts on the answer, under `CORRECT` or a metric's name. They affect no score."""

    output: Any = None
    """The model's whole output, if a harness has cut it down to `answer`."""
    options: OptionList | None = None
    """The options as the model was shown them."""
    prompt: str = ""
    """The prompt as the model was shown it, where nothing else gives the order of the options."""
    chosen: Sequence[int] | None = None
    """The indexes in `options` that a harness's own rule finds in the answer. The list may be empty."""
    continuations: Sequence[Continuation] = ()

    is_blank_line: bool = False
    """A blank line is a blank answer only if the file is otherwise too short."""
    may_be_heading: bool = False
    """A line that may be a heading is skipped only if the file is otherwise too long."""

    def key_in(self, column: str) -> str:
        """Return the key in a column, or "" if the record has none there."""
        return (self.keys[self.key_columns.index(column)] or "") if column in self.key_columns else ""


class ImportedFile(Struct, frozen=True):
    """The records of one predictions file, and what its layout implies about how to use them."""

    layout: str
    """The layout's name for messages, such as "a HELM run"."""
    records_by_column: Mapping[str, Sequence[Record]]
    """A log may have several answers for each item, such as one for each filter."""
    default_column: str = ""
    """The column that is used when the user names none."""
    columns_are_fallbacks: bool = False
    """Whether a later column is used, without asking, if more of its answers can be read."""
    is_log: bool = False
    """Whether it is a log. A log can hold API keys and private prompts, so a site keeps only its answers."""
    log_sha256: str = ""
    """The hash of the log that the file says it was condensed from."""
    holds_questions: bool = False
    """Whether every record must hold its item's question."""
    keys_are_ids: bool = False
    """Whether the records' keys are known to be item ids."""
    copies_gold: bool = False
    """Whether the answers all equal gold, and seem to be the file's own copy of it."""
    warnings: Sequence[ReadingWarning] = ()
