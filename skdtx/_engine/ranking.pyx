"""Turn columns of values into ranks, or into the ranks of their bins."""

import numpy as np

from skdtx._base.threads import count_threads, in_threads

cimport cython
from libc.math cimport INFINITY, isfinite
from libc.stdint cimport int16_t, int32_t, uint64_t
from libc.string cimport memset

from skdtx._engine.common cimport (
    TIE,
    Byte,
    Index,
    Key,
    bits_of,
    index_of,
    is_cut,
    make_key,
    rank_of,
)
from skdtx._engine.sorting cimport sort_keys
from skdtx._engine.table cimport (
    MAX_NARROW,
    NARROW,
    PRESORTED,
    SPARSE,
    WIDE,
    Column,
    Table,
)
from skdtx._engine.threads cimport Clock, spend

cdef enum:
    HASH_BITS = 12
    FEW_RANKS = 16  # so few are counted, and gain nothing by a commonest value
    N_PROBES = 64
    MAX_CAPPINGS = 100
    CELLS_FOR_THREADS = 100_000  # below this, starting threads costs more than they save

    # A column is counted rather than presorted if it has only a handful of values, or
    # so many rows for each that it can be counted in most nodes.
    HANDFUL = 16
    ROWS_A_VALUE = 96
    ROWS_A_VALUE_IF_SHALLOW = 2
    SHALLOW = 6
    MANY_ROWS = 2000
    ROWS_A_CODE = 8  # of a bundle


