"""What the intervals of training rows share: they allow for the search for a node."""

import math

import numpy as np
from scipy import stats

from skdtx._tree.tree import Tree

Interval = tuple[np.ndarray, np.ndarray]


def student(confidence: float, freedom: np.ndarray | float) -> np.ndarray:
    """Return the two-sided critical value of t; NaN with no degrees of freedom."""
    return stats.t.ppf((1 + confidence) / 2, np.where(freedom > 1e-9, freedom, np.nan))


def half_width(tree: Tree, confidence: float) -> np.ndarray:
    """Return half of the interval of each node's number, from the training rows."""
    n_units, variance = n_units_of(tree), variances_of(tree)
    critical = critical_values(tree, confidence, n_units - 1)
    # Rows that all agree prove no certainty. Wilson's bound on the share of other
    # values is taken to vary as the parent's rows do.
    of_one_unit = np.fmax(np.sqrt(variance * n_units), tree.target_std)
    unseen = critical**2 / (n_units + critical**2) * of_one_unit[tree.parent]
    return np.where(variance == 0, unseen, critical * np.sqrt(variance))


def reach(tree: Tree, estimate: np.ndarray, confidence: float) -> np.ndarray:
    """Return how far each node's score interval goes towards its sibling, signed.

    On a skewed target, the search favours nodes that have missed the tail, and so show
    too little variance. It is taken to grow linearly on the way to the sibling's.
    """
    nodes = np.arange(tree.node_count)
    n_units, own = n_units_of(tree), variances_of(tree)
    left = tree.parent + 1
    sibling = np.where(nodes == left, tree.children_right[tree.parent], left)
    sibling[0] = 0
    gap, theirs = estimate[sibling] - estimate, (own * n_units)[sibling] / n_units
    critical = critical_values(tree, confidence, n_units - 1)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        lean = critical**2 * (theirs - own).clip(0.0) / abs(gap) / 2
        score = lean + np.hypot(lean, critical * np.sqrt(own))
    return np.nan_to_num(np.sign(gap) * np.minimum(score, critical * np.sqrt(theirs)))


def critical_values(
    tree: Tree, confidence: float, freedom: np.ndarray | float
) -> np.ndarray:
    """Return each node's two-sided critical value of t, allowing for the search.

    By Bonferroni's rule, it holds for all the nodes that the search could have made in
    this one's place, and so for the one that it chose.
    """
    log_level = math.log((1 - confidence) / 2) - _log_rivals(tree, 1 - confidence)
    freedom = np.where(freedom > 1e-9, freedom, np.nan)
    return np.minimum(stats.t.isf(np.exp(log_level.clip(-300)), freedom), 1e50)


def _log_rivals(tree: Tree, level: float) -> np.ndarray:
    """Return the logarithm of the number of nodes that each was chosen from."""
    n_rows, n_columns = tree.effective_n_node_samples, len(tree.schema)
    # The largest of the z values of one side, over all the cuts of n rows, exceeds z
    # as often as the largest of z² ln(n) / 2 independent ones does. A cut has two.
    span = np.log(n_rows + 2)
    cuts = np.log(2 * np.log(n_columns * span / level) * span)
    n_levels = np.array([column.n_unordered for column in tree.schema])
    searched = np.minimum(n_levels[tree.feature.clip(0)], tree.n_node_samples)
    own = math.log(n_columns) + np.logaddexp(cuts, searched * math.log(2))
    # A node inherits the luck of its parent by its share of the rows. That luck adds to
    # its own where the split between them is itself no more than luck.
    shares = (n_rows / n_rows[tree.parent]).clip(max=1.0)
    found, lucky = np.zeros(tree.node_count), tree.pchance > level
    for node, parent in enumerate(tree.parent[1:].tolist(), 1):
        both = own[parent], shares[node] * found[parent]
        found[node] = sum(both) if lucky[parent] else max(both)
    return found


def n_units_of(tree: Tree) -> np.ndarray:
    """Return the effective number of independent units in each node."""
    return tree.effective_n_node_samples if tree.n_units is None else tree.n_units


def variances_of(tree: Tree) -> np.ndarray:
    """Return the variance of each node's number."""
    if tree.variance is not None:
        return tree.variance[:, 0, 0]
    return tree.target_std**2 / np.maximum(tree.effective_n_node_samples - 1, 1e-9)
