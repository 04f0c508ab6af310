"""Monotonic constraints, as in scikit-learn.

A split on a constrained column must order its sides' values, within the node's bounds.
The middle of the two values then bounds everything under each side.
"""

import math
from collections.abc import Sequence

import numpy as np

from skdtx._core.tree import Tree
from skdtx._engine.compiling import entry, inlined
from skdtx._engine.keys import INDEX_MASK, RANK_SHIFT, is_cut
from skdtx._engine.layout import NEGLIGIBLE, TIE, Cut, Workspace
from skdtx._engine.structs import Floats, Int32s, Ints, int64


@entry
def forbid_cuts(work: Workspace, keys: Ints, n: int) -> float:
    """Copy keys to ``allowed_keys``, with a tie wherever a cut would break the rule."""
    node, weight, amount, rank = work.node, 0.0, 0.0, 0
    slack = TIE * (1.0 if work.rules.n_classes else node.highest - node.lowest)
    for i in range(n):
        position = keys[i] & INDEX_MASK
        work.allowed_keys[i] = rank << RANK_SHIFT | position
        weight += work.entries.weight[position]
        amount += _amount(work, position)
        if i < n - 1 and is_cut(keys, i):
            left, right = _values(work, weight, amount)
            in_order = work.direction * (right - left) >= -slack
            above, below = min(left, right) - node.lower, node.upper - max(left, right)
            rank += in_order and min(above, below) >= -slack
    return 0.0


@entry
def bound_children(work: Workspace, cut: Cut) -> float:
    """Narrow the bounds of the two tasks that a split has just stacked."""
    node, direction, weight, amount = work.node, work.directions[cut.column], 0.0, 0.0
    for i in range(node.start, node.stop):
        if work.entries.goes_left[i]:
            weight, amount = weight + work.entries.weight[i], amount + _amount(work, i)
    left, right = _values(work, weight, amount)
    for t in range(work.n_tasks - 2, work.n_tasks):
        child = work.tasks[t]
        if (child.start == node.start) == (direction > 0):
            child.upper = (left + right) / 2.0
        else:
            child.lower = (left + right) / 2.0
    return 0.0


@inlined
def _amount(work: Workspace, position: int) -> float:
    if work.rules.n_classes:
        return work.entries.weight[position] * (work.entries.label[position] == 1)
    return work.entries.centred[position]


@inlined
def _values(work: Workspace, weight: float, amount: float) -> tuple[float, float]:
    """Return each side's mean, or its share of the second class."""
    node, right = (
        work.node,
        max(work.node.weight - weight, NEGLIGIBLE * work.node.weight),
    )
    total = work.groups[1].weight if work.rules.n_classes else 0.0
    return node.mean + amount / weight, node.mean + (total - amount) / right


def make_monotone(tree: Tree, monotonic: Sequence[int]) -> Tree:
    """Return the tree with each value clipped to the bounds that its ancestors set.

    The result is monotone whatever the values were, and so is any pruning of it.
    """
    if not any(monotonic):
        return tree
    values, bounds = tree.value[:, 0, -1].copy(), np.empty(2 * tree.node_count)
    directions = np.array(monotonic, dtype=np.int64)
    _clip(values, tree.children_right, tree.feature, len(values), directions, bounds)
    clipped = tree.value.copy()
    changed = values != clipped[:, 0, -1]
    clipped[changed, 0, 0] = 1.0 - values[changed]  # the first class, if there are two
    clipped[:, 0, -1] = values
    return tree.predicting(clipped)


@entry
def _clip(
    values: Floats,
    right: Int32s,
    feature: Int32s,
    n: int,
    directions: Ints,
    bounds: Floats,
) -> None:
    lower, upper = bounds, bounds[n:]
    lower[0], upper[0] = -math.inf, math.inf
    for node in range(n):
        if feature[node] < 0:
            continue
        low, high = node + 1, int64(right[node])
        for child in low, high:
            lower[child], upper[child] = lower[node], upper[node]
            values[child] = min(max(values[child], lower[node]), upper[node])
        if directions[feature[node]] < 0:
            low, high = high, low
        if directions[feature[node]]:
            upper[low] = lower[high] = middle = values[low] / 2.0 + values[high] / 2.0
            values[low], values[high] = (
                min(values[low], middle),
                max(values[high], middle),
            )
