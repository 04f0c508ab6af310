from skdtx._engine.common cimport Index, Seed
from skdtx._engine.entries cimport Entries
from skdtx._engine.evidence.judge cimport Judge
from skdtx._engine.evidence.lookahead cimport Lookahead
from skdtx._engine.grow.partition cimport Partitioner
from skdtx._engine.grow.records cimport Records
from skdtx._engine.grow.tasks cimport Task, Tasks
from skdtx._engine.limits cimport Limits
from skdtx._engine.node cimport Node
from skdtx._engine.search.columns cimport ColumnReader
from skdtx._engine.search.cut cimport Cut
from skdtx._engine.search.histograms cimport Histograms
from skdtx._engine.search.searcher cimport Searcher
from skdtx._engine.table cimport Table
from skdtx._engine.threads cimport Clock, Team


cdef class Builder:
    cdef Table table
    cdef Limits limits
    cdef Entries entries
    cdef Team team
    cdef Clock clock
    cdef void** peers  # the builder of each of the team's threads, if this one leads

    cdef Node node
    cdef ColumnReader reader
    cdef Histograms histograms
    cdef Searcher searcher
    cdef Judge judge
    cdef Lookahead lookahead
    cdef Partitioner partitioner
    cdef Tasks tasks
    cdef Records records

    cdef void start_tree(self, bint shuffle) noexcept nogil
    cdef int grow_subtree(self, Task task) except -1 nogil
    cdef int grow_best_first(self, Task root) except -1 nogil
    cdef int grow_node(self, Task task, bint may_split) except -1 nogil
    cdef int partition(self, bint with_keys) except -1 nogil
    cdef int _search(self) except -1 nogil
    cdef int _record_split(self, const Cut* cut, double log_pchance) except -1 nogil
    cdef void _prefetch_values(self, const Cut* cut) noexcept nogil
    cdef double _threshold(self, const Cut* cut) noexcept nogil
    cdef int _record_subset(self, const Cut* cut, bint missing_left) except -1 nogil
    cdef int _push_children(self, const Cut* cut) except -1 nogil
    cdef double _middle_value(self) noexcept nogil


cdef Task root_task(Index n_rows, Seed seed) noexcept nogil
