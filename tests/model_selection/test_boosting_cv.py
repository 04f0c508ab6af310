"""boosting_cv against xgboost.cv, and against one cross-validation for each round."""

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
import xgboost
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import GroupKFold, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder

from skdtx import PChanceTreeClassifier
from skdtx.ensemble import (
    EarlyStoppingXGBClassifier,
    EarlyStoppingXGBRegressor,
    ResidualBoostClassifier,
    ResidualBoostRegressor,
    ReweightingBoostClassifier,
)
from skdtx.model_selection import boosting_cv

X, LABELS = make_classification(150, 6, n_informative=4, n_classes=3, random_state=0)
NUMBERS = X @ np.arange(6) + np.random.default_rng(0).normal(size=150)
WEIGHT = np.random.default_rng(0).uniform(0.5, 3, 150)
FOLDS = list(KFold(3, shuffle=True, random_state=0).split(X))
COLUMNS = ["train_error_mean", "train_error_std", "test_error_mean", "test_error_std"]
BINARY = {"objective": "binary:logistic"}
MULTICLASS = {"objective": "multi:softprob", "num_class": 3}


@pytest.mark.parametrize("weight", [None, WEIGHT], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    "y, metric, task, native_metric",
    [
        (LABELS > 0, None, BINARY, "error"),
        (LABELS > 0, "logloss", BINARY, "logloss"),
        (LABELS, None, MULTICLASS, "merror"),
        (LABELS, "logloss", MULTICLASS, "mlogloss"),
        (NUMBERS, None, {}, "rmse"),
        (NUMBERS, "mae", {}, "mae"),
    ],
)
def test_equals_xgboost_cv(y, metric, task, native_metric, weight):
    kind = EarlyStoppingXGBClassifier if task else EarlyStoppingXGBRegressor
    model = kind(n_estimators=15, max_depth=3)
    table = boosting_cv(model, X, y, cv=FOLDS, metric=metric, sample_weight=weight)
    expected = xgboost.cv(
        {**task, "max_depth": 3},
        xgboost.DMatrix(X, y, weight=weight),
        15,
        folds=FOLDS,
        metrics=native_metric,
    )
    assert_allclose(table, expected, atol=1e-6)
    assert table.columns.tolist() == COLUMNS
    assert table.index.name == "round"
    assert table.index.tolist() == list(range(15))
    assert table.attrs["metric"] == native_metric.replace("merr", "err").replace(
        "ml", "l"
    )
    assert model.n_iter_no_change == 10
    assert not hasattr(model, "booster_")


def summary(model, X, y, scoring):
    """Return the row that boosting_cv should end with."""
    scores = cross_validate(
        model, X, y, cv=FOLDS, scoring=scoring, return_train_score=True
    )
    errors = [(scoring == "accuracy") - scores[f"{k}_score"] for k in ("train", "test")]
    return [statistic(part) for part in errors for statistic in (np.mean, np.std)]


@pytest.mark.parametrize(
    "kind, y, metric, scoring",
    [
        (ReweightingBoostClassifier, np.array([*"abc"])[LABELS], None, "accuracy"),
        (ResidualBoostClassifier, LABELS, "logloss", "neg_log_loss"),
        (ResidualBoostRegressor, NUMBERS, None, "neg_root_mean_squared_error"),
    ],
)
def test_each_round_equals_a_shorter_booster(kind, y, metric, scoring):
    model = kind(n_estimators=4, n_iter_no_change=1, random_state=0)
    table = boosting_cv(model, X, y, cv=FOLDS, metric=metric)
    shorter = [kind(n_estimators=n, random_state=0) for n in range(1, 5)]
    assert_allclose(table, [summary(each, X, y, scoring) for each in shorter])


def test_a_fold_that_ends_early_keeps_its_last_error():
    model = ResidualBoostRegressor(n_estimators=200, maxpchance=0.01, learning_rate=0.3)
    lengths = [len(clone(model).fit(X[a], NUMBERS[a]).estimators_) for a, _ in FOLDS]
    assert min(lengths) < max(lengths) < 200
    table = boosting_cv(model, X, NUMBERS, cv=FOLDS)
    assert len(table) == max(lengths)
    last = summary(model, X, NUMBERS, "neg_root_mean_squared_error")
    assert_allclose(table.iloc[-1], last)


