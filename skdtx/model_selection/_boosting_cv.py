"""Cross-validated error after each round of boosting."""

from collections.abc import Callable
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags, indexable
from sklearn.utils.parallel import Parallel, delayed

from skdtx._base.sklearn_private import (
    HasMethods,
    StrOptions,
    safe_indexing,
    validate_params,
)
from skdtx._base.wrappers import look_inside, pass_through
from skdtx._data.folds import Fold, cluster_folds
from skdtx._target import Classes, Numbers, target_of
from skdtx.model_selection._interrupts import end_with_parent, watching_for_interrupts
from skdtx.model_selection._metadata import addressed, is_routing, per_mean_exposure

Metric = str | Callable[..., float]

_METRICS = {*Classes.round_metrics, *Numbers.round_metrics}
_LEAST_PROBABILITY = 1e-16  # as in xgboost
# How boosters, ours and scikit-learn's, are told not to hold rows out.
_NO_HOLDING_OUT = {"early_stopping": False, "n_iter_no_change": None}


class _Judged(NamedTuple):
    """What predictions are compared with; rates are multiplied by ``unit`` first."""

    y: np.ndarray
    weight: np.ndarray | None
    unit: float | None = None


@validate_params(
    {
        "estimator": [HasMethods(["fit"])],
        "y": ["array-like"],
        "cv": ["cv_object"],
        "metric": [StrOptions(_METRICS), callable, None],
        "n_jobs": [Integral, None],
    },
    prefer_skip_nested_validation=False,
)
def boosting_cv(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    *,
    cv: Any = 5,
    metric: Metric | None = None,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
    exposure: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Cross-validate a booster, and give its train and test error after each round.

    As in ``xgboost.cv``, each fold boosts on all its training rows: the estimator's
    early stopping is switched off. If a fold still ends early, for example after a
    round with no error, its last error is repeated for the remaining rounds.

    Parameters
    ----------
    estimator : estimator
        A booster with ``staged_predict``, or a Pipeline that ends in one. Its
        ``n_estimators`` is the most rounds; a default gradient booster stops sooner.
    X : array-like or DataFrame of shape (n_samples, n_features)
        The rows.
    y : array-like of shape (n_samples,)
        Their target.
    cv : int, splitter or iterable, default=5
        The folds, as in :func:`~sklearn.model_selection.cross_validate`.
    metric : {"error", "logloss", "rmse", "mae"} or callable, default=None
        By default ``"error"``, the misclassification rate, or ``"rmse"`` in regression.
        A callable gets ``(y_true, y_pred)``, and ``sample_weight`` if there is one.
    groups : array-like of shape (n_samples,), default=None
        Group labels for the splitter.
    sample_weight : array-like of shape (n_samples,), default=None
        Weights for the booster and for the errors. Class weights do not affect the
        errors.
    clusters : array-like of shape (n_samples,), default=None
        The cluster of each row, for each step that takes it. With a number for ``cv``,
        whole clusters are shuffled into the folds.
    exposure : array-like of shape (n_samples,), default=None
        The exposure of each count. The errors are those of the rates per mean exposure,
        weighted by exposure, so they are the same in any unit.
    n_jobs : int, default=None
        The number of folds to fit at once.

    Returns
    -------
    DataFrame
        Indexed by ``round``, from 0, with the columns ``train_error_mean``,
        ``train_error_std``, ``test_error_mean`` and ``test_error_std`` (over the folds,
        with ``ddof=0``). ``attrs["metric"]`` names the metric.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from skdtx.ensemble import EarlyStoppingXGBRegressor
    >>> from skdtx.model_selection import boosting_cv
    >>> X, y = load_diabetes(return_X_y=True)
    >>> errors = boosting_cv(EarlyStoppingXGBRegressor(n_estimators=30), X, y)
    >>> errors.shape
    (30, 4)
    >>> best_rounds = errors["test_error_mean"].idxmin() + 1
    >>> print(best_rounds < 15)
    True
    """
    model = _without_early_stopping(estimator)
    target = target_of(model)
    metric = target.round_metrics[0] if metric is None else metric
    if isinstance(metric, str) and metric not in target.round_metrics:
        raise ValueError(
            f"metric={metric!r} does not suit a {get_tags(model).estimator_type}; use "
            f"one of {target.round_metrics}."
        )
    X, labels, groups = indexable(X, np.asarray(y), groups)
    sample = target.read(y, sample_weight, len(labels), clusters)
    labels, weight = labels.ravel(), None if sample_weight is None else sample.weight
    if clusters is None:
        folds = list(target.splitter(cv, labels).split(X, labels, groups))
    else:
        folds = cluster_folds(cv, X, sample, groups, seed=0)
    params = {"sample_weight": weight, "clusters": sample.clusters}
    params["exposure"] = None if exposure is None else np.asarray(exposure)
    params = {name: value for name, value in params.items() if value is not None}
    judged = _Judged(labels, weight)
    if exposure is not None:
        rates, unit = per_mean_exposure(labels, weight, params["exposure"])
        judged = _Judged(rates.y, rates.weight, unit)
    _check_folds(folds, sample.weight)
    with watching_for_interrupts():
        curves = Parallel(n_jobs=n_jobs, initializer=end_with_parent)(
            delayed(_fold_errors)(clone(model), X, labels, params, judged, fold, metric)
            for fold in folds
        )
    table = _summarise(curves)
    table.attrs["metric"] = getattr(metric, "__name__", str(metric))
    return table


def _without_early_stopping(estimator: Any) -> Any:
    model = clone(estimator)
    booster = model[-1] if isinstance(model, Pipeline) else model
    if not hasattr(booster, "staged_predict"):
        raise TypeError(
            f"boosting_cv needs a booster, but {type(booster).__name__} has no "
            "staged_predict."
        )
    for name, off in _NO_HOLDING_OUT.items():
        if name in booster.get_params(deep=False):
            booster.set_params(**{name: off})
            break
    return model


def _check_folds(folds: list[Fold], weight: np.ndarray) -> None:
    if not folds:
        raise ValueError("cv gave no folds. Is it an iterator that has been used up?")
    for number, fold in enumerate(folds):
        for name, rows in zip(("training", "test"), fold, strict=True):
            if not weight[rows].any():
                raise ValueError(f"The {name} rows of fold {number} have no weight.")


def _fold_errors(
    model: Any,
    X: Any,
    y: np.ndarray,
    params: dict[str, Any],
    judged: _Judged,
    fold: Fold,
    metric: Metric,
) -> np.ndarray:
    """Return the errors of one fold, of shape (n_rounds, 2): train, then test."""
    piped, train = isinstance(model, Pipeline), fold[0]
    options = addressed(model, {name: v[train] for name, v in params.items()})
    if piped and "sample_weight" in options and not is_routing():
        options[f"{model.steps[-1][0]}__sample_weight"] = options.pop("sample_weight")
    model.fit(safe_indexing(X, train), y[train], **options)

    errors, (booster, steps) = [], look_inside(model)
    for rows in fold:
        part = pass_through(steps, safe_indexing(X, rows))
        weight = None if judged.weight is None else judged.weight[rows]
        own = _Judged(judged.y[rows], weight, judged.unit)
        errors.append(_staged_errors(booster, part, own, metric))
    return np.column_stack(errors)


def _staged_errors(
    booster: Any, X: Any, judged: _Judged, metric: Metric
) -> list[float]:
    y, weight, unit = judged
    stages = (p if unit is None else p * unit for p in booster.staged_predict(X))
    if callable(metric):
        options = {} if weight is None else {"sample_weight": weight}
        return [metric(y, stage, **options) for stage in stages]
    if metric == "logloss":
        is_own = y[:, np.newaxis] == booster.classes_
        stages = ((p * is_own).sum(axis=1) for p in booster.staged_predict_proba(X))
    means = [np.average(_losses(stage, y, metric), weights=weight) for stage in stages]
    return np.sqrt(means).tolist() if metric == "rmse" else means


def _losses(stage: np.ndarray, y: np.ndarray, metric: str) -> np.ndarray:
    """Return each row's loss, from its prediction or the probability of its class.

    scikit-learn's metrics would check y anew in every round, which costs more than the
    round's prediction, and would refuse a class that the training rows lack.
    """
    if metric == "logloss":
        return -np.log(np.maximum(stage, _LEAST_PROBABILITY))
    if metric == "error":
        return stage != y
    return np.abs(stage - y.astype(np.float64)) ** (2 if metric == "rmse" else 1)


def _summarise(curves: list[np.ndarray]) -> pd.DataFrame:
    n_rounds = max(map(len, curves))
    padded = [np.pad(c, [(0, n_rounds - len(c)), (0, 0)], mode="edge") for c in curves]
    errors = np.array(padded)
    mean, std = errors.mean(axis=0), errors.std(axis=0)
    columns: dict[str, np.ndarray] = {}
    for k, part in enumerate(["train", "test"]):
        columns |= {f"{part}_error_mean": mean[:, k], f"{part}_error_std": std[:, k]}
    return pd.DataFrame(columns).rename_axis("round")
