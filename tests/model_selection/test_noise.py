"""Every search scores noise as noise, and counts the same in any unit of exposure."""

from contextlib import nullcontext

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.metrics import d2_tweedie_score
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    PredefinedSplit,
    cross_val_predict,
)
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

import skdtx
from skdtx.model_selection import HyperoptSearchCV, OOBGridSearch, boosting_cv
from skdtx.model_selection._oob_trial import folds_if_needed

random = np.random.default_rng(0)
SUBJECT = random.permutation(400) % 80
X = random.normal(size=(80, 4))[SUBJECT] + random.normal(scale=0.01, size=(400, 4))
Y = (np.arange(80) % 2)[SUBJECT]
FOREST = skdtx.PChanceForestClassifier(20, random_state=0)
YEARS = random.lognormal(size=400)
COUNTS = random.poisson(YEARS * np.where(X[:, 0] > 0, 3, 1))


def piped(model, step=None):
    return Pipeline([("first", step or StandardScaler()), ("model", model)])


def folds_of(model, candidate):
    problem, _ = OOBGridSearch(model, {})._pose(X, Y, {})
    return folds_if_needed(problem, [candidate], {})


def search_of(kind, model, **options):
    name = "model__max_depth" if isinstance(model, Pipeline) else "max_depth"
    if kind is HyperoptSearchCV:
        options["random_state"] = 0
    return kind(model, {name: [1, 9]}, error_score="raise", **options)


def fitted_each_way(kind, model, name, value, y, **options):
    """Yield a search for each way in which metadata can reach a model."""
    for key, wrap in [(name, clone), (name, piped), (f"model__{name}", piped)]:
        yield search_of(kind, wrap(model), **options).fit(X, y, **{key: value})
    for key, wrap in [(name, clone), (name, piped), ("alias", piped)]:
        with config_context(enable_metadata_routing=True):
            asking = clone(model).set_fit_request(**{name: key == name or key})
            search = search_of(kind, wrap(asking), **options).fit(X, y, **{key: value})
        yield search


@pytest.mark.parametrize("kind", [HyperoptSearchCV, OOBGridSearch])
def test_clustered_noise_scores_as_noise(kind):
    assert search_of(kind, FOREST).fit(X, Y).best_score_ > 0.9
    searches = fitted_each_way(kind, FOREST, "clusters", SUBJECT, Y)
    scores = [search.best_score_ for search in searches]
    assert max(scores) < 0.65
    assert_allclose(scores, scores[0])


@pytest.mark.parametrize("kind", [HyperoptSearchCV, OOBGridSearch])
@pytest.mark.parametrize("wrap", [clone, piped])
def test_clusters_count_even_if_the_model_takes_none(kind, wrap):
    model = wrap(RandomForestClassifier(15, random_state=0))
    assert search_of(kind, model).fit(X, Y, clusters=SUBJECT).best_score_ < 0.65


@pytest.mark.parametrize(
    "cv, leaks", [(GroupKFold(3), False), (KFold(3, shuffle=True), True)]
)
def test_a_splitter_is_followed(cv, leaks):
    search = search_of(HyperoptSearchCV, FOREST, cv=cv)
    with pytest.warns(UserWarning, match="cv tests on") if leaks else nullcontext():
        assert (search.fit(X, Y, clusters=SUBJECT).best_score_ > 0.8) == leaks


@pytest.mark.parametrize("wrap", [clone, piped])
def test_boosting_cv_keeps_clusters_whole(wrap):
    model = wrap(skdtx.ResidualBoostClassifier(n_estimators=10, max_depth=6))
    assert boosting_cv(model, X, Y, clusters=SUBJECT)["test_error_mean"].min() > 0.35


WIDE, HALVES = random.normal(size=(100, 1000)), np.arange(100) % 2


