"""The `paribus desk` commands that revalidate scores, and that invalidate or restore what they rest on."""

import time
from typing import TYPE_CHECKING, Any

import click

from apps.cli.desk.options import RECORD_ID, benchmark_argument, reason_option, revision_option
from paribus.cli.options import echo_sanitized
from paribus.errors import HostFailure, Refusal, counted, quoted, quoted_list

if TYPE_CHECKING:
    from apps.revalidation.lineage import Node
    from apps.revalidation.models import Revalidation

_wait_option = click.option("--wait", is_flag=True, help="Follow it to its end. A worker must be running.")
_node_argument = click.argument(
    "node", nargs=-1, required=True, metavar="evaluation ID | gold-run ID | revision BENCHMARK LABEL"
)


@click.command("revalidate")
@benchmark_argument
@click.option("--revision", help="All of this revision, unless another option narrows it.")
@click.option("--track", help="Only this board of the revision.")
@click.option("--submission", type=RECORD_ID, metavar="ID")
@click.option("--host", metavar="NAME", help="All that this host scored.")
@reason_option
@_wait_option
def revalidate(slug: str, reason: str, wait: bool, **scope: Any) -> None:
    """Score stored submissions again, with no cached result."""
    from apps.benchmarks.queries import find_benchmark
    from apps.revalidation import starting

    revalidation = starting.revalidate(None, find_benchmark(slug), starting.Scope(**scope), reason)
    _report(revalidation.pk, wait)


@click.command("report")
@click.argument("number", metavar="ID", type=RECORD_ID)
@_wait_option
def report(number: int, wait: bool) -> None:
    """Show a revalidation's progress, and what it changed."""
    _report(number, wait)


@click.command("cancel")
@click.argument("number", metavar="ID", type=RECORD_ID)
def cancel(number: int) -> None:
    """Stop a revalidation. What it has scored stays.

    To stop the scoring of a submission, use `paribus cancel`.
    """
    from apps.jobs.models import Job
    from apps.revalidation import progress, reports
    from apps.submissions.models import Submission

    submission = Submission.objects.filter(pk=number)
    hint = (
        f"To stop the scoring of submission {number}, run `paribus cancel {number}` "
        "with a maintainer's token, or use its page."
    )
    try:
        progress.cancel(None, reports.find_revalidation(number))
    except Refusal as refusal:
        if submission.exists():
            raise Refusal(f"{refusal} {hint}") from None
        raise
    echo_sanitized(f"Revalidation {number} is cancelled.")
    if submission.filter(evaluations__job__state__in=Job.UNFINISHED).exists():
        echo_sanitized(hint)


@click.command("lineage")
@benchmark_argument
@revision_option
def show_lineage(slug: str, revision: str | None) -> None:
    """List a revision's gold runs and evaluations."""
    from apps.benchmarks.queries import find_benchmark, find_revision
    from apps.benchmarks.validity import invalidation_of

    chosen_revision = find_revision(find_benchmark(slug), revision)
    echo_sanitized(f"revision {chosen_revision}: {invalidation_of(chosen_revision) or 'valid'}")
    for gold_run in chosen_revision.gold_runs.select_related("job").order_by("id"):
        state = invalidation_of(gold_run) or gold_run.job.state
        echo_sanitized(f"  gold-run {gold_run.pk}, protocol {gold_run.protocol_id[:12]}: {state}")
        evaluations = gold_run.evaluations.select_related("job", "submission__system__owner").order_by("id")
        for evaluation in evaluations.iterator():
            submission = f"submission {evaluation.submission_id}, {evaluation.submission.system}"
            state = invalidation_of(evaluation) or evaluation.job.state
            echo_sanitized(f"    evaluation {evaluation.pk}, {submission}: {state}")


@click.command("invalidate")
@_node_argument
@reason_option
@click.option("--dry-run", is_flag=True, help="Only say what would be invalidated.")
def invalidate(node: tuple[str, ...], reason: str, dry_run: bool) -> None:
    """Invalidate a revision, a gold run or an evaluation, and all that used it."""
    from apps.revalidation import lineage

    target = _find_node(node)
    # The impact must be described first, since it counts only what is still valid.
    impact_lines = _describe_impact(target)
    if dry_run:
        echo_sanitized("\n".join([*impact_lines, "This was a dry run."]))
    elif lineage.invalidate(None, target, reason):
        echo_sanitized("\n".join([*impact_lines, "Done."]))
    else:
        echo_sanitized("It was invalid already.")


