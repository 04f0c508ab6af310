"""Add a node's rows up by rank, instead of sorting them.

A histogram has a cell for each pair of statistics, label and rank, in that order. Its
cells that are not empty become the merged entries that a sweep reads.
"""

import numpy as np

cimport cython
from libc.string cimport memset

from skdtx._engine cimport vectors
from skdtx._engine.common cimport Byte, Label, add_pair, allocate, make_key, prefetch, rank_of
from skdtx._engine.table cimport MAX_NARROW, NARROW

cdef Index MAX_FLOATS = 2**22  # in all slots
cdef Index CELLS_A_CHECK = 20_000_000
cdef Index ROWS_AHEAD = 8

# Inherited histograms carry the rounding of the node that they were added up in. They
# serve while a node keeps this share of that one's sum of squares.
cdef double LEAST_SQUARES = 1e-6


cdef inline Index _n_pairs(Entries entries) noexcept nogil:
    return (entries.n_statistics + 1) // 2


cdef inline double* _statistic(Entries entries, Index s) noexcept nogil:
    """Return one statistic of all entries. An odd last one is paired with itself."""
    return &entries.statistics[min(s, entries.n_statistics - 1), 0]


cdef inline Pairs _pairs(Entries entries, const Group* group, Index pair) noexcept nogil:
    firsts, seconds = _statistic(entries, 2 * pair), _statistic(entries, 2 * pair + 1)
    start = group.start
    return Pairs(group.stop - start, &entries.row[start], firsts + start, seconds + start)


