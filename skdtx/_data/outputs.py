"""Targets of several outputs: reading them, and predicting classes for them.

A tree's or forest's values have the shape (rows, outputs, most classes), as in
scikit-learn. An output with fewer classes has zeros in the remaining places.
"""

from functools import wraps
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import ClassifierMixin, MultiOutputMixin
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from skdtx._data.sample import Labels, Sample, labels_at
from skdtx._data.scoring import LabelCheckingClassifier
from skdtx._data.warnings import warn_if_mislabelled


def require_outputs(estimator: Any, sample: Sample) -> None:
    """Refuse a target with another number of columns than a model was fitted on."""
    if (given := sample.n_outputs) != (own := getattr(estimator, "n_outputs_", 1)):
        raise ValueError(f"y has {given} output(s), but the model has {own}.")


def columns_of(y: Any) -> list[tuple[Any, Any]]:
    """Return the name and cells of each column of y; none unless it has several."""
    if isinstance(y, list | tuple):
        if not (y and isinstance(y[0], list | tuple | np.ndarray)):
            return []
        cells = np.array(y, dtype=object)  # or numbers beside text would become text
        several = cells.ndim == 2 and cells.shape[1] > 1
        return list(enumerate(cells.T.tolist())) if several else []
    shape: Any = getattr(y, "shape", ())
    if len(shape) != 2 or shape[1] < 2:
        return []
    if sparse.issparse(y):
        raise ValueError("y is a sparse matrix. Make it dense, with y.toarray().")
    if isinstance(y, pd.DataFrame):
        return list(y.items())
    if hasattr(y, "get_columns"):  # polars
        return [(column.name, column) for column in y.get_columns()]
    return list(enumerate((y if np.ma.isMA(y) else np.asarray(y)).T))


def each_output(classes: Labels) -> list[np.ndarray]:
    """Return the classes of each output, of which there may be only one."""
    return classes if isinstance(classes, list) else [classes]


def probabilities_of(values: np.ndarray, classes: Labels) -> Any:
    """Return an array of class shares; for several outputs, a list of them."""
    if isinstance(classes, np.ndarray):
        return values[:, 0]
    return [values[:, k, : len(own)].copy() for k, own in enumerate(classes)]


def logarithms_of(probabilities: Any) -> Any:
    """Return the logarithm of an array of shares, or of each in a list."""
    if isinstance(probabilities, list):
        return list(map(logarithms_of, probabilities))
    with np.errstate(divide="ignore"):
        return np.log(probabilities)


def likeliest_labels(values: np.ndarray, classes: Labels) -> np.ndarray:
    """Return each row's labels. A tie goes to the first, whatever rounding says."""
    positions = values.round(12).argmax(axis=2)
    return labels_at(positions if values.shape[1] > 1 else positions[:, 0], classes)


def share_all_right(y: Any, predicted: np.ndarray, sample_weight: Any = None) -> float:
    """Return the share of rows in which every output is right (subset accuracy)."""
    check_consistent_length(y, predicted, sample_weight)
    if (truth := np.asarray(y, dtype=object)).shape != predicted.shape:
        raise ValueError(
            f"y has shape {truth.shape}, but the model has {len(predicted.T)} outputs."
        )
    return float(np.average((truth == predicted).all(axis=1), weights=sample_weight))


class MultiOutputClassifier(MultiOutputMixin, LabelCheckingClassifier):
    """A classifier of one output or several, each with any number of classes."""

    classes_: Any

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    @wraps(ClassifierMixin.score)
    def score(
        self: Any, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        check_is_fitted(self)
        if self.n_outputs_ == 1:
            return super().score(X, y, sample_weight)
        for (_, column), classes in zip(columns_of(y), self.classes_, strict=False):
            warn_if_mislabelled(column, classes)
        return share_all_right(y, self.predict(X), sample_weight)
