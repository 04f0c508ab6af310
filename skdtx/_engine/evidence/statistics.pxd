from skdtx._engine.entries cimport Entries
from skdtx._engine.node cimport Node
from skdtx._engine.search.columns cimport ColumnReader, Ordered
from skdtx._engine.search.cut cimport Cut


cdef class Statistic:
    cdef Entries entries
    cdef ColumnReader reader
    cdef double[::1] left  # room for a sum of each class or score

    cdef double quick(self, Node node, Ordered column, const Cut* cut) noexcept nogil
    cdef double at_most(self, Node node, Cut* cut) except? -1 nogil
    cdef bint bracket(self, Node node, Cut* cut, double* statistics) noexcept nogil
    cdef double full(self, Node node, Cut* cut) except? -1 nogil
    cdef void weigh_sides(self, Node node, Cut* cut) noexcept nogil


cdef Statistic new_statistic(ColumnReader reader)
