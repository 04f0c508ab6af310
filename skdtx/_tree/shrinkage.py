"""Shrink each node's value towards its ancestors', by the evidence for the splits."""

import numpy as np

from skdtx._tree.pruner import deciding_pchance
from skdtx._tree.tree import Tree

_LEAST_DOUBT = np.finfo(np.float64).eps  # even a pchance of 0 rules no class out


def shrinkage_at(shrinkage: float | str, maxpchance: float) -> float:
    """Return the parameter as a number. The textbook tree shrinks nothing."""
    if isinstance(shrinkage, str):
        return 0.0 if maxpchance == 1.0 else 4.0
    return shrinkage


def shrink(tree: Tree, shrinkage: float, direction: str = "top_down") -> Tree:
    """Return the tree with its values shrunken, starting from the observed ones.

    A child's value is its parent's plus ``e / (e + shrinkage)`` times the difference of
    their observed values, where ``e = -2 ln(the lowest maxpchance that keeps it)``.
    That is a weighted mean of the observed values on the path, and is computed as one:
    with no subtraction, rounding cannot take a small probability to 0 or below it.
    """
    if not shrinkage or tree.node_count == 1:
        return tree.predicting(tree.observed_value)
    observed, parent = tree.observed_value, tree.parent
    evidence = -2.0 * deciding_pchance(tree, tree.log_pchance, direction)[parent]
    # The weight of all of a node's ancestors, which can only rise down a path.
    doubt = np.maximum(shrinkage / (evidence + shrinkage), _LEAST_DOUBT)
    doubt[0] = 0.0
    inherited = (doubt - doubt[parent])[:, None, None] * observed.take(parent, axis=0)
    above = parent
    while np.count_nonzero(above):  # each round doubles the length that is added up
        inherited += inherited.take(above, axis=0)
        above = above[above]
    inherited += (1.0 - doubt)[:, None, None] * observed
    return tree.predicting(inherited)
