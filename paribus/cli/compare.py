"""`paribus compare`: score two predictions files, and compare them item by item with a paired test."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click
from rich.table import Table

from paribus.cli import terminal
from paribus.cli.options import PATH, scoring_options
from paribus.errors import quoted_list
from paribus.metrics.base import Metric
from paribus.metrics.comparison import Comparison
from paribus.offline.comparing import compare_reports, comparison_json, comparison_warnings
from paribus.offline.report import Report
from paribus.offline.request import ScoringRequest
from paribus.offline.scoring import score_files
from paribus.scoring.results import Verdict

_EXIT_CODE_WORSE = 3


@click.command("compare")
@click.argument("benchmark", type=PATH)
@click.argument("a", type=PATH)
@click.argument("b", type=PATH)
@scoring_options
@click.option(
    "--json", "as_json", is_flag=True, help="Print one line of JSON. Warnings go to standard error."
)
@click.option("--fail-if-worse", is_flag=True, help="Exit with 3 if B is worse than A at the 5% level.")
def command(a: Path, b: Path, as_json: bool, fail_if_worse: bool, **options: Any) -> None:
    """Say what file B gains and loses against file A, and whether the difference is real."""
    with terminal.progress_bar() as progress:
        report_a, report_b = score_files(ScoringRequest(predictions=[a, b], **options), progress)
    comparison = compare_reports(report_a, report_b)
    if as_json:
        click.echo(json.dumps(comparison_json(comparison)))
    else:
        _print_comparison(comparison, report_a, report_b)
    for warning in comparison_warnings(report_a, report_b):
        terminal.console(stderr=as_json).print(warning, style="yellow", soft_wrap=True)
    if fail_if_worse and comparison.second_is_worse:
        click.echo("B is worse than A, by more than chance would explain.", err=True)
        sys.exit(_EXIT_CODE_WORSE)


def _print_comparison(comparison: Comparison, report_a: Report, report_b: Report) -> None:
    scored_a = report_a.unchanged_items
    noun = "items" if len(scored_a.items) == len(report_a.dataset.items) else "unchanged items"
    terminal.print_line(f"{report_a.label}, {comparison.counts.n:,} {noun}", style="bold")
    _print_totals(comparison, report_a, report_b)
    if comparison.slices:
        terminal.console().print("", _slices_table(comparison), "")
    else:
        terminal.print_line("")
    for change in ("gained", "lost") if comparison.has_verdicts else ():
        ids = [item.id for item in scored_a.items if comparison.changes[item.position] == change]
        terminal.print_line(f"{change.capitalize()}: {quoted_list(ids, 50) or 'none'}")


def _print_totals(comparison: Comparison, report_a: Report, report_b: Report) -> None:
    counts = comparison.counts
    lines = [
        f"A: {_describe_file(report_a, comparison.metric)}",
        f"B: {_describe_file(report_b, comparison.metric)}",
        f"\n{comparison.conclusion(report_a.name, report_b.name)}\n",
    ]
    if comparison.has_verdicts:
        lines.append(
            f"B gained {counts.gained}, lost {counts.lost}; both {counts.both}, neither {counts.neither}"
        )
    lines.append(f"Paired test on {comparison.metric.heading}: {comparison.p_text}")
    if comparison.has_verdicts:
        lines += [
            f"{change.failure.capitalize()} failures: "
            f"{change.gained} gained from{_by_verdict(change.gains_from)}, "
            f"{change.lost} lost to{_by_verdict(change.losses_to)}"
            for change in comparison.failures
        ]
        if max(report_a.summary.runs, report_b.summary.runs) > 1:
            lines.append(comparison.runs_note)
    terminal.print_line("\n".join(lines))


def _by_verdict(counts: Mapping[Verdict, int]) -> str:
    """Return text such as " (wrong 3, error 1)", or nothing if every count is 0."""
    listed = ", ".join(f"{verdict} {count:,}" for verdict, count in counts.items() if count)
    return f" ({listed})" if listed else ""


def _describe_file(report: Report, metric: Metric) -> str:
    summary = report.unchanged_items.summary()
    if summary.correct is None:
        return f"{report.name}, {metric.heading} {terminal.format_value(summary, metric)}"
    mean = f" in the mean of {summary.runs} runs" if summary.runs > 1 else ""
    return f"{report.name}, {summary.correct:,} correct{mean}"


def _slices_table(comparison: Comparison) -> Table:
    count_headings = ["Gained", "Lost"] if comparison.has_verdicts else []
    table = terminal.numbers_table("Slice", "Items", *count_headings, comparison.difference_heading)
    for change in comparison.slices:
        counts = change.counts
        item_counts = [str(counts.gained), str(counts.lost)] if comparison.has_verdicts else []
        points = "n/a"
        if counts.difference is not None:
            points = comparison.metric.scale.format_difference(counts.difference)
        table.add_row(f"{change.tag}: {change.value}", str(counts.n), *item_counts, points)
    return table
