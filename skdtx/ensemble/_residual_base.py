"""Gradient boosting: each round's trees fit the residuals of all before them."""

from collections.abc import Iterator
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from skdtx._core.parameters import constraints
from skdtx._core.sample import Sample
from skdtx._core.sklearn_private import Interval, fit_context
from skdtx._core.table import Table
from skdtx._engine import route
from skdtx.ensemble._base import MAX_SEED, shares, training_leaves
from skdtx.ensemble._boosting import BaseBooster, Patience
from skdtx.ensemble._losses import Loss
from skdtx.ensemble._progress import reporting
from skdtx.tree import PChanceTreeRegressor

_TREE_PARAMETERS = (
    "maxpchance",
    "pchance_test",
    "prune_direction",
    "select_by",
    "max_depth",
    "min_samples_split",
    "min_samples_leaf",
    "max_features",
    "categorical_features",
    "weight_kind",
)


class _Round(NamedTuple):
    members: list[PChanceTreeRegressor]
    rate: float
    loss: float


class _Fitted(NamedTuple):
    member: PChanceTreeRegressor
    predictions: np.ndarray  # for the training rows


class BaseResidualBooster(BaseBooster):
    """A gradient booster, less its loss."""

    learning_rate: Any
    subsample: float
    maxpchance: float
    learning_rates_: np.ndarray

    _parameter_constraints = {
        **BaseBooster._parameter_constraints,
        **constraints(*_TREE_PARAMETERS),
        "learning_rate": [
            Interval(Real, 0.0, None, closed="left"),
            "array-like",
            callable,
        ],
        "subsample": [Interval(Real, 0.0, 1.0, closed="right")],
    }

    def _loss(self) -> Loss:
        raise NotImplementedError

    @fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Boost until a rule says to stop.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Numbers, text, categories, booleans and dates; cells may be missing.
        y : array-like of shape (n_samples,)
            The target.
        sample_weight : array-like of shape (n_samples,), default=None
            See ``weight_kind``. A row of weight zero is absent.

        Returns
        -------
        self
            The fitted booster.
        """
        random = check_random_state(self.random_state)
        rows = self._read(X, y, sample_weight, self)
        sample = rows.sample.class_weighted(getattr(self, "class_weight", None))
        rows, held = self._split(rows._replace(sample=sample), random)
        table, sample, loss = self._sort(rows), rows.sample, self._loss()
        self.baseline_ = loss.baseline(sample)
        self.n_trees_per_iteration_ = len(self.baseline_)
        scores = self._start(rows.values)
        held_scores = self._start(held.values) if held else None
        scale = loss.mean(held.sample, self._start(held.values)) if held else 0.0
        patience = Patience(self.n_iter_no_change, self.tol * scale)
        rounds: list[_Round] = []

        def state() -> dict[str, Any]:
            return _state(rounds, patience)

        with reporting(self, self.n_estimators, X, y, sample_weight, state) as progress:
            for number in progress.tasks("round", self.n_estimators):
                rate = self._rate(number)
                trees = self._next_trees(table, sample, scores, random)
                exhausted = self._is_exhausted(trees)
                if exhausted and rounds:
                    break
                members = [tree.member for tree in trees]
                for its_scores, tree in zip(scores, trees, strict=True):
                    its_scores += rate * tree.predictions
                rounds.append(_Round(members, rate, loss.mean(sample, scores)))
                if held and held_scores is not None:
                    _add_round(held_scores, members, rate, held.values)
                    exhausted |= patience.runs_out(-loss.mean(held.sample, held_scores))
                if exhausted:
                    break
            vars(self).update(state())
        return self

    def _rate(self, number: int) -> float:
        """Return the learning rate of a round, counted from 0."""
        rate = self.learning_rate
        if callable(rate):
            rate = rate(number)
        elif not isinstance(rate, Real) and len(rate):
            rate = np.asarray(rate)[min(number, len(rate) - 1)]
        if not (isinstance(rate, Real) and 0 <= float(rate) < np.inf):
            raise ValueError(
                f"learning_rate gives {rate!r} for round {number}; a rate must be a "
                "finite number, and not negative."
            )
        return float(rate)

    def _next_trees(
        self,
        table: Table,
        sample: Sample,
        scores: np.ndarray,
        random: np.random.RandomState,
    ) -> list[_Fitted]:
        settings = {name: getattr(self, name) for name in _TREE_PARAMETERS}
        settings["random_state"] = random.randint(MAX_SEED)
        trees = self._fit_trees(table, self._draw(sample, random), scores, settings)
        if self._is_exhausted(trees):
            # A draw of rows or columns, or a many-valued column that wins by score, can
            # hide a significant split. Look at everything before giving up.
            settings |= {"max_features": None, "select_by": "pchance"}
            trees = self._fit_trees(table, sample, scores, settings)
        return trees

    def _is_exhausted(self, trees: list[_Fitted]) -> bool:
        unsplit = all(tree.member.tree_.node_count == 1 for tree in trees)
        return unsplit and self.maxpchance < 1

    def _draw(self, sample: Sample, random: np.random.RandomState) -> Sample:
        if self.subsample == 1:
            return sample
        n_rows = len(sample.y)
        n_drawn = max(int(self.subsample * n_rows), 1)
        return sample.reweighted(random.permutation(n_rows) < n_drawn)

    def _fit_trees(
        self, table: Table, sample: Sample, scores: np.ndarray, settings: dict[str, Any]
    ) -> list[_Fitted]:
        """Fit a tree to each row of residuals, and set its leaves to lower the loss."""
        loss = self._loss()
        residuals = loss.residuals(sample.y, scores)

        def fit_tree(k: int) -> _Fitted:
            member = PChanceTreeRegressor(**settings)
            member.random_state = (member.random_state + k) % MAX_SEED
            target = replace(sample, y=residuals[k], classes=None)
            growth = self._fit_tree(member, table, target)
            value = growth.tree.value.copy()
            value[growth.tree.is_leaf, 0, 0] = loss.steps(
                growth, target, sample.y, scores[k]
            )
            member.tree_ = replace(growth.tree, value=value)
            return _Fitted(member, value.take(training_leaves(growth, table)))

        if len(scores) == 1:
            return [fit_tree(0)]
        threads = Parallel(self.n_jobs, require="sharedmem")
        return threads(map(delayed(fit_tree), range(len(scores))))

    def _start(self, values: np.ndarray) -> np.ndarray:
        return np.repeat(self.baseline_[:, np.newaxis], len(values), axis=1)

    def _running_totals(self, inputs: np.ndarray) -> Iterator[np.ndarray]:
        scores = self._start(inputs)
        for members, rate in zip(self.estimators_, self.learning_rates_, strict=True):
            _add_round(scores, members, rate, inputs)
            yield scores.T

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the decrease in the residuals' squared error."""
        check_is_fitted(self)
        decreases = [
            sum(member.tree_.impurity_decreases() for member in members)
            for members in self.estimators_
        ]
        return shares(self.learning_rates_ @ np.array(decreases))


def _add_round(
    scores: np.ndarray, members: Any, rate: float, values: np.ndarray
) -> None:
    for its_scores, member in zip(scores, members, strict=True):
        its_scores += (rate * member.tree_.prediction).take(route(member.tree_, values))


def _state(rounds: list[_Round], patience: Patience) -> dict[str, Any]:
    members, rates, losses = zip(*patience.keep(rounds), strict=True)
    return {
        "estimators_": np.array(members, dtype=object),
        "n_estimators_": len(members),
        "learning_rates_": np.array(rates),
        "train_score_": np.array(losses),
        "validation_score_": np.array(patience.scores),
    }
