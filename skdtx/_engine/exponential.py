"""The exponential and logarithm in plain arithmetic, so that loops are vectorized.

The C library's take four times as long, and would be a third of a boosting round.
"""

import math

import numpy as np

from skdtx._engine.compiling import inlined
from skdtx._engine.intrinsics import power_of_two

_LN2_HIGH, _LN2_LOW = 0.693145751953125, 1.4286068203094173e-06  # the first is short
_C2, _C3, _C4, _C5, _C6, _C7, _C8, _C9, _C10, _C11, _C12 = (
    1.0 / math.factorial(k) for k in range(2, 13)
)


@inlined
def exp_below_zero(x: float) -> float:
    """Return ``exp(x)`` to 15 digits, for ``x`` up to about 0; 0 below -700."""
    clipped = x if x > -700.0 else -700.0
    whole = np.rint(clipped * (1.0 / math.log(2.0)))
    r = clipped - whole * _LN2_HIGH - whole * _LN2_LOW
    r2 = r * r
    r4 = r2 * r2
    low = (_C2 + _C3 * r) + (_C4 + _C5 * r) * r2
    middle = (_C6 + _C7 * r) + (_C8 + _C9 * r) * r2
    high = (_C10 + _C11 * r) + _C12 * r2
    series = 1.0 + (r + r2 * (low + r4 * (middle + r4 * high)))
    return series * power_of_two(np.int32(whole)) if x > -700.0 else 0.0


@inlined
def log1p_up_to_one(x: float) -> float:
    """Return ``log(1 + x)`` to 15 digits, for ``x`` from 0 to 1."""
    halved = x > 0.4142  # so that the series of 2 atanh(z) is short
    z = (x - 1.0 if halved else x) / (x + (3.0 if halved else 2.0))
    z2 = z * z
    z4 = z2 * z2
    even = 1.0 + z4 * (1 / 5 + z4 * (1 / 9 + z4 * (1 / 13 + z4 * (1 / 17))))
    odd = 1 / 3 + z4 * (1 / 7 + z4 * (1 / 11 + z4 * (1 / 15 + z4 * (1 / 19))))
    return 2.0 * z * (even + z2 * odd) + (math.log(2.0) if halved else 0.0)
