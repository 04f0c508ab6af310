"""Sweeps: move a column's entries to the left one by one, and keep the best cut.

The usual criteria update their sums as they go. Any other is called at every cut.
"""

from functools import lru_cache

import numpy as np

cimport cython
from libc.math cimport INFINITY, log2
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from skdtx._engine.common cimport NEGLIGIBLE, TIE, Key, index_of, is_cut, prefetch
from skdtx._engine.entries cimport centred_of
from skdtx._engine.formulas cimport SQUARES, SUM, WEIGHT, as_moments, evaluate
from skdtx._engine.limits cimport ENTROPY, GINI, POISSON, SQUARED_ERROR
from skdtx._engine.node cimport half_deviance
from skdtx._engine.threads cimport spend

cdef enum:
    AHEAD = 32  # keys; the targets of a million rows do not stay in the cache
    CACHED = 30_000  # but those of so many do
    BLOCK = 32  # keys, which can be ruled out at once
    FEWEST_BLOCKS = 8  # with fewer, the corners lie too far out to rule a block out


def sweep_for(Entries entries):
    """Return the class of sweep that suits a criterion of sums."""
    criterion = entries.limits.criterion
    if entries.limits.n_scores:
        return ScoresSweep
    if criterion == ENTROPY:
        return WholeEntropySweep if entries.weights.whole else EntropySweep
    if criterion == GINI:
        return GiniSweep
    return SquaredErrorSweep if criterion == SQUARED_ERROR else Sweep


cdef class Sweep:
    """Sweeps by calling the criterion at every cut."""

    def __init__(self, Entries entries, Clock clock):
        self.entries, self.clock = entries, clock
        size = max(entries.limits.n_sums, entries.limits.n_scores) + 1
        self.seen, self.left, self.right = np.empty(size), np.empty(size), np.empty(size)

    cdef int run(self, Node node, Ordered column, Index first, Index last) except -1 nogil:
        """Find the best cut that leaves from `first` to `last` keys on the left."""
        self.gain = -INFINITY
        for k in range(node.limits.n_sums):
            self.seen[k] = 0.0
        for i in range(last):
            Sweep.add_entry(self, node, index_of(column.keys[i]), &self.seen[0])
            if i >= first - 1 and is_cut(column.keys, i):
                gain = Sweep.gain_of(self, node, &self.seen[0])
                spend(self.clock, 100 * node.limits.n_sums)
                if gain > self.gain + node.tolerance:
                    self.gain, self.n_left = gain, i + 1
        return 0

    cdef void add_entry(self, Node node, Index position, double* sums) noexcept nogil:
        """Add an entry to the sums that `gain_of` reads."""
        if node.limits.n_classes:
            sums[self.entries.label[position]] += self.entries.weight[position]
            return
        sums[<int> WEIGHT] += self.entries.weight[position]
        sums[<int> SUM] += node.centred[position]
        if self.entries.squares != NULL:
            sums[<int> SQUARES] += self.entries.squares[position]

    cdef double gain_of(self, Node node, const double* side) except? -1 nogil:
        """Return the gain of a cut, from the sums of its left side."""
        cdef double on_left = 0, on_right = 0
        left, right, size = &self.left[0], &self.right[0], node.limits.n_sums
        if node.limits.n_classes:
            for k in range(size):  # copies, which a user's function may change
                weight, rest = side[k], max(node.sums[k] - side[k], 0.0)
                left[k], right[k] = weight, rest
                on_left, on_right = on_left + weight, on_right + rest
        else:
            on_left, centred = side[<int> WEIGHT], side[<int> SUM]
            on_right = node.weight - on_left
            if self.entries.squares == NULL:  # squared error needs none
                balance = on_left * max(on_right, NEGLIGIBLE * node.weight)
                return centred * centred * node.weight / balance
            memcpy(left, side, 3 * sizeof(double))
            right[<int> WEIGHT], right[<int> SUM] = on_right, node.moments.first - centred
            right[<int> SQUARES] = node.moments.second - side[<int> SQUARES]
            as_moments(left, node.mean)
            as_moments(right, node.mean)
        if on_right <= NEGLIGIBLE * node.weight:
            return -INFINITY
        if node.limits.gain is not None:
            return evaluate(node.limits.gain, left, right, size) * node.weight
        cost = on_left * evaluate(node.limits.impurity, left, NULL, size)
        cost += on_right * evaluate(node.limits.impurity, right, NULL, size)
        return node.weight * node.impurity - cost


