"""A split has a pchance, however large or small its targets and weights are."""

import itertools

import numpy as np
import pytest

from skdtx import PChanceTreeClassifier, PChanceTreeRegressor

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_weights_of_almost_no_observations_are_no_evidence():
    X, y = np.c_[np.arange(6)], np.array([1, 5, 2, 7, 3, 9]) * 1e90
    model = PChanceTreeRegressor(maxpchance=0, weight_kind="frequency")
    assert model.fit(X, y, np.full(6, 1e-200)).get_n_leaves() == 1


@pytest.mark.parametrize("select_by", ["pchance", "criterion"])
@pytest.mark.parametrize("weight_kind", ["frequency", "importance"])
@pytest.mark.parametrize("n_clusters", [None, 12])
def test_every_pchance_is_a_probability(select_by, weight_kind, n_clusters):
    rng, n = np.random.default_rng(0), 48
    X = np.c_[rng.normal(size=n), rng.integers(4, size=n), np.arange(n) % 20]
    first, noise = np.arange(n) == 0, rng.normal(size=n)
    targets = noise * 1e90, noise * 1e-150, first * 1e90, first + noise * 1e-200
    weights = [np.full(n, size) for size in (1e-300, 1e-200, 1e-20, 0.3, 1e90)]
    weights += [10 ** rng.uniform(-200, 90, n), np.where(first, 1e-300, 1.0)]
    weights += [np.where(first, 1e90, 1e-90)]
    clusters = n_clusters and rng.integers(n_clusters, size=n)
    for y, weight in itertools.product([*targets, noise > 0, first], weights):
        model = (PChanceTreeClassifier if y.dtype == bool else PChanceTreeRegressor)(
            maxpchance=1.0,
            select_by=select_by,
            weight_kind=weight_kind,
            categorical_features=[1, 2],
        )
        tree = model.fit(X, y, weight, clusters=clusters).tree_
        found = tree.log_pchance[~tree.is_leaf]
        assert np.isfinite(found).all()
        assert (found <= 0.0).all()
        if weight_kind == "frequency" and weight.sum() < 1.0:
            assert (found > np.log(0.05)).all()
