"""Read the rows that a fitted model is questioned on."""

from typing import Any

import numpy as np
from scipy import sparse

from skdtx._core.observations import Observations, read_observations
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
    if hasattr(estimator, "outcome_"):
        return observe(estimator, y, sample_weight, clusters, n_rows).sample
    classes = getattr(estimator, "classes_", None)
    return read_sample(
        y,
        sample_weight,
        n_rows,
        classify=classes is not None,
        weight_kind=estimator.weight_kind,
        clusters=clusters,
    ).coded_by(classes)


def observe(
    estimator: Any, y: Any, sample_weight: Any, clusters: Any, n_rows: int
) -> Observations:
    """Read a target and weights by an estimator's outcome and ``weight_kind``."""
    return read_observations(
        estimator.outcome_,
        y,
        sample_weight,
        n_rows,
        weight_kind=estimator.weight_kind,
        clusters=clusters,
    )


def dense_columns(values: Any, columns: Any) -> np.ndarray:
    """Return a copy of some encoded columns, as an array."""
    part = values[:, columns]
    return part.toarray() if sparse.issparse(part) else part
