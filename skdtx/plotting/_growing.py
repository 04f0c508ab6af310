"""A forest's out-of-bag score, worked out again as each of its trees is added."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils import check_consistent_length

from skdtx._data.outputs import require_outputs
from skdtx._fit.out_of_bag import out_of_bag_means
from skdtx._target import target_of

_MAX_SIZES = 150


def growing_scores(
    forest: Any, X: Any, y: Any, sample_weight: Any, metric: Callable[..., float]
) -> dict[int, float]:
    """Return the score at each of some numbers of trees, the last among them."""
    check_consistent_length(X, y)
    n_trees, target, scores = len(forest.estimators_), target_of(forest), {}
    require_outputs(forest, sample := target.read(y, sample_weight, len(y)))
    y, weight = sample.target, sample.weight
    sizes = [round(n) for n in np.linspace(1, n_trees, min(n_trees, _MAX_SIZES))]
    for size, means in zip(sizes, out_of_bag_means(forest, X, y, sizes), strict=True):
        rows = ~np.isnan(means[:, 0]) & (weight > 0)
        weights = {} if sample_weight is None else {"sample_weight": weight[rows]}
        if rows.sum() > 1:
            guess = target.out_of_bag(forest, means[rows], y[rows]).predicted
            scores[size] = metric(y[rows], guess, **weights)
    if not scores:
        raise ValueError("No row was out of bag. Fit the forest with bootstrap=True.")
    return scores
