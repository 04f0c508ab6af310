"""Keys: a rank in the high half of an integer, and an index in the low half.

Keys in order are a column in order, and tell ties from cuts without reading a value.
"""

from skdtx._engine.compiling import inlined, kernel
from skdtx._engine.structs import Ints

RANK_SHIFT = 32
INDEX_MASK = 2**RANK_SHIFT - 1
MAX_DIGIT_BITS = 10
N_BUCKETS = 2 * 2**MAX_DIGIT_BITS  # for this digit and for the next

_FEW_KEYS = 40  # up to here, comparing all pairs beats a radix sort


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
    if n <= (_FEW_KEYS if top_rank >= 64 else _FEW_KEYS // 2):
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
    places, upcoming = buckets, buckets[N_BUCKETS // 2 :]
    for digit in range(mask + 1):
        upcoming[digit] = 0
    if n_passes % 2:
        for i in range(n):
            upcoming[source[i] >> shift & mask] += 1
    else:  # start from the target, so as to end there
        for i in range(n):
            key = target[i] = source[i]
            upcoming[key >> shift & mask] += 1
        source, target = target, source
    for to_come in range(n_passes - 1, -1, -1):
        before = 0
        for digit in range(mask + 1):
            places[digit], upcoming[digit], before = before, 0, before + upcoming[digit]
        for i in range(n):
            key = source[i]
            digit = key >> shift & mask
            target[places[digit]] = key
            places[digit] += 1
            if to_come:
                upcoming[key >> shift + bits & mask] += 1
        source, target, shift = target, source, shift + bits
