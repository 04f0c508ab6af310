from libc.stdint cimport int32_t

from skdtx._engine.common cimport Byte, Index, Row
from skdtx._engine.entries cimport Entries
from skdtx._engine.node cimport Node
from skdtx._engine.table cimport Column, Table
from skdtx._engine.vectors cimport Scan


cdef class Screen:
    cdef Entries entries
    cdef Table table
    cdef Index most_rows  # of a node that has no histograms

    # The node at hand.
    cdef bint counted  # its histograms are used
    cdef double reached  # the highest gain that a cut is known to have
    cdef Scan scan
    cdef Index width  # of a cell of `classes`; 0 unless the node has more than two
    cdef double[::1] shares  # of the node, by place in such a cell

    # By position in the node: what a row adds to `pairs` or to `classes`, and where.
    cdef double[::1] amounts
    cdef int32_t[::1] counts
    cdef Byte[::1] places

    # Room for the column at hand. The cells are zeros between columns.
    cdef double[::1] pairs
    cdef int32_t[::1] classes
    cdef double[::1] seen
    cdef Row[::1] chosen  # positions, each followed by a byte of its rank

    cdef bint start(self, Node node) noexcept nogil
    cdef bint _start_classes(self, Node node) noexcept nogil
    cdef double ceiling(self, Node node, Index j) noexcept nogil
    cdef double _of_histogram(self, Node node, const Column* column) noexcept nogil
    cdef double _of_ranks(self, Node node, const Column* column) noexcept nogil
    cdef inline double _floor(self, Node node) noexcept nogil
    cdef double _of_keys(self, Node node, const Column* column) noexcept nogil
    cdef inline void _count(self, Node node, const Column* column, bint skips) noexcept nogil