@cython.final
cdef class SquaredErrorSweep(Sweep):
    """Sweeps by the sum of squares between the two sides' means."""

    cdef int run(self, Node node, Ordered column, Index first, Index last) except -1 nogil:
        cdef double left = 0, deviation = 0, best = -INFINITY
        cdef Index n_left = 0
        keys, weights, centred, total = column.keys, self.entries.weight, node.centred, node.weight
        to_beat = max(self.to_beat / total, -1.0)
        for i in range(last):
            if column.n > CACHED:
                prefetch(centred + index_of(keys[min(i + AHEAD, last)]))
            position = index_of(keys[i])
            left += 1.0 if column.unit else weights[position]
            deviation += centred[position]
            square = deviation * deviation
            if square > to_beat * (left * (total - left)) and is_cut(keys, i):
                balance = left * max(total - left, NEGLIGIBLE * total)
                if square > to_beat * balance and i >= first - 1:
                    best, n_left = total * square / balance, i + 1
                    to_beat = (best + node.tolerance) / total
        self.gain, self.n_left = best, n_left
        return 0


@cython.final
cdef class GiniSweep(Sweep):
    """Sweeps by Gini impurity, updating each side's sum of squared class weights."""

    cdef int run(self, Node node, Ordered column, Index first, Index last) except -1 nogil:
        if node.n_groups == 2:
            return self._two_classes(node, column, first, last)
        cdef double left = 0, left_squares = 0, right_squares = 0, best = -INFINITY
        keys, weights, labels = column.keys, self.entries.weight, &self.entries.label[0]
        seen, totals, total = &self.seen[0], &node.sums[0], node.weight
        for g in range(node.n_groups):
            seen[node.groups[g].label] = 0.0
            right_squares += node.groups[g].weight * node.groups[g].weight
        parent = right_squares / total
        to_beat = max(self.to_beat + parent, 0.0)
        for i in range(last):
            label, weight = labels[index_of(keys[i])], weights[index_of(keys[i])]
            before = seen[label]
            seen[label] = before + weight
            left += weight
            left_squares += weight * (2.0 * before + weight)
            right_squares -= weight * (2.0 * (totals[label] - before) - weight)
            right = max(total - left, NEGLIGIBLE * total)
            if left_squares * right + right_squares * left > to_beat * (left * right):
                score = left_squares / left + min(right_squares / right, right)
                if score > to_beat and is_cut(keys, i) and i >= first - 1:
                    best, to_beat, self.n_left = score, score + node.tolerance, i + 1
        self.gain = best - parent
        return 0

    cdef int _two_classes(self, Node node, Ordered column, Index first, Index last) except -1 nogil:
        """With two classes, Gini impurity is twice the variance of a 0/1 target."""
        cdef double left = 0, deviation = 0, best = -INFINITY
        keys, weights, labels = column.keys, self.entries.weight, &self.entries.label[0]
        total, second = node.weight, node.groups[1]
        # Each class's deviation is looked up, as a branch here would be a coin toss.
        deviations, share = &self.seen[0], second.weight / total
        deviations[0 if column.unit else node.groups[0].label] = -share
        deviations[1 if column.unit else second.label] = 1.0 - share
        to_beat = max(self.to_beat / (2.0 * total), -1.0)
        for i in range(last):
            position = index_of(keys[i])
            if column.unit:  # the second class's rows come second
                left += 1.0
                deviation += deviations[position >= second.start]
            else:
                left += weights[position]
                deviation += weights[position] * deviations[labels[position]]
            square = deviation * deviation
            if square > to_beat * (left * (total - left)) and is_cut(keys, i):
                balance = left * max(total - left, NEGLIGIBLE * total)
                if square > to_beat * balance and i >= first - 1:
                    best, self.n_left = 2.0 * total * square / balance, i + 1
                    to_beat = (best + node.tolerance) / (2.0 * total)
        self.gain = best
        return 0


