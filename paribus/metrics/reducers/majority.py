"""maj@k: the answer that most of an item's runs give."""

from collections import Counter
from collections.abc import Sequence

from paribus.benchmark.protocol import Protocol
from paribus.errors import counted
from paribus.metrics.reducers.base import CorrectnessReducer
from paribus.scoring.results import Result
from paribus.statistics.sparse import Vector


class Majority(CorrectnessReducer):
    @property
    def meaning(self) -> str:
        return (
            f"Accuracy when the commonest of {counted(self.k, 'answer')} to an item counts. "
            "A tie shares the credit."
        )

    def incompatibility(self, protocol: Protocol) -> str | None:
        if protocol.kind not in ("text", "choice"):
            return "is only for the kinds text and choice"
        if protocol.runs != self.k:
            return f"takes the vote of all the runs, and runs is {protocol.runs}. Name it maj@{protocol.runs}"
        return None

    def reduce(self, statistics: Sequence[Vector], results: Sequence[Result]) -> Vector:
        """Count a vote for each digest. An answer that is missing or unreadable has none, and no vote."""
        votes = Counter(result.answer_digest for result in results if result.answer_digest)
        most_votes = max(votes.values(), default=0)
        winners = [
            result for result in results if result.answer_digest and votes[result.answer_digest] == most_votes
        ]
        return (sum(result.is_correct for result in winners) / len(winners) if winners else 0.0,)
