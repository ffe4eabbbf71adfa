import http.client
import os
import socket
from collections.abc import Callable
from contextlib import closing
from typing import Any

import click

from apps.cli.startup import migrate, say_where_state_is
from paribus.errors import Refusal


def address_options(command: Callable[..., Any]) -> Callable[..., Any]:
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
    say_where_state_is()
    serve(
        listener, lambda address: f"Paribus is serving at {address}/ (Ctrl-C stops it)", worker=not no_worker
    )


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise Refusal(f"Cannot listen on {host}, port {port}: {cause}. Choose another with --port.") from None


def serve(listener: socket.socket, greeting: Callable[[str], str | None], *, worker: bool = True) -> None:
    """Once the site answers, `greeting` is given its address until it has something to print."""
    from apps.cli import supervisor

    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}"

    def announce() -> bool:
        text = _answers(host, port) and greeting(address)
        if text:
            click.echo(text)
        return bool(text)

    supervisor.supervise([supervisor.web(listener), *([supervisor.worker()] if worker else [])], announce)


def _answers(host: str, port: int) -> bool:
    with closing(http.client.HTTPConnection(host, port, timeout=1)) as connection:
        try:
            connection.request("GET", "/healthz", headers={"Host": "localhost"})
            return connection.getresponse().status == http.client.OK
        except OSError:
            return False
