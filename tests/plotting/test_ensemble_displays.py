import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_wine
from sklearn.ensemble import BaggingClassifier, RandomForestRegressor
from sklearn.metrics import mean_absolute_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skdtx import PChanceTreeClassifier
from skdtx.ensemble import (
    EarlyStoppingXGBClassifier,
    EarlyStoppingXGBRegressor,
    PChanceForestClassifier,
    PChanceForestRegressor,
    ResidualBoostClassifier,
    ResidualBoostRegressor,
    ReweightingBoostClassifier,
)
from skdtx.model_selection import OOBGridSearch, boosting_cv
from skdtx.plotting import BoostingDisplay, ImportanceDisplay, OOBDisplay

X, y = load_wine(return_X_y=True, as_frame=True)


def legend(display):
    return [text.get_text() for text in display.ax_.get_legend().get_texts()]


def ticks(display):
    return [text.get_text() for text in display.ax_.get_yticklabels()]


@pytest.mark.parametrize(
    "model",
    [
        ReweightingBoostClassifier(),
        ResidualBoostClassifier(),
        ResidualBoostRegressor(),
        EarlyStoppingXGBClassifier(n_iter_no_change=None, n_jobs=1),
        EarlyStoppingXGBRegressor(n_iter_no_change=None, n_jobs=1),
    ],
    ids=lambda model: type(model).__name__,
)
def test_each_round_shows_the_error_of_a_booster_that_long(people, model):
    X, y = people[0], people[1 if is_classifier(model) else 2]
    weight, expected = np.arange(len(y)) % 3, []
    for n_rounds in 1, 2, 3:
        model = clone(model).set_params(n_estimators=n_rounds, random_state=0).fit(X, y)
        guess = model.predict(X)
        if is_classifier(model):
            expected.append(np.average(guess != y, weights=weight))
        else:
            expected.append(np.average((guess - y) ** 2, weights=weight) ** 0.5)
    display = BoostingDisplay.from_estimator(model, X, y, sample_weight=weight)
    np.testing.assert_allclose(
        display.lines_[0].get_data(), [[1, 2, 3], expected], 1e-6
    )
    assert display.ax_.get_ylabel() == ("error" if is_classifier(model) else "rmse")


def test_curves_share_axes_under_a_key_and_a_title(assert_legible):
    model = make_pipeline(StandardScaler(), ResidualBoostRegressor(n_estimators=4))
    model.fit(X[::2], y[::2])
    first = BoostingDisplay.from_estimator(
        model, X[::2], y[::2], name="_train", metric=mean_absolute_error
    )
    second = BoostingDisplay.from_estimator(
        model, X[1::2], y[1::2], metric=mean_absolute_error, ax=first.ax_
    )
    train, test = first.lines_ + second.lines_
    assert test.get_ydata()[-1] == mean_absolute_error(y[1::2], model.predict(X[1::2]))
    assert legend(second) == ["_train", "test"]
    assert train.get_color() != test.get_color()
    assert train.get_linestyle() != test.get_linestyle()
    second.ax_.set_title("A title that is as wide as the plot, and so passes the key")
    assert_legible(second.figure_)


@pytest.mark.parametrize(
    "model",
    [
        ReweightingBoostClassifier(n_iter_no_change=3),
        ResidualBoostClassifier(n_iter_no_change=3, learning_rate=0.8),
        EarlyStoppingXGBClassifier(n_jobs=1),
    ],
    ids=lambda model: type(model).__name__,
)
def test_recorded_errors_are_least_at_the_last_round_kept(
    people, assert_legible, model
):
    model = clone(model).set_params(random_state=0).fit(*people[:2])
    display = BoostingDisplay.from_estimator(model)
    rounds, errors = display.lines_[-1].get_data()
    assert rounds[errors.argmin()] == model.n_estimators_ < rounds[-1]
    assert errors.min() > 0
    assert legend(display)[-2:] == ["validation", f"best round: {model.n_estimators_}"]
    assert_legible(display.figure_)


def test_boosting_cv_gives_curves_and_bands(assert_legible):
    table = boosting_cv(
        ResidualBoostRegressor(n_estimators=6), X, y, cv=2, metric="mae"
    )
    display = BoostingDisplay.from_cv_results(table)
    parts = zip(["train", "test"], display.lines_, display.ax_.collections, strict=True)
    for part, line, band in parts:
        mean, std = table[f"{part}_error_mean"], table[f"{part}_error_std"]
        np.testing.assert_array_equal(line.get_ydata(), mean)
        assert set(band.get_paths()[0].vertices[:, 1]) == {*(mean - std), *(mean + std)}
    assert display.best_round == table["test_error_mean"].idxmin() + 1
    assert display.ax_.get_ylabel() == "mae"
    assert_legible(display.figure_)


