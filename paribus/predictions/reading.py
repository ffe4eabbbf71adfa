"""Reads a predictions file into an answer for each item. This is the entry point of the package.

The steps are: import the file as records, pair the records with the items, split them into runs, and let the
benchmark's kind interpret the answers.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice, zip_longest
from typing import Any

from msgspec import Struct

from paribus.benchmark.dataset import Dataset, Item
from paribus.benchmark.protocol import Protocol
from paribus.errors import ReadingWarning, Refusal, quoted
from paribus.formats.long_texts import LongTexts, RestoredValues
from paribus.formats.option_forms import OPTION_FORMS
from paribus.formats.source import Source
from paribus.kinds.answer_reader import AnswerReader
from paribus.kinds.registry import answer_reader_of, repairs_of
from paribus.predictions.alignment_modes import describe_reading
from paribus.predictions.format_hints import count_warnings
from paribus.predictions.log_check import OwnVerdicts, collect_verdicts
from paribus.predictions.outputs import Pairs, interpret, output_to_store, whole_output
from paribus.predictions.paired_file import read_runs
from paribus.predictions.runs import Run
from paribus.scoring.extraction import NEEDS_EXTRACTION_RULE, NOT_FOUND, Extractor
from paribus.scoring.runs import each_run, wrap_runs
from paribus.values import is_blank, to_text

_LONG_OUTPUT_CHARACTERS = 100


class ReadingOptions(Struct, frozen=True):
    """The user's choices of how to read a file. Whatever is None is worked out from the file."""

    pair_by: str | None = None
    answer_column: str | None = None
    option_form: str | None = None


class Reading(Struct, frozen=True):
    """The answers in a predictions file, with how the file was read and any warnings about that."""

    answers: Mapping[int, Any]
    """The answers to the scored items that the file covers, by position in the whole items file."""
    outputs: Mapping[int, Any]
    """By position, what `output_to_store` gives for an answer or for each of its runs, where it gives any."""
    own_verdicts: Mapping[int, OwnVerdicts]
    """The verdicts that the file records for itself, by position."""
    layout: str
    mode: str
    """How the records were paired with the items. It is a key of `ALIGNMENT_MODES`."""
    answer_column: str
    """The column that held the answers, or "" if it is the layout's usual one."""
    option_form: str
    runs: int
    warnings: Sequence[ReadingWarning]
    may_be_shifted: bool
    """Whether the answers may be shifted: the file goes by position, and is not shaped like the items."""
    reworded: bool
    """Whether some of the file's questions differ from those of the items that its keys name."""
    complete: bool
    """Whether the file has no unknown or reworded item, and the right length or every scored item."""
    is_log: bool
    """Whether the file is a harness's log, of which a site keeps only the answers."""
    log_sha256: str
    """The hash of the log that the file says it was condensed from."""
    copies_gold: bool
    """Whether the answers seem to be the file's own copy of gold."""

    @property
    def description(self) -> str:
        """A phrase that says how the file was read, such as "by question id, as 3 runs"."""
        in_runs = f", as {self.runs} runs" if self.runs > 1 else ""
        return describe_reading(self.mode, self.answer_column) + in_runs


def read_predictions(
    source: Source, dataset: Dataset, protocol: Protocol, options: ReadingOptions
) -> Reading:
    """Read a file's answers to a revision's items, or raise a `Refusal` that says why that is not possible.

    If `dataset` has no gold, nothing in the reading or in a refusal depends on gold's values.
    """
    reader = answer_reader_of(dataset, protocol)
    _check_option_form(options.option_form, reader)
    long_texts = source.long_texts
    paired = read_runs(source, reader, options.answer_column, options.pair_by)
    runs = paired.runs
    pairs = _pairs_of(runs, dataset)
    interpretation = interpret(pairs, reader, options.option_form, long_texts)
    answers = interpretation.answers
    unreadable_warnings = _check_readable(pairs, answers, reader, paired.answer_column, long_texts)
    return Reading(
        answers=_answers_by_position(runs, pairs, answers),
        outputs=RestoredValues(
            partial(_outputs_by_position, runs, pairs, answers, reader, long_texts), long_texts
        ),
        own_verdicts=collect_verdicts(runs),
        layout=paired.file.layout,
        mode=paired.mode,
        answer_column=paired.answer_column,
        option_form=interpretation.option_form,
        runs=len(runs),
        warnings=[*paired.warnings, *interpretation.warnings, *unreadable_warnings],
        may_be_shifted=paired.may_be_shifted,
        reworded=paired.reworded,
        complete=paired.complete,
        is_log=paired.file.is_log,
        log_sha256=paired.file.log_sha256,
        copies_gold=paired.file.copies_gold,
    )


