"""Grow a tree level by level, with one pass over the partitions for each."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from skdtx._core.tree import Tree
from skdtx._distributed.counting import (
    NodeSums,
    Plan,
    Splits,
    Sums,
    count,
    node_bytes,
    only_counts,
)
from skdtx._distributed.partitions import Partitions
from skdtx._distributed.points import Points, points_of
from skdtx._distributed.ranked import Coding
from skdtx._distributed.search import NodeSearch
from skdtx._distributed.sketches import mean_and_spread
from skdtx._engine.assembly import Piece, assemble
from skdtx._engine.criterion import blaming
from skdtx._engine.rules import GrowthRules

MAX_PASS_BYTES = 100_000_000  # of sums; a level that has more takes several passes
_MAX_NODE_BYTES = 1_000_000_000


@dataclass
class _Node:
    """A node, numbered level by level."""

    centre: float  # of a numeric target
    spread: float
    task: Any = None
    rest_of: np.ndarray | None = None  # its parent's sums, if it is not to be counted
    column: int = 0
    left: int = 0  # if it is split
    goes_right: np.ndarray | None = None


class Levels:
    """The nodes of a tree that grows from ranked partitions."""

    def __init__(
        self, ranked: Partitions, coding: Coding, centre: float, spread: float
    ) -> None:
        self._ranked, self._coding, self._depth = ranked, coding, 0
        self._nodes = [_Node(centre, spread)]
        (self._root,) = self._count(0, len(coding.scales))

    def root(self, factors: Any = 1.0) -> Points:
        """Return the points of all rows."""
        return points_of(self._root, self._coding, factors)

    def grow(self, rules: GrowthRules, factors: Any, seed: int | None) -> Tree:
        """Return the tree. ``factors`` are the weights of the classes."""
        coding, nodes, pieces = self._coding, self._nodes, list[Piece]()
        search = NodeSearch(coding, rules, self.root(factors), seed)
        nodes[0].task = search.root_task
        level = iter([self._root])
        while len(pieces) < len(nodes):
            room = MAX_PASS_BYTES if only_counts(coding) else 0
            for sums in level:
                node, points = nodes[len(pieces)], points_of(sums, coding, factors)
                with blaming(rules.criterion):
                    pieces.append(self._grow_node(node, points, search))
                if node.left and (room := room - sums.cells.nbytes) >= 0:
                    self._spare_larger_child(node, sums.cells)
            self._depth += 1
            # Any one column describes a node that will not be searched.
            n_columns = 1 if self._depth == rules.max_depth else len(coding.scales)
            level = self._count(len(pieces), n_columns)
        self._place(pieces)
        n_classes = 0 if coding.classes is None else len(coding.classes)
        return assemble(pieces, coding.schema, n_classes, 1, rules.textbook)

    def _grow_node(self, node: _Node, points: Points, search: NodeSearch) -> Piece:
        piece, children = search.grow(node.task, points)
        if children:
            node.column, node.left = int(piece.nodes["feature"][0]), len(self._nodes)
            n_ranks = self._coding.scales[node.column].n_ranks
            node.goes_right = np.zeros(n_ranks, np.uint8)
            node.goes_right[points.ranks[children[1].points]] = 1
        for task, own in children:
            y, weight = points.sample.y[own], points.sample.weight[own]
            self._nodes.append(_Node(*mean_and_spread(y, weight), task))
        return piece

    def _spare_larger_child(self, node: _Node, cells: np.ndarray) -> None:
        """Have the larger child's sums be what the smaller leaves of its parent's."""
        start, stop = self._coding.first_ranks[node.column : node.column + 2]
        rows = cells[:, start:stop, 0].sum(axis=0)
        larger = node.left + int(2 * (rows @ node.goes_right) > rows.sum())
        self._nodes[larger].rest_of = cells.copy()  # a view would keep the whole level

    def _count(self, first: int, n_columns: int) -> Iterator[NodeSums]:
        """Yield the sums of each node that now exists, from the first."""
        size = node_bytes(self._coding, n_columns)
        if size > _MAX_NODE_BYTES:
            raise ValueError(
                f"The sums of one node would take {size / 1e9:.1f} GB. Drop columns "
                "that have very many categories, lower max_bins, or merge classes."
            )
        splits, stop = self._splits(), len(self._nodes)
        step = 2 * max(MAX_PASS_BYTES // (2 * size), 1)  # siblings stay together
        for start in range(first, stop, step):
            nodes = self._nodes[start : min(start + step, stop)]
            counted = [i for i, node in enumerate(nodes) if node.rest_of is None]
            slots = np.full(stop, -1)
            slots[np.add(start, counted)] = range(len(counted))
            centres = np.array([nodes[i].centre for i in counted])
            spreads = np.array([nodes[i].spread for i in counted])
            plan = Plan(self._coding, n_columns, splits, slots, centres, spreads)
            title = f"Depth {self._depth}, {len(nodes):,} node{'s' * (len(nodes) > 1)}"
            sums = self._ranked.reduce(count, plan, Sums.join, title)
            for i, node in enumerate(nodes):
                if node.rest_of is None:
                    yield sums.of_node(plan, slots[start + i])
                    continue
                sibling = sums.of_node(plan, slots[start + (i ^ 1)])
                parent, node.rest_of = node.rest_of[:, : sibling.cells.shape[1]], None
                yield sibling._replace(cells=parent - sibling.cells)

    def _splits(self) -> Splits:
        nodes, stay = self._nodes, np.zeros(self._coding.scales[0].n_ranks, np.uint8)
        sides = [node.goes_right for node in nodes if node.goes_right is not None]
        sizes = np.array(
            [0 if n.goes_right is None else len(n.goes_right) for n in nodes]
        )
        return Splits(
            np.array([node.column for node in nodes]),
            np.array([node.left or i for i, node in enumerate(nodes)]),
            np.where(sizes, len(stay) + sizes.cumsum() - sizes, 0),
            np.concatenate([stay, *sides]),
            self._depth,
        )

    def _place(self, pieces: list[Piece]) -> None:
        """Give each node the position of its first row, were rows sorted by leaf."""
        for node, piece in zip(self._nodes, pieces, strict=True):
            if node.left:
                left, right = pieces[node.left].nodes, pieces[node.left + 1].nodes
                left["start"] = piece.nodes["start"]
                right["start"] = left["start"] + left["n_node_samples"]
