"""Fit one forest, and score every candidate that is a part of it.

Rows are scored out of bag or, where that would not leave them unseen, in real folds.
"""

import copy
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.validation import has_fit_parameter

from skdtx._base.sklearn_private import check_method_params, num_samples, safe_indexing
from skdtx._data.exposure import rates_of
from skdtx._data.folds import Fold, deal
from skdtx._data.holdout import Units
from skdtx._data.sample import read_weights
from skdtx._fit.out_of_bag import keep_first, oob_attributes, out_of_bag_means
from skdtx._target import target_of
from skdtx.model_selection._metadata import Problem, find, fit_requests, is_routing

Candidates = dict[int, dict[str, Any]]  # parameters, by their place in the grid
_N_FOLDS = 5


class Outcome(NamedTuple):
    """A candidate's scores and times, with its model and out-of-bag predictions."""

    scores: dict[str, Any]
    model: Any = None
    means: Any = None
    error: Exception | None = None


@dataclass(kw_only=True)
class Trial(Problem):
    """All that the candidates of one search have in common."""

    folds: list[Fold]  # none, if rows are scored out of bag

    @property
    def size_parameter(self) -> str:
        """The name of the forest's ``n_estimators``."""
        return _forest_in(self.estimator)[1] + "n_estimators"

    def run(self, family: Candidates) -> dict[int, Outcome]:
        """Return the outcomes of candidates that differ only in their size."""
        start = time.perf_counter()
        try:
            return self._run(family)
        except Exception as error:
            if self.raise_errors:
                raise
            times = {"fit_time": time.perf_counter() - start, "score_time": 0.0}
            return dict.fromkeys(family, Outcome(times, error=error))

    def describe_out_of_bag(self, outcome: Outcome) -> None:
        """Give a forest the attributes that a fit with ``oob_score`` would have."""
        forest, prefix = _forest_in(outcome.model)
        weight = self.fit_params.get(prefix + "sample_weight")
        weight = self.fit_params.get("sample_weight", weight)
        weight = read_weights(weight, len(outcome.means))
        y, exposure = self._target, find("exposure", self.estimator, self.fit_params)
        if exposure is not None:
            exposure = np.asarray(exposure, dtype=np.float64)
            y, weight = rates_of(y, exposure), weight * exposure
        vars(forest).update(oob_attributes(forest, outcome.means, y, weight))

    @cached_property
    def _target(self) -> np.ndarray:
        y = np.asarray(self.y)
        if y.dtype == object and len(set(map(type, y[0:1].flat))) == 1:
            y = np.array(y.tolist())  # metrics want a real type
        return y.ravel() if y.shape[1:] == (1,) else y

    def _run(self, family: Candidates) -> dict[int, Outcome]:
        order = sorted(family, key=lambda i: family[i].get(self.size_parameter, 0))
        model = clone(self.estimator).set_params(**clone(family[order[-1]], safe=False))
        start = time.perf_counter()
        seen = _fit_forest(model, self.X, self.y, self.fit_params)
        seconds = time.perf_counter() - start
        forest, _ = _forest_in(model)
        sizes = [family[i].get(self.size_parameter, forest.n_estimators) for i in order]
        if self.folds:
            stages = self._out_of_fold_means(model, sizes)
        else:
            stages = out_of_bag_means(forest, seen, self._target, sizes)
        outcomes = {}
        for i, size in zip(order, sizes, strict=True):
            start = time.perf_counter()
            smaller, means = _first_trees(model, size), next(stages)
            scores = {"test_scores": self._score(smaller, means)}
            scores["score_time"] = time.perf_counter() - start
            scores["fit_time"] = seconds * size / sizes[-1]
            if self.return_train_score:
                scores["train_scores"] = self._call(smaller, np.arange(len(means)))
            outcomes[i] = Outcome(scores, smaller, means)
        return outcomes

    def _out_of_fold_means(self, model: Any, sizes: list[int]) -> Iterator[np.ndarray]:
        """Yield what ``out_of_bag_means`` does, from copies fitted on the folds."""
        X, y, params, target = self.X, self.y, self.fit_params, target_of(model)
        width = target.n_values(model, np.asarray(y)[:1].size)
        means, classes = np.zeros((len(sizes), len(y), width)), target.labels_of(model)
        for train, test in self.folds:
            rows = safe_indexing(X, train), safe_indexing(y, train)
            fitted = clone(model).fit(*rows, **check_method_params(X, params, train))
            unseen = safe_indexing(X, test)
            for own, size in zip(means, sizes, strict=True):
                own[test] = target.values_of(
                    _first_trees(fitted, size), unseen, classes
                )
        return iter(means)

    def _score(self, model: Any, means: np.ndarray) -> Any:
        rows = np.flatnonzero(~np.isnan(means[:, 0]))
        if not len(rows):
            raise ValueError(
                f"None of n_samples={len(means)} rows was ever out of bag. Grow more "
                "trees, or lower max_samples."
            )
        return self._call(target_of(model).stand_in(model, means[rows]), rows)

    def _call(self, model: Any, rows: np.ndarray) -> Any:
        """Ask the scorer about some rows."""
        y = self._target if isinstance(self.y, np.ndarray) else self.y
        params = check_method_params(self.X, self.score_params, rows)
        X, y = safe_indexing(self.X, rows), safe_indexing(y, rows)
        # A rare class may be in every tree's bag.
        scorer = target_of(self.estimator).fold_scorer(self.scorer, model)
        scores = scorer(model, X, y, **params)
        for score in scores.values() if isinstance(scores, dict) else [scores]:
            # Of several scorers, one that fails gives its traceback as its score.
            if not isinstance(score, Real):
                raise ValueError(f"scoring must give numbers, but gave: {score}")
        return scores


