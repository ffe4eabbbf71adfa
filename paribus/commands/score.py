import json
from typing import Any

import click

from paribus.commands.options import PATH, scoring_options
from paribus.offline.request import Request
from paribus.offline.scoring import score_files


@click.command("score")
@click.argument("benchmark", type=PATH)
@click.argument("predictions", type=PATH, nargs=-1, required=True)
@scoring_options
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each file.")
def command(as_json: bool, **options: Any) -> None:
    """Score predictions files here, with no server.

    BENCHMARK is a benchmark.toml, or a questions file together with --databases.
    """
    request = Request(**options)
    if as_json:
        for report in score_files(request):
            click.echo(json.dumps(report.as_json()))
        return

    # Importing rich takes as long as scoring a small file, and --json does without it.
    from paribus.commands import terminal

    with terminal.progress_bar() as progress:
        reports = score_files(request, progress)
    terminal.show(reports)
