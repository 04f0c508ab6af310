from libc.stdint cimport int32_t

from skdtx._engine.common cimport Byte, Index, Key, Seed
from skdtx._engine.evidence.statistics cimport Statistic
from skdtx._engine.limits cimport Limits
from skdtx._engine.node cimport Node
from skdtx._engine.search.columns cimport ColumnReader
from skdtx._engine.search.cut cimport Cut
from skdtx._engine.search.cutter cimport Cutter
from skdtx._engine.search.screen cimport Screen
from skdtx._engine.table cimport Table

cdef struct Screened:
    Index column
    double ceiling  # the most that it can gain


cdef class Searcher:
    cdef Table table
    cdef Limits limits
    cdef ColumnReader reader
    cdef Cutter cutter
    cdef Statistic statistic
    cdef list memory
    cdef Cut* cuts  # those that might win, and room for one more
    cdef Index n_cuts
    cdef Index n_tried  # the columns that vary
    cdef bint shuffle
    cdef Screen screen  # None if it does not suit the rules
    cdef Screened* screened
    cdef int32_t[::1] draws  # the columns, in the order drawn
    cdef Key[::1] constant_in  # by column: the start and stop of a node where it is constant
    cdef Byte[::1] is_stored  # whether the node has a cell of the sparse column, if listed

    cdef void start_tree(self, bint shuffle) noexcept nogil
    cdef int search(self, Node node, Index first, Index stop) except -1 nogil
    cdef void absorb(self, Searcher other) noexcept nogil
    cdef int count_candidates(self, Node node, Cut* cut) except -1 nogil
    cdef Index _count_ahead(self, Node node, Index first, Index stop) noexcept nogil
    cdef int _try_screened(self, Node node) except -1 nogil
    cdef inline bint _is_constant(self, Node node, Index j) noexcept nogil
    cdef int _try_column(self, Node node, Index j) except -1 nogil
    cdef bint _mark_stored(self, Node node, bint mark) noexcept nogil
    cdef Seed _draw(self, Index first, Index stop, Seed seed) noexcept nogil
    cdef void _prefetch(self, Index first, Index stop) noexcept nogil
    cdef void _prefetch_ranks(self, Node node, Index j) noexcept nogil
    cdef void _undo_draws(self, Index n_drawn) noexcept nogil
