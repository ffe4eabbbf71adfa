"""What a board says first: who leads, whether that could be luck, and what stands higher with no rank."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from apps.boards.rules.ranking import Ranking, Row


class LuckVerdict(NamedTuple):
    """Whether a lead could be luck, as a few words and as a sentence."""

    answer: str
    explanation: str
    is_clear_lead: bool = False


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

    # A board tests only its first row against the others.
    subject = "Its lead" if leaders == 1 else "The first one's lead"
    everyone = {1: "the other system", 2: "both of the others"}.get(behind, f"all {behind:,} others")
    if not within_luck:
        explanation = f"{subject} over {everyone} is more than luck would explain."
    elif within_luck == behind:
        explanation = f"{subject} over {everyone} could be luck."
    else:
        explanation = f"{subject} over {within_luck:,} of the other {behind:,} could be luck."
    if leaders > 1:
        return LuckVerdict("A tie", f"{leaders:,} systems share first place. {explanation}")
    return LuckVerdict("Could be luck" if within_luck else "A clear lead", explanation, not within_luck)


@dataclass(frozen=True)
class Lead:
    leaders: Sequence[Row]
    """The rows in first place. There is at least one."""
    ranked_count: int
    luck: LuckVerdict
    best_unranked: Row | None
    """The best row with no rank, if its number is better than the leader's."""

    @property
    def first(self) -> Row:
        return self.leaders[0]

    def unbeaten_baseline(self, baselines: Sequence[Mapping[str, Any]]) -> Mapping[str, Any] | None:
        """Return the best of the trivial ways to answer, if it does at least as well as the leader."""
        metric = self.first.board_context.ranking_metric

        def key(baseline: Mapping[str, Any]) -> float:
            return metric.scale.without_noise(metric.sort_key(baseline["score"]))

        leader_key = metric.scale.without_noise(self.first.sort_key)
        return min((baseline for baseline in baselines if key(baseline) <= leader_key), key=key, default=None)


def lead_of(ranking: Ranking, *, is_tested: bool) -> Lead | None:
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
    higher = (
        row
        for row in ranking.unranked
        if row.score is not None and row.metric == first.metric and row.published_key < first.published_key
    )
    return Lead(leaders, len(ranking.ranked), luck, min(higher, key=lambda row: row.sort_key, default=None))
