"""Ask the criterion to score a cut, from the sums of its left side."""

import math

from skdtx._engine.compiling import inlined
from skdtx._engine.intrinsics import as_array, call
from skdtx._engine.layout import NEGLIGIBLE, Workspace
from skdtx._engine.structs import Floats

WEIGHT, SUM, SQUARES = range(3)  # the sums of a numeric target


@inlined
def n_sums(work: Workspace) -> int:
    """Return how many sums a criterion is shown."""
    return work.rules.n_classes if work.rules.n_classes else 3


@inlined
def add_entry(work: Workspace, position: int, sums: Floats) -> None:
    """Add an entry to the sums that a criterion is shown."""
    entries = work.entries
    if work.rules.n_classes:
        sums[entries.label[position]] += entries.weight[position]
    else:
        sums[WEIGHT] += entries.weight[position]
        sums[SUM] += entries.centred[position]
        sums[SQUARES] += entries.squares[position] if entries.has_squares else 0.0


@inlined
def gain_of(work: Workspace, side: Floats) -> float:
    """Return the gain of a cut."""
    node, left, right, size = work.node, work.left, work.right, n_sums(work)
    if work.rules.n_classes:
        left_weight = right_weight = 0.0
        for k in range(size):
            left[k], right[k] = side[k], 0.0
        for g in range(node.n_groups):
            k = work.groups[g].label
            right[k] = max(work.groups[g].weight - left[k], 0.0)
            left_weight, right_weight = left_weight + left[k], right_weight + right[k]
    else:
        left_weight, centred, squares = side[WEIGHT], side[SUM], side[SQUARES]
        right_weight = node.weight - left_weight
        if not work.entries.has_squares:  # squared error needs none
            balance = left_weight * max(right_weight, NEGLIGIBLE * node.weight)
            return centred * centred * node.weight / balance
        moments_into(left, left_weight, centred, squares, node.mean)
        centred, squares = node.centred - centred, node.squares - squares
        moments_into(right, right_weight, centred, squares, node.mean)
    if right_weight <= NEGLIGIBLE * node.weight:
        return -math.inf
    first, second = as_array(left, size), as_array(right, size)
    if work.rules.custom_gain:
        return checked(call(work.steps.gain, first, second)) * node.weight
    cost = left_weight * call(work.steps.impurity, first)
    cost += right_weight * call(work.steps.impurity, second)
    return checked(node.weight * node.impurity - cost)


@inlined
def moments_into(
    out: Floats, weight: float, centred: float, squares: float, mean: float
) -> None:
    """Turn sums about a mean into what a criterion reads: weight, mean and variance."""
    shift = centred / weight
    out[WEIGHT], out[SUM] = weight, mean + shift
    out[SQUARES] = max(squares / weight - shift * shift, 0.0)


@inlined
def checked(score: float) -> float:
    """Return what a criterion returned, if it is finite."""
    if not math.isfinite(score):
        raise FloatingPointError("it returned NaN or infinity")
    return score
