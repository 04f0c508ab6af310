"""A pass over the ranks: send each row to its node, and add it to that node's sums.

Sums have the shape (nodes, labels, ranks of all columns, statistics). A label is a
class or, for a numeric target, a stretch of its *score*: its distance from the node's
mean, in standard deviations. Those two need only be roughly right.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skdtx._distributed.ranked import Coding, Ranked
from skdtx._engine.compiling import entry, inlined
from skdtx._engine.intrinsics import add_pair
from skdtx._engine.structs import Bytes, Floats, Int32s, Ints, Struct, int64

# The test takes a target's distances from its mean, and clips them at about 2.
_STRETCHES = -2.0, 0.0, 2.0


def statistics_of(coding: Coding) -> list[str]:
    """Name what is added up. ``noise`` is the sum of observations' squared weights."""
    names = ["rows", "weight", "repeats", "noise"] if coding.weighted else ["rows"]
    if coding.classes is None:  # weighted powers of the score
        names += ["first", "second", "third"] + ["noise_second"] * coding.weighted
    return names


def node_shape(coding: Coding, n_columns: int) -> tuple[int, int, int]:
    """Return the shape of one node's sums of the first so many columns."""
    n_labels = len(_STRETCHES) + 1 if coding.classes is None else len(coding.classes)
    return n_labels, int(coding.first_ranks[n_columns]), len(statistics_of(coding))


class Splits(NamedTuple):
    """The tree so far. A node that is not split is its own left child."""

    column: np.ndarray
    left: np.ndarray  # the right child is the next node
    first_side: np.ndarray  # where its stretch of `goes_right` starts
    goes_right: np.ndarray  # by rank
    depth: int


class Plan(NamedTuple):
    """What one pass counts: consecutive nodes, and the first so many columns."""

    coding: Coding
    n_columns: int
    splits: Splits
    first_node: int
    centres: np.ndarray  # by counted node
    spreads: np.ndarray


@dataclass(frozen=True)
class Sums:
    """What a pass has found in some partitions."""

    cells: np.ndarray
    lowest: np.ndarray  # by node, of a numeric target; sums cannot show it is constant
    highest: np.ndarray

    def __sizeof__(self) -> int:
        return self.cells.nbytes

    def join(self, *others: "Sums") -> "Sums":
        """Add up the sums of several partitions."""
        cells, lowest, highest = self.cells.copy(), self.lowest, self.highest
        for other in others:
            cells += other.cells
            lowest = np.minimum(lowest, other.lowest)
            highest = np.maximum(highest, other.highest)
        return Sums(cells, lowest, highest)


class _Ranks(Struct):
    """A partition, for the kernels."""

    n_rows: int
    narrow: Bytes
    wide: Int32s
    starts: Ints  # see `Coding.starts`


def count(part: Ranked, plan: Plan) -> Sums:
    """Add up one partition."""
    coding, n_nodes, y = plan.coding, len(plan.centres), part.y
    ranks = _Ranks(n_rows=len(y), narrow=part.narrow, wide=part.wide)
    ranks.starts = coding.starts
    nodes = np.zeros(len(y), np.int32)
    _descend(ranks, *plan.splits, nodes)
    nodes -= plan.first_node
    rows = np.flatnonzero((nodes >= 0) & (nodes < n_nodes))
    nodes, y = nodes[rows], y[rows]

    lowest, highest = np.full(n_nodes, np.inf), np.full(n_nodes, -np.inf)
    labels, scores = y, None
    if coding.classes is None:
        np.minimum.at(lowest, nodes, y)
        np.maximum.at(highest, nodes, y)
        scores = (y - plan.centres[nodes]) / plan.spreads[nodes]
        labels = np.sum([scores > edge for edge in _STRETCHES], axis=0)
    weight = None if part.weight is None else part.weight[rows]
    amounts = _amounts(coding, weight, scores)

    n_labels, n_ranks, width = shape = node_shape(coding, plan.n_columns)
    cells = np.zeros((n_nodes, *shape))
    places = (nodes.astype(np.int64) * n_labels + labels.astype(np.int64)) * n_ranks
    for j in range(plan.n_columns):
        own = cells.ravel()[coding.first_ranks[j] * width :]
        _add(ranks, j, rows, len(rows), places, amounts, width, own)
    return Sums(cells, lowest, highest)


def _amounts(
    coding: Coding, weight: np.ndarray | None, scores: np.ndarray | None
) -> np.ndarray:
    """Return what each row adds to each statistic; nothing if they only count rows."""
    columns: list[Any] = [1.0]
    scaled: Any = 1.0
    if weight is not None:
        scaled, repeats = weight / coding.weight_unit, weight if coding.counted else 1.0
        columns += [scaled, repeats, noise := scaled * (scaled / repeats)]
    if scores is not None:
        first, squares = scaled * scores, scores * scores
        columns += [first, first * scores, first * squares]
        columns += [] if weight is None else [noise * squares]
    return np.column_stack(np.broadcast_arrays(*columns))


@inlined
def _rank(ranks: _Ranks, start: int, row: int) -> int:
    if start >= 0:
        return int64(ranks.narrow[start * ranks.n_rows + row])
    return int64(ranks.wide[~start * ranks.n_rows + row])


@entry
def _descend(
    ranks: _Ranks,
    column: Ints,
    left: Ints,
    first_side: Ints,
    goes_right: Bytes,
    depth: int,
    nodes: Int32s,
) -> None:
    """Move all rows down one level at a time, so that no step waits for the last."""
    for first in range(0, ranks.n_rows, 4096):
        for _ in range(depth):
            for row in range(first, min(first + 4096, ranks.n_rows)):
                node = nodes[row]
                rank = _rank(ranks, ranks.starts[column[node]], row)
                nodes[row] = left[node] + goes_right[first_side[node] + rank]


@entry
def _add(
    ranks: _Ranks,
    j: int,
    rows: Ints,
    n: int,
    places: Ints,
    amounts: Floats,
    width: int,
    cells: Floats,
) -> None:
    """Add rows to the cells of one column. Statistics are one, or come in pairs."""
    start = ranks.starts[j]
    if width == 1:
        for i in range(n):
            cells[places[i] + _rank(ranks, start, rows[i])] += 1.0
        return
    for i in range(n):
        cell = (places[i] + _rank(ranks, start, rows[i])) * width
        for s in range(0, width, 2):
            add_pair(
                cells, cell + s, amounts[i * width + s], amounts[i * width + s + 1]
            )
