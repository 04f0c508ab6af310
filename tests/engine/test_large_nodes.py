"""The shortcuts that only large nodes take give what a search of every cut gives."""

import numpy as np
import pytest
from scipy.special import entr

from skdtx import PChanceTreeClassifier


def least_entropy(x, y, min_leaf):
    """Return the first threshold that leaves the least entropy."""
    values, codes = np.unique(x, return_inverse=True)
    sizes, ones = (np.bincount(codes, w).cumsum()[:-1] for w in (None, y))

    def cost(n, ones):
        return entr(ones) + entr(n - ones) - entr(n)

    costs = cost(sizes, ones) + cost(len(y) - sizes, y.sum() - ones)
    costs[np.minimum(sizes, len(y) - sizes) < min_leaf] = np.inf
    best = np.argmax(costs < costs.min() + 1e-8)
    return values[best : best + 2].mean()


@pytest.mark.parametrize("seed", range(40))
def test_skipping_blocks_loses_no_cut(seed):
    rng = np.random.default_rng(seed)
    n, min_leaf = rng.integers(257, 3000), rng.choice([1, 1, 40])
    x = rng.normal(size=n).round(rng.choice([1, 2, 9]))
    y = rng.random(n) < rng.choice([0.01, 0.5]) + rng.choice([0, 0.05, 0.4]) * (x > 1)
    y[0] = True
    model = PChanceTreeClassifier(
        maxpchance=1.0, max_depth=1, min_samples_leaf=min_leaf
    )
    found = model.fit(np.c_[x], y).tree_.threshold[0]
    assert found == pytest.approx(least_entropy(x, y, min_leaf), abs=1e-12)
