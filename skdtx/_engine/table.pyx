"""The encoded table as ranks, made once for every tree that grows from it."""

import numpy as np

cimport cython
from libc.math cimport fabs, rint

from skdtx._engine.common cimport allocate, index_of, make_key, rank_of
from skdtx._engine.sorting cimport sort_keys
from skdtx._engine.threads cimport Clock, spend

cdef double[23] POWERS = [float(10**k) for k in range(23)]  # those that are exact

cdef enum:
    FEWEST_SCARCE = 16  # columns of mostly one value, that repay a list of their other cells
    MOST_SCARCE = 128
    MOST_PLACES = 1 << 14  # of such a list, for their cells to stay in the cache


@cython.final
cdef class Table:
    """Encoded values, and each column's ranks in the storage that suits it.

    ``rank_table`` fills one in.
    """

    def __init__(self, values, schema, bint single_use=False):
        self.values, self.schema, self.single_use = values, tuple(schema), single_use
        self.n_rows, self.n_columns = values.shape[0], len(schema)
        self.alarm, self.memory = Alarm(), []
        self.columns = <Column*> allocate(self.memory, self.n_columns, sizeof(Column))
        for j in range(self.n_columns):
            self.columns[j].nominal = schema[j].kind == "nominal"
            self.columns[j].commonest = -1

    cdef int take_stock(self, Index most_codes) except -1:
        """Note what growth needs to know of all the columns, once they are ranked."""
        cdef Index n_dense = 0 if self.sparse else self.n_columns
        narrow = <Key*> allocate(self.memory, 2 * self.n_columns, sizeof(Key))
        columns = <Index*> allocate(self.memory, n_dense, sizeof(Index))
        self.bundles = <Bundle*> allocate(self.memory, n_dense, sizeof(Bundle))
        cdef Index n_scarce = self._bundle_scarce(columns) if most_codes else 0, n = 0
        for j in range(self.n_columns):
            column = &self.columns[j]
            if column.storage == PRESORTED:
                self.n_presorted += 1
            else:
                self.most_ranks = max(self.most_ranks, column.n_ranks)
            if column.storage == NARROW:
                narrow[n] = make_key(column.n_ranks if most_codes else 1, j)
                n += not n_scarce or column.commonest < 0
                self.n_narrow_ranks = max(self.n_narrow_ranks, column.first_rank + column.n_ranks)
            if column.nominal:
                self.most_categories = max(self.most_categories, column.n_ranks)
            self.has_commonest |= column.commonest >= 0
        self.n_narrow = n + n_scarce
        sort_keys(narrow, narrow + self.n_columns, n, MAX_NARROW)
        return self._bundle(narrow + self.n_columns, n, columns + n_scarce, most_codes)

    cdef Index _bundle_scarce(self, Index* columns) except -1:
        """Bundle the narrow columns of mostly one value, if they are many. Count them."""
        cdef Index n = 0, first = 0
        for j in range(self.n_columns):
            if self.columns[j].storage == NARROW and self.columns[j].commonest >= 0:
                columns[n], n = j, n + 1
        if n < FEWEST_SCARCE:
            return 0
        for c in range(1, n + 1):
            limit = self.columns[columns[first]].first_rank + MOST_PLACES
            if c == n or c - first == MOST_SCARCE or self.columns[columns[c]].first_rank > limit:
                self._list_cells(columns + first, c - first)
                first = c
        return n

    cdef int _list_cells(self, Index* columns, Index n_columns) except -1:
        cdef Index n = 0, origin = self.columns[columns[0]].first_rank
        cdef uint16_t[::1] places = np.empty(self.n_rows * n_columns, np.uint16)
        row_start = <Index*> allocate(self.memory, self.n_rows + 1, sizeof(Index))
        cdef Clock clock = Clock(self.alarm)
        with nogil:
            for row in range(self.n_rows):
                spend(clock, n_columns)
                for c in range(n_columns):
                    column = &self.columns[columns[c]]
                    rank = self.narrow[column.start + row]
                    places[n] = <uint16_t> (column.first_rank - origin + rank)
                    n += rank != column.commonest
                row_start[row + 1] = n
        places = places[:n].copy()
        self.memory.append(places)
        self.bundles[self.n_bundles] = Bundle(NULL, 0, columns, n_columns, row_start, &places[0])
        self.n_bundles += 1
        return 0

    cdef int _bundle(self, Key* keys, Index n, Index* columns, Index most_codes) except -1:
        """Given narrow columns by size, join the smallest to the largest that is left."""
        cdef Index first = 0, last = n - 1
        cdef Byte[::1] codes
        while first <= last:
            columns[0], bundle = index_of(keys[last]), &self.bundles[self.n_bundles]
            column = &self.columns[columns[0]]
            bundle[0] = Bundle(&self.narrow[column.start], column.n_ranks, columns, 1, NULL, NULL)
            while first < last and bundle.n_codes * rank_of(keys[first]) <= most_codes:
                if bundle.n_columns == 1:
                    codes = np.empty(self.n_rows, np.uint8)
                    self.memory.append(codes)
                j = columns[bundle.n_columns] = index_of(keys[first])
                ranks = &self.narrow[self.columns[j].start]
                lower, place = bundle.codes, bundle.n_codes
                for row in range(self.n_rows):
                    codes[row] = <Byte> (lower[row] + place * ranks[row])
                bundle.codes, bundle.n_codes = &codes[0], place * rank_of(keys[first])
                bundle.n_columns, first = bundle.n_columns + 1, first + 1
            columns, last = columns + bundle.n_columns, last - 1
            self.n_bundles += 1
        return 0

    def order(self, Index j):
        """Return the rows by their rank in a dense column."""
        column = &self.columns[j]
        stretch = slice(column.start, column.start + self.n_rows)
        if column.storage == PRESORTED:
            return np.asarray(self.keys)[stretch] & 0xFFFFFFFF
        if column.storage == NARROW:
            return np.asarray(self.narrow)[stretch].argsort(kind="stable")
        return np.asarray(self.wide)[stretch].argsort(kind="stable")

    def bins(self, Index j):
        """Return the least and the greatest value in each bin of a binned column."""
        column = &self.columns[j]
        stretch = slice(column.first_rank, column.first_rank + column.n_values)
        return np.asarray(self.lowest)[stretch], np.asarray(self.highest)[stretch]


cdef double midpoint(double below, double above) noexcept nogil:
    """Return a midpoint that is at least `below` and less than `above`.

    Between 34.2 and 34.22 that is 34.21, not the 34.209999999999994 of binary sums.
    """
    cdef Index n_decimals = 11
    middle, size = below / 2 + above / 2, max(fabs(below), fabs(above))
    if middle * 4.0 != rint(middle * 4.0) or size > 1e11:
        while n_decimals < 22 and size * POWERS[n_decimals] < 1e13:  # keep 14 digits
            n_decimals += 1
        while n_decimals and size * POWERS[n_decimals] >= 1e14:
            n_decimals -= 1
        rounded = rint(middle * POWERS[n_decimals]) / POWERS[n_decimals]
        if fabs(rounded - middle) < 1e-4 * (above - below):
            middle = rounded
    return middle if below <= middle < above else below


def midpoints(below, above):
    """Return where a threshold would lie between each pair of finite values."""
    result = np.array(below, dtype=np.float64, order="C")
    cdef double[::1] middles = result.reshape(-1)
    cdef const double[::1] highs = np.ravel(np.asarray(above, dtype=np.float64))
    for i in range(middles.shape[0]):
        middles[i] = midpoint(middles[i], highs[i])
    return result
