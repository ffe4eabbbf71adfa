"""The `paribus desk` commands for exclusions, published claims, a benchmark's settings and its audit log."""

from pathlib import Path

import click

from apps.cli.desk.options import RECORD_ID, benchmark_argument, read_file, reason_option
from paribus.benchmark.manifest import MAX_INTERVAL_MINUTES
from paribus.cli.options import PATH, echo_sanitized
from paribus.errors import Refusal


@click.command("exclude")
@benchmark_argument
@click.option("--submission", type=RECORD_ID, metavar="ID")
@click.option("--whole-system", is_flag=True, help="Also exclude its system's past and future uploads.")
@click.option("--system", metavar="NAME", help="A system that could not be run, and so has no submission.")
@reason_option
def exclude(slug: str, submission: int | None, whole_system: bool, system: str | None, reason: str) -> None:
    """Keep a submission or a system out of the ranks."""
    from apps.benchmarks.queries import find_benchmark
    from apps.desk import exclusions

    if submission and not system:
        exclusion = exclusions.exclude(
            None, find_benchmark(slug), submission, reason, whole_system=whole_system
        )
    elif system and not submission:
        exclusion = exclusions.exclude_unscored_system(None, find_benchmark(slug), system, reason)
    else:
        raise Refusal("Give either --submission or --system.")
    echo_sanitized(f"Excluded {exclusion}. To undo it: paribus desk lift {slug} {exclusion.pk} --reason ...")


@click.command("lift")
@benchmark_argument
@click.argument("number", metavar="EXCLUSION", type=RECORD_ID)
@reason_option
def lift(slug: str, number: int, reason: str) -> None:
    """End an exclusion. `paribus desk set` lists them."""
    from apps.benchmarks.queries import find_benchmark
    from apps.desk import exclusions

    exclusion = exclusions.lift_exclusion(None, find_benchmark(slug), number, reason)
    echo_sanitized(f"Lifted the exclusion of {exclusion}.")


@click.command("import-claims")
@benchmark_argument
@click.argument("table", type=PATH)
@click.option("--column", metavar="NAME", help="The score's column, if several hold numbers.")
@click.option("--metric", help="The metric, if no column names it. By default, the score's heading.")
@click.option("--revision", metavar="LABEL", help="The revision of the rows that name none.")
@click.option("--track", metavar="NAME", help="The track of the rows that name none.")
@click.option("--dry-run", is_flag=True)
def import_claims(
    slug: str,
    table: Path,
    column: str | None,
    metric: str | None,
    revision: str | None,
    track: str | None,
    dry_run: bool,
) -> None:
    """Add a table of published scores, as claims."""
    from apps.benchmarks.queries import find_benchmark
    from apps.desk.claims.services import import_claims as import_table
    from apps.submissions.uploads import UploadedFile

    benchmark = find_benchmark(slug)
    upload = UploadedFile(table.name, read_file(table))
    result = import_table(
        None, benchmark, upload, column, metric, revision=revision, track=track, dry_run=dry_run
    )
    echo_sanitized("\n".join([result.summary, *result.notes, *result.warnings]))


@click.command("set")
@benchmark_argument
@click.option(
    "--interval",
    type=click.IntRange(0, MAX_INTERVAL_MINUTES),
    metavar="MINUTES",
    help="The time between scheduled revalidations. 0 turns them off.",
)
@click.option("--quota", type=click.IntRange(0, 1_000_000), help="Uploads a day. 0 is no limit.")
@click.option(
    "--attempts", type=click.IntRange(0, 1_000_000), help="Attempts for each system. 0 is no limit."
)
@click.option("--gold", type=click.Choice(["public", "hidden"]))
@click.option("--add-maintainer", "added", multiple=True, metavar="NAME")
@click.option("--remove-maintainer", "removed", multiple=True, metavar="NAME")
def set_settings(
    slug: str,
    interval: int | None,
    quota: int | None,
    attempts: int | None,
    gold: str | None,
    added: list[str],
    removed: list[str],
) -> None:
    """Change a benchmark's interval, limits, gold or maintainers, and show them."""
    from django.db import transaction

    from apps.benchmarks.queries import find_benchmark, revalidation_interval
    from apps.desk.settings.services import change_settings, set_interval, set_maintainer

    benchmark = find_benchmark(slug)
    # An option that was not given changes nothing, and 0 is stored as None, for no limit.
    limits = {"submissions_per_day": quota, "attempts_per_system": attempts}
    settings = {name: limit or None for name, limit in limits.items() if limit is not None}
    if gold:
        settings["hidden_gold"] = gold == "hidden"
    with transaction.atomic():
        if interval is not None:
            set_interval(None, benchmark, interval or None)
        change_settings(None, benchmark, **settings)
        for name in (*added, *removed):
            set_maintainer(None, benchmark, name, maintains=name not in removed)
    echo_sanitized(f"Interval: {revalidation_interval(benchmark.pk) or 'none'}")
    benchmark.refresh_from_db()
    echo_sanitized(f"Attempts: {benchmark.attempts_per_system or 'unlimited'}")
    echo_sanitized(f"Quota: {benchmark.submissions_per_day or 'none'}")
    echo_sanitized(f"Gold: {'hidden' if benchmark.hidden_gold else 'public'}")
    echo_sanitized(
        f"Maintainers: {', '.join(map(str, benchmark.maintainers.all())) or 'only those of the site'}"
    )
    for exclusion in benchmark.exclusions.filter(until=None):
        echo_sanitized(f"Exclusion {exclusion.pk}: {exclusion}. {exclusion.reason}")


@click.command("log")
@benchmark_argument
def log(slug: str) -> None:
    """Print the audit log, oldest first."""
    from apps.audit.models import AuditEntry
    from apps.benchmarks.queries import find_benchmark

    entries = AuditEntry.objects.filter(benchmark=find_benchmark(slug).slug).select_related("actor")
    for entry in entries.reverse():
        echo_sanitized(
            f"{entry.at:%Y-%m-%d %H:%M} UTC, {entry.actor_name}: {entry.summary} {entry.reason}".strip()
        )
