"""What ``clusters`` and ``exposure`` mean to a search, however they are passed."""

from dataclasses import dataclass, replace
from inspect import signature
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from skdtx._base.declared import declared, parameter
from skdtx._base.docs import FEATURES, ROWS, documented
from skdtx._base.sklearn_private import (
    BaseSearchCV,
    callback_arguments,
    parameter_constraints,
    public_scorer,
    takes_weights,
)
from skdtx._base.state import VersionedEstimator
from skdtx._data.exposure import counts_as_rates
from skdtx._data.sample import Sample
from skdtx._target import Numbers
from skdtx._target.counts import Deviances

ACCEPTS = parameter_constraints(BaseSearchCV)
FITTED = f"""best_params_ : dict
        Its parameters.
    best_index_ : int
        Its row of ``cv_results_``.
    refit_time_ : float
        The seconds that its fit took.
    scorer_ : callable or dict
        The scorer, or one for each metric.
    multimetric_ : bool
        Whether there are several metrics.
    classes_ : ndarray of shape (n_classes,)
        The labels, if the estimator is a classifier.
    {FEATURES}"""


def is_routing() -> bool:
    """Say whether scikit-learn's metadata routing is on."""
    return get_config()["enable_metadata_routing"]


def parts_of(estimator: Any) -> list[Any]:
    """Return an estimator, and all those inside it."""
    inside = estimator.get_params().values() if hasattr(estimator, "get_params") else ()
    parts = estimator, *inside
    return [p for p in parts if isinstance(p, BaseEstimator)]


def fit_requests(estimator: Any) -> dict[str, Any]:
    """Return the metadata that an estimator's own ``fit`` asks for, by routing."""
    routing = get_routing_for_object(estimator)
    if isinstance(routing, MetadataRouter):  # as is any estimator that takes callbacks
        own = [pair.router for name, pair in routing if name == "$self_request"]
        return own[0].fit.requests if own else {}
    return routing.fit.requests


def find(name: str, estimator: Any, params: dict[str, Any]) -> Any:
    """Return the metadata that any part of an estimator gets as ``name``, or None."""
    keys: list[Any] = [name, *(key for key in params if key.endswith(f"__{name}"))]
    for part in parts_of(estimator) if is_routing() else ():
        keys.append(fit_requests(part).get(name))  # its alias
    return next((params[key] for key in keys if params.get(key) is not None), None)


def takers(name: str, estimator: Any) -> list[str]:
    """Return the names by which the steps that take some metadata get it, unrouted."""
    if isinstance(estimator, Pipeline):
        steps = estimator.steps
        return [f"{key}__{inner}" for key, s in steps for inner in takers(name, s)]
    if isinstance(estimator, BaseSearch):
        return [name]
    return [name] if has_fit_parameter(estimator, name) else []


def addressed(estimator: Any, params: dict[str, Any]) -> dict[str, Any]:
    """Address ``clusters`` and ``exposure`` to each step that takes them."""
    params = dict(params)
    for name in () if is_routing() else params.keys() & {"clusters", "exposure"}:
        keys = takers(name, estimator)
        # Clusters that no step takes still shape the folds. A wrapper may take either.
        unwanted = name == "clusters" and (
            isinstance(estimator, Pipeline) or not _takes_any(estimator.fit)
        )
        if keys or unwanted:
            params = dict.fromkeys(keys, params.pop(name)) | params
    return params


def _takes_any(function: Any) -> bool:
    return any(p.kind is p.VAR_KEYWORD for p in signature(function).parameters.values())


def per_mean_exposure(y: Any, weight: Any, exposure: Any) -> tuple[Sample, float]:
    """Return counts as weighted rates in a unit of their own, and the size of that."""
    counts = Numbers(several=True).read(y, weight, len(exposure))
    rates = counts_as_rates(counts, exposure)
    unit = rates.mean_exposure or 1.0
    return replace(rates, y=rates.y * unit, weight=rates.weight / unit), unit


@dataclass(frozen=True)
class RateScorer:
    """Shows a scorer observed and predicted rates, the same in any unit of exposure."""

    scorer: Any

    def __call__(self, model: Any, X: Any, y: Any, exposure: Any, **params: Any) -> Any:
        rates, unit = per_mean_exposure(y, params.pop("sample_weight", None), exposure)
        if takes_weights(self.scorer):
            params["sample_weight"] = rates.weight
        return self.scorer(_InUnit(model, unit), X, rates.y, **params)


