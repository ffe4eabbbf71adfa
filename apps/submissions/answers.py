"""Reading a submission's stored answers, on any revision and under any protocol.

An answer is stored as the protocol of its upload read it, with the model's whole output beside it.
Under a protocol with another `extract`, the answers are read again from those outputs.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import Q

from apps.benchmarks.gold_access import public_dataset
from apps.benchmarks.models import Pairing, Revision, StoredProtocol
from apps.submissions.models import Answer, Submission
from paribus.errors import Refusal, ScorerFailure
from paribus.kinds.registry import answer_reader_of
from paribus.predictions.outputs import outputs_of, read_again
from paribus.scoring.extraction import NOT_FOUND, Extractor
from paribus.scoring.runs import each_run, map_runs
from paribus.values import is_blank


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


def answers_at(
    submission: Submission, revision: Revision, protocol: StoredProtocol, positions: Collection[int]
) -> dict[int, Any]:
    """Return the answers to score on some items of a revision, by position in that revision.

    The revision need not be the one that the submission was made for. Unanswered items are left out.
    """
    if submission.extract == protocol.rules.extract:
        return {
            position: stored.value
            for position, stored in _stored_at(submission, revision, positions, "value").items()
        }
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
    stored = _stored_at(submission, revision, positions, "value", "output")
    return {
        position: shown_answer(answer, submission.extract, protocol) for position, answer in stored.items()
    }


def shown_answer(stored: Answer, stored_rules: list[Any], protocol: StoredProtocol) -> ShownAnswer:
    """Return a stored answer as a protocol sees it. `stored_rules` are its submission's `extract`."""
    extractor = Extractor.of(protocol.rules)
    output = outputs_of(stored.value, stored.output or None)
    value = stored.value
    if stored_rules != protocol.rules.extract:
        value = map_runs(output, extractor.answer_in) if extractor else output
    value = map_runs(value, lambda answer: None if answer == NOT_FOUND else answer)
    return ShownAnswer(value, output if extractor else None, extractor)


def logged_verdicts_at(
    submission: Submission, revision: Revision, positions: Collection[int]
) -> dict[int, Any]:
    """Return the verdicts that a submission's file itself gives its answers to some items of a revision."""
    if not submission.answers.exclude(own_verdicts={}).exists():
        return {}
    stored = _stored_at(submission, revision, positions, "own_verdicts")
    return {position: answer.own_verdicts for position, answer in stored.items()}


# A worker scores a file in many chunks. The time is in the key because SQLite reuses ids after a rollback.
@lru_cache(maxsize=2)
def _read_again(submission: Submission, uploaded_at: datetime, protocol: StoredProtocol) -> Mapping[int, Any]:
    """Read all of a submission's outputs together, since an option's form is decided for a whole file."""
    assert submission.revision
    rows = list(submission.answers.values_list("position", "value", "output"))
    answers = {position: value for position, value, _ in rows}
    outputs = {position: output for position, _, output in rows if output}
    reader = answer_reader_of(public_dataset(submission.revision), protocol.rules)
    option_form = submission.option_form if submission.option_form_declared else None
    try:
        return read_again(answers, outputs, reader, option_form)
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
    submission: Submission, revision: Revision, positions: Collection[int], *fields: str
) -> dict[int, Answer]:
    """Return some fields of the stored answers to some items of a revision, by position in that revision."""
    stored_positions = _stored_positions(submission, revision, positions)
    if submission.revision_id == revision.pk:
        wanted = Q(position__range=(min(positions, default=0), max(positions, default=0)))
    else:
        wanted = Q(position__in=stored_positions.values())
    rows = Answer.objects.filter(wanted, submission=submission).only("position", *fields)
    answers = {answer.position: answer for answer in rows}
    return {position: answers[stored] for position, stored in stored_positions.items() if stored in answers}
