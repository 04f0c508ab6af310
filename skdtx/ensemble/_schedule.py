"""A learning rate that may change from round to round."""

from numbers import Real
from typing import Any

import numpy as np

_NUMBERS = float, Real  # asking for the abstract class alone is slow


def rate_in_round(learning_rate: Any, number: int) -> float:
    """Return a round's rate, from a number, a sequence or a function of the round.

    Rounds count from 0, and the last rate of a sequence holds from then on.
    """
    rate = learning_rate
    if callable(rate):
        rate = rate(number)
    elif not isinstance(rate, _NUMBERS) and len(rate):
        rate = np.asarray(rate)[min(number, len(rate) - 1)]
    if not (isinstance(rate, _NUMBERS) and 0 <= float(rate) < np.inf):
        raise ValueError(
            f"learning_rate gives {rate!r} for round {number}; a rate must be a "
            "finite number, and not negative."
        )
    return float(rate)
