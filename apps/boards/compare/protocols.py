"""Compares two protocols of one revision, such as two judges, on the public submissions scored under both."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from django.core.paginator import Page

from apps.accounts.access import Viewer
from apps.benchmarks.gold_access import gold_access
from apps.benchmarks.models import Benchmark, Revision, StoredProtocol
from apps.benchmarks.queries import find_revision
from apps.boards.compare.revisions import Movement, movements
from apps.boards.params import AgreementParams
from apps.boards.queries.item_lists.search import positions_matching
from apps.boards.queries.snapshots import Snapshot, find_protocol
from apps.boards.rules.ranking import Row, rank
from apps.submissions.answers import ShownAnswer, ShownRun, shown_answers_at
from apps.submissions.evaluating.results import results_of
from apps.submissions.models import Submission
from apps.web.errors import NotFound
from apps.web.pagination import page_of, replace_rows
from paribus.benchmark.dataset import Item
from paribus.metrics.agreement import Agreement, Dispute, agreement, cohens_kappa

# An evaluation's id with the time of its scoring, since SQLite reuses ids after a rollback.
_EvaluationKey = tuple[int, datetime | None]


@dataclass(frozen=True)
class DisputedAnswer:
    """An answer that the two protocols score differently, with its item."""

    dispute: Dispute[Row]
    item: Item
    readings: list[ShownRun]
    """The answer as the first protocol reads it, and as the second does if that differs."""


@dataclass(frozen=True)
class AuditAgreement:
    """How many of a judge's judgments a maintainer audited, and how far the two agreed."""

    n: int
    agreed: int
    kappa: float | None


@dataclass(frozen=True)
class ProtocolComparison:
    sides: tuple[Snapshot, Snapshot]
    changes: str
    """How the second protocol differs from the first, in words."""
    agreement: Agreement[int]
    """The source of each of its disputes is an index into `movements`."""
    movements: list[Movement]
    left_out: int
    """How many systems only one of the two protocols ranks."""
    disputed: "Page[DisputedAnswer]"

    @property
    def names(self) -> list[str]:
        names = protocol_names(self.sides[0].revision)
        return [names.get(side.protocol, str(side.protocol)) for side in self.sides]

    @property
    def has_verdicts(self) -> bool:
        return all(side.has_verdicts for side in self.sides)

    @property
    def audits(self) -> list[tuple[str, AuditAgreement]]:
        agreements = [audit_agreement(side.revision, side.protocol) for side in self.sides]
        return list(zip(self.names, agreements, strict=True))


def protocols_of(revision: Revision) -> list[StoredProtocol]:
    """Return every protocol that a revision has been scored under, oldest first."""
    runs = revision.gold_runs.select_related("protocol").order_by("id")
    return list(dict.fromkeys(run.protocol for run in runs))


def protocol_names(revision: Revision) -> dict[StoredProtocol, str]:
    """Name each of a revision's protocols. Where two judges have one name, the hash is added."""
    protocols = protocols_of(revision)
    uses = Counter(map(str, protocols))
    return {
        protocol: f"{protocol} (protocol {protocol.hash[:12]})" if uses[str(protocol)] > 1 else str(protocol)
        for protocol in protocols
    }


def audit_agreement(revision: Revision, protocol: StoredProtocol) -> AuditAgreement:
    """Return how far a maintainer's audits agree with the judgments of a protocol's judge."""
    audits = revision.judgment_audits.filter(protocol=protocol).select_related("judgment")
    pairs = [
        (tuple(sorted(audit.labels.items())), tuple(sorted(audit.judgment.labels.items())))
        for audit in audits
    ]
    return AuditAgreement(
        len(pairs), sum(audited == judged for audited, judged in pairs), cohens_kappa(pairs)
    )


