"""Grow trees: load a sample, set the builders to work, and collect their nodes."""

import numpy as np

from skdtx._tree.tree import Tree
from skdtx._engine.evidence.textbook import with_textbook_pchance

cimport cython
from libc.string cimport memcpy

from skdtx._engine.common cimport Row, Seed, allocate, integers_of
from skdtx._engine.grow.builder cimport root_task
from skdtx._engine.search.columns cimport ColumnReader
from skdtx._engine.table cimport PRESORTED
from skdtx._engine.threads cimport Team, spend

cdef Index ROWS_TO_SHARE = 2**15  # in a node with fewer, threads wait more than they work


@cython.final
cdef class TreeGrower:
    """Grows one tree after another from a table, in the same buffers.

    Threads share the rows or the columns of each large node. Then each takes whole
    subtrees. The tree is the same.
    """

    def __init__(self, Table table not None, rules, Index n_threads=1):
        self.table, self.rules, self.n_threads = table, rules, n_threads
        self.subtrees = Tasks(True)

    def grow(self, sample, seed=None):
        """Return a tree of the rows of positive weight, and those rows by leaf.

        With a seed, columns are tried in random order, and else in their own.
        """
        cdef bint shuffle = seed is not None
        cdef Seed root_seed = seed or 0
        cdef Builder builder
        self.load(sample)
        with self.leader.team, nogil:
            self.start(shuffle)
            root = root_task(self.entries.n_present, root_seed)
            if self.leader.limits.max_leaves:
                self.leader.grow_best_first(root)
            elif self.n_threads > 1:
                self._grow_in_threads(root)
            else:
                self.leader.grow_subtree(root)
        for builder in self.builders[1:]:
            self.leader.records.absorb(builder.records)
        members = np.empty(self.entries.n_present, np.int32)
        memcpy(integers_of(members), &self.entries.row[0], self.entries.n_present * sizeof(Row))
        records, limits = self.leader.records, self.leader.limits
        if self.table.single_use:  # free the buffers before the tree is made
            self.table.keys = None
            self.last = self.entries = self.leader = self.builders = builder = None
        return make_tree(records, limits, self.table.schema), members

    cdef int load(self, sample) except -1:
        """Take what differs from the last sample. Arrays are compared by identity."""
        cdef Weights weights
        if sample is self.last:
            return 0
        if not len(sample.y) == len(sample.weight) == len(sample.repeats) == self.table.n_rows:
            raise ValueError("The sample and the table must have the same rows.")
        if self.table.n_presorted and self.table.keys is None:
            raise ValueError("This table was for a single tree, which has used it up.")
        last, self.last = self.last, None
        if last is None or _layout_of(sample) != _layout_of(last):
            self._lay_out(sample, Weights(sample.weight, sample.repeats))
        elif sample.weight is not last.weight or sample.repeats is not last.repeats:
            weights = Weights(sample.weight, sample.repeats)
            self.keys_in_place &= weights.all_present and self.entries.weights.all_present
            if weights.is_like(self.entries.weights):
                self.entries.load_weights(weights)
            else:
                self._lay_out(sample, weights)
        if last is not None and sample.y is not last.y:
            self.entries.load_target(sample)
            self.keys_in_place = False
        self.last = sample
        return 0

    cdef int _lay_out(self, sample, Weights weights) except -1:
        """Make the buffers that suit a sample."""
        self.entries = self.leader = self.builders = None  # free them first
        limits = Limits(self.rules, sample, self.table.n_columns)
        self.entries = Entries(self.table, limits, weights, self.n_threads)
        self.keys_in_place = False
        self.entries.load_target(sample)
        self.builders, self.memory = [], []
        peers = <void**> allocate(self.memory, self.n_threads, sizeof(void*))
        for thread in range(self.n_threads):
            team = Team(1 if thread else self.n_threads, self.table.alarm)
            builder = Builder(ColumnReader(self.entries, thread), team)
            self.builders.append(builder)
            peers[thread] = <void*> builder
        self.leader = self.builders[0]
        self.leader.peers = peers
        return 0

    cdef int start(self, bint shuffle) except -1 nogil:
        """Put the rows and the presorted keys at the root."""
        self.entries.place_rows()
        self.subtrees.waiting.n = 0
        for thread in range(self.n_threads):
            (<Builder> self.leader.peers[thread]).start_tree(shuffle)
        if self.table.n_presorted and not self.keys_in_place:
            self.leader.team.share(_place_keys, <void*> self, self.table.n_columns)
        # A stump leaves the keys where they are, ready for the next on the same rows.
        self.keys_in_place = self.leader.limits.max_depth == 1
        return 0

    cdef int _grow_in_threads(self, Task root) except -1 nogil:
        # Draws of columns are one thread's, so with them subtrees start as soon as can be.
        fewest = root.at.stop // (2 * self.n_threads)
        if not self.leader.searcher.shuffle:
            fewest = min(fewest // 2, ROWS_TO_SHARE)
        self.leader.grow_node(root, True)
        while self.leader.tasks.waiting.n:
            task = self.leader.tasks.pop()
            if task.at.stop - task.at.start >= fewest or task.inheritance.subtracts:
                self.leader.grow_node(task, True)
            else:
                task.inheritance, task.priority = root.inheritance, task.at.stop - task.at.start
                self.subtrees.push(task)
        for thread in range(1, self.n_threads):
            (<Builder> self.leader.peers[thread]).records.first_number = self.leader.records.nodes.n
        return self.leader.team.share(_grow_subtrees, <void*> self, self.n_threads)


cdef tuple _layout_of(sample):
    """Return what a sample's buffers depend on, besides its weights."""
    n_classes = 0 if sample.classes is None else len(sample.classes)
    return n_classes, sample.y.shape, id(sample.clusters), sample.uneven_exposure


cdef int _place_keys(void* grower, Index part, Index first, Index stop) except -1 nogil:
    builder = (<TreeGrower> grower).leader.peers[part]
    for j in range(first, stop):
        if (<Builder> builder).table.columns[j].storage == PRESORTED:
            (<Builder> builder).entries.place_keys(j)
            spend((<Builder> builder).clock, (<Builder> builder).table.n_rows)
    return 0


cdef int _grow_subtrees(void* grower, Index part, Index first, Index stop) except -1 nogil:
    """Take the largest subtree that is left, until there is none."""
    cdef Task task
    while True:
        with gil:  # as the lock of the heap
            if not (<TreeGrower> grower).subtrees.waiting.n:
                return 0
            task = (<TreeGrower> grower).subtrees.pop()
        (<Builder> (<TreeGrower> grower).leader.peers[part]).grow_subtree(task)


cdef make_tree(Records records, Limits limits, tuple schema):
    """Return the tree of some records, and clear them.

    Its arrays are read-only and of the right types already. The constructor would take
    as long to check that as to grow a booster's tree on a small table.
    """
    arrays = records.take_arrays(limits.n_classes or limits.n_scores or 1)
    arrays["schema"], arrays["numeric_target"] = schema, not limits.n_classes
    tree = object.__new__(Tree)
    object.__setattr__(tree, "__dict__", arrays)
    return with_textbook_pchance(tree) if limits.textbook else tree
