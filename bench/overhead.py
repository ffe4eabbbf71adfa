"""Measures `paribus score` on made-up multiple choice, against a bare script that only compares letters.

python -m bench.overhead
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import click

from bench.made_up import write_letters, write_quiz
from bench.measuring import medians, rounds_option, usage_of
from tests.support.processes import PARIBUS

SIZES = (14_042, 100_000)
_BARE_SCRIPT = """
import json, sys
items = [json.loads(line) for line in open(sys.argv[1])]
answers = {record["id"]: record["prediction"] for record in map(json.loads, open(sys.argv[2]))}
print(sum(answers.get(item["id"]) == item["answer"] for item in items) / len(items))
"""


def cpu_seconds(command: list[object]) -> float:
    return usage_of(command).cpu_seconds


@click.command()
@rounds_option
def main(rounds: int) -> None:
    print(f"{'Items':>8} {'Bare, s':>8} {'Paribus, s':>11} {'Ratio':>6} {'Bare, MB':>9} {'Paribus, MB':>12}")
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            manifest, items = write_quiz(Path(folder), size)
            file = write_letters(Path(folder, "predictions.jsonl"), items, seed=1)
            commands: dict[str, list[object]] = {
                "bare": [sys.executable, "-c", _BARE_SCRIPT, Path(folder, "items.jsonl"), file],
                "paribus": [*PARIBUS, "score", manifest, file, "--json"],
            }
            memory = {name: usage_of(command).peak_mb for name, command in commands.items()}
            seconds = medians(
                {name: partial(cpu_seconds, command) for name, command in commands.items()}, rounds
            )
        print(
            f"{size:8,} {seconds['bare']:8.2f} {seconds['paribus']:11.2f} "
            f"{seconds['paribus'] / seconds['bare']:6.1f} {memory['bare']:9.0f} {memory['paribus']:12.0f}"
        )


if __name__ == "__main__":
    main()
