import numpy as np
import pandas as pd
import pytest

from skdtx import PChanceTreeClassifier, PChanceTreeRegressor


@pytest.fixture(
    params=[PChanceTreeClassifier, PChanceTreeRegressor], ids=["clf", "reg"]
)
def Tree(request):
    return request.param


@pytest.fixture
def mixed():
    """Make a table of every kind of column, whose target suits both kinds of tree."""

    def make(n=300, seed=0):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(
            {
                "smooth": rng.normal(size=n),
                "tied": rng.integers(0, 5, n),
                "gappy": np.where(rng.random(n) < 0.25, np.nan, rng.normal(size=n)),
                "town": rng.choice(np.array([*"abcde", None]), n),
                "flag": rng.random(n) < 0.5,
            }
        )
        signal = X.smooth + X.tied / 2 + X.gappy.fillna(1) + 2 * X.town.isin(["a", "d"])
        return X, np.digitize(signal + rng.normal(size=n), [1, 3])

    return make


@pytest.fixture
def assert_same_tree():
    def check(one, other):
        one, other = getattr(one, "tree_", one), getattr(other, "tree_", other)
        for name in "feature", "threshold", "children_right", "missing_go_to_left":
            np.testing.assert_array_equal(
                getattr(one, name), getattr(other, name), name
            )
        assert left_levels(one) == left_levels(other)
        np.testing.assert_allclose(one.value, other.value, atol=1e-9)
        np.testing.assert_allclose(one.log_pchance, other.log_pchance, 1e-5, 1e-8)

    return check


def left_levels(tree):
    return [
        [tree.column(node).levels[code] for code in tree.left_categories(node)]
        for node in np.flatnonzero(tree.category_count)
    ]
