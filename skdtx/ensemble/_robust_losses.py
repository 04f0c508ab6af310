"""The losses whose leaves step by quantiles of the errors (Friedman, 2001)."""

from abc import abstractmethod

import numpy as np

from skdtx._data.sample import Sample
from skdtx._engine import Growth
from skdtx.ensemble._losses import Loss, Standing, node_bounds

_ROUNDING = 1e-12  # so that the scale of the weights cannot move a quantile


class _RobustLoss(Loss):
    """A function of the errors, whose best step in a leaf needs the leaf's rows."""

    @abstractmethod
    def _of_errors(self, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's negative gradient and loss."""

    @abstractmethod
    def _step(self, errors: np.ndarray, weight: np.ndarray) -> float:
        """Return the step of a node."""

    def baseline(self, sample: Sample) -> np.ndarray:
        return np.array([self._step(sample.y, sample.weight)])

    def fill_residuals(self, now: Standing, rows: slice) -> float:
        errors = now.y[rows] - now.scores[0, rows]
        now.residuals[0, rows], losses = self._of_errors(errors)
        return float((now.weight[rows] * losses).sum())

    def steps(
        self, growth: Growth, fitted: Sample, now: Standing, rate: float
    ) -> np.ndarray:
        tree, rows = growth
        errors, weight = now.y[rows] - now.scores[0, rows], fitted.weight[rows]
        steps = [
            self._step(errors[start:stop], weight[start:stop])
            for start, stop in node_bounds(tree).tolist()
        ]
        return np.reshape(steps, (-1, 1, 1))


class AbsoluteError(_RobustLoss):
    def _of_errors(self, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.sign(errors), np.abs(errors)

    def _step(self, errors: np.ndarray, weight: np.ndarray) -> float:
        return _median(errors, weight)


class QuantileLoss(_RobustLoss):
    """The pinball loss, which is lowest at the ``alpha`` quantile."""

    def __init__(self, alpha: float) -> None:
        self.alpha = alpha

    def _of_errors(self, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slopes = self.alpha - (errors < 0)
        return slopes, slopes * errors

    def _step(self, errors: np.ndarray, weight: np.ndarray) -> float:
        return _quantiles(errors, weight, self.alpha)[0]


class HuberLoss(_RobustLoss):
    """Half the squared error up to ``delta``, and linear beyond.

    ``delta`` follows the ``alpha`` quantile of the absolute errors, so an instance
    serves one set of rows. Held-out rows have their own: with that of the training
    rows, their loss would fall along with it, even as the model got worse.
    """

    def __init__(self, alpha: float) -> None:
        self.alpha, self.delta = alpha, np.inf

    def baseline(self, sample: Sample) -> np.ndarray:
        return np.array([_median(sample.y, sample.weight)])

    def adapt(self, now: Standing) -> None:
        self.delta = _quantiles(abs(now.y - now.scores[0]), now.weight, self.alpha)[0]

    def _of_errors(self, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        clipped = errors.clip(-self.delta, self.delta)
        return clipped, clipped * (errors - clipped / 2)

    def _step(self, errors: np.ndarray, weight: np.ndarray) -> float:
        median = _quantiles(errors, weight, 0.5)[0]
        clipped = (errors - median).clip(-self.delta, self.delta)
        return median + float(np.average(clipped, weights=weight))


def _quantiles(values: np.ndarray, weight: np.ndarray, share: float) -> list[float]:
    """Return the lowest and the highest value that is a weighted quantile."""
    order = np.argsort(values)
    running = np.cumsum(weight[order])
    bounds = running[-1] * share * np.array([1 - _ROUNDING, 1 + _ROUNDING])
    return values[order.take(np.searchsorted(running, bounds), mode="clip")].tolist()


def _median(values: np.ndarray, weight: np.ndarray) -> float:
    """Return the weighted median; if the weight parts evenly, the midpoint."""
    return sum(_quantiles(values, weight, 0.5)) / 2
