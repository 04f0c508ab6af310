"""Keys: a rank in the high half of an integer, and an index in the low half.

Keys in order are a column in order, and tell ties from cuts without reading a value.
"""

from skdtx._engine.compiling import inlined, kernel
from skdtx._engine.structs import Ints

RANK_SHIFT = 32
INDEX_MASK = 2**RANK_SHIFT - 1
MAX_DIGIT_BITS = 10
N_BUCKETS = 2**MAX_DIGIT_BITS

_FEW_KEYS = 28  # up to here, comparing all pairs beats a radix sort


@inlined
def is_cut(keys: Ints, i: int) -> bool:
    """Say whether the ranks at ``i`` and ``i + 1`` differ."""
    return (keys[i] ^ keys[i + 1]) >> RANK_SHIFT != 0


@kernel
def sort_keys(source: Ints, target: Ints, n: int, top_rank: int, buckets: Ints) -> None:
    """Write distinct keys to ``target`` in order of rank, and spoil ``source``.

    Ties that come in order of index stay so. No branch depends on the data. NumPy's
    sorts are several times slower, and slower again with AVX-512 on AMD's Zen 4.
    """
    if n <= _FEW_KEYS:
        for i in range(n):
            key, place = source[i], 0
            for other in range(n):
                place += source[other] < key
            target[place] = key
        return
    rank_bits, most_bits = 1, 6
    while top_rank >> rank_bits:
        rank_bits += 1
    while most_bits < MAX_DIGIT_BITS and n >> most_bits - 1:
        most_bits += 1
    n_passes = (rank_bits + most_bits - 1) // most_bits
    bits = (rank_bits + n_passes - 1) // n_passes
    mask, shift = (1 << bits) - 1, RANK_SHIFT
    for _ in range(n_passes):
        for digit in range(mask + 1):
            buckets[digit] = 0
        for i in range(n):
            buckets[source[i] >> shift & mask] += 1
        before = 0
        for digit in range(mask + 1):
            buckets[digit], before = before, before + buckets[digit]
        for i in range(n):
            key = source[i]
            digit = key >> shift & mask
            target[buckets[digit]] = key
            buckets[digit] += 1
        source, target, shift = target, source, shift + bits
    if n_passes % 2 == 0:
        for i in range(n):
            target[i] = source[i]
