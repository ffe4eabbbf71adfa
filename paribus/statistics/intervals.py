"""95% intervals, in percent. Scoring imports this, so it does without NumPy, which is slow to load."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence

Interval = tuple[float, float]
_Z = 1.959963984540054
_SMALL_T = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}


def wilson_interval(share: float, n: float) -> Interval:
    spread = _Z * math.sqrt(n * share * (1 - share) + _Z**2 / 4)
    centre, scale = n * share + _Z**2 / 2, 100 / (n + _Z**2)
    return max(0.0, (centre - spread) * scale), min(100.0, (centre + spread) * scale)


def score_interval(shares: Sequence[float], groups: Sequence[Hashable]) -> Interval:
    """Wilson's interval for the mean of shares from 0 to 1, at the number of items that they are worth.

    Items that move together within a group are worth fewer. Nothing is taken to be worth more.
    """
    n = len(shares)
    mean, count = math.fsum(shares) / n, len(set(groups))
    variance = _scatter(shares, groups, mean) / n**2
    worth = min(n, mean * (1 - mean) / variance) if variance > 1e-18 else count
    return wilson_interval(mean, max(1, worth / _doubt(count, n)))


def difference_interval(differences: Sequence[float], groups: Sequence[Hashable]) -> Interval:
    """Agresti and Min's interval for paired proportions: half an item is added to each of the four cells."""
    n = len(differences) + 2
    mean = math.fsum(differences) / n
    scatter = max(_scatter(differences, each, mean) for each in (groups, range(len(differences))))
    spread = _Z * math.sqrt((scatter + 1 + 2 * mean**2) * _doubt(len(set(groups)), len(differences))) / n
    return max(-100.0, 100 * (mean - spread)), min(100.0, 100 * (mean + spread))


def _doubt(groups: int, items: int) -> float:
    """A variance that is estimated from few groups is widened by this, as Student's t widens it."""
    freedom = groups - 1
    if groups == items:
        return 1
    if freedom == 0:
        return math.inf
    # Fisher's expansion of the quantile, good to a thousandth past the table.
    terms = ((_Z**3 + _Z) / 4, (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96, 2.555, 1.590)
    t = _SMALL_T.get(freedom) or _Z + sum(term / freedom**power for power, term in enumerate(terms, start=1))
    return groups / freedom * (t / _Z) ** 2


def _scatter(values: Sequence[float], groups: Sequence[Hashable], mean: float) -> float:
    residuals: dict[Hashable, float] = defaultdict(float)
    for value, group in zip(values, groups, strict=True):
        residuals[group] += value - mean
    return math.fsum(residual**2 for residual in residuals.values())
