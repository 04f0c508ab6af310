"""What the boosters share: early stopping, and predictions round by round."""

from abc import abstractmethod
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted

from skdtx._base.docs import ROWS, documented
from skdtx._base.threads import in_threads
from skdtx._data.holdout import validation_rows
from skdtx._data.outputs import logarithms_of
from skdtx._data.scoring import LabelCheckingClassifier
from skdtx._data.warnings import warn_if_mislabelled
from skdtx.ensemble._base import BaseEnsemble, Rows

_ROWS_A_COPY = 2**13  # few enough to stay in the cache while their columns are read


class Patience:
    """Follows the held-out score, and says when it has stopped improving."""

    def __init__(self, n_iter_no_change: int | None, tol: float) -> None:
        self.scores: list[float] = []
        self._limit, self._tol = n_iter_no_change, tol
        self._bar, self._idle = -np.inf, 0

    def runs_out(self, score: float) -> bool:
        """Note the score of a round."""
        self.scores.append(score)
        self._idle += 1
        if score > self._bar:
            self._bar, self._idle = score + self._tol, 0
        return self._limit is not None and self._idle >= self._limit

    def keep(self, rounds: list[Any]) -> list[Any]:
        """Return the rounds up to the best, or all of them if none was scored."""
        return rounds[: np.argmax(self.scores) + 1] if self.scores else rounds


class BaseBooster(BaseEnsemble):
    """An ensemble that adds its members up, one round after another."""

    n_iter_no_change: int | None
    validation_fraction: float
    tol: float

    def _split(
        self, rows: Rows, random: np.random.RandomState
    ) -> tuple[Rows, Rows | None]:
        """Return the rows to grow from and those to stop by, less the absent ones."""
        rows = rows.select(rows.sample.weight > 0)
        if self.n_iter_no_change is None:
            return rows._replace(values=by_column(rows.values, self.n_jobs)), None
        held = self._hold_out(rows, random)
        if not held.any():
            unit = "row" if rows.sample.clusters is None else "whole cluster"
            raise ValueError(
                f"validation_fraction={self.validation_fraction} holds out no {unit} "
                f"of n_samples={len(held)}. Raise it, or set n_iter_no_change=None."
            )
        growing, judging = (
            part._replace(values=by_column(part.values, self.n_jobs))
            for part in (rows.select(~held), rows.select(held))
        )
        return growing, judging

    def _hold_out(self, rows: Rows, random: np.random.RandomState) -> np.ndarray:
        return validation_rows(rows.sample, self.validation_fraction, random)

    @abstractmethod
    def _running_totals(self, inputs: Any) -> Iterator[np.ndarray]:
        """Yield the members' sum after each round: one array, updated in place."""

    def _inputs(self, X: Any) -> Any:
        """Return X as the members read it."""
        return self._encode(X)

    def _stages(self, X: Any) -> Iterator[np.ndarray]:
        return self._running_totals(by_column(self._inputs(X)))

    def _total(self, X: Any) -> np.ndarray:
        return deque(self._stages(X), maxlen=1)[0]


def by_column(inputs: Any, n_jobs: int | None = 1) -> Any:
    """Store an array as small trees route it fastest."""
    if not isinstance(inputs, np.ndarray) or inputs.flags.f_contiguous:
        return inputs
    stored, step = np.empty_like(inputs, order="F"), _ROWS_A_COPY

    def copy(start: int) -> None:
        stored[start : start + step] = inputs[start : start + step]

    starts = range(0, len(inputs), step)
    list(in_threads(copy, starts, n_jobs if len(starts) > 1 else 1))
    return stored


class StagedRegressor:
    """Numbers, from a booster's total after each round."""

    _total: Any
    _stages: Any
    _predictions: Any  # of a total

    @documented(ROWS)
    def predict(self, X: Any) -> np.ndarray:
        """Return the baseline plus every round's step, through the loss's link.

        Returns
        -------
        ndarray of shape (n_samples,)
            The predictions.
        """
        return self._predictions(self._total(X))

    @documented(ROWS)
    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """Yield :meth:`predict` after each round.

        Yields
        ------
        ndarray of shape (n_samples,)
            The predictions.
        """
        yield from map(self._predictions, self._stages(X))


class StagedClassifier(LabelCheckingClassifier):
    """Classes and their probabilities, from a booster's total after each round."""

    _total: Any
    _stages: Any
    _labels: Any  # of a total
    _probabilities: Any

    @documented(ROWS)
    def predict(self, X: Any) -> np.ndarray:
        """Return the class of the highest score.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from ``classes_``.
        """
        return self._labels(self._total(X))

    @documented(ROWS)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probability of each class.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Probabilities, in the order of ``classes_``.
        """
        return self._probabilities(self._total(X))

    @documented(ROWS)
    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """Yield :meth:`predict` after each round.

        Yields
        ------
        ndarray of shape (n_samples,)
            The labels.
        """
        yield from map(self._labels, self._stages(X))

    @documented(ROWS)
    def staged_predict_proba(self, X: Any) -> Iterator[np.ndarray]:
        """Yield :meth:`predict_proba` after each round.

        Yields
        ------
        ndarray of shape (n_samples, n_classes)
            The probabilities.
        """
        yield from map(self._probabilities, self._stages(X))


class BoostedClassifier(StagedClassifier, BaseBooster):
    """A classifier by the sum of its members."""

    @abstractmethod
    def _decision(self, total: np.ndarray) -> np.ndarray:
        """Return the scores that ``decision_function`` gives."""

    def _labels(self, total: np.ndarray) -> np.ndarray:
        return self.classes_.take(self._winners(total))

    def _winners(self, total: np.ndarray) -> np.ndarray:
        decision = self._decision(total)
        return decision.argmax(axis=1) if decision.ndim == 2 else (decision > 0) * 1

    @documented(ROWS)
    def decision_function(self, X: Any) -> np.ndarray:
        """Return each class's score. The highest wins.

        Returns
        -------
        ndarray of shape (n_samples, n_classes) or (n_samples,)
            With two classes there is one score, which is positive for the second.
        """
        return self._decision(self._total(X))

    @documented(ROWS)
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Return the logarithm of :meth:`predict_proba`.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Minus infinity where a probability rounds to zero.
        """
        return logarithms_of(self.predict_proba(X))

    @documented(ROWS)
    def staged_decision_function(self, X: Any) -> Iterator[np.ndarray]:
        """Yield :meth:`decision_function` after each round.

        Yields
        ------
        ndarray of shape (n_samples, n_classes) or (n_samples,)
            The scores.
        """
        yield from map(self._decision, self._stages(X))

    @documented(ROWS)
    def staged_score(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Iterator[float]:
        """Yield the accuracy after each round.

        Parameters
        ----------
        y : array-like of shape (n_samples,)
            Their labels.

        Yields
        ------
        float
            The accuracy.
        """
        check_is_fitted(self)
        warn_if_mislabelled(y, self.classes_)
        for labels in self.staged_predict(X):
            yield accuracy_score(y, labels, sample_weight=sample_weight)
