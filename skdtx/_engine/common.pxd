"""The types that all kernels share, and keys.

A key holds a rank in its high half and an index in its low half. Keys in order are a
column in order, and tell ties from cuts without reading a value.
"""

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t

ctypedef Py_ssize_t Index
ctypedef int64_t Key
ctypedef int32_t Row  # a row's number or position, where there is one for each row
ctypedef uint16_t Label
ctypedef uint8_t Byte
ctypedef uint64_t Seed

cdef extern from "machine.h" nogil:
    ctypedef void vectorized
    const double TIE
    const double NEGLIGIBLE
    void prefetch(const void* address)
    int lowest_bit(uint64_t word)
    void add_pair(double* cell, double first, double second)  # in one instruction
    uint64_t bits_of(double value)
    double from_bits(uint64_t bits)


cdef inline Key make_key(Key rank, Key index) noexcept nogil:
    return rank << 32 | index


cdef inline Index rank_of(Key key) noexcept nogil:
    return key >> 32


cdef inline Index index_of(Key key) noexcept nogil:
    return <int32_t> key


cdef inline Key with_index(Key key, Key index) noexcept nogil:
    return key - index_of(key) + index


cdef inline bint is_cut(const Key* keys, Index i) noexcept nogil:
    """Say whether the ranks at `i` and `i + 1` differ."""
    return <int32_t> (<uint64_t> (keys[i] ^ keys[i + 1]) >> 32) != 0


cdef inline double clip(double value, double low, double high) noexcept nogil:
    return min(max(value, low), high)


cdef inline Seed scramble(Seed seed) noexcept nogil:
    """Return the next number of a SplitMix64 chain."""
    seed += 0x9E3779B97F4A7C15ULL
    seed = (seed ^ seed >> 30) * 0xBF58476D1CE4E5B9ULL
    seed = (seed ^ seed >> 27) * 0x94D049BB133111EBULL
    return seed ^ seed >> 31


cdef inline void* data_of(array, Index size) except NULL:
    """Return where a contiguous array keeps its items, which are of so many bytes.

    A memoryview takes a microsecond to make, and a boosting round would need two dozen.
    """
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    PyBuffer_Release(&view)
    if view.itemsize != size:
        raise TypeError(f"The array's items have {view.itemsize} bytes, not {size}.")
    return view.buf


cdef inline double* floats_of(array) except NULL:
    return <double*> data_of(array, sizeof(double))


cdef inline int32_t* integers_of(array) except NULL:
    return <int32_t*> data_of(array, sizeof(int32_t))


cdef inline void* allocate(list owner, Index n, Index size) except NULL:
    """Return room for `n` structs, all zeros, that lasts as long as a list.

    Buffers of numbers are memoryviews. One of structs would need a dtype as well.
    """
    cdef bytearray block = bytearray(max(n, 1) * size)
    owner.append(block)
    return <char*> block
