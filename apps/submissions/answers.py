"""Storing a submission's answers, and reading them on any revision and under any protocol.

An answer is stored as the protocol of its upload read it, with the model's whole output beside it.
Under a protocol with another `extract`, the answers are read again from those outputs.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import Q

from apps.benchmarks.gold_access import public_dataset
from apps.benchmarks.models import Pairing, Revision, StoredProtocol
from apps.submissions.blocks import lines_in, pack, read_lines
from apps.submissions.models import AnswerBlock, Submission
from paribus.errors import Refusal, ScorerFailure
from paribus.formats.long_texts import LongTexts
from paribus.kinds.answer_reader import AnswerReader
from paribus.kinds.registry import answer_reader_of
from paribus.predictions.outputs import outputs_of, read_again
from paribus.predictions.reading import Reading
from paribus.scoring.extraction import NOT_FOUND, Extractor
from paribus.scoring.runs import each_run, map_runs
from paribus.values import is_blank

_SHORT_LINE_LENGTH = 100


class StoredAnswer(NamedTuple):
    """A submission's answer to one item. It is stored as a JSON list, without the defaults at its end."""

    value: Any
    output: Any = None
    """What is needed to read it by another rule, if the value is not enough."""
    own_verdicts: Any = None
    """What the file itself says of it. These never score."""


class ShownRun(NamedTuple):
    """One run's answer, with the rest of its output if the answer was extracted."""

    number: int
    answer: Any
    value: Any
    """The answer as it was stored for scoring. An extracted `answer` is instead a part of the output."""
    before: str = ""
    after: str = ""
    is_extracted: bool = False


@dataclass(frozen=True)
class ShownAnswer:
    """An answer as pages and the API show it. The default is that of an item which a file leaves out."""

    value: Any = None
    output: Any = None
    """The whole output of each run, under a protocol that has `extract`."""
    extractor: Extractor | None = None

    @property
    def runs(self) -> list[ShownRun]:
        """The runs that gave an answer or an output."""
        runs = []
        stored_values = dict(enumerate(each_run(self.value), start=1))
        for number, value in enumerate(each_run(self.output if self.extractor else self.value), start=1):
            if is_blank(value):
                continue
            if self.extractor:
                before, answer, after = self.extractor.split(value)
                runs.append(
                    ShownRun(number, answer, stored_values.get(number), before, after, is_extracted=True)
                )
            else:
                runs.append(ShownRun(number, value, value))
        return runs


def pack_answers(reading: Reading) -> list[AnswerBlock]:
    """Return the blocks that hold a file's answers, not yet saved or given to a submission."""
    rows = ((position, _as_list(_stored_form(reading, position))) for position in sorted(reading.answers))
    return [AnswerBlock(**fields) for fields in pack(rows)]


def store_answers(submission: Submission, blocks: Sequence[AnswerBlock]) -> None:
    for block in blocks:
        block.submission = submission
    AnswerBlock.objects.bulk_create(blocks, batch_size=20)


def erase_answers(submission: Submission) -> None:
    submission.answer_blocks.all().delete()
    _read_again.cache_clear()


def has_own_verdicts_of(submission: Submission, reading: Reading) -> bool:
    """Return whether the verdicts that a file records for itself are those stored with a submission."""
    stored = {
        position: answer.own_verdicts for position, answer in _stored(submission) if answer.own_verdicts
    }
    return stored == {position: verdicts for position, verdicts in reading.own_verdicts.items() if verdicts}


def answers_at(
    submission: Submission, revision: Revision, protocol: StoredProtocol, positions: Collection[int]
) -> dict[int, Any]:
    """Return the answers to score on some items of a revision, by position in that revision.

    The revision need not be the one that the submission was made for. Unanswered items are left out.
    """
    if submission.extract == protocol.rules.extract:
        return {position: stored.value for position, stored in _stored_at(submission, revision, positions)}
    answers = _read_again(submission, submission.uploaded_at, protocol)
    return {
        position: answers[stored_position]
        for position, stored_position in _stored_positions(submission, revision, positions).items()
        if stored_position in answers
    }


def shown_answers_at(
    submission: Submission, revision: Revision, protocol: StoredProtocol, positions: Collection[int]
) -> dict[int, ShownAnswer]:
    """Return the answers to show for some items of a revision, by position. The rest are not read."""
    stored = _stored_at(submission, revision, positions)
    return {position: _shown_answer(answer, submission.extract, protocol) for position, answer in stored}


