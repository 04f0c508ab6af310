"""Score rows that lack some of a model's classes, as a fold may."""

import copy
from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score


def knowing_classes(scorer: Any, classes: np.ndarray) -> Any:
    """Return a scorer that does not infer the classes from the rows that it scores."""
    if getattr(scorer, "_response_method", "predict") == "predict":
        return scorer
    scorer, metric = copy.copy(scorer), scorer._score_func

    @wraps(metric)
    def informed(y: np.ndarray, scores: np.ndarray, **options: Any) -> float:
        is_class = y[:, np.newaxis] == classes
        present = is_class.any(axis=0)
        if present.all():
            return metric(y, scores, **options)
        if scores.ndim == 2 and _is_one_vs_rest(metric, options):
            # A class with no row has no curve, so the mean is over the others.
            return metric(is_class[:, present], scores[:, present], **options)
        if "labels" in signature(metric).parameters:
            options = {"labels": classes, **options}
        return metric(y, scores, **options)

    scorer._score_func = informed
    return scorer


def _is_one_vs_rest(metric: Callable[..., float], options: dict[str, Any]) -> bool:
    if metric is roc_auc_score:
        return options.get("multi_class") == "ovr"
    return metric is average_precision_score
