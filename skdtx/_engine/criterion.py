"""The contract between a split criterion and the engine."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from inspect import getfile, isfunction
from pathlib import Path
from typing import Literal

import numpy as np

from skdtx._engine.compiling import Compiled
from skdtx._engine.user_functions import compile_function, signature_of

Task = Literal["classification", "regression"]

_PACKAGE = Path(__file__).parents[1]


@dataclass(frozen=True, repr=False)
class Criterion:
    """A way to score splits, written as plain Python over node statistics.

    The statistics are a float64 array: the weight of each class in classification, and
    ``(weight, mean, variance)`` of the target in regression. The functions are compiled
    by numba on first use, so they may use loops, ``math`` and most of NumPy.

    Further arguments, set by their defaults or by ``functools.partial``, are
    parameters of the estimator: ``q`` is ``criterion__q``, in both functions.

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


def compile_criterion(criterion: Criterion) -> dict[str, Compiled]:
    """Return ``impurity``, and ``gain`` if it has one, as kernels call them."""
    try:
        functions = {"impurity": _compile(criterion.impurity, 1)}
        if criterion.gain is not None:
            functions["gain"] = _compile(criterion.gain, 2)
    except Exception as error:
        raise TypeError(
            f"Criterion {criterion.name!r} cannot be compiled. It must take float "
            f"arrays, return a number, and use only what numba supports.\n{error}"
        ) from error
    return functions


@contextmanager
def blaming(criterion: Criterion) -> Iterator[None]:
    """Name the criterion in an error of a kernel, which can have no other source."""
    try:
        yield
    except (InterruptedError, TimeoutError, MemoryError):  # but for these
        raise
    except Exception as error:
        raise ValueError(
            f"Criterion {criterion.name!r} failed: {type(error).__name__}: {error}"
        ) from error


def _compile(function: Callable[..., float], n_arrays: int) -> Compiled:
    if isfunction(function) and _PACKAGE in Path(getfile(function)).parents:
        return _compile_built_in(function, n_arrays)
    return compile_function(function, n_arrays)


@cache
def _compile_built_in(function: Callable[..., float], n_arrays: int) -> Compiled:
    return Compiled(function, signature_of(n_arrays), ours=True)
