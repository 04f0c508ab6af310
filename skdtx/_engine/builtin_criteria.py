"""The built-in criteria, written as any plugin would be."""

import math

import numpy as np

from skdtx._engine.criterion import Criterion


def _entropy(counts: np.ndarray) -> float:
    total = bits = 0.0
    for count in counts:
        total += count
    for count in counts:
        if count > 0.0:
            bits -= count / total * math.log2(count / total)
    return bits


def _gini(counts: np.ndarray) -> float:
    total = squares = 0.0
    for count in counts:
        total += count
        squares += count * count
    return 1.0 - squares / (total * total)


def _variance(statistics: np.ndarray) -> float:
    return statistics[2]


def _absolute_error(statistics: np.ndarray) -> float:
    """Stand in: a median is no function of sums, so the engine reads the rows."""
    return math.sqrt(statistics[2])


def _poisson(statistics: np.ndarray) -> float:
    """Half the Poisson deviance, less a term that is the same for every split."""
    return -statistics[1] * math.log(statistics[1]) if statistics[1] > 0.0 else 0.0


def _gain_ratio(left: np.ndarray, right: np.ndarray) -> float:
    """Information gain, over the information in the sizes of the two sides."""
    n_left, n_right = left.sum(), right.sum()
    total, gain = n_left + n_right, 0.0
    for k in range(len(left)):
        for count, size in (left[k], n_left), (right[k], n_right):
            if count > 0.0:
                gain += count * math.log(count / size * total / (left[k] + right[k]))
    return gain / (
        n_left * math.log1p(n_right / n_left) + n_right * math.log1p(n_left / n_right)
    )


def _chi2(left: np.ndarray, right: np.ndarray) -> float:
    """Pearson's statistic, per unit of weight."""
    n_left, n_right = left.sum(), right.sum()
    statistic = 0.0
    for k in range(len(left)):
        if left[k] + right[k] > 0.0:
            statistic += (left[k] / n_left - right[k] / n_right) ** 2 / (
                left[k] + right[k]
            )
    return statistic * n_left * n_right / (n_left + n_right)


ENTROPY = Criterion("entropy", _entropy)
GINI = Criterion("gini", _gini)
SQUARED_ERROR = Criterion("squared_error", _variance, task="regression")
ABSOLUTE_ERROR = Criterion("absolute_error", _absolute_error, task="regression")
POISSON = Criterion("poisson", _poisson, task="regression")
BUILT_IN = (
    POISSON,
    ENTROPY,
    GINI,
    SQUARED_ERROR,
    ABSOLUTE_ERROR,
    Criterion("log_loss", _entropy),
    Criterion("gain_ratio", _entropy, gain=_gain_ratio),
    Criterion("chi2", _gini, gain=_chi2),
)

_CONCAVE = {
    c.impurity: c for c in (ENTROPY, GINI, SQUARED_ERROR, ABSOLUTE_ERROR, POISSON)
}


def as_concave(criterion: Criterion) -> Criterion | None:
    """Return which of the usual criteria this is, under whatever name.

    They have sweeps of their own, and splitting a node never raises their cost.
    """
    return None if criterion.gain else _CONCAVE.get(criterion.impurity)