cdef inline double _xlogx(double x) noexcept nogil:
    return x * log2(x) if x > 0.0 else 0.0


@cython.final
cdef class EntropySweep(Sweep):
    """Sweeps by entropy with any weights, taking logarithms only where it must."""

    cdef int run(self, Node node, Ordered column, Index first, Index last) except -1 nogil:
        cdef double left = 0, cells = _xlogx(node.weight)
        seen, terms, logged = &self.seen[0], &self.left[0], &self.right[0]
        self.gain = -INFINITY
        for g in range(node.n_groups):
            k = node.groups[g].label
            seen[k], logged[k], terms[k] = 0.0, 0.0, _xlogx(node.groups[g].weight)
        for i in range(last):
            position = index_of(column.keys[i])
            seen[self.entries.label[position]] += self.entries.weight[position]
            left += self.entries.weight[position]
            if i < first - 1 or not is_cut(column.keys, i):
                continue
            for g in range(node.n_groups):
                k = node.groups[g].label
                if seen[k] != logged[k]:
                    term = _xlogx(seen[k]) + _xlogx(node.groups[g].weight - seen[k])
                    cells += term - terms[k]
                    terms[k], logged[k] = term, seen[k]
            spend(self.clock, node.n_groups + 20)
            gain = cells - _xlogx(left) - _xlogx(node.weight - left)
            if gain > self.gain + node.tolerance:
                self.gain, self.n_left = gain, i + 1
        return 0


@lru_cache(maxsize=2)
def _xlogx_table(n_bits):
    table = np.arange(2.0**n_bits)
    table[1:] *= np.log2(table[1:])
    return table


cdef struct TwoCounts:
    const double* xlogx
    Index n
    Index ones


cdef inline double _purity(const double* xlogx, Index n, Index ones) noexcept nogil:
    """Return minus the entropy of some rows, times their number."""
    return xlogx[ones] + xlogx[n - ones] - xlogx[n]


cdef inline double _score(TwoCounts node, Index n_left, Index ones_left) noexcept nogil:
    right = _purity(node.xlogx, node.n - n_left, node.ones - ones_left)
    return _purity(node.xlogx, n_left, ones_left) + right


