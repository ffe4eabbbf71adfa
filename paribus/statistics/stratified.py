"""The bootstrap of a weighted mean over several benchmarks, each of which is resampled on its own."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paribus.statistics.bootstrap import RESAMPLES, Resampled, percentile_interval
from paribus.statistics.intervals import Interval
from paribus.statistics.units import Units

_SEED = 20_270_101
# How many counts of draws are held at a time, which bounds the memory that a large benchmark takes.
_COUNTS_AT_ONCE = 2_000_000


class PartResamples(NamedTuple):
    """One system's metric on each resample of one benchmark."""

    paired: Resampled
    """Every system has the same units in each of these resamples, as a paired test needs."""
    for_interval: Resampled


class PartEstimate(NamedTuple):
    """One system's metric on one benchmark, with the interval that its board shows and its resamples."""

    value: float
    interval: Interval | None
    resampled: Resampled


class PartDifference(NamedTuple):
    """One system's metric minus another's, on one benchmark and on each of its resamples."""

    value: float
    resampled: Resampled
    unit_count: int


def resample_means(scores_by_system: Sequence[NDArray[np.float64]], units: Units) -> list[PartResamples]:
    """Resample the mean item score of several systems at once. No system's values depend on the others.

    For the interval, a system's units are sorted before they are drawn. The interval then depends only on how
    many units have each score, and so cannot hint at which answers match hidden gold.
    """
    unit_of_item = np.asarray(units.of_item, dtype=np.intp)
    sizes = np.bincount(unit_of_item).astype(float)
    totals = [np.bincount(unit_of_item, scores) for scores in scores_by_system]
    sorted_totals = [system_totals[np.lexsort((system_totals, sizes))] for system_totals in totals]

    sums = _resampled_sums(np.array([sizes, np.sort(sizes), *totals, *sorted_totals]))
    item_counts, sorted_item_counts = sums[:2]
    paired_sums, sorted_sums = np.split(sums[2:], 2)
    return [
        PartResamples(paired=paired / item_counts, for_interval=unpaired / sorted_item_counts)
        for paired, unpaired in zip(paired_sums, sorted_sums, strict=True)
    ]


def _resampled_sums(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return each row's sum on each resample, given rows that have a number for each unit."""
    unit_count = rows.shape[1]
    # Unlike `Generator`, this class gives the same numbers in every version of NumPy.
    random = np.random.RandomState(_SEED)
    batch_size = max(1, _COUNTS_AT_ONCE // unit_count)
    sums = []
    for start in range(0, RESAMPLES, batch_size):
        times_drawn = np.empty((min(batch_size, RESAMPLES - start), unit_count))
        for counts in times_drawn:
            counts[:] = np.bincount(random.randint(unit_count, size=unit_count), minlength=unit_count)
        sums.append(rows @ times_drawn.T)
    return np.hstack(sums)


def weighted_mean(values: Sequence[float], weights: Sequence[float]) -> float:
    products = (value * weight for value, weight in zip(values, weights, strict=True))
    return math.fsum(products) / math.fsum(weights)


def combine_resamples(parts: Sequence[Resampled], weights: Sequence[float]) -> Resampled:
    """Return the weighted mean of the parts on each resample.

    Seeds are fixed, so two parts of one size have the same draws, and would move together if their first
    resamples were combined, then their second, and so on. Each part therefore starts at another resample.
    It starts there for every system, so the systems stay paired.
    """
    step = RESAMPLES // len(parts)
    shifted = [np.roll(values, position * step) for position, values in enumerate(parts)]
    return np.asarray(np.average(shifted, axis=0, weights=weights))


def combined_interval(parts: Sequence[PartEstimate], weights: Sequence[float]) -> Interval | None:
    """Return the 95% interval of the weighted mean, or None if nothing says how it could vary.

    It is the percentile interval of the resamples, widened to that which the parts' own intervals imply.
    Resamples alone would treat 12 right answers out of 12 as a certain 100%.
    """
    low, high = _interval_from_parts(parts, weights)
    values = combine_resamples([part.resampled for part in parts], weights)
    if not np.isnan(values).all():
        resampled_low, resampled_high = percentile_interval(values)
        low = min(low, resampled_low)
        high = max(high, resampled_high)
    return None if math.isclose(low, high) else (low, high)


def _interval_from_parts(parts: Sequence[PartEstimate], weights: Sequence[float]) -> Interval:
    """Add the squares of the parts' weighted margins, separately below and above their values."""
    below = []
    above = []
    for part, weight in zip(parts, weights, strict=True):
        low, high = part.interval or (part.value, part.value)
        below.append(weight * max(0, part.value - low))
        above.append(weight * max(0, high - part.value))
    mean = weighted_mean([part.value for part in parts], weights)
    total_weight = math.fsum(weights)
    return mean - math.hypot(*below) / total_weight, mean + math.hypot(*above) / total_weight


def combined_p_value(
    parts: Sequence[PartDifference], weights: Sequence[float], differing_units: int
) -> float:
    """Return the two-sided p value of the difference between two systems' weighted means.

    As for one benchmark, it comes from the standard error, and is no less than a sign test could give.
    """
    difference = weighted_mean([part.value for part in parts], weights)
    variance = float(np.nanvar(combine_resamples([part.resampled for part in parts], weights), ddof=1))
    # Resamples vary around a part's observed difference, but the test supposes that the true one is zero.
    # Adding the rest of the variance around zero keeps a lucky run on a small part from passing for a lead.
    for part, weight in zip(parts, weights, strict=True):
        variance += (part.value * weight / math.fsum(weights)) ** 2 / part.unit_count
    if not variance > 0:
        return 1.0
    p_value = math.erfc(abs(difference) / math.sqrt(2 * variance))
    return max(p_value, min(1.0, 2.0 ** (1 - differing_units)))
