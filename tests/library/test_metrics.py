import pytest

from paribus.sql.matching import soft_f1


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
