"""Formats numbers and times, so that they read the same on every page, chart and export."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime

from paribus.errors import counted
from paribus.metrics.base import PERCENT, Scale


def score(value: object, scale: Scale = PERCENT) -> str:
    """Format a score as its scale has it, or as "n/a" if it is not a number.

    This rounds exactly as the API and the command line do, which Django's `floatformat` does not.
    """
    return scale.format(value) if isinstance(value, int | float) else "n/a"


def signed(value: float | None, scale: Scale = PERCENT) -> str:
    """Format a difference with its sign, such as "+1.50". Zero has no sign."""
    if value is None:
        return "n/a"
    if value == 0:
        return "0.00"
    return scale.format_difference(value).replace("-", "−")


def interval(bounds: Sequence[float] | None, scale: Scale = PERCENT) -> str:
    """Format a confidence interval, such as "40.2 to 60.1"."""
    return scale.format_interval(*bounds) if bounds else "n/a"


def out_of(correct: float | None, n: int) -> str:
    """Format a count of correct items as "12/20", or as "20 items" if none is right or wrong."""
    return counted(n, "item") if correct is None else f"{correct}/{n}"


def dollars(amount: float) -> str:
    """Format a cost to the cent, or with two digits if it is under ten cents."""
    is_whole_cents = round(amount, 2) == amount
    decimals = 2 if is_whole_cents or amount >= 0.1 else 1 - math.floor(math.log10(amount))
    return f"${amount:,.{min(decimals, 10)}f}"


def duration(seconds: float) -> str:
    """Format a time in seconds, minutes or hours, whichever is easiest to read."""
    if seconds >= 2 * 3600:
        return f"{seconds / 3600:,.1f} h"
    if seconds >= 120:
        return f"{seconds / 60:.1f} min"
    return f"{seconds:.3g} s"


def size(billions: float) -> str:
    """Format a model's number of parameters, such as "7B"."""
    return f"{billions:,g}B"


def ordinal(number: int) -> str:
    """Format a number as "1st", "2nd" and so on."""
    if 11 <= number % 100 <= 13:
        return f"{number}th"
    suffix = {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


def format_instant(instant: datetime) -> str:
    """Format a time as ISO 8601 in UTC.

    Microseconds are kept, so that a form which shows the time and is sent back names the same instant.
    """
    return instant.astimezone(UTC).isoformat().replace("+00:00", "Z")
