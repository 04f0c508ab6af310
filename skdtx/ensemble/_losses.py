"""The losses of gradient boosting.

Scores have a row for each tree of a round, and a column for each row of the table.
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy import special

from skdtx._core.sample import Sample
from skdtx._core.tree import Tree
from skdtx._engine import Growth

_RAREST = np.finfo(np.float64).eps  # keeps the score of a weightless class finite
_FLAT = 1e-150  # a leaf with less curvature than this is already certain


class Loss(ABC):
    """What boosting needs to know of a loss."""

    longest_move = np.inf  # of a score in one round, after the learning rate

    @abstractmethod
    def baseline(self, sample: Sample) -> np.ndarray:
        """Return the best constant scores."""

    @abstractmethod
    def losses(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Return the loss of each row."""

    @abstractmethod
    def residuals(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Return the negative gradient, which is what the trees fit."""

    def steps(
        self, growth: Growth, fitted: Sample, y: np.ndarray, scores: np.ndarray
    ) -> np.ndarray:
        """Return each leaf's value; the tree grew from the residuals in ``fitted``."""
        return growth.tree.prediction[growth.tree.is_leaf]

    def found_nothing(self, tree: Tree) -> bool:
        """Say whether a pruned tree of the residuals gives no cause to go on."""
        return tree.node_count == 1

    def mean(self, sample: Sample, scores: np.ndarray) -> float:
        """Return the weighted mean loss."""
        return float(np.average(self.losses(sample.y, scores), weights=sample.weight))


class SquaredError(Loss):
    def baseline(self, sample: Sample) -> np.ndarray:
        origin = sample.y[:1]  # so that a constant target leaves no rounding to fit
        return origin + np.average(sample.y - origin, weights=sample.weight)

    def losses(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return (y - scores[0]) ** 2

    def residuals(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return y - scores


class AbsoluteError(Loss):
    def baseline(self, sample: Sample) -> np.ndarray:
        return np.array([_median(sample.y, sample.weight)])

    def losses(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return np.abs(y - scores[0])

    def residuals(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return np.sign(y - scores)

    def steps(
        self, growth: Growth, fitted: Sample, y: np.ndarray, scores: np.ndarray
    ) -> np.ndarray:
        """Move each leaf to the median of what is left to explain there."""
        groups = np.split(growth.members, _leaf_starts(growth)[1:])
        return np.array([_median(y[g] - scores[g], fitted.weight[g]) for g in groups])


class LogLoss(Loss):
    """Two classes share one score, the log-odds of the second; more have one each."""

    # Newton's step is about 1 / p where a class of probability p turns up. Left alone,
    # it overshoots, the next step is larger still, and the loss grows without bound.
    longest_move = 10.0

    def __init__(self, n_classes: int) -> None:
        self.n_classes, self.binary = n_classes, n_classes == 2

    def baseline(self, sample: Sample) -> np.ndarray:
        totals = np.bincount(sample.y, sample.weight, self.n_classes)
        logs = np.log(np.maximum(totals / totals.sum(), _RAREST))
        return np.diff(logs) if self.binary else logs - logs.mean()

    def losses(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        if self.binary:  # np.logaddexp gives the same, several times more slowly
            (score,) = scores
            return np.log1p(np.exp(-np.abs(score))) + np.maximum(score, 0) - y * score
        below = scores - scores.max(axis=0)
        return np.log(np.exp(below).sum(axis=0)) - below[y, np.arange(len(y))]

    def residuals(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        if self.binary:
            with np.errstate(over="ignore"):  # expit is several times slower
                return y - 1 / (1 + np.exp(-scores))
        truth = y == np.arange(self.n_classes)[:, np.newaxis]
        return truth - special.softmax(scores, axis=0)

    def steps(
        self, growth: Growth, fitted: Sample, y: np.ndarray, scores: np.ndarray
    ) -> np.ndarray:
        """Take one Newton step in each leaf (Friedman, 2001)."""
        tree, size = growth.tree, np.abs(fitted.y)  # p or 1 - p
        terms = (fitted.weight * size * (1 - size)).take(growth.members)
        curvature = np.add.reduceat(terms, _leaf_starts(growth))
        curvature /= tree.weighted_n_node_samples[tree.is_leaf]
        curvature[curvature < _FLAT] = np.inf
        damping = 1.0 if self.binary else 1 - 1 / self.n_classes
        return damping * tree.prediction[tree.is_leaf] / curvature

    def found_nothing(self, tree: Tree) -> bool:
        """A separable class leaves a pattern for ever: stop once less than one row's
        worth of error is left in it.
        """
        left = tree.target_std[0] * tree.effective_n_node_samples[0]
        return tree.node_count == 1 or left < 1


def _leaf_starts(growth: Growth) -> np.ndarray:
    """Return where each leaf's rows begin in ``growth.members``."""
    sizes = growth.tree.n_node_samples[growth.tree.is_leaf]
    return np.cumsum(sizes) - sizes


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    """Return the weighted median; if the weight parts evenly, the midpoint."""
    order = np.argsort(values)
    running = np.cumsum(weights[order])
    halves = running[-1] / 2 * np.array([1 - 1e-12, 1 + 1e-12])
    return float(values[order[np.searchsorted(running, halves)]].mean())
