"""Snapshots, from which a revision's boards, overview and item pages are all drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import takewhile
from typing import Any

from django.utils import timezone

from apps.accounts.access import Viewer
from apps.benchmarks.access import ANONYMOUS
from apps.benchmarks.gold_access import GoldAccess, gold_access
from apps.benchmarks.models import Benchmark, Invalidation, Revision, StoredProtocol, Track
from apps.benchmarks.queries import find_revision, newest_label
from apps.benchmarks.validity import invalidation_of, only_valid
from apps.boards.params import SnapshotParams
from apps.boards.queries.entries import entries_of, load_board_context, scores_of
from apps.boards.queries.ranking_cache import ranked_entries
from apps.boards.rules.entries import BoardContext, Entry
from apps.boards.rules.lead import Lead, lead_of
from apps.boards.rules.ranked_entries import RankedEntries
from apps.boards.rules.ranking import HigherRows, Ranking, Row, describe, rank
from apps.jobs.models import Job
from apps.submissions.models import Evaluation, EvaluationInvalidation, Submission
from apps.submissions.queries import submissions_visible_to
from apps.web.errors import NotFound
from paribus.errors import quoted


@dataclass(frozen=True)
class Snapshot:
    """A revision under one protocol, with all its tracks, as a viewer sees it now or at the time `at`."""

    revision: Revision
    protocol: StoredProtocol
    at: datetime | None = None
    viewer: Viewer = field(default=ANONYMOUS, compare=False)
    _opened_at: datetime = field(default_factory=lambda: timezone.now(), compare=False)

    @cached_property
    def access(self) -> GoldAccess:
        return gold_access(self.viewer, self.revision.benchmark)

    @cached_property
    def instant(self) -> datetime:
        """The time to put in a permanent link, so that it shows these same rows."""
        if self.at:
            return self.at
        # Another host's clock may be ahead of this one's.
        return max(self._opened_at, self.ranked_entries.latest_time or self._opened_at)

    @cached_property
    def invalidation(self) -> Invalidation | None:
        return invalidation_of(self.revision, self.at)

    @cached_property
    def has_boards(self) -> bool:
        """Whether the protocol is, or ever was, the revision's current one.

        Under any other protocol some submissions have no score, so none is ranked.
        """
        protocol = self.protocol.hash
        return (
            protocol == self.revision.protocol_id
            or self.revision.former_protocols.filter(protocol=protocol).exists()
        )

    @property
    def invalidated_since(self) -> int:
        """How many evaluations in any track of this snapshot, if it is a past one, are invalid now."""
        return self.count_invalidated_since(self.rows) if self.at else 0

    def count_invalidated_since(self, rows: Sequence[Row]) -> int:
        """Count those of this snapshot's rows whose evaluation has been invalidated since its time."""
        if self.at is None:
            return 0
        evaluation_ids = [row.entry.scored.evaluation for row in rows if row.entry.scored]
        return EvaluationInvalidation.objects.filter(node__in=evaluation_ids, until=None).count()

    @cached_property
    def board_context(self) -> BoardContext:
        return load_board_context(self.revision, self.protocol, self.at)

    @cached_property
    def tracks(self) -> list[Track]:
        return list(Track.objects.filter(benchmark=self.revision.benchmark_id))

    @cached_property
    def ranked_entries(self) -> RankedEntries:
        tracks = [track.name for track in self.tracks]
        return ranked_entries(self.revision, self.protocol, self.at, self.board_context, tracks, self.access)

    @property
    def entries(self) -> Sequence[Entry]:
        """The entries of the published submissions."""
        return self.ranked_entries.entries

    @property
    def rankings(self) -> dict[str, Ranking]:
        """The ranking of each track, by its name."""
        return self.ranked_entries.rankings

    @property
    def rows(self) -> list[Row]:
        """The rows of every track, in score order."""
        return self.ranked_entries.rows

    @property
    def has_verdicts(self) -> bool:
        """Whether answers are right or wrong, so that counts of correct items mean something."""
        return self.board_context.gives_verdicts or self.ranked_entries.any_score_has_verdicts

    @property
    def ranks_by_group(self) -> bool:
        return self.board_context.ranking_metric.per_group

    @property
    def points_per_unit(self) -> float | None:
        """The points that one item is worth, or one group if the metric counts groups.

        It is None for a metric that is not a mean, such as macro-F1, where items have no fixed worth.
        """
        if not self.board_context.ranks_by_mean:
            return None
        unit_count = self.ranked_entries.units.count if self.ranks_by_group else self.revision.n
        return 100 / unit_count

    def tested_ranking(self, track: Track) -> Ranking:
        """Return a track's ranking, with each row tested against the leader if the viewer may see gold."""
        if self.access.sees_gold:
            return self.ranked_entries.tested_ranking(track.name)
        return self.rankings[track.name]

    @cached_property
    def baselines(self) -> list[dict[str, Any]]:
        """The scores of the trivial baselines. They reveal what gold is like, so they are hidden with it."""
        runs = self.revision.gold_runs.filter(protocol=self.protocol, job__state=Job.State.DONE)
        first_run = self.access.details(only_valid(runs, self.at).order_by("id")[:1])
        return first_run[0].baselines if first_run else []

    def lead(self, track: Track) -> Lead | None:
        return lead_of(self.tested_ranking(track), self.baselines, is_tested=self.access.sees_gold)

    def higher_elsewhere(self, row: Row) -> HigherRows | None:
        """Count the comparable rows of other tracks that are above a row, or return None if none is."""
        above = takewhile(
            lambda other: other.published_key < row.published_key, self.ranked_entries.comparable
        )
        outside = [other for other in above if other.entry.track not in (row.entry.track, None)]
        if not outside:
            return None
        scores = [other for other in outside if not other.entry.is_claim]
        return HigherRows(len(scores), sum(bool(other.flags) for other in scores), len(outside) - len(scores))

    def row_on_board(self, row: Row) -> Row | None:
        """Return a submission's row on its track's board, or None if the board does not show it."""
        if not row.entry.track:
            return None
        return _row_of_entry(self.rankings[row.entry.track], row.entry)

    def row_if_published(self, row: Row) -> Row | None:
        """Return the row that a private or withdrawn submission would get if it were published now."""
        if row.entry.track is None:
            return None
        published = replace(row.entry, published_at=timezone.now(), withdrawn=False)
        others = [entry for entry in self.entries if entry.submission != published.submission]
        ranking = rank([*others, published], self.board_context, row.entry.track)
        return _row_of_entry(ranking, published)

    def row_of(self, submission: Submission, evaluation: Evaluation | None = None) -> Row:
        """Return any submission's row, with no rank, by its newest valid evaluation or by the given one."""
        # What a submission declared while it was private stays private, even once it has been published.
        readable = submissions_visible_to(self.viewer, self.at) if self.at else Submission.objects.all()
        entries = entries_of(
            readable.filter(pk=submission.pk), self.revision, self.protocol, self.at, self.access
        )
        if not entries:
            raise NotFound(f"Submission {submission.pk} was not on {self.revision} at that time.")
        entry = entries[0]
        if evaluation:
            scored = scores_of(Evaluation.objects.filter(pk=evaluation.pk))[evaluation.pk]
            scored = replace(scored, invalid=str(invalidation_of(evaluation, self.at) or ""))
            entry = replace(entry, scored=scored, pending=False)
        return describe(entry, self.board_context)


