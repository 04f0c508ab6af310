"""Draw the rows of an ensemble's trees."""

import numpy as np

from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport uint32_t

from skdtx._engine.common cimport Byte, Index, Seed, data_of, scramble

cdef struct BitGenerator:  # the start of NumPy's `bitgen_t`
    void* state
    void* next_uint64
    uint32_t (*next_uint32)(void* state) noexcept nogil


def count_draws(bit_generator, Index n, Index n_drawn):
    """Return ``bincount(randint(n, size=n_drawn))`` of a ``RandomState``'s generator.

    NumPy draws again while the low bits are too high. Here those are counted too, and
    cut off, as a branch would be a coin toss.
    """
    cdef Index mask = (1 << int(n - 1).bit_length()) - 1, row
    bits = <BitGenerator*> PyCapsule_GetPointer(bit_generator.capsule, "BitGenerator")
    result = np.zeros(n + 1, np.intp)
    counts = <Index*> data_of(result, sizeof(Index))
    with nogil:
        while n_drawn:
            row = min(bits.next_uint32(bits.state) & mask, n)
            counts[row] += 1
            n_drawn -= row < n
    return result[:n]


def draw_mask(Index n, Index n_drawn, Seed seed):
    """Return True in ``n_drawn`` of ``n`` places, at random."""
    result = np.ones(n, np.bool_)
    kept = <Byte*> data_of(result, 1)
    with nogil:
        for last in range(n_drawn, n):  # Floyd's algorithm, for those that are left out
            seed = scramble(seed)
            place = <Index> (seed % <Seed> (last + 1))
            kept[last + kept[place] * (place - last)] = False
    return result
