"""Turns entries into the rows of one board: one row for each system, ranked or not, in order."""

import datetime
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from apps.boards.rules.entries import BoardContext, Entry, EntryScore
from apps.boards.rules.standing import Flag, Standing, flags, reason, standing, standing_label
from paribus.errors import counted
from paribus.metrics.base import Scale
from paribus.metrics.summary import Summary
from paribus.statistics.paired import SIGNIFICANCE_LEVEL, holm

_UNRANKED_ORDER = (
    Standing.SELF_REPORTED,
    Standing.BLOCKED,
    Standing.OTHER_REVISION,
    Standing.EXCLUDED,
    Standing.UNKNOWN_REVISION,
)


@dataclass(frozen=True)
class Row:
    """An entry with its standing and score and, once it is on a board, its rank."""

    entry: Entry
    standing: Standing
    reason: str
    flags: Sequence[Flag]
    score: float | None
    metric: str
    summary: Summary | None
    """The summary that `score` was taken from. A claim has none."""
    interval: tuple[float, float] | None
    board_context: BoardContext = field(compare=False)
    """The revision and protocol that it is seen from."""
    attempts: int = 1
    rank: int | None = None
    would_place: int | None = None
    """The rank that a claim would have among the ranked rows and the other claims."""
    would_place_of: int | None = None
    p_against_leader: float | None = None
    """The p value of the test against the leader, corrected for the number of tests on the board."""

    @property
    def revision(self) -> str:
        return self.board_context.revision

    @property
    def standing_label(self) -> str:
        return standing_label(self.entry, self.board_context)

    @property
    def scale(self) -> Scale:
        return self.board_context.scale(self.metric)

    @property
    def sort_key(self) -> float:
        """A key that sorts the best score first, whether higher or lower is better."""
        return self.board_context.sort_key(self.score, self.metric)

    @property
    def published_key(self) -> float:
        """`sort_key` as pages round it, which is how claims are published and so how they are compared."""
        return self.scale.round(self.sort_key)

    @property
    def score_text(self) -> str:
        return "n/a" if self.score is None else self.scale.format(self.score)

    @property
    def level_with_leader(self) -> bool:
        """Whether the leader's lead over this row is not statistically significant."""
        return self.p_against_leader is not None and self.p_against_leader >= SIGNIFICANCE_LEVEL

    @property
    def flagged_name(self) -> str:
        """The system's name with its flags, for a place that has room for only one line of text."""
        names = ", ".join(flag.name for flag in self.flags)
        return f"{self.entry.name} [{names}]" if names else self.entry.name

    @property
    def counts_in_item_statistics(self) -> bool:
        """Whether this row counts towards the solve rates of items.

        Copies do not: a copy of gold would solve every item, and a copy of an upload would agree with it.
        Nor does a removed entry, whose answers are gone.
        """
        if self.entry.removed:
            return False
        return self.standing.ranked and not (self.entry.matches_gold or self.entry.duplicate_of)


@dataclass(frozen=True)
class Ranking:
    """The rows of one board, in the order in which they are listed."""

    ranked: Sequence[Row]
    unranked: Sequence[Row]

    @cached_property
    def rows(self) -> list[Row]:
        return [*self.ranked, *self.unranked]

    @cached_property
    def rows_level_with_leader(self) -> list[Row]:
        return [row for row in self.ranked if row.level_with_leader]

    @cached_property
    def metrics(self) -> set[str]:
        """The names of the metrics that at least one row has."""
        return {name for row in self.rows if row.summary for name in row.summary.metrics}

    def row_of(self, system: str, owner: str) -> Row | None:
        return self._rows_by_system.get((system, owner))

    @cached_property
    def _rows_by_system(self) -> dict[tuple[str, str], Row]:
        return {(row.entry.system, row.entry.owner): row for row in self.rows}


@dataclass(frozen=True)
class HigherRows:
    """How many rows are above some score. Claims are counted apart, because they cannot be checked."""

    scores: int
    flagged: int
    """How many of the scores carry a flag."""
    claims: int

    @property
    def total(self) -> int:
        return self.scores + self.claims

    def __str__(self) -> str:
        parts = []
        if self.scores:
            flagged = f" ({self.flagged:,} flagged)" if self.flagged else ""
            parts.append(counted(self.scores, "score") + flagged)
        if self.claims:
            parts.append(counted(self.claims, "unchecked claim"))
        return " and ".join(parts)


def describe(entry: Entry, board_context: BoardContext) -> Row:
    """Return an entry's row, with its standing and score but no rank."""
    summary = None
    if entry.scored:
        summary = entry.scored.unchanged if entry.changed_prompts else entry.scored.summary
    if entry.is_claim:
        metric = entry.claimed_metric
        score = entry.claimed_score
    else:
        metric = board_context.primary_metric
        score = summary.metrics.get(metric) if summary else None
    return Row(
        entry=entry,
        standing=standing(entry, board_context),
        reason=reason(entry, board_context),
        flags=flags(entry, board_context),
        score=score,
        metric=metric,
        summary=summary,
        interval=summary.intervals.get(metric) if summary else None,
        board_context=board_context,
    )


