"""The bootstrap of a weighted mean over benchmarks, against formulas and against simulated truth."""

import numpy as np
import pytest
from scipy import stats

from paribus.statistics.bootstrap import resample
from paribus.statistics.intervals import wilson_interval
from paribus.statistics.stratified import (
    PartDifference,
    PartEstimate,
    combine_resamples,
    combined_interval,
    combined_p_value,
    resample_means,
)
from paribus.statistics.units import Units

WEIGHTS = np.array([1, 1, 2])


def resample_parts(parts):
    """Return each system's resamples of every part, given each part's scores by system and item."""
    by_part = [resample_means(list(scores), Units(range(scores.shape[1]))) for scores in parts]
    return list(zip(*by_part, strict=True))


def interval(parts, systems, number):
    estimates = []
    for scores, resamples in zip(parts, systems[number], strict=True):
        share = scores[number].mean()
        low, high = wilson_interval(share, len(scores[number]))
        estimates.append(PartEstimate(share, (low / 100, high / 100), resamples.for_interval))
    return combined_interval(estimates, WEIGHTS)


def p_value(parts, systems, first, second):
    """Test two systems, which are given by their numbers."""
    gains = [scores[first] - scores[second] for scores in parts]
    differences = [
        PartDifference(part_gains.mean(), one.paired - other.paired, len(part_gains))
        for part_gains, one, other in zip(gains, systems[first], systems[second], strict=True)
    ]
    return combined_p_value(differences, WEIGHTS, sum(map(np.count_nonzero, gains)))


@pytest.mark.parametrize("chances", [(0.5, 0.7, 0.6), (0.3, 0.85, 0.8)])
def test_intervals_cover_the_truth_and_the_test_keeps_its_level(chances):
    random = np.random.RandomState(1)
    parts = [(random.rand(2000, 150) < chance).astype(float) for chance in chances]
    systems = resample_parts(parts)

    truth = np.average(chances, weights=WEIGHTS)
    intervals = [interval(parts, systems, number) for number in range(2000)]
    # Each end is the wider of two estimates, so an interval errs on the side of covering.
    assert 0.94 < np.mean([low <= truth <= high for low, high in intervals]) < 0.98
    p_values = [p_value(parts, systems, n, n + 1) for n in range(0, 2000, 2)]
    assert np.mean(np.array(p_values) < 0.05) == pytest.approx(0.05, abs=0.02)


def test_luck_on_a_small_part_does_not_pass_for_a_lead():
    random = np.random.RandomState(4)
    parts = [(random.rand(2000, size) < 0.5).astype(float) for size in (300, 300, 8)]
    systems = resample_parts(parts)
    p_values = [p_value(parts, systems, n, n + 1) for n in range(0, 2000, 2)]
    assert np.mean(np.array(p_values) < 0.05) < 0.065


def test_the_p_value_is_that_of_a_permutation_test():
    random = np.random.RandomState(2)
    difficulty = random.rand(3, 1, 400)
    parts = (difficulty + random.normal(0, 0.15, (3, 2, 400)) < [[0.62], [0.59]]).astype(float)
    gains = ((parts[:, 0] - parts[:, 1]) * WEIGHTS[:, None] / WEIGHTS.sum() / 400).ravel()
    expected = stats.permutation_test((gains,), np.sum, permutation_type="samples", random_state=3).pvalue
    assert 0.001 < expected < 0.5
    assert p_value(parts, resample_parts(parts), 0, 1) == pytest.approx(expected, rel=0.25)


def test_stored_resamples_of_equal_parts_are_made_independent():
    indexes = [position % 2 for position in range(200)]
    stored = resample([(0,), (1,)], indexes, Units(range(200)), lambda totals, count: totals[0] / count)
    combined = combine_resamples([stored] * 4, [1] * 4)
    assert combined.std() == pytest.approx(stored.std() / 2, rel=0.06)


def test_a_group_is_drawn_whole():
    units = Units(position // 10 for position in range(1000))
    [resamples] = resample_means([np.array([position // 10 % 2 for position in range(1000)], float)], units)
    assert [values.std() for values in resamples] == pytest.approx([0.05, 0.05], rel=0.06)


def test_a_small_part_that_is_often_perfect_is_not_taken_as_certain():
    random = np.random.RandomState(5)
    parts = [(random.rand(2000, size) < 0.9).astype(float) for size in (300, 300, 12)]
    systems = resample_parts(parts)
    intervals = [interval(parts, systems, number) for number in range(2000)]
    assert np.mean([low <= 0.9 <= high for low, high in intervals]) > 0.93


def test_a_mean_that_nothing_can_vary_has_no_interval():
    assert combined_interval([PartEstimate(100, None, np.full(2000, 100.0))] * 3, WEIGHTS) is None
