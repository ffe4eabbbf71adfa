import os
from pathlib import Path
from typing import Any

import click
import tomli_w

from paribus.commands.options import PATH, say
from paribus.errors import Refusal, counted, naming
from paribus.kinds import KINDS
from paribus.loading import load_revision
from paribus.manifests import read_manifest
from paribus.sketching import sketch


@click.command("init")
@click.argument("items", type=PATH)
@click.option("--kind", type=click.Choice(list(KINDS)), help="By default, what the file looks like.")
@click.option("--id", metavar="COLUMN")
@click.option("--prompt", metavar="COLUMN")
@click.option(
    "--gold", multiple=True, metavar="COLUMN", help="Give it once for each field, if there are several."
)
@click.option("--output", type=PATH, metavar="FILE", help="By default, benchmark.toml beside ITEMS.")
def command(items: Path, kind: str | None, output: Path | None, **columns: Any) -> None:
    """Write a first benchmark.toml for an items file."""
    output = output or items.with_name("benchmark.toml")
    with naming(items):
        manifest = sketch(items, kind, columns) | {"items": os.path.relpath(items, output.parent)}
    text = tomli_w.dumps(manifest)
    try:
        with output.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise Refusal(
            f"{output} cannot be written: {error.strerror}. Choose another with --output."
        ) from None
    say(f"{text}\nWrote that to {output}. The kind, the columns and the matches are guesses, so check them.")
    if manifest["kind"] == "judged":
        say(
            "Name the judge's model in it and set PARIBUS_JUDGE_URL, or give it a table of judgments instead."
        )
    try:
        loaded = load_revision(read_manifest(output))
    except Refusal as refusal:
        say(f"It needs an edit before it works. {refusal}")
    else:
        say(
            f"It reads {counted(len(loaded.revision.items), 'item')}. Try it with: "
            f"paribus score {output} PREDICTIONS"
        )
