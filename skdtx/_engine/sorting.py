"""Sort a column into keys, by radix.

NumPy's sorts would be most of a small tree's fit, and their AVX-512 versions are five
times slower again on AMD's Zen 4.
"""

import math

import numpy as np

from skdtx._engine.jit import entry, spliced
from skdtx._engine.layout import MISSING_RANK, RANK_SHIFT, clear, is_cut, row_of

_MAX_DIGIT_BITS = 10


def sort_column(keys: np.ndarray) -> bool:
    """Turn a column's values into its keys in place, and return whether it has ties."""
    places = np.empty(2**_MAX_DIGIT_BITS, dtype=np.int64)
    _rank(keys.view(np.float64).copy(), keys, np.empty_like(keys), places)
    return bool(keys[-1] >> RANK_SHIFT != len(keys) - 1)


@entry
def _rank(
    values: np.ndarray, keys: np.ndarray, spare: np.ndarray, places: np.ndarray
) -> None:
    """Fill in the keys, with missing cells last.

    Until a key has its rank, its high half is a rough place. Keys that share a place
    are spread out over finer ones, until the first place holds a single value.
    """
    n_known = n_missing = start = rank = 0
    for row in range(len(keys)):
        if not math.isfinite(values[row]):  # an infinity would fit no scale
            n_missing += 1
            keys[-n_missing] = MISSING_RANK << RANK_SHIFT | row
        else:
            keys[n_known] = row
            n_known += 1
    while start < n_known:
        stop, low, high = start + 1, math.inf, -math.inf
        while stop < n_known and not is_cut(keys, stop - 1):
            stop += 1
        if stop - start > 1:  # to read a lone key's value would only miss the cache
            for key in keys[start:stop]:
                value = values[row_of(key)]
                low, high = min(low, value), max(high, value)
        if low < high:
            _spread(values, low, high, keys[start:stop], spare, places)
            continue
        for i in range(start, stop):
            keys[i] = rank << RANK_SHIFT | row_of(keys[i])
        start, rank = stop, rank + 1


@spliced
def _spread(
    values: np.ndarray,
    low: float,
    high: float,
    keys: np.ndarray,
    spare: np.ndarray,
    places: np.ndarray,
) -> None:
    """Place keys on a scale of three digits from ``low`` to ``high``, and sort them."""
    bits = 1
    while bits < _MAX_DIGIT_BITS and 1 << bits < len(keys):
        bits += 1
    mask, top = (1 << bits) - 1, (1 << 3 * bits) - 1
    unit = 1.0 if high - low < math.inf else 0.5
    source, target = spare[: len(keys)], keys
    for i in range(len(keys)):
        row = row_of(keys[i])
        height = (unit * values[row] - unit * low) / (unit * high - unit * low)
        source[i] = np.int64(height * top) << RANK_SHIFT | row
    for shift in RANK_SHIFT, RANK_SHIFT + bits, RANK_SHIFT + 2 * bits:
        clear(places[: mask + 1])
        for key in source:
            places[key >> shift & mask] += 1
        before = 0
        for digit in range(mask + 1):
            places[digit], before = before, before + places[digit]
        for key in source:
            digit = key >> shift & mask
            target[places[digit]] = key
            places[digit] += 1
        source, target = target, source
