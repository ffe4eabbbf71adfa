"""Two-sided tests of whether two systems differ on the same items, when each item scores from 0 to 1."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paribus.statistics.units import Units

SIGNIFICANCE_LEVEL = 0.05
# Up to this many units that differ, every choice of their signs is counted.
_MAX_ENUMERATED = 16
# Counting in integers takes time by the square of the changes. Floats are right to about nine digits.
_MAX_CHANGES_IN_INTEGERS = 5000


@lru_cache(maxsize=4096)
def mcnemar(gained: int, lost: int) -> float:
    """Return McNemar's exact p value: how often a fair coin would split the changes this unevenly."""
    changed = gained + lost
    if changed > _MAX_CHANGES_IN_INTEGERS:
        return min(1.0, 2 * _binomial_tail(min(gained, lost), changed))
    combinations = 1
    tail = 0
    for count in range(min(gained, lost) + 1):
        tail += combinations
        combinations = combinations * (changed - count) // (count + 1)
    return min(1.0, 2 * tail / (1 << changed))


def _binomial_tail(heads: int, tosses: int) -> float:
    """Return the chance of at most so many heads, which is no more than half the tosses."""
    log_combinations = math.lgamma(tosses + 1) - math.lgamma(heads + 1) - math.lgamma(tosses - heads + 1)
    # Each term is taken relative to the largest, which is the chance of exactly so many.
    counts = np.arange(heads, 0, -1)
    relative_sum = 1 + np.cumprod(counts / (tosses - counts + 1)).sum()
    return math.exp(log_combinations - tosses * math.log(2) + math.log(relative_sum))


def sign_flip_test(differences: ArrayLike, units: Units) -> float:
    """Return how often flipping each unit's difference at random gives a total that is at least as large.

    On single items that are right or wrong, this is McNemar's test.
    """
    totals = np.bincount(
        np.asarray(units.of_item, dtype=np.intp), np.asarray(differences, dtype=float)
    ).round(9)
    totals = totals[totals != 0]
    sizes = np.abs(totals)
    if len(np.unique(sizes)) <= 1:
        return mcnemar(int((totals > 0).sum()), int((totals < 0).sum()))
    if (sizes == sizes.round()).all():
        return _whole_number_test(sizes.astype(np.intp), int(sizes[totals > 0].sum()))
    if len(sizes) <= _MAX_ENUMERATED:
        sums = np.zeros(1)
        for size in sizes:
            sums = np.concatenate([sums + size, sums - size])
        return float(np.mean(np.abs(sums) >= abs(totals.sum()) - 1e-9))
    # Partial credit on many items has too many sums to count, so a normal approximation is used.
    return math.erfc(abs(totals.sum()) / math.sqrt(2 * (totals**2).sum()))


def _whole_number_test(sizes: NDArray[np.intp], positive_sum: int) -> float:
    """Work out the chance of each sum in the smaller tail, adding one unit at a time."""
    chances = np.zeros(min(positive_sum, sizes.sum() - positive_sum) + 1)
    chances[0] = 1
    for size in sizes:
        chances[size:] += chances[:-size].copy()
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))


def holm(p_values: Sequence[float]) -> list[float]:
    """Return p values with Holm's correction, which bounds the chance of any false difference among them."""
    corrected = [1.0] * len(p_values)
    highest = 0.0
    for smaller_count, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - smaller_count) * p_values[index])
        corrected[index] = min(1.0, highest)
    return corrected
