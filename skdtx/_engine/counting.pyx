"""The passes over one partition of a table that does not fit in memory."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t

from skdtx._engine.common cimport Byte, Index, Row, add_pair, prefetch
from skdtx._engine.threads cimport Clock, spend

cdef double FAR = 2.0  # standard deviations, at about which the test clips a target

cdef enum:
    BLOCK = 256  # rows that take a step together, so that no load waits for the last
    TOGETHER = 8  # the same in a bisection, whose steps stay in registers
    AHEAD = 16  # rows


def count_below(const double[:] cells, edges, int32_t missing):
    """Return how many of some increasing edges lie below each cell."""
    filled = np.full(1 << len(edges).bit_length(), np.inf)
    filled[: len(edges)] = edges
    result = np.zeros(cells.shape[0], np.int32)
    cdef const double[::1] padded = filled
    cdef int32_t[::1] ranks = result
    cdef double[<int> TOGETHER] own
    cdef Index[<int> TOGETHER] below
    cdef Index n = cells.shape[0], step
    with nogil:
        for block in range((n + TOGETHER - 1) // TOGETHER):
            for i in range(TOGETHER):
                own[i], below[i] = cells[min(block * TOGETHER + i, n - 1)], 0
            step = padded.shape[0] // 2
            while step:
                for i in range(TOGETHER):
                    below[i] += step * (padded[below[i] + step - 1] < own[i])
                step //= 2
            for i in range(TOGETHER):
                rank = <int32_t> below[i] if own[i] == own[i] else missing
                ranks[min(block * TOGETHER + i, n - 1)] = rank
    return result


@cython.final
cdef class PartitionCounter:
    """Adds up the ranked rows of a partition, by node, label and rank.

    A *slot* is a node that is counted, and a *group* is one label in one slot. The
    label of a numeric target is its stretch: it is parted at the mean and at ``FAR``.
    """

    cdef Clock clock
    cdef const Byte[:, ::1] narrow  # by row, the ranks of the columns that have few
    cdef const int32_t[:, ::1] wide
    cdef const double[::1] y
    cdef const double[::1] centres  # by slot; None for classes
    cdef const double[::1] spreads
    cdef Index n_labels
    cdef readonly Row[::1] groups  # by row; -1 for a row that is not counted
    cdef readonly Row[::1] order  # the rows by group, so that its sums stay in the cache
    cdef readonly Index[::1] ends  # in `order`: of the rows not counted, then of each group
    cdef readonly double[:, ::1] ranges  # by slot, of a numeric target

    def __init__(self, narrow, wide, y, Index n_slots, Index n_labels, centres=None, spreads=None):
        self.clock, self.narrow, self.wide = Clock(), narrow, wide
        self.y, self.centres, self.spreads = np.ascontiguousarray(y, np.float64), centres, spreads
        self.groups, self.order = np.zeros((2, len(y)), np.int32)
        self.n_labels, self.ends = n_labels, np.zeros(n_slots * n_labels + 1, np.intp)
        self.ranges = np.tile([np.inf, -np.inf], (n_slots, 1))

    def group(
        self,
        const Index[::1] slots,
        const Index[::1] place,
        const Index[::1] left,
        const Index[::1] first_side,
        const Byte[::1] goes_right,
        Index depth,
    ):
        """Send the rows down the tree so far, and put them in order of group.

        By node, ``place`` is its column's in ``narrow`` or, as its complement, in
        ``wide``. The right child follows the ``left``, and a leaf is its own. A node's
        stretch of ``goes_right``, by rank, starts at ``first_side``.
        """
        cdef Index n_rows = self.y.shape[0], total = 0, rank
        with nogil:
            for block in range(n_rows // BLOCK + 1):
                first, stop = block * BLOCK, min((block + 1) * BLOCK, n_rows)
                for _ in range(depth):
                    for row in range(first, stop):
                        node = self.groups[row]
                        j = place[node]
                        rank = self.narrow[row, j] if j >= 0 else self.wide[row, ~j]
                        self.groups[row] = <Row> (left[node] + goes_right[first_side[node] + rank])
                for row in range(first, stop):
                    slot = slots[self.groups[row]]
                    group = slot * self.n_labels + self._label(row, slot) if slot >= 0 else -1
                    self.groups[row] = <Row> group
                    self.ends[self.groups[row] + 1] += 1
                spend(self.clock, BLOCK * (depth + 1))
            for group in range(self.ends.shape[0]):
                self.ends[group], total = total, total + self.ends[group]
            for row in range(n_rows):
                self.order[self.ends[self.groups[row] + 1]] = <Row> row
                self.ends[self.groups[row] + 1] += 1

    cdef Index _label(self, Index row, Index slot) noexcept nogil:
        y = self.y[row]
        if self.centres is None:
            return <Index> y
        self.ranges[slot, 0] = min(self.ranges[slot, 0], y)
        self.ranges[slot, 1] = max(self.ranges[slot, 1], y)
        score = (y - self.centres[slot]) / self.spreads[slot]
        return <Index> (score > -FAR) + <Index> (score > 0.0) + <Index> (score > FAR)

    cdef Index _row(self, Index i) noexcept nogil:
        """Return a row of `order`, and ask for a later one in advance."""
        later = self.order[min(i + AHEAD, self.y.shape[0] - 1)]
        if self.narrow.shape[1]:
            prefetch(&self.narrow[later, 0])
            prefetch(&self.narrow[later, self.narrow.shape[1] - 1])
        if self.centres is not None:
            prefetch(&self.y[later])
        return self.order[i]

    def count(
        self, const Index[::1] narrow_ranks, const Index[::1] wide_ranks, int32_t[:, ::1] cells
    ):
        """Count the rows into cells by group and rank, given each column's first rank."""
        with nogil:
            for group in range(cells.shape[0]):
                own = &cells[group, 0]
                for i in range(self.ends[group], self.ends[group + 1]):
                    row = self._row(i)
                    for j in range(narrow_ranks.shape[0]):
                        own[narrow_ranks[j] + self.narrow[row, j]] += 1
                    for j in range(wide_ranks.shape[0]):
                        own[wide_ranks[j] + self.wide[row, j]] += 1
                    spend(self.clock, narrow_ranks.shape[0] + wide_ranks.shape[0])

    def add_up(
        self,
        const Index[::1] narrow_ranks,
        const Index[::1] wide_ranks,
        double[:, :, ::1] cells,
        const double[::1] weight,
        const double[::1] repeats,
    ):
        """Add up statistics instead, four at a time. Weights and repeats may be None.

        With weights they are 1, the weight, the repeats and the squared weight of the
        observations; and without, just 1. A numeric target adds three weighted powers
        and, with weights, the square by the squared weight. Classes that have room for
        more add the weight's third to sixth powers.
        """
        cdef double[8] amounts
        cdef Index width = cells.shape[2], n_before = 1 if weight is None else 4
        cdef double own = 1, noise = 1
        amounts[0] = 1.0
        with nogil:
            for group in range(cells.shape[0]):
                slot = group // self.n_labels
                for i in range(self.ends[group], self.ends[group + 1]):
                    row = self._row(i)
                    if weight is not None:
                        own, amounts[2] = weight[row], 1.0 if repeats is None else repeats[row]
                        noise = own * (own / amounts[2])
                        amounts[1], amounts[3] = own, noise
                    if self.centres is None:
                        for s in range(4, width):
                            amounts[s] = amounts[s - 1] * own
                    else:
                        score = (self.y[row] - self.centres[slot]) / self.spreads[slot]
                        amounts[n_before], amounts[n_before + 1] = own * score, own * score * score
                        amounts[n_before + 2] = own * score * (score * score)
                        amounts[7] = noise * (score * score)
                    for s in range(0, width, 4):
                        a, b, c, d = amounts[s], amounts[s + 1], amounts[s + 2], amounts[s + 3]
                        block = &cells[group, 0, s]
                        for j in range(narrow_ranks.shape[0]):
                            cell = block + (narrow_ranks[j] + self.narrow[row, j]) * width
                            add_pair(cell, a, b)
                            add_pair(cell + 2, c, d)
                        for j in range(wide_ranks.shape[0]):
                            cell = block + (wide_ranks[j] + self.wide[row, j]) * width
                            add_pair(cell, a, b)
                            add_pair(cell + 2, c, d)
                    spend(self.clock, width * (narrow_ranks.shape[0] + wide_ranks.shape[0]))
