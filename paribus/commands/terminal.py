"""Progress and scores, drawn for a terminal."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich import box, progress
from rich.console import Console
from rich.table import Column, Table

from paribus.errors import counted, some
from paribus.kinds import KINDS
from paribus.reports import Report
from paribus.scoring import Progress
from paribus.summaries import Summary, count_verdicts


def console(*, stderr: bool = False) -> Console:
    # File names, tags and error text are the user's: none of it is markup.
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    errors = console(stderr=True)
    columns = (
        "{task.description}",
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task("Reading", total=None)
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total)


def show(reports: Sequence[Report]) -> None:
    out, first = console(), reports[0]
    protocol = first.protocol
    out.print(f"{first.label}, {counted(len(first.revision.items), 'item')}", style="bold", soft_wrap=True)
    out.print(
        f"revision {first.revision.fingerprint[:12]}, protocol {protocol.hash[:12]} ({protocol.runtime})",
        style="dim",
        soft_wrap=True,
    )
    for report in reports:
        out.print(f"\n{report.name}", style="bold", end="", soft_wrap=True)
        out.print(f", lined up {report.lined_up}", soft_wrap=True)
        out.print(_slices(report))
        counts = count_verdicts(report.results)
        out.print(", ".join(f"{verdict} {count:,}" for verdict, count in counts.items()), soft_wrap=True)
        if lost := [it.id for it in report.revision.items if report.results[it.position].verdict.failure]:
            out.print(f"Not correct: {some(lost, 10)}. `paribus explain` says why.", soft_wrap=True)
        for warning in report.warnings:
            out.print(f"Warning: {warning}", style="yellow", soft_wrap=True)
    if len(reports) > 1:
        table = _table("All files", first)
        for report in sorted(reports, key=lambda report: -report.summary.metrics[protocol.primary_metric]):
            table.add_row(report.name, *_figures(report.summary, report))
        out.print()
        out.print(table)


def _slices(report: Report) -> Table:
    table, tag = _table("Slice", report), None
    table.add_row("All", *_figures(report.summary, report), style="bold")
    for each in report.slices:
        if each.tag != tag:
            tag = each.tag
            table.add_row(tag, style="dim")
        table.add_row(f"  {each.value}", *_figures(each.summary, report))
    return table


def numbers_table(first: str, *headings: str) -> Table:
    numbers = (Column(each, justify="right", no_wrap=True) for each in headings)
    return Table(
        Column(first, overflow="fold"), *numbers, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False
    )


def _table(heading: str, report: Report) -> Table:
    return numbers_table(heading, "Correct", "Items", *KINDS[report.protocol.scorer].metrics.values())


def _figures(summary: Summary, report: Report) -> list[str]:
    names = KINDS[report.protocol.scorer].metrics
    metrics = [f"{summary.metrics[name]:.2f}" if name in summary.metrics else "n/a" for name in names]
    return [f"{summary.correct:,}", f"{summary.n:,}", *metrics]
