"""The rankings of all a snapshot's tracks, and the statistics over them. `ranking_cache` keeps them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from apps.boards.rules.entries import BoardContext, Entry, EntryScore
from apps.boards.rules.item_difficulty import ItemDifficulty
from apps.boards.rules.ranking import Ranking, Row, by_score, rank, with_leader_tests
from apps.boards.rules.standing import Standing, is_stale
from apps.submissions.evaluating.outcomes import ItemOutcomeCounts, item_outcome_counts, outcome_columns
from paribus.metrics.measurement import Measurement
from paribus.statistics.units import Units


@dataclass(frozen=True)
class RankedEntries:
    """The public entries of one snapshot. Each figure is computed when it is first asked for."""

    entries: Sequence[Entry]
    board_context: BoardContext
    tracks: Sequence[str]
    units: Units
    p_values: dict[tuple[int, int], float]
    """The p value of each test made so far, by the ids of its two evaluations, which never change."""
    _tested_rankings: dict[str, Ranking] = field(default_factory=dict)

    @cached_property
    def rankings(self) -> dict[str, Ranking]:
        return {track: rank(self.entries, self.board_context, track) for track in self.tracks}

    def tested_ranking(self, track: str) -> Ranking:
        """Return a track's ranking, with the test of its leader against each other row."""
        if track not in self._tested_rankings:
            measurements: dict[int, Measurement] = {}

            def measure(scored: EntryScore) -> Measurement:
                if scored.evaluation not in measurements:
                    metric = self.board_context.ranking_metric
                    measurement = Measurement.of(metric, scored.statistics, self.units)
                    measurements[scored.evaluation] = measurement.with_resamples(scored.resampled)
                return measurements[scored.evaluation]

            def p_value(leader: EntryScore, other: EntryScore) -> float:
                pair = (leader.evaluation, other.evaluation)
                if pair not in self.p_values:
                    self.p_values[pair] = measure(leader).p_value_against(measure(other))
                return self.p_values[pair]

            self._tested_rankings[track] = with_leader_tests(self.rankings[track], p_value)
        return self._tested_rankings[track]

    @cached_property
    def scores(self) -> dict[int, EntryScore]:
        """The entries' scores, by the evaluation's id."""
        return {entry.scored.evaluation: entry.scored for entry in self.entries if entry.scored}

    @cached_property
    def any_score_has_verdicts(self) -> bool:
        """Whether some entry's answers are right or wrong, which a benchmark's own scorer may say unasked."""
        return any(scored.summary.correct is not None for scored in self.scores.values())

    @cached_property
    def latest_time(self) -> datetime | None:
        """The last time that an entry was published or scored, by the clock of the host that did it."""
        times = [entry.published_at for entry in self.entries]
        times += [scored.scored_at for scored in self.scores.values()]
        return max(filter(None, times), default=None)

    @cached_property
    def oldest_fresh_time(self) -> datetime | None:
        """The time of the oldest score that is not stale, which will be the next to become so."""
        times = (scored.scored_at for scored in self.scores.values())
        return min((time for time in times if time and not is_stale(time, self.board_context)), default=None)

    @cached_property
    def rows(self) -> list[Row]:
        """The rows of every track, in score order. A claim with no track is listed once."""
        rows = {row.entry.submission: row for ranking in self.rankings.values() for row in ranking.rows}
        return sorted(rows.values(), key=by_score)

    @cached_property
    def scored_rows(self) -> list[Row]:
        """The rows that have an evaluation and its answers, with the ranked ones first."""
        rows = (row for row in self.rows if row.entry.scored and not row.entry.removed)
        return sorted(rows, key=lambda row: not row.standing.ranked)

    @cached_property
    def comparable(self) -> list[Row]:
        """The rows whose score, ours or claimed, is on this revision and in its primary metric."""
        on_revision = [
            row for row in self.rows if row.standing.ranked or row.standing is Standing.SELF_REPORTED
        ]
        return [row for row in on_revision if row.metric == self.board_context.primary_metric]

    @cached_property
    def pending(self) -> Counter[str | None]:
        """How many uploads are being scored, by track."""
        return self._by_track(lambda entry: entry.pending and not entry.awaits_labels)

    @cached_property
    def awaiting_labels(self) -> Counter[str | None]:
        """How many uploads wait for a maintainer's labels, by track."""
        return self._by_track(lambda entry: entry.awaits_labels)

    @cached_property
    def rescoring(self) -> Counter[str | None]:
        """How many submissions are being scored again, by track."""
        return self._by_track(lambda entry: entry.rescoring)

    def _by_track(self, matches: Callable[[Entry], bool]) -> Counter[str | None]:
        """Count the entries that match. A withdrawn one is on no board, whatever becomes of it."""
        return Counter(entry.track for entry in self.entries if matches(entry) and not entry.withdrawn)

    @cached_property
    def item_difficulty(self) -> ItemDifficulty:
        """How the ranked systems of every track did on each item."""
        return ItemDifficulty(outcome_columns(self._counted_outcomes, self.board_context.n))

    def outcome_counts_at(self, index: int) -> ItemOutcomeCounts:
        """Return how those systems did on one item, which is numbered in the revision's order."""
        return item_outcome_counts(self._counted_outcomes, index)

    @cached_property
    def _counted_outcomes(self) -> list[bytes]:
        scores = [row.entry.scored for row in self.rows if row.counts_in_item_statistics]
        return [scored.outcomes for scored in scores if scored]

    @cached_property
    def copies(self) -> int:
        """How many ranked rows the item statistics leave out, as copies of gold or of another upload."""
        rows = (row for row in self.rows if row.standing.ranked and not row.entry.removed)
        return sum(not row.counts_in_item_statistics for row in rows)
