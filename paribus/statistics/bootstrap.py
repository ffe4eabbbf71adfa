"""Intervals and paired tests for any metric, by drawing its units again with replacement."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paribus.statistics.intervals import Z_95, Interval
from paribus.statistics.sparse import Vector, are_sparse
from paribus.statistics.units import Units

# With this many, the width of an interval varies by about 2% from one seed to another.
RESAMPLES = 2000
_SEED = 20_260_101

Resampled = NDArray[np.float64]
"""A metric's value on each resample, or NaN where it has none."""


def resample(
    vectors: Sequence[Vector],
    vector_of_item: Sequence[int],
    units: Units,
    value: Callable[[Sequence[float], float], float],
) -> Resampled:
    """Return a metric on each resample, given its function of the summed vectors and the number of items.

    The draws depend on the units alone, so two systems on the same items get the same ones, and are paired.
    """
    # Unlike `Generator`, this class gives the same numbers in every version of NumPy.
    random = np.random.RandomState(_SEED)
    add_up = _weighted_adder(vectors)
    indexes = np.asarray(vector_of_item, dtype=np.intp)
    unit_of_item = np.asarray(units.of_item, dtype=np.intp)
    values = []
    for _ in range(RESAMPLES):
        times_drawn = np.bincount(random.randint(units.count, size=units.count), minlength=units.count)
        weights = np.bincount(indexes, times_drawn[unit_of_item], minlength=len(vectors))
        values.append(value(add_up(weights).tolist(), float(weights.sum())))
    return np.array(values)


def _weighted_adder(vectors: Sequence[Vector]) -> Callable[[NDArray[Any]], NDArray[Any]]:
    """Return a function that adds up the vectors, given a weight for each."""
    if not are_sparse(vectors):
        matrix = np.array(vectors, dtype=float)
        return lambda weights: weights @ matrix
    entries = [(row, *entry) for row, vector in enumerate(vectors) for entry in vector.entries]
    rows, columns, values = map(np.array, zip(*entries, strict=True))
    length = vectors[0].length
    return lambda weights: np.bincount(columns, weights[rows] * values, minlength=length)


def resamples_from_bytes(stored: bytes) -> Resampled:
    return np.frombuffer(stored, "<f8")


def percentile_interval(values: Resampled) -> Interval:
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return float(low), float(high)


def paired_bootstrap(
    difference: float, differences: Resampled, units_that_differ: int
) -> tuple[float, Interval]:
    """Return the two-sided p value and the 95% interval of a difference, given its value on each resample.

    Both come from its standard error. Counting resamples could give no p under 1/2,000, which a board
    that corrects for more than 100 comparisons could never accept.
    """
    standard_error = float(np.nanstd(differences, ddof=1))
    margin = Z_95 * standard_error
    if standard_error:
        p_value = math.erfc(abs(difference) / standard_error / math.sqrt(2))
    else:
        p_value = 0.0 if difference else 1.0
    # However large it is, a difference that rests on few units is no surer than a sign test on them.
    least_p_value = min(1.0, 2.0 ** (1 - units_that_differ))
    return max(p_value, least_p_value), (difference - margin, difference + margin)
