"""``stability`` on tables whose true splits are known."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skdtx import (
    PChanceDiscretizer,
    PChanceForestClassifier,
    PChanceTreeClassifier,
    PChanceTreeRegressor,
)
from skdtx.inspection import stability

QUICK = {"n_resamples": 20, "random_state": 0}


def test_true_splits_are_stable_and_noise_is_not(loans):
    X, y, _ = loans()
    model = PChanceTreeClassifier().fit(X, y)
    before, table = model.tree_, stability(model, X, y, **QUICK)
    assert model.tree_ is before
    income, town = table.loc["income"], table.loc["town"]
    assert (income["used"], income["root"], town["used"], town["root"]) == (1, 1, 1, 0)
    assert 43 < income["threshold_low"] <= income["threshold"]
    assert income["threshold"] <= income["threshold_high"] < 47
    assert town["rule"] in ("town in {a, c}", "town in {b, d}")
    assert np.isnan(town["threshold"])
    assert table.loc["noise", "used"] <= 0.2
    pd.testing.assert_frame_equal(stability(model, X, y, n_jobs=2, **QUICK), table)


def test_a_fitted_search_refits_its_pipeline_and_gives_raw_thresholds(loans):
    X, y, _ = loans()
    steps = make_pipeline(PChanceDiscretizer(), PChanceTreeClassifier())
    search = GridSearchCV(steps, {}, cv=2).fit(X := X[["income", "wage"]], y)
    income = stability(search, X, y, **QUICK).loc["income"]
    assert 43 < income["threshold_low"] < income["threshold_high"] < 47


def test_whole_clusters_are_drawn():
    sizes, clusters = [], np.arange(50).repeat(4)

    def count(X):
        sizes.append(np.unique(X, return_counts=True)[1].tolist())
        return X

    model = make_pipeline(FunctionTransformer(count), PChanceTreeRegressor())
    stability(
        model, np.c_[clusters], clusters, clusters=clusters, max_samples=0.5, **QUICK
    )
    assert sizes == [[4] * 25] * 20


def test_counted_rows_are_drawn_one_by_one():
    X, y = sparse.coo_array([[0], [0], [1], [1]]), [0, 1, 0, 1]
    model = PChanceTreeClassifier(weight_kind="frequency")
    for counts, used in ([300, 100, 100, 300], 1), ([300, 300, 300, 300], 0):
        table = stability(model, X, y, sample_weight=counts, **QUICK)
        assert table["used"].tolist() == [used]


def test_dates_are_cut_at_dates():
    X = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=100)})
    table = stability(PChanceTreeClassifier(), X, np.arange(100) > 59, **QUICK)
    assert abs(table.loc["day", "threshold"] - X["day"][60]) < pd.Timedelta(days=2)


def test_a_forest_is_refused(loans):
    with pytest.raises(TypeError, match="Expected a fitted skdtx tree"):
        stability(PChanceForestClassifier(n_estimators=1), *loans()[:2])
