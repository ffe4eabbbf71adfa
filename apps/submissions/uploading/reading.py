"""Reading an uploaded predictions file for a revision, as both the preview and the upload do.

The scoring library does the parsing. This module adds the search for another revision that the file fits.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from apps.benchmarks.gold_access import public_dataset
from apps.benchmarks.items.datasets import dataset_of
from apps.benchmarks.models import Revision
from apps.benchmarks.validity import only_valid
from apps.submissions.answers import pack_answers
from apps.submissions.models import AnswerBlock
from apps.submissions.uploading.allowance import check_answer_lengths
from apps.submissions.uploads import UploadedFile, upload_limit
from paribus.benchmark.dataset import Dataset, Item
from paribus.errors import ReadingWarning, Refusal, Remedy, RevisionMismatch, prefix_errors
from paribus.formats.source import Source
from paribus.formats.unpacking import TemporaryCopy
from paribus.kinds.answer_reader import AnswerReader
from paribus.kinds.registry import answer_reader_of, repairs_of
from paribus.predictions.format_hints import count_warnings
from paribus.predictions.reading import (
    Reading,
    ReadingOptions,
    is_scorable,
    read_predictions,
    write_answers_only,
)
from paribus.scoring.extraction import NOT_FOUND
from paribus.scoring.runs import each_run
from paribus.values import is_blank


class SampleAnswer(NamedTuple):
    """An item's question beside the file's answer to it, for the preview."""

    id: str
    question: str
    answers: list[Any]
    """The answer of each run."""


class OtherRevision(Refusal):
    """The file can be read for its declared revision, but its length or its questions are another's."""


