"""The HTTP client through which commands such as `paribus submit` call a site's API."""

import io
import time
from collections.abc import Callable
from itertools import repeat, takewhile
from typing import Any

import click

from paribus.cli.options import Command
from paribus.errors import HostFailure, Refusal, Remedy, quoted
from paribus.runtime.retries import retry
from paribus.text import sanitize

_RESTART_WAIT_SECONDS = 120
_WAIT_SECONDS = 120
# The site reads the whole file before it replies.
_UPLOAD_WAIT_SECONDS = 900


def site_options(command: Command) -> Command:
    """Add the --site and --token options to a command."""
    site = click.option(
        "--site",
        envvar="PARIBUS_SITE",
        default="http://127.0.0.1:8000",
        metavar="URL",
        show_envvar=True,
        show_default=True,
    )
    token = click.option(
        "--token", envvar="PARIBUS_TOKEN", default="", show_envvar=True, help="Your API token."
    )
    return site(token(command))


class _ReportingBody(io.BytesIO):
    def __init__(self, body: bytes, on_progress: Callable[[int, int], None]) -> None:
        super().__init__(body)
        self._size = len(body)
        self._on_progress = on_progress

    def read(self, size: int | None = -1) -> bytes:
        piece = super().read(size)
        self._on_progress(self.tell(), self._size)
        return piece


class Client:
    """A client for one site's API, which authenticates with a token."""

    def __init__(self, site: str, token: str) -> None:
        if not site.startswith(("http://", "https://")):
            raise Refusal(f"--site must start with http:// or https://, not {quoted(site)}.")
        self.site = site.rstrip("/")
        if not (token.strip() and token.isascii()):
            raise Refusal(f"Set PARIBUS_TOKEN or --token to an API token. Make one at {self.site}/accounts/")
        self._headers = {"Authorization": f"Bearer {token.strip()}"}

    def call(
        self, method: str, path: str, *, wait_for_restart: bool = False, **options: Any
    ) -> dict[str, Any]:
        """Send a request, and return its JSON reply.

        A client error raises `Refusal`. A server error or a failed connection raises `HostFailure`, after two
        minutes of retries if `wait_for_restart` is set.
        """
        deadline = time.monotonic() + (_RESTART_WAIT_SECONDS if wait_for_restart else 0)
        pauses = takewhile(lambda _: time.monotonic() < deadline, repeat(2))
        return retry(lambda: self._send(method, path, options), on=HostFailure, pauses=pauses)

    def upload(
        self,
        path: str,
        fields: dict[str, Any],
        file: tuple[str, bytes],
        on_progress: Callable[[int, int], None],
    ) -> dict[str, Any]:
        """Post a form with a file's name and content. `on_progress` is told the bytes sent, and the total."""
        from urllib3 import encode_multipart_formdata

        given = {name: str(value) for name, value in fields.items() if value is not None}
        body, content_type = encode_multipart_formdata({**given, "file": file})
        return self.call(
            "POST",
            path,
            data=_ReportingBody(body, on_progress),
            headers=self._headers | {"Content-Type": content_type},
            timeout=_UPLOAD_WAIT_SECONDS,
        )

    def _send(self, method: str, path: str, options: dict[str, Any]) -> dict[str, Any]:
        import requests

        try:
            url = f"{self.site}/api/v1{path}"
            defaults: dict[str, Any] = {"headers": self._headers, "timeout": _WAIT_SECONDS}
            response = requests.request(method, url, allow_redirects=False, **defaults | options)
        except requests.RequestException as error:
            raise HostFailure(f"{self.site} cannot be reached ({type(error).__name__}).") from None
        error_class = HostFailure if response.status_code >= 500 else Refusal
        try:
            reply: dict[str, Any] = dict(response.json())
        except (ValueError, TypeError):
            raise error_class(
                f"{self.site} did not reply as a Paribus site does (status {response.status_code})."
            ) from None
        if response.ok:
            return reply
        if isinstance(reply.get("remedy"), dict):
            raise Refusal(sanitize(str(reply.get("cause"))), _parse_remedy(reply["remedy"]))
        raise error_class(sanitize(str(reply.get("detail"))))


def _parse_remedy(remedy: dict[str, Any]) -> Remedy:
    return Remedy(
        option=sanitize(str(remedy.get("option"))),
        choices=[str(choice) for choice in remedy.get("choices", ())],
        lead=sanitize(str(remedy.get("lead"))),
    )
