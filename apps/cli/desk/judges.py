"""A judge's table, and its family."""

from pathlib import Path

import click

from apps.cli.desk.options import NUMBER, contents, slug
from paribus.commands.options import PATH, say

_revision = click.option("--revision", help="By default, the newest.")
_protocol = click.option("--protocol", metavar="HASH", help="Or its start. By default, the current one.")


@click.command("judgments")
@slug
@click.option("--add", "table", type=PATH, metavar="TABLE", help="Store its labels, and print nothing else.")
@click.option("--awaited", is_flag=True, help="Only the answers that have no label yet.")
@_revision
@_protocol
def judgments(
    slug: str, table: Path | None, awaited: bool, revision: str | None, protocol: str | None
) -> None:
    """Print a judge's answers and labels as CSV, or add to them."""
    from apps.benchmarks.queries import find_benchmark
    from apps.revalidation import judges
    from apps.submissions.uploads import File
    from paribus.judging.table import write_table

    where = judges.find_judge(find_benchmark(slug), revision, protocol)
    if table:
        say(judges.add_judgments(None, *where, File(table.name, contents(table))))
        return
    rows = [each for each in judges.answers_for(*where).values() if not (awaited and each.judgment)]
    click.echo(write_table(where[1].rules.judge or {}, rows).encode(), nl=False)


@click.command("family")
@slug
@click.argument("number", metavar="SUBMISSION", type=NUMBER)
@click.option("--undo", is_flag=True)
@_revision
@_protocol
def family(slug: str, number: int, undo: bool, revision: str | None, protocol: str | None) -> None:
    """Flag a submission's system as being of the judge's own family."""
    from apps.benchmarks.queries import find_benchmark
    from apps.revalidation import judges

    found, judge = judges.find_judge(find_benchmark(slug), revision, protocol)
    say(judges.declare_family(None, found.benchmark, judge, number, related=not undo))