def folds_if_needed(
    problem: Problem, candidates: list[dict[str, Any]], params: dict[str, Any]
) -> list[Fold]:
    """Return folds for all the candidates, unless each can be scored out of bag."""
    model, X = problem.estimator, problem.X
    forest, prefix = _forest_in(model)
    forests = [forest, *(c[prefix[:-2]] for c in candidates if prefix[:-2] in c)]
    clusters = find("clusters", model, params)
    splits_clusters = clusters is not None and not all(
        _gets_clusters(last, prefix, problem.fit_params) for last in forests
    )
    heads: dict[Any, dict[str, Any]] = {}  # the distinct settings of the earlier steps
    for candidate in candidates:
        own = {k: v for k, v in candidate.items() if not f"{k}__".startswith(prefix)}
        heads[frozenset((name, id(value)) for name, value in own.items())] = own
    if not (splits_clusters or any(_requires_y(model, h, X) for h in heads.values())):
        return []
    sample = target_of(model).to_split(problem.y, num_samples(X), clusters)
    n_folds = min(_N_FOLDS, len(Units.of(sample).strata))
    return deal(sample, max(n_folds, 2), np.random.RandomState(0))


def _requires_y(model: Any, settings: dict[str, Any], X: Any) -> bool:
    """Try the earlier steps without y. Their tags would not tell: see SelectKBest's."""
    try:
        model = clone(model).set_params(**clone(settings, safe=False))
        while isinstance(model, Pipeline):
            *earlier, model = (step for _, step in model.steps)
            X = make_pipeline(*earlier, "passthrough").fit_transform(X)
    except Exception:
        return True
    return False


def _gets_clusters(forest: Any, prefix: str, fit_params: dict[str, Any]) -> bool:
    if not has_fit_parameter(forest, "clusters"):
        return False
    if is_routing() and prefix:
        return bool(fit_requests(forest).get("clusters"))
    return fit_params.get(prefix + "clusters") is not None


def _forest_in(model: Any) -> tuple[Any, str]:
    """Return the last step of a model, and the prefix of that step's parameters."""
    prefix = ""
    while isinstance(model, Pipeline):
        name, model = model.steps[-1]
        prefix += f"{name}__"
    return model, prefix


def _fit_forest(model: Any, X: Any, y: Any, params: dict[str, Any]) -> Any:
    """Fit a forest, or a pipeline that ends in one; return X as the forest saw it."""
    forest, _ = _forest_in(model)
    if not hasattr(type(forest), "estimators_samples_"):
        raise ValueError(
            f"Out-of-bag scores need a forest, not {forest!r}. Use GridSearchCV."
        )
    if not forest.bootstrap:
        raise ValueError("Out-of-bag scores need a forest with bootstrap=True.")
    if model is forest:
        model.fit(X, y, **params)
        return X
    inner = model
    while inner.steps[-1][1] is not forest:
        inner = inner.steps[-1][1]
    # A later transform would not do: a TargetEncoder then lets each row see its own y.
    inner.steps = [*inner.steps[:-1], ("out-of-bag tap", _Tap()), inner.steps[-1]]
    model.fit(X, y, **params)
    return inner.steps.pop(-2)[1].seen_


class _Tap(BaseEstimator):
    """A pipeline step that remembers what passes through it in ``fit``."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.seen_ = X
        return self

    def transform(self, X: Any) -> Any:
        return X


def _first_trees(model: Any, n_trees: int) -> Any:
    """Return the model that a smaller ``n_estimators`` would have given."""
    model = copy.copy(model)
    if isinstance(model, Pipeline):
        *head, (name, last) = model.steps
        model.steps = [*head, (name, _first_trees(last, n_trees))]
        return model
    keep_first(model, n_trees)
    return model