def write_answers_only(reading: Reading, reader: AnswerReader) -> Iterator[bytes]:
    """Yield the lines of a file that holds only a reading's answers and outputs, and reads back the same.

    Its lines have positions in place of ids, since ids may repeat.
    """
    was_extracted = Extractor.of(reader.protocol) is not None
    for item in reader.dataset.items:
        if item.position not in reading.answers:
            continue
        answers = each_run(reading.answers[item.position])
        outputs = each_run(reading.outputs.get(item.position))
        for number, (answer, output) in enumerate(zip_longest(answers, outputs), start=1):
            line: dict[str, Any] = {"position": item.position}
            if reading.runs > 1:
                line["run"] = number
            line |= output or {}
            if not (was_extracted and output):
                line["prediction"] = reader.to_plain_form(item, answer)
            elif "prediction" not in line:
                line["prediction"] = line.pop("output")
            yield json.dumps(line).encode() + b"\n"


def is_scorable(reader: AnswerReader, item: Item, answer: Any) -> bool:
    """Return whether an interpreted answer that is not blank was found, and can be scored."""
    return answer != NOT_FOUND and reader.can_score(item, answer)


def _check_option_form(option_form: str | None, reader: AnswerReader) -> None:
    if option_form is None:
        return
    if option_form not in OPTION_FORMS:
        raise Refusal(f"option_form must be one of {', '.join(OPTION_FORMS)}, not {quoted(option_form)}.")
    if not reader.uses_options:
        raise Refusal("a form of option was given, but this benchmark's items have no options.")


def _pairs_of(runs: Sequence[Run], dataset: Dataset) -> Pairs:
    """Return all of the first run's records in the order of their items, then the second's, and so on."""
    return Pairs(
        items=[item for run in runs for item in dataset.items if item.position in run],
        records=[run[position] for run in runs for position in dataset.positions if position in run],
    )


def _check_readable(
    pairs: Pairs,
    answers: Sequence[Any],
    reader: AnswerReader,
    column: str,
    long_texts: LongTexts,
) -> list[ReadingWarning]:
    """Refuse a file with no readable answer, and warn if most of its answers are unreadable.

    A score of 0 for a file in the wrong form would say nothing about the system. A file with a single
    answer is accepted, since one answer does not show the file's form.
    """
    filled_count = len(answers) - sum(map(is_blank, answers))
    unreadable = []
    readable_count = 0
    for (item, record), answer in zip(pairs, answers, strict=True):
        if is_blank(answer):
            continue
        if not is_scorable(reader, item, answer):
            unreadable.append(record)
            continue
        readable_count += 1
        if 2 * readable_count >= filled_count:
            return []
    if len(answers) == 1:
        return []

    in_column = f" in {quoted(column)}" if column else ""
    example = {"id": reader.dataset.items[0].id, "prediction": reader.example()}
    expected = f"This benchmark expects lines such as {json.dumps(example, ensure_ascii=False)}"
    if extractor := Extractor.of(reader.protocol):
        expected = (
            "This benchmark expects each model's whole output, "
            f"and reads the answer from {extractor.describe()}."
        )
    if not filled_count:
        raise Refusal(f"every answer{in_column} is blank. {expected}")
    first_text = to_text(
        long_texts.restore(whole_output(unreadable[0]) if extractor else unreadable[0].answer)
    )
    first = f"The first, in {unreadable[0].place}, is {quoted(first_text, 100)}."
    if isinstance(unreadable[0].answer, list) and not reader.protocol.runs:
        first += " A list is read as several runs only if the protocol sets runs."
    elif not extractor and _looks_like_reasoning(first_text):
        first += f" {NEEDS_EXTRACTION_RULE}"
    if readable_count:
        summary = f"{len(unreadable):,} of the {filled_count:,} answers{in_column} cannot be read."
        return [ReadingWarning(f"{summary} {first} {expected}")]
    repairs = repairs_of(reader.protocol)
    format_hints = count_warnings(
        repairs, dict(enumerate(long_texts.restore(record.answer) for record in unreadable))
    )
    raise Refusal(" ".join([f"no answer{in_column} can be read.", first, *format_hints, expected]))


def _answers_by_position(runs: Sequence[Run], pairs: Pairs, answers: Sequence[Any]) -> dict[int, Any]:
    """Return each item's answer by position, or its list of answers if there are several runs.

    `pairs` and `answers` are parallel, and list all of the first run, then all of the second, and so on.
    """
    remaining = zip(pairs.items, answers, strict=True)
    by_run = [{item.position: answer for item, answer in islice(remaining, len(run))} for run in runs]
    if len(by_run) == 1:
        return by_run[0]
    positions = sorted({position for run in runs for position in run})
    return {position: wrap_runs([run.get(position) for run in by_run]) for position in positions}


def _outputs_by_position(
    runs: Sequence[Run],
    pairs: Pairs,
    answers: Sequence[Any],
    reader: AnswerReader,
    long_texts: LongTexts,
) -> dict[int, Any]:
    outputs = [
        long_texts.shorten(output_to_store(item, long_texts.restore(record), answer, reader))
        for (item, record), answer in zip(pairs, answers, strict=True)
    ]
    if not any(outputs):
        return {}
    by_position = _answers_by_position(runs, pairs, outputs)
    return {position: output for position, output in by_position.items() if any(each_run(output))}


def _looks_like_reasoning(text: str) -> bool:
    return len(text) > _LONG_OUTPUT_CHARACTERS or "answer is" in text.lower() or "answer:" in text.lower()
