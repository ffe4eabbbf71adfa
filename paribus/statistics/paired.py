"""Two-sided tests of whether two systems differ on the same items."""

import math
from collections.abc import Hashable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

LEVEL = 0.05
_MOST_ENUMERATED = 16


@lru_cache(maxsize=4096)
def mcnemar(gained: int, lost: int) -> float:
    """The exact test: how often a fair coin would split the items that changed at least this unevenly."""
    changed, ways, tail = gained + lost, 1, 0
    for count in range(min(gained, lost) + 1):
        tail += ways
        ways = ways * (changed - count) // (count + 1)
    return min(1.0, 2 * tail / (1 << changed))


class PairedTest:
    """Flips the sign of each group's difference. On single items, right or wrong, that is McNemar's."""

    def __init__(self, groups: Sequence[Hashable]) -> None:
        numbers: dict[Hashable, int] = {}
        self._groups = np.array([numbers.setdefault(group, len(numbers)) for group in groups], dtype=np.intp)

    def p_value(self, first: ArrayLike, second: ArrayLike) -> float:
        totals = np.bincount(self._groups, np.subtract(second, first, dtype=float)).round(9)
        totals = totals[totals != 0]
        sizes = np.abs(totals)
        if len(np.unique(sizes)) <= 1:
            return mcnemar(int((totals > 0).sum()), int((totals < 0).sum()))
        if (sizes == sizes.round()).all():
            return _exact(sizes.astype(np.intp), int(sizes[totals > 0].sum()))
        if len(sizes) <= _MOST_ENUMERATED:
            sums = np.zeros(1)
            for size in sizes:
                sums = np.concatenate([sums + size, sums - size])
            return float(np.mean(np.abs(sums) >= abs(totals.sum()) - 1e-9))
        # Partial credit on many items has too many sums to count, so their normal approximation stands in.
        return math.erfc(abs(totals.sum()) / math.sqrt(2 * (totals**2).sum()))


def _exact(sizes: NDArray[np.intp], positive: int) -> float:
    chances = np.zeros(min(positive, sizes.sum() - positive) + 1)
    chances[0] = 1
    for size in sizes:
        chances[size:] += chances[:-size].copy()
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected so that the chance of any false difference among them all stays within the level."""
    corrected, highest = [1.0] * len(p_values), 0.0
    for done, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - done) * p_values[index])
        corrected[index] = min(1.0, highest)
    return corrected
