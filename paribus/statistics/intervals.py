"""95% intervals for a mean of scores between 0 and 1, in percent."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence

Interval = tuple[float, float]

Z_95 = 1.959963984540054
"""The quantile of the normal distribution for a two-sided 95% interval."""


def wilson_interval(share: float, n: float) -> Interval:
    margin = Z_95 * math.sqrt(n * share * (1 - share) + Z_95**2 / 4)
    centre = n * share + Z_95**2 / 2
    scale = 100 / (n + Z_95**2)
    return max(0.0, (centre - margin) * scale), min(100.0, (centre + margin) * scale)


def score_interval(scores: Sequence[float], groups: Sequence[Hashable] | None) -> Interval:
    """Return Wilson's interval for the mean of some scores, at their effective sample size.

    Items that move together within a group count as fewer. No set of items counts as more.
    """
    n = len(scores)
    mean = math.fsum(scores) / n
    group_count = n if groups is None else len(set(groups))
    variance = _clustered_sum_of_squares(scores, groups, mean) / n**2
    effective_size = min(n, mean * (1 - mean) / variance) if variance > 1e-18 else group_count
    return wilson_interval(mean, max(1, effective_size / _few_groups_correction(group_count, n)))


def difference_interval(differences: Sequence[float], groups: Sequence[Hashable]) -> Interval:
    """Return Agresti and Min's interval for paired proportions, which adds half an item to each cell."""
    item_count = len(differences)
    n = item_count + 2
    mean = math.fsum(differences) / n
    sum_of_squares = max(
        _clustered_sum_of_squares(differences, groups, mean),
        _clustered_sum_of_squares(differences, None, mean),
    )
    correction = _few_groups_correction(len(set(groups)), item_count)
    margin = Z_95 * math.sqrt((sum_of_squares + 1 + 2 * mean**2) * correction) / n
    return max(-100.0, 100 * (mean - margin)), min(100.0, 100 * (mean + margin))


def _few_groups_correction(group_count: int, item_count: int) -> float:
    """Return the factor by which Student's t widens a variance that is estimated from few groups."""
    if group_count == item_count:
        return 1
    if group_count == 1:
        return math.inf
    # SciPy takes longer to import than a small file takes to score, and most benchmarks have no groups.
    from scipy.special import stdtrit

    degrees_of_freedom = group_count - 1
    t_95 = float(stdtrit(degrees_of_freedom, 0.975))
    return group_count / degrees_of_freedom * (t_95 / Z_95) ** 2


def _clustered_sum_of_squares(
    values: Sequence[float], groups: Sequence[Hashable] | None, mean: float
) -> float:
    """Return the sum of each group's squared residual. With no `groups`, each value is its own."""
    if groups is None:
        return math.fsum((value - mean) ** 2 for value in values)
    residuals: dict[Hashable, float] = defaultdict(float)
    for value, group in zip(values, groups, strict=True):
        residuals[group] += value - mean
    return math.fsum(residual**2 for residual in residuals.values())
