"""From a file's records to the answers that are scored: extracting each from its output, and interpreting it.

A site keeps each model's whole output beside its answer, so that it can be read again by another rule.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from paribus.benchmark.dataset import Item
from paribus.errors import Refusal
from paribus.formats.cells import OptionList
from paribus.formats.long_texts import LongTexts
from paribus.formats.records import Record
from paribus.kinds.answer_reader import AnswerReader, Interpretation
from paribus.scoring.extraction import NOT_FOUND, Extractor
from paribus.scoring.runs import each_run, unwrap_runs, wrap_runs

Output = Mapping[str, Any]
"""What is stored of one run: the model's `output`, the `shown_options` if they are not the item's, and under
`extract`, the `prediction` that a harness found by its own rule."""


def whole_output(record: Record) -> Any:
    return record.answer if record.output is None else record.output


class Pairs(Struct, frozen=True):
    """Records, and beside them the item that each answers."""

    items: Sequence[Item]
    records: Sequence[Record]

    def __iter__(self) -> Iterator[tuple[Item, Record]]:
        return zip(self.items, self.records, strict=True)


def interpret(
    pairs: Pairs, reader: AnswerReader, option_form: str | None, long_texts: LongTexts
) -> Interpretation:
    """Return the whole answer to score for each record, by the protocol's `extract` if it has one."""

    def interpret_restored(records: Iterable[Record]) -> Interpretation:
        # The records are restored one at a time, as they are read, so that few long texts are in memory.
        if long_texts.enabled:
            records = (long_texts.restore(replace(record, output=None)) for record in records)
        return reader.interpret(zip(pairs.items, records, strict=True), option_form)

    extractor = Extractor.of(reader.protocol)
    if extractor is None:
        return interpret_restored(pairs.records)
    if not extractor.takes_whole_outputs and any(record.continuations for record in pairs.records):
        raise Refusal(
            "the log has the likelihood of each option, and no generated text. "
            f"This benchmark reads the answer from {extractor.describe()}."
        )
    extracted = [
        long_texts.shorten(extractor.answer_in(long_texts.restore(whole_output(record))))
        for record in pairs.records
    ]
    # What a harness found by its own rule does not count, since every entry is read by the protocol's.
    interpretation = interpret_restored(
        replace(record, answer=None if answer == NOT_FOUND else answer, output=None, chosen=None)
        for record, answer in zip(pairs.records, extracted, strict=True)
    )
    answers = [
        NOT_FOUND if answer == NOT_FOUND else interpreted
        for answer, interpreted in zip(extracted, interpretation.answers, strict=True)
    ]
    return replace(interpretation, answers=answers)


def output_to_store(item: Item, record: Record, answer: Any, reader: AnswerReader) -> Output | None:
    """Return what must be stored beside an answer to read it again, or None if the answer is all there is."""
    if record.continuations:
        return None
    stored = {"output": whole_output(record)}
    if options := reader.shown_options(item, record):
        stored["shown_options"] = [list(options.texts), list(options.labels)]
    if reader.protocol.extract and (logged := _logged_answer(record)) != stored["output"]:
        stored["prediction"] = logged
    return None if stored == {"output": answer} else stored


def _logged_answer(record: Record) -> Any:
    """Return what a record gives under a protocol with no `extract`."""
    if not (record.chosen and record.options):
        return record.answer
    texts = [record.options.texts[index] for index in record.chosen]
    return texts[0] if len(texts) == 1 else texts


def outputs_of(answer: Any, stored: Any) -> Any:
    """Return the whole output of an item, or of each of its runs, given its stored answer and output."""
    if stored is None:
        return answer
    outputs = [whole_output(record) for record in _records(answer, stored)]
    return outputs[0] if unwrap_runs(answer) is None else wrap_runs(outputs)


def read_again(
    answers: Mapping[int, Any],
    stored: Mapping[int, Any],
    reader: AnswerReader,
    option_form: str | None,
    long_texts: LongTexts,
) -> dict[int, Any]:
    """Return the answers that a file's stored outputs give under the protocol of `reader`, by position."""
    items = [item for item in reader.dataset.items if item.position in answers]
    records = {item.position: _records(answers[item.position], stored.get(item.position)) for item in items}
    pairs = Pairs(
        items=[item for item in items for _ in records[item.position]],
        records=[record for runs in records.values() for record in runs],
    )
    interpreted = iter(interpret(pairs, reader, option_form, long_texts).answers)
    new_answers = {}
    for position, runs in records.items():
        run_answers = [next(interpreted) for _ in runs]
        has_runs = unwrap_runs(answers[position]) is not None
        new_answers[position] = wrap_runs(run_answers) if has_runs else run_answers[0]
    return new_answers


def _records(answer: Any, stored: Any) -> list[Record]:
    """Return a record of the whole output for each run of an item."""
    run_answers = each_run(answer)
    run_outputs = [None] * len(run_answers) if stored is None else each_run(stored)
    records = []
    for run_answer, output in zip(run_answers, run_outputs, strict=True):
        output = output or {"output": run_answer}
        options = OptionList(*output["shown_options"]) if "shown_options" in output else None
        prediction = output.get("prediction", output["output"])
        records.append(Record("the stored file", prediction, output=output["output"], options=options))
    return records