@pytest.mark.parametrize(
    "step, grid",
    [
        (SelectKBest(), {}),
        (make_column_transformer((SelectKBest(), slice(0, 1000))), {}),
        (StandardScaler(), {"first": [SelectKBest()]}),
    ],
)
def test_out_of_bag_noise_after_a_supervised_step_scores_as_noise(step, grid):
    leaky = clone(FOREST).set_params(oob_score=True)
    assert piped(leaky, SelectKBest()).fit(WIDE, HALVES)[-1].oob_score_ > 0.7
    search = OOBGridSearch(piped(FOREST, step), grid).fit(WIDE, HALVES)
    assert search.best_score_ < 0.62
    assert search.best_estimator_[-1].oob_score_ == pytest.approx(search.best_score_)


@pytest.mark.parametrize("classify", [True, False])
def test_real_folds_give_what_cross_val_predict_does(classify):
    forest = FOREST if classify else skdtx.PChanceForestRegressor(random_state=0)
    model = piped(forest, SelectKBest(f_regression, k=2))
    search = OOBGridSearch(model, {"model__n_estimators": [3, 6]}).fit(X, Y)
    fold = np.zeros(400)
    for k, (_, test) in enumerate(folds_of(model, {})):
        fold[test] = k
    best, method = search.best_estimator_, "predict_proba" if classify else "predict"
    expected = cross_val_predict(best, X, Y, cv=PredefinedSplit(fold), method=method)
    name = "oob_decision_function_" if classify else "oob_prediction_"
    assert_allclose(getattr(best[-1], name), expected)


def test_an_unsupervised_step_needs_no_folds():
    assert not folds_of(piped(FOREST), {"model": FOREST})


POISSON = skdtx.PChanceForestRegressor(
    60, criterion="poisson", min_samples_leaf=20, random_state=0
)


@pytest.mark.filterwarnings("ignore:.*never out of bag")
@pytest.mark.parametrize("kind", [HyperoptSearchCV, OOBGridSearch])
@pytest.mark.parametrize("scoring", [None, "neg_mean_poisson_deviance"])
def test_scores_of_counts_are_the_same_in_any_unit(kind, scoring):
    model = clone(POISSON).set_params(bootstrap=kind is OOBGridSearch, max_features=2)
    days = search_of(kind, model, scoring=scoring).fit(X, COUNTS, exposure=365 * YEARS)
    for search in fitted_each_way(
        kind, model, "exposure", YEARS, COUNTS, scoring=scoring
    ):
        assert_allclose(*(s.cv_results_["mean_test_score"] for s in (search, days)))
        assert search.score(X, COUNTS, exposure=YEARS) == pytest.approx(
            days.score(X, COUNTS, exposure=365 * YEARS)
        )


@pytest.mark.filterwarnings("ignore:.*never out of bag")
def test_the_default_score_of_counts_is_the_deviance_explained():
    forest = clone(POISSON).set_params(oob_score=True).fit(X, COUNTS, exposure=YEARS)
    rows = ~np.isnan(forest.oob_prediction_)
    rates = (COUNTS / YEARS)[rows], forest.oob_prediction_[rows]
    expected = d2_tweedie_score(*rates, sample_weight=YEARS[rows], power=1)
    search = OOBGridSearch(POISSON, {}).fit(X, COUNTS, exposure=YEARS)
    assert_allclose([forest.oob_score_, search.best_score_], expected)


def test_a_booster_of_counts_is_the_same_in_any_unit():
    model = skdtx.ResidualBoostRegressor(
        loss="poisson", n_estimators=9, n_iter_no_change=3, min_impurity_decrease=0.05
    ).set_params(random_state=0)
    years, days = (clone(model).fit(X, COUNTS, exposure=YEARS * k) for k in (1, 365))
    assert_allclose(years.predict(X), 365 * days.predict(X))
    assert_allclose(years.validation_score_, days.validation_score_)
    assert years.score(X, COUNTS) == pytest.approx(days.score(X, COUNTS))
    errors = [
        boosting_cv(piped(model), X, COUNTS, exposure=YEARS * k) for k in (1, 365)
    ]
    assert_allclose(*errors)
