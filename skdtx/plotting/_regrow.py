"""Recover the branches that pruning removed, which a fitted tree does not hold."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from skdtx._fit.regrowing import regrower_of
from skdtx._fit.shrinkage import shrink, shrinkage_at
from skdtx._model.fitted import FittedTree
from skdtx._tree.tree import Tree


def regrow(
    fitted: FittedTree,
    X: Any,
    y: Any,
    sample_weight: Any,
    clusters: Any,
    exposure: Any,
    depth: int,
) -> tuple[Tree, np.ndarray, Any]:
    """Return a tree ``depth`` levels past each leaf, its added nodes, its estimates."""
    estimator, X = fitted.estimator, fitted.transform(X)
    fitted.encode(X)  # to check
    model = clone(estimator)
    model.max_depth = min(model.max_depth or np.inf, fitted.tree.max_depth + depth)
    regrower = regrower_of(model)
    grown = regrower.unpruned(X, y, sample_weight, clusters, exposure)
    twins = _twins(fitted.tree, grown)
    pruned = np.ones(grown.node_count, dtype=bool)
    pruned[twins] = False
    leaf_depth = grown.path_max(np.where(pruned, 0, grown.depth))
    last = grown.depth >= leaf_depth + depth
    survivors = np.diff(grown.renumbered(last), prepend=-1) > 0
    maxpchance = getattr(estimator, "maxpchance_", getattr(model, "maxpchance", 1.0))
    shrinkage = shrinkage_at(model.shrinkage, maxpchance)
    shown = shrink(regrower.collapse(grown, last), shrinkage, model.prune_direction)
    estimates = getattr(model, "estimates_", None)
    return replace(shown, schema=fitted.tree.schema), pruned[survivors], estimates


def _twins(tree: Tree, grown: Tree) -> np.ndarray:
    """Return the regrown tree's node for each node of the fitted one."""
    twins = np.zeros(tree.node_count, dtype=np.intp)
    for node in range(tree.node_count):
        twin = twins[node]
        if not _same(tree, node, grown, twin):
            raise ValueError(
                "The pruned branches cannot be shown, as X and y do not grow this tree "
                "again. Pass the rows, sample_weight, clusters and exposure that it "
                "was fitted on, and fit it with an integer random_state if it uses one."
            )
        if not tree.is_leaf[node]:
            twins[node + 1] = twin + 1
            twins[tree.children_right[node]] = grown.children_right[twin]
    return twins


def _same(tree: Tree, node: int, grown: Tree, twin: int) -> bool:
    ours, theirs = tree.observed_value, grown.observed_value
    if (
        tree.n_node_samples[node] != grown.n_node_samples[twin]
        or ours.shape[1:] != theirs.shape[1:]
        or not np.allclose(ours[node], theirs[twin], atol=1e-9 * np.abs(ours[0]).max())
    ):
        return False
    return bool(tree.is_leaf[node]) or (
        tree.feature[node] == grown.feature[twin]
        and np.array_equal(tree.threshold[node], grown.threshold[twin], equal_nan=True)
    )
