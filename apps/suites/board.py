"""The board of a suite, from which its page, its API reply and its exports are all drawn."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import combinations

from apps.accounts.access import Viewer
from apps.benchmarks.models import Benchmark, Track
from apps.boards.queries.snapshots import Snapshot, protocol_at
from apps.boards.rules.lead import LuckVerdict, luck_verdict, unbeaten_baseline
from apps.suites.compatibility import common_tracks, metric_conflict
from apps.suites.models import SuitePart, SuiteRevision
from apps.suites.rules import PartRankings, SuiteRow, by_completeness, ranked_rows, suite_rows
from apps.suites.uncertainty import MeasuredPart, uncertainty_cache
from apps.web.errors import NotFound
from paribus.errors import quoted, quoted_list
from paribus.metrics.base import Metric, Scale
from paribus.metrics.registry import ranking_metric


@dataclass(frozen=True)
class PartBoard:
    """One part of a suite, under the protocol that it has at the board's time."""

    stored: SuitePart
    snapshot: Snapshot
    share: float
    """Its weight, as a percentage of all the weights."""

    @property
    def benchmark(self) -> Benchmark:
        return self.snapshot.revision.benchmark

    @property
    def slug(self) -> str:
        return self.benchmark.slug

    @property
    def weight(self) -> float:
        return self.stored.weight

    @property
    def metric(self) -> Metric:
        return self.snapshot.board_context.ranking_metric

    @cached_property
    def tracks(self) -> dict[str, Track]:
        return {track.name: track for track in self.snapshot.tracks}


