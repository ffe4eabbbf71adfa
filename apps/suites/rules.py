"""Turns the boards of a suite's parts into its rows. A system ranks only if it ranks in every part."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from apps.boards.formatting import dollars, duration
from apps.boards.rules.entries import Entry, EntryScore
from apps.boards.rules.ranking import Ranking, Row
from apps.boards.rules.standing import Flag, Standing
from paribus.metrics.base import Metric
from paribus.statistics.intervals import Interval
from paribus.statistics.paired import SIGNIFICANCE_LEVEL
from paribus.statistics.stratified import weighted_mean


class SuiteStanding(StrEnum):
    """The category of a suite's row. Every value but `incomplete` means what it does on a board."""

    VERIFIED = "verified"
    REGRADED = "regraded"
    INCOMPLETE = "incomplete"
    EXCLUDED = "excluded"

    @property
    def label(self) -> str:
        return "Incomplete" if self is SuiteStanding.INCOMPLETE else Standing(self.value).label


@dataclass(frozen=True)
class PartRankings:
    """One part of a suite, with the ranking of each of its tracks."""

    slug: str
    rankings: Mapping[str, Ranking]


@dataclass(frozen=True)
class PartResult:
    """What one system has on one part, in the suite's track."""

    slug: str
    row: Row | None
    """Its row on the part's board, if it has one."""
    other_tracks: Sequence[str] = ()
    """The part's other tracks in which it ranks."""

    @property
    def counts(self) -> bool:
        return self.row is not None and self.row.standing.ranked

    @property
    def score(self) -> float | None:
        """The score that the suite uses. A claim, or a score on other data, is none."""
        return self.row.score if self.row and self.counts else None

    @property
    def flags(self) -> Sequence[Flag]:
        return self.row.flags if self.row else ()

    @property
    def label(self) -> str:
        """A few words for the standing."""
        if self.row is None:
            return "In another track" if self.other_tracks else "No entry"
        return self.row.standing_label

    @property
    def reason(self) -> str:
        if self.row:
            return self.row.reason
        if self.other_tracks:
            return f"It has no entry in this track, and ranks in {' and '.join(self.other_tracks)}."
        return "It has no entry."


