"""Kernels that find the best pair of cuts among candidates.

The candidates part a sorted column into *blocks*. Edge ``k`` lies before block ``k``,
so the first and last edges are the column's ends and the others are cuts. ``reach[j]``
is the last edge that leaves a large enough bin between itself and edge ``j``. A *cost*
is impurity times weight. Of pairs that tie, the first found stands. A search may take
several calls, and ``room`` keeps its notes between them.
"""

import math
from typing import Any

import numpy as np

from skdtx._engine.jit import entry, inlined
from skdtx._engine.layout import SQUARES, SUM, WEIGHT, Record

SEARCH = np.dtype(
    [
        ("cost", np.float64),  # of the best pair so far
        ("low", np.int64),  # its edges
        ("high", np.int64),
        ("cheapest", np.float64),  # of all two bins that end at the anchor
        ("tolerance", np.float64),
        ("mean", np.float64),  # what a numeric target was centred on
        ("classify", np.bool_),
        ("concave", np.bool_),  # splitting a bin never raises its cost
    ],
    align=True,
)
_ANCHOR_EVERY = 48


@entry
def pair_by_impurity(
    impurity: Any,
    sums: np.ndarray,
    reach: np.ndarray,
    room: np.ndarray,
    search: Record,
    start: int,
    stop: int,
) -> None:
    """Find the three bins of least cost, given the running ``sums`` at each edge.

    Under a concave impurity a middle bin costs at least as much as its two parts on
    either side of an *anchor* edge, which rules out most pairs with one addition.
    The upper cut runs from ``start`` to ``stop``.
    """
    end, stats = len(sums) - 1, room[0, : sums.shape[1]]
    first, to_anchor = room[1], room[2]
    for j in range(start, stop):
        anchor = j - 1 - (j - 1) % _ANCHOR_EVERY if search.concave else 0
        first[j] = _cost(impurity, sums, 0, j, stats, search)
        last = _cost(impurity, sums, j, end, stats, search)
        from_anchor = _cost(impurity, sums, anchor, j, stats, search) + last
        renew = search.concave and j % _ANCHOR_EVERY == 0
        if renew:
            search.cheapest = np.inf
        hopeless = not renew and search.cheapest + from_anchor >= search.cost
        for i in range(max(anchor * hopeless, 1), j if renew else reach[j] + 1):
            if i < anchor and not renew and to_anchor[i] + from_anchor >= search.cost:
                continue
            two_bins = first[i] + _cost(impurity, sums, i, j, stats, search)
            if renew:
                to_anchor[i], search.cheapest = two_bins, min(two_bins, search.cheapest)
            if i <= reach[j]:
                _offer(two_bins + last, i, j, search)


@entry
def pair_by_gain(
    gain: Any,
    sums: np.ndarray,
    reach: np.ndarray,
    room: np.ndarray,
    search: Record,
    start: int,
    stop: int,
) -> None:
    """Find the pair whose two splits gain most, made in the better of their orders."""
    end, alone = len(sums) - 1, room[2]
    left, right = room[0, : sums.shape[1]], room[1, : sums.shape[1]]
    for j in range(start, stop):
        alone[j] = _gain(gain, sums, 0, j, end, left, right, search)
        for i in range(1, reach[j] + 1):
            low_first = alone[i] + _gain(gain, sums, i, j, end, left, right, search)
            high_first = alone[j] + _gain(gain, sums, 0, i, j, left, right, search)
            _offer(-max(low_first, high_first), i, j, search)


@entry
def pair_by_medians(
    targets: np.ndarray,
    weights: np.ndarray,
    blocks: np.ndarray,
    reach: np.ndarray,
    room: np.ndarray,
    search: Record,
    outer_known: bool,
) -> None:
    """Try the targets, in increasing order, as the median of every bin at once.

    A block's absolute error about a trial median is ``slope * median + offset``. One
    pass finds the least cost of the bin before and of the bin after each edge, and a
    second the best middle bin to go between them.
    """
    slope, offset, running, before, after = room[0], room[1], room[2], room[3], room[4]
    end = len(reach) - 1
    for row, median in enumerate(targets):
        slope[blocks[row]] += 2.0 * weights[row]
        offset[blocks[row]] -= 2.0 * weights[row] * median
        if row + 1 < len(targets) and targets[row + 1] == median:
            continue
        error = 0.0
        for k in range(end):
            error += slope[k] * median + offset[k]
            running[k + 1] = error
        if not outer_known:
            for k in range(end + 1):
                before[k] = min(before[k], running[k])
                after[k] = min(after[k], error - running[k])
            continue
        i, low, cheapest = 0, 0, np.inf
        for j in range(1, end):
            while i < reach[j]:
                i += 1
                if before[i] - running[i] < cheapest - search.tolerance:
                    low, cheapest = i, before[i] - running[i]
            _offer(cheapest + running[j] + after[j], low, j, search)


@inlined
def _offer(cost: float, low: int, high: int, search: Record) -> None:
    if cost < search.cost - search.tolerance:
        search.cost, search.low, search.high = cost, low, high


@inlined
def _cost(
    impurity: Any,
    sums: np.ndarray,
    start: int,
    stop: int,
    stats: np.ndarray,
    search: Record,
) -> float:
    weight = _describe(sums, start, stop, stats, search)
    return _checked(weight * impurity(stats)) if weight > 0.0 else 0.0


@inlined
def _gain(
    gain: Any,
    sums: np.ndarray,
    start: int,
    cut: int,
    stop: int,
    left: np.ndarray,
    right: np.ndarray,
    search: Record,
) -> float:
    left_weight = _describe(sums, start, cut, left, search)
    right_weight = _describe(sums, cut, stop, right, search)
    if min(left_weight, right_weight) <= 0.0:  # lost in the rounding of heavier rows
        return 0.0
    return _checked((left_weight + right_weight) * gain(left, right))


@inlined
def _describe(
    sums: np.ndarray, start: int, stop: int, stats: np.ndarray, search: Record
) -> float:
    """Fill in what a criterion is shown of the rows between two edges; weigh them."""
    weight = 0.0
    for k in range(len(stats)):
        stats[k] = sums[stop, k] - sums[start, k]
        weight += stats[k]
    if search.classify:
        return weight
    shift = stats[SUM] / stats[WEIGHT]
    stats[SUM] = search.mean + shift
    stats[SQUARES] = max(stats[SQUARES] / stats[WEIGHT] - shift * shift, 0.0)
    return stats[WEIGHT]


@inlined
def _checked(score: float) -> float:
    if not math.isfinite(score):
        raise FloatingPointError("it returned NaN or infinity")
    return score
