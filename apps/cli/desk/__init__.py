"""The `paribus desk` command group, which runs a maintainer's actions on the site's own host."""

import click

from apps.cli.desk import cpu_allowance, defects, entries, judges, moderation, scoring
from apps.cli.startup import migrate


class _MigratingGroup(click.Group):
    """A group whose commands migrate the database before they run."""

    def add_command(self, cmd: click.Command, name: str | None = None) -> None:
        """Add a command that migrates only after its arguments are parsed, so that --help changes nothing."""
        action = cmd.callback
        assert action

        def run(**options: object) -> None:
            migrate()
            action(**options)

        cmd.callback = run
        super().add_command(cmd, name)


@click.group("desk", cls=_MigratingGroup)
def command() -> None:
    """Revalidate, invalidate, exclude, remove, suspend, import, and keep the defect ledger.

    These work whether or not the site is running. Each change goes into the audit log.
    """


# Every click command that these modules define is a subcommand.
for module in (scoring, entries, defects, judges, cpu_allowance, moderation):
    for member in vars(module).values():
        if isinstance(member, click.Command):
            command.add_command(member)
