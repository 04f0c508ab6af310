"""A forest's out-of-bag score, worked out again as each of its trees is added."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils import check_array, check_consistent_length, column_or_1d

from skdtx._core.sample import read_weights
from skdtx.ensemble._bags import OutOfBag, likeliest
from skdtx.ensemble._forest_base import BaseForest

_MAX_SIZES = 150


def growing_scores(
    forest: Any, X: Any, y: Any, sample_weight: Any, metric: Callable[..., float]
) -> dict[int, float]:
    """Return the score at each of some numbers of trees, the last among them."""
    check_consistent_length(X, y)
    y, n_trees = column_or_1d(np.asarray(y)), len(forest.estimators_)
    weight = read_weights(sample_weight, len(y))
    classes = getattr(forest, "classes_", None)
    sizes = set(np.linspace(1, n_trees, min(n_trees, _MAX_SIZES)).round().tolist())
    out_of_bag, scores = OutOfBag(len(y), 1 if classes is None else len(classes)), {}
    for size, left_out in enumerate(_left_out(forest, X), 1):
        out_of_bag.add(*left_out)
        if size in sizes:
            means = out_of_bag.means()
            rows = ~np.isnan(means[:, 0]) & (weight > 0)
            guess = (
                means[rows, 0] if classes is None else classes[likeliest(means[rows])]
            )
            weights = {} if sample_weight is None else {"sample_weight": weight[rows]}
            if rows.sum() > 1:
                scores[size] = metric(y[rows], guess, **weights)
    if not scores:
        raise ValueError("No row was out of bag. Fit the forest with bootstrap=True.")
    return scores


def _left_out(forest: Any, X: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the rows that each tree left out, and its predictions for them."""
    if isinstance(forest, BaseForest):
        values = forest._encode(X)
        forest._check_rows(len(values))
        yield from forest._out_of_bag(values)
        return
    values = check_array(X, accept_sparse="csr", ensure_all_finite=False)
    n_rows = values.shape[0]
    if n_rows != getattr(forest, "_n_samples", n_rows):
        raise ValueError(
            f"X has {n_rows} rows. Pass those that the forest was fitted on."
        )
    subsets = getattr(forest, "estimators_features_", None)
    for k, drawn in enumerate(forest.estimators_samples_):
        member, rows = forest.estimators_[k], np.setdiff1d(np.arange(n_rows), drawn)
        part = values if subsets is None else values[:, subsets[k]]
        if is_classifier(forest):  # a member's labels are positions in classes_
            shares = np.zeros((n_rows, len(forest.classes_)))
            if hasattr(member, "predict_proba"):
                shares[:, member.classes_.astype(int)] = member.predict_proba(part)
            else:
                shares[np.arange(n_rows), member.predict(part)] = 1.0
            yield rows, shares[rows]
        else:
            yield rows, member.predict(part)[rows, np.newaxis]
