"""Fit one forest, and score every candidate that is a part of it."""

import time
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from skdtx._base.sklearn_private import safe_indexing
from skdtx._data.exposure import rates_of
from skdtx._data.folds import Fold
from skdtx._data.sample import read_weights
from skdtx._fit.out_of_bag import oob_attributes, out_of_bag_means
from skdtx._target import target_of
from skdtx.model_selection._metadata import find
from skdtx.model_selection._oob_folds import out_of_fold_means
from skdtx.model_selection._oob_forests import (
    first_trees,
    fit_forest,
    forest_in,
)

Candidates = dict[int, dict[str, Any]]  # parameters, by their place in the grid


class Outcome(NamedTuple):
    """A candidate's scores and times, with its model and out-of-bag predictions."""

    scores: dict[str, Any]
    model: Any = None
    means: Any = None
    error: Exception | None = None


@dataclass(frozen=True)
class Trial:
    """All that the candidates of one search have in common."""

    estimator: Any
    X: Any
    y: Any
    fit_params: dict[str, Any]
    scorer: Any
    score_params: dict[str, Any]
    score_training_rows: bool
    raises: bool
    folds: list[Fold]  # none, if rows are scored out of bag

    @property
    def size_parameter(self) -> str:
        """The name of the forest's ``n_estimators``."""
        return forest_in(self.estimator)[1] + "n_estimators"

    def run(self, family: Candidates) -> dict[int, Outcome]:
        """Return the outcomes of candidates that differ only in their size."""
        start = time.perf_counter()
        try:
            return self._run(family)
        except Exception as error:
            if self.raises:
                raise
            times = {"fit_time": time.perf_counter() - start, "score_time": 0.0}
            return dict.fromkeys(family, Outcome(times, error=error))

    def describe_out_of_bag(self, outcome: Outcome) -> None:
        """Give a forest the attributes that a fit with ``oob_score`` would have."""
        forest, prefix = forest_in(outcome.model)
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
        seen = fit_forest(model, self.X, self.y, self.fit_params)
        seconds = time.perf_counter() - start
        forest, _ = forest_in(model)
        sizes = [family[i].get(self.size_parameter, forest.n_estimators) for i in order]
        if self.folds:
            given = self.X, self.y, self.fit_params
            stages = out_of_fold_means(model, *given, self.folds, sizes)
        else:
            stages = out_of_bag_means(forest, seen, self._target, sizes)
        outcomes = {}
        for i, size in zip(order, sizes, strict=True):
            start = time.perf_counter()
            smaller, means = first_trees(model, size), next(stages)
            scores = {"test_scores": self._score(smaller, means)}
            scores["score_time"] = time.perf_counter() - start
            scores["fit_time"] = seconds * size / sizes[-1]
            if self.score_training_rows:
                scores["train_scores"] = self._call(smaller, np.arange(len(means)))
            outcomes[i] = Outcome(scores, smaller, means)
        return outcomes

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
        n_rows = len(self._target)
        y = self._target if isinstance(self.y, np.ndarray) else self.y
        params = dict(self.score_params)
        for name, value in self.score_params.items():
            if np.shape(value)[:1] == (n_rows,):
                params[name] = safe_indexing(value, rows)
        X, y = safe_indexing(self.X, rows), safe_indexing(y, rows)
        # A rare class may be in every tree's bag.
        scorer = target_of(self.estimator).fold_scorer(self.scorer, model)
        scores = scorer(model, X, y, **params)
        for score in scores.values() if isinstance(scores, dict) else [scores]:
            # Of several scorers, one that fails gives its traceback as its score.
            if not isinstance(score, Real):
                raise ValueError(f"scoring must give numbers, but gave: {score}")
        return scores
