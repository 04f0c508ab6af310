"""A pass over the ranks: send each row to its node, and add it to that node's sums.

Sums have the shape (nodes, labels, ranks of all columns, statistics). A label is a
class or, for a numeric target, a stretch of its *score*: its distance from the node's
mean, in standard deviations. Those two need only be roughly right.

Sums only approximate the test of a numeric target, and a small node's rows take less
room than its sums. So the rows of such a node are *listed* instead.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skdtx._distributed.ranked import Coding, Ranked
from skdtx._engine.compiling import entry, inlined
from skdtx._engine.intrinsics import add_pair, prefetch
from skdtx._engine.structs import Bytes, Floats, Int32s, Ints, Struct, int64

# The test takes a target's distances from its mean, and clips them at about 2.
_FAR = 2.0
_N_STRETCHES = 4  # parted at -_FAR, 0 and _FAR
MAX_LISTED_ROWS = 8192  # of a node; it bounds the client's work on each


def statistics_of(coding: Coding) -> list[str]:
    """Name what is added up. ``noise`` is the sum of observations' squared weights."""
    names = ["rows", "weight", "repeats", "noise"] if coding.weighted else ["rows"]
    if coding.classes is None:  # weighted powers of the score
        names += ["first", "second", "third"] + ["noise_second"] * coding.weighted
    return names


def node_shape(coding: Coding, n_columns: int) -> tuple[int, int, int]:
    """Return the shape of one node's sums of the first so many columns."""
    n_labels = _N_STRETCHES if coding.classes is None else len(coding.classes)
    return n_labels, int(coding.first_ranks[n_columns]), len(statistics_of(coding))


def only_counts(coding: Coding) -> bool:
    """Say whether sums are whole numbers, which can be subtracted without error."""
    return len(statistics_of(coding)) == 1


def node_bytes(coding: Coding, n_columns: int) -> int:
    """Return the size of one node's sums of the first so many columns."""
    return (4 if only_counts(coding) else 8) * math.prod(node_shape(coding, n_columns))


def listed_bytes(coding: Coding, n_rows: int) -> int:
    """Return the most that the listed rows of one node take."""
    return n_rows * (4 * len(coding.scales) + 28)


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


class _Pass(Struct):
    """A partition and a plan, for the kernels. A group is one label in one slot."""

    n_rows: int
    narrow: Bytes
    n_narrow: int
    wide: Int32s
    n_wide: int
    starts: Ints  # see `Coding.starts`
    first_ranks: Ints  # of the counted columns that are narrow, and then of the wide
    n_counted_narrow: int
    n_counted: int
    n_ranks: int
    n_labels: int
    slots: Ints
    groups: Int32s  # by row; -1 for a row that is not counted
    ends: Ints  # by group, of its stretch of `order`
    n_groups: int
    order: Int32s
    numeric: int
    y: Floats
    centres: Floats
    spreads: Floats
    lowest: Floats
    highest: Floats
    weighted: int
    counted: int
    weight: Floats
    exposed: int
    exposure: Floats
    weight_unit: float
    amounts: Floats  # of one row


