"""A column's best cut of the node at hand."""

from libc.stdint cimport int32_t

from skdtx._engine.common cimport Index, Key

cdef enum:
    MAX_LISTED = 32  # cuts of a column, up to which the test can look at each
    MAX_ENUMERATED = 10  # categories at a node, up to which every subset can be tried
    MANY_CATEGORIES = 16  # a column with more in a node also has its whole table tested

cdef struct Cut:
    Index column
    double gain
    bint nominal
    bint has_missing
    bint missing_left
    Key below  # the keys on either side of a threshold
    Key above
    int32_t* categories  # the ranks in the node, the left ones first
    Index n_categories
    Index n_left_categories

    # The search that found it.
    Index n_cuts  # how many there were to choose from; -1 until they are counted
    double first_share  # the left share of the first and of the last of them
    double last_share
    double* shares  # that of each; NULL unless they are few

    # Its test.
    bint tested  # or else the statistic is only an optimistic one
    double statistic
    double textbook  # Pearson's chi-square, or the share of variance explained
    double log_bound
    double left_weight
    double n_left  # the observations on each side
    double n_right
    double left_noise  # and the sums of their squared weights, on the same scale
    double right_noise
