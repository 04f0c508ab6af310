from skdtx._engine.common cimport Index, Seed
from skdtx._engine.entries cimport Entries
from skdtx._engine.limits cimport Limits
from skdtx._engine.threads cimport Team
from skdtx._engine.vectors cimport Clipping, Moments

cdef struct Place:  # of a node, in its tree
    Index start  # its stretch of the entries
    Index stop
    Index depth
    Seed seed
    double lower  # the bounds that monotonic constraints set
    double upper

cdef struct Group:  # the rows of one class; all of them, for a numeric target
    Index label
    Index start
    Index stop
    double weight
    double repeats
    double scale  # observations for each unit of weight
    double left  # the weight on the left of the cut that was last tested

cdef struct Score:
    double mean
    double squares
    double spread

cdef struct Null:  # how the statistic of a cut behaves by chance
    double dof  # it is `shift` plus a chi-square of `dof`
    double shift
    double n_observed  # what the groups' effective sizes add up to
    double rarest  # the shares of two classes
    double commonest
    double variance  # of the clipped deviations, and their range; 0 for classes
    double lowest
    double highest


cdef class Node:
    cdef Entries entries
    cdef Limits limits
    cdef Team team
    cdef list memory

    cdef Place at
    cdef Index n_rows
    cdef Group* groups
    cdef Index n_groups
    cdef double weight
    cdef double repeats
    cdef double effective_n
    cdef bint pure
    cdef double impurity
    cdef double tolerance  # gains that are closer are ties
    cdef double[::1] sums  # what the criterion is shown
    cdef Null null

    # Its histograms of all narrow columns, or NULL, and how far its mean is from theirs.
    cdef const double* histograms
    cdef double histogram_shift

    cdef double statistic_per_gain  # for classes; 0 if it is no multiple of the gain

    # For a numeric target, or the one of several scores that it is turned to.
    cdef Index score
    cdef Score* scores
    cdef double* deviation  # by position
    cdef double* centred
    cdef double value  # what it predicts
    cdef double mean
    cdef double mean_error  # what rounding took from it
    cdef Moments moments  # of the deviations
    cdef double lowest
    cdef double highest
    cdef Clipping clipping
    cdef double clipped_squares
    cdef Index version  # changes whenever those do

    cdef int describe(self) except -1 nogil
    cdef int calibrate(self) except -1 nogil
    cdef int turn_to(self, Index score) except -1 nogil
    cdef double weight_on_left(self) noexcept nogil
    cdef void gather(self, Index start, Index stop) noexcept nogil
    cdef int _gather_all(self) except -1 nogil
    cdef double _weigh(self, Group* group) noexcept nogil


cdef inline bint is_pair(Node node) noexcept nogil:
    """Say whether a node is two single observations, of which no split is evidence."""
    if node.n_rows != 2 or node.limits.textbook or node.limits.uneven_exposure:
        return False
    return node.entries.plain or (node.limits.rough and node.repeats <= 2.0)


cdef Node new_node(Entries entries, Team team)
cdef double half_deviance(double observed, double expected) noexcept nogil
