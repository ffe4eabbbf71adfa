"""The interval and the test of a metric that is not a mean."""

import random

import pytest
from scipy.stats import bootstrap

from paribus.metrics.base import Metric
from paribus.metrics.item_statistics import ItemStatistics
from paribus.metrics.measurement import Measurement
from paribus.statistics.units import Units


class Ratio(Metric):
    """The first statistic's sum over the second's."""

    def statistics(self, item, result):
        raise NotImplementedError

    def value(self, totals, count):
        return 100 * totals[0] / totals[1]


def measure(vectors, groups=None):
    units = Units(groups or range(len(vectors)))
    return Measurement.of(Ratio("ratio", None), ItemStatistics.of(vectors), units)


def made_up(count, seed):
    chance = random.Random(seed)
    lengths = [chance.randint(1, 9) for _ in range(count)]
    return [(chance.randint(0, length), length) for length in lengths]


def width(interval):
    return interval[1] - interval[0]


def test_the_interval_agrees_with_scipys_and_repeats():
    vectors = made_up(400, seed=1)
    theirs = bootstrap(
        list(zip(*vectors, strict=True)),
        lambda found, lengths, axis: 100 * found.sum(axis) / lengths.sum(axis),
        paired=True,
        method="percentile",
        random_state=1,
    )
    assert measure(vectors).interval() == pytest.approx(tuple(theirs.confidence_interval), abs=0.3)
    assert measure(vectors).interval() == measure(vectors).interval()


def test_copies_in_one_group_add_no_certainty():
    vectors = made_up(100, seed=2)
    groups = [*range(100)] * 4
    assert measure(vectors * 4, groups).interval() == pytest.approx(measure(vectors).interval())
    assert width(measure(vectors * 4).interval()) < 0.6 * width(measure(vectors).interval())


def test_the_test_is_paired():
    before = made_up(400, seed=3)
    after = [(min(found + 1, length), length) for found, length in before[:30]] + before[30:]
    assert measure(after).interval()[0] < measure(before).value
    assert measure(after).p_value_against(measure(before)) < 0.001
    assert measure(after).difference_interval(measure(before))[0] > 0


def test_equal_systems_and_a_single_changed_item_show_no_difference():
    before = made_up(50, seed=4)
    assert measure(before).p_value_against(measure(before)) == 1
    assert measure([(500, 500), *before[1:]]).p_value_against(measure(before)) == 1


@pytest.mark.thorough
def test_about_one_in_twenty_tests_of_equally_good_systems_is_significant():
    trials = 120
    p_values = [
        measure(made_up(60, seed)).p_value_against(measure(made_up(60, seed + trials)))
        for seed in range(trials)
    ]
    assert 1 <= sum(p_value < 0.05 for p_value in p_values) <= 13


@pytest.mark.parametrize("distinct", [1, 256, 257, 70_000])
def test_statistics_come_back_as_they_were_stored(distinct):
    vectors = [(number, number / 3) for number in range(distinct)] * 2
    assert list(ItemStatistics.from_bytes(ItemStatistics.of(vectors).to_bytes())) == vectors
