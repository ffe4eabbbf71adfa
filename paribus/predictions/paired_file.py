"""The first half of reading a predictions file: importing its records, and pairing them with the items."""

import json
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from paribus.errors import ReadingWarning, Refusal, Remedy, RevisionMismatch, quoted, quoted_list
from paribus.formats.importers import import_file
from paribus.formats.long_texts import LongTexts, RestoredValues
from paribus.formats.records import ImportedFile, Record
from paribus.formats.source import Source
from paribus.formats.tables import lines
from paribus.kinds.answer_reader import AnswerReader
from paribus.predictions.alignment import Aligner
from paribus.predictions.alignment_modes import ALIGNMENT_MODES
from paribus.predictions.alignment_warnings import omission_warnings, rewording_warning, shift_warning
from paribus.predictions.item_index import ItemIndex
from paribus.predictions.runs import (
    Run,
    absence_warnings,
    check_run_count,
    repeat_warnings,
    split_into_runs,
    split_lists,
    with_run_numbers,
)
from paribus.predictions.tables.table_import import import_table
from paribus.scoring.extraction import Extractor
from paribus.scoring.runs import unwrap_runs

_SAMPLED_RECORDS = 200


class PairedFile(Struct, frozen=True):
    """A file's records, as runs. The fields that a `Reading` also has mean the same as there."""

    file: ImportedFile
    runs: Sequence[Run]
    mode: str
    answer_column: str
    warnings: Sequence[ReadingWarning]
    may_be_shifted: bool
    reworded: bool
    complete: bool


def read_runs(
    source: Source, reader: AnswerReader, answer_column: str | None, pair_by: str | None
) -> PairedFile:
    """Import a file, and find the item and the run of each record. The last two arguments are the user's."""
    dataset = reader.dataset
    protocol = reader.protocol
    long_texts = source.long_texts
    index = ItemIndex(dataset, long_texts)
    try:
        imported, column = _import_records(source, reader, index, answer_column, pair_by)
    finally:
        source.forget_parsed()
    records = imported.records_by_column[column]
    if protocol.runs and protocol.runs > 1:
        records = with_run_numbers(records, protocol.runs)
    may_list_runs = bool(protocol.runs) and len({(record.run, record.part) for record in records}) == 1
    if not may_list_runs:
        records = [_prepare(record, reader, long_texts) for record in records]

    aligner = Aligner(index, holds_questions=imported.holds_questions, keys_are_ids=imported.keys_are_ids)
    alignment, alignment_warnings = aligner.align(records, pair_by)
    runs = split_into_runs(alignment, dataset, is_log=imported.is_log)
    if protocol.runs and may_list_runs:
        runs = [
            {position: _prepare(record, reader, long_texts) for position, record in run.items()}
            for run in split_lists(runs[0], protocol.runs, by_output=bool(Extractor.of(protocol)))
        ]
    check_run_count(runs, protocol)
    if not pair_by:
        _refuse_wrong_benchmark(runs[0], alignment.mode, reader, long_texts)

    shift = shift_warning(alignment, dataset, is_requested=bool(pair_by))
    rewording = rewording_warning(alignment, index) if pair_by else None
    covers_the_items = (alignment.is_positional and not shift) or alignment.answers_all(dataset)
    return PairedFile(
        imported,
        runs,
        mode=alignment.mode,
        answer_column="" if column == imported.default_column else column,
        warnings=[
            *alignment_warnings,
            *omission_warnings(alignment, records, index),
            *repeat_warnings(alignment, runs, dataset),
            *absence_warnings(runs, dataset),
            *filter(None, [shift, rewording]),
            *imported.warnings,
        ],
        may_be_shifted=shift is not None,
        reworded=rewording is not None,
        complete=covers_the_items and not (alignment.unknown_keys or rewording),
    )


def _import_records(
    source: Source, reader: AnswerReader, index: ItemIndex, answer_column: str | None, pair_by: str | None
) -> tuple[ImportedFile, str]:
    """Import a file in a known layout, or else as a table. Return it with the name of its answer column."""
    may_be_prose = reader.takes_prose and source.is_text and not source.is_streamed
    is_prose = may_be_prose and lines.is_prose(source.text, len(index.dataset.listings))
    if not is_prose and (imported := import_file(source)):
        if Extractor.of(reader.protocol) and not answer_column:
            imported = _with_one_column(imported)
        return imported, _choose_logged_column(imported, reader, answer_column, source.long_texts)
    imported = import_table(
        source, reader, index, answer_column=answer_column, pair_by=pair_by, is_prose=is_prose
    )
    [column] = imported.records_by_column
    return imported, column


def _with_one_column(imported: ImportedFile) -> ImportedFile:
    """Keep one of a log's columns, which all have the same whole outputs.

    Each of a harness's filters has verdicts of its own, so none of several is compared with ours.
    """
    first, *others = imported.records_by_column.values()
    if others and not imported.columns_are_fallbacks:
        first = [replace(record, own_verdicts={}) for record in first]
    return replace(imported, records_by_column={imported.default_column: first})


def _choose_logged_column(
    imported: ImportedFile, reader: AnswerReader, requested: str | None, long_texts: LongTexts
) -> str:
    """Choose among the columns of an imported file. A harness logs an answer for each of its filters."""
    by_column = imported.records_by_column
    columns = list(by_column)
    if requested:
        if requested not in columns:
            named = [column for column in columns if column]
            remedy = Remedy("answer_column", named, "Name one that it has with") if named else None
            raise Refusal(f"{imported.layout} has no column or filter {quoted(requested)}.", remedy)
        return requested
    if imported.columns_are_fallbacks:
        return max(columns, key=lambda column: _count_readable(by_column[column], reader, long_texts))
    if len(columns) > 1:
        cause = f"the log has the answers of {len(columns)} filters: {quoted_list(columns, 12)}."
        raise Refusal(cause, Remedy("answer_column", columns))
    return columns[0]


def _count_readable(records: Sequence[Record], reader: AnswerReader, long_texts: LongTexts) -> int:
    answers = (long_texts.restore(record.answer) for record in records[:_SAMPLED_RECORDS])
    return sum(reader.is_readable(answer) for answer in answers if answer)


def _prepare(record: Record, reader: AnswerReader, long_texts: LongTexts) -> Record:
    """Strip the space around a record's answer, and let the kind remove what its files add to answers."""
    whole_answer = long_texts.restore(record.answer)
    answer = whole_answer.strip() if isinstance(whole_answer, str) else whole_answer
    # The key that marks our own lists of runs must not come from a file.
    if unwrap_runs(answer) is not None:
        answer = json.dumps(answer)
    stripped = record if answer is record.answer else replace(record, answer=answer)
    prepared = reader.prepare(stripped)
    if prepared is stripped and answer is whole_answer:
        return record
    return replace(prepared, answer=long_texts.shorten(prepared.answer))


def _refuse_wrong_benchmark(run: Run, mode: str, reader: AnswerReader, long_texts: LongTexts) -> None:
    """Refuse a file whose answers show that it was made for other items."""
    answers = RestoredValues(
        lambda: {position: record.answer for position, record in run.items()}, long_texts
    )
    if evidence := reader.wrong_benchmark_evidence(answers):
        raise RevisionMismatch(
            f"the file does not match this revision. Read {ALIGNMENT_MODES[mode]}, {evidence}.",
            Remedy("pair_by", [mode], "Score it all the same with"),
        )
