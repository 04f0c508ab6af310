"""The best pair of cuts of a column, among candidates.

The candidates part a sorted column into *blocks*. Edge ``k`` lies before block ``k``,
so the first and last edges are the column's ends and the others are cuts. A *cost* is
impurity times weight. Of pairs that tie, the first found stands.
"""

import numpy as np

from skdtx._engine.criterion import formulas_of, usual_name

cimport cython
from libc.math cimport INFINITY

from skdtx._engine.common cimport TIE, Index
from skdtx._engine.formulas cimport WEIGHT, Formula, as_moments, evaluate
from skdtx._engine.threads cimport Clock, spend

cdef enum:
    ANCHOR_EVERY = 48


def best_pair(criterion, sample, edges, reach):
    """Return the best two edges of a sample's rows, and their gain.

    ``edges`` are positions among the rows. ``reach[j]`` is the last edge that leaves a
    large enough bin between itself and edge ``j``.
    """
    counted = np.array_equal(sample.weight, sample.repeats)
    weight = sample.weight if counted else sample.weight / sample.weight.max()
    cdef PairSearch search = PairSearch(reach)
    if usual_name(criterion) == "absolute_error":
        uncut = search.by_medians(edges, sample.y, weight)
    else:
        uncut = search.by_sums(criterion, edges, sample, weight)
    return edges[[search.low, search.high]], float((uncut - search.cost) / weight.sum())


