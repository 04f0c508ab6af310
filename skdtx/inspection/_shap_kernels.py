"""Path-dependent TreeSHAP in one pass over each tree.

On the path to a leaf, let ``z`` be the share of the training weight that passes a
column's splits, and ``o`` be 1 if the row passes them and else 0. Shapley's weights are
beta integrals, so a leaf of value ``v`` gives that column

    v * integral over t in (0, 1) of  P(t) * (o - z) / f(t),

where ``f(t) = z * (1 - t) + o * t``, and ``P`` is the product of every column's ``f``.
That is a polynomial, which Gauss-Legendre quadrature integrates exactly. Each branch
takes the change that it makes to ``(o - z) / f``, times the sum of ``v * P`` below it,
so a node costs only as much as there are quadrature points. The innermost loops run
over a block of rows, which vectorizes.
"""

import math
from typing import Annotated

import numpy as np

from skdtx._engine.compiling import entry, inlined
from skdtx._engine.intrinsics import check_signals
from skdtx._engine.structs import Bytes, Floats, Int32s, Ints, Struct, int64


class ShapTree(Struct):
    """A term of a model, with the quadrature that suits its depth."""

    n_nodes: int
    right: Int32s
    feature: Int32s
    threshold: Floats
    missing_left: Bytes
    category_start: Ints
    categories: Int32s
    weight: Floats
    value: Floats  # (n_nodes, width)
    width: int
    first_score: int
    n_points: int
    points: Floats
    point_weights: Floats


class Block(Struct):
    """Some rows, their results, and the path to the node in hand, by depth."""

    trees: Annotated[np.ndarray, ShapTree]
    n_trees: int
    n_rows: int
    n_scores: int
    cells: Floats  # (n_features, n_rows)
    player: Ints  # for each feature, the column that gets its credit
    results: Floats  # (n_players, n_scores, n_rows)
    latest: Ints  # for each player, the depth of its last branch on the path, or 0
    path: Ints
    earlier: Ints  # the depth of the same player's branch before, or 0
    share: Floats  # z
    passes: Floats  # o: (depth, n_rows)
    product: Floats  # P: (depth, n_points, n_rows)
    below: Floats  # the sum of v * P: (depth, n_points, width, n_rows)
    change: Floats  # (n_rows,)


@entry
def explain_block(block: Block) -> None:
    """Add the Shapley values of every tree to the results."""
    for t in range(block.n_trees):
        tree = block.trees[t]
        block.path[0], block.share[0] = 0, 1.0
        _fill(block.passes, block.n_rows, 1.0)
        _fill(block.product, tree.n_points * block.n_rows, 1.0)
        depth = int64(0)
        for node in range(1, tree.n_nodes):
            if tree.right[node - 1] < 0:  # back up to the split whose right child it is
                while tree.right[block.path[depth]] != node:
                    _leave(block, tree, depth)
                    depth -= 1
            depth += 1
            _enter(block, tree, depth, node)
        while depth:
            _leave(block, tree, depth)
            depth -= 1
        check_signals()


@inlined
def _fill(buffer: Floats, size: int, value: float) -> None:
    for i in range(size):
        buffer[i] = value


@inlined
def _enter(block: Block, tree: ShapTree, depth: int, node: int) -> None:
    """Extend the path by a branch, whose ``f`` replaces its player's earlier one."""
    n, parent = block.n_rows, block.path[depth - 1]
    player = block.player[tree.feature[parent]]
    earlier, step = block.latest[player], tree.weight[node] / tree.weight[parent]
    block.path[depth], block.earlier[depth], block.latest[player] = node, earlier, depth
    block.share[depth] = block.share[earlier] * step
    passes, passed = block.passes[depth * n :], block.passes[earlier * n :]
    _goes_left(block, tree, parent, passes)
    side = 1.0 if node == parent + 1 else 0.0
    for i in range(n):
        passes[i] = passed[i] * (passes[i] == side)
    for q in range(tree.n_points):
        t = tree.points[q]
        f_earlier = block.share[earlier] * (1 - t) + t
        stopped = block.share[depth] * (1 - t) / f_earlier
        through = stopped + t / f_earlier
        above = block.product[((depth - 1) * tree.n_points + q) * n :]
        product = above[tree.n_points * n :]
        for i in range(n):
            factor = stopped if passed[i] else step
            product[i] = above[i] * (through if passes[i] else factor)
        for k in range(tree.width):
            value = tree.value[node * tree.width + k] if tree.right[node] < 0 else 0.0
            below = block.below[((depth * tree.n_points + q) * tree.width + k) * n :]
            for i in range(n):
                below[i] = value * product[i]


@inlined
def _leave(block: Block, tree: ShapTree, depth: int) -> None:
    """Credit the last branch's player, and hand the sum below it to its parent."""
    n, earlier, change = block.n_rows, block.earlier[depth], block.change
    player = block.player[tree.feature[block.path[depth - 1]]]
    block.latest[player] = earlier
    z, z_earlier = block.share[depth], block.share[earlier]
    passes, passed = block.passes[depth * n :], block.passes[earlier * n :]
    for q in range(tree.n_points):
        t, weight = tree.points[q], tree.point_weights[q]
        before = (1 - z_earlier) / (z_earlier * (1 - t) + t)
        through = weight * ((1 - z) / (z * (1 - t) + t) - before)
        stopped = weight * (-1 / (1 - t) - before)
        for i in range(n):
            change[i] = through if passes[i] else stopped * passed[i]
        for k in range(tree.width):
            place = (((depth - 1) * tree.n_points + q) * tree.width + k) * n
            above = block.below[place:]
            below = above[tree.n_points * tree.width * n :]
            score = player * block.n_scores + tree.first_score + k
            results = block.results[score * n :]
            for i in range(n):
                results[i] += change[i] * below[i]
                above[i] += below[i]


@inlined
def _goes_left(block: Block, tree: ShapTree, node: int, left: Floats) -> None:
    n, threshold = block.n_rows, tree.threshold[node]
    x, missing_left = block.cells[tree.feature[node] * n :], tree.missing_left[node] > 0
    for i in range(n):
        left[i] = (x[i] <= threshold) | (missing_left & math.isnan(x[i]))
    for c in range(tree.category_start[node], tree.category_start[node + 1]):
        code = float(tree.categories[c])
        for i in range(n):
            left[i] += x[i] == code
