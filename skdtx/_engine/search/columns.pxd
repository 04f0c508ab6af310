from libc.stdint cimport int32_t, uint32_t

from skdtx._engine.common cimport Byte, Index, Key, rank_of
from skdtx._engine.entries cimport Entries
from skdtx._engine.node cimport Node
from skdtx._engine.search.cut cimport Cut
from skdtx._engine.search.histograms cimport Counter
from skdtx._engine.table cimport Column, Table

cdef struct Ordered:  # the keys of a column's entries in a node
    Key* keys
    int32_t n  # so that the whole is passed in two registers
    bint unit  # they are all of rows of weight 1

cdef struct Sides:  # which ranks go left
    const Byte* categories  # NULL for a threshold
    uint32_t first_right  # or else all but a stretch: missing cells come after it
    uint32_t n_right


cdef inline bint varies(Ordered column) noexcept nogil:
    return column.n > 1 and rank_of(column.keys[0]) != rank_of(column.keys[column.n - 1])


cdef inline bint is_left(Sides sides, Index rank) noexcept nogil:
    if sides.categories != NULL:
        return sides.categories[rank]
    return <uint32_t> rank - sides.first_right >= sides.n_right


cdef class ColumnReader:
    cdef Entries entries
    cdef Table table
    cdef Counter counter
    cdef Index first_merged  # the position of this thread's merged entries
    cdef bint medians
    cdef bint same_rows  # every column has the same entries
    cdef Key[::1] keys
    cdef Key[::1] spare  # free for others to use, once `ordered` has returned
    cdef Byte[::1] left_categories
    cdef Index[::1] group_of  # by label
    cdef Index[::1] n_common  # by group

    # What the threads that mark sides are given.
    cdef Sides sides
    cdef const Column* marked
    cdef Index first_marked

    cdef int ordered(self, Node node, Index j, Ordered* out) except -1 nogil
    cdef bint would_count(self, Node node, const Column* column) noexcept nogil
    cdef bint is_quick(self, Node node, Index j) noexcept nogil
    cdef Sides sides_of(self, const Cut* cut) noexcept nogil
    cdef int mark_sides(self, Node node, const Cut* cut) except -1 nogil
    cdef int list_ranks(self, Node node, Index j, int32_t* ranks) except -1 nogil
    cdef Index stored_keys(self, Node node, Index j, Key* found) except -1 nogil
    cdef bint _skips(self, Node node, const Column* column) noexcept nogil
    cdef Index _sorted_keys(self, Node node, const Column* column, bint skips) noexcept nogil
    cdef Index _add_commonest(self, Node node, const Column* column, Index n_others) noexcept nogil
    cdef Index _list_zeros(self, Node node, const Column* column, Index n_others) noexcept nogil
    cdef void _mark(self, Index start, Index stop) noexcept nogil
