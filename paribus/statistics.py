import math

_Z_95 = 1.959963984540054


def wilson_interval(correct: int, n: int) -> tuple[float, float]:
    """The 95% Wilson score interval of a proportion, in percent."""
    spread = _Z_95 * math.sqrt(correct * (n - correct) / n + _Z_95**2 / 4)
    centre, scale = correct + _Z_95**2 / 2, 100 / (n + _Z_95**2)
    return max(0.0, (centre - spread) * scale), min(100.0, (centre + spread) * scale)
