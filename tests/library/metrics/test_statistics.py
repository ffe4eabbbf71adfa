"""Our confidence intervals and paired tests agree with SciPy, and cover the true value often enough."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.stats import binomtest

from paribus.statistics.intervals import difference_interval, score_interval, wilson_interval
from paribus.statistics.paired import holm, mcnemar, sign_flip_test
from paribus.statistics.units import Units


def outcomes(correct, n):
    return [1] * correct + [0] * (n - correct)


def test_the_interval_of_419_correct_out_of_500():
    assert [round(bound, 1) for bound in score_interval(outcomes(419, 500), range(500))] == [80.3, 86.8]


@given(st.integers(1, 600).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n))))
def test_the_interval_of_a_score_is_scipys_wilson_interval(counts):
    low, high = stats.binomtest(*counts).proportion_ci(method="wilson")
    assert score_interval(outcomes(*counts), range(counts[1])) == pytest.approx(
        (100 * low, 100 * high), abs=1e-9
    )


@pytest.mark.parametrize(("correct", "groups"), [(0, 20), (7, 20), (3, 6), (3, 5)])
def test_items_that_always_agree_with_their_group_count_as_one_with_students_t(correct, groups):
    tripled = [value for value in outcomes(correct, groups) for _ in range(3)]
    effective_size = (groups - 1) * (stats.norm.ppf(0.975) / stats.t.ppf(0.975, groups - 1)) ** 2
    interval = score_interval(tripled, [index // 3 for index in range(3 * groups)])
    assert interval == pytest.approx(wilson_interval(correct / groups, effective_size), abs=0.02)


def test_five_groups_are_enough_for_honest_coverage():
    generator = random.Random(1)
    groups = [index // 30 for index in range(150)]
    covered = 0
    for _ in range(400):
        rates = [generator.betavariate(2, 2) for _ in range(5)]
        low, high = score_interval([generator.random() < rates[group] for group in groups], groups)
        covered += low <= 50 <= high
    assert covered / 400 > 0.92
    assert difference_interval([1, 0, 0], "aaa") == (-100, 100)


def test_a_few_differences_of_partial_credit_are_counted_exactly():
    assert sign_flip_test([0.5, 0.4, 0.6, 0.45, 0.55], Units(range(5))) == 2 / 32


@given(st.integers(0, 700), st.integers(0, 700))
def test_mcnemar_is_scipys_exact_binomial_test(gained, lost):
    expected = stats.binomtest(gained, gained + lost).pvalue if gained + lost else 1
    assert mcnemar(gained, lost) == pytest.approx(expected, rel=1e-9, abs=1e-300)
    before = [0] * gained + [1] * lost + [1]
    after = [1] * gained + [0] * lost + [1]
    assert sign_flip_test(np.subtract(after, before), Units(range(len(before)))) == mcnemar(gained, lost)


@given(st.lists(st.lists(st.sampled_from([-1, 0, 1, 1]), min_size=1, max_size=4), min_size=2, max_size=9))
def test_the_sign_flip_test_on_groups_is_scipys_exact_permutation_test(groups):
    totals = [sum(group) for group in groups]
    expected = stats.permutation_test([totals], np.sum, permutation_type="samples", n_resamples=np.inf).pvalue
    differences = [value for group in groups for value in group]
    units = Units([number for number, group in enumerate(groups) for _ in group])
    assert sign_flip_test(differences, units) == pytest.approx(expected)


def test_the_sign_flip_test_on_partial_credit_is_close_to_scipys_permutation_test():
    before, after = np.random.default_rng(1).random((2, 200))
    options = {"permutation_type": "samples", "n_resamples": 20_000, "random_state": 1}
    expected = stats.permutation_test([after - before], np.sum, **options).pvalue
    assert sign_flip_test(after - before, Units(range(200))) == pytest.approx(expected, abs=0.02)


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert holm([0.9, 0.6]) == [1, 1]


@given(st.integers(0, 60), st.integers(0, 60), st.integers(1, 60))
def test_the_interval_of_a_difference_is_a_normal_one_on_the_padded_table(gained, lost, same):
    n = gained + lost + same + 2
    table = stats.rv_discrete(values=([1, -1, 0], np.array([gained + 0.5, lost + 0.5, same + 1]) / n))
    low, high = np.clip(stats.norm.interval(0.95, table.mean(), table.std() / n**0.5), -1, 1)
    interval = difference_interval([1] * gained + [-1] * lost + [0] * same, range(n - 2))
    assert interval == pytest.approx((100 * low, 100 * high), abs=1e-9)


def test_grouped_intervals_cover_the_truth_where_ungrouped_ones_do_not():
    generator = random.Random(1)
    groups = [index // 4 for index in range(200)]
    grouped = ungrouped = 0
    for _ in range(400):
        rates = [generator.choice([0.1, 0.9]) for _ in range(50)]
        scores = [generator.random() < rates[group] for group in groups]
        low, high = score_interval(scores, groups)
        grouped += low <= 50 <= high
        low, high = score_interval(scores, range(200))
        ungrouped += low <= 50 <= high
    assert ungrouped / 400 < 0.85 < 0.92 < grouped / 400


@pytest.mark.parametrize(("gained", "lost"), [(2600, 2401), (17_000, 17_000), (16_000, 17_500), (0, 6000)])
def test_mcnemar_on_very_many_changes_is_the_binomial_test(gained, lost):
    assert mcnemar(gained, lost) == pytest.approx(binomtest(gained, gained + lost).pvalue, rel=1e-8, abs=0)
