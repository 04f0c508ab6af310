"""The radix sort, against SciPy's ranks."""

import numpy as np
import pytest
from scipy.stats import rankdata

from skdtx._core.column import Column
from skdtx._engine.layout import MISSING_RANK, RANK_SHIFT, ROW_MASK
from skdtx._engine.table import Table

EPSILON = np.finfo(float).eps
NORMAL = np.random.default_rng(0).normal(size=5000)
POOLS = {
    "normal": NORMAL,
    "constant": [3.0],
    "all missing": [np.nan],
    "zeros and gaps": [-2.0, -0.0, 0.0, 1.0, np.nan, -np.nan],
    "infinities": [-np.inf, 1.0, 2.0, np.inf],
    "neighbours": 1 + np.arange(50) * EPSILON,
    "negative neighbours": -1 - np.arange(50) * EPSILON,
    "extremes": [-1.79e308, -5e-324, 0.0, 5e-324, 1.79e308],
    "every magnitude": np.geomspace(1e-300, 1e300, 5000) * np.sign(NORMAL),
    "far clusters": NORMAL + 1e13 * (np.arange(5000) % 7),
}


@pytest.mark.parametrize("n_rows", [1, 2, 3, 9, 200, 5000])
@pytest.mark.parametrize("pool", POOLS)
def test_a_table_ranks_values_exactly(pool, n_rows):
    x = np.random.default_rng(n_rows).choice(POOLS[pool], n_rows)
    table = Table.sort(x[:, None], (Column("x"),))
    rows, ranks = table.keys[0] & ROW_MASK, table.keys[0] >> RANK_SHIFT
    known = np.isfinite(x)
    expected = np.full(n_rows, MISSING_RANK)
    expected[known] = rankdata(x[known], "dense") - 1
    assert sorted(rows) == list(range(n_rows))
    assert (np.diff(ranks) >= 0).all()
    np.testing.assert_array_equal(ranks, expected[rows])
    assert table.tied[0] == (len(set(x[known])) < n_rows)
