import json
from pathlib import Path
from typing import Any

import click

from paribus.offline import Request, score_files
from paribus.predictions.ways import WAYS

_PATH = click.Path(path_type=Path, readable=False)


def _names(_context: click.Context, _option: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else [name.strip() for name in text.split(",") if name.strip()]


@click.command("score")
@click.argument("benchmark", type=_PATH)
@click.argument("predictions", type=_PATH, nargs=-1, required=True)
@click.option(
    "--databases", type=_PATH, metavar="DIR", help="The databases, if BENCHMARK is a questions file."
)
@click.option(
    "--only-databases", metavar="A,B", callback=_names, help="Score only the items of these databases."
)
@click.option("--match", metavar="RULE", help="How results are compared.  [default: bird]")
@click.option(
    "--written-for", type=_PATH, metavar="BENCHMARK", help="The revision that the files were made for."
)
@click.option("--pair-by", type=click.Choice(list(WAYS)), help="What the keys are, where that is ambiguous.")
@click.option(
    "--time-limit", type=float, metavar="S", help="CPU seconds a query.  [default: the manifest's, or 30]"
)
@click.option(
    "--jobs", type=int, metavar="N", help="Queries at once, within the host's slots.  [default: the cores]"
)
@click.option("--no-cache", is_flag=True, help="Ignore stored results.")
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each file.")
def command(as_json: bool, no_cache: bool, **options: Any) -> None:
    """Score predictions files here, with no server.

    BENCHMARK is a benchmark.toml, or a questions file together with --databases.
    """
    request = Request(cache=not no_cache, **options)
    if as_json:
        for report in score_files(request):
            click.echo(json.dumps(report.as_json()))
        return

    # Importing rich takes as long as scoring a small file, and --json does without it.
    from paribus.commands import terminal

    with terminal.progress_bar() as progress:
        reports = score_files(request, progress)
    terminal.show(reports)