def shown_answers_to_item(
    submission_ids: Collection[int], positions: Mapping[int, int], protocol: StoredProtocol
) -> dict[int, ShownAnswer]:
    """Return some submissions' answers to one item, by the submission's id.

    `positions` gives the item's position in each revision that has it, by the revision's id.
    """
    holds_item = Q(pk__in=[])
    for revision, position in positions.items():
        holds_item |= Q(submission__revision=revision, first__lte=position, last__gte=position)
    blocks = AnswerBlock.objects.filter(holds_item, submission__in=submission_ids)
    answers = {}
    for submission, revision, rules, data in blocks.values_list(
        "submission", "submission__revision", "submission__extract", "data"
    ):
        if line := lines_in(data).get(positions[revision]):
            answers[submission] = _shown_answer(_parse(line), rules, protocol)
    return answers


def _shown_answer(stored: StoredAnswer, stored_rules: list[Any], protocol: StoredProtocol) -> ShownAnswer:
    """Return a stored answer as a protocol sees it. `stored_rules` are its submission's `extract`."""
    extractor = Extractor.of(protocol.rules)
    output = outputs_of(stored.value, stored.output)
    value = stored.value
    if stored_rules != protocol.rules.extract:
        value = map_runs(output, extractor.answer_in) if extractor else output
    value = map_runs(value, lambda answer: None if answer == NOT_FOUND else answer)
    return ShownAnswer(value, output if extractor else None, extractor)


def logged_verdicts_at(
    submission: Submission, revision: Revision, positions: Collection[int]
) -> dict[int, Any]:
    """Return the verdicts that a submission's file itself gives its answers to some items of a revision."""
    verdicts = {
        position: answer.own_verdicts or {}
        for position, answer in _stored_at(submission, revision, positions)
    }
    return verdicts if any(verdicts.values()) else {}


def read_outputs_again(
    submission: Submission, reader: AnswerReader, positions: Collection[int] | None = None
) -> dict[int, Any]:
    """Read a submission's outputs by another protocol. An option's form is decided for them all together."""
    long_texts = LongTexts(enabled=True)
    answers = {}
    outputs = {}
    for position, stored in _stored(submission, positions):
        answers[position] = long_texts.shorten(stored.value)
        outputs[position] = long_texts.shorten(stored.output or None)
    option_form = submission.option_form if submission.option_form_declared else None
    return read_again(answers, outputs, reader, option_form, long_texts)


# A worker scores a file in many chunks. The time is in the key because SQLite reuses ids after a rollback.
@lru_cache(maxsize=2)
def _read_again(submission: Submission, uploaded_at: datetime, protocol: StoredProtocol) -> Mapping[int, Any]:
    assert submission.revision
    try:
        return read_outputs_again(
            submission, answer_reader_of(public_dataset(submission.revision), protocol.rules)
        )
    except ScorerFailure:
        raise
    except Refusal as refusal:
        raise ScorerFailure(f"Its outputs cannot be read by this protocol's rule: {refusal.cause}") from None


def _stored_positions(
    submission: Submission, revision: Revision, positions: Collection[int]
) -> dict[int, int]:
    """Map positions in a revision to those in the one that a submission was made for."""
    if submission.revision_id == revision.pk:
        return {position: position for position in positions}
    pairing = Pairing.objects.only("positions").get(source=submission.revision_id, target=revision)
    paired = dict(pairing.positions)
    return {position: paired[position] for position in positions if position in paired}


def _stored_at(
    submission: Submission, revision: Revision, positions: Collection[int]
) -> Iterator[tuple[int, StoredAnswer]]:
    """Yield the stored answers to some items of a revision, with their positions in that revision."""
    if submission.revision_id == revision.pk:
        yield from _stored(submission, positions)
        return
    # Two items of the revision may be paired with one of the submission's.
    positions_by_stored = defaultdict(list)
    for position, stored_position in _stored_positions(submission, revision, positions).items():
        positions_by_stored[stored_position].append(position)
    for stored_position, answer in _stored(submission, positions_by_stored):
        yield from ((position, answer) for position in positions_by_stored[stored_position])


def _stored(
    submission: Submission, positions: Collection[int] | None = None
) -> Iterator[tuple[int, StoredAnswer]]:
    # Many items have the very same short answer, which is then parsed only once.
    parse_short = lru_cache(maxsize=1000)(_parse)
    for position, line in read_lines(AnswerBlock.objects.filter(submission=submission), positions):
        yield position, parse_short(line) if len(line) <= _SHORT_LINE_LENGTH else _parse(line)


def _parse(line: str) -> StoredAnswer:
    return StoredAnswer(*json.loads(line))


def _stored_form(reading: Reading, position: int) -> StoredAnswer:
    return StoredAnswer(
        reading.answers[position],
        reading.outputs.get(position) or None,
        reading.own_verdicts.get(position) or None,
    )


def _as_list(answer: StoredAnswer) -> list[Any]:
    if answer.own_verdicts:
        return list(answer)
    return [answer.value, answer.output] if answer.output else [answer.value]
