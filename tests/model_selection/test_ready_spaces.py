"""Each ready-made space, on the estimators that it is made for."""

import numpy as np
import pytest
from hyperopt.pyll import stochastic
from sklearn.base import clone, is_classifier
from sklearn.datasets import make_friedman1
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from skdtx import PChanceTreeClassifier, PChanceTreeRegressor
from skdtx.ensemble import (
    EarlyStoppingXGBClassifier,
    EarlyStoppingXGBRegressor,
    PChanceForestClassifier,
    PChanceForestRegressor,
    ResidualBoostClassifier,
    ResidualBoostRegressor,
    ReweightingBoostClassifier,
)
from skdtx.model_selection import (
    HyperoptSearchCV,
    forest_space,
    residual_boost_space,
    reweighting_boost_space,
    tree_space,
    xgboost_space,
)

X, NUMBERS = make_friedman1(300, 5, noise=1.0, random_state=0)
SUITED = [
    (tree_space, PChanceTreeClassifier()),
    (tree_space, PChanceTreeRegressor()),
    (forest_space, PChanceForestClassifier(n_estimators=5)),
    (forest_space, PChanceForestRegressor(n_estimators=5)),
    (residual_boost_space, ResidualBoostClassifier(n_estimators=5)),
    (residual_boost_space, ResidualBoostRegressor(n_estimators=5)),
    (reweighting_boost_space, ReweightingBoostClassifier()),
    (xgboost_space, EarlyStoppingXGBClassifier(n_estimators=5)),
    (xgboost_space, EarlyStoppingXGBRegressor(n_estimators=5)),
]
each_estimator = pytest.mark.parametrize("space, model", SUITED)
each_space = pytest.mark.parametrize("space", dict(SUITED))


def target(model):
    return np.median(NUMBERS) < NUMBERS if is_classifier(model) else NUMBERS


@each_estimator
def test_searches_a_step_of_a_pipeline(space, model):
    model, y = clone(model).set_params(random_state=0), target(model)
    pipeline = Pipeline([("scale", StandardScaler()), ("last", model)])
    search = HyperoptSearchCV(
        pipeline, space("last"), n_iter=3, cv=2, error_score="raise", random_state=0
    ).fit(X, y)
    best = {name: search.best_params_[f"last__{name}"] for name in space()}
    scaled = StandardScaler().fit_transform(X)
    scores = cross_val_score(model.set_params(**best), scaled, y, cv=2)
    assert search.best_score_ == pytest.approx(scores.mean())
    assert len(set(search.cv_results_["mean_test_score"])) > 1


@each_estimator
def test_both_ends_of_every_range_fit_as_plain_hyperopt_draws_them(space, model):
    random, y = np.random.default_rng(0), target(model)
    drawn = [stochastic.sample(space(), random) for _ in range(100)]
    low, high = (
        {name: end(candidate[name] for candidate in drawn) for name in space()}
        for end in (min, max)
    )
    assert all(low[name] != high[name] for name in low)
    for end in low, high:
        fitted = clone(model).set_params(**end, random_state=0).fit(X, y)
        assert fitted.score(X, y) > (0.5 if is_classifier(model) else 0)


def test_xgboost_space_holds_the_usual_six():
    assert sorted(xgboost_space()) == [
        "colsample_bytree",
        "gamma",
        "learning_rate",
        "max_depth",
        "min_child_weight",
        "subsample",
    ]


@each_space
def test_prefix(space):
    names = list(space())
    for step in "model", "model__":
        assert list(space(step)) == [f"model__{name}" for name in names]
    assert list(space("a__b")) == [f"a__b__{name}" for name in names]
    with pytest.raises(ValueError, match="'step' parameter"):
        space(PChanceTreeClassifier())


def test_spaces_can_be_alternatives_for_one_step():
    forest = PChanceForestRegressor(n_estimators=3, random_state=0)
    booster = ResidualBoostRegressor(n_estimators=3, random_state=0)
    space = [
        {"model": [forest], **forest_space("model")},
        {"model": [booster], **residual_boost_space("model")},
    ]
    search = HyperoptSearchCV(
        Pipeline([("model", forest)]),
        space,
        n_iter=8,
        cv=2,
        error_score="raise",
        random_state=0,
    ).fit(X, NUMBERS)
    tried = {(type(p["model"]), len(p)) for p in search.cv_results_["params"]}
    assert tried == {(type(forest), len(space[0])), (type(booster), len(space[1]))}
