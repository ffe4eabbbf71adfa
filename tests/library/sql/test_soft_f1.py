"""Soft-F1 follows BIRD's definition, and result rows survive being encoded and decoded."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paribus.kinds.sql.comparing.matching import soft_f1
from paribus.kinds.sql.running import rows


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


CELLS = st.recursive(
    st.sampled_from([1, None, "[", "],[", "[["]),
    lambda inner: st.tuples(inner) | st.tuples(inner, inner) | st.just(()),
)


@given(st.lists(st.tuples(CELLS, CELLS) | st.tuples(CELLS), max_size=3))
def test_rows_come_back_as_they_were_stored(original_rows):
    assert rows.decode(rows.encode(original_rows)) == original_rows


NUMBERS_AND_TEXT = st.integers(-(10**30), 10**30) | st.floats() | st.booleans() | st.text("a\0é😀\udc80")


@given(st.lists(st.tuples(NUMBERS_AND_TEXT), max_size=3))
def test_every_number_and_text_keeps_its_type_and_its_value(original_rows):
    assert repr(rows.decode(rows.encode(original_rows))) == repr(original_rows)


def tables():
    return st.integers(1, 3).flatmap(
        lambda width: st.lists(st.tuples(*[st.integers(0, 3)] * width), min_size=1, max_size=4, unique=True)
    )


@given(tables(), tables())
def test_soft_f1_is_that_of_scoring_each_pair_of_rows(predicted, gold):
    width = len(gold[0])
    matched = 0
    only_predicted = max(0, len(predicted) - len(gold))
    only_gold = max(0, len(gold) - len(predicted))
    for row, gold_row in zip(predicted, gold, strict=False):
        matched += sum(cell in gold_row for cell in row) / width
        only_predicted += sum(cell not in gold_row for cell in row) / width
        only_gold += sum(cell not in row for cell in gold_row) / width
    assert soft_f1(predicted, gold) == pytest.approx(2 * matched / (2 * matched + only_predicted + only_gold))
