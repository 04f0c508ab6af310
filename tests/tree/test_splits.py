"""Unpruned trees, against a brute-force search and against scikit-learn."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from skdtx import PChanceTreeClassifier, PChanceTreeRegressor
from skdtx.pruning import CostComplexityPruner

REGRESSION = ["squared_error", "absolute_error"]
CRITERIA = ["entropy", "gini", "gain_ratio", "chi2", *REGRESSION]
SHARED = ["entropy", "gini", *REGRESSION]


def cart(criterion, **params):
    kind = PChanceTreeRegressor if criterion in REGRESSION else PChanceTreeClassifier
    return kind(criterion=criterion, maxpchance=1, select_by="criterion", **params)


def peer(criterion, **params):
    kind = DecisionTreeRegressor if criterion in REGRESSION else DecisionTreeClassifier
    return kind(criterion=criterion, random_state=0, **params)


def bits(weights):
    shares = weights[weights > 0] / weights.sum()
    return -shares @ np.log2(shares)


def impurity(criterion, y, w):
    if criterion == "squared_error":
        return w @ (y - w @ y / w.sum()) ** 2 / w.sum()
    if criterion == "absolute_error":
        return (abs(y[:, None] - y) @ w).min() / w.sum()
    counts = np.bincount(y, w)
    if criterion in ("entropy", "gain_ratio"):
        return bits(counts)
    return 1 - ((counts / w.sum()) ** 2).sum()


def gain(criterion, y, w, left):
    sides = left, ~left
    if criterion == "chi2":
        table = np.array([np.bincount(y[s], w[s], y.max() + 1) for s in sides])
        table = table[:, table.any(axis=0)]
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / w.sum()
        return ((table - expected) ** 2 / expected).sum() / w.sum()
    sizes = np.array([w[s].sum() for s in sides])
    after = sizes @ [impurity(criterion, y[s], w[s]) for s in sides] / w.sum()
    decrease = impurity(criterion, y, w) - after
    return decrease / bits(sizes) if criterion == "gain_ratio" else decrease


def every_split(x):
    if x.dtype == object:
        codes = pd.factorize(x, use_na_sentinel=False)[0]
        for size in range(1, codes.max() + 1):
            for subset in combinations(range(codes.max()), size):
                yield np.isin(codes, subset)
        return
    for value in np.unique(x[~np.isnan(x)]):
        yield x <= value
        if np.isnan(x).any():
            yield (x <= value) | np.isnan(x)


def assert_every_split_is_best(model, X, y, w):
    tree, criterion = model.tree_, model.criterion
    visits = model.decision_path(X).toarray().T.astype(bool)
    columns = [cells.to_numpy() for _, cells in X.items()]
    assert tree.node_count > 1
    for node, rows in enumerate(visits):
        assert tree.n_node_samples[node] == rows.sum()
        assert tree.weighted_n_node_samples[node] == pytest.approx(w[rows].sum())
        expected = impurity(criterion, y[rows], w[rows])
        assert tree.impurity[node] == pytest.approx(expected, abs=1e-9)
        if tree.depth[node] == model.max_depth or np.ptp(y[rows]) == 0:
            assert tree.is_leaf[node]
            continue
        gains = [
            gain(criterion, y[rows], w[rows], left)
            for x in columns
            for left in every_split(x[rows])
            if min(left.sum(), (~left).sum()) >= model.min_samples_leaf
        ]
        assert tree.is_leaf[node] == (not gains)
        if gains:
            found = gain(criterion, y[rows], w[rows], visits[node + 1][rows])
            assert found == pytest.approx(max(gains), abs=1e-9)


def draw_target(criterion, rng, n, n_classes):
    if criterion in REGRESSION:
        return rng.lognormal(size=n).round(n_classes - 2)  # with and without ties
    return rng.integers(0, n_classes, n)


@pytest.mark.parametrize("min_samples_leaf", [1, 4])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("column", ["numbers", "missing", "categories"])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_splits_equal_brute_force(
    criterion, column, n_classes, weighted, min_samples_leaf
):
    rng, n = np.random.default_rng([n_classes, weighted, min_samples_leaf]), 36
    X = pd.DataFrame({"a": rng.normal(size=n), "b": rng.integers(0, 5, n) * 1.0})
    if column == "missing":
        X = X.mask(rng.random(X.shape) < 0.3)
    if column == "categories":
        X = pd.DataFrame(rng.choice(np.array([*"pqrst", None]), (n, 2)), dtype=object)
    y = draw_target(criterion, rng, n, n_classes)
    w = rng.uniform(0.1, 3, n) if weighted else np.ones(n)
    model = cart(criterion, min_samples_leaf=min_samples_leaf, max_depth=4)
    assert_every_split_is_best(model.fit(X, y, sample_weight=w), X, y, w)


@pytest.mark.parametrize("criterion", ["entropy", "gini", "squared_error"])
def test_the_best_subset_of_many_categories_is_found(criterion):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.choice(list("abcdefghijklm"), 150), dtype=object)
    y, w = draw_target(criterion, rng, 150, 2), rng.uniform(0.5, 2, 150)
    assert_every_split_is_best(cart(criterion, max_depth=1).fit(X, y, w), X, y, w)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_many_categories_that_each_fix_the_target_take_few_leaves(criterion):
    codes = np.arange(600) % 60
    X, y = pd.DataFrame({"shop": [f"s{c}" for c in codes]}), codes % 4
    model = cart(criterion).fit(X, y)
    assert model.score(X, y) == 1
    assert model.get_n_leaves() <= (6 if criterion == "absolute_error" else 4)


def assert_equal_up_to_ties(ours, theirs, X, y, w):
    """Walk down both trees. Where they part, their splits must be equally good."""
    a, b = ours.tree_, theirs.tree_
    our_rows, their_rows = (
        model.decision_path(X).toarray().T.astype(bool) for model in (ours, theirs)
    )
    pairs, n_equal = [(0, 0)], 0
    while pairs:
        i, j = pairs.pop()
        rows, n_equal = our_rows[i], n_equal + 1
        assert a.impurity[i] == pytest.approx(b.impurity[j], abs=1e-9)
        np.testing.assert_allclose(a.value[i], b.value[j], atol=1e-9)
        if np.ptp(y[rows]) == 0:
            continue  # rounding makes scikit-learn split some pure nodes
        assert a.is_leaf[i] == (b.children_left[j] == -1)
        if a.is_leaf[i]:
            continue
        children = [b.children_left[j], b.children_right[j]]
        left, their_left = our_rows[i + 1][rows], their_rows[children[0]][rows]
        if (left == their_left).all() or (left != their_left).all():
            children = children if left[0] == their_left[0] else children[::-1]
            pairs += zip([i + 1, a.children_right[i]], children, strict=True)
        else:
            one, other = (
                gain(ours.criterion, y[rows], w[rows], side)
                for side in (left, their_left)
            )
            assert one == pytest.approx(other, abs=1e-9)
    assert n_equal >= a.node_count / 4


def numeric_problem(criterion, missing=0.0, n=250):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(n, 4)).astype(np.float32).astype(float)
    y = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=n) / 2
    X[rng.random(X.shape) < missing] = np.nan
    return X, y if criterion in REGRESSION else np.digitize(y, [-0.7, 0.5]), rng


@pytest.mark.parametrize(
    "limits",
    [
        {},
        {"max_depth": 3},
        {"min_samples_leaf": 7},
        {"min_samples_split": 20},
        {"min_samples_leaf": 0.03, "min_samples_split": 0.15},
    ],
    ids=str,
)
@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("criterion", SHARED)
def test_trees_equal_scikit_learns(criterion, weighted, missing, limits):
    X, y, rng = numeric_problem(criterion, missing)
    w = rng.uniform(0.2, 3, len(y)) if weighted else np.ones(len(y))
    ours, theirs = (make(criterion, **limits).fit(X, y, w) for make in (cart, peer))
    assert_equal_up_to_ties(ours, theirs, X, y, w)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 3.3, 2: 0.4}])
def test_class_weights_equal_scikit_learns(class_weight):
    X, y, _ = numeric_problem("gini")
    ours, theirs = (
        make("gini", class_weight=class_weight, max_depth=3).fit(X, y)
        for make in (cart, peer)
    )
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))


@pytest.mark.parametrize("criterion", SHARED)
def test_cost_complexity_pruning_equals_scikit_learns(criterion):
    X, y, rng = numeric_problem(criterion)
    w, limits = rng.uniform(0.2, 3, len(y)), {"min_samples_leaf": 8}
    path = peer(criterion, **limits).cost_complexity_pruning_path(X, y, w).ccp_alphas
    for alpha in (path[1:] + path[:-1])[1::2] / 2:
        ours = cart(criterion, pruner=CostComplexityPruner(alpha), **limits)
        theirs = peer(criterion, ccp_alpha=alpha, **limits)
        assert ours.fit(X, y, w).get_n_leaves() == theirs.fit(X, y, w).get_n_leaves()
        assert_equal_up_to_ties(ours, theirs, X, y, w)


@pytest.mark.parametrize("criterion", ["entropy", "gini", "squared_error"])
def test_questions_about_the_tree_get_scikit_learns_answers(criterion):
    X, y, rng = numeric_problem(criterion, n=1000)
    w = rng.uniform(0.2, 3, len(y))
    ours, theirs = (
        make(criterion, max_depth=4, min_samples_leaf=15).fit(X, y, w)
        for make in (cart, peer)
    )
    new = rng.normal(size=(200, 4))
    assert ours.get_depth() == theirs.get_depth()
    assert ours.get_n_leaves() == theirs.get_n_leaves()
    assert (ours.decision_path(new) != theirs.decision_path(new)).nnz == 0
    np.testing.assert_array_equal(ours.apply(new), theirs.apply(new))
    np.testing.assert_allclose(ours.predict(new), theirs.predict(new))
    np.testing.assert_allclose(ours.tree_.threshold, theirs.tree_.threshold)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_)
    if criterion not in REGRESSION:
        shares = np.exp(ours.predict_log_proba(new))
        np.testing.assert_allclose(shares, theirs.predict_proba(new))


def test_textbook_pchance_equals_scipys(Tree, mixed):
    X, y = mixed()
    model = Tree(pchance_test="textbook", maxpchance=1, max_depth=4).fit(X, y)
    tree, visits = model.tree_, model.decision_path(X).toarray().T.astype(bool)
    assert tree.n_leaves > 8
    for node in np.flatnonzero(~tree.is_leaf):
        target, left = y[visits[node]], visits[node + 1][visits[node]]
        if tree.numeric_target:
            expected = stats.f_oneway(target[left], target[~left]).pvalue
        else:
            table = stats.contingency.crosstab(left, target).count
            expected = stats.chi2_contingency(table, correction=False).pvalue
        assert tree.pchance[node] == pytest.approx(expected, rel=1e-6, abs=1e-11)


def test_textbook_log_pchance_does_not_underflow():
    y = np.arange(4000) % 2
    tree = PChanceTreeClassifier(pchance_test="textbook").fit(y[:, None], y).tree_
    expected = np.log(2) + stats.norm.logsf(np.sqrt(4000))
    assert tree.log_pchance[0] == pytest.approx(expected, abs=0.05)
