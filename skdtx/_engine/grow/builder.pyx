"""Grow nodes: take a task, describe it, search it, test its best cut and split it."""

cimport cython
from libc.math cimport INFINITY, NAN, fabs, rint
from libc.stdint cimport int32_t

from skdtx._engine.common cimport TIE, index_of, prefetch, rank_of, scramble
from skdtx._engine.grow.records cimport Record
from skdtx._engine.limits cimport direction_of
from skdtx._engine.node cimport Place, new_node
from skdtx._engine.search.histograms cimport Inheritance, Origin
from skdtx._engine.table cimport PRESORTED, midpoint
from skdtx._engine.threads cimport spend


cdef Task root_task(Index n_rows, Seed seed) noexcept nogil:
    nothing = Inheritance(0, False, False, Origin(0.0, 0.0, 0.0))
    return Task(Place(0, n_rows, 0, seed, -INFINITY, INFINITY), -1, False, nothing, 0.0)


@cython.final
cdef class Builder:
    """All that one thread needs to grow nodes.

    If its team has idle helpers, they share each node's rows or columns.
    """

    def __init__(self, ColumnReader reader, Team team):
        self.reader, self.entries, self.table = reader, reader.entries, reader.table
        self.limits, self.team, self.clock = self.entries.limits, team, team.clock
        self.node = new_node(self.entries, team)
        self.histograms, self.partitioner = Histograms(self.node), Partitioner(self.node)
        self.searcher = Searcher(reader, self.clock)
        self.judge = Judge(self.searcher)
        if self.limits.lookahead:
            self.lookahead = Lookahead(self.judge)
        self.tasks, self.records = Tasks(self.limits.max_leaves), Records()

    cdef void start_tree(self, bint shuffle) noexcept nogil:
        self.searcher.start_tree(shuffle)
        self.records.clear()
        self.tasks.waiting.n = 0

    cdef int grow_subtree(self, Task task) except -1 nogil:
        self.grow_node(task, True)
        while self.tasks.waiting.n:
            self.grow_node(self.tasks.pop(), True)
        return 0

    cdef int grow_best_first(self, Task root) except -1 nogil:
        """Grow the `max_leaves - 1` splits that gain most, and their children's.

        Siblings wait with the gain of their parent's split, and come up together.
        """
        cdef Index n_leaves = 1
        self.grow_node(root, True)
        while self.tasks.waiting.n:
            left, n_leaves = self.tasks.pop(), n_leaves + 1
            right = self.tasks.pop()
            self.grow_node(left, n_leaves < self.limits.max_leaves)
            self.grow_node(right, n_leaves < self.limits.max_leaves)
        return 0

    cdef int grow_node(self, Task task, bint may_split) except -1 nogil:
        """Record a node. If it is split, its children become tasks."""
        self.node.at = task.at
        self.node.describe()
        n_steps = 4 * (1 + self.limits.n_scores) * self.node.n_rows
        spend(self.clock, n_steps + self.limits.n_classes + 100)
        self.records.add_leaf(self.node, task.parent, task.is_left)
        if not task.at.depth:
            of_a_row = self.node.moments.second / self.node.effective_n
            self.entries.min_squares = self.limits.min_squares * of_a_row
        may_split &= (
            task.at.depth < self.limits.max_depth
            and not self.node.pure
            and (self.node.moments.second >= self.entries.min_squares or not task.at.depth)
            and self.node.repeats >= self.limits.min_split
            and self.node.repeats >= 2 * self.limits.min_leaf * (1 - TIE)
            and self.node.weight >= 2 * self.entries.min_leaf_weight
        )
        self.histograms.fill(task.inheritance, may_split)
        if not may_split:
            return 0
        if self.limits.by_pchance:  # or else the judge does, if it needs to
            self.node.calibrate()
        if not self._search():
            return 0
        self._prefetch_values(self.searcher.cuts + self.searcher.n_cuts - 1)
        log_pchance = self.judge.choose(self.node)
        if self.lookahead is not None:
            log_pchance = self.lookahead.reconsider(self.node, log_pchance)
        if log_pchance > self.limits.max_log_pchance:
            return 0
        self._record_split(self.judge.winner, log_pchance)
        self.partition(task.at.depth + 1 < self.limits.max_depth and self.node.n_rows > 2)
        return self._push_children(self.judge.winner)

    cdef int _search(self) except -1 nogil:
        """Search the node's columns. Return 1 if any has a cut."""
        if self.searcher.shuffle or self.team.n_parts() == 1:
            self.searcher.search(self.node, 0, self.table.n_columns)
        else:
            self.team.share(_search_part, <void*> self, self.table.n_columns)
            for part in range(1, self.team.size):
                self.searcher.absorb((<Builder> self.peers[part]).searcher)
        return self.searcher.n_cuts > 0

    cdef int partition(self, bint with_keys) except -1 nogil:
        """Move the rows by `goes_left`, and their presorted keys if those will be read."""
        self.partitioner.move_rows()
        if with_keys and self.table.n_presorted:
            self.partitioner.note_moves()
            self.team.share(_move_keys, <void*> self, self.table.n_columns)
        return 0

    cdef int _record_split(self, const Cut* cut, double log_pchance) except -1 nogil:
        record = self.records.last()
        record.feature, record.gain = <int32_t> cut.column, cut.gain / self.node.weight
        record.log_pchance = cut.textbook if self.limits.textbook else log_pchance
        record.saw_missing = cut.has_missing
        # What the split cannot place goes with the missing cells, or else the most weight.
        cdef bint heavier_left = cut.left_weight > self.node.weight * (0.5 + TIE)
        if cut.nominal:
            record.threshold = NAN
            return self._record_subset(cut, heavier_left)
        record.missing_go_to_left = cut.missing_left if cut.has_missing else heavier_left
        record.threshold = self._threshold(cut)
        return 0

    cdef void _prefetch_values(self, const Cut* cut) noexcept nogil:
        """Fetch what a likely winner's threshold is made of, while it is judged."""
        if self.table.columns[cut.column].first_rank < 0:
            prefetch(&self.table.cells[self.entries.row[index_of(cut.below)], cut.column])
            prefetch(&self.table.cells[self.entries.row[index_of(cut.above)], cut.column])

    cdef double _threshold(self, const Cut* cut) noexcept nogil:
        column = &self.table.columns[cut.column]
        if rank_of(cut.above) == column.n_values:
            return INFINITY  # it parts the missing cells from the others
        if column.first_rank >= 0:
            below = self.table.highest[column.first_rank + rank_of(cut.below)]
            above = self.table.lowest[column.first_rank + rank_of(cut.above)]
        else:
            below = self.table.cells[self.entries.row[index_of(cut.below)], cut.column]
            above = self.table.cells[self.entries.row[index_of(cut.above)], cut.column]
        return midpoint(below, above)

    cdef int _record_subset(self, const Cut* cut, bint missing_left) except -1 nogil:
        """List the left categories. The missing side, made the right, takes all others."""
        cdef Index first = 0, stop = cut.n_left_categories
        column = &self.table.columns[cut.column]
        goes_left = &self.entries.goes_left[self.node.at.start]
        if cut.has_missing:
            missing_left = self.reader.left_categories[column.n_values]
        if missing_left:
            first, stop, n_rows = stop, cut.n_categories, self.node.n_rows
            for i in range(n_rows):
                goes_left[i] = not goes_left[i]
        codes = self.records.add_categories(stop - first)
        for i in range(first, stop):
            codes[i - first] = <int32_t> self.table.lowest[column.first_rank + cut.categories[i]]
        return 0

    cdef int _push_children(self, const Cut* cut) except -1 nogil:
        """Stack the larger child under the smaller, which keeps the stack short."""
        cdef Task left = root_task(0, 0), right
        left.at = self.node.at
        if self.limits.max_leaves:  # rounded, so that ties hold whatever the weights' scale
            root = <Record*> self.records.nodes.items
            weight = root.weighted_n_node_samples / self.entries.weights.unit
            left.priority = rint(1e12 * (cut.gain / weight / (fabs(root.impurity) or 1.0)))
        left.at.depth += 1
        left.parent = self.records.first_number + self.records.nodes.n - 1
        right = left
        left.is_left, right.is_left = True, False
        left.at.stop = right.at.start = self.partitioner.middle
        # A child's seed comes from its parent's alone, so pruning changes no draw.
        right.at.seed = scramble(~self.node.at.seed)
        left.at.seed = scramble(~right.at.seed)
        direction = direction_of(self.limits, cut.column)
        if direction > 0:
            left.at.upper = right.at.lower = self._middle_value()
        elif direction < 0:
            left.at.lower = right.at.upper = self._middle_value()

        smaller, larger = &left, &right
        if left.at.stop - left.at.start > right.at.stop - right.at.start:
            smaller, larger = larger, smaller
        self.histograms.hand_down(
            larger.at.stop - larger.at.start, &smaller.inheritance, &larger.inheritance
        )
        self.tasks.push(larger[0])
        return self.tasks.push(smaller[0])

    cdef double _middle_value(self) noexcept nogil:
        """Return the middle of the sides' values, which bounds all below a monotonic split."""
        cdef double weight = 0, amount = 0
        cdef double[2] values
        for i in range(self.node.at.start, self.node.at.stop):
            if self.entries.goes_left[i]:
                weight += self.entries.weight[i]
                amount += self.searcher.cutter.amount_of(self.node, i)
        self.searcher.cutter.side_values(self.node, weight, amount, values)
        return (values[0] + values[1]) / 2.0


cdef inline void* _peer(void* leader, Index part) noexcept nogil:
    return (<Builder> leader).peers[part] if part else leader


cdef int _search_part(void* leader, Index part, Index first, Index stop) except -1 nogil:
    return (<Builder> _peer(leader, part)).searcher.search((<Builder> leader).node, first, stop)


cdef int _move_keys(void* leader, Index part, Index first, Index stop) except -1 nogil:
    own = _peer(leader, part)
    for j in range(first, stop):
        if (<Builder> leader).table.columns[j].storage == PRESORTED:
            (<Builder> leader).partitioner.move_keys(j, &(<Builder> own).reader.spare[0])
            spend((<Builder> own).clock, (<Builder> leader).node.n_rows)
    return 0
