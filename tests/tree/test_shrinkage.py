"""Shrinkage, against the recursion that defines it."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_diabetes, load_wine
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier

from skdtx import PChanceTreeClassifier, PChanceTreeClassifierCV, PChanceTreeRegressor
from skdtx._core.shrinkage import shrink
from skdtx.ensemble import PChanceForestClassifier
from skdtx.export import from_json, to_json
from skdtx.pruning import prune

WINE, DIABETES = load_wine(return_X_y=True), load_diabetes(return_X_y=True)


def by_definition(tree, shrinkage):
    raw, value = tree.observed_value, tree.observed_value.copy()

    def descend(node, worst):
        if not tree.is_leaf[node]:
            worst = max(worst, tree.log_pchance[node])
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
    plain = clone(model).set_params(random_state=0).fit(*data)
    shrunken = clone(plain).set_params(shrinkage=4).fit(*data)
    assert plain.tree_.observed_value is plain.tree_.value
    assert_array_equal(shrunken.tree_.threshold, plain.tree_.threshold)
    assert_array_equal(shrunken.tree_.observed_value, plain.tree_.value)
    expected = by_definition(plain.tree_, 4)
    assert_allclose(shrunken.tree_.value, expected, atol=1e-12)
    predict = getattr(shrunken, "predict_proba", shrunken.predict)
    assert_allclose(predict(data[0]).ravel(), expected[plain.apply(data[0])].ravel())


@pytest.mark.parametrize("log_pchance", [-1e3, -1e18, -1e307, -np.inf])
def test_no_evidence_is_strong_enough_to_rule_a_class_out(log_pchance):
    tree = PChanceTreeClassifier().fit(*WINE).tree_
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
    each = [by_definition(m.tree_, 4)[m.apply(WINE[0]), 0] for m in forest.estimators_]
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
    plain = prune(full, *WINE).tree_.value
    assert_array_equal(prune(once, *WINE, shrinkage=0).tree_.value, plain)
    assert_array_equal(prune(once.fit(*WINE), *WINE).tree_.value, plain)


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
