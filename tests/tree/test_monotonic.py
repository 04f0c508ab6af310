"""Predictions move with a constrained column in one direction only."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone, is_classifier
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import skdtx
from skdtx import PChanceTreeClassifier, PChanceTreeRegressor
from skdtx.pruning import prune

DIRECTIONS = [1, -1, 0, 0]
BOOSTING = {"n_estimators": 6, "learning_rate": 0.8, "max_depth": 4}


def wavy(seed, classify, missing=0.1, n=300):
    """Return rows whose target follows the directions on the whole, but not locally."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 4)).astype(np.float32).astype(float)
    y = X[:, 0] - X[:, 1] + 2 * np.sin(3 * X[:, :2] + X[:, 2:]).sum(axis=1)
    y += rng.normal(size=n)
    X[rng.random(X.shape) < missing] = np.nan
    return X, y > 0 if classify else y, rng.uniform(0.2, 2, n)


def worst_step(model, X):
    """Return the largest move against a direction, as a column sweeps its range."""
    grid, worst = np.linspace(-3, 3, 60), 0.0
    for j in np.flatnonzero(DIRECTIONS):
        rows = X[:100].repeat(len(grid), axis=0)
        rows[:, j] = np.tile(grid, 100)
        classify = is_classifier(model)
        scores = model.predict_proba(rows)[:, 1] if classify else model.predict(rows)
        steps = np.diff(scores.reshape(100, -1)) * DIRECTIONS[j]
        assert steps.max() > 0, "the column must matter"
        worst = max(worst, -steps.min())
    return worst


@pytest.mark.parametrize(
    "model",
    [
        PChanceTreeClassifier(maxpchance=1.0),
        PChanceTreeClassifier(maxpchance=1.0, shrinkage=4, max_bins=16),
        PChanceTreeRegressor(maxpchance=0.9, prune_direction="bottom_up", shrinkage=20),
        PChanceTreeRegressor(maxpchance=1.0, criterion="absolute_error"),
        PChanceTreeRegressor(maxpchance=1.0, pruner="cost_complexity", lookahead=True),
        skdtx.PChanceTreeRegressorCV(maxpchances=[0.99, 1.0], cv=2, shrinkage=2),
        skdtx.PChanceForestClassifier(4, shrinkage=1, random_state=0),
        skdtx.PChanceForestRegressor(4, random_state=0),
        skdtx.ResidualBoostClassifier(**BOOSTING),
        skdtx.ResidualBoostRegressor(**BOOSTING, subsample=0.7, random_state=0),
        skdtx.ResidualBoostRegressor(**BOOSTING, loss="quantile"),
        skdtx.ResidualBoostRegressor(**BOOSTING, loss="huber"),
    ],
)
def test_predictions_are_monotone(model):
    free, bound = clone(model), clone(model).set_params(monotonic_cst=DIRECTIONS)
    for seed in range(4):
        X, y, weight = wavy(seed, is_classifier(model))
        assert worst_step(bound.fit(X, y, weight if seed % 2 else None), X) < 1e-12
    assert worst_step(free.fit(X, y), X) > 1e-3


@pytest.mark.parametrize(
    "model",
    [
        PChanceTreeRegressor(maxpchance=1.0),
        PChanceTreeClassifier(maxpchance=1.0, shrinkage=1),
        DecisionTreeRegressor(random_state=0),
        DecisionTreeClassifier(random_state=0),
        RandomForestRegressor(3, random_state=0),
    ],
)
def test_prune_keeps_the_constraint(model):
    for seed in range(4):
        X, y, _ = wavy(seed, is_classifier(model), missing=0)
        fitted = clone(model).set_params(monotonic_cst=DIRECTIONS).fit(X, y)
        for shrinkage in 0, 4:
            options = {"prune_direction": "bottom_up", "shrinkage": shrinkage}
            assert worst_step(prune(fitted, X, y, maxpchance=0.9, **options), X) < 1e-12


