"""The command `paribus add-suite`, which adds a revision of a suite from its file.

The site's modules are imported inside the function, because they need Django to be set up first.
"""

from pathlib import Path

import click

from apps.cli.startup import migrate, print_state_locations
from paribus.benchmark.suite_file import read_suite
from paribus.cli.options import echo_sanitized
from paribus.errors import prefix_errors


@click.command("add-suite")
@click.argument("file", type=click.Path(path_type=Path, readable=False))
def command(file: Path) -> None:
    """Add a suite, which ranks systems by their mean score on several of the site's benchmarks.

    It can be repeated, and works whether or not the site is running.
    """
    definition = read_suite(file)
    migrate()
    print_state_locations()
    from apps.benchmarks.access import ANONYMOUS
    from apps.suites.board import board_of
    from apps.suites.services import add_suite, suite_url

    with prefix_errors(file):
        added = add_suite(None, definition)
    name = f"{definition.slug} {definition.revision}"
    echo_sanitized(f"Added the suite {name}." if added.is_new else f"{name} is on the site already.")
    if added.is_reworded:
        echo_sanitized("It now has this file's title and description.")

    board = board_of(ANONYMOUS, added.revision)
    for part in board.parts:
        echo_sanitized(f"  {part.slug} {part.snapshot.revision}: {part.metric.heading}, {part.share:.3g}%")
    echo_sanitized(f"Tracks: {', '.join(board.tracks) or 'none'}")
    for sentence in (*board.obstacles, *board.cautions):
        echo_sanitized(sentence)
    echo_sanitized(f"Its page is {suite_url(added.revision)}")
