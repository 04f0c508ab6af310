"""The nodes in the order that they were grown, and a ``Tree``'s arrays from them."""

import numpy as np

from skdtx._tree import tree

cimport cython
from cpython.mem cimport PyMem_RawFree
from libc.math cimport NAN, sqrt
from libc.stdlib cimport qsort
from libc.string cimport memcpy

from skdtx._engine.common cimport allocate, data_of, floats_of, integers_of
from skdtx._engine.grow.buffer cimport extend

cdef int32_t NO_CHILD = tree.LEAF
cdef int32_t NO_SPLIT = tree.UNDEFINED

# The arrays are the rows of a few blocks, since each new array takes a microsecond.
cdef tuple FLOATS = (
    "threshold",
    "gain",
    "log_pchance",
    "impurity",
    "target_std",
    "weighted_n_node_samples",
    "effective_n_node_samples",
)
cdef tuple INTEGERS = ("children_right", "feature", "category_count", "n_node_samples")
cdef tuple FLAGS = ("missing_go_to_left", "saw_missing")


@cython.final
cdef class Records:
    """One thread's finished nodes. A parent comes before its children."""

    def __dealloc__(self):
        PyMem_RawFree(self.nodes.items)
        PyMem_RawFree(self.shares.items)
        PyMem_RawFree(self.categories.items)

    cdef Record* add_leaf(self, Node node, Index parent, bint is_left) except NULL nogil:
        cdef Index n_scores = node.limits.n_scores
        cdef Index n_shares = node.n_groups if node.limits.n_classes else n_scores
        cdef double squares = 0.0 if n_shares else node.moments.second
        shares = <Share*> extend(&self.shares, n_shares, sizeof(Share))
        for k in range(n_shares):
            if n_scores:
                shares[k] = Share(k, node.scores[k].mean)
                squares += node.scores[k].squares / n_scores
            else:
                shares[k] = Share(node.groups[k].label, node.groups[k].weight / node.weight)
        record = <Record*> extend(&self.nodes, 1, sizeof(Record))
        record[0] = Record(
            threshold=NO_SPLIT,
            gain=0.0,
            log_pchance=NAN,
            value=node.value,
            impurity=node.impurity,
            target_std=sqrt(squares / node.weight),
            weighted_n_node_samples=node.weight * node.entries.weights.unit,
            effective_n_node_samples=node.effective_n,
            n_node_samples=<int32_t> node.n_rows,
            feature=NO_SPLIT,
            category_count=0,
            n_shares=<int32_t> n_shares,
            parent=<int32_t> parent,
            is_left=is_left,
            missing_go_to_left=False,
            saw_missing=False,
        )
        return record

    cdef Record* last(self) noexcept nogil:
        return <Record*> self.nodes.items + self.nodes.n - 1

    cdef int32_t* add_categories(self, Index n) except NULL nogil:
        """Return where the codes go that the last node sends left."""
        self.last().category_count = <int32_t> n
        return <int32_t*> extend(&self.categories, n, sizeof(int32_t))

    cdef int absorb(self, Records other) except -1:
        """Take over the subtrees that another thread grew below our nodes."""
        cdef Index first = self.nodes.n
        _move(&other.nodes, &self.nodes, sizeof(Record))
        _move(&other.shares, &self.shares, sizeof(Share))
        _move(&other.categories, &self.categories, sizeof(int32_t))
        nodes = <Record*> self.nodes.items
        for i in range(first, self.nodes.n):
            if nodes[i].parent >= other.first_number:
                nodes[i].parent += <int32_t> (first - other.first_number)
        return 0

    cdef void clear(self) noexcept nogil:
        self.nodes.n = self.shares.n = self.categories.n = 0

    cdef dict take_arrays(self, Index width):
        """Return the nodes depth first, in read-only arrays. `value` has `width` columns."""
        cdef Index n = self.nodes.n, n_codes = 0, place
        nodes, shares = <Record*> self.nodes.items, <Share*> self.shares.items
        codes = <int32_t*> self.categories.items
        blocks = (
            np.empty((len(FLOATS), n)),
            np.empty((len(INTEGERS), n), np.int32),
            np.empty((len(FLAGS), n), np.bool_),
            np.zeros((n, 1, width)),
            np.empty(self.categories.n, np.int32),
        )
        floats, integers = floats_of(blocks[0]), integers_of(blocks[1])
        flags, value = <Byte*> data_of(blocks[2], 1), floats_of(blocks[3])
        categories, counts, memory = integers_of(blocks[4]), integers + 2 * n, []
        sizes = <int32_t*> allocate(memory, 3 * n, sizeof(int32_t))
        places, first_code = sizes + n, sizes + 2 * n

        for i in range(n):
            sizes[i] = 1
        for i in range(n - 1, 0, -1):
            sizes[nodes[i].parent] += sizes[i]
        for i in range(n):
            node, place = nodes + i, 0
            if i and node.is_left:
                place = places[node.parent] + 1
            elif i:
                place = places[node.parent] + sizes[node.parent] - sizes[i]
                integers[places[node.parent]] = <int32_t> place
            places[i], first_code[place] = <int32_t> place, <int32_t> n_codes
            n_codes += node.category_count
            own = floats + place
            own[0], own[n], own[2 * n] = node.threshold, node.gain, node.log_pchance
            own[3 * n], own[4 * n] = node.impurity, node.target_std
            own[5 * n], own[6 * n] = node.weighted_n_node_samples, node.effective_n_node_samples
            integers[place], integers[n + place] = NO_CHILD, node.feature
            counts[place], integers[3 * n + place] = node.category_count, node.n_node_samples
            flags[place], flags[n + place] = node.missing_go_to_left, node.saw_missing
            value[place * width] = node.value
            for k in range(node.n_shares):
                value[place * width + shares[k].label] = shares[k].share
            shares += node.n_shares
        for place in range(n if n_codes else 0):
            if counts[place]:
                memcpy(categories, codes + first_code[place], counts[place] * sizeof(int32_t))
                qsort(categories, counts[place], sizeof(int32_t), _compare_codes)
                categories += counts[place]

        self.clear()
        for block in blocks:
            block.setflags(False)
        arrays = {"value": blocks[3], "categories": blocks[4]}
        for block, names in (blocks[0], FLOATS), (blocks[1], INTEGERS), (blocks[2], FLAGS):
            for i in range(len(names)):  # to iterate over an array ends in a costly error
                arrays[names[i]] = block[i]
        return arrays


cdef int _move(Buffer* source, Buffer* target, Index size) except -1:
    if source.n:
        memcpy(extend(target, source.n, size), source.items, source.n * size)
    PyMem_RawFree(source.items)
    source[0] = Buffer(NULL, 0, 0)
    return 0


cdef int _compare_codes(const void* one, const void* other) noexcept nogil:
    return (<const int32_t*> one)[0] - (<const int32_t*> other)[0]
