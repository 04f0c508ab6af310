from skdtx._engine.common cimport Index, Key
from skdtx._engine.entries cimport Entries
from skdtx._engine.node cimport Group, Node
from skdtx._engine.table cimport Bundle, Column, Table
from skdtx._engine.vectors cimport SIDE_BY_SIDE, Pairs

cdef struct Origin:  # the node that some histograms were added up in
    double mean
    double mean_error
    double squares

cdef struct Inheritance:  # what a node gets from its parent's histograms
    Index slot  # for its own
    bint ready  # they are there already
    bint subtracts  # they are to be taken from its parent's, in the slot before
    Origin origin


cdef class Histograms:
    cdef Node node
    cdef Entries entries
    cdef Table table
    cdef double[:, ::1] slots
    cdef Index n_slots
    cdef Index n_pairs
    cdef Index min_rows  # of a node that is worth counting
    cdef list memory
    cdef Bundle* counted  # the table's bundles, or their columns if the node is small
    cdef Inheritance held  # by the node at hand
    cdef double parent_shift  # how far its mean is from that of its parent's histograms

    cdef int fill(self, Inheritance inheritance, bint wanted) except -1 nogil
    cdef void hand_down(
        self, Index n_larger, Inheritance* smaller, Inheritance* larger
    ) noexcept nogil
    cdef Index _list_bundles(self) noexcept nogil
    cdef double* _cells(self, Index slot, Index block) noexcept nogil
    cdef int _count(self, Index first, Index stop) except -1 nogil
    cdef void _count_some(self, const Bundle* bundles, Index n_bundles) noexcept nogil
    cdef void _count_listed(self, const Bundle* bundle, Pairs pairs, double* cells) noexcept nogil
    cdef void _unbundle(self, const Bundle* bundle, double* joint, double* cells) noexcept nogil
    cdef void _subtract(self, const Column* column) noexcept nogil


cdef class Counter:
    cdef Entries entries
    cdef Table table
    cdef Index first_merged
    cdef double[::1] cells
    cdef double[:, ::1] batch  # the cells of a few narrow columns, counted together
    cdef const Column* in_batch[<int> SIDE_BY_SIDE]
    cdef Index n_in_batch

    cdef void count_batch(self, Node node) noexcept nogil
    cdef Index merged_keys(self, Node node, const Column* column, Key* keys) noexcept nogil
    cdef void _count(
        self, const Column* column, const Group* group, Index pair, double* cells
    ) noexcept nogil
