"""`paribus desk`: a maintainer's actions, from the site's own host."""

import click

from apps.cli.desk import defects, entries, judges, scoring
from apps.cli.startup import migrate


class _Desk(click.Group):
    def add_command(self, cmd: click.Command, name: str | None = None) -> None:
        """Each migrates only once its arguments are parsed, so that --help touches nothing."""
        action = cmd.callback
        assert action

        def run(**options: object) -> None:
            migrate()
            action(**options)

        cmd.callback = run
        super().add_command(cmd, name)


@click.group("desk", cls=_Desk)
def command() -> None:
    """Revalidate, invalidate, exclude, import, and keep the defect ledger.

    These work whether or not the site is running. Each change goes into the audit log.
    """


for module in (scoring, entries, defects, judges):
    for each in vars(module).values():
        if isinstance(each, click.Command):
            command.add_command(each)
