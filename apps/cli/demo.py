import click

from apps.cli.serve import address_options, listen, serve
from apps.cli.startup import migrate, say_where_state_is


@click.command("demo", context_settings={"show_default": True})
@address_options
def command(host: str, port: int) -> None:
    """Load an example benchmark, have the worker score it, and serve it."""
    listener = listen(host, port)
    migrate()
    say_where_state_is()
    from django.urls import reverse

    from apps.cli import examples

    click.echo("Loading the examples")
    benchmark = examples.load()
    password = examples.new_password()
    click.echo("The worker is scoring them, which takes a few seconds")

    def greeting(address: str) -> str | None:
        if examples.being_scored(benchmark):
            return None
        return (
            f"\nThe example board is at {address}{reverse('board', args=[benchmark.slug])}\n"
            f"Sign in as {examples.VISITOR} with the password {password} (new at each start)\n"
            f"Files to upload are in {examples.FOLDER / 'predictions'}\n"
            "Ctrl-C stops the site"
        )

    serve(listener, greeting)
