"""Which items are hardest, which no system solves, and which most systems get wrong alike."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.submissions.evaluating.outcomes import ItemOutcomeCounts, OutcomeColumns


def is_unsolved(counts: ItemOutcomeCounts | OutcomeColumns) -> Any:
    """Return whether no system solves an item in any run. Given columns, return a column."""
    return (counts.systems > 0) & (counts.solved == 0) & (counts.solved_in_some_runs == 0)


def is_agreed(counts: ItemOutcomeCounts | OutcomeColumns) -> Any:
    """Return whether most systems give the same wrong answer to an item. Given columns, return a column."""
    return (counts.agreeing > 1) & (2 * counts.agreeing > counts.systems)


@dataclass(frozen=True)
class ItemDifficulty:
    """Lists of a revision's items, hardest first. An item is its number in the revision's order."""

    counts: OutcomeColumns

    @cached_property
    def hardest_first(self) -> NDArray[np.intp]:
        return np.lexsort((-self.counts.agreeing, self.counts.solved))

    @cached_property
    def unsolved(self) -> NDArray[np.intp]:
        return self.hardest_first.compress(is_unsolved(self.counts)[self.hardest_first])

    @cached_property
    def agreed(self) -> NDArray[np.intp]:
        return self.hardest_first.compress(is_agreed(self.counts)[self.hardest_first])