def compare_protocols(
    viewer: Viewer, benchmark: Benchmark, params: AgreementParams, page: int | None
) -> ProtocolComparison:
    """Return how far two protocols agree on verdicts, and how the ranks differ between them."""
    gold_access(viewer, benchmark).require()
    revision = find_revision(benchmark, params.revision)
    first_protocol, second_protocol = _find_two_protocols(revision, params)
    first = Snapshot(revision, first_protocol, viewer=viewer)
    second = Snapshot(revision, second_protocol, viewer=viewer)

    moves = _movements_between(first, second)
    verdict_agreement = _agreement_of(tuple(map(_evaluations_of, moves)))
    ranked_systems = {row.entry.name for row in (*first.rows, *second.rows) if row.rank}
    compared_systems = {movement.row.entry.name for movement in moves}
    matching_disputes = verdict_agreement.disputes
    if params.q:
        matches = set(positions_matching(revision, first_protocol, params.q).tolist())
        matching_disputes = [dispute for dispute in matching_disputes if dispute.position in matches]
    disputes = page_of(matching_disputes, page)
    return ProtocolComparison(
        sides=(first, second),
        changes=second_protocol.rules.changes_from(first_protocol.rules),
        agreement=verdict_agreement,
        movements=moves,
        left_out=len(ranked_systems - compared_systems),
        disputed=replace_rows(
            disputes, [_disputed_answer(first, second, moves, dispute) for dispute in disputes]
        ),
    )


def _find_two_protocols(revision: Revision, params: AgreementParams) -> tuple[StoredProtocol, StoredProtocol]:
    """Return the protocols that were asked for. The defaults are the current one and the newest other."""
    first = find_protocol(revision, params.a) if params.a else revision.protocol
    if params.b:
        return first, find_protocol(revision, params.b)
    others = [protocol for protocol in protocols_of(revision) if protocol != first]
    if not others:
        raise NotFound(f"{revision} has been scored under only one protocol.")
    return first, others[-1]


def _movements_between(first: Snapshot, second: Snapshot) -> list[Movement]:
    """Rank the submissions that both snapshots have scored, once under each, and pair the rows."""
    scored_in_both = {entry.submission for entry in first.entries if entry.scored}
    scored_in_both &= {entry.submission for entry in second.entries if entry.scored}
    first_entries = [entry for entry in first.entries if entry.submission in scored_in_both]
    second_entries = [entry for entry in second.entries if entry.submission in scored_in_both]
    moves = []
    for track in first.tracks:
        before = rank(first_entries, first.board_context, track.name)
        after = rank(second_entries, second.board_context, track.name)
        moves += movements(track.name, before, after)
    return moves


def _evaluations_of(movement: Movement) -> tuple[_EvaluationKey, _EvaluationKey]:
    """Return a system's evaluation under the first protocol, and under the second."""
    first, second = (
        (row.entry.scored.evaluation, row.entry.scored.scored_at)
        for row in (movement.before, movement.after)
        if row and row.entry.scored
    )
    return first, second


# Results never change, and an upload that is added or removed gives another key.
@lru_cache(maxsize=2)
def _agreement_of(pairs: tuple[tuple[_EvaluationKey, _EvaluationKey], ...]) -> Agreement[int]:
    """Measure agreement over pairs of evaluations. A dispute's source is the index of its pair."""
    return agreement(
        (index, results_of(first), results_of(second))
        for index, ((first, _), (second, _)) in enumerate(pairs)
    )


def _disputed_answer(
    first: Snapshot, second: Snapshot, moves: Sequence[Movement], dispute: Dispute[int]
) -> DisputedAnswer:
    row = moves[dispute.source].row
    item = first.revision.items.get(position=dispute.position).content()
    submission = Submission.objects.get(pk=row.entry.submission)
    readings = []
    for side in (first, second):
        answers = shown_answers_at(submission, side.revision, side.protocol, [item.position])
        for run in answers.get(item.position, ShownAnswer()).runs:
            if run.number == dispute.run + 1 and run not in readings:
                readings.append(run)
    with_row = Dispute(row, dispute.position, dispute.run, dispute.first, dispute.second)
    return DisputedAnswer(with_row, item, readings)
