"""The rows that each tree of a forest grows from, and what the other rows say of it."""

import warnings
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_classifier
from sklearn.metrics import accuracy_score, r2_score


class Bag(NamedTuple):
    """A recipe for one tree's rows, so that a forest need not store them."""

    seed: int
    n_rows: int
    absent: np.ndarray  # the rows of weight zero
    n_drawn: int | None  # None: every row once

    def rows(self) -> np.ndarray:
        """Return the rows, each as often as it was drawn."""
        present = np.delete(np.arange(self.n_rows, dtype=np.int32), self.absent)
        if self.n_drawn is None:
            return present
        # RandomState, as NumPy promises that its stream will never change.
        return np.random.RandomState(self.seed).choice(present, self.n_drawn)

    def counts(self) -> np.ndarray:
        """Return how often each row was drawn."""
        return np.bincount(self.rows(), minlength=self.n_rows)


class OutOfBag:
    """Averages, for each training row, the trees that did not grow from it."""

    def __init__(self, n_rows: int, width: int) -> None:
        self._sums, self._counts = np.zeros((n_rows, width)), np.zeros(n_rows)

    def add(self, rows: np.ndarray, predictions: np.ndarray) -> None:
        """Count in one tree's predictions, a row of them for each row that it left out."""
        self._sums[rows] += predictions
        self._counts[rows] += 1

    def means(self) -> np.ndarray:
        """Return the averages; NaN for a row that every tree grew from."""
        with np.errstate(invalid="ignore"):
            return self._sums / self._counts[:, np.newaxis]


def likeliest(probabilities: np.ndarray) -> np.ndarray:
    """Return each row's class. A tie goes to the first, whatever rounding says."""
    return probabilities.round(12).argmax(axis=1)


def oob_attributes(
    forest: Any, means: np.ndarray, y: np.ndarray, weight: np.ndarray
) -> dict[str, Any]:
    """Return a forest's out-of-bag attributes, scoring the rows that have a mean."""
    unseen = np.isnan(means[:, 0])
    if unseen.any():
        warnings.warn(
            f"{unseen.sum()} of {len(y)} rows were never out of bag. Their predictions "
            "are NaN, and the score leaves them out; more trees would cover them.",
            stacklevel=2,
        )
    rows = ~unseen & (weight > 0)
    if is_classifier(forest):
        name, metric = "oob_decision_function_", accuracy_score
        predicted = forest.classes_[likeliest(means[rows])]
    else:
        name, metric = "oob_prediction_", r2_score
        means = means[:, 0] if means.shape[1] == 1 else means
        predicted = means[rows]
    metric = forest.oob_score if callable(forest.oob_score) else metric
    takes_weights = "sample_weight" in signature(metric).parameters
    options = {"sample_weight": weight[rows]} if takes_weights else {}
    score = metric(y[rows], predicted, **options) if rows.any() else np.nan
    return {name: means, "oob_score_": score}
