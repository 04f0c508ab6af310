"""Kernels that find the best pair of cuts among candidates.

The candidates part a sorted column into *blocks*. Edge ``k`` lies before block ``k``,
so the first and last edges are the column's ends and the others are cuts. ``reach[j]``
is the last edge that leaves a large enough bin between itself and edge ``j``. A *cost*
is impurity times weight. Of pairs that tie, the first found stands.
"""

import math

from skdtx._engine.compiling import entry, inlined
from skdtx._engine.intrinsics import as_array, call, check_signals
from skdtx._engine.search.criteria import SQUARES, SUM, WEIGHT, checked, moments_into
from skdtx._engine.structs import Floats, Function, Ints, Struct, int64

_ANCHOR_EVERY = 48
_ROWS_A_CHECK = 4096


class PairSearch(Struct):
    """The candidates, and the best pair so far. Buffers go by edge."""

    end: int  # the last edge
    reach: Ints
    tolerance: float
    cost: float
    low: int
    high: int

    # By a criterion of sums.
    sums: Floats  # (end + 1, width): running sums
    width: int
    mean: float  # what a numeric target was centred on
    classify: bool
    concave: bool  # splitting a bin never raises its cost
    impurity: Function
    gain: Function
    left: Floats  # what the criterion is shown
    right: Floats
    first: Floats  # the cost of the bin before an edge, or the gain of its cut alone
    to_anchor: Floats

    # By absolute error.
    slope: Floats
    offset: Floats
    running: Floats
    before: Floats
    after: Floats


@entry
def pair_by_impurity(search: PairSearch) -> None:
    """Find the three bins of least cost.

    Under a concave impurity a middle bin costs at least as much as its two parts on
    either side of an *anchor* edge, which rules out most pairs with one addition.
    """
    end, reach, first, to_anchor = (
        search.end,
        search.reach,
        search.first,
        search.to_anchor,
    )
    cheapest = 0.0  # of all two bins that end at the anchor
    for j in range(1, end):
        anchor = j - 1 - (j - 1) % _ANCHOR_EVERY if search.concave else 0
        first[j], last = _cost(search, int64(0), j), _cost(search, j, end)
        from_anchor = _cost(search, anchor, j) + last
        renew = search.concave and j % _ANCHOR_EVERY == 0
        if renew:
            cheapest = math.inf
        hopeless = not renew and cheapest + from_anchor >= search.cost
        for i in range(max(anchor * hopeless, 1), j if renew else reach[j] + 1):
            if i < anchor and not renew and to_anchor[i] + from_anchor >= search.cost:
                continue
            two_bins = first[i] + _cost(search, i, j)
            if renew:
                to_anchor[i], cheapest = two_bins, min(two_bins, cheapest)
            if i <= reach[j]:
                _offer(search, two_bins + last, i, j)
        if j % 8 == 0:
            check_signals()


@entry
def pair_by_gain(search: PairSearch) -> None:
    """Find the pair whose two splits gain most, made in the better of their orders."""
    start, end, alone = int64(0), search.end, search.first
    for j in range(1, end):
        alone[j] = _gain(search, start, j, end)
        for i in range(1, search.reach[j] + 1):
            low_first = alone[i] + _gain(search, i, j, end)
            high_first = alone[j] + _gain(search, start, i, j)
            _offer(search, -max(low_first, high_first), i, j)
        if j % 8 == 0:
            check_signals()


@entry
def pair_by_medians(
    search: PairSearch,
    targets: Floats,
    weights: Floats,
    blocks: Ints,
    n_rows: int,
    outer_known: bool,
) -> None:
    """Try the targets, in increasing order, as the median of every bin at once.

    A block's absolute error about a trial median is ``slope * median + offset``. One
    pass finds the least cost of the bin before and of the bin after each edge, and a
    second the best middle bin to go between them.
    """
    slope, offset, running = search.slope, search.offset, search.running
    before, after, end = search.before, search.after, search.end
    for row in range(n_rows):
        median = targets[row]
        slope[blocks[row]] += 2.0 * weights[row]
        offset[blocks[row]] -= 2.0 * weights[row] * median
        if row % _ROWS_A_CHECK == 0:
            check_signals()
        if row + 1 < n_rows and targets[row + 1] == median:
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
        i, low, cheapest = 0, 0, math.inf
        for j in range(1, end):
            while i < search.reach[j]:
                i += 1
                if before[i] - running[i] < cheapest - search.tolerance:
                    low, cheapest = i, before[i] - running[i]
            _offer(search, cheapest + running[j] + after[j], low, j)


@inlined
def _offer(search: PairSearch, cost: float, low: int, high: int) -> None:
    if cost < search.cost - search.tolerance:
        search.cost, search.low, search.high = cost, low, high


@inlined
def _cost(search: PairSearch, start: int, stop: int) -> float:
    weight = _describe(search, start, stop, search.left)
    if not weight > 0.0:
        return 0.0
    return checked(weight * call(search.impurity, as_array(search.left, search.width)))


@inlined
def _gain(search: PairSearch, start: int, cut: int, stop: int) -> float:
    left_weight = _describe(search, start, cut, search.left)
    right_weight = _describe(search, cut, stop, search.right)
    if min(left_weight, right_weight) <= 0.0:  # lost in the rounding of heavier rows
        return 0.0
    left, right = (
        as_array(search.left, search.width),
        as_array(search.right, search.width),
    )
    return checked((left_weight + right_weight) * call(search.gain, left, right))


@inlined
def _describe(search: PairSearch, start: int, stop: int, out: Floats) -> float:
    """Fill in what a criterion is shown of the rows between two edges; weigh them."""
    sums, width, weight = search.sums, search.width, 0.0
    for k in range(width):
        out[k] = sums[stop * width + k] - sums[start * width + k]
        weight += out[k]
    if search.classify:
        return weight
    moments_into(out, out[WEIGHT], out[SUM], out[SQUARES], search.mean)
    return out[WEIGHT]
