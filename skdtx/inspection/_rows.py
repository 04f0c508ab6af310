"""Read the rows that a fitted model is questioned on."""

from typing import Any

import numpy as np
from scipy import sparse

from skdtx._core.sample import Sample, read_sample
from skdtx._core.schema import encode_columns
from skdtx._model.fitted import FittedTree


def encode(fitted: FittedTree, X: Any) -> Any:
    """Return the model's input as the values that its tree routes."""
    estimator, X = fitted.estimator, fitted.transform(X)
    return encode_columns(estimator, X, estimator.tree_.schema, keep_sparse=True)


def read_as_fitted(
    estimator: Any, y: Any, sample_weight: Any, clusters: Any, n_rows: int
) -> Sample:
    """Read a target and weights by an estimator's classes and ``weight_kind``."""
    classes = getattr(estimator, "classes_", None)
    return read_sample(
        y,
        sample_weight,
        n_rows,
        classify=classes is not None,
        weight_kind=estimator.weight_kind,
        clusters=clusters,
    ).coded_by(classes)


def dense_columns(values: Any, columns: Any) -> np.ndarray:
    """Return a copy of some encoded columns, as an array."""
    part = values[:, columns]
    return part.toarray() if sparse.issparse(part) else part