@dataclass(frozen=True)
class SuiteRow:
    """One system's results on all the parts and, if it ranks, its mean score and its rank."""

    parts: Sequence[PartResult]
    score: float | None = None
    rank: int | None = None
    interval: Interval | None = None
    p_against_leader: float | None = None
    """The p value of the test against the leader, corrected for the number of tests on the board."""

    @cached_property
    def part_rows(self) -> list[Row]:
        return [part.row for part in self.parts if part.row]

    @property
    def entry(self) -> Entry:
        """One of its entries, for the facts that belong to the system."""
        return self.part_rows[0].entry

    @property
    def entry_scores(self) -> list[EntryScore]:
        return [row.entry.scored for row in self.part_rows if row.entry.scored]

    @cached_property
    def lacking(self) -> list[PartResult]:
        return [part for part in self.parts if not part.counts]

    @property
    def lacking_by_reason(self) -> dict[str, list[PartResult]]:
        groups: dict[str, list[PartResult]] = {}
        for part in self.lacking:
            groups.setdefault(part.reason, []).append(part)
        return groups

    @property
    def standing(self) -> SuiteStanding:
        standings = {row.standing for row in self.part_rows}
        if Standing.EXCLUDED in standings:
            return SuiteStanding.EXCLUDED
        if self.score is None:
            return SuiteStanding.INCOMPLETE
        return SuiteStanding.REGRADED if Standing.REGRADED in standings else SuiteStanding.VERIFIED

    @property
    def reason(self) -> str:
        if self.lacking:
            return " ".join(f"Not ranked on {part.slug}: {part.reason}" for part in self.lacking)
        if self.score is None:
            return "It ranks in every part, but the parts cannot be averaged."
        return "It ranks in every part."

    @cached_property
    def flags(self) -> list[Flag]:
        """The flags of all its parts. Each is listed once, and its explanation names the parts."""
        explanations: dict[str, list[str]] = {}
        for part in self.parts:
            for flag in part.flags:
                explanations.setdefault(flag.name, []).append(f"On {part.slug}: {flag.explanation}")
        return [Flag(name, " ".join(texts)) for name, texts in explanations.items()]

    @property
    def flagged_name(self) -> str:
        names = ", ".join(flag.name for flag in self.flags)
        return f"{self.entry.name} [{names}]" if names else self.entry.name

    @property
    def attempts(self) -> int:
        """The most attempts that it took on any one part."""
        return max(row.attempts for row in self.part_rows)

    @property
    def tuned(self) -> bool | None:
        """Whether it was declared as tuned on any part. It is None if that is not known."""
        declared = [part.row.entry.tuned if part.row else None for part in self.parts]
        if any(declared):
            return True
        return None if None in declared else False

    @property
    def cost_usd(self) -> float | None:
        return self._total([row.entry.cost_usd for row in self.part_rows])

    @property
    def seconds(self) -> float | None:
        return self._total([row.entry.seconds for row in self.part_rows])

    @property
    def cost_text(self) -> str:
        return "n/a" if self.cost_usd is None else dollars(self.cost_usd)

    @property
    def time_text(self) -> str:
        return "n/a" if self.seconds is None else duration(self.seconds)

    def _total(self, declared: Sequence[float | None]) -> float | None:
        """Add up a declared figure. A total that left out a part would flatter the system, so it has none."""
        if self.lacking or None in declared:
            return None
        return math.fsum(filter(None, declared))

    @property
    def level_with_leader(self) -> bool:
        return self.p_against_leader is not None and self.p_against_leader >= SIGNIFICANCE_LEVEL


def suite_rows(parts: Sequence[PartRankings], track: str) -> list[SuiteRow]:
    """Return a row, with no score yet, for each system that is on the track's board of any part."""
    entries = (row.entry for part in parts for row in part.rankings[track].rows)
    systems = dict.fromkeys((entry.system, entry.owner) for entry in entries)
    return [SuiteRow([_result_on(part, track, system, owner) for part in parts]) for system, owner in systems]


def _result_on(part: PartRankings, track: str, system: str, owner: str) -> PartResult:
    rows = {name: ranking.row_of(system, owner) for name, ranking in part.rankings.items()}
    other_tracks = [name for name, row in rows.items() if name != track and row and row.rank]
    return PartResult(part.slug, rows[track], other_tracks)


def ranked_rows(rows: Sequence[SuiteRow], weights: Sequence[float], metric: Metric) -> list[SuiteRow]:
    """Score and rank the rows that lack no part. Equal scores share a rank, as in 1, 1, 3."""

    def tie_key(row: SuiteRow) -> float:
        assert row.score is not None
        return metric.scale.without_noise(metric.sort_key(row.score))

    def order(row: SuiteRow) -> tuple[object, ...]:
        # Among equal scores, the system that was first to enter every part is listed first.
        completed = max((part.entry.uploaded_at, part.entry.submission) for part in row.part_rows)
        return tie_key(row), completed

    scored = [replace(row, score=_mean_score(row, weights)) for row in rows if not row.lacking]
    ranked: list[SuiteRow] = []
    for position, row in enumerate(sorted(scored, key=order), start=1):
        is_tied = bool(ranked) and tie_key(ranked[-1]) == tie_key(row)
        ranked.append(replace(row, rank=ranked[-1].rank if is_tied else position))
    return ranked


def _mean_score(row: SuiteRow, weights: Sequence[float]) -> float:
    return weighted_mean([part.score for part in row.parts if part.score is not None], weights)


def by_completeness(row: SuiteRow) -> tuple[object, ...]:
    """Return a key that sorts unranked rows. It ignores their scores, which are on different parts."""
    return len(row.lacking), row.entry.name.casefold()
