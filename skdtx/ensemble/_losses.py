"""The losses of gradient boosting."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from skdtx._data.exposure import poisson_deviance
from skdtx._data.sample import Sample
from skdtx._engine import Growth, fill_residuals, newton_steps
from skdtx._tree.tree import Tree

_RAREST = np.finfo(np.float64).eps  # keeps the score of a weightless class finite


class Standing(NamedTuple):
    """Where some rows stand. The last two have a row for each tree of a round."""

    y: np.ndarray
    weight: np.ndarray  # adds up to 1
    scores: np.ndarray
    residuals: np.ndarray


class Loss(ABC):
    """What boosting needs to know of a loss. An instance serves one set of rows."""

    @abstractmethod
    def baseline(self, sample: Sample) -> np.ndarray:
        """Return the best constant scores."""

    def adapt(self, now: Standing) -> None:  # noqa: B027
        """Note what depends on all the rows, before their residuals are filled in."""

    @abstractmethod
    def fill_residuals(self, now: Standing, rows: slice) -> float:
        """Fill in some rows' negative gradient, and return their weighted loss."""

    def steps(
        self, growth: Growth, fitted: Sample, now: Standing, rate: float
    ) -> np.ndarray:
        """Return each node's step, as values for a tree of ``fitted``'s residuals."""
        return growth.tree.value

    def is_spent(self, tree: Tree) -> bool:
        """Say whether the residuals that a tree grew from were too small to matter."""
        return False


class SquaredError(Loss):
    def baseline(self, sample: Sample) -> np.ndarray:
        origin = sample.y[:1]  # so that a constant target leaves no rounding to fit
        return origin + np.average(sample.y - origin, weights=sample.weight)

    def fill_residuals(self, now: Standing, rows: slice) -> float:
        return fill_residuals(*now, rows.start, rows.stop, False)


class PoissonLoss(Loss):
    """Half the Poisson deviance. The score is the logarithm of the rate."""

    def baseline(self, sample: Sample) -> np.ndarray:
        if not (rate := np.average(sample.y, weights=sample.weight)):
            raise ValueError(
                "Every event is in the held-out rows. Set n_iter_no_change=None."
            )
        return np.log([rate])

    def fill_residuals(self, now: Standing, rows: slice) -> float:
        y, expected = now.y[rows], np.exp(now.scores[0, rows])
        now.residuals[0, rows] = y - expected
        return float((now.weight[rows] * poisson_deviance(y, expected)).sum() / 2)

    def steps(
        self, growth: Growth, fitted: Sample, now: Standing, rate: float
    ) -> np.ndarray:
        """Step by the ratio of a node's observed events to its expected ones.

        The best step is its logarithm, which is infinite in a node without events.
        Newton's, the ratio less 1, overshoots upwards. Each node takes the shorter.
        """
        tree, rows = growth
        bounds, weight = node_bounds(tree).ravel(), fitted.weight[rows]
        observed, expected = (
            np.add.reduceat(np.append(weight * rates, 0.0), bounds)[::2]
            for rates in (now.y[rows], np.exp(now.scores[0, rows]))
        )
        ratio = np.divide(
            observed, expected, np.ones(len(expected)), where=expected > 0
        )
        return (np.log(ratio.clip(min=1)) + ratio.clip(max=1) - 1).reshape(-1, 1, 1)


class LogLoss(Loss):
    """Two classes share one score, the log-odds of the second; more have one each."""

    # Newton's step is about 1 / p where a class of probability p turns up. Left alone,
    # it overshoots, the next step is larger still, and the loss grows without bound.
    longest_move = 10.0  # of a score in one round, after the learning rate

    def __init__(self, n_classes: int, penalty: float = 0.0) -> None:
        self.n_classes, self.binary, self.penalty = n_classes, n_classes == 2, penalty

    def baseline(self, sample: Sample) -> np.ndarray:
        totals = np.bincount(sample.y, sample.weight, self.n_classes)
        logs = np.log(np.maximum(totals / totals.sum(), _RAREST))
        return np.diff(logs) if self.binary else logs - logs.mean()

    def fill_residuals(self, now: Standing, rows: slice) -> float:
        return fill_residuals(*now, rows.start, rows.stop, True)

    def steps(
        self, growth: Growth, fitted: Sample, now: Standing, rate: float
    ) -> np.ndarray:
        """Take one Newton step in each node (Friedman, 2001)."""
        damping = 1.0 if self.binary else 1 - 1 / self.n_classes
        longest = self.longest_move / rate if rate else np.inf
        arrays = growth.members, fitted.y, fitted.weight
        return newton_steps(growth.tree, *arrays, self.penalty, damping, longest)

    def is_spent(self, tree: Tree) -> bool:
        """Stop once less than one row's worth of error is left.

        The residuals of a separable class never cease to be significant.
        """
        return bool(tree.target_std[0] * tree.effective_n_node_samples[0] < 1)


def node_bounds(tree: Tree) -> np.ndarray:
    """Return where each node's rows start and stop, in the order of the leaves."""
    in_leaves = tree.n_node_samples * tree.is_leaf
    starts = in_leaves.cumsum() - in_leaves
    return np.column_stack([starts, starts + tree.n_node_samples])
