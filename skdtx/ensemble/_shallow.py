"""Send rows down the small trees that boosters have hundreds of."""

import numpy as np

from skdtx._core.tree import Tree
from skdtx._engine import route
from skdtx._engine.jit import entry

_MOST_NODES = 63  # beyond this, following each row's own path is quicker


def route_shallow(tree: Tree, values: np.ndarray) -> np.ndarray:
    """Return each row's leaf as ``route`` does, faster for values stored by column."""
    small = tree.node_count <= _MOST_NODES and not len(tree.categories)
    if not (small and values.flags.f_contiguous):
        return route(tree, values)
    columns, nodes = values.T, np.zeros(len(values), dtype=np.uint8)
    columns.flags.writeable = False  # so that one compiled kernel serves both kinds
    splits = tree.feature, tree.threshold, tree.missing_go_to_left, tree.children_right
    _ask_everyone(columns, *splits, nodes)
    return nodes


@entry
def _ask_everyone(
    columns: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    missing_left: np.ndarray,
    children_right: np.ndarray,
    nodes: np.ndarray,
) -> None:
    """Put each split to all rows, which vectorises; move those that are at it."""
    for i in range(len(feature)):
        if feature[i] < 0:
            continue
        x, cut, gaps_left = columns[feature[i]], threshold[i], missing_left[i]
        node, left, right = np.uint8(i), np.uint8(i + 1), np.uint8(children_right[i])
        for row in range(len(nodes)):
            goes_left = (x[row] <= cut) | (gaps_left & np.isnan(x[row]))
            child = left if goes_left else right
            nodes[row] = child if nodes[row] == node else nodes[row]
