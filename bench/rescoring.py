"""How much of the first run's time does a file take once five of its answers have changed?"""

import json
import os
import random
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

import click

import paribus
from bench.measuring import PATH, seconds
from paribus.manifests import read_manifest
from paribus.offline.request import Request, read_files


@click.command()
@click.argument("manifest", type=PATH)
@click.argument("predictions", type=PATH)
@click.option("--rounds", default=9, help="Each changes another five, chosen at random.")
def main(manifest: Path, predictions: Path, rounds: int) -> None:
    """It scores in this process, so start-up is left out."""
    target, _, (alignment,) = read_files(Request(manifest, [predictions]), read_manifest(manifest))
    shares = []
    for seed in range(rounds):
        answers = {str(at): alignment.answers.get(at) for at in range(len(target.revision.listings))}
        with tempfile.TemporaryDirectory() as folder:
            os.environ["PARIBUS_HOME"], file = folder, Path(folder, "predictions.json")
            taken = []
            for changed in ([], random.Random(seed).sample(sorted(alignment.answers), 5)):
                answers |= {str(at): f"/* changed */ {answers[str(at)]}" for at in changed}
                file.write_text(json.dumps(answers))
                taken.append(seconds(partial(paribus.score, manifest, file, pair_by="position")))
        shares.append(taken[1] / taken[0])
    print(
        f"The second run takes {median(shares):.3f} of the first, from {min(shares):.3f} to {max(shares):.3f}"
    )


if __name__ == "__main__":
    main()
