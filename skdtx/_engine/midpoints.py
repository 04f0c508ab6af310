"""Where a threshold lies between two values."""

import math

import numpy as np

from skdtx._engine.compiling import entry, kernel
from skdtx._engine.structs import Floats


@kernel
def midpoint(below: float, above: float) -> float:
    """Return a midpoint that is at least ``below`` and less than ``above``.

    Between 34.2 and 34.22 that is 34.21, not the 34.209999999999994 of binary sums.
    """
    middle, size = below / 2 + above / 2, max(abs(below), abs(above))
    if middle * 4.0 != np.rint(middle * 4.0) or size > 1e11:
        digits = 13.0 - np.floor(math.log10(size))
        scale = math.pow(10.0, min(max(digits, 0.0), 22.0))  # these powers are exact
        short = np.rint(middle * scale) / scale
        middle = short if abs(short - middle) < 1e-4 * (above - below) else middle
    return middle if below <= middle < above else below


def midpoints(below: np.ndarray, above: np.ndarray) -> np.ndarray:
    """Return the ``midpoint`` of each pair of finite values."""
    middles = np.array(below, dtype=np.float64)
    _move_to_midpoints(middles, np.array(above, dtype=np.float64), middles.size)
    return middles


@entry
def _move_to_midpoints(below: Floats, above: Floats, n: int) -> None:
    for i in range(n):
        below[i] = midpoint(below[i], above[i])
