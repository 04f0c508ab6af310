"""Turn the nodes that the kernels leave, in any order, into a ``Tree``."""

from typing import Annotated, Any, NamedTuple

import numpy as np
from scipy import special

from skdtx._core.schema import Schema
from skdtx._core.tree import LEAF, Tree
from skdtx._engine.compiling import entry, inlined
from skdtx._engine.keys import INDEX_MASK, N_BUCKETS, RANK_SHIFT, sort_keys
from skdtx._engine.layout import ClassShare, GrownNode, Workspace
from skdtx._engine.structs import Bytes, Floats, Int32s, Ints, int64

GrownNodes = Annotated[np.ndarray, GrownNode]
ClassShares = Annotated[np.ndarray, ClassShare]

# A tree's arrays are the rows of three blocks, in the order that `_write_node` fills.
_FLOATS = (
    "threshold",
    "gain",
    "log_pchance",
    "impurity",
    "target_std",
    "weighted_n_node_samples",
    "effective_n_node_samples",
)
_INTEGERS = "children_right", "feature", "category_count", "n_node_samples"
_FLAGS = "missing_go_to_left", "saw_missing"
_NAMES = *_FLOATS, *_INTEGERS, *_FLAGS, "value", "categories"


class Piece(NamedTuple):
    """Some nodes of a tree, with their class shares and their left categories."""

    nodes: np.ndarray
    class_shares: np.ndarray
    categories: np.ndarray

    @classmethod
    def take(cls, work: Workspace, *, copy: bool = True) -> "Piece":
        """Empty a workspace's output."""
        parts = (
            work.nodes[: work.n_nodes],
            work.class_shares[: work.n_class_shares],
            work.categories[: work.n_categories],
        )
        work.update(n_nodes=0, n_class_shares=0, n_categories=0)
        return cls(*map(_copy, parts)) if copy else cls(*parts)


def _copy(records: np.ndarray) -> np.ndarray:
    return records.view(np.uint8).copy().view(records.dtype)  # not field by field


def assemble(
    pieces: list[Piece], schema: Schema, n_classes: int, n_scores: int, textbook: bool
) -> Tree:
    """Join the pieces of a tree. The list is emptied, to save memory."""
    nodes, shares, categories = _joined(pieces)
    n = len(nodes)
    blocks = floats, integers, flags, value, codes = (
        np.empty((len(_FLOATS), n)),
        np.empty((len(_INTEGERS), n), np.int32),
        np.empty((len(_FLAGS), n), np.uint8),
        np.zeros((n, 1, n_classes or n_scores)),
        np.empty(len(categories), np.int32),
    )
    room = np.empty(2 * max(n, len(categories)) + n + N_BUCKETS, np.int64)
    _write_nodes(
        nodes,
        n,
        shares,
        categories,
        len(categories),
        n_classes or n_scores,
        room,
        *blocks,
    )
    if textbook:
        splits, found = integers[0] != LEAF, floats[_FLOATS.index("log_pchance")]
        size = np.count_nonzero(value[:, 0], axis=1) if n_classes else floats[-1]
        found[splits] = textbook_log_pchance(found[splits], size[splits], n_classes > 0)
    for block in blocks:
        block.setflags(write=False)
    arrays = *floats, *integers, *flags.view(np.bool_), value, codes
    return unchecked_tree(
        zip(_NAMES, arrays, strict=True), schema=schema, numeric_target=not n_classes
    )


def unchecked_tree(arrays: Any, **others: Any) -> Tree:
    """Return a tree of arrays that are read-only and of the right types already.

    The constructor would take as long as to grow a booster's tree on a small table.
    """
    tree = object.__new__(Tree)
    vars(tree).update(arrays, **others)
    return tree


def _joined(pieces: list[Piece]) -> Piece:
    if len(pieces) == 1:
        return pieces.pop()
    n_shares = n_categories = 0
    for nodes, shares, categories in pieces:
        nodes["first_share"] += n_shares
        nodes["first_category"] += n_categories
        n_shares, n_categories = n_shares + len(shares), n_categories + len(categories)
    whole = Piece._make(
        np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)
        for parts in zip(*pieces, strict=True)
    )
    pieces.clear()
    return whole


@entry
def _write_nodes(
    nodes: GrownNodes,
    n: int,
    shares: ClassShares,
    categories: Int32s,
    n_categories: int,
    width: int,
    room: Ints,
    floats: Floats,
    integers: Int32s,
    flags: Bytes,
    value: Floats,
    codes: Int32s,
) -> None:
    """Write the nodes depth first: by first position, and a parent before its child."""
    order, buckets, spare = room, room[n:], room[n + N_BUCKETS :]
    for i in range(n):
        spare[i] = int64(nodes[i].start) << RANK_SHIFT | i
    sort_keys(spare, order, n, int64(nodes[0].n_node_samples), buckets)
    ends, right = order, integers  # where each subtree ends, once its node is written
    for i in range(n - 1, -1, -1):
        node = nodes[order[i] & INDEX_MASK]
        right[i] = ends[i + 1] if node.feature >= 0 else LEAF
        ends[i] = ends[right[i]] if node.feature >= 0 else i + 1
        _write_node(node, floats[i:], integers[i:], flags[i:], n)
        value[i * width] = node.value
        for k in range(node.first_share, node.first_share + node.n_shares):
            value[i * width + shares[k].label] = shares[k].share
        count, highest = int64(node.category_count), 0
        for k in range(count):
            code = int64(categories[node.first_category + k])
            spare[k], highest = code << RANK_SHIFT, max(highest, code)
        sort_keys(spare, spare[count:], count, highest, buckets)
        n_categories -= count
        for k in range(count):
            codes[n_categories + k] = spare[count + k] >> RANK_SHIFT


@inlined
def _write_node(
    node: GrownNode, floats: Floats, integers: Int32s, flags: Bytes, n: int
) -> None:
    floats[0], floats[n], floats[2 * n] = node.threshold, node.gain, node.log_pchance
    floats[3 * n], floats[4 * n] = node.impurity, node.target_std
    floats[5 * n] = node.weighted_n_node_samples
    floats[6 * n] = node.effective_n_node_samples
    integers[n], integers[2 * n] = node.feature, node.category_count
    integers[3 * n] = node.n_node_samples
    flags[0], flags[n] = node.missing_go_to_left, node.saw_missing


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
