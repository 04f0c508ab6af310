from libc.stdint cimport int32_t, uint16_t

from skdtx._engine.common cimport Byte, Index, Key
from skdtx._engine.threads cimport Alarm

cdef enum:
    MAX_NARROW = 256  # ranks that fit in a byte

cdef enum Storage:
    NARROW  # each row's rank, in one byte
    WIDE  # or in four
    PRESORTED  # each row's key, in order of rank
    SPARSE  # the keys of the stored cells alone, in order of row

cdef struct Column:
    Storage storage
    Index start  # in the buffer of its storage
    Index n_stored
    Index n_values  # distinct values or bins; this is also the rank of a missing cell
    Index n_ranks  # one more, if any cell is missing
    Index commonest  # the rank of zero if sparse, or else of most cells; or -1
    Index first_rank  # in buffers that go by rank; -1 if it has no place there
    bint nominal

cdef struct Bundle:  # narrow columns whose ranks share a byte, to be counted as one
    const Byte* codes  # by row; the first column's rank is the lowest digit
    Index n_codes
    const Index* columns
    Index n_columns
    # Or columns of mostly one value, with no codes. They list their other cells by row,
    # as places after the first column's `first_rank`.
    const Index* row_start
    const uint16_t* places


cdef class Table:
    cdef readonly object values  # float64: an array, or a CSR array
    cdef readonly tuple schema
    cdef readonly Index n_rows
    cdef readonly Index n_columns
    cdef readonly Alarm alarm  # for all threads that work on the table
    cdef readonly bint single_use  # a tree may use up the keys, and spare a copy
    cdef list memory
    cdef Column* columns

    cdef Byte[::1] narrow
    cdef int32_t[::1] wide
    cdef Key[::1] keys
    cdef double[::1] lowest  # by rank: the least and the greatest value in each bin
    cdef double[::1] highest

    cdef bint sparse
    cdef const double[:, :] cells  # the values, unless they are sparse
    cdef const Index[::1] row_start  # if they are: where each row's columns start
    cdef const int32_t[::1] row_columns

    cdef Index n_presorted
    cdef Index n_narrow
    cdef Bundle* bundles  # each narrow column is in one
    cdef Index n_bundles
    cdef Index n_narrow_ranks  # they come first in buffers that go by rank
    cdef Index most_ranks  # of a column that is not presorted
    cdef readonly Index most_categories  # the ranks of a nominal column; 0 if there is none
    cdef bint has_commonest

    cdef int take_stock(self, Index most_codes) except -1
    cdef Index _bundle_scarce(self, Index* columns) except -1
    cdef int _list_cells(self, Index* columns, Index n_columns) except -1
    cdef int _bundle(self, Key* keys, Index n, Index* columns, Index most_codes) except -1


cdef double midpoint(double below, double above) noexcept nogil
