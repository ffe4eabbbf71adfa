"""Finds the role of each column in a table of predictions: key, run, question, options, verdict and so on.

The columns that are left with no role are the candidates for the answers, among which `answer_column.py`
chooses.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from msgspec import Struct

from paribus.formats import names
from paribus.formats.cells import as_key, parse_cell
from paribus.formats.labels import labelled_columns
from paribus.formats.long_texts import LongTexts
from paribus.formats.names import columns_named, is_answer_name, normalize_name
from paribus.formats.tables.rows import VALUE, DataTable
from paribus.kinds.answer_reader import AnswerReader
from paribus.predictions.item_index import ItemIndex
from paribus.predictions.tables.key_columns import find_key_columns
from paribus.values import fold, is_blank, to_text

_PREDICTED_AFFIXES = ("pred", "predicted", "prediction")
_TRUTH_VALUES = {"true": True, "1": True, "false": False, "0": False}
_SAMPLED_ROWS = 20


class FieldGroup(NamedTuple):
    """The columns that together are an answer, such as `pred_city` and `pred_date`."""

    affix: str
    """The prefix or suffix that the columns add to the fields' names, in lower case with no punctuation."""
    columns: Mapping[str, str]
    """The name of each field's column, by the name of the field."""

    @property
    def name(self) -> str:
        return ", ".join(self.columns.values())


class Columns(Struct, frozen=True):
    """A table's cells, and the names of the columns that have each role."""

    cells: Mapping[str, Sequence[Any]]
    """Each column's cells that are not blank."""
    keys: Sequence[str]
    """The columns that say which item a row answers, with the most reliable first."""
    run: str | None
    question: str | None
    prompt: str | None
    """A column of any name whose values contain the items' questions."""
    database: str | None
    options: Sequence[str]
    verdicts: Sequence[str]
    field_groups: Sequence[FieldGroup]

    @property
    def without_role(self) -> list[str]:
        """The columns that have none of these roles, among which the answers must be."""
        roles = {
            *self.keys,
            self.run,
            self.question,
            self.prompt,
            self.database,
            *self.verdicts,
            *self.options,
        }
        roles |= {column for group in self.field_groups for column in group.columns.values()}
        return [column for column in self.cells if column not in roles]

    def verdicts_on(self, answer_column: str) -> str | None:
        """Return the column of verdicts on these answers, in a table that may hold several systems.

        That is the one whose name starts or ends most like theirs, as `gpt4.correct` for `gpt4.output`.
        """

        def shared_length(name: str) -> int:
            return _shared_start(name, answer_column) + _shared_start(name[::-1], answer_column[::-1])

        return max(self.verdicts, key=shared_length, default=None)


def _shared_start(first: str, second: str) -> int:
    """Return how many characters two names start with alike."""
    return sum(takewhile(bool, map(str.__eq__, first, second)))


def as_verdict(cell: Any) -> bool | None:
    """Return True for a cell of true or 1, False for false or 0, and None for anything else."""
    return _TRUTH_VALUES.get((as_key(cell) or "").casefold())


