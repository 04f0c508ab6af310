"""Search a node's columns: draw them, and keep the cuts that might win."""

import numpy as np

from skdtx._engine.search.screen import can_screen

cimport cython
from libc.math cimport INFINITY

from skdtx._engine.common cimport allocate, index_of, make_key, prefetch, rank_of, scramble
from skdtx._engine.evidence.statistics cimport new_statistic
from skdtx._engine.node cimport is_pair
from skdtx._engine.search.columns cimport Ordered, varies
from skdtx._engine.table cimport NARROW
from skdtx._engine.threads cimport Clock, spend
from skdtx._engine.vectors cimport SIDE_BY_SIDE

cdef enum:
    DRAWS_AHEAD = 32  # so that what is known of the columns can be prefetched
    WIDE = 100  # columns, beyond which that leaves the cache
    FETCH_AHEAD = 4  # columns
    MANY_ROWS = 4096  # the processor sees for itself where a pass over more is going
    CACHE_LINE = 64
    ROWS_FOR_BATCHES = 24  # in a node with fewer, few columns are counted


@cython.final
cdef class Searcher:
    """One thread's search of a node."""

    def __init__(self, ColumnReader reader, Clock clock):
        self.reader, self.table, self.limits = reader, reader.table, reader.entries.limits
        self.cutter, self.statistic = Cutter(reader, clock), new_statistic(reader)
        cdef Index n_columns = self.table.n_columns
        self.memory = []
        self.cuts = <Cut*> allocate(self.memory, n_columns + 1, sizeof(Cut))
        self.draws = np.arange(n_columns, dtype=np.int32)
        self.constant_in = np.empty(n_columns, np.int64)
        if reader.same_rows and can_screen(reader.entries):
            self.screen = Screen(reader.entries)
            self.screened = <Screened*> allocate(self.memory, n_columns, sizeof(Screened))
        if self.table.sparse:
            self.is_stored = np.zeros(n_columns, np.uint8)

    cdef void start_tree(self, bint shuffle) noexcept nogil:
        """Forget what was learned of the last tree."""
        self.shuffle = shuffle
        for j in range(self.table.n_columns):
            self.constant_in[j] = 0

    cdef int search(self, Node node, Index first, Index stop) except -1 nogil:
        """Try a stretch of the columns, until `max_features` of them have varied."""
        cdef Index n_drawn = 0, n_counted = 0, n_fetched = first, most = self.limits.max_features, j
        cdef Seed seed = node.at.seed
        cdef bint listed = self.table.sparse and self._mark_stored(node, True)
        cdef bint screens = self.screen is not None and self.screen.start(node), varied
        cdef bint batches = node.n_rows >= ROWS_FOR_BATCHES and node.histograms == NULL
        cdef bint fetches = self.table.n_narrow > WIDE and node.histograms == NULL
        fetches &= node.n_rows < MANY_ROWS
        self.n_tried = self.n_cuts = self.reader.counter.n_in_batch = 0
        self.cutter.sweep.to_beat = -INFINITY
        if is_pair(node):  # its columns need not even be counted
            most = 1
        for i in range(first, stop):
            if self.shuffle and i == n_drawn:
                n_drawn = min(i + min(most - self.n_tried, DRAWS_AHEAD), stop)
                seed = self._draw(i, n_drawn, seed)
                if self.table.n_columns > WIDE and not listed:
                    self._prefetch(i, n_drawn)
            while fetches and n_fetched < min(i + FETCH_AHEAD, n_drawn if self.shuffle else stop):
                self._prefetch_ranks(node, self.draws[n_fetched])
                n_fetched += 1
            j = self.draws[i]
            if (listed and not self.is_stored[j]) or self._is_constant(node, j):
                continue
            if screens:
                self.screened[self.n_tried] = Screened(j, self.screen.ceiling(node, j))
                varied = self.screened[self.n_tried].ceiling > -INFINITY
                spend(self.cutter.sweep.clock, node.n_rows + 50)
            else:
                if batches and i >= n_counted:
                    n_counted = self._count_ahead(node, i, n_drawn if self.shuffle else stop)
                varied = self._try_column(node, j)
            if not varied:
                self.constant_in[j] = make_key(node.at.start, node.at.stop)
                continue
            self.n_tried += 1
            if self.n_tried == most:
                break
        self._undo_draws(n_drawn)
        if listed:
            self._mark_stored(node, False)
        return self._try_screened(node) if screens else 0

    cdef void absorb(self, Searcher other) noexcept nogil:
        """Add what another thread found in later columns."""
        for i in range(other.n_cuts):
            self.cuts[self.n_cuts + i] = other.cuts[i]
        self.n_cuts += other.n_cuts
        self.n_tried += other.n_tried

    cdef int count_candidates(self, Node node, Cut* cut) except -1 nogil:
        """Count the cuts that a column offered, if the search put that off."""
        cdef Ordered column
        if cut.n_cuts < 0:
            self.reader.ordered(node, cut.column, &column)
            self.cutter.count_candidates(node, column, cut)
        return 0

    cdef Index _count_ahead(self, Node node, Index first, Index stop) noexcept nogil:
        """Count the next few of a stretch of the draws together. Return where they end."""
        cdef Index n = 0
        while first < stop and n < SIDE_BY_SIDE:
            column = &self.table.columns[self.draws[first]]
            if column.storage == NARROW and not self._is_constant(node, self.draws[first]):
                self.reader.counter.in_batch[n] = column
                n += self.reader.would_count(node, column)
            first += 1
        self.reader.counter.n_in_batch = n if n > 1 else 0
        if n > 1:
            self.reader.counter.count_batch(node)
        return first

    cdef int _try_screened(self, Node node) except -1 nogil:
        """Search the columns whose ceilings leave them a chance."""
        needed = self.cutter.sweep.to_beat = self.screen.reached - 2.0 * node.tolerance
        for i in range(self.n_tried):
            if self.screened[i].ceiling >= needed:
                self._try_column(node, self.screened[i].column)
                if self.n_cuts:
                    needed = max(needed, self.cuts[self.n_cuts - 1].gain + node.tolerance / 2.0)
        return 0

    cdef inline bint _is_constant(self, Node node, Index j) noexcept nogil:
        """Say whether a column was found to be constant in an ancestor."""
        known = self.constant_in[j]
        return (rank_of(known) <= node.at.start) & (node.at.stop <= index_of(known))

    cdef int _try_column(self, Node node, Index j) except -1 nogil:
        """Search a column, unless it is constant in the node. Return 1 if it varies."""
        cdef Ordered column
        self.reader.ordered(node, j, &column)
        n_read = min(node.n_rows, self.table.columns[j].n_stored)
        spend(self.cutter.sweep.clock, 4 * column.n + n_read + 50)
        if not varies(column):
            return 0
        if self.n_tried and node.n_rows == 2 and self.reader.same_rows:
            if node.repeats <= 2 or not self.limits.by_pchance:
                return 1  # every column parts two rows alike, and none is significant
        cdef Cut* cut = &self.cuts[self.n_cuts]
        cdef double rival = -INFINITY
        self.cutter.best_cut(node, j, column, cut)
        if self.limits.charge_categories and cut.nominal and not self.limits.by_pchance:
            by_chance = (cut.n_categories - 2) * node.moments.noise / node.weight
            cut.gain = max(cut.gain - by_chance, min(cut.gain, 0.0))
        if not self.limits.by_pchance:
            rival = self.cuts[self.n_cuts - 1].gain if self.n_cuts else rival
            self.cutter.sweep.to_beat = max(self.cutter.sweep.to_beat, cut.gain)
        if cut.gain > rival + node.tolerance:
            cut.n_cuts = -1  # a later column may beat it, and then they need no counting
            if not self.reader.is_quick(node, j):
                self.cutter.count_candidates(node, column, cut)
            if self.limits.by_pchance:
                cut.statistic = self.statistic.quick(node, column, cut)
            self.n_cuts += 1
        return 1

    cdef bint _mark_stored(self, Node node, bint mark) noexcept nogil:
        """If the node has few cells, mark which columns have any. The rest are constant."""
        cdef Index n_cells = 0
        rows, row_start = &node.entries.row[0], &self.table.row_start[0]
        for i in range(node.at.start, node.at.stop):
            n_cells += row_start[rows[i] + 1] - row_start[rows[i]]
            if n_cells > self.table.n_columns:
                return False
        for i in range(node.at.start, node.at.stop):
            for cell in range(row_start[rows[i]], row_start[rows[i] + 1]):
                self.is_stored[self.table.row_columns[cell]] = mark
        return True

    cdef Seed _draw(self, Index first, Index stop, Seed seed) noexcept nogil:
        """Take some steps of a Fisher-Yates shuffle, and return the last seed."""
        for i in range(first, stop):
            seed = scramble(seed)
            drawn = i + <Index> (seed % <Seed> (self.table.n_columns - i))
            self.draws[i], self.draws[drawn] = self.draws[drawn], self.draws[i]
        return seed

    cdef void _prefetch(self, Index first, Index stop) noexcept nogil:
        for i in range(first, stop):
            column = &self.table.columns[self.draws[i]]
            prefetch(column)
            prefetch(&self.constant_in[self.draws[i]])
            for cell in range(0, min(column.n_stored, 24) if self.table.sparse else 0, 8):
                prefetch(&self.table.keys[column.start + cell])

    cdef void _prefetch_ranks(self, Node node, Index j) noexcept nogil:
        """Fetch a node's cells of a narrow column, while those before it are searched."""
        if self.table.columns[j].storage != NARROW or self._is_constant(node, j):
            return
        ranks, rows = &self.table.narrow[self.table.columns[j].start], &node.entries.row[0]
        if CACHE_LINE * node.n_rows > self.table.n_rows:
            for line in range(self.table.n_rows // CACHE_LINE):
                prefetch(ranks + line * CACHE_LINE)
        else:
            for i in range(node.at.start, node.at.stop):
                prefetch(ranks + rows[i])

    cdef void _undo_draws(self, Index n_drawn) noexcept nogil:
        """Put the columns back in order, for the next node to draw from."""
        if 16 * n_drawn > self.table.n_columns:
            for i in range(self.table.n_columns):
                self.draws[i] = <int32_t> i
            return
        for i in range(n_drawn):
            j = self.draws[i] if self.draws[i] >= n_drawn else <int32_t> i
            self.draws[i], self.draws[j] = <int32_t> i, j
