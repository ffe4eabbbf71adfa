"""Reading the predictions files of a scoring request, and pairing their answers with the items."""

from typing import NamedTuple

from msgspec.structs import replace

from paribus.benchmark.pairing import unchanged_positions
from paribus.errors import ReadingWarning, Refusal, counted, prefix_errors
from paribus.files import OFFLINE_LIMIT
from paribus.formats.source import Source
from paribus.loading.revision import LoadedRevision, load_revision
from paribus.offline.given_predictions import Predictions, name_of, open_predictions
from paribus.offline.request import (
    ScoringRequest,
    manifest_warnings,
    written_for_manifest,
)
from paribus.predictions.alignment import carry_over
from paribus.predictions.reading import Reading, ReadingOptions, read_predictions


class Inputs(NamedTuple):
    source: LoadedRevision | None
    """The revision that the files were written for, if that is not the one on which they are scored."""
    readings: list[Reading]


def read_inputs(request: ScoringRequest, target: LoadedRevision, *, with_outputs: bool = False) -> Inputs:
    """Pair each predictions file's answers with the items of `target`, or refuse a file.

    The models' whole outputs, which keep all of a file's records in memory, are dropped unless asked for.
    """
    source = None
    if request.written_for:
        source = load_revision(written_for_manifest(request.written_for, target.manifest))
    benchmark_warnings = [
        ReadingWarning(text) for text in (*target.dataset.warnings, *manifest_warnings(target.manifest))
    ]
    readings = [
        _read_file(predictions, target, source, request, with_outputs) for predictions in request.predictions
    ]
    return Inputs(source, [_with_warnings(reading, *benchmark_warnings) for reading in readings])


def _read_file(
    predictions: Predictions,
    target: LoadedRevision,
    source: LoadedRevision | None,
    request: ScoringRequest,
    with_outputs: bool,
) -> Reading:
    options = ReadingOptions(request.pair_by, request.answer_column, request.option_form)
    with prefix_errors(name_of(predictions)), open_predictions(predictions) as file:
        reading = read_predictions(
            Source(file, OFFLINE_LIMIT), (source or target).dataset, target.protocol, options
        )
        if not with_outputs:
            reading = replace(reading, outputs={})
        if source:
            return _carry_over(reading, source, target)
    has_wrong_length = reading.may_be_shifted and reading.mode != "order" and not request.pair_by
    if has_wrong_length or reading.reworded:
        advice = ReadingWarning("If the file was made for another revision, name that with --written-for.")
        return _with_warnings(reading, advice)
    return reading


def _carry_over(reading: Reading, source: LoadedRevision, target: LoadedRevision) -> Reading:
    """Move a file's answers from the positions of the revision it was written for to those of the target."""
    label = source.manifest.revision
    answers = carry_over(reading.answers, source.dataset, target.dataset)
    if not answers:
        raise Refusal(f"none of the items that it answers in {label} is in the revision to be scored.")
    own_verdicts = carry_over(reading.own_verdicts, source.dataset, target.dataset)
    outputs = carry_over(reading.outputs, source.dataset, target.dataset)
    reading = replace(reading, answers=answers, outputs=outputs, own_verdicts=own_verdicts)
    item_count = len(target.dataset.items)
    if changed_count := item_count - len(unchanged_positions(source.dataset, target.dataset)):
        text = (
            f"{changed_count:,} of {counted(item_count, 'prompt')} differ in {label} or are absent from it, "
            "so this score cannot be ranked beside scores made for this revision."
        )
        return _with_warnings(reading, ReadingWarning(text))
    return reading


def _with_warnings(reading: Reading, *warnings: ReadingWarning) -> Reading:
    return replace(reading, warnings=[*reading.warnings, *warnings])
