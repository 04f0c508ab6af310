"""Shrinkage, against the recursion that defines it."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_diabetes, load_wine
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier

from skdtx import PChanceTreeClassifier, PChanceTreeClassifierCV, PChanceTreeRegressor
from skdtx._fit.shrinkage import shrink
from skdtx.ensemble import PChanceForestClassifier
from skdtx.export import from_json, to_json
from skdtx.pruning import prune

WINE, DIABETES = load_wine(return_X_y=True), load_diabetes(return_X_y=True)


def by_definition(tree, shrinkage, direction="top_down"):
    raw, value = tree.observed_value, tree.observed_value.copy()

    def descend(node, worst):
        if not tree.is_leaf[node]:
            worst = max(worst, tree.log_pchance[node])
            if direction == "bottom_up":
                worst = np.nanmin(tree.log_pchance[node : tree.subtree_end[node]])
            kept = -2 * worst / (-2 * worst + shrinkage)
            for child in tree.children_left[node], tree.children_right[node]:
                value[child] = value[node] + kept * (raw[child] - raw[node])
                descend(child, worst)

    descend(0, -np.inf)
    return value


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (PChanceTreeClassifier(maxpchance=0.0), WINE),
        (PChanceTreeClassifier(prune_direction="bottom_up"), WINE),
        (PChanceTreeRegressor(maxpchance=1.0), DIABETES),
        (PChanceTreeRegressor(maxpchance=1.0, pruner="reduced_error"), DIABETES),
    ],
)
def test_values_follow_the_definition_and_splits_stay(model, data):
    plain = clone(model).set_params(random_state=0, shrinkage=0).fit(*data)
    shrunken = clone(plain).set_params(shrinkage=4).fit(*data)
    assert plain.tree_.observed_value is plain.tree_.value
    assert_array_equal(shrunken.tree_.threshold, plain.tree_.threshold)
    assert_array_equal(shrunken.tree_.observed_value, plain.tree_.value)
    expected = by_definition(plain.tree_, 4, model.prune_direction)
    assert_allclose(shrunken.tree_.value, expected, atol=1e-12)
    predict = getattr(shrunken, "predict_proba", shrunken.predict)
    assert_allclose(predict(data[0]).ravel(), expected[plain.apply(data[0])].ravel())


@pytest.mark.parametrize("log_pchance", [-1e3, -1e18, -1e307, -np.inf])
def test_no_evidence_is_strong_enough_to_rule_a_class_out(log_pchance):
    tree = PChanceTreeClassifier(shrinkage=0).fit(*WINE).tree_
    assert tree.value.min() == 0
    sure = replace(tree, log_pchance=np.where(tree.is_leaf, np.nan, log_pchance))
    value = shrink(sure, 4).value
    assert value.min() > 0
    assert_allclose(value.sum(axis=2), 1)


def test_folds_are_scored_with_it():
    grid, options = [1e-6, 0.05, 1.0], {"scoring": "neg_log_loss"}
    options["cv"] = KFold(3, shuffle=True, random_state=0)
    ours = PChanceTreeClassifierCV(maxpchances=grid, shrinkage=4, **options).fit(*WINE)
    tree = PChanceTreeClassifier(shrinkage=4)
    search = GridSearchCV(tree, {"maxpchance": grid}, **options).fit(*WINE)
    assert_allclose(*(m.cv_results_["mean_test_score"] for m in (ours, search)))
    assert_allclose(ours.predict_proba(WINE[0]), search.predict_proba(WINE[0]))


def test_a_forest_averages_shrunken_trees():
    forest = PChanceForestClassifier(5, random_state=0).fit(*WINE)
    exact = clone(forest).set_params(shrinkage=1).fit(*WINE)  # in its pchances
    each = [by_definition(m.tree_, 4)[m.apply(WINE[0]), 0] for m in exact.estimators_]
    pruned = prune(forest, *WINE, maxpchance=1.0, shrinkage=4)
    for model in pruned, clone(pruned).fit(*WINE):
        assert_allclose(model.predict_proba(WINE[0]), np.mean(each, axis=0))


@pytest.mark.parametrize("pruner", [None, "cost_complexity"])
@pytest.mark.parametrize(("shrinkage", "used"), [(None, 50), (0, 0), (4, 4)])
def test_prune_starts_from_the_observed_values(shrinkage, used, pruner):
    full = PChanceTreeClassifier(maxpchance=1.0, shrinkage=50).fit(*WINE)
    pruned = prune(full, *WINE, shrinkage=shrinkage, pruner=pruner)
    direct = PChanceTreeClassifier(shrinkage=used, pruner=pruner).fit(*WINE)
    assert pruned.shrinkage == used
    assert_array_equal(pruned.tree_.value, direct.tree_.value)
    assert_array_equal(pruned.tree_.observed_value, direct.tree_.observed_value)


def test_a_scikit_learn_tree_is_not_shrunken_twice():
    full = DecisionTreeClassifier(random_state=0).fit(*WINE)
    once = prune(full, *WINE, shrinkage=4)
    assert once.predict_proba(WINE[0]).min() > 0
    assert_array_equal(prune(once, *WINE).tree_.value, once.tree_.value)
    plain = prune(full, *WINE, shrinkage=0)
    assert plain.predict_proba(WINE[0]).min() == 0
    for model in prune(once, *WINE, shrinkage=0), prune(plain, *WINE):
        assert_array_equal(model.tree_.value, plain.tree_.value)
    shrunken = once.tree_.value.copy()
    assert_array_equal(prune(once.fit(*WINE), *WINE).tree_.value, shrunken)


@pytest.mark.parametrize("shrinkage", [0, 4])
def test_both_values_are_stored_only_if_they_differ(shrinkage):
    model = PChanceTreeClassifier(shrinkage=shrinkage).fit(*WINE)
    text = to_json(model)
    assert ("observed_value" in json.loads(text)["nodes"]) == bool(shrinkage)
    for tree in from_json(text).tree_, pickle.loads(pickle.dumps(model)).tree_:
        assert (tree.observed_value is tree.value) == (not shrinkage)
        assert_array_equal(tree.value, model.tree_.value)
        assert_array_equal(tree.observed_value, model.tree_.observed_value)


def test_collapse_keeps_both_values():
    tree = PChanceTreeClassifier(shrinkage=4).fit(*WINE).tree_
    stump, kept = tree.collapse(tree.depth == 1), tree.depth <= 1
    assert_array_equal(stump.value, tree.value[kept])
    assert_array_equal(stump.observed_value, tree.observed_value[kept])


@pytest.mark.parametrize(("maxpchance", "amount"), [(0.05, 4), (0.99, 4), (1.0, 0)])
@pytest.mark.parametrize("kind", [PChanceTreeClassifier, PChanceTreeRegressor])
def test_only_the_textbook_tree_is_not_shrunken_by_default(kind, maxpchance, amount):
    default = kind(maxpchance=maxpchance).fit(*WINE)
    given = kind(maxpchance=maxpchance, shrinkage=amount).fit(*WINE)
    pruned = prune(kind(maxpchance=1.0).fit(*WINE), *WINE, maxpchance=maxpchance)
    for model in default, pruned, prune(default, *WINE, maxpchance=1.0):
        assert model.shrinkage == "auto"
        assert_array_equal(model.tree_.value, given.tree_.value)


STEP = np.arange(300.0).reshape(-1, 1), np.arange(300) >= 200
TWO_OUTPUTS = WINE[0], np.column_stack([WINE[1], WINE[1] == 0])


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (PChanceTreeClassifier(), TWO_OUTPUTS),
        (PChanceTreeClassifier(pruner="cost_complexity"), WINE),
        (PChanceTreeClassifier(pruner="reduced_error", random_state=0), WINE),
        (PChanceTreeClassifier(class_weight={0: 1e-6, 1: 1, 2: 1e6}), WINE),
        (PChanceTreeClassifier(monotonic_cst=[1]), STEP),
        (PChanceTreeClassifierCV(), WINE),
        (DecisionTreeClassifier(random_state=0), WINE),
        (RandomForestClassifier(3, random_state=0), WINE),
    ],
)
def test_no_pruned_tree_rules_a_class_out(model, data):
    model = clone(model).fit(*data)
    if not hasattr(model, "shrinkage"):
        model = prune(model, *data)
    shares = model.predict_proba(data[0])
    assert (np.hstack(shares) if isinstance(shares, list) else shares).min() > 0


def test_an_interaction_that_is_kept_from_the_bottom_up_is_not_shrunken_away():
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (50, 1))
    y = X[:, 0] != X[:, 1]
    model = PChanceTreeClassifier(prune_direction="bottom_up").fit(X, y)
    assert model.tree_.pchance[0] > 0.99
    assert model.predict_proba(X)[np.arange(200), 1 * y].min() > 0.95


def test_a_tree_of_the_first_format_keeps_no_shrinkage():
    state = PChanceTreeClassifier().__getstate__() | {"_skdtx_format": 1}
    del state["shrinkage"]
    model = object.__new__(PChanceTreeClassifier)
    model.__setstate__(state)
    assert model.shrinkage == 0