def _describe_impact(node: "Node") -> list[str]:
    """Return lines that say what invalidating this node would do."""
    from apps.revalidation import lineage

    impact = lineage.impact_of(node)
    revision = lineage.revision_of(node)
    counts = [
        counted(impact.revisions.count(), "revision"),
        counted(impact.gold_runs.count(), "gold run"),
        counted(impact.evaluations.count(), "evaluation"),
    ]
    lines = [f"This invalidates {', '.join(counts)}."]
    submissions_by_outcome = {
        "Falling back to an older evaluation": impact.submissions_with_fallback(revision),
        "Blocked, with no valid evaluation": impact.blocked_submissions(revision),
    }
    for outcome, submissions in submissions_by_outcome.items():
        if systems := [str(submission.system) for submission in submissions]:
            lines.append(f"{outcome}: {quoted_list(systems, 20)}.")
    return lines


@click.command("restore")
@_node_argument
@reason_option
@click.option("--with-dependents", is_flag=True, help="Also restore all that was invalidated with it.")
def restore(node: tuple[str, ...], reason: str, with_dependents: bool) -> None:
    """Make a revision, a gold run or an evaluation valid again.

    What was invalidated with it stays invalid, unless you add --with-dependents.
    """
    from apps.revalidation import lineage

    target = _find_node(node)
    dependents = lineage.invalidated_together_with(target) if with_dependents else []
    others = f"the {len(dependents):,} invalidated with it" if dependents else "nothing else"
    if lineage.restore(None, target, reason, with_dependents=with_dependents):
        echo_sanitized(f"Restored {lineage.name_of(target)}, and {others}.")
    else:
        echo_sanitized("It was not invalid.")


def _find_node(words: tuple[str, ...]) -> "Node":
    """Return the revision, gold run or evaluation that the command's arguments name."""
    from apps.benchmarks.queries import find_benchmark, find_revision
    from apps.revalidation.lineage import find_node

    match words:
        case ("revision", benchmark, label):
            return find_revision(find_benchmark(benchmark), label)
        case ("evaluation" | "gold-run" as kind, number) if number.isdecimal():
            return find_node(kind, int(number))
    raise Refusal(
        f"{quoted(' '.join(words))} is not `evaluation ID`, `gold-run ID` or `revision BENCHMARK LABEL`."
    )


def _report(number: int, wait: bool) -> None:
    """Print a revalidation's progress, and its results if it has ended. Raise if it failed."""
    revalidation = _print_progress(number, wait)
    if not revalidation.finished_at:
        return
    _print_changes(revalidation)
    if revalidation.cause:
        raise HostFailure(revalidation.cause)


def _print_progress(number: int, wait: bool) -> "Revalidation":
    """Print a revalidation's progress once, or with `wait` until it ends. Return it as it was last read."""
    from apps.revalidation import reports

    last_line = ""
    while True:
        revalidation = reports.find_revalidation(number)
        progress = reports.measure_progress(revalidation)
        line = (
            f"Revalidation {number}, of {revalidation.scope}: {revalidation.state}, "
            f"{progress.scored:,} of {progress.total:,} scored. {progress.note}"
        )
        if line != last_line:
            echo_sanitized(line.strip())
            last_line = line
        if revalidation.finished_at or not wait:
            return revalidation
        time.sleep(1)


def _print_changes(revalidation: "Revalidation") -> None:
    """Print the scores, verdicts and ranks that a revalidation changed."""
    from apps.revalidation import reports

    changes = reports.score_changes(list(reports.changed_rescorings(revalidation)))
    for change in changes:
        submission = change.rescoring.submission
        revision = change.rescoring.gold_run.revision
        outcome = change.cause or f"{change.before} to {change.after}"
        echo_sanitized(f"Submission {submission.pk}, {submission.system}, on {revision}: {outcome}")
        for _, item_id, old_verdict, new_verdict in change.verdicts:
            echo_sanitized(f"  item {item_id}: {old_verdict} to {new_verdict}")
    for gold_run, movements in reports.rank_changes(revalidation):
        for movement in movements:
            old_rank = movement.before.rank if movement.before else None
            new_rank = movement.after.rank if movement.after else None
            ranks = f"{old_rank or 'none'} to {new_rank or 'none'}"
            echo_sanitized(
                f"Rank of {movement.row.entry.name} on {gold_run.revision}, {movement.track}: {ranks}"
            )
    if not changes:
        echo_sanitized("No verdict, score or rank changed.")