def test_a_booster_that_never_starts_has_one_row():
    model = ResidualBoostRegressor(maxpchance=1e-300)
    table = boosting_cv(model, X, NUMBERS, cv=FOLDS)
    assert_allclose(table, [summary(model, X, NUMBERS, "neg_root_mean_squared_error")])


def test_a_scikit_learn_booster_runs_all_its_rounds():
    model = HistGradientBoostingRegressor(max_iter=5, early_stopping=True, tol=1e9)
    assert len(boosting_cv(model.set_params(n_iter_no_change=1), X, NUMBERS, cv=2)) == 5


def test_a_pipeline_is_fitted_inside_each_fold():
    frame = pd.DataFrame({"group": [f"g{int(x)}" for x in 3 * X[:, 5]]}, index=-LABELS)
    booster = EarlyStoppingXGBRegressor(n_estimators=3, n_iter_no_change=None)
    encoder = TargetEncoder(cv=KFold(2))
    pipeline, y = make_pipeline(encoder, booster), pd.Series(NUMBERS, index=frame.index)
    table = boosting_cv(pipeline, frame, y, cv=FOLDS)
    last = summary(pipeline, frame, y, "neg_root_mean_squared_error")
    assert_allclose(table.iloc[-1], last)


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_the_booster_in_a_pipeline(routing):
    booster = EarlyStoppingXGBRegressor(n_estimators=3)
    scaler = StandardScaler(with_mean=False, with_std=False)
    expected = boosting_cv(booster, X, NUMBERS, sample_weight=WEIGHT)
    with sklearn.config_context(enable_metadata_routing=routing):
        if routing:
            scaler.set_fit_request(sample_weight=False)
            booster.set_fit_request(sample_weight=True)
        for pipeline in make_pipeline(scaler, booster), make_pipeline(booster):
            table = boosting_cv(pipeline, X, NUMBERS, sample_weight=WEIGHT)
            assert_frame_equal(table, expected)


def test_groups_callable_metric_and_workers():
    model, groups = EarlyStoppingXGBRegressor(n_estimators=3), np.arange(150) // 7
    folds = GroupKFold(3).split(X, groups=groups)
    expected = boosting_cv(
        model, X, NUMBERS, cv=folds, metric="mae", sample_weight=WEIGHT
    )
    with joblib.parallel_config(backend="threading"):
        table = boosting_cv(
            model,
            X.tolist(),
            NUMBERS.tolist(),
            cv=GroupKFold(3),
            groups=groups,
            metric=mean_absolute_error,
            sample_weight=WEIGHT,
            n_jobs=2,
        )
    assert_frame_equal(table, expected)
    assert table.attrs["metric"] == "mean_absolute_error"


def test_a_class_that_training_lacks_counts_as_wrong():
    y = np.repeat([0, 1, 2], 50)
    model = EarlyStoppingXGBClassifier(n_estimators=2)
    assert (boosting_cv(model, X, y, cv=KFold(3))["test_error_mean"] == 1).all()
    losses = boosting_cv(model, X, y, cv=KFold(3), metric="logloss")
    assert_allclose(losses["test_error_mean"], -np.log(1e-16))


@pytest.mark.parametrize(
    "options, error, message",
    [
        ({"estimator": PChanceTreeClassifier()}, TypeError, "needs a booster"),
        ({"metric": "rmse"}, ValueError, "does not suit a classifier"),
        ({"metric": "accuracy"}, ValueError, "'metric' parameter"),
        ({"cv": iter([])}, ValueError, "no folds"),
        ({"sample_weight": WEIGHT[:5]}, ValueError, "sample_weight has shape"),
        ({"y": ["a", "b", np.nan] * 50}, ValueError, "NaN.*first in row 2"),
        ({"y": LABELS[:5]}, ValueError, "inconsistent numbers"),
        (
            {"cv": FOLDS, "sample_weight": np.isin(np.arange(150), FOLDS[0][0])},
            ValueError,
            "test rows of fold 0",
        ),
    ],
)
def test_bad_arguments(options, error, message):
    model = EarlyStoppingXGBClassifier(n_estimators=1)
    with pytest.raises(error, match=message):
        boosting_cv(**{"estimator": model, "X": X, "y": LABELS, **options})