class _InUnit(RegressorMixin, BaseEstimator):
    def __init__(self, model: Any, unit: float) -> None:
        self.model, self.unit = model, unit

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.model, name)

    def predict(self, X: Any) -> np.ndarray:
        return self.model.predict(X) * self.unit

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        return Deviances.of(y, self.predict(X), sample_weight).explained()


@dataclass
class Problem:
    """What every fit needs, and all that a worker is sent.

    joblib's Dask backend scatters each large argument to one worker, and cannot go on
    if that worker is lost. It does not look inside this object, so the data travels
    with each task and the scheduler can run the task again elsewhere.
    """

    estimator: Any
    X: Any
    y: Any
    scorer: Any
    fit_params: dict[str, Any]
    score_params: dict[str, Any]
    callback_arguments: dict[str, Any]
    return_train_score: bool
    raise_errors: bool
    verbose: int
    seed: int | None = None  # for each part of a candidate that has none of its own


@declared()
class BaseSearch(VersionedEstimator, BaseSearchCV):
    """What the two searches share."""

    estimator: Any = parameter(*ACCEPTS["estimator"], kw_only=False)
    scoring: Any = parameter(*ACCEPTS["scoring"], default=None)
    refit: Any = parameter(*ACCEPTS["refit"], default=True)
    error_score: Any = parameter(*ACCEPTS["error_score"], default=np.nan)
    return_train_score: bool = parameter("boolean", default=False)
    n_jobs: int | None = parameter(*ACCEPTS["n_jobs"], default=None)
    verbose: int = parameter("verbose", default=0)

    @documented(ROWS)
    def score(self, X: Any, y: Any = None, **params: Any) -> float:
        """Score the best estimator, as the search scored its candidates.

        Parameters
        ----------
        y : array-like of shape (n_samples,) or (n_samples, n_outputs), default=None
            Their target.
        **params : dict
            Metadata for the scorer, and the ``exposure`` of counts.

        Returns
        -------
        float
            The score; of several, the one that ``refit`` names.
        """
        if params.get("exposure") is None or self._scorer_asks_for_exposure():
            return super().score(X, y, **params)
        scorer = self.scorer_
        scorer = scorer[self.refit] if isinstance(scorer, dict) else scorer
        score = RateScorer(scorer)(self.best_estimator_, X, y, **params)
        return score[self.refit] if isinstance(score, dict) else score

    def _choose_best(self, candidates: list[dict[str, Any]]) -> None:
        """Read the winner off ``cv_results_``, as ``GridSearchCV`` does."""
        self.scorer_ = public_scorer(self._get_scorers()[0])
        if self.refit or not self.multimetric_:
            table = self.cv_results_
            metric = self.refit if self.multimetric_ else "score"
            self.best_index_ = self._select_best_index(self.refit, metric, table)
            self.best_params_ = candidates[self.best_index_]
            if not callable(self.refit):
                self.best_score_ = table[f"mean_test_{metric}"][self.best_index_]

    def _scorer_asks_for_exposure(self) -> bool:
        """Say whether it does by metadata routing. It then gets the counts too."""
        if self.scoring is None or not is_routing():
            return False
        routing = get_routing_for_object(self._get_scorers()[0])
        return bool(routing.consumes("score", ["exposure"]))

    def _pose(self, X: Any, y: Any, params: dict[str, Any]) -> tuple[Problem, Any]:
        """Return what each fit needs, and the metadata by where it goes."""
        routed = self._get_routed_params_for_fit(addressed(self.estimator, params))
        scorer, asked = self._get_scorers()[0], dict(routed.scorer.score)
        exposure = find("exposure", self.estimator, params)
        if exposure is not None and not self._scorer_asks_for_exposure():
            scorer, asked["exposure"] = RateScorer(scorer), exposure
        problem = Problem(
            clone(self.estimator),
            X,
            y,
            scorer,
            fit_params=dict(routed.estimator.fit),
            score_params=asked,
            callback_arguments=callback_arguments(routed),
            return_train_score=self.return_train_score,
            raise_errors=self.error_score == "raise",
            verbose=self.verbose,
        )
        return problem, routed
