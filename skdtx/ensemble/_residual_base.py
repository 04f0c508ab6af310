"""Gradient boosting: each round's trees fit the residuals of all before them."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import partial
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from skdtx._core.progress import reporting
from skdtx._core.sklearn_private import Interval, fit_context
from skdtx._engine import add_predictions
from skdtx.ensemble._base import TREE_CONSTRAINTS, shares
from skdtx.ensemble._boosting import BaseBooster, Patience, by_column
from skdtx.ensemble._losses import Loss
from skdtx.ensemble._rounds import Members, RoundGrower, Scores
from skdtx.ensemble._schedule import rate_in_round


class _Round(NamedTuple):
    members: Members
    rate: float
    loss: float


class BaseResidualBooster(BaseBooster):
    """A gradient booster, less its loss."""

    learning_rate: Any
    subsample: float
    maxpchance: float
    learning_rates_: np.ndarray

    _parameter_constraints = {
        **BaseBooster._parameter_constraints,
        **TREE_CONSTRAINTS,
        "learning_rate": [
            Interval(Real, 0.0, None, closed="left"),
            "array-like",
            callable,
        ],
        "subsample": [Interval(Real, 0.0, 1.0, closed="right")],
    }

    @abstractmethod
    def _loss(self) -> Loss:
        """Return the loss to lower."""

    @fit_context(prefer_skip_nested_validation=True)
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        clusters: ArrayLike | None = None,
    ) -> Self:
        """Boost until a rule says to stop.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Numbers, text, categories, booleans and dates; cells may be missing.
        y : array-like of shape (n_samples,)
            The target.
        sample_weight : array-like of shape (n_samples,), default=None
            See ``weight_kind``. A row of weight zero is absent.
        clusters : array-like of shape (n_samples,), default=None
            A label for each row; rows that share one are not independent. Whole
            clusters are held out and subsampled, and the test allows for them.

        Returns
        -------
        self
            The fitted booster.
        """
        random = check_random_state(self.random_state)
        rows = self._read(X, y, sample_weight, clusters, self)
        settings = self._tree_settings(rows.sample.size)
        rows, held = self._split(rows, random)
        loss = self._loss()
        self.baseline_ = loss.baseline(rows.sample)
        self.n_trees_per_iteration_ = len(self.baseline_)
        training = Scores(rows, self.baseline_, loss, self.n_jobs)
        judging = Scores(held, self.baseline_, loss, self.n_jobs) if held else None
        grower = RoundGrower(self, settings, training, random)
        tol = self.tol * judging.mean_loss if judging else 0.0
        patience = Patience(self.n_iter_no_change, tol)
        rounds: list[_Round] = []
        state = partial(_state, rounds, patience)

        with reporting(self, self.n_estimators, X, y, sample_weight, state) as progress:
            for number in progress.tasks("round", self.n_estimators):
                rate = rate_in_round(self.learning_rate, number)
                trees, finished = grower.next_trees(rate)
                if finished and rounds:
                    break
                members = grower.accept(trees, rate)
                rounds.append(_Round(members, rate, training.mean_loss))
                if judging:
                    judging.add([member.tree_ for member in members], rate)
                    finished |= patience.runs_out(-judging.mean_loss)
                if finished:
                    break
            self.__dict__.update(state())
        return self

    def _start(self, values: Any) -> np.ndarray:
        """Return the baseline of each row, stored score by score."""
        return np.repeat(self.baseline_[:, np.newaxis], values.shape[0], axis=1).T

    def _total(self, X: Any) -> np.ndarray:
        values = by_column(self._encode(X))
        trees, scores = [m.tree_ for m in self.estimators_.flat], self._start(values)
        rates = self.learning_rates_.repeat(self.n_trees_per_iteration_)
        add_predictions(trees, rates, values, scores, self.n_jobs)
        return scores

    def _running_totals(self, inputs: Any) -> Iterator[np.ndarray]:
        scores = self._start(inputs)
        for members, rate in zip(self.estimators_, self.learning_rates_, strict=True):
            trees = [member.tree_ for member in members]
            add_predictions(trees, np.full(len(trees), rate), inputs, scores)
            yield scores

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the decrease in the residuals' squared error."""
        check_is_fitted(self)
        decreases = [
            sum(member.tree_.impurity_decreases() for member in members)
            for members in self.estimators_
        ]
        return shares(self.learning_rates_ @ np.array(decreases))


def _state(rounds: list[_Round], patience: Patience) -> dict[str, Any]:
    members, rates, losses = zip(*patience.keep(rounds), strict=True)
    return {
        "estimators_": np.array(members, dtype=object),
        "n_estimators_": len(members),
        "learning_rates_": np.array(rates),
        "train_score_": np.array(losses),
        "validation_score_": np.array(patience.scores),
    }
