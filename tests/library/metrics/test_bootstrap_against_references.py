"""The bootstrap of BLEU and chrF against sacreBLEU's own, and how often macro-F1's interval is right."""

import json
import random

import pytest
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from paribus.metrics.definitions.classification import MacroF1, _Classes
from paribus.metrics.item_statistics import ItemStatistics
from paribus.metrics.measurement import Measurement
from paribus.offline.request import ScoringRequest
from paribus.offline.scoring import score_files
from paribus.statistics.units import Units
from tests.support.needs import shared_data

# The share of items that have each pair of gold and answer.
POPULATION = {
    ("a", "a"): 0.50,
    ("a", "b"): 0.07,
    ("a", "c"): 0.03,
    ("b", "b"): 0.20,
    ("b", "a"): 0.07,
    ("b", None): 0.01,
    ("c", "c"): 0.07,
    ("c", "a"): 0.05,
}


@pytest.mark.extended
def test_macro_f1s_interval_covers_the_truth_in_about_95_of_100_trials():
    metric = MacroF1("macro_f1", None)
    vectors = [_Classes("abc").statistics(gold, answer) for gold, answer in POPULATION]
    truth = 100 * (1.00 / 1.22 + 0.40 / 0.55 + 0.14 / 0.22) / 3
    chance = random.Random(1)
    trials = 400
    covered = 0
    for _ in range(trials):
        sample = chance.choices(vectors, list(POPULATION.values()), k=300)
        low, high = Measurement.of(metric, ItemStatistics.of(sample), Units(range(300))).interval()
        covered += low <= truth <= high
    assert 0.92 <= covered / trials <= 0.98


@pytest.mark.extended
def test_intervals_and_conclusions_agree_with_sacrebleus_paired_bootstrap():
    folder = shared_data("wmt22") / "de-en"
    paths = sorted(folder.glob("predictions/*"))
    ours = [report.scored for report in score_files(ScoringRequest(folder, paths))]
    items = map(json.loads, (folder / "items.jsonl").read_text().splitlines())
    references = [*zip(*(item["references"] for item in items), strict=True)]
    systems = [(path.stem, path.read_text().rstrip("\n").split("\n")) for path in paths]
    their_metrics = {"bleu": BLEU(references=references), "chrf": CHRF(references=references)}
    _, theirs = PairedTest(systems, their_metrics, references=None, test_type="bs")()

    conclusions = []
    for metric, results in zip(ours[0].metrics, (theirs["BLEU"], theirs["chrF2"]), strict=True):
        baseline, *others = measurements = [scored.measure(metric) for scored in ours]
        for measurement, result in zip(measurements, results, strict=True):
            low, high = measurement.interval()
            assert (high - low) / 2 == pytest.approx(result.ci, abs=0.15)
        for measurement, result in zip(others, results[1:], strict=True):
            if not 0.02 < result.p_value < 0.1:
                conclusions.append(result.p_value < 0.05)
                assert (measurement.p_value_against(baseline) < 0.05) == conclusions[-1]
    assert set(conclusions) == {True, False}
