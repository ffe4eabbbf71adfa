"""The commands that talk to a site: `submit`, `publish`, `withdraw` and `cancel`."""

import json
import sys
import time
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from paribus.cli.client import Client, site_options
from paribus.cli.options import PATH, echo_sanitized, reading_options
from paribus.errors import HostFailure, Refusal, counted, prefix_errors, quoted
from paribus.files import MAX_BYTES, SizeLimit
from paribus.metrics.base import as_given
from paribus.text import sanitize_lines

_SURELY_ALLOWED_BYTES = 2**20


def _conditions_as_json(
    _context: click.Context, _option: click.Parameter, assignments: tuple[str, ...]
) -> str | None:
    """Turn the NAME=VALUE of each --condition into one JSON object. A value that is not JSON is text."""
    conditions = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise Refusal(f"--condition takes NAME=VALUE, not {quoted(name)}.")
        is_boolean = value.lower() in ("true", "false")
        try:
            conditions[name] = json.loads(value.lower() if is_boolean else value)
        except ValueError:
            conditions[name] = value
    return json.dumps(conditions) if conditions else None


@click.command("submit")
@click.argument("file", type=PATH)
@site_options
@click.option("--benchmark", required=True, metavar="SLUG")
@click.option("--system", required=True, metavar="NAME")
@click.option("--revision", required=True, help="The revision that the file was made for.")
@click.option(
    "--revision-confirmed",
    flag_value=True,
    default=None,
    help="The file is for that revision, though it fits another.",
)
@click.option("--track", required=True, help="One of the tracks that the benchmark's About page lists.")
@click.option(
    "--private/--public",
    default=None,
    help="A private upload is seen only by you, until you publish it. "
    "By default it is public, unless it replaces a private claim.",
)
@click.option("--condition", "conditions", multiple=True, metavar="NAME=VALUE", callback=_conditions_as_json)
@click.option("--claimed-score", metavar="SCORE")
@click.option("--source-url", metavar="URL")
@click.option("--date", metavar="YYYY-MM-DD")
@click.option("--owner", metavar="NAME", help="The system's owner, if you only co-own it.")
@click.option("--replaces", metavar="ID", help="A claim of yours that this file replaces.")
@reading_options
@click.option("--no-wait", is_flag=True, help="Do not follow the scoring.")
def submit(file: Path, site: str, token: str, benchmark: str, no_wait: bool, **fields: Any) -> None:
    """Upload a predictions file to a site, and follow its scoring."""
    client = Client(site, token)
    reply = _upload(client, f"/benchmarks/{quote(benchmark, safe='')}", file, fields)
    echo_sanitized(
        f"Submission {reply['id']}, lined up {reply['lined_up']}: {client.site}/submissions/{reply['id']}"
    )
    for warning in reply["warnings"]:
        echo_sanitized(f"Warning: {warning}")
    if not no_wait:
        submission = _wait_until_scored(client, reply["id"])
        _print_result(submission, printed_warnings=reply["warnings"])


def _upload(client: Client, benchmark_path: str, file: Path, fields: dict[str, Any]) -> dict[str, Any]:
    from paribus.cli.packing import pack
    from paribus.cli.terminal import progress_bar

    def check_size(size: int) -> None:
        # A site that refuses a large body closes the connection, and its message would be lost.
        if size > _SURELY_ALLOWED_BYTES:
            max_bytes = client.call("GET", benchmark_path).get("max_upload_bytes", MAX_BYTES)
            advice = (
                f"What the site would need of it is {size // 2**20:,} MB. Leave out any columns that scoring "
                "does not need, or ask the site's maintainers to raise its limit."
            )
            SizeLimit(max_bytes, advice).check(size)

    with progress_bar() as progress:
        with prefix_errors(file):
            packed = pack(file, check_size, progress)
        if packed.original_size > _SURELY_ALLOWED_BYTES:
            sizes = (
                f"{len(packed.data) / 2**20:,.1f} MB, for a file of {packed.original_size / 2**20:,.1f} MB"
            )
            click.echo(f"Sending {sizes}.", err=True)
        return client.upload(
            f"{benchmark_path}/submissions",
            fields | {"gunzip": packed.is_gzipped_original or None},
            (packed.name, packed.data),
            lambda done, total: progress("Sending, MB", done // 2**20, total // 2**20),
        )


def _wait_until_scored(client: Client, submission_id: int) -> dict[str, Any]:
    """Poll a submission and show its progress. Return the submission once its scoring has ended."""
    from paribus.cli.terminal import progress_bar

    previous_line = ""
    with progress_bar() as update_bar:
        while True:
            submission = client.call("GET", f"/submissions/{submission_id}", wait_for_restart=True)
            progress = submission["progress"]
            if not progress:
                return submission
            stage = f"Queued, number {progress['place']} in line" if progress["place"] else "Scoring"
            if progress.get("is_held_back"):
                stage = "Waiting for CPU time"
            update_bar(stage, progress["done"], progress["total"])
            line = progress["note"]
            # The bar is drawn only on a terminal, so a log gets the same numbers as text.
            if not sys.stderr.isatty():
                line = f"{stage}: {progress['done']}/{progress['total']}. {line}"
            if line and line != previous_line:
                click.echo(sanitize_lines(line.strip()), err=True)
            previous_line = line
            time.sleep(0.5)


def _print_result(submission: dict[str, Any], printed_warnings: list[str]) -> None:
    if submission["status"] == "failed":
        raise HostFailure(f"It was not scored. {sanitize_lines(submission['cause'])}")
    new_warnings = [warning for warning in submission["warnings"] if warning not in printed_warnings]
    for warning in new_warnings + submission["entry"]["flag_reasons"]:
        echo_sanitized(f"Warning: {warning}")
    evaluation = submission["evaluation"]
    metrics = ", ".join(f"{name} {as_given(value)}" for name, value in evaluation["metrics"].items())
    counts = counted(evaluation["n"], "item")
    if evaluation["correct"] is not None:
        counts = f"{evaluation['correct']}/{evaluation['n']} correct"
    echo_sanitized(f"{counts}: {metrics or submission['entry']['reason']}")
    echo_sanitized(_describe_visibility(submission))


def _describe_visibility(submission: dict[str, Any]) -> str:
    """Say whether a submission is public, private or withdrawn, and where it ranks."""
    if submission["withdrawn"]:
        return f"Withdrawn. `paribus publish {submission['id']}` puts it back."
    if submission["private"]:
        place = (
            f" It would be number {submission['would_place']} on its board."
            if submission["would_place"]
            else ""
        )
        return f"Private.{place} `paribus publish {submission['id']}` makes it public."
    return (
        f"Public, at rank {submission['rank']} on its board."
        if submission["rank"]
        else "Public, with no rank."
    )


def _action_command(name: str, help_text: str) -> click.Command:
    """Make a command that posts one action, such as `publish`, to a submission."""

    @click.command(name, help=help_text)
    @click.argument("submission_id", metavar="ID", type=int)
    @site_options
    def command(submission_id: int, site: str, token: str) -> None:
        reply = Client(site, token).call("POST", f"/submissions/{submission_id}/{name}")
        echo_sanitized(f"Submission {submission_id}: {reply['cause'] or _describe_visibility(reply)}")

    return command


publish = _action_command("publish", "Put a private or withdrawn submission on its board.")
withdraw = _action_command("withdraw", "Take a submission off the boards.")
cancel = _action_command("cancel", "Stop a submission that is not scored yet.")
