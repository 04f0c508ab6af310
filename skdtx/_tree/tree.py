"""A fitted tree: read-only arrays, with statistics at every node."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from skdtx._base.state import VersionedRecord
from skdtx._data.column import Column
from skdtx._data.schema import Schema

LEAF = -1  # the children of a leaf, as in scikit-learn
UNDEFINED = -2  # its feature and threshold

_CHUNK = 2**20  # values; many classes leave no room for a copy of them all

NODE_ARRAYS = {
    "children_right": np.int32,
    "feature": np.int32,
    "threshold": np.float64,
    "missing_go_to_left": np.bool_,
    "saw_missing": np.bool_,
    "category_count": np.int32,
    "log_pchance": np.float64,
    "gain": np.float64,
    "value": np.float64,
    "impurity": np.float64,
    "target_std": np.float64,
    "n_node_samples": np.int32,
    "weighted_n_node_samples": np.float64,
    "effective_n_node_samples": np.float64,
}
ARRAYS = {**NODE_ARRAYS, "categories": np.int32}
OPTIONAL_ARRAYS = "before_shrinkage", "variance", "n_units"
_AT_A_LEAF = {
    "children_right": LEAF,
    "feature": UNDEFINED,
    "threshold": UNDEFINED,
    "missing_go_to_left": False,
    "saw_missing": False,
    "category_count": 0,
    "log_pchance": np.nan,
    "gain": 0.0,
}


@dataclass(frozen=True, eq=False, repr=False)
class Tree(VersionedRecord):
    """The structure of a fitted tree, as found in an estimator's ``tree_``.

    Nodes are numbered depth first, left before right. Each attribute is an array with
    an entry for each node, unless it says otherwise. A value that a split cannot place
    (missing, or a category that the node did not see) goes to the missing side.

    Attributes
    ----------
    schema : tuple
        For each column, its ``name``, ``kind`` and category ``levels``.
    numeric_target : bool
        Whether the tree predicts a number, rather than a class.
    children_right, children_left : ndarray
        The children of a node; -1 at a leaf.
    feature : ndarray
        The column that a node splits; -2 at a leaf.
    threshold : ndarray
        ``x <= threshold`` goes left. Infinity parts present from missing values, and
        NaN marks a split by category subset.
    missing_go_to_left : ndarray
        The missing side. It is always the right one in a split by category subset.
    saw_missing : ndarray
        Whether that side was learned from missing values, or is just the heavier one.
    category_count : ndarray
        How many categories go left; see :meth:`left_categories`.
    categories : ndarray
        The codes of those categories, one node after another.
    log_pchance, pchance : ndarray
        The split's pchance and its natural logarithm; NaN at a leaf.
    gain : ndarray
        The criterion's gain of the split, for each unit of the node's weight; 0 at a
        leaf. For a tree that came without it, the decrease in impurity.
    value : ndarray of shape (node_count, n_outputs, n_classes or 1)
        What a node predicts, after any shrinkage and ``monotonic_cst``: class shares,
        or a number. An output with fewer classes than another ends in zeros.
    observed_value : ndarray of shape (node_count, n_outputs, n_classes or 1)
        The same before both: the weighted shares, mean or median of its rows.
    before_shrinkage : ndarray or None
        Holds ``observed_value`` if that differs from ``value``.
    impurity : ndarray
        The criterion's impurity.
    target_std : ndarray
        The standard deviation of a numeric target, pooled over outputs; 0 for classes.
    n_node_samples, weighted_n_node_samples, effective_n_node_samples : ndarray
        The number of training rows, their weight, and their effective number.
    variance : ndarray of the shape of ``value``, or None
        The sampling variance of ``observed_value``, where weights, clusters, medians or
        several numeric outputs make it more than the other arrays can tell.
    n_units : ndarray or None
        With ``clusters``, their effective number; NaN in a member of an ensemble.

    Examples
    --------
    >>> from skdtx import PChanceTreeClassifier
    >>> X, y = [[age] for age in range(20, 60)], ["no"] * 25 + ["yes"] * 15
    >>> tree = PChanceTreeClassifier().fit(X, y).tree_
    >>> tree.threshold[0].item(), tree.n_node_samples.tolist()
    (44.5, [40, 25, 15])
    """

    schema: Schema
    numeric_target: bool
    children_right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    missing_go_to_left: np.ndarray
    saw_missing: np.ndarray
    category_count: np.ndarray
    categories: np.ndarray
    log_pchance: np.ndarray
    value: np.ndarray
    impurity: np.ndarray
    target_std: np.ndarray
    n_node_samples: np.ndarray
    weighted_n_node_samples: np.ndarray
    effective_n_node_samples: np.ndarray
    gain: np.ndarray = None  # type: ignore[assignment]
    before_shrinkage: np.ndarray | None = None
    variance: np.ndarray | None = None
    n_units: np.ndarray | None = None

    def __post_init__(self) -> None:
        state = vars(self)
        for name, dtype in ARRAYS.items():
            if name == "gain" and self.gain is None:
                continue
            state[name] = _read_only(np.ascontiguousarray(state[name], dtype))
        if self.gain is None:
            state["gain"] = _read_only(self.split_decreases() / self._shares())
        for array in self.optional_arrays().values():
            _read_only(array)

    def __repr__(self) -> str:
        return f"<Tree of {self.n_leaves} leaves, {self.max_depth} deep>"

    @property
    def node_count(self) -> int:
        """The number of nodes."""
        return len(self.feature)

    @property
    def n_leaves(self) -> int:
        """The number of leaves."""
        return (self.node_count + 1) // 2

    @property
    def n_outputs(self) -> int:
        """The number of target columns."""
        return self.value.shape[1]

    @property
    def max_depth(self) -> int:
        """The depth of the deepest leaf."""
        return int(self.depth.max())

    @property
    def is_leaf(self) -> np.ndarray:
        """Whether each node is a leaf."""
        return self.children_right == LEAF

    @property
    def observed_value(self) -> np.ndarray:
        """Each node's value before shrinkage; ``value`` itself if there is none."""
        return self.value if self.before_shrinkage is None else self.before_shrinkage

    @cached_property
    def children_left(self) -> np.ndarray:
        """The left child of each node, or -1 for a leaf."""
        following = np.arange(1, self.node_count + 1, dtype=np.int32)
        return _read_only(np.where(self.is_leaf, LEAF, following))

    @cached_property
    def pchance(self) -> np.ndarray:
        """The pchance of each node's split, or NaN for a leaf."""
        return _read_only(np.exp(self.log_pchance))

    @cached_property
    def parent(self) -> np.ndarray:
        """The parent of each node. The root is its own."""
        splits = (self.children_right != LEAF).nonzero()[0]
        parent = np.zeros(self.node_count, dtype=np.intp)
        parent[splits + 1] = parent[self.children_right.take(splits)] = splits
        return _read_only(parent)

    @cached_property
    def subtree_end(self) -> np.ndarray:
        """Where each subtree ends: that of ``i`` is ``range(i, subtree_end[i])``."""
        last = np.where(self.is_leaf, np.arange(self.node_count), self.children_right)
        while not np.array_equal(further := last[last], last):
            last = further
        return _read_only(last + 1)

    @cached_property
    def depth(self) -> np.ndarray:
        """The depth of each node; the root's is 0."""
        return _read_only(self._count_above(~self.is_leaf))

    @cached_property
    def _category_start(self) -> np.ndarray:
        return np.concatenate([[0], np.cumsum(self.category_count, dtype=np.int64)])

    @cached_property
    def prediction(self) -> np.ndarray:
        """What each node predicts: a number, or the position of a class.

        With several outputs, there is a column for each.
        """
        value = self.value if self.n_outputs > 1 else self.value[:, 0]
        if self.numeric_target:
            return value[..., 0]
        # Rounded, so that a tie goes to the first class whatever the weights' scale.
        parts = np.array_split(value, value.size // _CHUNK + 1)
        return _read_only(np.concatenate([p.round(12).argmax(-1) for p in parts]))

    @cached_property
    def columns_with_missing(self) -> np.ndarray:
        """For each column, whether a split on it learned from missing values."""
        learned = self.feature[self.saw_missing]
        return _read_only(np.isin(np.arange(len(self.schema)), learned))

    def optional_arrays(self) -> dict[str, np.ndarray]:
        """Return, by name, those arrays that a tree may lack and this one has."""
        arrays = {name: getattr(self, name) for name in OPTIONAL_ARRAYS}
        return {name: array for name, array in arrays.items() if array is not None}

    def column(self, node: int) -> Column:
        """Return the column that a node splits."""
        return self.schema[self.feature[node]]

    def left_categories(self, node: int) -> np.ndarray:
        """Return the sorted codes that a split by category subset sends left."""
        start, stop = self._category_start[node : node + 2]
        return self.categories[start:stop]

    def subtree_sums(self, amounts: np.ndarray) -> np.ndarray:
        """Add up amounts, one (or one row) for each node, over each node's subtree."""
        running = np.cumsum(amounts, axis=0)
        return running[self.subtree_end - 1] - running + amounts

    def path_max(self, amounts: np.ndarray) -> np.ndarray:
        """Return, for each node, the largest amount from the root down to it."""
        above = self.parent
        while np.count_nonzero(above):  # each round doubles the length that is covered
            amounts, above = np.fmax(amounts, amounts[above]), above[above]
        return np.fmax(amounts, amounts[0])

    def paths_to(self, nodes: np.ndarray) -> sparse.csr_matrix:
        """Return a row for each given node, with 1 at each node on the path to it."""
        indptr = np.append(0, np.cumsum(self.depth[nodes] + 1))
        indices, places = np.zeros(indptr[-1], dtype=np.intp), indptr[1:] - 1
        while len(nodes):  # fill each row from its leaf back to the root, which is 0
            indices[places] = nodes
            nodes, places = self.parent[nodes[nodes > 0]], places[nodes > 0] - 1
        shape = len(indptr) - 1, self.node_count
        return sparse.csr_matrix((np.ones_like(indices), indices, indptr), shape=shape)

    def cheapest_pruning(self, costs: np.ndarray) -> np.ndarray:
        """Return the nodes to collapse so that the leaves' costs add up to the least.

        ``costs`` is what each node would cost as a leaf. Ties go to the smaller tree.
        """
        best, right = list(map(float, costs)), self.children_right.tolist()
        collapse = np.zeros(self.node_count, dtype=bool)
        for node in np.flatnonzero(~self.is_leaf)[::-1].tolist():
            below = best[node + 1] + best[right[node]]
            collapse[node] = best[node] <= below + 1e-10 * abs(below)
            best[node] = min(best[node], below)
        return collapse

    def collapse(self, nodes: np.ndarray) -> "Tree":
        """Return the tree in which the nodes of a boolean mask have become leaves."""
        if not (nodes & ~self.is_leaf).any():
            return self
        kept = self._count_above(nodes) == 0
        names = *NODE_ARRAYS, *self.optional_arrays()
        arrays = {name: getattr(self, name)[kept] for name in names}
        arrays["children_right"] = self.renumbered(nodes)[arrays["children_right"]]
        new_leaves = (nodes | self.is_leaf)[kept]
        for name, blank in _AT_A_LEAF.items():
            arrays[name][new_leaves] = blank
        categories = self.categories[np.repeat(kept & ~nodes, self.category_count)]
        return replace(self, categories=categories, **arrays)

    def predicting(self, value: np.ndarray) -> "Tree":
        """Return the tree that predicts other values, and keeps the observed ones."""
        if value is self.value:
            return self
        same = not np.count_nonzero(value != self.observed_value)
        # The constructor would check every array again, and forget what is cached.
        tree = object.__new__(type(self))
        state = vars(tree)
        state.update(vars(self), value=_read_only(np.ascontiguousarray(value, float)))
        state["before_shrinkage"] = None if same else self.observed_value
        state.pop("prediction", None)
        return tree

    def renumbered(self, nodes: np.ndarray) -> np.ndarray:
        """Return the node of ``collapse(nodes)`` that stands for each node."""
        return np.cumsum(self._count_above(nodes) == 0) - 1

    def impurity_decreases(self) -> np.ndarray:
        """Return each column's total decrease of impurity, per unit of weight."""
        splits = ~self.is_leaf
        decreases = self.split_decreases()[splits]
        return np.bincount(self.feature[splits], decreases, len(self.schema)).clip(0.0)

    def split_decreases(self) -> np.ndarray:
        """Return each split's decrease of impurity, per unit of the tree's weight."""
        cost, splits = self.impurity * self._shares(), np.flatnonzero(~self.is_leaf)
        decreases = np.zeros(self.node_count)
        right = self.children_right[splits]
        decreases[splits] = cost[splits] - cost[splits + 1] - cost[right]
        return decreases

    def _shares(self) -> np.ndarray:
        """Return each node's share of the weight, which is never quite zero."""
        weight = self.weighted_n_node_samples
        return np.maximum(weight / weight[0], np.finfo(float).tiny)

    def _count_above(self, nodes: np.ndarray) -> np.ndarray:
        """Count each node's strict ancestors among the nodes of a mask."""
        chosen, size = np.flatnonzero(nodes), self.node_count + 1
        opens = np.bincount(chosen + 1, minlength=size)
        closes = np.bincount(self.subtree_end[chosen], minlength=size)
        return np.cumsum(opens - closes)[:-1]


def rows_by_node(
    tree: Tree, leaves: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, list[slice]]:
    """Return the rows present, in their leaves' order, and each node's stretch."""
    present = np.flatnonzero(weight)
    narrow = leaves[present].astype(np.min_scalar_type(tree.node_count))
    order = present[narrow.argsort(kind="stable")]  # a radix sort, if narrow
    bounds = leaves[order].searchsorted([np.arange(tree.node_count), tree.subtree_end])
    return order, list(map(slice, *bounds))


def _read_only(array: np.ndarray) -> np.ndarray:
    array.setflags(write=False)
    return array
