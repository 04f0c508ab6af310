"""The best cut along an order of a node's rows, and so a column's best threshold."""

from typing import Any

import numpy as np

from skdtx._engine.jit import inlined, spliced
from skdtx._engine.layout import MISSING_RANK, Record, Room, copy, rank_of, row_of


@spliced
def search_threshold(
    sweep: Any,
    keys: np.ndarray,
    spare: np.ndarray,
    room: Room,
    node: Record,
    rules: Record,
    cut: Record,
) -> None:
    """Improve on a cut, trying the missing cells on the right and then on the left."""
    n, n_missing = len(keys), 0
    while rank_of(keys[n - 1 - n_missing]) == MISSING_RANK:
        n_missing += 1
    for missing_left in range(2 if n_missing else 1):
        arranged, tail = keys, 0
        if missing_left:
            arranged, tail = spare, n_missing
            copy(keys[n - tail :], spare)
            copy(keys[: n - tail], spare[tail:])
        score, n_left = best_cut(sweep, arranged, tail + 1, room, node, rules)
        if score > cut.gain + node.tolerance:
            cut.gain, cut.head, cut.tail = score, n_left - tail, tail


@inlined
def best_cut(
    sweep: Any, keys: np.ndarray, at_least: int, room: Room, node: Record, rules: Record
) -> tuple[float, int]:
    """Return the best gain of the cuts that are allowed, and how many keys go left."""
    first, last = allowed_cuts(keys, room[0].rows.repeats, rules.min_leaf)
    first = max(first, at_least)
    if first > last:
        return -np.inf, 0
    return sweep(keys, first, last, room, node, rules)


@inlined
def allowed_cuts(
    keys: np.ndarray, repeats: np.ndarray, min_leaf: float
) -> tuple[int, int]:
    """Return the fewest and most keys that may go left, given the smallest leaf."""
    first, last, left, right = 0, len(keys), 0.0, 0.0
    while left < min_leaf and first < len(keys):
        left += repeats[row_of(keys[first])]
        first += 1
    while right < min_leaf and last > 0:
        last -= 1
        right += repeats[row_of(keys[last])]
    return max(first, 1), min(last, len(keys) - 1)
