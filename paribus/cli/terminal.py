"""Drawing progress bars and tables of scores on a terminal, with the rich library."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box, progress
from rich.console import Console
from rich.table import Column, Table

from paribus.errors import counted, quoted_list
from paribus.formats.option_forms import OPTION_FORMS
from paribus.metrics.base import Metric
from paribus.metrics.breakdown import breakdown_of
from paribus.metrics.registry import metrics_of, ranking_metric
from paribus.metrics.summary import Summary, runs_sentence
from paribus.offline.report import Report
from paribus.offline.threads import ProgressCallback
from paribus.text import sanitize

_MAX_CLASSES_SHOWN = 30


def console(*, stderr: bool = False) -> Console:
    # File names, tags and error text are the user's: none of it is markup.
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_line(text: str, *, style: str | None = None, end: str = "\n") -> None:
    """Print text, and leave it to the terminal to wrap long lines."""
    console().print(text, style=style, end=end, soft_wrap=True)


@contextmanager
def progress_bar() -> Iterator[ProgressCallback]:
    """Show a progress bar on standard error if that is a terminal, and yield the function that updates it."""
    stderr = console(stderr=True)
    columns = (
        "{task.description}",
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=stderr, transient=True, disable=not stderr.is_terminal) as bar:
        task = bar.add_task("Reading", total=None)
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total)


def print_reports(reports: Sequence[Report]) -> None:
    """Print each file's scores, then the baselines, and then a ranking if there are several files."""
    # The reports share their revision, protocol and baselines.
    first = reports[0]
    protocol = first.protocol
    print_line(f"{first.label}, {counted(len(first.dataset.items), 'item')}", style="bold")
    print_line(
        f"revision {first.dataset.fingerprint[:12]}, protocol {protocol.hash[:12]} ({protocol.runtime})",
        style="dim",
    )
    for report in reports:
        _print_report(report)
    for baseline in first.baselines:
        name = baseline["name"]
        print_line(f"For reference, {name}: {baseline['score']:.2f} ({baseline['correct']:g} correct)")
    if len(reports) > 1:
        print_line("")
        console().print(_ranking_table(reports))


def _print_report(report: Report) -> None:
    print_line(f"\n{report.name}", style="bold", end="")
    form = f", read as {OPTION_FORMS[report.option_form]}" if report.option_form else ""
    print_line(f", lined up {report.pairing_description}{form}")
    console().print(_slices_table(report))
    for line in _detail_lines(report):
        print_line(line)
    counts = report.scored.verdict_counts()
    if not report.scored.has_verdicts:
        counts = {verdict: count for verdict, count in counts.items() if count}
    print_line(", ".join(f"{verdict} {count:,}" for verdict, count in counts.items()))
    failed_ids = [item.id for item in report.dataset.items if report.results[item.position].verdict.failure]
    if failed_ids:
        outcome = "correct" if report.scored.has_verdicts else "scored"
        print_line(f"Not {outcome}: {quoted_list(failed_ids, 10)}. `paribus explain` says why.")
    for warning in report.all_warnings:
        print_line(f"Warning: {warning}", style="yellow")


def _ranking_table(reports: Sequence[Report]) -> Table:
    ranking = ranking_metric(reports[0].protocol)

    def sort_key(report: Report) -> float:
        value = report.summary.metrics.get(ranking.name)
        return math.inf if value is None else ranking.sort_key(value)

    scores = _ScoresTable("All files", reports)
    for report in sorted(reports, key=sort_key):
        scores.add(report.name, report.summary)
    return scores.table


def _slices_table(report: Report) -> Table:
    """Return a table of one file's scores, in total and on each slice."""
    scores = _ScoresTable("Slice", [report])
    unchanged = report.unchanged_summary
    if unchanged:
        scores.add("Unchanged items", unchanged, style="bold")
    scores.add("All", report.summary, style=None if unchanged else "bold")
    current_tag = None
    for scored_slice in report.scored.slices():
        if scored_slice.tag != current_tag:
            current_tag = scored_slice.tag
            scores.table.add_row(current_tag, style="dim")
        scores.add(f"  {scored_slice.value}", scored_slice.summary)
    return scores.table