@cython.final
cdef class Histograms:
    """The histograms of all narrow columns, for the large nodes on a thread's stack.

    Only the smaller child of a node is counted. Taken from its parent's, its histograms
    leave those of the larger child.
    """

    def __init__(self, Node node):
        self.node, self.entries, self.table = node, node.entries, node.entries.table
        self.n_pairs, self.min_rows = _n_pairs(self.entries), self.table.n_rows + 1
        cdef Index n_cells = node.limits.n_labels * self.table.n_narrow_ranks
        cdef Index size = 2 * self.n_pairs * n_cells
        # The smaller child has about a third of the rows. So in large nodes this pays
        # even if only some of the columns are tried.
        share = min(<double> node.limits.max_features / self.table.n_columns, 1.0)
        repays = 3.0 * share * self.table.n_narrow >= self.table.n_bundles
        if repays and self.entries.max_cells and 0 < size <= MAX_FLOATS:
            self.min_rows = max(<Index> (n_cells / share**3 / self.table.n_narrow), 32)
            n_halvings = int(self.table.n_rows // self.min_rows).bit_length()
            self.n_slots = min(n_halvings + 1, node.limits.max_depth, MAX_FLOATS // size)
            self.slots, self.memory = np.empty((self.n_slots, size)), []
            self.counted = <Bundle*> allocate(self.memory, self.table.n_narrow, sizeof(Bundle))

    cdef int fill(self, Inheritance inheritance, bint wanted) except -1 nogil:
        """Give the node its histograms, if it is large and `wanted` or its sibling waits."""
        origin, squares = inheritance.origin, self.node.moments.second
        self.held = inheritance
        self.parent_shift = (self.node.mean - origin.mean) + (
            self.node.mean_error - origin.mean_error
        )
        self.node.histograms, self.node.histogram_shift = NULL, self.parent_shift
        if not (inheritance.ready and squares >= LEAST_SQUARES * origin.squares):
            if not (inheritance.subtracts or (wanted and self.node.n_rows >= self.min_rows)):
                return 0
            self.held.origin = Origin(self.node.mean, self.node.mean_error, squares)
            self.node.histogram_shift = 0.0
            self.node.team.share(_count_part, <void*> self, self._list_bundles())
        self.node.histograms = self._cells(inheritance.slot, 0)
        return 0

    cdef void hand_down(
        self, Index n_larger, Inheritance* smaller, Inheritance* larger
    ) noexcept nogil:
        """Say what the children get. The smaller one must be grown first."""
        cdef bint inherits = (
            self.node.histograms != NULL
            and self.entries.weights.subtracts
            and self.held.slot + 1 < self.n_slots
            and self.entries.squares == NULL
            and self.node.limits.n_scores < 2
            and not self.node.limits.max_leaves
            and self.node.at.depth + 1 < self.node.limits.max_depth
            and n_larger >= self.min_rows
        )
        smaller[0] = Inheritance(self.held.slot + inherits, False, inherits, self.held.origin)
        larger[0] = Inheritance(self.held.slot, inherits, False, self.held.origin)

    cdef Index _list_bundles(self) noexcept nogil:
        """Fill in `counted`. A bundle spares passes over rows, but takes some over codes."""
        cdef Index n = 0
        cdef bint pays
        for b in range(self.table.n_bundles):
            bundle = &self.table.bundles[b]
            if bundle.codes == NULL:  # the commonest cells will come by subtraction
                pays = self.entries.weights.subtracts and self.entries.squares == NULL
            else:
                spared = (bundle.n_columns - 1) * self.node.n_rows
                pays = spared > 2 * bundle.n_codes * self.node.n_groups
            if pays:
                self.counted[n], n = bundle[0], n + 1
                continue
            for c in range(bundle.n_columns):
                column = &self.table.columns[bundle.columns[c]]
                ranks = &self.table.narrow[column.start]
                self.counted[n] = Bundle(ranks, column.n_ranks, bundle.columns + c, 1, NULL, NULL)
                n += 1
        return n

    cdef double* _cells(self, Index slot, Index block) noexcept nogil:
        """Return the cells of one pair of statistics and one label, by rank."""
        return &self.slots[slot, 2 * block * self.table.n_narrow_ranks]

    cdef int _count(self, Index first, Index stop) except -1 nogil:
        """Count a stretch of the listed bundles, in passes of about equal width."""
        cdef Index n_unchecked = 0  # not on a clock, as any thread may run this
        while first < stop:
            bundles, n_passes = self.counted + first, (stop - first - 1) // SIDE_BY_SIDE + 1
            n_bundles = 1 if bundles.codes == NULL else (stop - first) // n_passes
            for b in range(n_bundles):
                for c in range(bundles[b].n_columns):
                    column = &self.table.columns[bundles[b].columns[c]]
                    for block in range(self.n_pairs * self.node.limits.n_labels):
                        cells = self._cells(self.held.slot, block) + 2 * column.first_rank
                        memset(cells, 0, 2 * column.n_ranks * sizeof(double))
            self._count_some(bundles, n_bundles)
            for b in range(n_bundles if self.held.subtracts else 0):
                for c in range(bundles[b].n_columns):
                    self._subtract(&self.table.columns[bundles[b].columns[c]])
            first += n_bundles
            n_unchecked += max(n_bundles, bundles.n_columns) * self.node.n_rows
            if n_unchecked > CELLS_A_CHECK:
                n_unchecked = self.node.team.clock.check()
        return 0

    cdef void _count_some(self, const Bundle* bundles, Index n_bundles) noexcept nogil:
        cdef const Byte* codes[<int> SIDE_BY_SIDE]
        cdef double* cells[<int> SIDE_BY_SIDE]
        cdef double[<int> SIDE_BY_SIDE][2 * MAX_NARROW + 8] joint  # spread over the cache
        for pair in range(self.n_pairs):
            for g in range(self.node.n_groups):
                group = &self.node.groups[g]
                block = self._cells(self.held.slot, pair * self.node.limits.n_labels + group.label)
                if bundles.codes == NULL:
                    self._count_listed(bundles, _pairs(self.entries, group, pair), block)
                    continue
                for b in range(n_bundles):
                    codes[b] = bundles[b].codes
                    cells[b] = block + 2 * self.table.columns[bundles[b].columns[0]].first_rank
                    if bundles[b].n_columns > 1:
                        cells[b] = joint[b]
                        memset(cells[b], 0, 2 * bundles[b].n_codes * sizeof(double))
                vectors.count_columns(_pairs(self.entries, group, pair), codes, cells, n_bundles)
                for b in range(n_bundles):
                    if bundles[b].n_columns > 1:
                        self._unbundle(bundles + b, cells[b], block)

    cdef void _count_listed(self, const Bundle* bundle, Pairs pairs, double* cells) noexcept nogil:
        """Count the cells that a bundle lists. What is left of the total is the commonest's."""
        cdef double[2] total = [0.0, 0.0]
        starts, places = bundle.row_start, bundle.places
        origin = cells + 2 * self.table.columns[bundle.columns[0]].first_rank
        for i in range(pairs.n):
            prefetch(places + starts[pairs.rows[min(i + ROWS_AHEAD, pairs.n - 1)]])
            row, first, second = pairs.rows[i], pairs.firsts[i], pairs.seconds[i]
            for k in range(starts[row], starts[row + 1]):
                add_pair(origin + 2 * <Index> places[k], first, second)
            add_pair(total, first, second)
        for c in range(bundle.n_columns):
            column = &self.table.columns[bundle.columns[c]]
            own = cells + 2 * column.first_rank
            vectors.remainder(total, own, column.n_ranks, own + 2 * column.commonest)

    cdef void _unbundle(self, const Bundle* bundle, double* joint, double* cells) noexcept nogil:
        """Add a bundle's cells to its columns', folding one digit away after another."""
        cdef Index n_codes = bundle.n_codes
        cdef double[2] total
        for c in range(bundle.n_columns):
            column = &self.table.columns[bundle.columns[c]]
            n_ranks, own = column.n_ranks, cells + 2 * column.first_rank
            n_codes //= n_ranks
            for code in range(n_codes):
                total[0] = total[1] = 0.0
                for rank in range(n_ranks):
                    cell = joint + 2 * (code * n_ranks + rank)
                    first, second = cell[0], cell[1]
                    add_pair(own + 2 * rank, first, second)
                    add_pair(total, first, second)
                joint[2 * code], joint[2 * code + 1] = total[0], total[1]

    cdef void _subtract(self, const Column* column) noexcept nogil:
        for block in range(self.n_pairs * self.node.limits.n_labels):
            own = self._cells(self.held.slot, block) + 2 * column.first_rank
            parent = self._cells(self.held.slot - 1, block) + 2 * column.first_rank
            # The first pair of a numeric target is its weight and its centred sum.
            vectors.subtract_cells(parent, own, column.n_ranks, 0.0 if block else self.parent_shift)


cdef int _count_part(void* histograms, Index part, Index first, Index stop) except -1 nogil:
    return (<Histograms> histograms)._count(first, stop)


@cython.final
cdef class Counter:
    """Makes one thread's merged entries of a column, counting it if the node has not."""

    def __init__(self, Entries entries, Index first_merged):
        self.entries, self.table, self.first_merged = entries, entries.table, first_merged
        self.cells = np.empty((entries.n_statistics + 1) * entries.n_merged)
        n_cells = min(entries.n_merged, MAX_NARROW * entries.limits.n_labels)
        self.batch = np.empty((SIDE_BY_SIDE, (entries.n_statistics + 1) * n_cells))

    cdef void count_batch(self, Node node) noexcept nogil:
        """Count the columns `in_batch`, which is twice as quick as one after another."""
        cdef const Byte* ranks[<int> SIDE_BY_SIDE]
        cdef double* cells[<int> SIDE_BY_SIDE]
        for pair in range(_n_pairs(self.entries)):
            for g in range(node.n_groups):
                block = pair * node.limits.n_labels + node.groups[g].label
                for c in range(self.n_in_batch):
                    size = 2 * self.in_batch[c].n_ranks
                    ranks[c] = &self.table.narrow[self.in_batch[c].start]
                    cells[c] = &self.batch[c, block * size]
                    memset(cells[c], 0, size * sizeof(double))
                pairs = _pairs(self.entries, &node.groups[g], pair)
                vectors.count_columns(pairs, ranks, cells, self.n_in_batch)

    cdef Index merged_keys(self, Node node, const Column* column, Key* keys) noexcept nogil:
        """Make an entry of each cell that holds a row, centred on the node's mean.

        Write their keys, and return how many there are.
        """
        cdef Index n_labels = node.limits.n_labels, first = self.first_merged, n = 0
        cdef Index step = 2 * column.n_ranks  # from one block of cells to the next
        cdef const double* cells = &self.cells[0]
        cdef double shift = 0
        for c in range(self.n_in_batch):
            if self.in_batch[c] == column:
                cells = &self.batch[c, 0]
        if node.histograms != NULL and column.storage == NARROW:
            cells, shift = node.histograms + 2 * column.first_rank, node.histogram_shift
            step = 2 * self.table.n_narrow_ranks
        elif cells == &self.cells[0]:
            for pair in range(_n_pairs(self.entries)):
                for g in range(node.n_groups):
                    block = pair * n_labels + node.groups[g].label
                    self._count(column, &node.groups[g], pair, &self.cells[block * step])

        weights, seconds = self.entries.weight + first, _statistic(self.entries, 1) + first
        labels, empty = &self.entries.label[first], self.entries.weights.lightest / 2.0
        cdef Index n_ranks = column.n_ranks, n_groups = node.n_groups
        if node.limits.n_classes:
            groups = node.groups
            for rank in range(n_ranks):
                for g in range(n_groups):
                    cell = cells + groups[g].label * step + 2 * rank
                    keys[n], labels[n] = make_key(rank, first + n), <Label> groups[g].label
                    weight = cell[0]
                    seconds[n], weights[n] = cell[1], weight
                    n += weight > empty
        else:
            for rank in range(n_ranks):
                keys[n], weight = make_key(rank, first + n), cells[2 * rank]
                seconds[n], weights[n] = cells[2 * rank + 1] - weight * shift, weight
                n += weight > empty
        for s in range(2, self.entries.n_statistics):
            source = cells + s // 2 * n_labels * step + s % 2
            target = _statistic(self.entries, s) + first
            for i in range(n):
                target[i] = source[labels[i] * step + 2 * rank_of(keys[i])]
        return n

    cdef void _count(
        self, const Column* column, const Group* group, Index pair, double* cells
    ) noexcept nogil:
        """Count one pair of statistics of a group's rows."""
        pairs = _pairs(self.entries, group, pair)
        memset(cells, 0, 2 * column.n_ranks * sizeof(double))
        if column.storage == NARROW:
            vectors.count_column(pairs, &self.table.narrow[column.start], cells, column.n_ranks)
            return
        wide = &self.table.wide[column.start]
        for i in range(pairs.n):
            add_pair(cells + 2 * <Index> wide[pairs.rows[i]], pairs.firsts[i], pairs.seconds[i])
