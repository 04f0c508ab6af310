"""A pass over the ranks: send each row to its node, and add it to that node's sums.

Sums have the shape (nodes, labels, ranks of all columns, statistics). The target says
what a label is.

Sums only approximate the test of a numeric target, and a small node's rows take less
room than its sums. So the rows of such a node are *listed* instead.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skdtx._engine import PartitionCounter
from skdtx._fit.dask.ranked import Coding, Ranked

MAX_LISTED_ROWS = 8192  # of a node; it bounds the client's work on each


class Splits(NamedTuple):
    """The tree so far. A node that is not split is its own left child."""

    column: np.ndarray
    left: np.ndarray  # the right child is the next node
    first_side: np.ndarray  # where its stretch of `goes_right` starts
    goes_right: np.ndarray  # by rank
    depth: int


class Plan(NamedTuple):
    """What one pass counts: some nodes, and the first so many columns."""

    coding: Coding
    n_columns: int
    splits: Splits
    slots: np.ndarray  # by node: its place among those that are counted, or -1
    n_summed: int  # the nodes in later slots are listed
    centres: np.ndarray  # by slot
    spreads: np.ndarray


class NodeSums(NamedTuple):
    """The sums of one node, with what is needed to read those of a numeric target."""

    cells: np.ndarray
    centre: float
    spread: float
    lowest: float
    highest: float


@dataclass(frozen=True)
class Sums:
    """What a pass has found in some partitions."""

    cells: np.ndarray
    lowest: np.ndarray  # by slot, of a numeric target; sums cannot show it is constant
    highest: np.ndarray
    listed: Ranked  # in order of slot
    listed_slots: np.ndarray

    def __sizeof__(self) -> int:
        return self.cells.nbytes + self.listed.__sizeof__() + self.listed_slots.nbytes

    def join(self, *others: "Sums") -> "Sums":
        """Add up the sums of several partitions."""
        every, cells = (self, *others), self.cells
        for other in others:
            out = None if cells is self.cells else cells  # Dask may need `self` again
            cells = np.add(cells, other.cells, out=out)
        slots = np.concatenate([sums.listed_slots for sums in every])
        order = slots.argsort(kind="stable")
        return Sums(
            cells,
            np.min([sums.lowest for sums in every], axis=0),
            np.max([sums.highest for sums in every], axis=0),
            Ranked.join([sums.listed for sums in every]).take(order),
            slots[order],
        )

    def of_node(self, plan: Plan, slot: int) -> NodeSums | Ranked:
        """Return the sums of one of the nodes, or its rows if they are listed."""
        if slot >= plan.n_summed:
            ends = self.listed_slots.searchsorted(np.array([slot, slot + 1], np.int32))
            return self.listed.take(np.arange(*ends))
        parts = self.cells, plan.centres, plan.spreads, self.lowest, self.highest
        return NodeSums(*(part[slot] for part in parts))


def count(part: Ranked, plan: Plan) -> Sums:
    """Add up one partition."""
    coding, splits = plan.coding, plan.splits
    n_labels, n_ranks, width = shape = coding.node_shape(plan.n_columns)
    scale = coding.summing.scale(plan.centres, plan.spreads)
    counter = PartitionCounter(
        part.narrow, part.wide, part.y, len(plan.centres), n_labels, *scale
    )
    counter.group(plan.slots, coding.starts[splits.column], *splits[1:])
    narrow = coding.starts[: plan.n_columns] >= 0
    firsts = coding.first_ranks[: plan.n_columns]
    if coding.only_counts:
        cells = np.zeros((plan.n_summed, *shape), np.int32)
        counter.count(firsts[narrow], firsts[~narrow], cells.reshape(-1, n_ranks))
    else:
        weight = part.weight
        if weight is not None:
            exposure = 1.0 if part.exposure is None else part.exposure
            weight = weight * exposure / coding.weight_unit
        repeats = part.weight if coding.counted else None

        def add_up(width: int, weight: np.ndarray | None) -> np.ndarray:
            sums = np.zeros((plan.n_summed * n_labels, n_ranks, width))
            counter.add_up(firsts[narrow], firsts[~narrow], sums, weight, repeats)
            return sums.reshape(plan.n_summed, n_labels, n_ranks, width)

        cells = add_up(width - coding.summing.uneven_exposure, weight)
        if coding.summing.uneven_exposure:  # the fourth powers are added up as weights
            slots = np.asarray(counter.groups).clip(0) // n_labels
            terms = weight * (part.y - plan.centres[slots]) / plan.spreads[slots]
            fourths = terms**4 / (1.0 if repeats is None else repeats**3)
            cells = np.concatenate([cells, add_up(4, fourths)[..., 1:2]], axis=-1)
    listed = np.asarray(counter.order)[counter.ends[plan.n_summed * n_labels] :]
    slots = np.asarray(counter.groups)[listed] // n_labels
    lowest, highest = np.transpose(counter.ranges)
    return Sums(cells, lowest, highest, part.take(listed), slots)
