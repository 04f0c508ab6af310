"""The contract between a split criterion and the engine."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import numba
import numpy as np
from numba import types

from skdtx._engine.jit import cached
from skdtx._engine.layout import GENERIC

_STATS = types.float64[::1]
IMPURITY = types.FunctionType(types.float64(_STATS))
GAIN = types.FunctionType(types.float64(_STATS, _STATS))

Task = Literal["classification", "regression"]


@dataclass(frozen=True, repr=False)
class Criterion:
    """A way to score splits, written as plain Python over node statistics.

    The statistics are a float64 array: the weight of each class in classification, and
    ``(weight, mean, variance)`` of the target in regression. The functions are compiled
    by numba on first use, so they may use loops, ``math`` and most of NumPy.

    Parameters
    ----------
    name : str
        The name that errors and ``repr`` show.
    impurity : callable
        ``impurity(stats) -> float``, per unit of weight. Lower is purer.
    gain : callable, default=None
        ``gain(left, right) -> float``, per unit of weight. Higher is better. By default
        it is the parent's impurity less the weighted mean of the children's.
    task : {"classification", "regression"}, default="classification"
        The kind of target that the functions are for.

    Examples
    --------
    >>> from skdtx import PChanceTreeClassifier
    >>> from skdtx.criteria import Criterion
    >>> def error_rate(counts):
    ...     return 1.0 - counts.max() / counts.sum()
    >>> criterion = Criterion("error_rate", error_rate)
    >>> model = PChanceTreeClassifier(criterion=criterion, maxpchance=1.0)
    >>> model.fit([[1], [2], [3], [4]], [0, 0, 0, 1]).tree_.impurity
    array([0.25, 0.  , 0.  ])
    """

    name: str
    impurity: Callable[[np.ndarray], float]
    gain: Callable[[np.ndarray, np.ndarray], float] | None = None
    task: Task = "classification"

    def __post_init__(self) -> None:
        if self.task not in ("classification", "regression"):
            raise ValueError(
                f"The task of criterion {self.name!r} must be 'classification' or "
                f"'regression'; got {self.task!r}."
            )

    def __repr__(self) -> str:
        return f"<Criterion {self.name!r}>"

    def _sweep(self) -> int:
        return GENERIC

    def _compiled(self) -> tuple[Any, Any]:
        """Return the two functions as the engine takes them."""
        try:
            return (
                _compile(self.impurity, IMPURITY),
                _compile(self.gain or _no_gain, GAIN),
            )
        except Exception as error:
            raise TypeError(
                f"Criterion {self.name!r} cannot be compiled. It must take float "
                f"arrays, return a number, and use only what numba supports.\n{error}"
            ) from error


@dataclass(frozen=True, repr=False)
class ShortcutCriterion(Criterion):
    """A criterion for which the engine also has a faster, incremental sweep."""

    sweep: int = GENERIC

    def _sweep(self) -> int:
        return self.sweep


def _no_gain(left: np.ndarray, right: np.ndarray) -> float:
    """Fill the engine's slot for a criterion that has no gain of its own."""
    return np.nan


@lru_cache(maxsize=64)
def _compile(function: Callable[..., float], kind: types.FunctionType) -> Any:
    function = getattr(function, "py_func", function)
    # A user's function may read globals that change, so it is not cached on disk.
    ours = function.__module__.startswith("skdtx.")
    compiled = cached(function) if ours else numba.njit(function, boundscheck=True)
    compiled.compile(kind.signature)
    return compiled
