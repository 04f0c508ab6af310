"""Look for a pair of columns that matter only together, as in XOR.

Each column is halved at its median in the node, without a look at the target (as in
Loh's GUIDE). A pair is tested as one fixed cut: the rows that are in the lower half of
just one of the two, against the others. If the best pair, with Bonferroni's allowance
for all pairs, beats the best single cut, the node is split at the first one's median.

Pairs get a fifth of ``maxpchance`` and single cuts the rest, so the promise holds. They
are not tried where a single cut has a pchance below 0.01. No choice depends on
``maxpchance``, so trees stay nested. Each pair costs a pass over the node's rows; only
the first 50 columns that vary and have no monotonic constraint take part (1,225 pairs).
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, fabs, log, log1p
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from skdtx._engine.common cimport TIE, index_of, is_cut, rank_of
from skdtx._engine.evidence.chance cimport NO_EVIDENCE, log_pchance
from skdtx._engine.evidence.judge cimport margin
from skdtx._engine.limits cimport direction_of
from skdtx._engine.node cimport is_pair

cdef Index MAX_PAIRED = 50
cdef double SHARE_OF_PAIRS = 0.2
cdef double SIGNIFICANT_ALONE = log(0.01)


@cython.final
cdef class Lookahead:
    def __init__(self, Judge judge):
        self.judge, self.reader, self.cutter = judge, judge.searcher.reader, judge.searcher.cutter
        self.entries = self.reader.entries
        n_paired = min(self.reader.table.n_columns, MAX_PAIRED)
        self.halved = np.empty(n_paired, np.intp)
        self.halves = np.empty((n_paired, self.reader.table.n_rows), np.uint8)

    cdef double reconsider(self, Node node, double single) except? 1 nogil:
        """Given the winner's log pchance, maybe let a pair win. Return the node's."""
        cdef double lowest = INFINITY, chosen = min(single - log1p(-SHARE_OF_PAIRS), 0.0)
        cdef Index first = 0
        if single < SIGNIFICANT_ALONE or is_pair(node):
            return chosen
        cut = self.judge.searcher.cuts + self.judge.searcher.n_cuts
        n_halved = self._halve_columns(node, cut)
        for a in range(n_halved):
            for b in range(a + 1, n_halved):
                bound = self._test_pair(node, a, b, cut)
                if bound + margin(bound) < lowest:
                    lowest, first = bound, a
        n_tests = max(n_halved * (n_halved - 1) // 2, 1) * node.limits.n_tests
        paired = log_pchance(min(lowest, <double> NO_EVIDENCE), n_tests) - log(SHARE_OF_PAIRS)
        if paired < chosen - 1e-7 and self._take_median_cut(node, self.halved[first], cut):
            self.judge.winner, chosen = cut, paired
        self.reader.mark_sides(node, self.judge.winner)
        self.judge.winner.left_weight = node.weight_on_left()
        return chosen

    cdef Index _halve_columns(self, Node node, Cut* cut) except -1 nogil:
        """Fill in `halved` and `halves`, and return the number of columns."""
        cdef Index n_halved = 0, start = node.at.start
        cdef Ordered column
        for j in range(self.reader.table.n_columns):
            if n_halved == MAX_PAIRED:
                break
            if not direction_of(node.limits, j) and self._median_cut(node, j, &column, cut):
                self.reader.mark_sides(node, cut)
                memcpy(&self.halves[n_halved, start], &self.entries.goes_left[start], node.n_rows)
                self.halved[n_halved] = j
                n_halved += 1
        return n_halved

    cdef Index _median_cut(self, Node node, Index j, Ordered* column, Cut* cut) except -1 nogil:
        """Make a cut the threshold that halves a column best. Count its left keys."""
        cdef double half = node.repeats / 2.0, left = 0, nearest = INFINITY
        cdef Index n_left = 0
        self.reader.ordered(node, j, column)
        if column.n < 2:
            return 0
        self.cutter.start_cut(j, column[0], cut)
        cut.nominal = False
        keys, allowed = column.keys, self.cutter.allowed_range(column[0])
        for i in range(allowed.last):
            left += self.entries.repeats[index_of(keys[i])]
            gap = fabs(left - half)
            if i >= allowed.first - 1 and is_cut(keys, i) and gap < nearest - TIE * half:
                nearest, n_left = gap, i + 1
                cut.below, cut.above = keys[i], keys[i + 1]
        return n_left

    cdef double _test_pair(self, Node node, Index a, Index b, Cut* cut) except? -1 nogil:
        cdef Index n_left = 0, start = node.at.start, stop = node.at.stop
        one, other, goes_left = &self.halves[a, 0], &self.halves[b, 0], &self.entries.goes_left[0]
        for i in range(start, stop):
            goes_left[i] = one[i] != other[i]
            n_left += one[i] != other[i]
        if not 0 < n_left < node.n_rows:
            return INFINITY
        cut.n_cuts, cut.shares, cut.nominal, cut.has_missing = 1, NULL, False, False
        return self.judge.test(node, cut)

    cdef int _take_median_cut(self, Node node, Index j, Cut* cut) except -1 nogil:
        """Complete a column's median cut as a split. Return 1 if the criterion allows it."""
        cdef Ordered column
        n_left = self._median_cut(node, j, &column, cut)
        self.cutter.sweep.to_beat = -INFINITY
        self.cutter.sweep.run(node, column, n_left, n_left)
        cut.gain = self.cutter.sweep.gain
        if cut.gain == -INFINITY:
            return 0
        cut.nominal, cut.n_categories = self.reader.table.columns[j].nominal, 0
        for i in range(column.n if cut.nominal else 0):
            if i == column.n - 1 or is_cut(column.keys, i):
                cut.categories[cut.n_categories] = <int32_t> rank_of(column.keys[i])
                cut.n_categories += 1
            if i == n_left - 1:
                cut.n_left_categories = cut.n_categories
        return 1
