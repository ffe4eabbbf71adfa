"""Finding the ranked entries that a change of `extract` or `runs` would leave without a score.

Nothing is scored here. The stored outputs are only read by the new rule, as scoring would read them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from apps.benchmarks.gold_access import public_dataset
from apps.benchmarks.models import Revision
from apps.boards.queries.snapshots import current_snapshot
from apps.submissions.answers import read_outputs_again
from apps.submissions.models import Submission
from paribus.benchmark.hashing import short_digest
from paribus.benchmark.protocol import Protocol
from paribus.errors import Refusal, ScorerFailure, counted
from paribus.kinds.answer_reader import AnswerReader
from paribus.kinds.registry import answer_reader_of
from paribus.loading.protocol import check_can_score
from paribus.scoring.extraction import NOT_FOUND
from paribus.scoring.runs import each_run
from paribus.values import is_blank

# One readable answer keeps an entry ranked, so most entries need only their first outputs read.
_FIRST_OUTPUTS = 50


@dataclass(frozen=True)
class RankLoss:
    submission: int
    name: str
    track: str
    reason: str


@dataclass(frozen=True)
class RankLosses:
    """What a maintainer must confirm before the boards move to `protocol`."""

    protocol: Protocol
    entries: Sequence[RankLoss]
    ranked_count: int
    whole_output_may_help: bool

    @property
    def digest(self) -> str:
        """This names the rules and the entries, so that a confirmation holds for no others."""
        return short_digest([self.protocol.hash, *(str(loss.submission) for loss in self.entries)])


def find_rank_losses(revision: Revision, protocol: Protocol) -> RankLosses | None:
    """Return what moving a revision to a protocol would cost, or None if every entry keeps its rank."""
    current = revision.protocol.rules
    changes_rule = protocol.extract != current.extract
    if not changes_rule and protocol.runs == current.runs:
        return None
    check_can_score(protocol, public_dataset(revision).items)
    rankings = current_snapshot(revision).rankings
    ranked = [(track, row.entry) for track, ranking in rankings.items() for row in ranking.ranked]
    losses = []
    has_unread_outputs = False
    for track, entry in ranked:
        reason = None
        if protocol.runs not in (None, entry.runs):
            reason = (
                f"Its file has {counted(entry.runs, 'run')} of each item, "
                f"and the new rules take exactly {protocol.runs}."
            )
        elif changes_rule and (reason := _why_outputs_fail(entry.submission, protocol)):
            has_unread_outputs = True
        if reason:
            losses.append(RankLoss(entry.submission, entry.name, track, reason))
    if not losses:
        return None
    lacks_fall_back = bool(protocol.extract) and "whole" not in protocol.extract
    return RankLosses(protocol, losses, len(ranked), has_unread_outputs and lacks_fall_back)


def _why_outputs_fail(submission_id: int, protocol: Protocol) -> str | None:
    """Say why a protocol reads no answer in a submission's outputs, or return None if it reads one."""
    submission = Submission.objects.select_related("revision").get(pk=submission_id)
    assert submission.revision
    reader = answer_reader_of(public_dataset(submission.revision), protocol)
    refusal_cause = None
    for positions in (range(_FIRST_OUTPUTS), None):
        try:
            if _has_readable_answer(read_outputs_again(submission, reader, positions), reader):
                return None
            refusal_cause = None
        except ScorerFailure:
            raise
        except Refusal as refusal:
            refusal_cause = refusal.cause
    if refusal_cause:
        return f"Its outputs cannot be read by the new rule: {refusal_cause}"
    if protocol.extract:
        return "The new rule finds a readable answer in none of its outputs."
    return "None of its outputs can be read whole, so it would stay listed with every item missed."


def _has_readable_answer(answers: Mapping[int, Any], reader: AnswerReader) -> bool:
    return any(
        not is_blank(answer) and answer != NOT_FOUND and reader.can_score(item, answer)
        for item in reader.dataset.items
        if item.position in answers
        for answer in each_run(answers[item.position])
    )
