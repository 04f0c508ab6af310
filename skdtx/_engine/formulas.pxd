from libc.math cimport isfinite

from skdtx._engine.common cimport Index

# An impurity reads the `n` statistics at `left`, and a gain those at `right` too.
ctypedef double (*Function)(const double* left, const double* right, Index n) noexcept nogil

cdef enum:  # the statistics of a numeric target
    WEIGHT
    SUM  # or the mean, as a criterion is shown it
    SQUARES  # or the variance


cdef class Formula:
    cdef Function compiled  # NULL if there is only the Python function
    cdef str name
    cdef object function  # None if it is built in
    cdef object machine_code  # which owns `compiled`

    cdef double in_python(self, const double* left, const double* right, Index n) except? -1


cdef inline double evaluate(
    Formula formula, const double* left, const double* right, Index n
) except? -1 nogil:
    if formula.compiled != NULL:
        result = formula.compiled(left, right, n)
        if isfinite(result):
            return result
    with gil:
        return formula.in_python(left, right, n)


cdef inline void as_moments(double* sums, double mean) noexcept nogil:
    """Turn sums about a mean into what a criterion reads: weight, mean and variance."""
    cdef double shift = sums[<int> SUM] / sums[<int> WEIGHT]
    sums[<int> SUM] = mean + shift
    sums[<int> SQUARES] = max(sums[<int> SQUARES] / sums[<int> WEIGHT] - shift * shift, 0.0)
