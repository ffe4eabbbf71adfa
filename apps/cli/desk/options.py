from pathlib import Path

import click

from paribus.errors import naming
from paribus.files import read_bytes

NUMBER = click.IntRange(1, 2**62)
slug = click.argument("slug", metavar="BENCHMARK")
reason = click.option("--reason", required=True, help="Readers see it in the audit log.")


def contents(path: Path) -> bytes:
    with naming(path):
        return read_bytes(path)
