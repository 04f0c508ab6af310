"""The passes over the rows that gradient boosting makes between trees."""

import numpy as np

from libc.math cimport fabs
from libc.stdint cimport int32_t

from skdtx._engine cimport vectors
from skdtx._engine.common cimport Index, Row, Seed, clip, scramble

cdef double FLAT = 1e-150  # a leaf with less curvature than this is already certain


def fill_residuals(
    const double[::1] y,
    const double[::1] weight,
    const double[:, ::1] scores,
    double[:, ::1] residuals,
    Index start,
    Index stop,
    bint classify,
):
    """Fill in some rows' residuals of log loss or squared error; return their weighted loss."""
    cdef Index n = min(stop, y.shape[0]) - start, n_scores = scores.shape[0]
    cdef double loss = 0
    labels, weights = &y[start], &weight[start]
    own, out = &scores[0, start], &residuals[0, start]
    with nogil:
        if not classify:
            vectors.squared_residuals(labels, weights, own, n, out, &loss)
        elif n_scores == 1:
            vectors.logistic_residuals(labels, weights, own, n, out, &loss)
        else:
            vectors.softmax_residuals(labels, weights, own, n, n_scores, y.shape[0], out, &loss)
    return loss


def newton_steps(
    tree,
    const Row[::1] members,
    const double[::1] residuals,
    const double[::1] weight,
    double penalty,
    double damping,
    double longest,
):
    """Return each node's mean residual over its mean ``p (1 - p)``, as a tree's values.

    ``penalty`` is added to the sum of ``p (1 - p)`` over the node's observations.
    """
    result = tree.value.copy()
    cdef double[:, :, ::1] value = result
    cdef const int32_t[::1] right = tree.children_right, sizes = tree.n_node_samples
    cdef const double[::1] n_observations = tree.effective_n_node_samples
    cdef double[:, ::1] sums = np.empty((right.shape[0], 2))
    cdef Index stop = members.shape[0]
    cdef double total, curvature
    with nogil:
        for node in range(right.shape[0] - 1, -1, -1):
            if right[node] < 0:
                total = curvature = 0.0
                for i in range(stop - sizes[node], stop):
                    size = fabs(residuals[members[i]])  # p or 1 - p
                    total += weight[members[i]]
                    curvature += weight[members[i]] * size * (1.0 - size)
                stop -= sizes[node]
            else:
                total = sums[node + 1, 0] + sums[right[node], 0]
                curvature = sums[node + 1, 1] + sums[right[node], 1]
            sums[node, 0], sums[node, 1] = total, curvature
            curvature = curvature / total + penalty / n_observations[node]
            step = damping * value[node, 0, 0] / curvature if curvature >= FLAT else 0.0
            value[node, 0, 0] = clip(step, -longest, longest)
    return result


def shrunken_steps(tree, const double[:, :, ::1] steps, double shrinkage):
    """Return the nodes' steps, with what each split adds times ``e / (e + shrinkage)``.

    ``e`` is the split's gain in units of its node's variance: the square of a z-score.
    """
    result = np.array(steps)
    cdef double[:, :, ::1] shrunken = result
    cdef const int32_t[::1] right = tree.children_right
    cdef const double[::1] gain = tree.gain, variance = tree.impurity
    cdef const double[::1] n_observations = tree.effective_n_node_samples
    for node in range(right.shape[0]):
        if right[node] < 0:
            continue
        evidence = gain[node] * (n_observations[node] - 1.0)
        kept = evidence / (evidence + shrinkage * variance[node]) if evidence > 0.0 else 0.0
        start, own = shrunken[node, 0, 0], steps[node, 0, 0]
        shrunken[node + 1, 0, 0] = start + kept * (steps[node + 1, 0, 0] - own)
        shrunken[right[node], 0, 0] = start + kept * (steps[right[node], 0, 0] - own)
    return result


def move_scores(tree, const Row[::1] members, double rate, double[::1] scores):
    """Add each leaf's step, times the rate, to the scores of its rows."""
    cdef const double[:, :, ::1] value = tree.value
    cdef const int32_t[::1] feature = tree.feature, sizes = tree.n_node_samples
    cdef Index start = 0
    with nogil:
        for node in range(feature.shape[0]):
            if feature[node] < 0:
                move = rate * value[node, 0, 0]
                for i in range(start, start + sizes[node]):
                    scores[members[i]] += move
                start += sizes[node]


def draw_mask(Index n, Index n_drawn, Seed seed):
    """Return 1.0 in ``n_drawn`` of ``n`` places, at random, and 0.0 in the others."""
    result = np.ones(n)
    cdef double[::1] mask = result
    cdef Index place
    with nogil:
        for last in range(n_drawn, n):  # Floyd's algorithm, for those that are left out
            seed = scramble(seed)
            place = <Index> (seed % <Seed> (last + 1))
            mask[place if mask[place] else last] = 0.0
    return result
