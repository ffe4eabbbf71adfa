"""Sparse statistics, which a benchmark with many classes needs, give the figures that whole vectors do."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paribus.metrics.definitions.classification import MacroF1
from paribus.metrics.item_statistics import ItemStatistics
from paribus.metrics.measurement import Measurement
from paribus.metrics.reducers.mean import MeanReducer
from paribus.statistics.sparse import SparseVector
from paribus.statistics.units import Units

VECTORS = st.dictionaries(st.integers(0, 5), st.sampled_from([1, 0.5]), min_size=1, max_size=3).map(
    lambda values: SparseVector(6, tuple(sorted(values.items())))
)


@given(st.lists(VECTORS, min_size=1, max_size=6))
def test_totals_means_and_the_stored_form(vectors):
    sparse = ItemStatistics.of(vectors)
    assert sparse.totals() == ItemStatistics.of(map(tuple, vectors)).totals()
    assert tuple(MeanReducer().reduce(vectors, [])) == MeanReducer().reduce([*map(tuple, vectors)], [])
    assert list(ItemStatistics.from_bytes(sparse.to_bytes())) == vectors


def test_resamples():
    def resampled(vectors):
        return Measurement.of(
            MacroF1("macro_f1", None), ItemStatistics.of(vectors), Units(range(4))
        ).resampled

    entries = [((0, 1), (1, 1), (2, 1)), ((1, 1), (5, 1)), ((3, 0.5), (4, 0.5), (5, 1)), ((2, 1),)]
    vectors = [SparseVector(6, item_entries) for item_entries in entries]
    assert resampled(vectors) == pytest.approx(resampled(map(tuple, vectors)))
