"""The rules for which benchmarks can be averaged. They apply when a suite is added or read."""

from collections.abc import Mapping, Sequence

from paribus.metrics.base import Metric


def metric_conflict(metrics: Mapping[str, Metric]) -> str | None:
    """Say why some ranking metrics, which are by their benchmarks' slugs, have no meaningful mean."""
    (first_slug, first), *others = metrics.items()
    for slug, metric in others:
        if metric.lower_is_better != first.lower_is_better:
            return (
                f"The parts' metrics differ in direction: {first_slug} ranks by {first.heading}, where "
                f"{_better_word(first)} is better, and {slug} by {metric.heading}, where "
                f"{_better_word(metric)} is better."
            )
        if metric.scale != first.scale:
            return (
                f"The parts' metrics differ in scale: {first_slug} ranks by {first.heading}, which "
                f"{_range_in_words(first)}, and {slug} by {metric.heading}, which {_range_in_words(metric)}."
            )
        if not metric.scale.is_bounded and _definition(metric) != _definition(first):
            return (
                f"The parts' metrics may differ in scale: {first_slug} ranks by {first.heading}, and {slug} "
                f"by {metric.heading}. Metrics with no fixed range are averaged only if they have the same "
                "name and the same formula."
            )
    return None


def common_tracks(tracks_by_part: Sequence[Sequence[str]]) -> list[str]:
    """Return the names of the tracks that every part has, in the first part's order."""
    first, *others = tracks_by_part
    return [name for name in first if all(name in names for names in others)]


def _better_word(metric: Metric) -> str:
    return "lower" if metric.lower_is_better else "higher"


def _range_in_words(metric: Metric) -> str:
    if not metric.scale.is_bounded:
        return "has no fixed range"
    return f"runs from {metric.scale.minimum:g} to {metric.scale.maximum:g}"


def _definition(metric: Metric) -> tuple[str, str]:
    """Return a metric's name and its meaning, which quotes its formula, whatever the spacing of that."""
    return metric.name, "".join(metric.meaning.split())
