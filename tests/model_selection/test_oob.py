"""The out-of-bag search against forests fitted one by one."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_classification, make_regression
from sklearn.ensemble import (
    BaggingClassifier,
    BaggingRegressor,
    ExtraTreesRegressor,
    GradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import accuracy_score, get_scorer, log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder

from skdtx.ensemble import PChanceForestClassifier, PChanceForestRegressor
from skdtx.model_selection import OOBGridSearch

X, CODES = make_classification(120, 5, n_informative=3, flip_y=0.1, random_state=0)
Y = np.array(["no", "yes"])[CODES]
FOREST = PChanceForestClassifier(20, random_state=0)
GRID = {"n_estimators": [25, 20], "max_features": [1, 1.0]}


@pytest.mark.parametrize(
    "forest",
    [
        PChanceForestClassifier(),
        PChanceForestRegressor(),
        RandomForestClassifier(),
        RandomForestRegressor(),
        ExtraTreesRegressor(bootstrap=True),
        BaggingClassifier(),
        BaggingRegressor(),
    ],
    ids=lambda forest: type(forest).__name__,
)
def test_scores_are_those_of_separate_fits(forest):
    search = OOBGridSearch(forest.set_params(random_state=0), GRID).fit(X, CODES)
    alone = [
        clone(forest).set_params(oob_score=True, **params).fit(X, CODES)
        for params in search.cv_results_["params"]
    ]
    scores = [model.oob_score_ for model in alone]
    assert_allclose(search.cv_results_["mean_test_score"], scores)
    assert search.best_index_ == np.argmax(scores)
    assert search.best_estimator_.oob_score_ == pytest.approx(search.best_score_)
    assert_allclose(search.predict(X), alone[search.best_index_].predict(X))
    assert not hasattr(forest, "estimators_")


def test_all_sizes_come_from_one_fit(monkeypatch):
    sizes, fit = [], PChanceForestClassifier.fit

    def counted(self, X, y, sample_weight=None):
        sizes.append(self.n_estimators)
        return fit(self, X, y, sample_weight)

    monkeypatch.setattr(PChanceForestClassifier, "fit", counted)
    OOBGridSearch(FOREST, GRID).fit(X, Y)
    assert sizes == [25, 25]


def test_results_and_methods_are_those_of_grid_search():
    frame = pd.DataFrame(X).add_prefix("x")
    ours = OOBGridSearch(FOREST, GRID, return_train_score=True).fit(frame, Y)
    split = [(np.arange(120), np.arange(120))]
    theirs = GridSearchCV(FOREST, GRID, cv=split, return_train_score=True).fit(frame, Y)
    assert list(ours.cv_results_) == list(theirs.cv_results_)
    for name in "params", "mean_train_score":
        assert_array_equal(ours.cv_results_[name], theirs.cv_results_[name])
    assert {name for name in dir(theirs) if name[0] != "_" == name[-1]} <= set(
        dir(ours)
    )
    again = pickle.loads(pickle.dumps(ours))
    assert_array_equal(again.predict_proba(frame), ours.predict_proba(frame))
    assert ours.score(frame, Y) == ours.best_estimator_.score(frame, Y)


@pytest.mark.parametrize("make", [PChanceForestClassifier, RandomForestClassifier])
def test_scorers_that_need_probabilities_get_them(make):
    forest, names = make(25, random_state=0), ["neg_log_loss", "roc_auc", "accuracy"]
    search = OOBGridSearch(forest, {}, scoring=names, refit="roc_auc").fit(X, Y)
    shares = forest.set_params(oob_score=True).fit(X, Y).oob_decision_function_
    expected = -log_loss(Y, shares), roc_auc_score(Y, shares[:, 1]), forest.oob_score_
    assert_allclose([search.cv_results_[f"mean_test_{n}"][0] for n in names], expected)
    assert search.best_score_ == pytest.approx(expected[1])


@pytest.mark.parametrize("make", [PChanceForestRegressor, RandomForestRegressor])
def test_rows_never_out_of_bag_are_left_out(make):
    search = OOBGridSearch(make(2, random_state=0), {}, scoring="neg_max_error")
    with pytest.warns(UserWarning, match="never out of bag"):
        assert search.fit(X, np.full(120, 50.0)).best_score_ == 0


def test_several_outputs():
    X, y = make_regression(80, 4, n_targets=2, random_state=0)
    forest = RandomForestRegressor(25, oob_score=True, random_state=0)
    search = OOBGridSearch(forest, {}).fit(X, y)
    assert search.best_score_ == pytest.approx(forest.fit(X, y).oob_score_)


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_the_forest_and_the_scorer(routing):
    weight = np.random.default_rng(0).uniform(0.5, 1.5, 120)
    forest = PChanceForestClassifier(40, oob_score=True, random_state=0)
    with sklearn.config_context(enable_metadata_routing=routing):
        scorer = get_scorer("accuracy")
        if routing:
            forest.set_fit_request(sample_weight=True)
            scorer.set_score_request(sample_weight=True)
        search = OOBGridSearch(forest, {}, scoring=scorer)
        search.fit(X, CODES, sample_weight=weight)
    predicted = forest.fit(X, CODES, weight).oob_decision_function_.argmax(axis=1)
    expected = accuracy_score(CODES, predicted, sample_weight=weight)
    assert search.best_score_ == pytest.approx(expected)


@pytest.mark.parametrize("make", [PChanceForestClassifier, RandomForestClassifier])
def test_a_pipeline_may_end_in_the_forest_or_in_the_search(make):
    forest = make(random_state=0)
    inside = make_pipeline(StandardScaler(), OOBGridSearch(forest, GRID)).fit(X, Y)
    pipeline = Pipeline([("scale", StandardScaler()), ("forest", forest)])
    grid = {f"forest__{name}": values for name, values in GRID.items()}
    around = OOBGridSearch(pipeline, grid).fit(X, Y)
    scores = [s.cv_results_["mean_test_score"] for s in (inside[-1], around)]
    assert_array_equal(*scores)
    assert_array_equal(inside.predict_proba(X), around.predict_proba(X))
    assert list(around.best_estimator_.named_steps) == ["scale", "forest"]
    assert cross_val_score(around, X, Y, cv=2).mean() > 0.7


def test_a_target_encoder_does_not_show_rows_their_own_label():
    random = np.random.default_rng(0)
    ids, y = random.integers(200, size=(400, 1)), random.integers(2, size=400)
    pipeline = make_pipeline(TargetEncoder(), clone(FOREST).set_params(max_depth=2))
    assert OOBGridSearch(pipeline, {}).fit(ids, y).best_score_ < 0.62


def test_the_result_does_not_depend_on_n_jobs(capsys):
    one = OOBGridSearch(FOREST, GRID).fit(X, Y)
    two = OOBGridSearch(FOREST, GRID, n_jobs=2, verbose=1).fit(X, Y)
    assert_array_equal(*(s.cv_results_["mean_test_score"] for s in (one, two)))
    assert_array_equal(one.predict_proba(X), two.predict_proba(X))
    assert "100%" in capsys.readouterr().out


def test_refit_may_be_a_function_or_off():
    def worst(results):
        return int(results["mean_test_score"].argmin())

    search = OOBGridSearch(FOREST, GRID, refit=worst).fit(X, Y)
    alone = clone(FOREST).set_params(**search.best_params_).fit(X, Y)
    assert_array_equal(search.predict_proba(X), alone.predict_proba(X))
    assert search.best_index_ != search.set_params(refit=False).fit(X, Y).best_index_
    assert not hasattr(search, "best_estimator_")
    assert not hasattr(search, "predict")


def test_a_failing_candidate_is_ranked_last():
    grid = {"n_estimators": [-1, 20], "max_depth": [-1, 2]}
    with pytest.warns(FitFailedWarning, match="3 of 4 candidates failed"):
        search = OOBGridSearch(FOREST, grid).fit(X, Y)
    assert search.cv_results_["rank_test_score"].tolist() == [2, 2, 2, 1]
    with pytest.raises(ValueError, match="parameter of PChanceForestClassifier"):
        search.set_params(error_score="raise").fit(X, Y)


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (GradientBoostingClassifier(), "need a forest"),
        (PChanceForestClassifier(bootstrap=False), "bootstrap=True"),
        (PChanceForestClassifier(2, max_samples=50.0), "ever out of bag"),
    ],
)
def test_what_has_no_out_of_bag_rows_is_refused(estimator, cause):
    with pytest.raises(ValueError, match=cause):
        OOBGridSearch(estimator, {}).fit(X, Y)
