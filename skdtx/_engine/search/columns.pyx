"""Read a column of the node at hand: its entries in order, and the sides of a cut."""

import numpy as np

from libc.string cimport memset

from skdtx._engine.common cimport Label, index_of, make_key, with_index
from skdtx._engine.limits cimport ABSOLUTE_ERROR
from skdtx._engine.sorting cimport sort_keys
from skdtx._engine.table cimport NARROW, PRESORTED, SPARSE

# Counting beats sorting while a column's histogram has at most so many cells a row:
# more if it has been counted already, and fewer if most rows need no sorting.
cdef double USUALLY = 2.0, IF_COUNTED = 4.0, IF_MOSTLY_ONE_VALUE = 1.0
cdef double LEAST_SHARE = 1e-6  # of a group's weight, that subtraction surely finds

cdef enum:
    FEW_ROWS = 12
    STEPS_A_BISECTION = 16  # what finding one row in a column costs, in cells passed


cdef class ColumnReader:
    """One thread's way to the columns. Every way gives the same tree."""

    def __init__(self, Entries entries, Index thread):
        self.entries, self.table = entries, entries.table
        self.first_merged = self.table.n_rows + thread * entries.n_merged
        self.counter, self.same_rows = Counter(entries, self.first_merged), True
        self.medians = entries.limits.criterion == ABSOLUTE_ERROR
        self.keys = np.empty(self.table.n_rows + entries.n_merged, np.int64)
        self.spare = np.empty(self.table.n_rows + entries.n_merged, np.int64)
        if self.table.most_categories:
            self.left_categories = np.zeros(self.table.most_categories, np.uint8)
        if self.table.has_commonest:
            self.group_of, self.n_common = np.empty((2, entries.limits.n_labels), np.intp)

    cdef int ordered(self, Node node, Index j, Ordered* out) except -1 nogil:
        """Get a column's keys the cheapest way. One that is constant may give none."""
        cdef Index n
        column = &self.table.columns[j]
        out.keys, out.unit = &self.keys[0], self.entries.weights.unit_weights
        if column.storage == PRESORTED:
            out.keys, out.n = &self.entries.keys[column.start + node.at.start], node.n_rows
            return 0
        if column.storage == SPARSE:
            n = self.stored_keys(node, j, &self.spare[0])
            out.n, out.unit = 0, False
            # With medians, categories are arranged by their rows' own labels.
            if n and not (self.medians and column.nominal):
                out.n = self._add_commonest(node, column, n)
            if n and not out.n:
                out.n = self._list_zeros(node, column, n)
            sort_keys(&self.spare[0], out.keys, out.n, column.n_ranks - 1)
            return 0
        if ColumnReader.would_count(self, node, column):
            out.n, out.unit = self.counter.merged_keys(node, column, out.keys), False
        else:
            skips = ColumnReader._skips(self, node, column)
            out.n, out.unit = self._sorted_keys(node, column, skips), out.unit and not skips
        return 0

    cdef bint would_count(self, Node node, const Column* column) noexcept nogil:
        """Say whether a column of ranks by row is better counted than sorted."""
        most = IF_MOSTLY_ONE_VALUE if ColumnReader._skips(self, node, column) else USUALLY
        if node.histograms != NULL and column.storage == NARROW:
            most = IF_COUNTED
        if column.n_ranks * node.n_groups > most * node.n_rows:
            return False
        return column.n_ranks * node.limits.n_labels <= self.entries.max_cells

    cdef bint _skips(self, Node node, const Column* column) noexcept nogil:
        """Say whether a sort would pass over a column's commonest value."""
        if column.commonest < 0 or self.medians:
            return False
        return self.entries.weights.subtracts and node.n_rows > FEW_ROWS

    cdef bint is_quick(self, Node node, Index j) noexcept nogil:
        """Say whether reading a column again would cost next to nothing."""
        storage = self.table.columns[j].storage
        cdef bint counted = storage == NARROW and node.histograms != NULL
        return storage == PRESORTED or counted or (node.n_rows <= FEW_ROWS and storage != SPARSE)

    cdef Index _sorted_keys(self, Node node, const Column* column, bint skips) noexcept nogil:
        """Sort the node's ranks into `keys`. Count them; or return 0, if all may tie."""
        cdef Index start = node.at.start, n = node.n_rows, rank, n_others = 0
        cdef Index any_bits = 0, all_bits = -1, commonest = column.commonest
        rows, found = &self.entries.row[start], &self.spare[0]
        if column.storage != NARROW:
            wide = &self.table.wide[column.start]
            for i in range(n):
                found[i] = make_key(wide[rows[i]], start + i)
        elif skips:
            narrow = &self.table.narrow[column.start]
            for i in range(n):
                rank = narrow[rows[i]]
                found[n_others] = make_key(rank, start + i)
                n_others += rank != commonest
            n = self._add_commonest(node, column, n_others) if n_others else 0
        else:
            narrow = &self.table.narrow[column.start]
            for i in range(n):
                rank = narrow[rows[i]]
                found[i] = make_key(rank, start + i)
                any_bits, all_bits = any_bits | rank, all_bits & rank
        if any_bits == all_bits or not n:
            return 0
        sort_keys(found, &self.keys[0], n, column.n_ranks - 1)
        return n

    cdef Index stored_keys(self, Node node, Index j, Key* found) except -1 nogil:
        """Write the keys of a sparse column's other cells than zeros, and count them."""
        cdef Index start = node.at.start, stop = node.at.stop, n = 0, low, size, position
        cdef Index n_stored = self.table.columns[j].n_stored, zero = self.table.columns[j].commonest
        if not n_stored:
            return 0
        stored = &self.table.keys[self.table.columns[j].start]
        if STEPS_A_BISECTION * node.n_rows < n_stored:
            for position in range(start, stop):
                row, low, size = self.entries.row[position], 0, n_stored
                while size > 1:
                    low += size // 2 * (index_of(stored[low + size // 2]) <= row)
                    size -= size // 2
                key = stored[low]
                found[n] = with_index(key, position)
                n += (index_of(key) == row) & (rank_of(key) != zero)
        else:
            for i in range(n_stored):
                key = stored[i]
                position = self.entries.position[index_of(key)]
                found[n] = with_index(key, position)
                n += (start <= position) & (position < stop) & (rank_of(key) != zero)
        return n

    cdef Index _add_commonest(self, Node node, const Column* column, Index n_others) noexcept nogil:
        """To the other keys in `spare`, add an entry for each group's commonest cells.

        Those are found by subtraction, and never sorted. Return the number of all keys,
        or 0 if they are lost in the rounding.
        """
        cdef Index n = n_others, start = 0, stop
        cdef double total
        cdef bint lost
        found, labels = &self.spare[0], &self.entries.label[0]
        for g in range(node.n_groups):
            group, merged = &node.groups[g], self.first_merged + g
            self.group_of[group.label], self.n_common[g] = g, group.stop - group.start
            labels[merged], self.entries.repeats[merged] = <Label> group.label, group.repeats
            self.entries.weight[merged] = group.weight
            for s in range(node.limits.n_scores):
                self.entries.statistics[1 + s, merged] = 0.0
            if not node.limits.n_classes:
                node.centred[merged] = node.moments.first
            if self.entries.squares != NULL:
                self.entries.squares[merged] = node.moments.second
        while start < n_others:  # by runs of one label, whose sums stay in a register
            label, stop = labels[index_of(found[start])], start + 1
            while stop < n_others and labels[index_of(found[stop])] == label:
                stop += 1
            g = self.group_of[label] if node.limits.n_classes else 0
            for s in range(self.entries.n_statistics):
                statistic, total = &self.entries.statistics[s, 0], 0.0
                for i in range(start, stop):
                    total += statistic[index_of(found[i])]
                statistic[self.first_merged + g] -= total
            self.n_common[g] -= stop - start
            start = stop
        for g in range(node.n_groups):
            merged = self.first_merged + g
            lost = self.entries.weight[merged] < LEAST_SHARE * node.groups[g].weight
            if lost and self.n_common[g] and not self.entries.weights.subtracts:
                return 0
            found[n] = make_key(column.commonest, merged)
            n += self.n_common[g] > 0
        return n

    cdef Index _list_zeros(self, Node node, const Column* column, Index n_others) noexcept nogil:
        """To the other keys in `spare`, add one for each zero. Count all keys."""
        cdef Index n = n_others, start = node.at.start
        is_stored = <Byte*> &self.keys[0]
        memset(is_stored, 0, node.n_rows)
        for i in range(n_others):
            is_stored[index_of(self.spare[i]) - start] = True
        for i in range(node.n_rows):
            if not is_stored[i]:
                self.spare[n] = make_key(column.commonest, start + i)
                n += 1
        return n

    cdef Sides sides_of(self, const Cut* cut) noexcept nogil:
        if not cut.nominal:
            first = rank_of(cut.below) + 1
            stop = self.table.columns[cut.column].n_values + (not cut.missing_left)
            return Sides(NULL, <uint32_t> first, <uint32_t> (stop - first))
        for i in range(cut.n_categories):
            self.left_categories[cut.categories[i]] = i < cut.n_left_categories
        return Sides(&self.left_categories[0], 0, 0)

    cdef int mark_sides(self, Node node, const Cut* cut) except -1 nogil:
        """Fill in `goes_left` for the node's rows."""
        column, sides = &self.table.columns[cut.column], self.sides_of(cut)
        if column.storage != SPARSE:
            self.sides, self.marked, self.first_marked = sides, column, node.at.start
            return node.team.share(_mark_part, <void*> self, node.n_rows)
        n, goes_left = self.stored_keys(node, cut.column, &self.keys[0]), &self.entries.goes_left[0]
        memset(goes_left + node.at.start, is_left(sides, column.commonest), node.n_rows)
        for i in range(n):
            goes_left[index_of(self.keys[i])] = is_left(sides, rank_of(self.keys[i]))
        return 0

    cdef void _mark(self, Index start, Index stop) noexcept nogil:
        sides, goes_left, rows = self.sides, &self.entries.goes_left[0], &self.entries.row[0]
        if self.marked.storage == PRESORTED:
            keys = &self.entries.keys[self.marked.start]
            for i in range(start, stop):
                goes_left[index_of(keys[i])] = is_left(sides, rank_of(keys[i]))
        elif self.marked.storage == NARROW:
            narrow = &self.table.narrow[self.marked.start]
            for i in range(start, stop):
                goes_left[i] = is_left(sides, narrow[rows[i]])
        else:
            wide = &self.table.wide[self.marked.start]
            for i in range(start, stop):
                goes_left[i] = is_left(sides, wide[rows[i]])

    cdef int list_ranks(self, Node node, Index j, int32_t* ranks) except -1 nogil:
        """Write the rank of each of the node's rows, by position."""
        cdef Index n = 0
        column, keys = &self.table.columns[j], &self.keys[0]
        cdef bint is_wide = column.storage != NARROW
        if column.storage == PRESORTED:
            keys, n = &self.entries.keys[column.start + node.at.start], node.n_rows
        elif column.storage == SPARSE:
            n = self.stored_keys(node, j, keys)
            for i in range(node.at.start, node.at.stop):
                ranks[i] = <int32_t> column.commonest
        else:
            for i in range(node.at.start, node.at.stop):
                cell = column.start + self.entries.row[i]
                ranks[i] = self.table.wide[cell] if is_wide else self.table.narrow[cell]
        for i in range(n):
            ranks[index_of(keys[i])] = <int32_t> rank_of(keys[i])
        return 0


cdef int _mark_part(void* reader, Index part, Index first, Index stop) except -1 nogil:
    start = (<ColumnReader> reader).first_marked
    (<ColumnReader> reader)._mark(start + first, start + stop)
    return 0
