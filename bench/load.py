"""Checks that real files get the same verdicts when idle, under CPU load, and with 1, 2 and 8 workers.

python -m bench.load MANIFEST PREDICTIONS...
"""

import json
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bench.measuring import new_site, start_workers
from paribus.benchmark.manifest import read_manifest
from paribus.loading.revision import load_revision
from paribus.runtime.environment import core_count
from tests.support.processes import busy_processes
from tests.support.sites import Site


class ItemOutcome(NamedTuple):
    """The result of one item in one file, and what it cost."""

    verdict: str
    soft_f1: float
    wall_seconds: float
    retried_alone: bool

    def has_same_score(self, other: "ItemOutcome") -> bool:
        return self.verdict == other.verdict and self.soft_f1 == other.soft_f1


Outcomes = list[ItemOutcome]
"""The outcome of every item of every file, in order."""


def score_offline(manifest: Path, files: Sequence[Path], site: Site, *, busy: int) -> tuple[Outcomes, float]:
    """Score the files with `paribus score` beside `busy` CPU-bound processes, and time that."""
    with busy_processes(busy):
        began = time.monotonic()
        lines = site.run("score", manifest, *files, "--json").splitlines()
        seconds = time.monotonic() - began
    items = [item for line in lines for item in json.loads(line)["items"]]
    return [ItemOutcome(*(item.get(name, 0) for name in ItemOutcome._fields)) for item in items], seconds


def score_on_site(
    manifest: Path, files: Sequence[Path], site: Site, *, workers: int, busy: int = 0, one_host: bool = False
) -> tuple[Outcomes, float]:
    """Upload the files to a site with this many workers, and return their outcomes and the seconds taken."""
    site.run("add-revision", manifest)
    _, token = site.add_user("bench")
    site.serve("--no-worker")
    start_workers(site, workers, one_host=one_host)
    parsed_manifest = read_manifest(manifest)
    with busy_processes(busy):
        began = time.monotonic()
        upload = partial(site.upload, token, parsed_manifest.benchmark, revision=parsed_manifest.revision)
        for number in [upload(system=file.stem, file=file) for file in files]:
            site.wait_until_scored(number, seconds=3600)
        seconds = time.monotonic() - began
    # A retry stores a second result for its item, which is the one that counts.
    results = {(number, position): result for number, position, result in site.results()}.values()
    outcomes = [
        ItemOutcome(
            result.verdict,
            result.measures.get("soft_f1", 0),
            result.cost.wall_seconds,
            result.cost.retried_alone,
        )
        for result in results
    ]
    return outcomes, seconds


CONDITIONS: dict[str, Callable[[Path, Sequence[Path], Site], tuple[Outcomes, float]]] = {
    "paribus score, idle": partial(score_offline, busy=0),
    "paribus score, beside 8 busy processes": partial(score_offline, busy=8),
    "site, 1 worker": partial(score_on_site, workers=1),
    "site, 2 workers": partial(score_on_site, workers=2),
    "site, 8 workers": partial(score_on_site, workers=8),
    "site, 8 workers that share the slots": partial(score_on_site, workers=8, one_host=True),
    "site, 2 workers, beside 8 busy processes": partial(score_on_site, workers=2, busy=8),
}


def main(manifest: Path, *files: Path) -> int:
    """Print how each condition compares with the first, and return 1 if any score differs."""
    print(f"{len(files)} files on {core_count()} cores, each condition in a new home")
    print(f"{'Condition':42} {'Verdicts':>8} {'Differ':>7} {'Retried':>8} {'Longest':>8} {'Time':>7}")
    time_limit = load_revision(read_manifest(manifest)).protocol.limits["time_limit"]
    baseline = None
    total_differing = 0
    for name, measure in CONDITIONS.items():
        with new_site() as site:
            outcomes, seconds = measure(manifest, files, site)
        if baseline is None:
            baseline = (outcomes, seconds)
        baseline_outcomes, baseline_seconds = baseline
        pairs = zip(outcomes, baseline_outcomes, strict=True)
        differing = sum(not outcome.has_same_score(expected) for outcome, expected in pairs)
        retried = sum(outcome.retried_alone for outcome in outcomes)
        # Above 1, a limit on wall time would have changed a verdict.
        longest = (
            max(outcome.wall_seconds for outcome in outcomes if outcome.verdict != "timeout") / time_limit
        )
        slowdown = seconds / baseline_seconds
        figures = f"{len(outcomes):8} {differing:7} {retried:8} {longest:7.2f}x {slowdown:6.1f}x"
        print(f"{name:42} {figures}", flush=True)
        total_differing += differing
    return 1 if total_differing else 0


if __name__ == "__main__":
    paths = [Path(argument).resolve() for argument in sys.argv[1:]]
    if len(paths) < 2:
        sys.exit(__doc__)
    sys.exit(main(*paths))
