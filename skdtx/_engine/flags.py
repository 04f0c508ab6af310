"""The sweep for the commonest case: entropy, two classes and no weights.

A side is then two counts, and the gain is convex in them. So within a block of keys it
is at most its value at four corners, and most blocks of a large node need only a count.
"""

import numpy as np

from skdtx._engine.jit import inlined, plugged
from skdtx._engine.layout import BLOCK, Record, Room, is_cut, row_of

_FEWEST_BLOCKS = 8  # with fewer, the corners lie too far out to rule a block out


@plugged
def sweep_flags(
    keys: np.ndarray, first: int, last: int, room: Room, node: Record, rules: Record
) -> tuple[float, int]:
    """Sweep the blocks that could hold the best cut; see ``sweeps``."""
    counts, ones = room[0].counts, int(room[0].sums.total[1])
    flags, before, xlogx = counts.flags, counts.ones_before, counts.xlogx
    whole = xlogx, len(keys), ones
    parent = -_purity(xlogx, len(keys), ones)
    best, bar, head = -np.inf, node.bar - parent, 0

    n_blocks = last // BLOCK if last >= _FEWEST_BLOCKS * BLOCK else 0
    before[0] = seen = 0
    for block in range(n_blocks):
        stop = (block + 1) * BLOCK
        for key in keys[stop - BLOCK : stop]:
            seen += _flag(flags, key)
        before[block + 1] = seen
        if stop >= first and is_cut(keys, stop - 1):
            bar = max(bar, _score(whole, stop, seen) - 2.0 * node.tolerance)

    for block in range(n_blocks + 1):
        start, stop, seen = block * BLOCK, last, before[block]
        if block < n_blocks:
            stop, added = start + BLOCK, before[block + 1] - seen
            ends = max(_score(whole, start, seen), _score(whole, stop, seen + added))
            ones_first = _score(whole, start + added, seen + added)
            if max(ends, ones_first, _score(whole, stop - added, seen)) <= bar:
                continue
        for i in range(np.uint64(start), np.uint64(stop)):
            seen += _flag(flags, keys[i])
            n_left = int(np.int64(i)) + 1
            score = _score(whole, n_left, seen)
            if score > bar and is_cut(keys, n_left - 1) and n_left >= first:
                best, bar, head = score, score + node.tolerance, n_left
    return best + parent, head


@inlined
def _flag(flags: np.ndarray, key: int) -> int:
    return flags[row_of(key) >> 6] >> (key & 63) & 1


@inlined
def _score(whole: tuple[np.ndarray, int, int], n_left: int, ones_left: int) -> float:
    xlogx, n, ones = whole
    right = _purity(xlogx, n - n_left, ones - ones_left)
    return _purity(xlogx, n_left, ones_left) + right


@inlined
def _purity(xlogx: np.ndarray, n: int, ones: int) -> float:
    """Return minus the entropy of some rows, times their number."""
    return xlogx[np.uint64(ones)] + xlogx[np.uint64(n - ones)] - xlogx[np.uint64(n)]
