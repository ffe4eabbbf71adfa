"""Measures files of long outputs: their time and memory offline, and whether a site gives the same score.

python -m bench.long_outputs [--services]
"""

import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from bench.made_up import guess, words, write_lines, write_quiz
from bench.measuring import new_site, peak_mb, usage_of
from tests.support.processes import descendants

_WORDS_IN_10_KB = 2060


def runs_of_outputs(items: list[dict[str, Any]], run_count: int, kilobytes: int) -> Iterator[dict[str, Any]]:
    generator = random.Random(0)
    paragraphs = [words(generator, _WORDS_IN_10_KB // 10) for _ in range(2000)]
    for run in range(run_count):
        for item in items:
            reasoning = "\n".join(generator.choices(paragraphs, k=kilobytes))
            yield {"id": item["id"], "run": run, "output": f"{reasoning} \\boxed{{{guess(generator, item)}}}"}


def lm_eval_log(items: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Yield the lines of a log with worked examples in its prompts, which it repeats for each option."""
    generator = random.Random(0)
    examples = words(generator, 400)
    for position, item in enumerate(items):
        options = "".join(f"\n{letter}. {text}" for letter, text in zip("ABCD", item["choices"], strict=True))
        prompt = f"{examples}\n\n{item['question']}{options}\nAnswer:"
        chosen = guess(generator, item)
        responses = [["-0.5" if letter == chosen else "-3.0", "False"] for letter in "ABCD"]
        yield {
            "doc_id": position,
            "doc": item,
            "target": item["answer"],
            "arguments": {
                f"gen_args_{letter}": {"arg_0": prompt, "arg_1": f" {letter}"} for letter in "ABCD"
            },
            "resps": [[response] for response in responses],
            "filtered_resps": responses,
            "filter": "none",
            "acc": float(chosen == item["answer"]),
        }


def score_on_site(site: Any, manifest: Path, file: Path) -> tuple[float, float]:
    """Send a file with `paribus submit`, and return its accuracy and the web process's peak memory in MB."""
    site.run("add-revision", manifest)
    _, token = site.add_user("bench")
    server = site.serve()
    options = ["--benchmark", "quiz", "--revision", "v1", "--track", "system", "--system", "Made up"]
    usage_of([*site.command, "submit", file, *options], {"PARIBUS_SITE": site.url, "PARIBUS_TOKEN": token})
    accuracy = site.get("/submissions/1")["evaluation"]["metrics"]["accuracy"]
    return accuracy, max(map(peak_mb, descendants(server.pid, "apps.config.web")))


@click.command()
@click.option("--services", is_flag=True, help="Run the site on PostgreSQL and Redis.")
def main(services: bool) -> None:
    # Each has its number of items, its runs and kilobytes if it is not a log, and whether a site takes it.
    cases = {
        "64 runs of 500 answers of 10 kB": (500, (64, 10), True),
        "An lm-eval log of 14,042 items": (14_042, None, True),
        "64 runs of 500 answers of 64 kB": (500, (64, 64), False),
        "64 runs of 3,125 answers of 10 kB": (3125, (64, 10), False),
    }
    print(f"{'File':36} {'MB':>6} {'CPU s':>6} {'Memory':>7} {'Score':>6} {'On site':>8} {'Web MB':>7}")
    for name, (item_count, runs, is_sent) in cases.items():
        if services and not is_sent:
            continue
        with new_site(on_services=services) as site:
            manifest, items = write_quiz(
                site.folder / "quiz", item_count, 'extract = "boxed"' if runs else ""
            )
            lines = runs_of_outputs(items, *runs) if runs else lm_eval_log(items)
            file = write_lines(site.folder / "predictions.jsonl", lines)
            output, seconds, memory, _ = usage_of(
                [*site.command, "score", manifest, file, "--json"], site.env
            )
            row = f"{name:36} {file.stat().st_size / 1e6:6.0f} {seconds:6.1f} {memory:7.0f}"
            row += f" {json.loads(output)['metrics']['accuracy']:6.2f}"
            if is_sent:
                row += " {:8.2f} {:7.0f}".format(*score_on_site(site, manifest, file))
            print(row, flush=True)


if __name__ == "__main__":
    main()