@pytest.mark.filterwarnings("ignore:.*never out of bag")
@pytest.mark.parametrize(
    ("forest", "sizes"),
    [
        (PChanceForestClassifier(), [2, 7, 25]),
        (PChanceForestRegressor(), [2, 7, 25]),
        # scikit-learn scores rows that were never out of bag, so these need more trees.
        (RandomForestRegressor(max_samples=0.3), [10, 15]),
        (BaggingClassifier(max_samples=0.3, max_features=0.5), [10, 15]),
    ],
    ids=["classifier", "regressor", "scikit-learn", "bagging"],
)
def test_each_point_is_the_oob_score_of_a_forest_that_size(forest, sizes):
    forest = clone(forest).set_params(oob_score=True, random_state=0)
    expected = [forest.set_params(n_estimators=n).fit(X, y).oob_score_ for n in sizes]
    scores = dict(OOBDisplay.from_estimator(forest, X, y).lines_[0].get_xydata())
    np.testing.assert_allclose([scores[n] for n in sizes], expected)
    with pytest.raises(ValueError, match="X has 100 rows"):
        OOBDisplay.from_estimator(forest, X[:100], y[:100])


@pytest.mark.filterwarnings("ignore:.*never out of bag")
def test_an_oob_search_gives_a_curve_for_each_of_its_best_settings(assert_legible):
    grid = {"n_estimators": [25, 20], "max_depth": range(1, 8), "criterion": ["gini"]}
    search = OOBGridSearch(PChanceForestClassifier(random_state=0), grid).fit(X, y)
    display, results = OOBDisplay.from_search(search), pd.DataFrame(search.cv_results_)
    table = results.pivot(
        index="param_n_estimators", columns="param_max_depth", values="mean_test_score"
    )
    assert legend(display) == [f"max_depth={depth}" for depth in range(2, 8)]
    for depth, line in enumerate(display.lines_, 2):
        np.testing.assert_array_equal(line.get_data(), [[20, 25], table[depth]])
    assert display.ax_.get_ylabel() == "accuracy (best 6 of 7)"
    assert_legible(display.figure_)


def test_importances_are_sorted_and_named_through_a_pipeline(assert_legible):
    forest = PChanceForestClassifier(10, random_state=0)
    model = make_pipeline(StandardScaler(), forest).fit(X, y)
    display = ImportanceDisplay.from_estimator(model, max_features=5)
    expected = pd.Series(forest.feature_importances_, X.columns).nlargest(5)
    assert ticks(display) == list(expected.index)
    assert [bar.get_width() for bar in display.bars_] == list(expected)
    assert display.ax_.yaxis_inverted()
    assert display.ax_.get_xlabel() == "importance (top 5 of 13 columns)"
    assert_legible(display.figure_)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("amounts", [np.zeros(7), np.linspace(0.5, -0.5, 7)])
def test_awkward_names_stay_text(awkward, written, assert_legible, amounts):
    for display in (
        ImportanceDisplay(importances=amounts, feature_names=list(awkward)),
        BoostingDisplay(errors=dict.fromkeys(awkward, amounts)),
    ):
        assert set(awkward.values()) <= set(written(display.plot().figure_))
        assert_legible(display.figure_)


def test_bad_input_is_refused():
    tree = PChanceTreeClassifier().fit(X, y)
    booster = ResidualBoostRegressor(n_estimators=2).fit(X, y)
    forest = PChanceForestClassifier(2, bootstrap=False).fit(X, y)
    with pytest.raises(TypeError, match="has no staged_predict"):
        BoostingDisplay.from_estimator(tree, X, y)
    with pytest.raises(ValueError, match="recorded no errors"):
        BoostingDisplay.from_estimator(tree)
    with pytest.raises(ValueError, match="both X and y"):
        BoostingDisplay.from_estimator(booster, X)
    with pytest.raises(ValueError, match=r"recorded: \['loss'\]"):
        BoostingDisplay.from_estimator(booster, metric="auc")
    with pytest.raises(ValueError, match="that boosting_cv returns"):
        BoostingDisplay.from_cv_results(X)
    with pytest.raises(TypeError, match="not a forest"):
        OOBDisplay.from_estimator(tree, X, y)
    with pytest.raises(ValueError, match="bootstrap=True"):
        OOBDisplay.from_estimator(forest, X, y)
    with pytest.raises(TypeError, match="no feature_importances_"):
        ImportanceDisplay.from_estimator(StandardScaler().fit(X))
    with pytest.raises(ValueError, match="1 feature_names"):
        ImportanceDisplay(importances=[1, 2], feature_names=["a"]).plot()