def rank(entries: Iterable[Entry], board_context: BoardContext, track: str) -> Ranking:
    """Return one track's board, with a row for each system that has a public entry in the track."""
    by_system: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.published and entry.track in (track, None):
            by_system[entry.owner, entry.system].append(entry)
    system_rows = (_row_of_system(system_entries, board_context) for system_entries in by_system.values())
    rows = sorted(filter(None, system_rows), key=by_score)

    ranked = _with_ranks([row for row in rows if row.standing.ranked])
    unranked = _with_claim_places([row for row in rows if not row.standing.ranked], ranked, board_context)
    return Ranking(ranked, sorted(unranked, key=lambda row: _unranked_group(row, board_context)))


def _with_ranks(sorted_rows: Sequence[Row]) -> list[Row]:
    """Give each row its rank. Equal scores share one, as in 1, 1, 3."""
    ranked: list[Row] = []
    for position, row in enumerate(sorted_rows, start=1):
        is_tied = bool(ranked) and _tie_key(ranked[-1]) == _tie_key(row)
        ranked.append(replace(row, rank=ranked[-1].rank if is_tied else position))
    return ranked


def _with_claim_places(
    unranked: Sequence[Row], ranked: Sequence[Row], board_context: BoardContext
) -> list[Row]:
    """Give each comparable claim the place that it would have among the ranked rows and the other claims."""
    claims = [row for row in unranked if _is_comparable_claim(row, board_context)]
    keys = sorted(row.published_key for row in (*ranked, *claims))
    rows = []
    for row in unranked:
        if _is_comparable_claim(row, board_context):
            place = 1 + bisect_left(keys, row.published_key)
            rows.append(replace(row, would_place=place, would_place_of=len(keys)))
        else:
            rows.append(row)
    return rows


def by_score(row: Row) -> tuple[object, ...]:
    """Return a key that sorts the best score first and, among equal scores, the earliest upload."""
    return _tie_key(row), row.entry.uploaded_at, row.entry.submission


def by_date(row: Row) -> datetime.date:
    """Return a key that sorts by date. An unknown date comes first, so it never passes for the newest."""
    return row.entry.day or datetime.date.min


def with_leader_tests(ranking: Ranking, p_value: Callable[[EntryScore, EntryScore], float]) -> Ranking:
    """Test the first row against each other ranked row, and correct for the number of tests."""
    if len(ranking.ranked) < 2:
        return ranking
    leader, *others = (row.entry.scored for row in ranking.ranked if row.entry.scored)
    corrected = [None, *holm([p_value(leader, other) for other in others])]
    tested = [replace(row, p_against_leader=p) for row, p in zip(ranking.ranked, corrected, strict=True)]
    return replace(ranking, ranked=tested)


def _tie_key(row: Row) -> float:
    return row.scale.without_noise(row.sort_key)


def _unranked_group(row: Row, board_context: BoardContext) -> tuple[object, ...]:
    """Return a key that groups unranked rows by standing, revision and metric.

    Scores are comparable only within such a group, so only there do the rows stay in score order.
    """
    order = _UNRANKED_ORDER.index(row.standing)
    return (
        order,
        row.entry.made_for or "",
        row.entry.is_claim,
        row.metric != board_context.primary_metric,
        row.metric,
    )


def _row_of_system(entries: Sequence[Entry], board_context: BoardContext) -> Row | None:
    """Return the one row that a system gets on a board, or None if all its entries are withdrawn."""
    active = [entry for entry in entries if not entry.withdrawn]
    if not active:
        return None
    chosen = _entry_to_show(active, board_context)
    # Withdrawn attempts count too, or a system could hide how many it took.
    attempts = sum(_counts_as_attempt(entry, chosen, board_context) for entry in entries)
    return replace(describe(chosen, board_context), attempts=max(1, attempts))


def _entry_to_show(entries: Sequence[Entry], board_context: BoardContext) -> Entry:
    """Choose the newest of a system's entries, among those that are most relevant to this board."""
    candidates = [entry for entry in entries if standing(entry, board_context).ranked]
    if not candidates:
        candidates = [entry for entry in entries if entry.made_for == board_context.revision and entry.track]
    if not candidates:
        candidates = [entry for entry in entries if entry.scored]

    def preference(entry: Entry) -> tuple[object, ...]:
        is_in_primary_metric = not entry.is_claim or entry.claimed_metric == board_context.primary_metric
        return is_in_primary_metric, entry.published_at, entry.submission

    return max(candidates or entries, key=preference)


def _counts_as_attempt(entry: Entry, chosen: Entry, board_context: BoardContext) -> bool:
    """Return whether an entry was an attempt at the same result as the entry that its system's row shows."""
    if not entry.is_attempt or entry.is_claim != chosen.is_claim:
        return False
    if entry.is_claim and entry.claimed_metric != chosen.claimed_metric:
        return False
    return entry.made_for == chosen.made_for or standing(entry, board_context).ranked


def _is_comparable_claim(row: Row, board_context: BoardContext) -> bool:
    comparable = row.entry.track is not None and row.metric == board_context.primary_metric
    return row.standing is Standing.SELF_REPORTED and comparable
