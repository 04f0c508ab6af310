"""Turn the nodes that the kernels leave, in any order, into a ``Tree``."""

from typing import Annotated, NamedTuple

import numpy as np
from scipy import special

from skdtx._core.schema import Schema
from skdtx._core.tree import LEAF, NODE_ARRAYS, Tree
from skdtx._engine.compiling import entry
from skdtx._engine.layout import GrownNode, Workspace

GrownNodes = Annotated[np.ndarray, GrownNode]


class Piece(NamedTuple):
    """Some nodes of a tree, with their class shares and their left categories."""

    nodes: np.ndarray
    class_shares: np.ndarray
    categories: np.ndarray

    @classmethod
    def take(cls, work: Workspace) -> "Piece":
        """Empty a workspace's output."""
        piece = cls(
            work.nodes[: work.n_nodes].copy(),
            work.class_shares[: work.n_class_shares].copy(),
            work.categories[: work.n_categories].copy(),
        )
        work.update(n_nodes=0, n_class_shares=0, n_categories=0)
        return piece


def assemble(
    pieces: list[Piece], schema: Schema, n_classes: int, textbook: bool
) -> Tree:
    """Join the pieces of a tree. The list is emptied, to save memory."""
    nodes, shares, categories = _joined(pieces)
    # Depth first is by first position, and a parent before its smaller left child.
    order = (
        (nodes["start"].astype(np.int64) << 32) - nodes["n_node_samples"]
    ).argsort()
    nodes, number = nodes.take(order), np.empty_like(order)
    number[order] = np.arange(len(order))
    _link(nodes, len(nodes))
    arrays = {name: nodes[name] for name in NODE_ARRAYS}
    if n_classes:
        arrays["value"] = value = np.zeros((len(nodes), 1, n_classes))
        value[number[shares["node"]], 0, shares["label"]] = shares["share"]
    else:
        arrays["value"] = nodes["value"].reshape(-1, 1, 1)
    codes = categories["code"]
    if len(codes):
        codes = codes[np.lexsort((codes, number[categories["node"]]))]
    if textbook:
        splits, found = nodes["feature"] >= 0, nodes["log_pchance"]
        size = nodes["effective_n_node_samples"]
        if n_classes:
            size = np.bincount(number[shares["node"]])
        found[splits] = textbook_log_pchance(found[splits], size[splits], n_classes > 0)
    return Tree(schema, not n_classes, categories=codes, **arrays)


def _joined(pieces: list[Piece]) -> Piece:
    if len(pieces) == 1:
        return pieces.pop()
    n_before = 0
    for nodes, shares, categories in pieces:
        shares["node"] += n_before
        categories["node"] += n_before
        n_before += len(nodes)
    whole = Piece(*map(np.concatenate, zip(*pieces, strict=True)))
    pieces.clear()
    return whole


@entry
def _link(nodes: GrownNodes, n_nodes: int) -> None:
    """Find each right child, which is where the left child's subtree ends."""
    for i in range(n_nodes - 1, -1, -1):
        right = LEAF
        if nodes[i].feature >= 0:
            right = i + 1
            while nodes[right].children_right != LEAF:
                right = nodes[right].children_right
            right += 1
        nodes[i].children_right = right


def textbook_log_pchance(
    statistic: np.ndarray, size: np.ndarray, classify: bool
) -> np.ndarray:
    """Return the log p of Pearson's test over ``size`` classes, or of the F test of a
    share of the variance of ``size`` observations.
    """
    if classify:
        p = special.chdtrc(size - 1, statistic)
        # Where p underflows, the first term of its expansion is right to a few percent.
        a, x = (size - 1) / 2, np.maximum(statistic / 2, size)
        far = a * np.log(x) - x - special.gammaln(a) - np.log(x + 1 - a)
    else:
        a = np.maximum(size / 2 - 1, 1e-12)
        p = np.where(size < 2 + 1e-9, 1.0, special.betainc(a, 0.5, 1 - statistic))
        far = a * np.log1p(-statistic) - np.log(a) - special.betaln(a, 0.5)
        far -= np.log(np.maximum(statistic, 1e-300)) / 2
    return np.where(p > 1e-300, np.log(np.maximum(p, 1e-300)), far)
