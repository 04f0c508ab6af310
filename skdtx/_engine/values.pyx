"""Finish a pruned tree's values, each from those above it: shrink them, and clip them."""

import numpy as np

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fmax, fmin
from libc.stdint cimport int32_t

from skdtx._engine.common cimport Index, clip, floats_of, integers_of


def shrunken_values(tree, double shrinkage, bint bottom_up):
    """Return for each node a weighted mean of the observed values on its path.

    With no subtraction, rounding cannot take a small probability to 0 or below it.
    """
    cdef Index n = tree.node_count, width = tree.value.size // n, child
    result, keeping, doubt = np.zeros(tree.value.shape), tree.log_pchance.copy(), np.zeros(n)
    values, observed = floats_of(result), floats_of(tree.observed_value)
    levels, doubts, right = floats_of(keeping), floats_of(doubt), integers_of(tree.children_right)
    for node in range(n - 1 if bottom_up else -1, -1, -1):
        if right[node] >= 0:
            levels[node] = fmin(levels[node], fmin(levels[node + 1], levels[right[node]]))
    for node in range(n):
        # The weight of a child's ancestors. Even a pchance of 0 rules no class out.
        above = max(shrinkage / (shrinkage - 2.0 * levels[node]), DBL_EPSILON)
        own, seen = values + node * width, observed + node * width
        for side in range(2 * (right[node] >= 0)):
            child = right[node] if side else node + 1
            levels[child], doubts[child] = fmax(levels[child], levels[node]), above
            for k in range(width):
                values[child * width + k] = own[k] + (above - doubts[node]) * seen[k]
        for k in range(width):
            own[k] += (1.0 - doubts[node]) * seen[k]
    return result


def monotone_values(tree, monotonic):
    """Return each node's last value, within the bounds that its ancestors set.

    The middle of the two values under a constrained split bounds all below each side.
    """
    result = tree.value[:, 0, -1].copy()
    cdef double[::1] values = result
    cdef double[::1] lower = np.full(len(result), -INFINITY), upper = np.full(len(result), INFINITY)
    cdef const int32_t[::1] feature = tree.feature, right = tree.children_right
    cdef const Index[::1] directions = np.array(monotonic, np.intp)
    cdef Index low, high
    for node in range(values.shape[0]):
        if feature[node] < 0:
            continue
        low, high = node + 1, right[node]
        lower[low] = lower[high] = lower[node]
        upper[low] = upper[high] = upper[node]
        values[low] = clip(values[low], lower[node], upper[node])
        values[high] = clip(values[high], lower[node], upper[node])
        if directions[feature[node]] < 0:
            low, high = high, low
        if directions[feature[node]]:
            upper[low] = lower[high] = middle = values[low] / 2.0 + values[high] / 2.0
            values[low], values[high] = min(values[low], middle), max(values[high], middle)
    return result
