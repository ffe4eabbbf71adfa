from contextlib import closing
from pathlib import Path

import click

from apps.cli.startup import migrate, say_where_state_is
from paribus.errors import counted
from paribus.kinds import KINDS
from paribus.load.host import Host
from paribus.loading import LoadedRevision, load_revision
from paribus.manifests import read_manifest
from paribus.scoring import run_gold


@click.command("add-revision")
@click.argument("manifest", type=click.Path(path_type=Path, readable=False))
@click.option("--dry-run", is_flag=True, help="Check the files and the gold, and add nothing.")
def command(manifest: Path, dry_run: bool) -> None:
    """Copy a revision into the site, and queue earlier submissions on it.

    It can be repeated, and works whether or not the site is running.
    """
    loaded = load_revision(read_manifest(manifest))
    migrate()
    say_where_state_is()
    from apps.benchmarks.services import known_revision
    from apps.revalidation.publishing import publish

    known = known_revision(loaded)
    name = f"{loaded.manifest.benchmark} {loaded.manifest.revision}"
    click.echo(f"{name}: {counted(len(loaded.revision.items), 'item')}")
    click.echo(f"Fingerprint: {loaded.revision.fingerprint}\nProtocol:    {loaded.protocol.hash}")
    if dry_run or not known:
        _check_gold(loaded)
    if known:
        click.echo(f"{name} is on the site already.")
    if dry_run:
        click.echo("This was a dry run: nothing was added.")
        return
    queued = publish(loaded).evaluations_queued
    if not known:
        click.echo(f"Added {name}.")
    elif known.released != loaded.manifest.released:
        click.echo(f"Corrected its release date from {known.released} to {loaded.manifest.released}.")
    if queued:
        click.echo(f"Queued {counted(queued, 'evaluation')} of earlier submissions.")


def _check_gold(loaded: LoadedRevision) -> None:
    """The results stay in this host's cache, where the site's gold run finds them."""
    from paribus.commands.terminal import progress_bar

    items = loaded.revision.items
    with closing(Host()) as host, progress_bar() as progress:
        scorer = KINDS[loaded.protocol.scorer].scorer(loaded.protocol, loaded.databases, host)
        gold = run_gold(scorer, items, host.slots.count, progress)
    failing = [item for item in items if gold[item.position].error]
    for item in failing:
        click.echo(f"gold_error on item {item.id}: {gold[item.position].error}")
    if failing:
        click.echo(f"Gold fails on {counted(len(failing), 'item')}, where no answer can score.")
    else:
        click.echo("Gold runs on every item.")
