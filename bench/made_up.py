"""Writes made-up multiple-choice benchmarks and predictions of any size, for the measurements."""

import json
import random
from collections.abc import Iterable
from pathlib import Path
from typing import Any

_LETTERS = "ABCD"
_WORDS = [
    f"{start}{end}" for start in ("ka", "mo", "li", "ter", "sun", "pa") for end in ("ra", "nd", "vo", "x")
]
_MANIFEST = """\
benchmark = "quiz"
title = "A made-up quiz"
revision = "v1"
released = 2026-01-01
kind = "choice"
items = "items.jsonl"

[columns]
prompt = "question"
gold = "answer"
tags = ["subject"]
"""


def words(generator: random.Random, count: int) -> str:
    return " ".join(generator.choices(_WORDS, k=count))


def write_lines(path: Path, values: Iterable[Any]) -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps(value) + "\n" for value in values)
    return path


def write_quiz(folder: Path, count: int, protocol: str = "") -> tuple[Path, list[dict[str, Any]]]:
    """Write a benchmark with four options to an item and 57 subjects. Return its manifest and its items."""
    generator = random.Random(count)
    items = [
        {
            "id": f"q{position}",
            "question": f"Question {position}: {words(generator, 20)}?",
            "choices": [f"{words(generator, 3)} {number}" for number in range(4)],
            "answer": generator.choice(_LETTERS),
            "subject": f"subject {position % 57}",
        }
        for position in range(count)
    ]
    folder.mkdir(parents=True, exist_ok=True)
    write_lines(folder / "items.jsonl", items)
    manifest = folder / "benchmark.toml"
    manifest.write_text(f"{_MANIFEST}\n[protocol]\n{protocol}\n")
    return manifest, items


def guess(generator: random.Random, item: dict[str, Any]) -> str:
    """Return a letter that is right about seven times in ten."""
    return str(item["answer"]) if generator.random() < 0.6 else generator.choice(_LETTERS)


def write_letters(path: Path, items: list[dict[str, Any]], seed: int) -> Path:
    """Write a predictions file with a letter for each item."""
    generator = random.Random(seed)
    return write_lines(path, ({"id": item["id"], "prediction": guess(generator, item)} for item in items))
