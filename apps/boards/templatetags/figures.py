from collections.abc import Mapping
from typing import Any

from django import template

register = template.Library()


@register.filter
def score(value: object) -> str:
    """Rounded exactly as the API and the command line round it, which `floatformat` does not do."""
    return f"{value:.2f}" if isinstance(value, int | float) else "n/a"


@register.filter
def interval(bounds: tuple[float, float] | None) -> str:
    return "n/a" if bounds is None else f"{bounds[0]:.1f}–{bounds[1]:.1f}"


@register.filter
def ordinal(number: int) -> str:
    ending = "th" if 11 <= number % 100 <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


@register.filter
def at(mapping: Mapping[str, Any], key: str) -> Any:
    return mapping.get(key)