@cython.final
cdef class PairSearch:
    """The candidates, and the best pair so far. Buffers go by edge."""

    cdef Clock clock
    cdef const Index[::1] reach
    cdef Index end  # the last edge
    cdef double tolerance
    cdef double cost
    cdef Index low
    cdef Index high

    cdef const double[:, ::1] sums  # running ones, for a criterion of sums
    cdef bint classify
    cdef double mean  # what a numeric target was centred on
    cdef Formula impurity
    cdef Formula gain
    cdef double[:, ::1] sides  # what the criterion is shown

    def __init__(self, reach):
        self.clock, self.reach = Clock(), np.asarray(reach, np.intp)
        self.end, self.cost = len(reach) - 1, INFINITY

    cdef void _offer(self, double cost, Index low, Index high) noexcept nogil:
        if cost < self.cost - self.tolerance:
            self.cost, self.low, self.high = cost, low, high

    cdef double by_sums(self, criterion, edges, sample, weight) except? -1:
        """Search by calling the criterion. Return the cost of no cut at all."""
        self.classify, y = sample.classes is not None, sample.y
        if self.classify:
            width = len(sample.classes)
            cells = np.repeat(np.arange(self.end) * width, np.diff(edges)) + y
            sums = np.bincount(cells, weight, self.end * width).reshape(-1, width)
        else:
            self.mean = np.average(y, weights=weight)
            centred = weight * (y - self.mean)
            terms = weight, centred, centred * (y - self.mean)
            sums = np.column_stack([np.add.reduceat(term, edges[: self.end]) for term in terms])
        self.sums = np.cumsum(np.insert(np.ascontiguousarray(sums), 0, 0.0, axis=0), axis=0)
        self.sides = np.empty((2, sums.shape[1]))
        self.impurity, self.gain = formulas_of(criterion)
        cdef double uncut = self._cost(0, self.end)
        cdef bint concave = usual_name(criterion) is not None
        cdef double[:, ::1] room = np.empty((2, self.end + 1))
        self.tolerance = TIE * max(abs(uncut), weight.sum() * self.classify)
        with nogil:
            if self.gain is None:
                self._by_impurity(concave, &room[0, 0], &room[1, 0])
            else:
                uncut = self._by_gain(&room[0, 0])
        return uncut

    cdef int _by_impurity(self, bint concave, double* first, double* to_anchor) except -1 nogil:
        """Find the three bins of least cost.

        Under a concave impurity a middle bin costs at least as much as its two parts on
        either side of an *anchor* edge, which rules out most pairs with one addition.
        """
        cdef double cheapest = 0  # of all two bins that end at the anchor
        cdef bint renew, hopeless
        for j in range(1, self.end):
            anchor = j - 1 - (j - 1) % ANCHOR_EVERY if concave else 0
            first[j], last = self._cost(0, j), self._cost(j, self.end)
            from_anchor = self._cost(anchor, j) + last
            renew = concave and j % ANCHOR_EVERY == 0
            if renew:
                cheapest = INFINITY
            hopeless = not renew and cheapest + from_anchor >= self.cost
            for i in range(max(anchor * hopeless, 1), j if renew else self.reach[j] + 1):
                if i < anchor and not renew and to_anchor[i] + from_anchor >= self.cost:
                    continue
                two_bins = first[i] + self._cost(i, j)
                if renew:
                    to_anchor[i], cheapest = two_bins, min(two_bins, cheapest)
                if i <= self.reach[j]:
                    self._offer(two_bins + last, i, j)
            spend(self.clock, 10 * j * self.sums.shape[1])
        return 0

    cdef int _by_gain(self, double* alone) except -1 nogil:
        """Find the pair whose two splits gain most, made in the better of their orders."""
        for j in range(1, self.end):
            alone[j] = self._gain(0, j, self.end)
            for i in range(1, self.reach[j] + 1):
                low_first = alone[i] + self._gain(i, j, self.end)
                self._offer(-max(low_first, alone[j] + self._gain(0, i, j)), i, j)
            spend(self.clock, 20 * j * self.sums.shape[1])
        return 0

    cdef double _cost(self, Index start, Index stop) except? -1 nogil:
        weight = self._describe(start, stop, &self.sides[0, 0])
        if not weight > 0.0:
            return 0.0
        return weight * evaluate(self.impurity, &self.sides[0, 0], NULL, self.sums.shape[1])

    cdef double _gain(self, Index start, Index cut, Index stop) except? -1 nogil:
        left, right = &self.sides[0, 0], &self.sides[1, 0]
        on_left, on_right = self._describe(start, cut, left), self._describe(cut, stop, right)
        if min(on_left, on_right) <= 0.0:  # lost in the rounding of heavier rows
            return 0.0
        return (on_left + on_right) * evaluate(self.gain, left, right, self.sums.shape[1])

    cdef double _describe(self, Index start, Index stop, double* out) noexcept nogil:
        """Write what a criterion is shown of the rows between two edges; weigh them."""
        cdef double weight = 0
        for k in range(self.sums.shape[1]):
            out[k] = self.sums[stop, k] - self.sums[start, k]
            weight += out[k]
        if self.classify:
            return weight
        as_moments(out, self.mean)
        return out[<int> WEIGHT]

    cdef double by_medians(self, edges, y, weight) except? -1:
        """Search by absolute error. Return the cost of no cut at all.

        The targets, in increasing order, are tried as the median of every bin at once.
        A block's error about one is `slope * median + offset`. One pass finds the least
        cost of the bin before and of the bin after each edge, and a second the best
        middle bin to go between them.
        """
        order = np.argsort(y)
        y, weight = y[order], weight[order]
        y = y - y[np.cumsum(weight).searchsorted(weight.sum() / 2)]
        block_of = np.repeat(np.arange(self.end), np.diff(edges))[order]
        cdef const Index[::1] blocks = block_of
        cdef const double[::1] targets = y, weights = weight
        cdef double[:, ::1] outer = np.full((2, self.end + 1), np.inf)
        cdef double[::1] slope, offset, running = np.zeros(self.end + 1)
        cdef double uncut = weight @ np.abs(y)
        cdef Index n_rows = len(y), stage
        self.tolerance = TIE * uncut
        for stage in range(2):
            slope, offset = -np.bincount(block_of, weight), np.bincount(block_of, weight * y)
            with nogil:
                for row in range(n_rows):
                    median = targets[row]
                    slope[blocks[row]] += 2.0 * weights[row]
                    offset[blocks[row]] -= 2.0 * weights[row] * median
                    if row + 1 < n_rows and targets[row + 1] == median:
                        continue
                    for k in range(self.end):
                        running[k + 1] = running[k] + (slope[k] * median + offset[k])
                    if stage:
                        self._best_middle(&running[0], &outer[0, 0], &outer[1, 0])
                    for k in range(0 if stage else self.end + 1):
                        outer[0, k] = min(outer[0, k], running[k])
                        outer[1, k] = min(outer[1, k], running[self.end] - running[k])
                    spend(self.clock, 4 * self.end)
        return uncut

    cdef void _best_middle(
        self, const double* running, const double* before, const double* after
    ) noexcept nogil:
        cdef Index i = 0, low = 0
        cdef double cheapest = INFINITY
        for j in range(1, self.end):
            while i < self.reach[j]:
                i += 1
                if before[i] - running[i] < cheapest - self.tolerance:
                    low, cheapest = i, before[i] - running[i]
            self._offer(cheapest + running[j] + after[j], low, j)
