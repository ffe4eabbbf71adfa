"""Imports a predictions file that no importer recognises, by reading it as a table.

A table does not say what its columns mean, so this module finds their roles, chooses the answer column, and
turns each row into a record. *Gold* is the benchmark's own right answers, of which a file often has a copy.

A file with no headings gets made-up column names. ["B", "A"] has just the column `VALUE`, and {"q1": "B"} has
the columns `KEY` and `VALUE`.
"""

import sys
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any

from msgspec.structs import replace

from paribus.benchmark.dataset import Item
from paribus.errors import ReadingWarning, Refusal, counted, quoted, quoted_list
from paribus.formats import names
from paribus.formats.cells import OptionList, as_key, parse_options
from paribus.formats.records import CORRECT, ImportedFile, Record
from paribus.formats.source import Source
from paribus.formats.tables import delimited, read_structured, within_limits
from paribus.formats.tables.rows import KEY, VALUE, DataTable, TableHints, TableRow
from paribus.kinds.answer_reader import AnswerReader
from paribus.predictions.alignment import Aligner
from paribus.predictions.item_index import ItemIndex
from paribus.predictions.tables.answer_column import AnswerColumn, choose_answer_column
from paribus.predictions.tables.column_profile import ColumnProfile
from paribus.predictions.tables.columns import as_verdict, find_columns
from paribus.predictions.tables.key_columns import key_warnings
from paribus.scoring.extraction import NOT_FOUND, Extractor
from paribus.values import NO_ENTRIES, as_structure, is_blank, to_text

_USUAL_HEADINGS = {
    *names.KEY_NAMES,
    *names.QUESTION_NAMES,
    *names.DATABASE_NAMES,
    *names.ANSWER_NAMES,
    "gold",
}
_ITEMS_COMPARED_WITH_GOLD = 500
_MIN_CUT_CHARACTERS = 20
_MAX_DIFFERING_GOLD_SHARE = 0.02
# A harness's own matching rule may differ from ours on a few items.
_MIN_AGREEING_VERDICT_SHARE = 0.9


def import_table(
    source: Source,
    reader: AnswerReader,
    index: ItemIndex,
    *,
    answer_column: str | None,
    pair_by: str | None,
    is_prose: bool,
) -> ImportedFile:
    """Read a file as a table, and return the records of its answer column.

    `reader` knows what the benchmark's answers look like, and `index` finds its items by id or question.
    If the user gave them, `answer_column` names the answers, and `pair_by` says how rows are paired with
    items, such as "id" or "position".
    With `is_prose`, the file is not JSON.
    """
    headings = {*_USUAL_HEADINGS, *reader.usual_headings, *map(names.normalize_name, reader.field_names)}
    hints = TableHints(headings, index.identifies_item, reader.starts_answer)
    table = within_limits(
        (None if is_prose else read_structured(source, hints))
        or reader.read_kind_layout(source.text)
        or delimited.read(source.text, hints)
        or reader.read_lines(source.text)
    )
    if not table.filled_rows:
        raise Refusal("the file holds no predictions.")
    return _TableImporter(table, reader, index, answer_column, pair_by).run()


