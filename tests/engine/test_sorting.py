"""The ranks in each kind of storage, against SciPy's ranks."""

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import rankdata

from skdtx._core.column import Column
from skdtx._engine import layout
from skdtx._engine.keys import INDEX_MASK, RANK_SHIFT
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
    "last bits": np.resize([-3.0, 1.0, 1e9], 9000) * (1 + np.arange(9000) * 2e-16),
    "far clusters": NORMAL + 1e13 * (np.arange(5000) % 7),
}


def stored_ranks(table):
    cells, column = table.cells, table.cells.columns.view(np.recarray)[0]
    if column.storage in (layout.NARROW, layout.WIDE):
        ranks = cells.narrow if column.storage == layout.NARROW else cells.wide
        return ranks[: table.n_rows]
    ranks = np.full(table.n_rows, column.commonest)
    ranks[cells.keys & INDEX_MASK] = cells.keys >> RANK_SHIFT
    if column.storage == layout.PRESORTED:
        assert sorted(cells.keys & INDEX_MASK) == list(range(table.n_rows))
        assert (np.diff(cells.keys >> RANK_SHIFT) >= 0).all()
    return ranks


@pytest.mark.parametrize("storage", ["presorted", "ranked", "sparse"])
@pytest.mark.parametrize("n_rows", [1, 2, 3, 9, 200, 5000])
@pytest.mark.parametrize("pool", POOLS)
def test_a_table_ranks_values_exactly(pool, n_rows, storage):
    x = np.random.default_rng(n_rows).choice(POOLS[pool], n_rows)
    values = sparse.csr_array(x[:, None]) if storage == "sparse" else x[:, None]
    table = Table.of(values, (Column("x"),), presort=storage == "presorted")
    ranked = np.append(x, [0.0] * (storage == "sparse"))  # zero always has a rank there
    known = np.isfinite(ranked)
    expected = np.full(len(ranked), len(set(ranked[known])))
    expected[known] = rankdata(ranked[known], "dense") - 1
    np.testing.assert_array_equal(stored_ranks(table), expected[:n_rows])
    assert table.cells.columns["n_ranks"][0] == len(set(expected))
