"""95% intervals, in percent. Scoring imports this, so it does without NumPy, which is slow to load."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence

Interval = tuple[float, float]
_Z = 1.959963984540054


def wilson_interval(share: float, n: float) -> Interval:
    spread = _Z * math.sqrt(n * share * (1 - share) + _Z**2 / 4)
    centre, scale = n * share + _Z**2 / 2, 100 / (n + _Z**2)
    return max(0.0, (centre - spread) * scale), min(100.0, (centre + spread) * scale)


def score_interval(shares: Sequence[float], groups: Sequence[Hashable]) -> Interval:
    """Wilson's interval for the mean of shares from 0 to 1, at the number of items that they are worth.

    Items that move together within a group are worth fewer. Nothing is taken to be worth more.
    """
    n = len(shares)
    mean = math.fsum(shares) / n
    variance = _scatter(shares, groups, mean) / n**2
    worth = min(n, mean * (1 - mean) / variance) if variance > 1e-18 else len(set(groups))
    return wilson_interval(mean, worth)


def difference_interval(differences: Sequence[float], groups: Sequence[Hashable]) -> Interval:
    """Agresti and Min's interval for paired proportions: half an item is added to each of the four cells."""
    n = len(differences) + 2
    mean = math.fsum(differences) / n
    spread = _Z * math.sqrt(_scatter(differences, groups, mean) + 1 + 2 * mean**2) / n
    return max(-100.0, 100 * (mean - spread)), min(100.0, 100 * (mean + spread))


def _scatter(values: Sequence[float], groups: Sequence[Hashable], mean: float) -> float:
    residuals: dict[Hashable, float] = defaultdict(float)
    for value, group in zip(values, groups, strict=True):
        residuals[group] += value - mean
    return math.fsum(residual**2 for residual in residuals.values())
