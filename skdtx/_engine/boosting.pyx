"""The passes over the rows that gradient boosting makes between trees."""

from libc.math cimport fabs

from skdtx._engine cimport vectors
from skdtx._engine.common cimport Index, Row, allocate, clip, floats_of, integers_of

cdef double FLAT = 1e-150  # a leaf with less curvature than this is already certain

# Each leaf's rows are spread over the whole table. The leaves take turns, each with a part
# of its rows, so that the table passes through the cache once.
cdef Index ROWS_A_TURN = 2**14


def fill_residuals(y, weight, scores, residuals, Index start, Index stop, bint classify):
    """Fill in some rows' residuals of log loss or squared error; return their weighted loss."""
    cdef Index n_rows = len(y), n = min(stop, n_rows) - start, n_scores = len(scores)
    cdef double loss = 0
    labels, weights = floats_of(y) + start, floats_of(weight) + start
    own, out = floats_of(scores) + start, floats_of(residuals) + start
    with nogil:
        if not classify:
            vectors.squared_residuals(labels, weights, own, n, out, &loss)
        elif n_scores == 1:
            vectors.logistic_residuals(labels, weights, own, n, out, &loss)
        else:
            vectors.softmax_residuals(labels, weights, own, n, n_scores, n_rows, out, &loss)
    return loss


def newton_steps(tree, members, residuals, weight, double penalty, double damping, double longest):
    """Return each node's mean residual over its mean ``p (1 - p)``, as a tree's values.

    ``penalty`` is added to the sum of ``p (1 - p)`` over the node's observations.
    """
    cdef Index n_nodes = len(tree.value), n_turns = len(members) // ROWS_A_TURN + 1
    cdef Index size
    cdef const Row* own
    result, memory = tree.value.copy(), []
    value, n_observations = floats_of(result), floats_of(tree.effective_n_node_samples)
    right, sizes = integers_of(tree.children_right), integers_of(tree.n_node_samples)
    rows, errors, weights = integers_of(members), floats_of(residuals), floats_of(weight)
    totals = <double*> allocate(memory, 2 * n_nodes, sizeof(double))
    curvatures = totals + n_nodes
    with nogil:
        for turn in range(n_turns):
            own = rows
            for node in range(n_nodes):
                size = sizes[node] * (right[node] < 0)
                total, curvature = totals[node], curvatures[node]
                for i in range(size * turn // n_turns, size * (turn + 1) // n_turns):
                    error = fabs(errors[own[i]])  # p or 1 - p
                    total += weights[own[i]]
                    curvature += weights[own[i]] * error * (1.0 - error)
                totals[node], curvatures[node], own = total, curvature, own + size
        for node in range(n_nodes - 1, -1, -1):
            if right[node] >= 0:
                totals[node] = totals[node + 1] + totals[right[node]]
                curvatures[node] = curvatures[node + 1] + curvatures[right[node]]
            curvature = curvatures[node] / totals[node] + penalty / n_observations[node]
            step = damping * value[node] / curvature if curvature >= FLAT else 0.0
            value[node] = clip(step, -longest, longest)
    return result


def shrunken_steps(tree, steps, double shrinkage):
    """Return the nodes' steps, with what each split adds times ``e / (e + shrinkage)``.

    ``e`` is the split's gain in units of its node's variance: the square of a z-score.
    """
    result = steps.copy()
    own, shrunken, right = floats_of(steps), floats_of(result), integers_of(tree.children_right)
    gain, variance = floats_of(tree.gain), floats_of(tree.impurity)
    n_observations = floats_of(tree.effective_n_node_samples)
    for node in range(len(result)):
        if right[node] >= 0:
            evidence = gain[node] * (n_observations[node] - 1.0)
            kept = evidence / (evidence + shrinkage * variance[node]) if evidence > 0.0 else 0.0
            shrunken[node + 1] = shrunken[node] + kept * (own[node + 1] - own[node])
            shrunken[right[node]] = shrunken[node] + kept * (own[right[node]] - own[node])
    return result


def move_scores(tree, members, double rate, scores):
    """Add each leaf's step, times the rate, to the scores of its rows."""
    cdef Index n_nodes = len(tree.value), n_turns = len(members) // ROWS_A_TURN + 1
    cdef Index size
    cdef const Row* own
    value, feature = floats_of(tree.value), integers_of(tree.feature)
    sizes, rows, totals = integers_of(tree.n_node_samples), integers_of(members), floats_of(scores)
    with nogil:
        for turn in range(n_turns):
            own = rows
            for node in range(n_nodes):
                size, move = sizes[node] * (feature[node] < 0), rate * value[node]
                for i in range(size * turn // n_turns, size * (turn + 1) // n_turns):
                    totals[own[i]] += move
                own += size
