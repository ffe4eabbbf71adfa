"""From a file's records to the answers that are scored: extracting each from its output, and interpreting it.

A site keeps each model's whole output beside its answer, so that it can be read again by another rule.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from paribus.benchmark.dataset import Item
from paribus.errors import Refusal
from paribus.formats.cells import OptionList
from paribus.formats.long_texts import LongTexts
from paribus.formats.records import Record
from paribus.kinds.answer_reader import AnswerReader, Interpretation
from paribus.scoring.extraction import NOT_FOUND, Extractor
from paribus.scoring.runs import each_run, unwrap_runs, wrap_runs

Pairs = Sequence[tuple[Item, Record]]
Output = Mapping[str, Any]
"""What is stored of one run: the model's `output`, the `shown_options` if they are not the item's, and under
`extract`, the `prediction` that a harness found by its own rule."""


def whole_output(record: Record) -> Any:
    return record.answer if record.output is None else record.output


class _PairsOnDemand(Sequence[tuple[Item, Record]]):
    """Pairs whose records are made one at a time, as they are read, so that few long texts are in memory."""

    def __init__(self, pairs: Pairs, record_at: Callable[[int], Record]) -> None:
        self._pairs = pairs
        self._record_at = record_at

    def __len__(self) -> int:
        return len(self._pairs)

    def __getitem__(self, index: Any) -> Any:
        item, _ = self._pairs[index]
        return item, self._record_at(index)


def interpret(
    pairs: Pairs, reader: AnswerReader, option_form: str | None, long_texts: LongTexts
) -> Interpretation:
    """Return the whole answer to score for each record, by the protocol's `extract` if it has one."""

    def with_answer(index: int, answer: Any, **changes: Any) -> Record:
        _, record = pairs[index]
        return long_texts.restore(record._replace(answer=answer, output=None, **changes))

    extractor = Extractor.of(reader.protocol)
    if extractor is None:
        restored = _PairsOnDemand(pairs, lambda index: with_answer(index, pairs[index][1].answer))
        return reader.interpret(restored if long_texts.enabled else pairs, option_form)
    if not extractor.takes_whole_outputs and any(record.continuations for _, record in pairs):
        raise Refusal(
            "the log has the likelihood of each option, and no generated text. "
            f"This benchmark reads the answer from {extractor.describe()}."
        )
    extracted = [
        long_texts.shorten(extractor.answer_in(long_texts.restore(whole_output(record))))
        for _, record in pairs
    ]

    def with_extracted_answer(index: int) -> Record:
        # What a harness found by its own rule does not count, since every entry is read by the protocol's.
        return with_answer(index, None if extracted[index] == NOT_FOUND else extracted[index], chosen=None)

    interpretation = reader.interpret(_PairsOnDemand(pairs, with_extracted_answer), option_form)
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
    pairs = [(item, record) for item in items for record in records[item.position]]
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