@dataclass(frozen=True)
class ParsedFile:
    """A predictions file, with the answers that were read from it."""

    original: UploadedFile
    revision: Revision
    """The revision that it was read for: the declared one, unless the file fits exactly one other instead."""
    reading: Reading
    sent_for: Revision | None = None
    """The declared revision, if the file does not fit that and does fit others."""
    fitting_revisions: Sequence[Revision] = ()
    """The other revisions that the file fits, if it does not fit the declared one."""

    @property
    def dataset(self) -> Dataset:
        return dataset_of(self.revision)

    @cached_property
    def file_to_store(self) -> UploadedFile:
        """The original file or, for a harness's log, only its answers, since a log can hold API keys."""
        if self.reading.is_log:
            return UploadedFile(
                "answers.jsonl", TemporaryCopy.of(write_answers_only(self.reading, self._reader))
            )
        return self.original

    @cached_property
    def answer_blocks(self) -> list[AnswerBlock]:
        return pack_answers(self.reading)

    @property
    def stored_size(self) -> int:
        """The bytes that its file and its answers will take."""
        return self.file_to_store.size + sum(len(block.data) for block in self.answer_blocks)

    @cached_property
    def warnings(self) -> list[ReadingWarning]:
        repairs = repairs_of(self.revision.protocol.rules)
        format_warnings = count_warnings(repairs, self.reading.answers)
        return [*self.reading.warnings, *map(ReadingWarning, format_warnings)]

    @property
    def unreadable_count(self) -> int:
        """How many answers are not blank, and not in a form that can be scored."""
        return sum(
            not is_blank(answer) and not is_scorable(self._reader, item, answer)
            for item in self.dataset.items
            for answer in each_run(self.reading.answers.get(item.position))
        )

    @property
    def samples(self) -> list[SampleAnswer]:
        """The first, middle and last answers, which show whether answers have shifted against the items."""
        answered = [item for item in self.dataset.items if item.position in self.reading.answers]
        last = len(answered) - 1
        return [self._sample(answered[index]) for index in sorted({0, last // 2, last})]

    def _sample(self, item: Item) -> SampleAnswer:
        runs = each_run(self.reading.answers[item.position])
        return SampleAnswer(
            id=item.id,
            question=self.dataset.listings[item.position].question,
            answers=[
                "(no answer found)" if answer == NOT_FOUND else self._reader.describe(item, answer)
                for answer in runs
            ],
        )

    @cached_property
    def _reader(self) -> AnswerReader:
        return answer_reader_of(self.dataset, self.revision.protocol.rules)


def parse_file(
    file: UploadedFile, declared: Revision, options: ReadingOptions, *, revision_confirmed: bool
) -> ParsedFile:
    """Read a file for its declared revision. If it does not seem to fit, try the benchmark's other revisions.

    With `revision_confirmed`, a file that can be read for the declared revision is taken to be for it.
    """
    with prefix_errors(file.plain_name):
        source = Source(file.rewound(), upload_limit())
        reading = _read_for_declared(source, declared, options)
        check_answer_lengths(reading, dataset_of(declared))
    is_doubtful = reading.may_be_shifted or reading.reworded
    if revision_confirmed or not is_doubtful:
        return ParsedFile(file, declared, reading)
    other_readings = _read_for_other_revisions(source, declared, options)
    if not other_readings:
        return ParsedFile(file, declared, reading)
    fitting = list(other_readings)
    if len(fitting) == 1:
        [revision] = fitting
        return ParsedFile(
            file, revision, other_readings[revision], sent_for=declared, fitting_revisions=fitting
        )
    return ParsedFile(file, declared, reading, sent_for=declared, fitting_revisions=fitting)


def refuse_other_revision(parsed: ParsedFile) -> None:
    """Refuse a file that fits other revisions than its declared one, so that the form can ask about it.

    The API cannot ask, so it stores such a file without a rank, and with `other_revision_warning`.
    """
    if parsed.sent_for:
        cause = f"{parsed.original.plain_name}: {_describe_mismatch(parsed)}"
        raise OtherRevision(cause, _revision_remedy(parsed.fitting_revisions))


def other_revision_warning(parsed: ParsedFile) -> ReadingWarning:
    """Return the warning to store with a file that fits other revisions than its declared one."""
    consequence = "It takes no rank." if len(parsed.fitting_revisions) == 1 else "It was not scored."
    text = (
        f"{_describe_mismatch(parsed)} {consequence} "
        f"If it was made for {parsed.sent_for}, send it again with revision_confirmed=true."
    )
    remedy = _revision_remedy(parsed.fitting_revisions, "Otherwise, send it again with")
    return ReadingWarning(text[0].upper() + text[1:], remedy)


def _read(source: Source, revision: Revision, options: ReadingOptions) -> Reading:
    # A preview or a refusal costs no quota, so nothing that it says may depend on hidden gold.
    return read_predictions(source, public_dataset(revision), revision.protocol.rules, options)


def _read_for_declared(source: Source, declared: Revision, options: ReadingOptions) -> Reading:
    """Read a file for its declared revision. If it does not match, the refusal names any that it fits."""
    try:
        return _read(source, declared, options)
    except RevisionMismatch as mismatch:
        fitting = list(_read_for_other_revisions(source, declared, options))
        if not fitting:
            raise
        remedy = mismatch.remedy or _revision_remedy(fitting)
        raise RevisionMismatch(f"{mismatch.cause} It does fit {_join_labels(fitting)}.", remedy) from None


def _read_for_other_revisions(
    source: Source, declared: Revision, options: ReadingOptions
) -> dict[Revision, Reading]:
    """Return the file's reading for each other valid revision that it fits.

    A file fits if it has the right length, or an answer for each id.
    """
    other_revisions = only_valid(declared.benchmark.revisions.exclude(pk=declared.pk))
    readings = {}
    for revision in other_revisions.select_related("protocol", "benchmark"):
        with suppress(Refusal):
            reading = _read(source, revision, options)
            if reading.complete:
                readings[revision] = reading
    return readings


def _describe_mismatch(parsed: ParsedFile) -> str:
    return (
        f"by its length or its questions, the file does not fit the revision {parsed.sent_for}. "
        f"It does fit {_join_labels(parsed.fitting_revisions)}."
    )


def _revision_remedy(revisions: Sequence[Revision], lead: str = "Send it again with") -> Remedy:
    return Remedy("revision", [revision.label for revision in revisions], lead)


def _join_labels(revisions: Sequence[Revision]) -> str:
    *others, last = (revision.label for revision in revisions)
    return f"{', '.join(others)} and {last}" if others else last
