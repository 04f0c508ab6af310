from libc.stdint cimport int32_t, uint64_t

from skdtx._engine.common cimport Byte, Index, Row, vectorized

cdef enum:
    KNOTS = 16  # on each side of the mean, in the histogram of a node's targets
    SIDE_BY_SIDE = 5  # columns that can be counted in one pass
    LANES = 4  # a scan takes classes so many at a time

cdef struct Stretch:  # some neighbouring entries
    Index n
    bint plain  # all weights and repeats are 1
    bint single  # all repeats are
    const double* weight
    const double* repeats

cdef struct Pairs:  # two statistics of some neighbouring entries, and their rows
    Index n
    const Row* rows
    const double* firsts
    const double* seconds

cdef struct Scan:  # of a column's cells, for the highest sum of squares between two sides
    uint64_t[4] filled  # a bit for each cell
    Index n_words  # of those
    bint apart  # each cell is a side of its own instead
    double total  # the weight of the node
    double least  # that of a side
    double empty  # half the lightest row's
    double gain  # is raised to the highest
    double sum  # with `apart`, what parting all the cells gains
    Index n_sides  # that leave a row out

cdef struct Moments:
    double first  # weighted sums of some values, and of their squares
    double second
    double noise  # the variance of `first`
    double distance  # the weighted sum of their sizes

cdef struct Side:
    double weight
    double noise  # the sum of its observations' squared weights

cdef struct Clipping:  # how deviations are winsorized
    double limit
    double mean  # of the deviations after that, which is taken off


cdef inline double clipped(Clipping clipping, double deviation) noexcept nogil:
    return max(min(deviation, clipping.limit), -clipping.limit) - clipping.mean


cdef vectorized count_columns(
    Pairs pairs, const Byte** ranks, double** cells, Index n_columns
) noexcept nogil
cdef vectorized count_column(
    Pairs pairs, const Byte* ranks, double* cells, Index n_ranks
) noexcept nogil
cdef vectorized best_threshold(
    const double* cells, Index n, const double* before, double shift, double total, double least,
    double* gain,
) noexcept nogil
cdef vectorized subtract_cells(
    double* cells, const double* others, Index n, double shift
) noexcept nogil
cdef vectorized remainder(
    const double* total, const double* cells, Index n, double* rest
) noexcept nogil
cdef vectorized scan_pairs(Scan* scan, double* cells) noexcept nogil
cdef vectorized scan_classes(
    Scan* scan, int32_t* cells, Index width, const double* shares, double* seen
) noexcept nogil
cdef vectorized weigh(const Stretch* rows, Side* whole, double* repeats) noexcept nogil
cdef vectorized weigh_sides(
    const Stretch* rows, const Byte* goes_left, Side* left, Side* right
) noexcept nogil
cdef vectorized count_left(const Byte* goes_left, Index n, Index* n_left) noexcept nogil
cdef vectorized sum_and_range(
    const Stretch* rows, const double* values, double* total, double* low, double* high
) noexcept nogil
cdef vectorized centre(
    const Stretch* rows, double mean, double* values, double* weighted, Moments* out
) noexcept nogil
cdef vectorized add_up_clipped(
    const Stretch* rows, const double* deviation, Clipping clipping, Moments* out
) noexcept nogil
cdef vectorized add_up_left(
    const Stretch* rows,
    const Byte* goes_left,
    const double* deviation,
    Clipping clipping,
    double* centred,
    double* clipped_sum,
) noexcept nogil
cdef vectorized place_between_knots(
    const double* deviation,
    Index n,
    Clipping clipping,
    double lowest,
    double highest,
    int32_t* cells,
    double* past,
) noexcept nogil
cdef vectorized tilted_moments(
    const double* points, const double* chances, Index n, double unit, double t,
    double* moments,
) noexcept nogil
cdef vectorized squared_residuals(
    const double* y, const double* weight, const double* scores, Index n,
    double* residuals, double* loss,
) noexcept nogil
cdef vectorized logistic_residuals(
    const double* y, const double* weight, const double* scores, Index n,
    double* residuals, double* loss,
) noexcept nogil
cdef vectorized softmax_residuals(
    const double* y, const double* weight, const double* scores, Index n, Index n_classes,
    Index step, double* residuals, double* loss,
) noexcept nogil