def numbers_table(label_heading: str, *headings: str) -> Table:
    """Return an empty table with a column of labels, and a right-aligned column for each other heading."""
    number_columns = (Column(heading, justify="right", no_wrap=True) for heading in headings)
    return Table(
        Column(label_heading, overflow="fold"),
        *number_columns,
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
    )


def print_agreement(
    agreement: Mapping[str, Any], reports: Sequence[Report], other_reports: Sequence[Report]
) -> None:
    """Print each file's score under two protocols, and how far the protocols agree."""
    changes = other_reports[0].protocol.changes_from(reports[0].protocol)
    print_line(f"\nThe other protocol changes {changes or 'nothing'}.")
    table = numbers_table("", "This protocol", "The other")
    for report, other in zip(reports, other_reports, strict=True):
        table.add_row(report.name, _primary_score(report), _primary_score(other))
    console().print(table)
    kappa = "undefined" if agreement["kappa"] is None else f"{agreement['kappa']:.4f}"
    print_line(
        f"They agree on {agreement['agreed']:,} of {agreement['n']:,} distinct answers. "
        f"Cohen's kappa: {kappa}"
    )


def _primary_score(report: Report) -> str:
    return format_value(report.summary, ranking_metric(report.protocol))


def _detail_lines(report: Report) -> Iterator[str]:
    """Yield the lines on runs, parts, groups, counters and lost points, for a report that has them."""
    summary = report.summary
    breakdown = breakdown_of(report.scored)
    if summary.runs > 1:
        yield runs_sentence(summary, ranking_metric(report.protocol))
    if summary.runs > 1 and report.scored.has_verdicts:
        yield "Below, an item counts as correct only if every run is."
    for name, signature in breakdown.get("signatures", {}).items():
        yield f"{name} signature: {signature}"
    classes = breakdown.get("classes", {})
    for name, figures in list(classes.items())[:_MAX_CLASSES_SHOWN]:
        shares = ", ".join(f"{key} {figures[key]:.2f}" for key in ("precision", "recall", "f1"))
        yield f"{sanitize(name)}: {shares}, on {counted(figures['n'], 'item')}"
    if len(classes) > _MAX_CLASSES_SHOWN:
        yield f"These are {_MAX_CLASSES_SHOWN} of {len(classes):,} classes. --json gives them all."
    for name, part in breakdown["parts"].items():
        labels = ", ".join(f"{label} {count:g}" for label, count in part["labels"].items())
        yield f"{name}{'' if part['weight'] else ' (weight 0)'}: {part['score']:.2f} ({labels})"
    if groups := breakdown["groups"]:
        yield (
            f"Groups: {groups['correct']:g} of {groups['n']} wholly right, "
            f"and {groups['one_answer']:g} with one answer for all"
        )
    for name, count in breakdown["counters"].items():
        yield f"{name}: {count:g}"
    if "format" in breakdown["losses"]:
        yield "Points lost: " + ", ".join(
            f"{cause} {points:.2f}" for cause, points in breakdown["losses"].items()
        )


def _metrics_in_use(reports: Sequence[Report]) -> list[Metric]:
    """Return the metrics that apply to any of the reports."""
    used = {metric.name for report in reports for metric in report.scored.metrics}
    return [metric for metric in metrics_of(reports[0].protocol) if metric.name in used]


class _ScoresTable:
    """A table with a row for each summary. It has no count of correct items where none is right or wrong."""

    def __init__(self, label_heading: str, reports: Sequence[Report]) -> None:
        self._metrics = _metrics_in_use(reports)
        self._has_verdicts = any(report.scored.has_verdicts for report in reports)
        count_headings = ["Correct", "Items"] if self._has_verdicts else ["Items"]
        self.table = numbers_table(
            label_heading, *count_headings, *(metric.heading for metric in self._metrics)
        )

    def add(self, label: str, summary: Summary, style: str | None = None) -> None:
        counts = [f"{summary.correct or 0:,}"] if self._has_verdicts else []
        values = [format_value(summary, metric) for metric in self._metrics]
        self.table.add_row(label, *counts, f"{summary.n:,}", *values, style=style)


def format_value(summary: Summary, metric: Metric) -> str:
    return metric.scale.format(summary.metrics[metric.name]) if metric.name in summary.metrics else "n/a"