@pytest.mark.parametrize(
    "limit", [{"monotonic_cst": DIRECTIONS}, {"min_weight_fraction_leaf": 0.04}]
)
@pytest.mark.parametrize("classify", [False, True])
def test_unpruned_trees_are_scikit_learns(classify, limit):
    X, y, weight = wavy(0, classify, missing=0)
    options = {"max_depth": 4, "min_samples_leaf": 5, **limit}
    cart = {"maxpchance": 1.0, "select_by": "criterion", **options}
    if classify:
        ours = PChanceTreeClassifier(criterion="gini", **cart).fit(X, y, weight)
        theirs = DecisionTreeClassifier(**options).fit(X, y, weight)
        assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-12)
    else:
        ours = PChanceTreeRegressor(**cart).fit(X, y, weight)
        theirs = DecisionTreeRegressor(**options).fit(X, y, weight)
        assert_allclose(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize(
    "kind", [skdtx.PChanceForestRegressor, skdtx.ResidualBoostRegressor]
)
def test_members_keep_the_least_weight_in_a_leaf(kind):
    model = kind(n_estimators=3, min_weight_fraction_leaf=0.1, random_state=0)
    for member in np.ravel(model.fit(*wavy(0, False)).estimators_):
        weight = member.tree_.weighted_n_node_samples
        assert 0.1 <= weight.min() / weight[0] + 1e-12 < 0.3


FRAME = pd.DataFrame(
    {
        "dose": np.arange(12.0),
        "town": list("abc") * 4,
        "grade": pd.Categorical(list("zzzzmmmmaaaa"), list("zma"), ordered=True),
    }
)


@pytest.mark.parametrize("form", [dict, pd.Series])
def test_columns_may_be_named_and_categories_ordered(form):
    y = np.repeat([0.0, 5.0, 2.0], 4)
    model = PChanceTreeRegressor(
        maxpchance=1.0, monotonic_cst=form({"grade": 1, "dose": 1})
    )
    X = FRAME.drop(columns="town")
    assert_allclose(model.fit(X, y).predict(X), np.repeat([0, 3.5, 3.5], 4))


@pytest.mark.parametrize(
    "kind",
    [
        PChanceTreeClassifier,
        skdtx.PChanceForestClassifier,
        skdtx.ResidualBoostClassifier,
    ],
)
@pytest.mark.parametrize(
    ("constraint", "n_classes", "message"),
    [
        ({"Dose": 1}, 2, "'Dose', which X lacks"),
        ({"town": -1}, 2, "'town' a direction, but its categories have no order"),
        ([1, 0], 2, r"shape \(2,\), but X has 3 columns"),
        ([0.5, 0, 0], 2, "got 0.5 for column 'dose'"),
        ({"dose": "up"}, 2, "got 'up' for column 'dose'"),
        ({"dose": 1}, 3, "y has 3 classes"),
    ],
)
def test_errors_name_the_cause(kind, constraint, n_classes, message):
    with pytest.raises(ValueError, match=message):
        kind(monotonic_cst=constraint).fit(FRAME, np.arange(12) % n_classes)


@pytest.mark.parametrize("dtype", [bool, "boolean", object])
@pytest.mark.parametrize(
    "kind",
    [
        skdtx.PChanceTreeRegressor,
        skdtx.PChanceForestRegressor,
        skdtx.ResidualBoostRegressor,
    ],
)
def test_a_boolean_column_rises_from_false_to_true(kind, dtype):
    rows = pd.DataFrame({"smokes": [False, True] * 20}, dtype=dtype)
    rising = kind(monotonic_cst={"smokes": 1}, random_state=0)
    assert np.diff(rising.fit(rows, [0, 1] * 20).predict(rows[:2])) > 0.9
    assert np.diff(rising.fit(rows, [1, 0] * 20).predict(rows[:2])) == 0


def test_the_members_of_adaboost_may_constrain_a_boolean_column():
    rows, y = pd.DataFrame({"smokes": [False, True] * 20}), [0, 1] * 20
    member = PChanceTreeClassifier(monotonic_cst={"smokes": 1})
    assert skdtx.ReweightingBoostClassifier(member).fit(rows, y).score(rows, y) == 1
