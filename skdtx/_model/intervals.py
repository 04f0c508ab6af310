"""Confidence intervals for a node's share of a class, or for its predicted number."""

import math

import numpy as np
from scipy import stats

from skdtx._core.counts import models_counts
from skdtx._model.fitted import FittedTree

Interval = tuple[np.ndarray, np.ndarray]


def wilson(share: np.ndarray, size: np.ndarray, critical: np.ndarray) -> Interval:
    """Return Wilson's interval for a share of so many observations."""
    prior = critical**2 / size
    centre = (share + prior / 2) / (1 + prior)
    half = np.sqrt(prior * share * (1 - share) + prior**2 / 4) / (1 + prior)
    return np.clip(centre - half, 0.0, share), np.clip(centre + half, share, 1.0)


def rate_interval(
    rate: np.ndarray, variance: np.ndarray, exposure: np.ndarray, critical: np.ndarray
) -> Interval:
    """Return the score interval of each node's rate of events, which is not negative.

    The variance is taken to be proportional to the rate, as in a quasi-Poisson model. A
    node that shows none, such as one without events, takes the root's dispersion.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = variance / rate
        ratio = np.where(variance > 0, ratio, ratio[0] * exposure[0] / exposure)
        prior = critical**2 * ratio
        high = rate + prior / 2 + np.sqrt(prior * rate + prior**2 / 4)
        return rate**2 / high, high


def student(confidence: float, freedom: np.ndarray | float) -> np.ndarray:
    """Return the two-sided critical value of t; NaN with no degrees of freedom."""
    return stats.t.ppf((1 + confidence) / 2, np.where(freedom > 1e-9, freedom, np.nan))


def training_interval(
    fitted: FittedTree, estimate: np.ndarray, confidence: float
) -> Interval:
    """Return each node's interval, as if its rows had not also chosen the splits."""
    size = fitted.tree.effective_n_node_samples
    if fitted.estimates is not None:  # the tree holds no variance of its predictions
        return np.full_like(size, np.nan), np.full_like(size, np.nan)
    if fitted.classes is not None:
        return wilson(estimate, size, stats.norm.ppf((1 + confidence) / 2))
    critical = student(confidence, size - 1)
    error = fitted.tree.target_std / np.sqrt(np.maximum(size - 1, 1e-9))
    if models_counts(fitted.estimator):
        exposure = fitted.tree.weighted_n_node_samples
        return rate_interval(estimate, error**2, exposure, critical)
    half = critical * error
    if fitted.estimator.criterion == "absolute_error":
        half *= math.sqrt(math.pi / 2)  # a median of normal data varies that much more
    return estimate - half, estimate + half
