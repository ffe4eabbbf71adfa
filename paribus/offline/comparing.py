"""Comparing two files' reports, as `paribus compare` and `paribus.compare` do."""

from typing import Any

from paribus.errors import Refusal
from paribus.metrics.comparison import Comparison, compare
from paribus.offline.report import Report


def compare_reports(a: Report, b: Report) -> Comparison:
    """Compare B with A, on the items whose prompt has not changed since the files were made."""
    scored_a = a.unchanged_items
    if not scored_a.items:
        raise Refusal("Every prompt differs in the revision that the files were written for.")
    return compare(scored_a, b.unchanged_items)


def comparison_json(comparison: Comparison) -> dict[str, Any]:
    """Return the output of `paribus compare --json`, which docs/python.md describes."""
    scale = comparison.metric.scale
    return {
        "metric": comparison.metric.name,
        "difference": scale.round(comparison.difference),
        "interval": [scale.round(float(end)) for end in comparison.interval],
        "p": float(comparison.p_value),
        "gained": comparison.counts.gained if comparison.has_verdicts else None,
        "lost": comparison.counts.lost if comparison.has_verdicts else None,
    }


def comparison_warnings(a: Report, b: Report) -> list[str]:
    return [f"Warning, {report.name}: {warning}" for report in (a, b) for warning in report.warnings]