@dataclass(frozen=True)
class SuiteBoard:
    """One revision and track of a suite, as a viewer sees it now or at the time `at`."""

    revision: SuiteRevision
    parts: Sequence[PartBoard]
    tracks: Sequence[str]
    track: str | None
    """It is None if the parts no longer have a track in common."""
    at: datetime | None

    @property
    def metric(self) -> Metric:
        """The first part's ranking metric. Unless there is an obstacle, all have its direction and scale."""
        return self.parts[0].metric

    @property
    def scale(self) -> Scale:
        return self.metric.scale

    @cached_property
    def has_one_metric(self) -> bool:
        return len({part.metric.name for part in self.parts}) == 1

    @property
    def metric_name(self) -> str:
        return self.metric.name if self.has_one_metric else "mean"

    @cached_property
    def is_weighted(self) -> bool:
        return len({part.weight for part in self.parts}) > 1

    @property
    def heading(self) -> str:
        mean = "Weighted mean" if self.is_weighted else "Mean"
        return f"{mean} {self.metric.heading if self.has_one_metric else 'score'}"

    @property
    def track_description(self) -> str:
        """The parts' description of the track, if they agree on one."""
        descriptions = {part.tracks[self.track].description for part in self.parts if self.track}
        return descriptions.pop() if len(descriptions) == 1 else ""

    @cached_property
    def obstacles(self) -> list[str]:
        """What has changed in the parts since the suite was added, and keeps it from ranking anyone."""
        obstacles = [
            f"{part.slug} {part.snapshot.revision} does not count. {part.snapshot.invalidation}"
            for part in self.parts
            if part.snapshot.invalidation
        ]
        if conflict := metric_conflict({part.slug: part.metric for part in self.parts}):
            obstacles.append(conflict)
        if self.track is None:
            obstacles.append("The parts no longer have a track in common.")
        return obstacles

    @cached_property
    def cautions(self) -> list[str]:
        """What a reader should know before trusting the mean or its interval."""
        return [
            *self._changed_metrics(),
            *self._differing_rules(),
            *self._shared_items(),
            *self._unbeaten_baselines(),
        ]

    def _changed_metrics(self) -> list[str]:
        sentences = []
        for part in self.parts:
            first_metric = ranking_metric(part.stored.first_protocol.rules)
            if first_metric.name != part.metric.name:
                sentences.append(
                    f"{part.slug} ranks by {part.metric.heading} here. "
                    f"When the suite was added, it ranked by {first_metric.heading}."
                )
        return sentences

    def _unbeaten_baselines(self) -> list[str]:
        sentences = []
        for part in self.parts:
            ranked = part.snapshot.rankings[self.track].ranked if self.track else []
            if ranked and (baseline := unbeaten_baseline(ranked[0], part.snapshot.baselines)):
                sentences.append(
                    f"On {part.slug}, no system does better than the trivial baseline “{baseline['name']}”."
                )
        return sentences

    def _differing_rules(self) -> list[str]:
        rules = [part.tracks[self.track].requires for part in self.parts if self.track]
        if all(rule == rules[0] for rule in rules):
            return []
        return [f"The track {self.track} does not have the same rule in every part."]

    def _shared_items(self) -> list[str]:
        for first, second in combinations(self.parts, 2):
            if _are_one_test(first, second):
                sentence = (
                    f"{first.slug} and {second.slug} are forms of one test, but are resampled as if they "
                    "were independent, so the intervals may be too narrow."
                )
                return [sentence]
        return []

    @property
    def is_tested(self) -> bool:
        """Whether rows are tested against the leader, which they are only if the viewer sees all the gold."""
        return all(part.snapshot.access.sees_gold for part in self.parts)

    @cached_property
    def _unscored_rows(self) -> list[SuiteRow]:
        if self.track is None:
            return []
        parts = [PartRankings(part.slug, part.snapshot.rankings) for part in self.parts]
        return suite_rows(parts, self.track)

    @cached_property
    def ranked_without_figures(self) -> list[SuiteRow]:
        """The ranked rows with no intervals or tests, which are slow to work out for the first time."""
        if self.obstacles:
            return []
        return ranked_rows(self._unscored_rows, [part.weight for part in self.parts], self.metric)

    @cached_property
    def ranked(self) -> list[SuiteRow]:
        parts = [
            MeasuredPart(part.metric, part.snapshot.ranked_entries.units, part.weight) for part in self.parts
        ]
        # Past boards have a cache of their own, so that reading one does not slow the present one.
        cache = uncertainty_cache(self.revision.pk, self.revision.added_at, self.track, self.at is None)
        return cache.with_figures(self.ranked_without_figures, parts, tested=self.is_tested)

    @cached_property
    def unranked(self) -> list[SuiteRow]:
        rows = [row for row in self._unscored_rows if row.lacking or self.obstacles]
        return sorted(rows, key=by_completeness)

    @cached_property
    def rows_level_with_leader(self) -> list[SuiteRow]:
        return [row for row in self.ranked if row.level_with_leader]

    @cached_property
    def leaders(self) -> list[SuiteRow]:
        return [row for row in self.ranked if row.rank == 1]

    @property
    def luck(self) -> LuckVerdict:
        """Whether the lead could be luck. There must be a leader."""
        return luck_verdict(
            leaders=len(self.leaders),
            behind=len(self.ranked) - len(self.leaders),
            within_luck=sum(row.rank != 1 for row in self.rows_level_with_leader),
            is_tested=self.is_tested,
        )

    @cached_property
    def instant(self) -> datetime:
        """The time to put in a permanent link, so that it shows these same rows."""
        return max(part.snapshot.instant for part in self.parts)

    @cached_property
    def invalidated_since(self) -> int:
        """How many evaluations on this board, if it is a past one, are invalid now."""
        return sum(
            part.snapshot.count_invalidated_since(part.snapshot.rankings[self.track].rows)
            for part in self.parts
            if self.track
        )


def _are_one_test(first: PartBoard, second: PartBoard) -> bool:
    if first.snapshot.revision.fingerprint == second.snapshot.revision.fingerprint:
        return True
    return bool({first.slug, first.benchmark.variant_of} & {second.slug, second.benchmark.variant_of} - {""})


def board_of(
    viewer: Viewer, revision: SuiteRevision, track: str | None = None, at: datetime | None = None
) -> SuiteBoard:
    """Return the board of one track. With no track, it is the first that all the parts have."""
    stored_parts = revision.parts.select_related(
        "revision__benchmark", "revision__protocol", "first_protocol"
    )
    total_weight = math.fsum(part.weight for part in stored_parts)
    parts = [
        PartBoard(
            stored=part,
            snapshot=Snapshot(part.revision, protocol_at(part.revision, at), at, viewer),
            share=100 * part.weight / total_weight,
        )
        for part in stored_parts
    ]
    tracks = common_tracks([list(part.tracks) for part in parts])
    if track and track not in tracks:
        lacking = next(part.slug for part in parts if track not in part.tracks)
        raise NotFound(
            f"{revision.suite.slug} has no track {quoted(track)}, because its part {lacking} has none. "
            f"The parts have {quoted_list(tracks, 10) or 'no track'} in common."
        )
    return SuiteBoard(revision, parts, tracks, track or next(iter(tracks), None), at)
