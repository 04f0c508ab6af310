"""A criterion's functions as the kernels call them, and those of the built-in ones."""

import numpy as np

cimport cython
from libc.math cimport NAN, isfinite, log, log1p, log2, sqrt


@cython.final
cdef class Formula:
    """A function of a node's statistics, with its machine code if it has any.

    Compiled code cannot raise, and returns NaN instead. The Python function is then
    called on the same statistics, so that its own exception reaches the user.
    """

    def __init__(self, str name, function=None, machine_code=None):
        self.name, self.function, self.machine_code = name, function, machine_code
        if machine_code is not None:
            self.compiled = <Function> <size_t> machine_code.address

    def __call__(self, const double[::1] left not None, const double[::1] right=None):
        if right is not None and right.shape[0] != left.shape[0]:
            raise ValueError("The two sides must have as many statistics.")
        if right is None:
            return evaluate(self, &left[0], NULL, left.shape[0])
        return evaluate(self, &left[0], &right[0], left.shape[0])

    def __reduce__(self):
        return self.name  # which a built-in one has in this module

    cdef double in_python(self, const double* left, const double* right, Index n) except? -1:
        sides = [np.array([left[k] for k in range(n)])]
        if right != NULL:
            sides.append(np.array([right[k] for k in range(n)]))
        try:
            result = NAN if self.function is None else float(self.function(*sides))
        except (MemoryError, TimeoutError):  # these may come at any time
            raise
        except Exception as error:
            message = f"Criterion {self.name!r} failed: {type(error).__name__}: {error}"
            raise ValueError(message) from error
        if not isfinite(result):
            raise ValueError(f"Criterion {self.name!r} failed: it returned NaN or infinity.")
        return result


cdef Formula _built_in(str name, Function function):
    cdef Formula formula = Formula(name)
    formula.compiled = function
    return formula


cdef double _total(const double* counts, Index n) noexcept nogil:
    cdef double total = 0
    for k in range(n):
        total += counts[k]
    return total


cdef double _entropy(const double* counts, const double* _, Index n) noexcept nogil:
    cdef double total = _total(counts, n), bits = 0
    for k in range(n):
        if 0.0 < counts[k] < total:
            bits -= counts[k] / total * log2(counts[k] / total)
    return bits


cdef double _gini(const double* counts, const double* _, Index n) noexcept nogil:
    cdef double total = _total(counts, n), squares = 0
    for k in range(n):
        squares += counts[k] * counts[k]
    return 1.0 - squares / (total * total)


cdef double _variance(const double* moments, const double* _, Index n) noexcept nogil:
    return moments[<int> SQUARES]


cdef double _spread(const double* moments, const double* _, Index n) noexcept nogil:
    """Stand in for absolute error: a median is no function of sums."""
    return sqrt(moments[<int> SQUARES])


cdef double _poisson(const double* moments, const double* _, Index n) noexcept nogil:
    """Half the Poisson deviance, less a term that is the same for every split."""
    mean = moments[<int> SUM]
    return -mean * log(mean) if mean > 0.0 else 0.0


cdef double _gain_ratio(const double* left, const double* right, Index n) noexcept nogil:
    """Information gain, over the information in the sizes of the two sides."""
    cdef double n_left = _total(left, n), n_right = _total(right, n), gain = 0
    for k in range(n):
        if left[k] > 0.0:
            gain += left[k] * log(left[k] / n_left * (n_left + n_right) / (left[k] + right[k]))
        if right[k] > 0.0:
            gain += right[k] * log(right[k] / n_right * (n_left + n_right) / (left[k] + right[k]))
    return gain / (n_left * log1p(n_right / n_left) + n_right * log1p(n_left / n_right))


cdef double _chi2(const double* left, const double* right, Index n) noexcept nogil:
    """Pearson's statistic, per unit of weight."""
    cdef double n_left = _total(left, n), n_right = _total(right, n), statistic = 0
    for k in range(n):
        if left[k] + right[k] > 0.0:
            gap = left[k] / n_left - right[k] / n_right
            statistic += gap * gap / (left[k] + right[k])
    return statistic * n_left * n_right / (n_left + n_right)


entropy = _built_in("entropy", _entropy)
gini = _built_in("gini", _gini)
variance = _built_in("variance", _variance)
spread = _built_in("spread", _spread)
poisson = _built_in("poisson", _poisson)
gain_ratio = _built_in("gain_ratio", _gain_ratio)
chi2 = _built_in("chi2", _chi2)
