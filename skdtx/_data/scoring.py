"""Score a classifier on rows whose labels are not just its classes."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.utils.validation import check_is_fitted

from skdtx._data.warnings import warn_if_mislabelled

Metric = Callable[..., float]


class LabelCheckingClassifier(ClassifierMixin):
    """A classifier whose ``score`` is scikit-learn's, but warns of misspelt labels."""

    classes_: np.ndarray

    @wraps(ClassifierMixin.score)
    def score(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        check_is_fitted(self)
        warn_if_mislabelled(y, self.classes_)
        return super().score(X, y, sample_weight)


def knowing(classes: np.ndarray, metric: Metric) -> Metric:
    """Return a metric for rows that may lack some classes, as a fold's may."""

    @wraps(metric)
    def informed(y: ArrayLike, scores: np.ndarray, **options: Any) -> float:
        is_class = np.asarray(y).reshape(-1, 1) == classes
        present = is_class.any(axis=0)
        if present.all():
            return metric(y, scores, **options)
        if scores.ndim == 2 and _is_one_vs_rest(metric, options):
            # A class with no row has no curve, so the mean is over the others.
            return metric(is_class[:, present], scores[:, present], **options)
        if "labels" in signature(metric).parameters:
            options = {"labels": classes, **options}
        return metric(y, scores, **options)

    return informed


def _is_one_vs_rest(metric: Metric, options: dict[str, Any]) -> bool:
    if metric is roc_auc_score:
        return options.get("multi_class") == "ovr"
    return metric is average_precision_score