def rank_table(
    values,
    schema,
    *,
    bint presort=True,
    bint bundle=False,
    max_depth=None,
    max_bins=None,
    sample=None,
    n_jobs=None,
    bint single_use=False,
):
    """Rank every column, or bin it by the quantiles of the sample's rows.

    ``presort`` keeps many-valued columns in order, which pays if a node tries over a
    third of the columns. ``bundle`` pays if many trees count all the columns.
    """
    cdef Table table = Table(values, schema, single_use)
    cdef Index n_bins = min(max_bins or 0, table.n_rows), longest = table.n_rows
    sizes = stored = None
    if n_bins and sample is not None:
        sizes = sample.repeats * (sample.weight > 0)
        sizes = None if (sizes == 1).all() else sizes
    if isinstance(values, np.ndarray):
        waiting = _place_dense(table, presort, max_depth, n_bins)
    else:
        waiting, stored = range(table.n_columns), _place_sparse(table, n_bins)
        longest = 1 + max([table.columns[j].n_stored for j in range(table.n_columns)])

    def sort(part):
        Ranker(table, longest, n_bins, sizes, stored).sort(part)

    if len(waiting) * longest >= CELLS_FOR_THREADS:
        n_threads = count_threads(n_jobs)
        parts = [waiting[i::n_threads] for i in range(n_threads)]
        with table.alarm:
            list(in_threads(sort, parts, n_threads))
    elif waiting:
        sort(waiting)
    table.take_stock(min(table.n_rows // ROWS_A_CODE, MAX_NARROW) * bundle)
    return table


cdef list _place_dense(Table table, bint presort, max_depth, Index n_bins):
    """Rank the few-valued columns. Make room for the others, and list them."""
    cdef Index n_rows = table.n_rows, most = MAX_NARROW, n_narrow = 0, n_ranks = 0, j
    if presort:
        shallow = max_depth is not None and max_depth <= SHALLOW
        most = n_rows // (ROWS_A_VALUE_IF_SHALLOW if shallow else ROWS_A_VALUE)
        most = min(max(most, HANDFUL), MAX_NARROW)
    table.cells = table.values
    narrow = np.empty(n_rows * table.n_columns, np.uint8)
    lowest = np.empty(table.n_columns * min(n_rows, MAX_NARROW))
    table.narrow, table.lowest, table.highest = narrow, lowest, lowest

    cdef Ranker ranker = Ranker(table, MAX_NARROW + 1, n_bins)
    cdef list binned = [], others = []
    for j in range(table.n_columns):
        column = &table.columns[j]
        column.n_stored, column.start = n_rows, n_narrow * n_rows
        column.first_rank = n_ranks
        # A column of mostly one value is quick to sort in any node.
        common_row = _common_row(table.cells[:, j]) if n_rows > FEW_RANKS else -1
        limit = MAX_NARROW if common_row >= 0 and n_rows >= MANY_ROWS else most
        if ranker.hash(j, MAX_NARROW if column.nominal else min(limit, n_bins or limit)):
            if common_row >= 0 and column.n_ranks > FEW_RANKS:
                column.commonest = table.narrow[column.start + common_row]
            n_narrow, n_ranks = n_narrow + 1, n_ranks + column.n_ranks
        else:
            (binned if 0 < n_bins < most and not column.nominal else others).append(j)
    if not (binned or others):
        return []

    cdef Index n_hashed = n_narrow * n_rows, n_hashed_ranks = n_ranks, place
    for j in binned:  # narrow ranks come first
        table.columns[j].start, table.columns[j].first_rank = n_narrow * n_rows, n_ranks
        n_narrow, n_ranks = n_narrow + 1, n_ranks + n_bins + 1
    for place, j in enumerate(others):
        column = &table.columns[j]
        column.storage, column.start = PRESORTED if presort else WIDE, place * n_rows
        column.first_rank = n_ranks
        if n_bins and not column.nominal:
            n_ranks += n_bins + 1
        elif presort and not column.nominal:  # its keys lead to its rows' values
            column.first_rank = -1
        else:
            n_ranks += n_rows
    table.narrow = _extended(narrow[:n_hashed], n_narrow * n_rows)
    table.lowest = _extended(lowest[:n_hashed_ranks], n_ranks)
    table.highest = _extended(lowest[:n_hashed_ranks], n_ranks) if n_bins else table.lowest
    if presort:
        table.keys = np.empty(len(others) * n_rows, np.int64)
    else:
        table.wide = np.empty(len(others) * n_rows, np.int32)
    return binned + others


cdef _extended(start, Index size):
    array = np.empty(size, start.dtype)
    array[: len(start)] = start
    return array


cdef _place_sparse(Table table, Index n_bins):
    """Make room for every column, and return the stored values in order of column."""
    by_column = table.values.tocsc()
    cdef const Index[::1] starts = by_column.indptr.astype(np.intp)
    for j in range(table.n_columns):
        column = &table.columns[j]
        column.storage, column.first_rank = SPARSE, starts[j] + j
        column.start, column.n_stored = starts[j], starts[j + 1] - starts[j]
    table.sparse, table.keys = True, by_column.indices.astype(np.int64)
    table.row_start = table.values.indptr.astype(np.intp)
    table.row_columns = np.ascontiguousarray(table.values.indices, dtype=np.int32)
    table.lowest = np.empty(by_column.nnz + table.n_columns)
    table.highest = np.empty(by_column.nnz + table.n_columns) if n_bins else table.lowest
    return by_column.data


@cython.final
cdef class Ranker:
    """One thread's buffers for ranking columns of up to ``size`` values."""

    cdef Table table
    cdef Clock clock
    cdef double[::1] values
    cdef Key[::1] keys
    cdef Key[::1] spare
    cdef const double[::1] stored  # a sparse table's values, beside its keys
    cdef Index n_bins  # 0 for none
    cdef bint unit_sizes
    cdef const double[::1] row_sizes  # or else what each row counts towards quantiles
    cdef double total_size
    cdef double[::1] run_sizes

    def __init__(self, Table table, Index size, Index n_bins, sizes=None, stored=None):
        self.table, self.clock, self.n_bins = table, Clock(table.alarm), n_bins
        self.values, self.stored = np.empty(size), stored
        self.keys, self.spare = np.empty(size, np.int64), np.empty(size, np.int64)
        self.unit_sizes, self.row_sizes = sizes is None, sizes
        self.total_size = table.n_rows if sizes is None else sizes.sum()
        if n_bins:
            self.run_sizes = np.empty(size)

    cdef int hash(self, Index j, Index most) except -1:
        """Store a column as narrow, and return 1, unless it has more than `most` values.

        A hash table finds the distinct values, and only those are sorted.
        """
        cdef int16_t[1 << HASH_BITS] slots
        cdef Byte[MAX_NARROW] rank_of_found
        cdef uint64_t[MAX_NARROW + 1] found
        cdef uint64_t slot, factor = 0x2545F4914F6CDD1D
        cdef Index n_found = 0, n_rows = self.table.n_rows
        column = &self.table.columns[j]
        ranks = &self.table.narrow[column.start]
        cdef const double[:] cells = self.table.cells[:, j]
        with nogil:
            memset(slots, -1, sizeof(slots))
            for row in range(n_rows):
                bits = bits_of(cells[row])
                slot = (bits ^ bits >> 32) * factor >> 64 - HASH_BITS
                while slots[slot] >= 0 and found[slots[slot]] != bits:
                    slot = (slot + 1) % (1 << HASH_BITS)
                if slots[slot] < 0:
                    if n_found == most:
                        return 0
                    slots[slot], found[n_found] = <int16_t> n_found, bits
                    self.values[n_found] = cells[row]
                    n_found += 1
                ranks[row] = <Byte> slots[slot]
            self._rank(&self.keys[0], n_found, column)
            for i in range(n_found):
                rank_of_found[index_of(self.keys[i])] = <Byte> rank_of(self.keys[i])
            for row in range(n_rows):
                ranks[row] = rank_of_found[ranks[row]]
            spend(self.clock, 2 * n_rows)
        return 1

    def sort(self, columns):
        """Sort and store some columns, whose storage and places are decided."""
        cdef const Index[::1] chosen = np.array(columns, np.intp)
        with nogil:
            for c in range(chosen.shape[0]):
                self._sort(chosen[c])

    cdef int _sort(self, Index j) except -1 nogil:
        column, keys = &self.table.columns[j], &self.keys[0]
        cdef Index n = column.n_stored
        if column.storage == SPARSE:
            for i in range(n):
                self.values[i] = self.stored[column.start + i]
            self.values[n] = 0.0  # it stands for all the zeros
            n += 1
        else:
            for row in range(n):
                self.values[row] = self.table.cells[row, j]
        if column.storage == PRESORTED:
            keys = &self.table.keys[column.start]
        self._rank(keys, n, column)
        if 0 < self.n_bins < column.n_values and not column.nominal:
            self._merge_into_bins(keys, n, column)
        self._store(keys, n, column)
        return spend(self.clock, 10 * n)

    cdef int _rank(self, Key* keys, Index n, Column* column) except -1 nogil:
        """Turn `values` into keys in order, with the missing ones last.

        Until a key has its rank, its high half is a rough place. Keys that share a
        place are spread out over finer ones, until the first holds a single value.
        """
        cdef Index n_known = 0, n_missing = 0, start = 0, stop, rank = 0
        cdef double low, high
        for i in range(n):
            if isfinite(self.values[i]):  # an infinity would fit no scale
                keys[n_known] = i
                n_known += 1
            else:
                n_missing += 1
                keys[n - n_missing] = i
        cdef Index n_kept = self.n_bins if self.n_bins and not column.nominal else n
        n_kept *= column.first_rank >= 0  # the ranks whose values are stored
        while start < n_known:
            stop, low, high = start + 1, INFINITY, -INFINITY
            while stop < n_known and not is_cut(keys, stop - 1):
                stop += 1
            if stop - start > 1 or rank < n_kept:  # a needless read misses the cache
                for i in range(start, stop):
                    value = self.values[index_of(keys[i])]
                    low, high = min(low, value), max(high, value)
            if low < high:
                self._spread(keys + start, stop - start, low, high)
                spend(self.clock, 10 * (stop - start))
                continue
            for i in range(start, stop):
                keys[i] = make_key(rank, index_of(keys[i]))
            if rank < n_kept:
                self.table.lowest[column.first_rank + rank] = low
                self.table.highest[column.first_rank + rank] = low
            start, rank = stop, rank + 1
        for i in range(n_known, n):
            keys[i] = make_key(rank, keys[i])
        column.n_values, column.n_ranks = rank, rank + (n_missing > 0)
        return 0

    cdef void _spread(self, Key* keys, Index n, double low, double high) noexcept nogil:
        """Sort keys by where their values lie on a scale from `low` to `high`."""
        cdef Index top = 2**20 - 1 if n < 2**12 else 2**30 - 1
        cdef double unit = 1.0 if high - low < INFINITY else 0.5
        for i in range(n):
            index = index_of(keys[i])
            height = (unit * self.values[index] - unit * low) / (unit * high - unit * low)
            self.spare[i] = make_key(<Key> (height * top), index)
        sort_keys(&self.spare[0], keys, n, top)

    cdef void _merge_into_bins(self, Key* keys, Index n, Column* column) noexcept nogil:
        """Merge neighbouring ranks into bins of about equal size.

        A very common value counts as no more than one bin, so that the other values
        still share all the other bins. Absent rows go with the value before them.
        """
        cdef Index n_runs = column.n_values, bins_left = self.n_bins, runs_left = 0
        cdef Index latest = -1, run = -1, last = 0  # the index of the highest value yet
        cdef double filled = 0, goal = 0, remaining = 0
        cdef bint full
        self._measure_runs(keys, n, column)
        cap = self._even_size(n_runs)
        for rank in range(n_runs):
            remaining += min(self.run_sizes[rank], cap)
            runs_left += self.run_sizes[rank] > 0.0
        lowest = &self.table.lowest[column.first_rank]
        highest = &self.table.highest[column.first_rank]
        for i in range(n):
            rank, index = rank_of(keys[i]), index_of(keys[i])
            if run < rank < n_runs and self.run_sizes[rank] > 0.0:
                run, size = rank, min(self.run_sizes[rank], cap)
                full = max(filled + size / 2.0, size) >= goal * (1.0 - TIE)
                if bins_left and (full or runs_left <= bins_left):
                    highest[max(latest, 0)] = self.values[last]
                    lowest[latest + 1] = self.values[index]
                    latest, goal, filled = latest + 1, remaining / bins_left, 0.0
                    bins_left -= 1
                filled, remaining = filled + size, remaining - size
                runs_left, last = runs_left - 1, index
            keys[i] = make_key(max(latest, 0) + (rank == n_runs), index)
        highest[max(latest, 0)], column.n_values = self.values[last], max(latest, 0) + 1
        column.n_ranks += column.n_values - n_runs

    cdef void _measure_runs(self, Key* keys, Index n, Column* column) noexcept nogil:
        """Add up the sizes of each rank's rows in `run_sizes`."""
        cdef double size, zeros = self.total_size
        cdef Index row, zero = 0
        for rank in range(column.n_ranks):
            self.run_sizes[rank] = 0.0
        for i in range(n):
            row = index_of(keys[i])
            if row == column.n_stored:
                zero = rank_of(keys[i])
                continue
            if column.storage == SPARSE:
                row = self.table.keys[column.start + row]
            size = 1.0 if self.unit_sizes else self.row_sizes[row]
            self.run_sizes[rank_of(keys[i])] += size
            zeros -= size
        if column.storage == SPARSE and zeros > TIE * self.total_size:
            self.run_sizes[zero] += zeros

    cdef double _even_size(self, Index n_runs) noexcept nogil:
        """Return the size of an even bin, when no run counts for more than that."""
        cdef double cap = INFINITY, total, largest
        cdef Index n_present
        for _ in range(MAX_CAPPINGS):
            total, largest, n_present = 0.0, 0.0, 0
            for i in range(n_runs):
                size = self.run_sizes[i]
                total, largest = total + min(size, cap), max(largest, size)
                n_present += size > 0.0
            if total / self.n_bins > 0.99 * min(cap, largest) or n_present <= self.n_bins:
                break
            cap = total / self.n_bins
        return cap

    cdef void _store(self, const Key* keys, Index n, Column* column) noexcept nogil:
        cdef Byte* narrow
        if column.storage == NARROW:
            narrow = &self.table.narrow[column.start]
            for i in range(n):
                narrow[index_of(keys[i])] = <Byte> rank_of(keys[i])
        elif column.storage == WIDE:
            for i in range(n):
                self.table.wide[column.start + index_of(keys[i])] = <int32_t> rank_of(keys[i])
        elif column.storage == SPARSE:
            for i in range(n):
                rank, index = rank_of(keys[i]), index_of(keys[i])
                if index == column.n_stored:
                    column.commonest = rank
                else:
                    self.table.keys[column.start + index] |= make_key(rank, 0)


cdef Index _common_row(const double[:] cells) noexcept nogil:
    """Return a row whose value fills most of a few cells, or -1. It only speeds a search."""
    cdef Index step = max(cells.shape[0] // N_PROBES, 1), leader = 0, lead = 0, n_found = 0
    cdef Index n_probes = (cells.shape[0] - 1) // step + 1
    for i in range(n_probes):  # Boyer and Moore's majority vote
        leader = leader if lead else i * step
        lead += 1 if bits_of(cells[i * step]) == bits_of(cells[leader]) else -1
    for i in range(n_probes):
        n_found += bits_of(cells[i * step]) == bits_of(cells[leader])
    return leader if 5 * n_found > 2 * n_probes else -1
