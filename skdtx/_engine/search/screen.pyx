"""Bound what a column can gain, so that few of a node's columns need a search.

Squared error and Gini impurity are both sums of squares between the sides of a cut. One
pass gives the highest of those, with no keys, no sorting and no record of where it is.
For categories, no subset gains more than parting them all.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, M_SQRT2, ceil
from libc.stdint cimport uint64_t

from skdtx._engine cimport vectors
from skdtx._engine.common cimport add_pair, index_of, is_cut, rank_of
from skdtx._engine.limits cimport GINI, SQUARED_ERROR
from skdtx._engine.search.cut cimport MAX_ENUMERATED
from skdtx._engine.table cimport MAX_NARROW, NARROW, PRESORTED
from skdtx._engine.vectors cimport LANES

cdef enum:
    MAX_CLASSES = 32
    MAX_ROWS = 4096
    FEW_KEYS = 32  # with more, a sweep is quicker, as it seldom divides

cdef double WIDEST = 1e7  # a node's weight over a row's, for rounding to stay within a tie
cdef double CONSTANT = -INFINITY, UNKNOWN = INFINITY


def can_screen(Entries entries):
    """Say whether columns compete by a sum of squares, among cuts that only size limits."""
    limits = entries.limits
    return (
        limits.criterion in (GINI, SQUARED_ERROR)
        and not (limits.by_pchance or limits.n_scores or limits.charge_categories)
        and not (limits.max_cuts or limits.monotonic or limits.min_leaf_share)
        and (entries.plain or not limits.min_leaf)
        and limits.n_classes <= MAX_CLASSES
        and limits.max_features > 1
        and not entries.table.sparse
    )


@cython.final
cdef class Screen:
    """One thread's ceilings of the columns of a node."""

    def __init__(self, Entries entries):
        self.entries, self.table, limits = entries, entries.table, entries.limits
        # The winner is read twice, which in a large node only many columns repay.
        self.most_rows = min(8 * limits.max_features**2, MAX_ROWS, self.table.n_rows)
        self.amounts, self.pairs = np.empty(self.most_rows), np.zeros(2 * MAX_NARROW)
        self.chosen, self.counts = np.empty((2, self.most_rows), np.int32)
        self.places = np.empty(self.most_rows, np.uint8)
        if limits.n_classes > 2:
            self.classes = np.zeros(MAX_NARROW * (LANES + limits.n_classes), np.int32)
            self.shares, self.seen = np.zeros((2, LANES + limits.n_classes))

    cdef bint start(self, Node node) noexcept nogil:
        """Turn to a node, and say whether its columns are worth screening."""
        cdef Index first = node.at.start
        self.reached, self.width = -INFINITY, 0
        self.scan.total, self.scan.empty = node.weight, self.entries.weights.lightest / 2.0
        self.scan.least = max(ceil(node.limits.min_leaf) - 0.5, self.scan.empty)
        self.counted = node.histograms != NULL and not node.limits.n_classes
        if node.n_rows == 2 or node.weight > WIDEST * self.entries.weights.lightest:
            return False
        if self.counted:
            return True
        if node.n_rows > self.most_rows or (node.n_rows > FEW_KEYS and node.histograms != NULL):
            return False
        if node.n_groups > 2:
            return self.entries.weights.whole and self._start_classes(node)
        for g in range(node.n_groups if node.limits.n_classes else 0):
            # Gini impurity of two classes is twice the variance of a 0/1 target.
            deviation = (1.0 - node.groups[g].weight / node.weight) * (2 * g - 1) * M_SQRT2
            for i in range(node.groups[g].start, node.groups[g].stop):
                self.amounts[i - first] = deviation * self.entries.weight[i]
        for i in range(0 if node.limits.n_classes else node.n_rows):
            self.amounts[i] = node.centred[first + i]
        return True

    cdef bint _start_classes(self, Node node) noexcept nogil:
        self.width = (node.n_groups + LANES) // LANES * LANES
        for k in range(self.width):
            self.shares[k] = k == 0
        for g in range(node.n_groups):
            self.shares[1 + g] = node.groups[g].weight / node.weight
            for i in range(node.groups[g].start, node.groups[g].stop):
                self.counts[i - node.at.start] = <int32_t> self.entries.weight[i]
                self.places[i - node.at.start] = <Byte> (1 + g)
        return True

    cdef double ceiling(self, Node node, Index j) noexcept nogil:
        """Return the most that a column can gain; minus infinity if it is constant."""
        column = &self.table.columns[j]
        if column.storage == PRESORTED:
            return self._of_keys(node, column)
        if column.storage == NARROW and self.counted:
            return self._of_histogram(node, column)
        if column.storage == NARROW:
            return self._of_ranks(node, column)
        ranks, rows = &self.table.wide[column.start], &self.entries.row[node.at.start]
        for i in range(1, node.n_rows):
            if ranks[rows[i]] != ranks[rows[0]]:
                return UNKNOWN
        return CONSTANT

    cdef double _of_histogram(self, Node node, const Column* column) noexcept nogil:
        cdef double[2] nothing = [0.0, 0.0]
        cdef double gain = 0, empty = self.scan.empty, least = self.scan.least
        cdef Index first = 0, n = column.n_values
        cells, shift = node.histograms + 2 * column.first_rank, node.histogram_shift
        while cells[2 * first] <= empty:
            first += 1
        if cells[2 * first] > node.weight - empty:
            return CONSTANT
        if column.nominal and column.n_ranks > 2:
            for rank in range(first, column.n_ranks):
                weight = cells[2 * rank]
                gain += (cells[2 * rank + 1] - weight * shift) ** 2 / max(weight, empty)
            return gain
        gain = floor = self._floor(node)
        cells, n = cells + 2 * first, n - first
        vectors.best_threshold(cells, n, nothing, shift, node.weight, least, &gain)
        if column.n_values < column.n_ranks and cells[2 * n] > empty:
            vectors.best_threshold(cells, n, cells + 2 * n, shift, node.weight, least, &gain)
        if gain > floor + node.tolerance:
            self.reached = max(self.reached, gain)
        return gain

    cdef inline double _floor(self, Node node) noexcept nogil:
        """Return a gain up to which no ceiling need be exact."""
        return max(self.reached - 4.0 * node.tolerance, 0.0)

    cdef double _of_keys(self, Node node, const Column* column) noexcept nogil:
        """Sweep a few presorted keys, with no branch to guess wrong."""
        cdef Index first = node.at.start, n = node.n_rows
        cdef double left = 0, amount = 0, best = -1, total = node.weight
        keys = &self.entries.keys[column.start + first]
        if rank_of(keys[0]) == rank_of(keys[n - 1]):
            return CONSTANT
        if n > FEW_KEYS or self.width or self.counted:
            return UNKNOWN
        if column.nominal or node.limits.min_leaf or rank_of(keys[n - 1]) == column.n_values:
            return UNKNOWN
        for i in range(n - 1):
            left += self.entries.weight[index_of(keys[i])]
            amount += self.amounts[index_of(keys[i]) - first]
            best = max(best, is_cut(keys, i) * amount * amount / (left * (total - left)))
        self.reached = max(self.reached, total * best)
        return total * best

    cdef double _of_ranks(self, Node node, const Column* column) noexcept nogil:
        """Count the rows by rank, from the highest, and scan the cells that they fill."""
        scan, top = &self.scan, column.n_ranks - 1
        scan.apart, scan.n_words = column.nominal and top > 1, top // 64 + 1
        scan.filled[0] = scan.filled[1] = scan.filled[2] = scan.filled[3] = 0
        # The lowest rank would be moved last, to no purpose. If most rows have it, skip them.
        if column.commonest == 0 and not scan.apart:
            self._count(node, column, True)
        else:
            self._count(node, column, False)
        floor = self._floor(node)
        scan.gain, scan.sum, scan.n_sides = floor, 0.0, 0
        if self.width:
            vectors.scan_classes(scan, &self.classes[0], self.width, &self.shares[0], &self.seen[0])
        else:
            vectors.scan_pairs(scan, &self.pairs[0])
        if not scan.n_sides:
            return CONSTANT
        if not scan.apart and 1 < top == column.n_values and scan.filled[0] & 1:
            return UNKNOWN  # missing cells may go either way
        if scan.gain > floor and not (scan.apart and scan.n_sides > MAX_ENUMERATED):
            self.reached = max(self.reached, scan.gain)
        # Of three categories, every subset or the rest is a single one.
        return scan.sum if scan.apart and scan.n_sides > 3 else scan.gain

    cdef inline void _count(self, Node node, const Column* column, bint skips) noexcept nogil:
        cdef Index n = node.n_rows, top = column.n_ranks - 1, width = self.width, i, cell
        narrow, rows = &self.table.narrow[column.start], &self.entries.row[node.at.start]
        chosen, filled = &self.chosen[0], &self.scan.filled[0]
        if skips:
            n = 0
            for i in range(node.n_rows):
                rank = narrow[rows[i]]
                chosen[n] = <Row> (i << 8 | rank)
                n += rank != 0
        if width:
            classes, places, counts = &self.classes[0], &self.places[0], &self.counts[0]
            for k in range(n):
                i = chosen[k] >> 8 if skips else k
                cell = top - (chosen[k] & 255 if skips else narrow[rows[i]])
                own, place, count = classes + cell * width, places[i], counts[i]
                filled[cell >> 6] |= <uint64_t> 1 << (cell & 63)
                own[0] += count
                own[place] += count
            return
        pairs, amounts = &self.pairs[0], &self.amounts[0]
        weights = self.entries.weight + node.at.start
        for k in range(n):
            i = chosen[k] >> 8 if skips else k
            cell = top - (chosen[k] & 255 if skips else narrow[rows[i]])
            filled[cell >> 6] |= <uint64_t> 1 << (cell & 63)
            add_pair(pairs + 2 * cell, weights[i], amounts[i])