@cython.final
cdef class WholeEntropySweep(Sweep):
    """Sweeps by entropy when weights are whole numbers, so that `x log x` is looked up."""

    cdef const double[::1] xlogx
    cdef Index[::1] left_counts
    cdef Index[::1] right_counts
    cdef Index[::1] ones_before  # each block

    def __init__(self, Entries entries, Clock clock):
        super().__init__(entries, clock)
        self.left_counts, self.right_counts = np.empty((2, entries.limits.n_classes), np.intp)
        self.ones_before = np.empty(entries.table.n_rows // BLOCK + 1, np.intp)
        self.xlogx = _xlogx_table(int(entries.weights.total).bit_length())

    cdef int run(self, Node node, Ordered column, Index first, Index last) except -1 nogil:
        cdef Index on_left = 0, total = <Index> node.weight, weight
        if total >= self.xlogx.shape[0]:  # later weights may be heavier than the first
            with gil:
                self.xlogx = _xlogx_table(int(total).bit_length())
        if node.n_groups == 2 and column.unit:
            return self._two_classes(node, column, first, last)
        keys, weights, labels = column.keys, self.entries.weight, &self.entries.label[0]
        xlogx, left, right = &self.xlogx[0], &self.left_counts[0], &self.right_counts[0]
        for g in range(node.n_groups):
            left[node.groups[g].label] = 0
            right[node.groups[g].label] = <Index> node.groups[g].weight
        cdef double cells = xlogx[total], best = -INFINITY, to_beat = self.to_beat
        for i in range(last):
            position = index_of(keys[i])
            k, weight = labels[position], 1 if column.unit else <Index> weights[position]
            was_left, was_right = left[k], right[k]
            left[k], right[k] = was_left + weight, was_right - weight
            on_left += weight
            cells += (xlogx[was_left + weight] - xlogx[was_left]) + (
                xlogx[was_right - weight] - xlogx[was_right]
            )
            gain = cells - (xlogx[on_left] + xlogx[total - on_left])
            if gain > to_beat and is_cut(keys, i) and i >= first - 1:
                best, to_beat, self.n_left = gain, gain + node.tolerance, i + 1
        self.gain = best
        return 0

    cdef int _two_classes(self, Node node, Ordered column, Index first, Index last) except -1 nogil:
        """Sweep two classes without weights, the commonest case.

        A side is then two counts, and the gain is convex in them. So within a block of
        keys it is at most its value at four corners, and most need only be counted.
        """
        cdef Index boundary = node.groups[1].start  # the second class's rows come second
        cdef TwoCounts whole = TwoCounts(&self.xlogx[0], column.n, node.groups[1].stop - boundary)
        cdef Index n_blocks = last // BLOCK if last >= FEWEST_BLOCKS * BLOCK else 0
        cdef Index seen = 0, start, stop
        cdef double parent = -_purity(whole.xlogx, whole.n, whole.ones)
        cdef double best = -INFINITY, to_beat = self.to_beat - parent
        keys, before = column.keys, &self.ones_before[0]
        before[0] = 0
        for block in range(n_blocks):
            stop = (block + 1) * BLOCK
            seen += _count_from(keys + stop - BLOCK, <int32_t> boundary)
            before[block + 1] = seen
            if stop >= first and is_cut(keys, stop - 1):
                to_beat = max(to_beat, _score(whole, stop, seen) - 2.0 * node.tolerance)

        for block in range(n_blocks + 1):
            start, stop, seen = block * BLOCK, last, before[block]
            if block < n_blocks:
                stop, added = start + BLOCK, before[block + 1] - seen
                ends = max(_score(whole, start, seen), _score(whole, stop, seen + added))
                ones_first = _score(whole, start + added, seen + added)
                if max(ends, ones_first, _score(whole, stop - added, seen)) <= to_beat:
                    continue
            for i in range(start, stop):
                seen += index_of(keys[i]) >= boundary
                score = _score(whole, i + 1, seen)
                if score > to_beat and is_cut(keys, i) and i >= first - 1:
                    best, to_beat, self.n_left = score, score + node.tolerance, i + 1
        self.gain = best + parent
        return 0


cdef inline int32_t _count_from(const Key* keys, int32_t position) noexcept nogil:
    cdef int32_t count = 0
    for i in range(BLOCK):
        count += <int32_t> keys[i] >= position
    return count


@cython.final
cdef class ScoresSweep(Sweep):
    """Sweeps by several scores' summed squared error or deviance."""

    cdef int run(self, Node node, Ordered column, Index first, Index last) except -1 nogil:
        cdef double left = 0
        self.gain = -INFINITY
        for s in range(node.limits.n_scores):
            self.seen[s] = 0.0
        for i in range(last):
            position = index_of(column.keys[i])
            left += self.entries.weight[position]
            for s in range(node.limits.n_scores):
                self.seen[s] += centred_of(self.entries, s)[position]
            if i >= first - 1 and is_cut(column.keys, i):
                gain = node.limits.score_scale * self._gain(node, left)
                if gain > self.gain + node.tolerance:
                    self.gain, self.n_left = gain, i + 1
            spend(self.clock, 10 * node.limits.n_scores)
        return 0

    cdef double _gain(self, Node node, double left) noexcept nogil:
        cdef double total = node.weight, right = max(total - left, NEGLIGIBLE * total), gain = 0
        for s in range(node.limits.n_scores):
            centred, mean = self.seen[s], node.scores[s].mean
            if node.limits.criterion not in (ENTROPY, POISSON):
                gain += centred * centred * total / (left * right)
            elif node.scores[s].squares > 0.0:
                on_left, on_right = left * mean + centred, right * mean - centred
                if node.limits.criterion == POISSON and min(on_left, on_right) < TIE * total * mean:
                    return -INFINITY  # a rate of 0 would make any later event impossible
                gain += half_deviance(on_left, left * mean)
                gain += half_deviance(on_right, right * mean)
        return gain
