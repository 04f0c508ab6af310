"""What each tree of a forest, ours or scikit-learn's, says of the rows it left out."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils import check_array

from skdtx.ensemble._forest_base import BaseForest


def left_out(
    forest: Any, X: Any, width: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the rows that each tree left out, and ``width`` predictions for each."""
    if not isinstance(forest, BaseForest):
        return _of_sklearn(forest, X, width)
    values = forest._encode(X)
    forest._check_rows(len(values))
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
