"""Send rows down a fitted tree."""

import numpy as np

from skdtx._core.tree import Tree
from skdtx._engine.jit import entry, inlined

_BLOCK = 128
_ROWS_A_CALL = 2**20  # then the kernel returns, so that Ctrl-C is heard


def route(tree: Tree, values: np.ndarray) -> np.ndarray:
    """Return the leaf of each row of encoded values."""
    leaves = np.zeros(len(values), dtype=np.uint64)
    if tree.node_count > 1:
        sides = tree.missing_go_to_left, tree._category_start, tree.categories
        values = values.view()
        values.flags.writeable = False  # so that one compiled kernel serves both kinds
        for start in range(0, len(values), _ROWS_A_CALL):
            part = slice(start, start + _ROWS_A_CALL)
            active = np.empty(_BLOCK, dtype=np.uint64)
            _descend(values[part], tree._steps, *sides, active, leaves[part])
    return leaves.view(np.int64)


@entry
def _descend(
    values: np.ndarray,
    steps: np.ndarray,
    missing_left: np.ndarray,
    category_start: np.ndarray,
    categories: np.ndarray,
    active: np.ndarray,
    nodes: np.ndarray,
) -> None:
    """Move a block of rows down a level at a time, so their memory reads overlap."""
    for block in range(0, len(values), len(active)):
        n_active = np.uint64(min(len(active), len(values) - block))
        for i in range(n_active):
            active[i] = np.uint64(block) + i
        while n_active:
            n_left = np.uint64(0)
            for i in range(n_active):
                row = active[i]
                node = nodes[row]
                step = steps[node]
                x = values[row, step.feature]
                left = x <= step.threshold
                if np.isnan(x) or np.isnan(step.threshold):
                    start = category_start[node]
                    stop = category_start[node + np.uint64(1)]
                    left = missing_left[node] or _holds(categories[start:stop], x)
                right = np.uint64(step.right)
                node = right - (right - node - np.uint64(1)) * np.uint64(left)
                nodes[row], active[n_left] = node, row
                n_left += np.uint64(steps[node].right != 0)
            n_active = n_left


@inlined
def _holds(codes: np.ndarray, x: float) -> bool:
    low, high = 0, len(codes)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if codes[middle] < x else (low, middle)
    return low < len(codes) and codes[low] == x
