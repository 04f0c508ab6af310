"""What each tree of a forest, ours or scikit-learn's, says of the rows it left out."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import check_array

from skdtx._core.sklearn_private import takes_weights
from skdtx._core.suspects import warn


class OutOfBag:
    """Averages, for each training row, the trees that did not grow from it."""

    def __init__(self, n_rows: int, width: int) -> None:
        self._sums, self._counts = np.zeros((n_rows, width)), np.zeros(n_rows)

    def add(self, rows: np.ndarray, predictions: np.ndarray) -> None:
        """Count in a tree's predictions for the rows that it left out."""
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
        warn(
            f"{unseen.sum()} of {len(y)} rows were never out of bag. Their predictions "
            "are NaN, and the score leaves them out; more trees would cover them."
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
    options = {"sample_weight": weight[rows]} if takes_weights(metric) else {}
    score = metric(y[rows], predicted, **options) if rows.any() else np.nan
    return {name: means, "oob_score_": score}


def left_out(
    forest: Any, X: Any, width: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the rows that each tree left out, and ``width`` predictions for each."""
    if not hasattr(forest, "_out_of_bag"):
        return _of_sklearn(forest, X, width)
    values = forest._encode(X)
    forest._check_rows(values.shape[0])
    return forest._out_of_bag(values)


def _of_sklearn(
    forest: Any, X: Any, width: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)
    if X.shape[0] != getattr(forest, "_n_samples", X.shape[0]):
        raise ValueError(
            f"X has {X.shape[0]} rows. Pass those that the forest was fitted on."
        )
    subsets = getattr(forest, "estimators_features_", None)
    for i, drawn in enumerate(forest.estimators_samples_):
        member = forest.estimators_[i]
        rows = np.flatnonzero(np.bincount(drawn, minlength=X.shape[0]) == 0)
        if not len(rows):
            yield rows, np.zeros((0, width))
            continue
        part = X[rows] if subsets is None else X[rows][:, subsets[i]]
        if not is_classifier(forest):
            yield rows, member.predict(part).reshape(len(rows), width)
        elif hasattr(member, "predict_proba"):
            # Members know classes by position, and may lack some.
            shares = np.zeros((len(rows), width))
            shares[:, member.classes_.astype(int)] = member.predict_proba(part)
            yield rows, shares
        else:
            yield rows, np.eye(width)[member.predict(part)]
