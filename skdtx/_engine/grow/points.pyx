"""Grow a tree whose rows are elsewhere, from *points* that have the same sums.

Each column of a node has its own points, a few heavy rows. Whenever a column is read,
its points become the node's rows, so the search and the test are as they are in memory.
"""

import numpy as np

cimport cython

from skdtx._engine.common cimport Index, Key, Row, make_key
from skdtx._engine.entries cimport Entries
from skdtx._engine.grow.builder cimport Builder, root_task
from skdtx._engine.grow.grower cimport make_tree
from skdtx._engine.grow.tasks cimport Task, Tasks
from skdtx._engine.limits cimport Limits
from skdtx._engine.node cimport Node
from skdtx._engine.search.columns cimport ColumnReader, Ordered
from skdtx._engine.sorting cimport sort_keys
from skdtx._engine.table cimport SPARSE, Table
from skdtx._engine.threads cimport Team
from skdtx._engine.weights cimport Weights


@cython.final
cdef class PointsReader(ColumnReader):
    cdef const Index[::1] starts  # of each column's points, and the end of the last
    cdef const Index[::1] ranks

    cdef int ordered(self, Node node, Index j, Ordered* out) except -1 nogil:
        out[0] = Ordered(&self.keys[0], self.stored_keys(node, j, &self.spare[0]), False)
        sort_keys(&self.spare[0], out.keys, out.n, self.table.columns[j].n_ranks - 1)
        return 0

    cdef Index stored_keys(self, Node node, Index j, Key* found) except -1 nogil:
        node.at.stop = self.place(j)
        for i in range(node.at.stop):
            found[i] = make_key(self.ranks[self.starts[j] + i], i)
        node.describe()
        if not node.pure:
            node.calibrate()
        return node.n_rows

    cdef Index place(self, Index j) noexcept nogil:
        """Make a column's points the rows, and count them."""
        for i in range(self.starts[j + 1] - self.starts[j]):
            self.entries.row[i] = <Row> (self.starts[j] + i)
        return self.starts[j + 1] - self.starts[j]


@cython.final
cdef class PointGrower:
    """Grows nodes in the order of their numbers: level by level, left before right.

    ``bins`` has, for each column, the least and the greatest value of each rank, and
    NaN for that of missing cells. No column has more than ``n_points`` in a node.
    ``root`` is the points of one column of the root.
    """

    cdef PointsReader reader
    cdef Builder builder
    cdef Tasks nodes
    cdef Index n_grown
    cdef bint shuffle

    def __init__(self, schema, bins, Index n_points, rules, root, seed):
        cdef Table table = Table(np.empty((n_points, 0)), schema)
        cdef Index first_rank = 0
        for j in range(table.n_columns):
            column, lowest = &table.columns[j], bins[j][0]
            column.storage, column.commonest, column.first_rank = SPARSE, 0, first_rank
            column.n_ranks, column.n_values = len(lowest), np.count_nonzero(lowest == lowest)
            first_rank += column.n_ranks
        table.lowest, table.highest = map(np.concatenate, zip(*bins))
        table.take_stock(0)

        # Dividing by a power of two is exact, so counts add up as they do in memory.
        weights = Weights(root.weight, root.repeats, 2.0 ** np.ceil(np.log2(root.weight.max())))
        entries = Entries(table, Limits(rules, root, table.n_columns), weights, 1)
        self.reader, self.shuffle = PointsReader(entries, 0), seed is not None
        self.reader.same_rows = False
        self.builder, self.nodes = Builder(self.reader, Team(1, table.alarm)), Tasks(False)
        self.nodes.push(root_task(0, seed or 0))

    def grow_next(self, starts, ranks, sample, Index n_rows, unevenness):
        """Grow the next node from its points, which stand for ``n_rows`` rows.

        If it is split, return the column, and which of its points go left and right.
        """
        cdef Entries entries = self.reader.entries
        cdef Task task = (<Task*> self.nodes.waiting.items)[self.n_grown]
        if np.diff(starts).max() > self.reader.table.n_rows:
            raise ValueError("A column has more points than there is room for.")
        self.reader.starts, self.reader.ranks = starts.astype(np.intp), ranks.astype(np.intp)
        entries.weights = Weights(sample.weight, sample.repeats, entries.weights.unit)
        entries.load_target(sample)
        entries.unevenness = unevenness
        task.at.start, task.at.stop = 0, self.reader.place(0)
        self.builder.searcher.start_tree(self.shuffle)
        with nogil:
            self.builder.grow_node(task, True)
        self.builder.records.last().n_node_samples = <Row> n_rows
        self.n_grown += 1
        if not self.builder.tasks.waiting.n:
            return None
        cdef Task one = self.builder.tasks.pop(), other = self.builder.tasks.pop()
        self.nodes.push(one if one.is_left else other)
        self.nodes.push(other if one.is_left else one)
        rows = np.array(entries.row[: self.builder.node.n_rows])
        middle = self.builder.partitioner.middle
        return self.builder.records.last().feature, rows[:middle], rows[middle:]

    def tree(self):
        return make_tree(self.builder.records, self.builder.limits, self.reader.table.schema)
