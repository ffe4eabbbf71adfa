"""The bootstrap of a weighted mean over benchmarks, against formulas and against simulated truth."""

import numpy as np
import pytest
from scipy import stats

from paribus.statistics.bootstrap import paired_bootstrap, resample
from paribus.statistics.stratified import combine_resamples, combined_interval, resample_means
from paribus.statistics.units import Units

WEIGHTS = np.array([1, 1, 2])


def resample_parts(parts):
    """Return each system's resamples of every part, given each part's scores by system and item."""
    by_part = [resample_means(list(scores), Units(range(scores.shape[1]))) for scores in parts]
    return list(zip(*by_part, strict=True))


def p_value(difference, first, second):
    by_part = [one.paired - other.paired for one, other in zip(first, second, strict=True)]
    return paired_bootstrap(difference, combine_resamples(by_part, WEIGHTS), 64)[0]


@pytest.mark.parametrize("chances", [(0.5, 0.7, 0.6), (0.3, 0.85, 0.8)])
def test_intervals_cover_the_truth_and_the_test_keeps_its_level(chances):
    random = np.random.RandomState(1)
    parts = [(random.rand(2000, 150) < chance).astype(float) for chance in chances]
    systems = resample_parts(parts)
    means = np.average([scores.mean(axis=1) for scores in parts], axis=0, weights=WEIGHTS)

    truth = np.average(chances, weights=WEIGHTS)
    intervals = [combined_interval([part.for_interval for part in system], WEIGHTS) for system in systems]
    assert np.mean([low <= truth <= high for low, high in intervals]) == pytest.approx(0.95, abs=0.015)
    p_values = [p_value(means[n] - means[n + 1], systems[n], systems[n + 1]) for n in range(0, 2000, 2)]
    assert np.mean(np.array(p_values) < 0.05) == pytest.approx(0.05, abs=0.02)


def test_the_p_value_is_that_of_a_permutation_test():
    random = np.random.RandomState(2)
    difficulty = random.rand(3, 1, 400)
    parts = (difficulty + random.normal(0, 0.15, (3, 2, 400)) < [[0.62], [0.59]]).astype(float)
    gains = ((parts[:, 0] - parts[:, 1]) * WEIGHTS[:, None] / WEIGHTS.sum() / 400).ravel()
    expected = stats.permutation_test((gains,), np.sum, permutation_type="samples", random_state=3).pvalue
    assert 0.001 < expected < 0.5
    assert p_value(gains.sum(), *resample_parts(parts)) == pytest.approx(expected, rel=0.25)


def test_stored_resamples_of_equal_parts_are_made_independent():
    indexes = [position % 2 for position in range(200)]
    stored = resample([(0,), (1,)], indexes, Units(range(200)), lambda totals, count: totals[0] / count)
    combined = combine_resamples([stored] * 4, [1] * 4)
    assert combined.std() == pytest.approx(stored.std() / 2, rel=0.06)


def test_a_group_is_drawn_whole():
    units = Units(position // 10 for position in range(1000))
    [resamples] = resample_means([np.array([position // 10 % 2 for position in range(1000)], float)], units)
    assert [values.std() for values in resamples] == pytest.approx([0.05, 0.05], rel=0.06)


def test_perfect_scores_have_no_interval():
    [system] = resample_parts([np.ones((1, 20))] * 3)
    assert combined_interval([part.for_interval for part in system], WEIGHTS) is None
