from contextlib import closing

import click

from apps.cli.startup import needs_migrating, say_where_state_is, set_up
from paribus.errors import HostFailure, Refusal, counted
from paribus.load.host import Host


@click.command("worker")
def command() -> None:
    """Run a worker and the sweeper, with no web server."""
    set_up()
    from django.db import OperationalError

    from apps.cli import supervisor

    try:
        if needs_migrating():
            raise Refusal(
                "The site's database is empty, or older than this worker. Start `paribus serve` first, "
                "and give this worker the same DATABASE_URL or PARIBUS_HOME."
            )
    except OperationalError as error:
        raise HostFailure(f"The site's database cannot be used: {error}") from None
    say_where_state_is()
    with closing(Host()) as host:
        click.echo(f"Paribus is working, with {counted(host.slots.count, 'slot')} (Ctrl-C stops it)")
    supervisor.supervise([supervisor.worker()], announce=lambda: True)
