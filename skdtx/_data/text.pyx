"""Factorize text as Arrow stores it. Arrow's own way would be most of a small fit."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

cdef uint64_t[9] MASKS  # each keeps so many of a word's first bytes, in any byte order
for n_bytes in range(9):
    memset(&MASKS[n_bytes], 0xFF, n_bytes)


cdef struct Seen:
    const char* text
    int64_t length, position
    uint64_t head, tail  # its first and its last 8 bytes


def factorize_text(column):
    """Return each cell's position among the distinct texts, or -1, and those texts.

    ``column`` is a ``ChunkedArray``. A dict numbers the texts, but is asked only about a
    cell that differs from the last one with the same hash.
    """
    array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if str(array.type) != "large_string":
        array = array.cast("large_string")
    cdef int64_t n = len(array), skipped = array.offset, row
    validity, bounds, characters = array.buffers()
    cdef const uint8_t* valid = <uint8_t*> _address(validity)
    cdef const int64_t* starts = <int64_t*> _address(bounds) + skipped
    cdef const char* start = <char*> _address(characters)
    cdef int bits = min(max(len(array).bit_length() - 2, 8), 16)
    room, result, distinct = bytearray(sizeof(Seen) << bits), bytearray(8 * n), {}
    cdef Seen* recent = <Seen*> <char*> room
    cdef int64_t* positions = <int64_t*> <char*> result
    cdef uint64_t head = 0, tail = 0, middle = 0, mixed
    cdef bint alike
    for row in range(n):
        if valid and not valid[(skipped + row) >> 3] >> ((skipped + row) & 7) & 1:
            positions[row] = -1
            continue
        text, length = start + starts[row], starts[row + 1] - starts[row]
        if starts[row] + 8 > starts[n]:  # a word would reach past the end
            positions[row] = distinct.setdefault(text[:length].decode(), len(distinct))
            continue
        kept = min(length, 8)
        memcpy(&head, text, 8)
        memcpy(&tail, text + length - kept, 8)
        memcpy(&middle, text + ((length - kept) >> 1), 8)
        head, middle, tail = head & MASKS[kept], middle & MASKS[kept], tail & MASKS[kept]
        mixed = (head + 1_000_003 * (middle - tail) + length) * 0x9E3779B97F4A7C15ULL
        seen = recent + (mixed >> (64 - bits))
        alike = seen.head == head and seen.tail == tail and seen.length == length
        if not (alike and seen.text) or (length > 16 and memcmp(seen.text, text, length)):
            position = distinct.setdefault(text[:length].decode(), len(distinct))
            seen[0] = Seen(text, length, position, head, tail)
        positions[row] = seen.position
    return np.frombuffer(result, np.int64), list(distinct)


cdef size_t _address(buffer) except? 0:
    return 0 if buffer is None else buffer.address
