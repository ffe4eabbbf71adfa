"""Do real files get the same verdicts idle, beside busy processes, and with 1, 2 and 8 workers?

python -m bench.load MANIFEST PREDICTIONS...
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from paribus.home import cores
from paribus.manifests import read_manifest
from tests.support.processes import busy_processes, wait_for
from tests.support.sites import Site

Verdicts = list[tuple[str, float]]
"""Every item's verdict and Soft-F1, file after file."""

_STORED = """
SELECT verdict, measures FROM submissions_itemresult JOIN submissions_evaluation e ON e.id = evaluation_id
ORDER BY submission_id, position
"""


def offline(manifest: Path, files: Sequence[Path], site: Site, *, busy: int) -> tuple[Verdicts, float]:
    with busy_processes(busy):
        began = time.monotonic()
        lines = site.run("score", manifest, *files, "--json").splitlines()
        seconds = time.monotonic() - began
    return [
        (it["verdict"], it.get("soft_f1", 0)) for line in lines for it in json.loads(line)["items"]
    ], seconds


def hosted(
    manifest: Path, files: Sequence[Path], site: Site, *, workers: int, busy: int = 0
) -> tuple[Verdicts, float]:
    """Each worker has a slot of its own, so eight of them overload a small machine."""
    site.run("add-revision", manifest)
    _, token = site.add_user("bench")
    site.serve("--no-worker")
    for number in range(workers):
        site.worker(f"host-{number}", PARIBUS_SLOTS="1")
    wait_for(lambda: len(site.query("SELECT name FROM jobs_worker")) == workers, "the workers")
    named = read_manifest(manifest)
    with busy_processes(busy):
        began = time.monotonic()
        upload = partial(site.upload, token, named.benchmark, revision=named.revision)
        for number in [upload(system=file.stem, file=file) for file in files]:
            site.ended(number, seconds=3600)
        seconds = time.monotonic() - began
    return [(verdict, json.loads(own).get("soft_f1", 0)) for verdict, own in site.query(_STORED)], seconds


CONDITIONS: dict[str, Callable[[Path, Sequence[Path], Site], tuple[Verdicts, float]]] = {
    "paribus score, idle": partial(offline, busy=0),
    "paribus score, beside 8 busy processes": partial(offline, busy=8),
    "site, 1 worker": partial(hosted, workers=1),
    "site, 2 workers": partial(hosted, workers=2),
    "site, 8 workers": partial(hosted, workers=8),
    "site, 2 workers, beside 8 busy processes": partial(hosted, workers=2, busy=8),
}


def main(manifest: Path, *files: Path) -> int:
    # Encoding an upload borrows Django's test client, which wants settings.
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tests.settings")
    print(f"{len(files)} files on {cores()} cores, each condition in a new home")
    print(f"{'Condition':42} {'Verdicts':>8} {'Correct':>8} {'Differ':>7} {'Time':>7}")
    first, differing = None, 0
    for name, measure in CONDITIONS.items():
        with tempfile.TemporaryDirectory() as folder, closing(Site(Path(folder), quiet=True)) as site:
            verdicts, seconds = measure(manifest, files, site)
        first = first or (verdicts, seconds)
        differ = sum(ours != theirs for ours, theirs in zip(verdicts, first[0], strict=True))
        correct = sum(verdict == "correct" for verdict, _ in verdicts)
        print(f"{name:42} {len(verdicts):8} {correct:8} {differ:7} {seconds / first[1]:6.1f}x", flush=True)
        differing += differ
    return int(differing > 0)


if __name__ == "__main__":
    sys.exit(main(*(Path(each).resolve() for each in sys.argv[1:])) if sys.argv[2:] else __doc__)