def _row_of_entry(ranking: Ranking, entry: Entry) -> Row | None:
    """Return an entry's row, or None if its system has no row or is shown by another submission."""
    row = ranking.row_of(entry.system, entry.owner)
    return row if row and row.entry.submission == entry.submission else None


def current_snapshot(revision: Revision, viewer: Viewer = ANONYMOUS) -> Snapshot:
    """Return the snapshot of a revision now, under its current protocol."""
    return Snapshot(revision, revision.protocol, viewer=viewer)


def snapshot_for_submission(submission: Submission) -> Snapshot:
    """Return the current snapshot of the revision that a submission was made for, or else of the newest."""
    return current_snapshot(submission.revision or find_revision(submission.benchmark, None))


def find_snapshot(viewer: Viewer, benchmark: Benchmark, params: SnapshotParams) -> Snapshot:
    """Return the snapshot that a query string selects."""
    label = params.revision
    if not label and params.at:
        # A link to a past time must not move on to a revision or a protocol that came since.
        label = newest_label(benchmark.pk, params.at)
    revision = find_revision(benchmark, label)
    if params.protocol:
        protocol = find_protocol(revision, params.protocol)
    else:
        protocol = protocol_at(revision, params.at)
    return Snapshot(revision, protocol, params.at, viewer)


def protocol_at(revision: Revision, at: datetime | None) -> StoredProtocol:
    """Return the protocol that a revision had at a time, or with no time, its current one."""
    former = revision.former_protocols.filter(until__gt=at).first() if at else None
    return former.protocol if former else revision.protocol


def find_protocol(revision: Revision, prefix: str) -> StoredProtocol:
    """Return the one protocol of a revision whose hash starts with a prefix, or raise `NotFound`."""
    runs = revision.gold_runs.filter(protocol__hash__startswith=prefix).select_related("protocol")
    matches = {run.protocol for run in runs}
    if len(matches) != 1:
        raise NotFound(
            f"{revision} has no protocol {quoted(prefix, 70)}. Its current one is {revision.protocol_id}."
        )
    return matches.pop()