def count(part: Ranked, plan: Plan) -> Sums:
    """Add up one partition."""
    coding, n_slots, n_rows = plan.coding, len(plan.centres), len(part.y)
    n_labels, n_ranks, width = shape = node_shape(coding, plan.n_columns)
    narrow = coding.starts[: plan.n_columns] >= 0
    lowest, highest = np.full(n_slots, np.inf), np.full(n_slots, -np.inf)
    groups, order = np.zeros(n_rows, np.int32), np.empty(n_rows, np.int32)
    ends = np.zeros(n_slots * n_labels + 1, np.int64)
    work = _Pass(
        n_rows=n_rows,
        narrow=part.narrow,
        n_narrow=part.narrow.shape[1],
        wide=part.wide,
        n_wide=part.wide.shape[1],
        starts=coding.starts,
        first_ranks=coding.first_ranks[(~narrow).argsort(kind="stable")],
        n_counted_narrow=narrow.sum(),
        n_counted=plan.n_columns,
        n_ranks=n_ranks,
        n_labels=n_labels,
        slots=plan.slots,
        groups=groups,
        ends=ends,
        n_groups=n_slots * n_labels,
        order=order,
        numeric=coding.classes is None,
        y=part.y.astype(np.float64, copy=False),
        centres=plan.centres,
        spreads=plan.spreads,
        lowest=lowest,
        highest=highest,
        weighted=coding.weighted,
        counted=coding.counted,
        weight=np.empty(0) if part.weight is None else part.weight,
        exposed=coding.exposed,
        exposure=np.empty(0) if part.exposure is None else part.exposure,
        weight_unit=coding.weight_unit,
        amounts=np.empty(width),
    )
    _group(work, *plan.splits)
    work.n_groups = plan.n_summed * n_labels
    counted = only_counts(coding)
    cells = np.zeros((plan.n_summed, *shape), np.int32 if counted else np.float64)
    if counted:
        _count(work, cells)
    else:
        _add(work, width, cells)
    listed = order[ends[plan.n_summed * n_labels] :]
    return Sums(cells, lowest, highest, part.take(listed), groups[listed] // n_labels)


@entry
def _group(
    work: _Pass,
    column: Ints,
    left: Ints,
    first_side: Ints,
    goes_right: Bytes,
    depth: int,
) -> None:
    """Put the counted rows in order of group, so that its sums stay in the cache."""
    groups, ends, narrow, wide = work.groups, work.ends, work.narrow, work.wide
    starts, n_narrow, n_wide = work.starts, work.n_narrow, work.n_wide
    for first in range(0, work.n_rows, 1024):
        stop = min(first + 1024, work.n_rows)
        for _ in range(depth):  # many rows a level, so that no step waits for the last
            for row in range(first, stop):
                node = groups[row]
                start = starts[column[node]]
                if start >= 0:
                    rank = int64(narrow[row * n_narrow + start])
                else:
                    rank = int64(wide[row * n_wide + ~start])
                groups[row] = left[node] + goes_right[first_side[node] + rank]
        for row in range(first, stop):
            slot = work.slots[groups[row]]
            group = max(slot * work.n_labels + _label(work, row, slot), -1)
            groups[row] = group
            ends[group + 1] += 1
    total = 0
    for group in range(work.n_groups + 1):
        ends[group], total = total, total + ends[group]
    for row in range(work.n_rows):  # those that are not counted come first
        place = groups[row] + 1
        work.order[ends[place]] = row
        ends[place] += 1


@inlined
def _label(work: _Pass, row: int, slot: int) -> int:
    """Return a row's class or the stretch of its score, and note the target's range."""
    y = work.y[row]
    if not work.numeric:
        return int64(y)
    if slot < 0:
        return 0
    work.lowest[slot] = min(work.lowest[slot], y)
    work.highest[slot] = max(work.highest[slot], y)
    score = (y - work.centres[slot]) / work.spreads[slot]
    return int64(score > -_FAR) + int64(score > 0.0) + int64(score > _FAR)


@entry
def _count(work: _Pass, cells: Int32s) -> None:
    """Count each row in one cell of each column."""
    first_ranks, n_narrow, n = work.first_ranks, work.n_counted_narrow, work.n_counted
    for group in range(work.n_groups):
        own = cells[group * work.n_ranks :]
        for i in range(work.ends[group], work.ends[group + 1]):
            _, narrow, wide = _row(work, i)
            for j in range(n_narrow):
                own[first_ranks[j] + int64(narrow[j])] += 1
            for j in range(n_narrow, n):
                own[first_ranks[j] + wide[j - n_narrow]] += 1


@entry
def _add(work: _Pass, width: int, cells: Floats) -> None:
    """Add each row's statistics, four at a time, to one cell of each column."""
    first_ranks, n_narrow, n = work.first_ranks, work.n_counted_narrow, work.n_counted
    amounts = work.amounts
    for group in range(work.n_groups):
        slot = group // work.n_labels
        for i in range(work.ends[group], work.ends[group + 1]):
            row, narrow, wide = _row(work, i)
            _write_amounts(work, row, slot)
            for s in range(0, width, 4):
                own = cells[group * work.n_ranks * width + s :]
                a, b, c, d = amounts[s], amounts[s + 1], amounts[s + 2], amounts[s + 3]
                for j in range(n_narrow):
                    cell = (first_ranks[j] + int64(narrow[j])) * width
                    add_pair(own, cell, a, b)
                    add_pair(own, cell + 2, c, d)
                for j in range(n_narrow, n):
                    cell = (first_ranks[j] + wide[j - n_narrow]) * width
                    add_pair(own, cell, a, b)
                    add_pair(own, cell + 2, c, d)


@inlined
def _row(work: _Pass, i: int) -> tuple[int, Bytes, Int32s]:
    """Return a row of ``order`` with its ranks, and ask for a later one in advance."""
    later = int64(work.order[min(i + 16, work.n_rows - 1)])
    prefetch(work.narrow, later * work.n_narrow)
    prefetch(work.narrow, (later + 1) * work.n_narrow - 1)
    prefetch(work.y, later * work.numeric)
    prefetch(work.weight, later * work.weighted)
    prefetch(work.exposure, later * work.exposed)
    row = int64(work.order[i])
    return row, work.narrow[row * work.n_narrow :], work.wide[row * work.n_wide :]


@inlined
def _write_amounts(work: _Pass, row: int, slot: int) -> None:
    """Write what a row adds to each statistic, in the order of ``statistics_of``."""
    amounts, n, scaled, noise = work.amounts, 1, 1.0, 1.0
    amounts[0] = 1.0
    if work.weighted:
        exposure = work.exposure[row] if work.exposed else 1.0
        scaled = work.weight[row] * exposure / work.weight_unit
        repeats = work.weight[row] if work.counted else 1.0
        noise = scaled * (scaled / repeats)
        amounts[1], amounts[2], amounts[3], n = scaled, repeats, noise, 4
    if work.numeric:
        score = (work.y[row] - work.centres[slot]) / work.spreads[slot]
        first, square = scaled * score, score * score
        amounts[n], amounts[n + 1] = first, first * score
        amounts[n + 2] = first * square
        if work.weighted:
            amounts[n + 3] = noise * square
