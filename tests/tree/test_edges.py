"""Small inputs whose right answer is plain, and which libraries often get wrong."""

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from skdtx import PChanceTreeClassifier, PChanceTreeRegressor

LARGEST = np.finfo(float).max


@pytest.mark.parametrize(
    "x",
    [
        [1700000001, 1700000002],
        [2e-9, 6e-9],
        [1.0, np.nextafter(1, 2)],
        [0.0, 5e-324],
        [-LARGEST, LARGEST],
        [LARGEST / 2, LARGEST],
    ],
    ids=str,
)
def test_close_and_extreme_values_are_told_apart(Tree, x):
    X = np.c_[x]
    assert Tree(maxpchance=1).fit(X, [0, 1]).predict(X).tolist() == [0, 1]


def test_the_two_zeros_are_one_value(Tree):
    assert Tree(maxpchance=1).fit([[-0.0], [0.0]], [0, 1]).get_n_leaves() == 1


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
def test_tiny_targets_are_not_constant(criterion):
    model = PChanceTreeRegressor(maxpchance=1, criterion=criterion)
    model.fit([[0], [1]], [1e-9, 3e-9])
    assert model.predict([[0], [1]]).tolist() == [1e-9, 3e-9]


def test_the_stored_threshold_goes_left(Tree):
    model = Tree(maxpchance=1).fit([[0.1], [0.2]], [0, 1])
    at = model.tree_.threshold[0]
    assert model.predict([[at], [np.nextafter(at, 1)]]).tolist() == [0, 1]


def test_missing_rows_count_in_their_child():
    model = PChanceTreeRegressor(maxpchance=1, max_depth=1)
    model.fit(np.c_[[np.nan, 1, 2, 8, 9]], [10, 10, 10, 30, 30])
    assert model.tree_.impurity == pytest.approx([96, 0, 0])
    assert model.predict([[np.nan]]) == 10


def test_missing_alone_can_be_a_branch(Tree):
    model = Tree(maxpchance=1).fit(np.c_[[1, 2, np.nan, np.nan]], [0, 0, 1, 1])
    assert model.predict(np.c_[[-1e300, 1e300, np.nan]]).tolist() == [0, 0, 1]


@pytest.mark.parametrize("test", ["corrected", "textbook"])
def test_columns_are_ranked_though_p_underflows(Tree, test):
    y = np.repeat([0, 1], 2000)
    good = np.repeat([0, 1, 0, 1], [1800, 200, 200, 1800])
    assert Tree(pchance_test=test).fit(np.c_[good, y], y).tree_.feature[0] == 1


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[1]], [1]),
        ([[1], [2], [3]], [1, 1, 1]),
        ([[7], [7], [7]], [1, 0, 2]),
        ([[np.nan]] * 3, [1, 0, 2]),
        ([[None]] * 3, [1, 0, 2]),
    ],
    ids=["one row", "one class", "constant", "all nan", "all None"],
)
def test_nothing_to_split_gives_a_leaf(Tree, X, y):
    model = Tree(maxpchance=1).fit(X, y)
    assert (model.get_n_leaves(), model.get_depth()) == (1, 0)
    assert model.feature_importances_.tolist() == [0]
    assert model.decision_path([[5]]).toarray().tolist() == [[1]]
    assert model.predict([[5]]) == (1 if model.tree_.numeric_target else min(y))
    assert model.pchance_path(X, y).n_leaves.tolist() == [1]


def test_depth_is_not_bound_by_recursion():
    X, y = np.c_[:1500], np.arange(1500) % 2
    model = PChanceTreeClassifier(maxpchance=1).fit(X, y)
    assert model.get_depth() == 1499
    assert model.score(X, y) == 1


def test_a_column_of_names_cannot_win_by_having_many_values(Tree):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "id": np.arange(400),
            "name": [f"person {i}" for i in range(400)],
            "ticket": [f"T{i}" for i in rng.integers(0, 250, 400)],
            "sex": rng.choice(["female", "male"], 400),
        }
    )
    y = rng.random(400) < np.where(X.sex == "female", 0.74, 0.19)
    tree = Tree().fit(X, y).tree_
    assert [tree.column(i).name for i in np.flatnonzero(~tree.is_leaf)] == ["sex"]
    assert Tree(select_by="criterion", maxpchance=1).fit(X, y).tree_.feature[0] == 1


def test_a_failed_fit_leaves_no_stale_tree(Tree):
    model = Tree().fit([[0], [1]], [0, 1])
    with pytest.raises(ValueError, match="infinity"):
        model.fit([[0, np.inf], [1, 1]], [0, 1])
    with pytest.raises(NotFittedError):
        model.predict([[0, 0]])


@pytest.mark.parametrize(
    "params",
    [
        {"maxpchance": 5},
        {"maxpchance": np.nan},
        {"pchance_test": "exact"},
        {"prune_direction": "up"},
        {"select_by": "gain"},
        {"max_depth": 0},
        {"min_samples_leaf": 0},
        {"max_features": "auto"},
        {"weight_kind": "counts"},
        {"categorical_features": "town"},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(Tree, params):
    with pytest.raises(ValueError, match=next(iter(params))):
        Tree(**params).fit([[0], [1]], [0, 1])
