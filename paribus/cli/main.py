"""The entry point of the `paribus` command, which finds each subcommand and turns errors into exit codes."""

import importlib
import os
import sys
from pathlib import Path

import click

import paribus
from paribus.errors import HostFailure, Refusal
from paribus.runtime.garbage_collection import reduce_garbage_collection

# The module that defines each command. It is imported only when it is run, so scoring never loads Django.
COMMANDS = {
    "score": "paribus.cli.score",
    "explain": "paribus.cli.explain",
    "compare": "paribus.cli.compare",
    "init": "paribus.cli.init",
    "submit": "paribus.cli.remote",
    "publish": "paribus.cli.remote",
    "withdraw": "paribus.cli.remote",
    "cancel": "paribus.cli.remote",
    "demo": "apps.cli.demo",
    "serve": "apps.cli.serve",
    "worker": "apps.cli.worker",
    "add-revision": "apps.cli.add_revision",
    "add-suite": "apps.cli.add_suite",
    "desk": "apps.cli.desk",
    "add-user": "apps.cli.add_user",
    "backup": "apps.cli.backup",
    "restore": "apps.cli.backup",
    "manage": "apps.cli.manage",
}


class _LazyCommandGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module_name = COMMANDS[cmd_name]
        if module_name.startswith("apps."):
            _put_site_on_path()
        members = vars(importlib.import_module(module_name)).values()
        commands = {member.name: member for member in members if isinstance(member, click.Command)}
        return commands[cmd_name]


def _put_site_on_path() -> None:
    """Make `apps` importable. A wheel has it inside the package, and a checkout has it beside the package."""
    package = Path(paribus.__file__).parent
    bundled_site = package / "_site"
    site = str(bundled_site if bundled_site.is_dir() else package.parent)
    if sys.path[0] != site:
        sys.path.insert(0, site)


@click.group(cls=_LazyCommandGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(paribus.__version__, prog_name="paribus")
def cli() -> None:
    """Score predictions, and host a leaderboard that ranks only what is comparable."""


def main() -> None:
    """Run a command. Exit with 2 if its input is refused, and with 1 if the host or a service fails."""
    reduce_garbage_collection()
    # In the site's processes, pydantic would search every installed package for plugins, and we use none.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    try:
        cli(prog_name="paribus")
    except (Refusal, HostFailure) as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2 if isinstance(error, Refusal) else 1)