class _TableImporter:
    """Turns one table into records, and compares its columns with gold where that is needed."""

    def __init__(
        self,
        table: DataTable,
        reader: AnswerReader,
        index: ItemIndex,
        answer_column: str | None,
        pair_by: str | None,
    ) -> None:
        self._table = table
        self._reader = reader
        self._index = index
        self._long_texts = index.long_texts
        self._answer_column = answer_column
        self._pair_by = pair_by
        self._extractor = Extractor.of(reader.protocol)
        self._columns = find_columns(table, reader, index, answer_column)
        self._field_groups = {group.name: group for group in self._columns.field_groups}
        self._verdict_column = cache(self._columns.verdicts_on)
        self._compared_rows: Sequence[tuple[Item, Record]] | None = None

    def run(self) -> ImportedFile:
        """Choose the column that holds the answers, and return a record for each row, with any warnings."""
        rows = self._table.filled_rows
        profile_of = cache(self._profile)
        profiles = [*map(profile_of, [*self._field_groups, *self._columns.without_role])]
        has_questions = bool(self._columns.question or self._columns.prompt)
        # A plain list or mapping of answers leaves no column to choose.
        is_list_of_answers = 2 * sum(VALUE in row.cells for row in rows) >= len(rows)
        if is_list_of_answers and not self._answer_column:
            chosen = AnswerColumn(profile_of(VALUE))
        else:
            chosen = choose_answer_column(
                profiles, self._reader, self._answer_column, has_questions=has_questions
            )
        records = [self._to_record(row, chosen.profile.name) for row in self._table.rows]
        if self._table.columns == [VALUE]:
            records = self._mark_possible_headings(records)
        warnings = [*chosen.warnings, *self._own_gold_warnings(chosen.profile, profiles)]
        if not (self._pair_by or has_questions):
            # Nothing confirms the pairing, so say if an unused column looks like the items' ids.
            unused = [
                column
                for column in self._columns.without_role
                if column != chosen.profile.name and not names.is_answer_name(column)
            ]
            warnings += key_warnings(self._columns.cells, self._columns.keys, unused, self._index)
        return ImportedFile(
            self._table.layout,
            {chosen.profile.name: records},
            # Messages name the chosen column unless it is this made-up one.
            default_column=VALUE,
            copies_gold=chosen.copies_gold,
            warnings=warnings,
        )

    def _profile(self, column: str) -> ColumnProfile:
        answers = [self._compared_answer(row.cells, column) for row in self._table.filled_rows]
        gold_share = partial(self._fraction_matching_gold, column)
        return ColumnProfile(
            column,
            answers,
            self._reader,
            self._long_texts,
            gold_share,
            self._field_groups.get(column),
            holds_longer_outputs=self._holds_longer_outputs(column, answers),
        )

    def _holds_longer_outputs(self, column: str, answers: Sequence[Any]) -> bool:
        if self._extractor is None:
            return False

        def length(value: Any) -> int:
            return len(to_text(self._long_texts.restore(value)))

        cut_count = sum(
            length(self._first_output(row.cells, column)) > length(answer) + _MIN_CUT_CHARACTERS
            for row, answer in zip(self._table.filled_rows, answers, strict=True)
        )
        return 2 * cut_count > len(answers)

    def _answer(self, cells: Mapping[str, Any], column: str) -> Any:
        """Return the answer that a row gives in a column, or in a group of field columns."""
        answer: Any
        if group := self._field_groups.get(column):
            answer = {
                name: cells[field_column]
                for name, field_column in group.columns.items()
                if field_column in cells
            }
        elif column == VALUE and VALUE not in cells:
            # An object in a list of plain answers is still that item's answer, and gets a verdict.
            return {name: cell for name, cell in cells.items() if name != KEY} or None
        else:
            answer = cells.get(column)
        return self._reader.from_spreadsheet(answer) if self._table.is_spreadsheet else answer

    def _to_record(self, row: TableRow, answer_column: str, *, with_cells: bool = False) -> Record:
        cells = row.cells
        if not cells:
            return Record(row.place, is_blank_line=True)
        columns = self._columns
        prompt = _cell_text(cells, columns.prompt)
        options, text_with_options = self._shown_options(cells)
        verdict_column = self._verdict_column(answer_column)
        verdict = as_verdict(cells.get(verdict_column)) if verdict_column else None
        return Record(
            row.place,
            self._answer(cells, answer_column),
            keys=tuple([as_key(cells.get(column)) for column in columns.keys]),
            key_columns=columns.keys,
            run=sys.intern(_cell_text(cells, columns.run) or ""),
            question=_cell_text(cells, columns.question),
            texts=[prompt] if prompt else (),
            database=_cell_text(cells, columns.database),
            cells=cells if with_cells else NO_ENTRIES,
            own_verdicts=NO_ENTRIES if verdict is None else {CORRECT: verdict},
            options=options,
            prompt=prompt or text_with_options,
        )

    def _shown_options(self, cells: Mapping[str, Any]) -> tuple[OptionList | None, str]:
        """Return the options that a row lists, or else None and a text in which they may be written out."""
        columns = self._columns
        options = (
            parse_options([self._long_texts.restore(cells.get(column)) for column in columns.options])
            if columns.options
            else None
        )
        if not options:
            return None, _cell_text(cells, columns.question) or ""
        # A cell that is not a list may still write the options out, as a prompt does.
        if len(options.texts) == 1:
            return None, options.texts[0]
        return options, ""

    def _mark_possible_headings(self, records: list[Record]) -> list[Record]:
        """Mark the comments at the top of a bare list, or its first line if only that one is unreadable."""
        filled = [index for index, record in enumerate(records) if not is_blank(record.answer)]
        is_readable = self._reader.is_readable
        headings = []
        for index in filled:
            answer = records[index].answer
            if not (isinstance(answer, str) and answer.startswith("# ")):
                break
            headings.append(index)
        if not headings and len(filled) > 2:
            first, *others = (records[index].answer for index in filled)
            restore = self._long_texts.restore
            if not is_readable(restore(first)) and all(is_readable(restore(other)) for other in others):
                headings = filled[:1]
        return [
            replace(record, may_be_heading=True) if index in headings else record
            for index, record in enumerate(records)
        ]

    def _sampled_rows(self, column: str) -> Sequence[tuple[Item, Record]]:
        """Return a sample of the items, each with its row, for comparing columns with gold.

        The rows are aligned only once, using the answers in the first column that is asked about.
        """
        if self._compared_rows is None:
            self._compared_rows = self._sample_aligned_rows(column)
        return self._compared_rows

    def _sample_aligned_rows(self, column: str) -> Sequence[tuple[Item, Record]]:
        records = [
            self._reader.prepare(self._to_record(row, column, with_cells=True)) for row in self._table.rows
        ]
        alignment, _ = Aligner(self._index).align(records, self._pair_by)
        pairs = [
            (item, record)
            for item in self._index.dataset.items
            for record in alignment.by_position.get(item.position, ())
            if record.cells
        ]
        return pairs[:: 1 + len(pairs) // _ITEMS_COMPARED_WITH_GOLD]

    def _gold_mismatches(self, column: str) -> list[Item]:
        """Return the sampled items on which a column differs from gold."""
        pairs = [(item, self._compared_record(record, column)) for item, record in self._sampled_rows(column)]
        return self._reader.gold_mismatches(pairs)

    def _fraction_matching_gold(self, column: str) -> float:
        compared = len(self._sampled_rows(column))
        return 1 - len(self._gold_mismatches(column)) / compared if compared else 0

    def _holds_verdicts_on(self, column: str, answer_column: str) -> bool:
        """Return whether a column is true where the answer is right, and false where it is wrong.

        Where the answers themselves are true and false, or 1 and 0, only this tells verdicts from gold.
        """
        rows = self._sampled_rows(answer_column)
        verdicts = [as_verdict(record.cells.get(column)) for _, record in rows]
        min_agreeing = _MIN_AGREEING_VERDICT_SHARE * len(rows)
        if len(rows) - verdicts.count(None) < min_agreeing:
            return False
        agreeing = 0
        for (item, record), verdict in zip(rows, verdicts, strict=True):
            answered = self._compared_record(record, answer_column)
            is_right = not self._reader.gold_mismatches([(item, answered)])
            agreeing += verdict == is_right
        return agreeing >= min_agreeing

    def _own_gold_warnings(
        self, chosen: ColumnProfile, profiles: Sequence[ColumnProfile]
    ) -> list[ReadingWarning]:
        """Warn if the file's own column of gold differs from the revision's, which suggests a misreading."""
        if not self._index.dataset.has_gold or not self._reader.compares_exactly:
            return []
        gold_columns = [
            profile.name
            for profile in profiles
            if profile.is_named_gold or (chosen.is_named_prediction and profile.is_named_like_items_gold)
            if profile is not chosen and self._as_written(profile).is_nearly_all_readable
        ]
        gold_columns = [column for column in gold_columns if not self._holds_verdicts_on(column, chosen.name)]
        if not gold_columns:
            return []
        rows = self._sampled_rows(chosen.name)
        differing_by_column = {
            column: [item.id for item in self._written_gold_mismatches(column, rows)]
            for column in gold_columns
        }
        column, differing = min(differing_by_column.items(), key=lambda pair: len(pair[1]))
        if len(differing) <= _MAX_DIFFERING_GOLD_SHARE * len(rows):
            return []
        text = (
            f"{quoted(column)} seems to be the file's own gold, but it is not this revision's on "
            f"{len(differing):,} of "
            f"{counted(len(rows), 'row')} that were compared: {quoted_list(differing)}. "
            "It may be for another revision, or have its rows or options in another order."
        )
        return [ReadingWarning(text)]

    def _as_written(self, profile: ColumnProfile) -> ColumnProfile:
        """Return a column of gold with its cells as they are, wherever `extract` finds no answer in them."""
        if self._extractor is None:
            return profile
        cells = [self._gold_cell(row.cells, profile.name) for row in self._table.filled_rows]
        return replace(profile, answers=cells)

    def _written_gold_mismatches(self, column: str, rows: Sequence[tuple[Item, Record]]) -> list[Item]:
        pairs = [
            (item, self._long_texts.restore(replace(record, answer=self._gold_cell(record.cells, column))))
            for item, record in rows
        ]
        return self._reader.gold_mismatches(pairs)

    def _gold_cell(self, cells: Mapping[str, Any], column: str) -> Any:
        answer = self._compared_answer(cells, column)
        return self._answer(cells, column) if answer == NOT_FOUND else answer

    def _compared_record(self, record: Record, column: str) -> Record:
        answer = self._compared_answer(record.cells, column)
        return self._long_texts.restore(replace(record, answer=answer, cells=NO_ENTRIES))

    def _compared_answer(self, cells: Mapping[str, Any], column: str) -> Any:
        """Return what a cell would give to score, by which columns are told apart: its first run's answer."""
        output = self._first_output(cells, column)
        if self._extractor is None:
            return output
        return self._long_texts.shorten(self._extractor.answer_in(self._long_texts.restore(output)))

    def _first_output(self, cells: Mapping[str, Any], column: str) -> Any:
        answer = self._answer(cells, column)
        if self._reader.protocol.runs and not self._columns.run:
            listed = as_structure(answer) if self._table.is_spreadsheet else answer
            if isinstance(listed, list) and listed:
                answer = listed[0]
        return answer


def _cell_text(cells: Mapping[str, Any], column: str | None) -> str | None:
    """Return a row's cell as text, or None if it is absent, blank, a list or an object."""
    if column is None:
        return None
    value = cells.get(column)
    return None if isinstance(value, list | dict) else as_key(value)
