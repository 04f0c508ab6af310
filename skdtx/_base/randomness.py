"""Random streams for the many seeds of an ensemble."""

import threading
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

MAX_SEED = 2**31 - 1


class _Reused(threading.local):
    def __init__(self) -> None:
        self.bits = np.random.MT19937(0)
        self.stream = np.random.RandomState(self.bits)


_REUSED = _Reused()


def random_stream(random_state: Any) -> np.random.RandomState:
    """Return what ``check_random_state`` does, for use before this thread's next call.

    To make a stream takes longer than to grow a small tree, so one is seeded again.
    """
    if not isinstance(random_state, (int, Integral)):
        return check_random_state(random_state)
    _REUSED.stream.seed(int(random_state))
    return _REUSED.stream


def random_bits(seed: int) -> np.random.BitGenerator:
    """Return the generator behind that stream."""
    _REUSED.stream.seed(seed)
    return _REUSED.bits
