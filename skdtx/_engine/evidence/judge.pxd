from skdtx._engine.common cimport Index, Key
from skdtx._engine.evidence.categories cimport TableTest
from skdtx._engine.evidence.clusters cimport ClusterTest
from skdtx._engine.node cimport Node
from skdtx._engine.search.cut cimport Cut
from skdtx._engine.search.searcher cimport Searcher


cdef inline double margin(double log_bound) noexcept nogil:
    """Return how far apart two log bounds must be, not to tie."""
    return 1e-7 * (1.0 + abs(log_bound))


cdef class Judge:
    cdef Searcher searcher
    cdef TableTest table_test
    cdef ClusterTest cluster_test  # None if rows are independent
    cdef Key[:, ::1] keys  # room to sort the cuts
    cdef Cut* winner

    cdef double choose(self, Node node) except? 1 nogil
    cdef int _bound_rivals(self, Node node, double goal, Index n_tests) except -1 nogil
    cdef double _judge_alone(self, Node node, Cut* cut, Index n_tests) except? 1 nogil
    cdef double _rough_bound(self, Node node, Cut* cut, double highest) except? -1 nogil
    cdef double test(self, Node node, Cut* cut) except? -1 nogil
    cdef double _test_weighed(self, Node node, Cut* cut) except? -1 nogil
    cdef Cut* _lowest_bound(self, Cut* leader) noexcept nogil
    cdef double _joint_bound(self, Index n_tests) noexcept nogil
    cdef double _highest_that_matters(
        self, double lowest, double goal, Index n_tests
    ) noexcept nogil
    cdef Index _sort_supporters(self, double lowest, Index n_tests) noexcept nogil
    cdef double _supporter(self, Index k) noexcept nogil
