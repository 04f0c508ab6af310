"""Grow a tree level by level, a pass for each; or add up each column by itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from skdtx._data.sample import Sample
from skdtx._engine import GrowthRules, PointGrower
from skdtx._fit.dask.counting import (
    MAX_LISTED_ROWS,
    NodeSums,
    Plan,
    Splits,
    Sums,
    count,
)
from skdtx._fit.dask.partitions import Partitions
from skdtx._fit.dask.points import Points, points_of
from skdtx._fit.dask.ranked import Coding, Ranked, Scale, rank_partitions
from skdtx._fit.dask.sketches import mean_and_spread
from skdtx._fit.dask.survey import Survey
from skdtx._target import Target
from skdtx._target.sums import Summing
from skdtx._tree.tree import Tree

MAX_PASS_BYTES = 100_000_000  # of sums; a level that has more takes several passes
_MAX_NODE_BYTES = 1_000_000_000
_POINTS_A_CELL = 4


@dataclass
class _Node:
    """A node, numbered level by level."""

    n_rows: int
    centre: float  # of a numeric target
    spread: float
    rest_of: np.ndarray | None = None  # its parent's sums, if it is not to be counted
    column: int = 0
    left: int = 0  # if it is split
    goes_right: np.ndarray | None = None


class Levels:
    """The nodes of a tree that grows from ranked partitions."""

    def __init__(self, ranked: Partitions, coding: Coding, survey: Survey) -> None:
        self._ranked, self._coding, self._depth = ranked, coding, 0
        self._nodes = [_Node(survey.n_rows, *mean_and_spread(*survey.numbers[:2]))]
        (self._root,) = self._count(0, len(coding.scales))

    def root(self, factors: Any = 1.0) -> Points:
        """Return the points of all rows."""
        return points_of(self._root, self._coding, factors)

    def grow(
        self, target: Target, rules: GrowthRules, factors: Any, seed: int | None
    ) -> Tree:
        """Return the tree. ``factors`` are the weights of the classes."""
        coding, nodes, n_grown = self._coding, self._nodes, 0
        grower = self._new_grower(rules, self.root(factors), seed)
        level, spreads = iter([self._root]), []
        uneven = coding.uneven_weights or np.ptp(factors) > 0
        while n_grown < len(nodes):
            room = MAX_PASS_BYTES if coding.only_counts else 0
            for sums in level:
                node, n_grown = nodes[n_grown], n_grown + 1
                points = points_of(sums, coding, factors)
                self._grow_node(node, points, grower)
                if uneven:
                    spreads.append(target.spread_of(points.of_column(0)[1]))
                if node.left and isinstance(sums, NodeSums):
                    larger = self._size_children(node, sums.cells)
                    if (room := room - sums.cells.nbytes) >= 0:
                        # A copy, since a view would keep the sums of the whole level.
                        larger.rest_of = sums.cells.copy()
            self._depth += 1
            # Any one column describes a node that will not be searched.
            n_columns = 1 if self._depth == rules.max_depth else len(coding.scales)
            level = self._count(n_grown, n_columns)
        if not uneven:
            return grower.tree()
        spreads = [spreads[i] for i in self._depth_first()]
        return target.with_spreads(grower.tree(), spreads)

    def _depth_first(self) -> Iterator[int]:
        """Yield the nodes in the order of a ``Tree``."""
        waiting = [0]
        while waiting:
            yield (i := waiting.pop())
            if left := self._nodes[i].left:
                waiting += left + 1, left

    def _new_grower(
        self, rules: GrowthRules, root: Points, seed: int | None
    ) -> PointGrower:
        coding = self._coding
        bins = [(s.values, s._replace(lowest=s.highest).values) for s in coding.scales]
        n_cells = coding.node_shape(0)[0] * max(s.n_ranks for s in coding.scales)
        n_points = max(_POINTS_A_CELL * n_cells, MAX_LISTED_ROWS) + 1
        uneven = coding.summing.uneven_exposure
        sample = root.of_column(0)[1].but(uneven_exposure=uneven)
        return PointGrower(coding.schema, bins, n_points, rules, sample, seed)

    def _grow_node(self, node: _Node, points: Points, grower: PointGrower) -> None:
        if (split := grower.grow_next(*points)) is None:
            return
        node.column, left, right = split
        node.left = len(self._nodes)
        node.goes_right = np.zeros(self._coding.scales[node.column].n_ranks, np.uint8)
        node.goes_right[points.ranks[right]] = 1
        for own in left, right:
            y, weight = points.sample.y[own], points.sample.weight[own]
            self._nodes.append(_Node(len(y), *mean_and_spread(y, weight)))

    def _size_children(self, node: _Node, cells: np.ndarray) -> _Node:
        """Note the rows of each child of a summed node, and return the larger one."""
        start, stop = self._coding.first_ranks[node.column : node.column + 2]
        rows = cells[:, start:stop, 0].sum(axis=0)
        left, right = self._nodes[node.left : node.left + 2]
        right.n_rows = int(rows @ node.goes_right)
        left.n_rows = node.n_rows - right.n_rows
        return right if right.n_rows > left.n_rows else left

    def _count(self, first: int, n_columns: int) -> Iterator[NodeSums | Ranked]:
        """Yield the sums of each node that now exists, from the first."""
        size = self._coding.node_bytes(n_columns)
        if size > _MAX_NODE_BYTES:
            raise ValueError(
                f"The sums of one node would take {size / 1e9:.1f} GB. Drop columns "
                "that have very many categories, lower max_bins, or merge classes."
            )
        splits, batch, total = self._splits(), list[int](), 0
        for i in range(first, len(splits.left)):
            if len(batch) % 2 == 0 and total >= MAX_PASS_BYTES:  # siblings stay paired
                yield from self._pass(batch, splits, n_columns)
                batch, total = [], 0
            batch.append(i)
            listed, n_rows = self._is_listed(i, n_columns), self._nodes[i].n_rows
            total += self._coding.listed_bytes(n_rows) if listed else size
        if batch:
            yield from self._pass(batch, splits, n_columns)

    def _is_listed(self, i: int, n_columns: int) -> bool:
        coding, small = self._coding, self._nodes[i].n_rows <= MAX_LISTED_ROWS
        return small and coding.summing.approximate and n_columns == len(coding.scales)

    def _pass(
        self, batch: list[int], splits: Splits, n_columns: int
    ) -> Iterator[NodeSums | Ranked]:
        """Yield the sums of some nodes of one level, from one pass."""
        nodes, slots = self._nodes, np.full(len(splits.left), -1)
        wanted = [i for i in batch if nodes[i].rest_of is None]
        listed = [i for i in wanted if self._is_listed(i, n_columns)]
        summed = [i for i in wanted if not self._is_listed(i, n_columns)]
        slots[summed + listed] = range(len(wanted))
        centres = np.array([nodes[i].centre for i in summed + listed])
        spreads = np.array([nodes[i].spread for i in summed + listed])
        plan = Plan(
            self._coding, n_columns, splits, slots, len(summed), centres, spreads
        )
        title = f"Depth {self._depth}, {len(batch):,} node{'s' * (len(batch) > 1)}"
        sums = self._ranked.reduce(count, plan, Sums.join, title)
        for place, i in enumerate(batch):
            if (parent := nodes[i].rest_of) is None:
                yield sums.of_node(plan, slots[i])
                continue
            nodes[i].rest_of, sibling = None, sums.cells[slots[batch[place ^ 1]]]
            yield NodeSums(parent[:, : sibling.shape[1]] - sibling, 0.0, 1.0, 0.0, 0.0)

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


def summed_columns(
    partitions: Partitions,
    survey: Survey,
    summing: Summing,
    wanted: dict[int, tuple[np.ndarray, np.ndarray]],
) -> dict[int, tuple[np.ndarray, Sample]]:
    """Return the values and sample of some columns, by position, from one pass.

    A cell counts as the nearest value of its column's sketch. For each column,
    ``wanted`` has the thresholds that it must not cross, and values that stay apart.
    """
    if not wanted:
        return {}
    scales = [_scale(survey, j, *kept) for j, kept in wanted.items()]
    coding = Coding.of(survey, scales, summing)
    ranked = rank_partitions(partitions, coding, survey)
    points = Levels(ranked, coding, survey).root()
    found = zip(scales, map(points.of_column, range(len(scales))), strict=True)
    return {s.position: (s.values[ranks], sample) for s, (ranks, sample) in found}


def _scale(survey: Survey, j: int, thresholds: np.ndarray, apart: np.ndarray) -> Scale:
    scale = Scale.of(j, survey.schema[j], survey.sized_sketches[j], None)
    if survey.schema[j].kind == "nominal":
        return scale
    with np.errstate(over="ignore"):  # the column may be of single precision
        apart = np.union1d(apart, apart.astype(np.float32))
    beside = np.append(thresholds, np.nextafter(thresholds, np.inf))
    values = np.setdiff1d(np.append(scale.lowest, beside), apart)
    return scale._replace(lowest=values, highest=values, apart=apart)
