"""What a board says first: who leads, whether that could be luck, and what stands higher with no rank."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from apps.boards.rules.ranking import Ranking, Row


class LuckVerdict(NamedTuple):
    """Whether a lead could be luck, as a few words and as a sentence."""

    answer: str
    explanation: str


def luck_verdict(*, leaders: int, behind: int, within_luck: int, is_tested: bool) -> LuckVerdict:
    """Judge a lead by how many rows are first, are behind, and are behind by what could be luck."""
    if leaders == 1 and not behind:
        return LuckVerdict("No rival yet", "It is the only ranked system here, so it has no lead to test.")
    if not is_tested:
        explanation = (
            "The right answers are hidden, and a test could give them away. "
            "Where two intervals overlap, the order could be luck."
        )
        return LuckVerdict("A tie" if leaders > 1 else "Not tested", explanation)
    if not behind:
        return LuckVerdict("A tie", "Every ranked system has the same score.")

    if leaders > 1:
        # A board tests only its first row against the others.
        rest = "the system behind them" if behind == 1 else f"the {behind:,} systems behind them"
        if 0 < within_luck < behind:
            rest = f"{within_luck:,} of {rest}"
        outcome = "could be luck" if within_luck else "is more than luck would explain"
        return LuckVerdict("A tie", f"{leaders:,} systems share first place. The gap to {rest} {outcome}.")
    rivals = {1: "the other system", 2: "both of the others"}.get(behind, f"all {behind:,} others")
    if not within_luck:
        return LuckVerdict("A clear lead", f"Its lead over {rivals} is more than luck would explain.")
    if within_luck < behind:
        rivals = f"{within_luck:,} of the other {behind:,}"
    return LuckVerdict("Could be luck", f"Its lead over {rivals} could be luck.")


@dataclass(frozen=True)
class Lead:
    leaders: Sequence[Row]
    """The rows in first place. There is at least one."""
    ranked_count: int
    luck: LuckVerdict
    higher_unranked: Sequence[Row]
    """The unranked rows whose number is better than the leader's, best first."""
    unbeaten_baseline: Mapping[str, Any] | None

    @property
    def first(self) -> Row:
        return self.leaders[0]


def unbeaten_baseline(leader: Row, baselines: Sequence[Mapping[str, Any]]) -> Mapping[str, Any] | None:
    """Return the best of the trivial ways to answer, if it does at least as well as a board's leader."""
    metric = leader.board_context.ranking_metric

    def key(baseline: Mapping[str, Any]) -> float:
        return metric.scale.without_noise(metric.sort_key(baseline["score"]))

    leader_key = metric.scale.without_noise(leader.sort_key)
    return min((baseline for baseline in baselines if key(baseline) <= leader_key), key=key, default=None)


def lead_of(ranking: Ranking, baselines: Sequence[Mapping[str, Any]], *, is_tested: bool) -> Lead | None:
    """Return the lead on a board, or None if nothing is ranked. `is_tested` is false under hidden gold."""
    leaders = [row for row in ranking.ranked if row.rank == 1]
    if not leaders:
        return None
    first = leaders[0]
    luck = luck_verdict(
        leaders=len(leaders),
        behind=len(ranking.ranked) - len(leaders),
        within_luck=sum(row.rank != 1 for row in ranking.rows_level_with_leader),
        is_tested=is_tested,
    )
    # A score on only the items that two revisions share may be on very few, so it is left out.
    on_all_items = (row for row in ranking.unranked if row.entry.is_claim or not row.entry.changed_prompts)
    higher = [
        row for row in on_all_items if row.metric == first.metric and row.published_key < first.published_key
    ]
    return Lead(
        leaders,
        len(ranking.ranked),
        luck,
        sorted(higher, key=lambda row: row.sort_key),
        unbeaten_baseline(first, baselines),
    )