def find_columns(
    table: DataTable, reader: AnswerReader, index: ItemIndex, answer_column: str | None
) -> Columns:
    """Work out the role of each column. One that the user named as `answer_column` takes no other role."""
    cells = _cells_by_column(table)
    field_groups = _find_field_groups(table.columns, reader.field_names)
    field_columns = {column for group in field_groups for column in group.columns.values()}
    available = {
        column: values for column, values in cells.items() if column not in (*field_columns, answer_column)
    }

    run = _find_run_column(available, len(table.filled_rows))
    question = _first(columns_named(available, names.QUESTION_NAMES))
    has_databases = index.dataset.listings[0].database is not None
    database = _first(columns_named(available, names.DATABASE_NAMES)) if has_databases else None
    verdicts = [
        column for column in available if names.is_verdict_name(column) and _holds_verdicts(cells[column])
    ]
    options = _find_option_columns(available, reader, index.long_texts) if reader.uses_options else []

    remaining = {
        column: values
        for column, values in available.items()
        if column not in (run, question, database, VALUE, *options) and not is_answer_name(column)
    }
    prompt = _find_prompt_column(remaining, index)
    key_candidates = {column: values for column, values in remaining.items() if column != prompt}
    run_count = len(set(map(str, cells[run]))) if run else _rows_for_each_item(key_candidates, reader)
    has_answers_elsewhere = bool(field_groups or answer_column) or any(
        column == VALUE or is_answer_name(column) for column in available
    )
    keys = find_key_columns(key_candidates, len(table.filled_rows) // run_count, index, has_answers_elsewhere)
    return Columns(
        cells=cells,
        keys=keys,
        run=run,
        question=question,
        prompt=prompt,
        database=database,
        options=options,
        verdicts=verdicts,
        field_groups=field_groups,
    )


def _cells_by_column(table: DataTable) -> dict[str, list[Any]]:
    """Return each column's cells that are not blank."""
    cells: dict[str, list[Any]] = defaultdict(list, {column: [] for column in table.columns})
    for row in table.filled_rows:
        for column, cell in row.cells.items():
            if not is_blank(cell):
                cells[column].append(cell)
    return cells


def _first(columns: Sequence[str]) -> str | None:
    return columns[0] if columns else None


def _find_field_groups(columns: Sequence[str], field_names: Sequence[str]) -> list[FieldGroup]:
    """Group the columns that are named after the fields by their affix, with the predicted ones first.

    An affix of unknown meaning, such as `gpt4`, counts only if there are several fields and all of them have
    it.
    """
    by_affix: dict[str, dict[str, str]] = defaultdict(dict)
    folded_names = {normalize_name(name): name for name in field_names}
    for column in columns:
        is_nested = "." in column and column not in field_names
        if is_nested:
            continue
        folded = normalize_name(column)
        # Of the fields "date" and "end_date", the longer is meant.
        matches = [name for name in folded_names if folded.startswith(name) or folded.endswith(name)]
        if matches:
            name = max(matches, key=len)
            affix = folded.removeprefix(name) if folded.startswith(name) else folded.removesuffix(name)
            by_affix["pred" if affix in _PREDICTED_AFFIXES else affix][folded_names[name]] = column
    groups = [
        FieldGroup(affix, columns_by_field)
        for affix, columns_by_field in by_affix.items()
        if affix in ("", "pred") or len(columns_by_field) == len(field_names) > 1
    ]
    return sorted(groups, key=lambda group: (group.affix != "pred", group.affix != ""))


def _find_run_column(cells: Mapping[str, Sequence[Any]], row_count: int) -> str | None:
    """Return the column that names each row's run, if there is one.

    Its values must each cover several rows, since a different seed for each item does not make runs.
    """
    candidates = [column for column in cells if normalize_name(column) in names.RUN_NAMES]
    for column in columns_named(cells, names.SAMPLE_NAMES):
        # Samples are numbered, and another column then names the item.
        has_numbers = all(to_text(value).isdecimal() for value in cells[column])
        if has_numbers and any(other != column and _names_item(other) for other in cells):
            candidates.append(column)
    for column in candidates:
        if 1 < len(set(map(str, cells[column]))) <= row_count / 2:
            return column
    return None


def _rows_for_each_item(cells: Mapping[str, Sequence[Any]], reader: AnswerReader) -> int:
    """Return the protocol's number of runs if a column has each id that often, and otherwise 1."""
    runs = reader.protocol.runs or 1
    id_columns = (values for column, values in cells.items() if _names_item(column))
    return runs if runs > 1 and any({*Counter(map(str, ids)).values()} == {runs} for ids in id_columns) else 1


def _names_item(column: str) -> bool:
    name = normalize_name(column)
    return name in (*names.KEY_NAMES, *names.QUESTION_NAMES, "problem", "prompt") or name.endswith("id")


def _holds_verdicts(values: Sequence[Any]) -> bool:
    return bool(values) and all(as_verdict(value) is not None for value in values)


def _find_option_columns(
    cells: Mapping[str, Sequence[Any]], reader: AnswerReader, long_texts: LongTexts
) -> list[str]:
    """Return the one column that lists the options, or a series such as A to D whose cells are options."""

    def sample_of(column: str) -> Sequence[Any]:
        return long_texts.restore(cells[column][:_SAMPLED_ROWS])

    for column in columns_named(cells, names.OPTIONS_NAMES):
        if not (names.is_prediction_name(column) or _holds_chat_replies(sample_of(column))):
            return [column]
    all_series = labelled_columns([column for column in cells if not names.is_prediction_name(column)])
    if not all_series:
        return []
    option_texts = {fold(text) for item in reader.dataset.items for text in item.prompt["options"]}
    for series in all_series:
        sample = [value for column in series for value in sample_of(column)]
        if sum(fold(to_text(value)) in option_texts for value in sample) > 0.75 * len(sample):
            return list(series)
    return []


def _holds_chat_replies(sample: Sequence[Any]) -> bool:
    """Return whether a column of "choices" holds a chat API's replies: lists of objects, or of one member."""
    values = [*map(parse_cell, sample)]
    return all(isinstance(value, list) and (len(value) < 2 or isinstance(value[0], dict)) for value in values)


def _find_prompt_column(cells: Mapping[str, Sequence[Any]], index: ItemIndex) -> str | None:
    """Return the longest column that contains the questions, since that is nearest to what the model saw."""
    lengths = {}
    for column, values in cells.items():
        sample = {
            index.long_texts.restore(value)
            for value in values[:_SAMPLED_ROWS]
            if isinstance(value, str) and not value.isdecimal()
        }
        questions = {index.question_in([value]) for value in sample} - {None}
        if normalize_name(column) not in names.KEY_NAMES and 2 * len(questions) >= len(sample) > 1:
            lengths[column] = sum(map(len, sample))
    return max(lengths, key=lengths.__getitem__, default=None)
