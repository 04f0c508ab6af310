"""The best cut along an order of a node's entries, and so a column's best threshold."""

import math

from skdtx._engine.compiling import inlined, kernel
from skdtx._engine.intrinsics import call
from skdtx._engine.keys import INDEX_MASK, RANK_SHIFT
from skdtx._engine.layout import Cut, Workspace
from skdtx._engine.structs import Floats, Ints


@inlined
def search_thresholds(work: Workspace, keys: Ints, n: int, cut: Cut) -> None:
    """Improve on a cut, trying the missing cells on the right and then on the left."""
    gain = sweep_allowed(work, keys, n, 1)
    if gain > cut.gain:
        cut.gain, cut.missing_left = gain, False
        cut.below, cut.above = keys[work.n_left_keys - 1], keys[work.n_left_keys]
    if cut.has_missing:
        rotated, n_known = work.spare, n - 1
        while keys[n_known - 1] >> RANK_SHIFT == keys[n - 1] >> RANK_SHIFT:
            n_known -= 1
        for i in range(n - n_known):
            rotated[i] = keys[n_known + i]
        for i in range(n_known):
            rotated[n - n_known + i] = keys[i]
        gain = sweep_allowed(work, rotated, n, n - n_known + 1)
        if gain > cut.gain + work.node.tolerance:
            cut.gain, cut.missing_left = gain, True
            cut.below = rotated[work.n_left_keys - 1]
            cut.above = rotated[work.n_left_keys]


@kernel
def sweep_allowed(work: Workspace, keys: Ints, n: int, at_least: int) -> float:
    """Return the best gain of the cuts that leave enough on each side."""
    first, last = allowed_range(work, keys, n)
    first = max(first, at_least)
    if first > last:
        return -math.inf
    if work.direction:
        call(work.steps.forbid_cuts, work, keys, n)
        keys = work.allowed_keys
    return call(work.steps.sweep, work, keys, n, first, last)


@inlined
def allowed_range(work: Workspace, keys: Ints, n: int) -> tuple[int, int]:
    """Return the fewest and most keys that may go left, by size and by weight."""
    first, last = allowed_cuts(work, keys, n, work.rules.min_leaf)
    if work.rules.min_leaf_weight:
        low, high = _leaving(work.entries.weight, keys, n, work.rules.min_leaf_weight)
        first, last = max(first, low), min(last, high)
    return first, last


@inlined
def allowed_cuts(
    work: Workspace, keys: Ints, n: int, min_leaf: float
) -> tuple[int, int]:
    """Return the fewest and most keys that may go left, given the smallest leaf."""
    return _leaving(work.entries.repeats, keys, n, min_leaf)


@inlined
def _leaving(sizes: Floats, keys: Ints, n: int, least: float) -> tuple[int, int]:
    first, last, left, right = 0, n, 0.0, 0.0
    while left < least and first < n:
        left += sizes[keys[first] & INDEX_MASK]
        first += 1
    while right < least and last > 0:
        last -= 1
        right += sizes[keys[last] & INDEX_MASK]
    return max(first, 1), min(last, n - 1)
