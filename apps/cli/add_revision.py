"""The command `paribus add-revision`, which publishes a revision from its manifest, or shows its dry run.

The site's modules are imported inside the functions, because they need Django to be set up first.
"""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from apps.cli.startup import migrate, print_state_locations
from paribus.benchmark.manifest import read_manifest
from paribus.cli.options import echo_sanitized, trust_scorer_option
from paribus.cli.sample_item import describe_sample_item
from paribus.errors import counted, prefix_errors, quoted_list
from paribus.loading.revision import LoadedRevision, check_trusted, load_revision
from paribus.offline.threads import check_all_gold
from paribus.runtime.host import Host

if TYPE_CHECKING:
    from apps.benchmarks.models import Revision

_MAX_REPEATS_SHOWN = 5


@click.command("add-revision")
@click.argument("manifest", type=click.Path(path_type=Path, readable=False))
@click.option("--dry-run", is_flag=True, help="Say what would change, check the gold, and add nothing.")
@click.option(
    "--switch", "protocol", flag_value="switch", help="Move back to a protocol that the revision had before."
)
@click.option(
    "--beside", "protocol", flag_value="beside", help="Score under this protocol too, and do not switch."
)
@trust_scorer_option
def command(
    manifest: Path, dry_run: bool, protocol: Literal["switch", "beside"] | None, trust_scorer: bool
) -> None:
    """Copy a revision into the site, and queue earlier submissions on it.

    It can be repeated, and works whether or not the site is running. With another [protocol], a known
    revision is scored again, and then switches to it.
    """
    loaded = load_revision(read_manifest(manifest))
    with prefix_errors(manifest):
        check_trusted(loaded.manifest, trust_scorer=trust_scorer)
    migrate()
    print_state_locations()
    from apps.benchmarks.services import find_stored_revision
    from apps.desk.dry_run import plan_settings
    from apps.desk.publishing import publish

    existing = find_stored_revision(loaded)
    name = f"{loaded.manifest.benchmark} {loaded.manifest.revision}"
    echo_sanitized(f"{name}: {counted(len(loaded.dataset.items), 'item')}")
    echo_sanitized(f"Fingerprint: {loaded.dataset.fingerprint}\nProtocol:    {loaded.protocol.hash}")
    has_new_scorer = trust_scorer and existing and existing.protocol_id != loaded.protocol.hash
    if dry_run or not existing or has_new_scorer:
        echo_sanitized(f"\n{describe_sample_item(loaded)}\n")
        if not existing:
            _print_item_changes(loaded)
        _check_gold(loaded)
    if existing:
        echo_sanitized(f"{name} is on the site already.")
        _print_protocol_move(existing, loaded.protocol.hash, protocol)

    settings_plan = plan_settings(loaded.manifest, loaded.dataset, loaded.protocol)
    for sentence in settings_plan.protocol_differences:
        echo_sanitized(sentence)
    if dry_run:
        for change in settings_plan.changes:
            echo_sanitized(change.planned)
        echo_sanitized("This was a dry run: nothing was added.")
        return

    published = publish(loaded, None, protocol)
    if not existing:
        echo_sanitized(f"Added {name}.")
    for change in settings_plan.changes:
        echo_sanitized(change.done)
    if published.evaluations_queued:
        echo_sanitized(
            f"Queued {counted(published.evaluations_queued, 'evaluation')} of earlier submissions."
        )
    if published.move:
        echo_sanitized(f"Follow it with: paribus desk report {published.move.pk}")


def _print_protocol_move(existing: "Revision", protocol_hash: str, mode: str | None) -> None:
    """Say what becomes of a revision that is on the site under another protocol than the manifest's."""
    if existing.protocol_id == protocol_hash:
        return
    if mode == "beside":
        outcome = "It is scored again under this one."
    elif not mode and existing.former_protocols.filter(protocol=protocol_hash).exists():
        outcome = "It has moved on from this one, and moves back only with --switch."
    else:
        outcome = "It is scored again under this one, and then switches."
    echo_sanitized(f"Its protocol there is {existing.protocol_id[:12]}. {outcome}")


def _print_item_changes(loaded: LoadedRevision) -> None:
    """Print how the items differ from the previous revision's, and which systems keep their rank."""
    from apps.desk.dry_run import plan_publication

    assert loaded.manifest.released
    plan = plan_publication(loaded.manifest.benchmark, loaded.dataset, loaded.manifest.released)
    if plan is None:
        return
    difference = plan.difference
    names_by_change = {
        "added": [item.id for item in difference.added],
        "removed": [item.id for item in difference.removed],
        "changed in prompt": [pair.after.id for pair in difference.prompt_changed],
        "changed only in gold": [pair.after.id for pair in difference.gold_changed],
        "with other tags or in another group": [item.id for item in difference.retagged],
        "to be regraded": [row.entry.name for row in plan.regraded],
        "to lose their rank": [row.entry.name for row, _ in plan.unranked],
    }
    echo_sanitized(f"\nAgainst {plan.previous}, {counted(difference.same, 'item')} stay the same.")
    for change, names in names_by_change.items():
        line = f"{len(names):>6,} {change}"
        if names:
            line += f": {quoted_list(names, 10)}"
        echo_sanitized(line)
    echo_sanitized("\n".join([*plan.notes, ""]))


def _check_gold(loaded: LoadedRevision) -> None:
    """Run all the gold and print the warnings. The site reuses the results from this host's cache."""
    from paribus.cli.terminal import progress_bar

    with closing(Host()) as host, progress_bar() as progress:
        groups = check_all_gold(loaded.local_executor(host), loaded.dataset.items, host.slots.count, progress)
    for group in groups:
        echo_sanitized(f"{group.title}: {counted(len(group.item_details), 'item')}")
        prefix = "gold_error on " if group.name == "error" else ""
        shown = group.item_details[:_MAX_REPEATS_SHOWN] if group.name == "repeated" else group.item_details
        for item, detail in shown:
            echo_sanitized(f"  {prefix}item {item.id}: {detail}")
        if hidden_count := len(group.item_details) - len(shown):
            echo_sanitized(f"  and {hidden_count:,} more")
    if not groups:
        echo_sanitized("Every item's gold can be scored, and the check found nothing doubtful.")
