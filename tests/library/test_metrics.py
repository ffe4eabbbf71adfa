import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from paribus.sql.matching import soft_f1
from paribus.statistics.intervals import wilson_interval


@pytest.mark.parametrize(
    ("predicted", "gold", "score"),
    [
        ([], [], 1),
        ([(1,)], [], 0),
        ([], [(1,)], 0),
        ([(2, 1)], [(1, 2)], 1),
        ([(1,), (1,), (2,)], [(1,), (2,)], 1),
        ([(1, 9)], [(1,)], 2 / 3),
        ([(1,)], [(1, 2), (3, 4)], 0.4),
        ([(1, 2, 3), (7, 8, 9)], [(1, 2)], 4 / 7),
    ],
)
def test_soft_f1(predicted, gold, score):
    assert soft_f1(predicted, gold) == pytest.approx(score)


@given(st.integers(1, 5000).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n))))
def test_the_wilson_interval_agrees_with_scipy(counts):
    low, high = binomtest(*counts).proportion_ci(method="wilson")
    assert wilson_interval(counts[0] / counts[1], counts[1]) == pytest.approx(
        (100 * low, 100 * high), abs=1e-9
    )
