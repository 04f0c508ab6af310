"""The best cut of one column: a threshold, or a subset of its categories."""

import numpy as np

from skdtx._engine.search.medians import MedianSweep
from skdtx._engine.search.sweeps import sweep_for

cimport cython
from libc.math cimport INFINITY, ceil
from libc.string cimport memcpy

from skdtx._engine.common cimport (
    NEGLIGIBLE,
    TIE,
    clip,
    index_of,
    is_cut,
    make_key,
    rank_of,
    scramble,
)
from skdtx._engine.entries cimport centred_of
from skdtx._engine.limits cimport ABSOLUTE_ERROR, OTHER, direction_of
from skdtx._engine.search.cut cimport MANY_CATEGORIES, MAX_ENUMERATED, MAX_LISTED
from skdtx._engine.sorting cimport sort_keys
from skdtx._engine.threads cimport Clock, spend

# Under `max_cuts`, a threshold that was not drawn must gain so many variances more. A
# sharp step does, and noise hardly ever.
cdef double HANDICAP = 15.0

cdef enum:
    MAX_ENUMERATED_BY_SWEEPS = 7  # for medians and several scores, a subset costs a sweep
    RATE_STEPS = 1 << 29  # rates are rounded to these, so that equal ones sort by code


@cython.final
cdef class Cutter:
    """One thread's search of a column. A cut that it finds points into its buffers."""

    def __init__(self, ColumnReader reader, Clock clock):
        self.reader, self.entries, self.limits = reader, reader.entries, reader.entries.limits
        medians = self.limits.criterion == ABSOLUTE_ERROR
        self.sweep = (MedianSweep if medians else sweep_for(self.entries))(self.entries, clock)
        self.shares = np.empty((reader.table.n_columns, MAX_LISTED))
        if self.limits.monotonic or self.limits.max_cuts:
            self.allowed_keys = np.empty_like(reader.keys)
        cdef Index n_categories = reader.table.most_categories
        if n_categories:
            self.categories = np.empty(reader.table.lowest.shape[0], np.int32)
            self.category_starts = np.empty(n_categories + 1, np.intp)
            self.category_order = np.empty(n_categories, np.int64)
            self.subset_sums = np.empty((1 << MAX_ENUMERATED - 1, self.limits.n_sums + 1))

    cdef void start_cut(self, Index j, Ordered column, Cut* cut) noexcept nogil:
        stored = &self.reader.table.columns[j]
        cut.column, cut.nominal, cut.gain, cut.tested = j, stored.nominal, -INFINITY, False
        cut.has_missing = rank_of(column.keys[column.n - 1]) == stored.n_values
        cut.missing_left = False
        if stored.nominal:
            cut.categories = &self.categories[stored.first_rank]

    cdef int best_cut(self, Node node, Index j, Ordered column, Cut* cut) except -1 nogil:
        """Fill in a column's best cut. Its gain is minus infinity if none is allowed."""
        self.start_cut(j, column, cut)
        self.column, self.direction, self.known.n = j, direction_of(self.limits, j), 0
        if cut.nominal:
            return self._best_subset(node, column, cut)
        return self._best_threshold(node, column, cut)

    cdef int _best_threshold(self, Node node, Ordered column, Cut* cut) except -1 nogil:
        """Try the missing cells on the right, and then on the left."""
        keys, n, n_known = column.keys, column.n, column.n - cut.has_missing
        while cut.has_missing and not is_cut(keys, n_known - 1):
            n_known -= 1
        self.known = Ordered(keys, n_known, False)
        cut.gain = self._sweep_allowed(node, column, 1)
        if cut.gain > -INFINITY:
            cut.below, cut.above = keys[self.sweep.n_left - 1], keys[self.sweep.n_left]
        if not cut.has_missing:
            return 0
        rotated = &self.reader.spare[0]
        memcpy(rotated, keys + n_known, (n - n_known) * sizeof(Key))
        memcpy(rotated + n - n_known, keys, n_known * sizeof(Key))
        gain = self._sweep_allowed(node, Ordered(rotated, n, column.unit), n - n_known + 1)
        if gain > cut.gain + node.tolerance:
            cut.gain, cut.missing_left = gain, True
            cut.below, cut.above = rotated[self.sweep.n_left - 1], rotated[self.sweep.n_left]
        return 0

    cdef double _sweep_allowed(self, Node node, Ordered column, Index at_least) except? -1 nogil:
        """Return the best gain of the cuts that leave enough on each side."""
        allowed = self.allowed_range(column)
        allowed.first = max(allowed.first, at_least)
        if allowed.first > allowed.last:
            return -INFINITY
        best = self._sweep(node, column, allowed)
        if not self.limits.max_cuts or best == -INFINITY or not self._draw_cuts(node, column):
            return best
        n_left, column.keys = self.sweep.n_left, &self.allowed_keys[0]
        best -= HANDICAP * node.moments.noise / node.weight
        if best <= max(self._sweep(node, column, allowed), 0.0):
            return self.sweep.gain
        self.sweep.n_left = n_left
        return best

    cdef double _sweep(self, Node node, Ordered column, Range allowed) except? -1 nogil:
        if self.direction:
            self._forbid_cuts(node, column)
            column.keys = &self.allowed_keys[0]
        self.sweep.run(node, column, allowed.first, allowed.last)
        return self.sweep.gain

    cdef const double* _sizes(self, Ordered column) noexcept nogil:
        """Return the repeats of a column's entries, or NULL if they are all 1."""
        if column.unit and self.entries.plain:
            return NULL
        return self.entries.repeats

    cdef Range allowed_range(self, Ordered column) noexcept nogil:
        by_size = _leaving(self._sizes(column), column, self.limits.min_leaf)
        if not self.entries.min_leaf_weight:
            return by_size
        by_weight = _leaving(self.entries.weight, column, self.entries.min_leaf_weight)
        return Range(max(by_size.first, by_weight.first), min(by_size.last, by_weight.last))

    cdef bint _draw_cuts(self, Node node, Ordered column) noexcept nogil:
        """If a column has over `max_cuts` thresholds, space so many evenly, at a random
        offset. Copy keys to `allowed_keys`, with a tie between the ranks of one space.
        """
        cdef Index n_cuts = 0, i = 0, most = self.limits.max_cuts
        while n_cuts <= most and i < self.known.n - 1:
            n_cuts, i = n_cuts + is_cut(self.known.keys, i), i + 1
        if n_cuts <= most:
            return False
        lowest, highest = rank_of(self.known.keys[0]), rank_of(self.known.keys[self.known.n - 1])
        per_rank, allowed = <double> most / (highest - lowest), &self.allowed_keys[0]
        offset = (scramble(node.at.seed + self.column) >> 11) / 2.0**53
        for i in range(column.n):
            rank = rank_of(column.keys[i])
            space = <Index> ((rank - lowest) * per_rank + offset) if rank <= highest else most + 2
            allowed[i] = make_key(space, index_of(column.keys[i]))
        return True

    cdef void _forbid_cuts(self, Node node, Ordered column) noexcept nogil:
        """Copy keys to `allowed_keys`, with a tie wherever a cut is not monotonic.

        As in scikit-learn, a cut must order its sides' values, within the node's bounds.
        """
        cdef double weight = 0, amount = 0
        cdef double[2] values
        cdef Index rank = 0
        cdef bint at_cut
        slack = TIE * (1.0 if self.limits.n_classes else node.highest - node.lowest)
        for i in range(column.n):
            position = index_of(column.keys[i])
            at_cut = i < column.n - 1 and is_cut(column.keys, i)  # they may be the same keys
            self.allowed_keys[i] = make_key(rank, position)
            weight += self.entries.weight[position]
            amount += self.amount_of(node, position)
            if at_cut:
                self.side_values(node, weight, amount, values)
                left, right = values[0], values[1]
                room = min(min(left, right) - node.at.lower, node.at.upper - max(left, right))
                rank += min(self.direction * (right - left), room) >= -slack

    cdef double amount_of(self, Node node, Index position) noexcept nogil:
        """Return what an entry adds to the value that a monotonic constraint is on."""
        if self.limits.n_classes:
            return self.entries.weight[position] * (self.entries.label[position] == 1)
        return node.centred[position]

    cdef void side_values(
        self, Node node, double weight, double amount, double* values
    ) noexcept nogil:
        """Write each side's mean, or its share of the second class, given the left's sums."""
        total = node.groups[1].weight if self.limits.n_classes else 0.0
        values[0] = node.mean + amount / weight
        values[1] = node.mean + (total - amount) / max(
            node.weight - weight, NEGLIGIBLE * node.weight
        )

    cdef int _best_subset(self, Node node, Ordered column, Cut* cut) except -1 nogil:
        """Arranged by their mean, or by the share of one of two classes, categories
        have their best subset at the front (Breiman et al., 1984), and a sweep finds it.

        Where that theorem does not apply, every subset is tried if there are few
        categories. If there are many, the best of one arrangement for each class stands.
        """
        cdef Index n_categories = 1, start, stop, subset
        keys, starts = column.keys, &self.category_starts[0]
        starts[0] = 0
        for i in range(column.n - 1):
            starts[n_categories] = i + 1
            n_categories += is_cut(keys, i)
        starts[n_categories], cut.n_categories = column.n, n_categories

        cdef bint medians = self.limits.criterion == ABSOLUTE_ERROR
        cdef bint limited = self.limits.min_leaf or self.entries.min_leaf_weight
        cdef bint ordered = self.limits.criterion != OTHER and not medians
        ordered &= max(node.n_groups - 1, self.limits.n_scores) < 2
        start = 0 if self.limits.n_classes else -1
        stop = start + node.n_groups
        if medians or (self.limits.n_scores and (limited or not ordered)):
            if n_categories <= MAX_ENUMERATED_BY_SWEEPS:
                for subset in range(1, 1 << n_categories - 1):
                    self._try_arrangement(node, column, subset, True, cut)
                return 0
            start, stop = -max(self.limits.n_scores, 1), medians
        elif n_categories <= MAX_ENUMERATED and (limited or not ordered):
            subset = n_categories == 2
            if ordered and not subset:
                subset = self._best_if_allowed(node, column, start, n_categories)
            if subset == 0:
                subset = self._enumerate(node, keys, n_categories)
            return self._try_arrangement(node, column, subset, True, cut) if subset > 0 else 0
        elif node.n_groups == 2:  # the second class's arrangement is the first in reverse
            stop = 1
        for choice in range(start, stop):
            self._try_arrangement(node, column, choice, False, cut)
        return 0

    cdef int _try_arrangement(
        self, Node node, Ordered column, Index choice, bint is_subset, Cut* cut
    ) except -1 nogil:
        """Improve on a cut by a sweep along one arrangement of the categories."""
        cdef Index n_keys = 0
        keys, starts = column.keys, &self.category_starts[0]
        self._arrange(node, keys, cut.n_categories, choice, is_subset)
        gain = self._sweep_allowed(node, Ordered(&self.reader.spare[0], column.n, column.unit), 1)
        if gain > cut.gain + node.tolerance:
            cut.gain = gain
            for i in range(cut.n_categories):
                category = index_of(self.category_order[i])
                cut.categories[i] = <int32_t> rank_of(keys[starts[category]])
                n_keys += starts[category + 1] - starts[category]
                if n_keys == self.sweep.n_left:
                    cut.n_left_categories = i + 1
        return spend(self.sweep.clock, 4 * column.n + 10 * cut.n_categories)

    cdef Index _best_if_allowed(
        self, Node node, Ordered column, Index choice, Index n_categories
    ) except -2 nogil:
        """Return the best subset as a bit mask, if it happens to leave enough on each
        side, and else 0. Return -1 if no subset can beat the other columns.
        """
        cdef Index subset = 0, n_keys = 0
        self._arrange(node, column.keys, n_categories, choice, False)
        column.keys = &self.reader.spare[0]
        self.sweep.run(node, column, 1, column.n - 1)
        if self.sweep.gain == -INFINITY:
            return -1
        allowed = self.allowed_range(column)
        # Subsets of classes often tie, and the enumeration then says which comes first.
        if self.limits.n_classes or not allowed.first <= self.sweep.n_left <= allowed.last:
            return 0
        for i in range(n_categories):
            category = index_of(self.category_order[i])
            n_keys += self.category_starts[category + 1] - self.category_starts[category]
            subset |= <Index> (n_keys <= self.sweep.n_left) << category
        # As in an enumeration, the last category is on the right.
        return subset ^ (1 << n_categories) - 1 if subset >> n_categories - 1 else subset

    cdef Index _enumerate(self, Node node, const Key* keys, Index n_categories) except -1 nogil:
        """Score every subset from the categories' sums; return the best as a bit mask."""
        cdef Index size = self.limits.n_sums, winner = 1, top, subset
        cdef double best = -INFINITY, weight, least = self.entries.min_leaf_weight
        for category in range(n_categories - 1):
            top = 1 << category
            own = &self.subset_sums[top, 0]  # and then its repeats
            for k in range(size + 1):
                own[k] = 0.0
            for i in range(self.category_starts[category], self.category_starts[category + 1]):
                self.sweep.add_entry(node, index_of(keys[i]), own)
                own[size] += self.entries.repeats[index_of(keys[i])]
            for subset in range(top, 2 * top):
                side, weight = &self.subset_sums[subset, 0], 0.0
                for k in range(size + 1 if subset > top else 0):
                    side[k] = self.subset_sums[subset - top, k] + own[k]
                if min(side[size], node.repeats - side[size]) < self.limits.min_leaf:
                    continue
                for k in range(self.limits.n_labels if least else 0):
                    weight += side[k]
                if not least or min(weight, node.weight - weight) >= least:
                    gain = self.sweep.gain_of(node, side)
                    if gain > best + node.tolerance:
                        best, winner = gain, subset
        spend(self.sweep.clock, size << n_categories + 2)
        return winner

    cdef void _arrange(
        self, Node node, const Key* keys, Index n_categories, Index choice, bint is_subset
    ) noexcept nogil:
        """Write the keys to the reader's spare ones by category: a subset first, or by a rate."""
        cdef Index n = 0
        arranged, starts = &self.reader.spare[0], &self.category_starts[0]
        for category in range(n_categories):
            place = ~choice >> category & 1 if is_subset else self._rate(
                node, keys, category, choice
            )
            arranged[category] = make_key(place, category)
        sort_keys(arranged, &self.category_order[0], n_categories, 2 * RATE_STEPS)
        for i in range(n_categories):
            category = index_of(self.category_order[i])
            for k in range(starts[category], starts[category + 1]):
                arranged[n] = keys[k]
                n += 1

    cdef Key _rate(self, Node node, const Key* keys, Index category, Index choice) noexcept nogil:
        """Return a category's share of a label or, if `choice` < 0, a score's mean."""
        cdef double weight = 0, amount = 0
        label = node.groups[choice].label if self.limits.n_classes else choice
        for i in range(self.category_starts[category], self.category_starts[category + 1]):
            position = index_of(keys[i])
            weight += self.entries.weight[position]
            if choice < 0:
                amount += centred_of(self.entries, -1 - choice)[position]
            else:
                amount += self.entries.weight[position] * (self.entries.label[position] == label)
        if choice < 0 and self.limits.n_scores:
            amount /= max(node.scores[-1 - choice].spread, 1e-300)
        elif choice < 0:
            amount /= node.highest - node.lowest
        rate = amount / weight
        return <Key> ((clip(rate, -1.0, 1.0) + 1.0) * RATE_STEPS + 0.5) if rate == rate else 0

    cdef void count_candidates(self, Node node, Ordered column, Cut* cut) noexcept nogil:
        """Say how many cuts a column offered, and where: what the test allows for."""
        keys, repeats = column.keys, self.entries.repeats
        least = 0.0 if cut.nominal else self.limits.min_leaf
        allowed = _leaving(self._sizes(column), column, least)
        cdef Index first = allowed.first, last = allowed.last
        cdef Index n_cuts = last - first + 1, n_listed = 0
        cdef double left = 0
        # With fewer ranks than rows, some keys may tie. In a sparse table, zero has a rank.
        n_ranks = self.reader.table.columns[cut.column].n_ranks
        if n_ranks < self.reader.table.n_rows + self.reader.table.sparse:
            n_cuts = 0
            for i in range(first - 1, last):
                n_cuts += is_cut(keys, i)
        cut.n_cuts, cut.shares = n_cuts, NULL
        if n_cuts <= 1:
            return
        cdef bint few = n_cuts <= MAX_LISTED and n_cuts < node.repeats - 1
        if n_cuts < MANY_CATEGORIES if cut.nominal else few:
            cut.shares = &self.shares[cut.column, 0]
            for i in range(last):
                left += repeats[index_of(keys[i])]
                cut.shares[n_listed] = left
                n_listed += is_cut(keys, i) & (i >= first - 1)
                if n_listed == n_cuts:
                    break
            for i in range(n_cuts):
                cut.shares[i] /= node.repeats
            cut.first_share, cut.last_share = cut.shares[0], cut.shares[n_cuts - 1]
        elif not cut.nominal:
            while not is_cut(keys, first - 1):
                first += 1
            while not is_cut(keys, last - 1):
                last -= 1
            cut.first_share = _total(self._sizes(column), keys, first) / node.repeats
            right = _total(self._sizes(column), keys + last, column.n - last)
            cut.last_share = 1.0 - right / node.repeats


cdef inline Range _leaving(const double* sizes, Ordered column, double least) noexcept nogil:
    """Return the cuts that leave at least some size on each side."""
    cdef Index first = 0, last = column.n
    cdef double left = 0, right = 0
    if sizes == NULL:
        first = <Index> clip(ceil(least), 1.0, column.n)
        return Range(first, column.n - first)
    while left < least and first < column.n:
        left += sizes[index_of(column.keys[first])]
        first += 1
    while right < least and last > 0:
        last -= 1
        right += sizes[index_of(column.keys[last])]
    return Range(max(first, 1), min(last, column.n - 1))


cdef inline double _total(const double* sizes, const Key* keys, Index n) noexcept nogil:
    cdef double total = 0
    if sizes == NULL:
        return n
    for i in range(n):
        total += sizes[index_of(keys[i])]
    return total
