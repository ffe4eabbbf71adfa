"""The `paribus serve` command, and the steps of serving that `paribus demo` shares with it."""

import http.client
import os
import shlex
import socket
from collections.abc import Callable
from contextlib import closing
from typing import Any

import click

from apps.cli.startup import migrate, print_state_locations
from paribus.errors import Refusal


def address_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the `--host` and `--port` options to a command."""
    port = click.option("--port", type=click.IntRange(0, 65535), default=8000, help="0 picks a free one.")
    host = click.option("--host", default="127.0.0.1", help="The address to listen on.")
    return port(host(command))


@click.command("serve", context_settings={"show_default": True})
@address_options
@click.option("--no-worker", is_flag=True, help="Leave the scoring to `paribus worker`.")
def command(host: str, port: int, no_worker: bool) -> None:
    """Run the site, a worker and the sweeper."""
    listener = listen(host, port)
    migrate()
    print_state_locations()

    def ready_message(address: str) -> str:
        return "\n".join([f"Paribus is serving at {address}/ (Ctrl-C stops it)", *first_steps(address)])

    serve(listener, ready_message, with_worker=not no_worker)


def first_steps(address: str) -> list[str]:
    """Return the lines that say how to start a site that has no maintainer or no benchmark."""
    from django.conf import settings
    from django.urls import reverse

    from apps.accounts.models import User
    from apps.benchmarks.models import Benchmark

    steps = []
    if not User.objects.filter(is_superuser=True, is_active=True).exists():
        # Another terminal would not have this one's setting, and would make a second site.
        setting = f"PARIBUS_HOME={shlex.quote(str(settings.HOME))} " if os.environ.get("PARIBUS_HOME") else ""
        steps += [
            "It has no maintainer yet. To make an account for one, run this in another terminal:",
            f"    {setting}paribus add-user YOUR-NAME --admin",
        ]
    if not Benchmark.objects.exists():
        steps += [
            "It has no benchmark yet. To start one from a spreadsheet, sign in as a maintainer at:",
            f"    {address}{reverse('new_benchmark')}",
        ]
    return steps


def listen(host: str, port: int) -> socket.socket:
    """Open the socket that the web process will serve on, or refuse an address that cannot be used."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise Refusal(f"Cannot listen on {host}, port {port}: {cause}. Choose another with --port.") from None


def serve(
    listener: socket.socket, ready_message: Callable[[str], str | None], *, with_worker: bool = True
) -> None:
    """Run the site until it is interrupted.

    Once the site responds, `ready_message` is called with its address until it returns text to print.
    """
    from apps.cli import supervisor

    host, port = listener.getsockname()[:2]
    # A wildcard address cannot be connected to, so loopback is used in its place.
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    url_host = f"[{host}]" if ":" in host else host
    address = f"http://{url_host}:{port}"

    def announce() -> bool:
        if not _is_healthy(host, port):
            return False
        message = ready_message(address)
        if message:
            click.echo(message)
        return bool(message)

    children = [supervisor.web_process(listener)]
    if with_worker:
        children.append(supervisor.worker_process())
    supervisor.supervise(children, announce)


def _is_healthy(host: str, port: int) -> bool:
    with closing(http.client.HTTPConnection(host, port, timeout=1)) as connection:
        try:
            connection.request("GET", "/healthz", headers={"Host": "localhost"})
            return connection.getresponse().status == http.client.OK
        except OSError:
            return False
