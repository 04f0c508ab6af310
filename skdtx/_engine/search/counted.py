"""Counted search: add a node's rows into a table by rank, instead of sorting them.

A table of counts has a cell for each pair of statistics, label and rank, in that order.
Its cells that are not empty become the *merged entries* that a sweep reads.
"""

from skdtx._engine.compiling import entry, inlined, kernel
from skdtx._engine.intrinsics import add_pair
from skdtx._engine.keys import RANK_SHIFT
from skdtx._engine.layout import NARROW, Group, StoredColumn, Workspace, spend
from skdtx._engine.structs import Floats, Ints, int64


@entry
def count_columns(work: Workspace, first: int, stop: int) -> float:
    """Count a stretch of the narrow columns into the node's slot.

    If its sibling is to inherit, take the counts from their parent's, which then are
    the sibling's.
    """
    node, table = work.node, work.table
    counts, n_ranks = work.counts[node.slot * work.slot_size :], table.n_narrow_ranks
    for c in range(first, stop):
        column = table.columns[table.narrow_columns[c]]
        for block in range(_n_pairs(work) * max(work.rules.n_classes, 1)):
            cells = counts[2 * (block * n_ranks + column.first_rank) :]
            for i in range(2 * column.n_ranks):
                cells[i] = 0.0
    for c in range(first, stop, 4):
        _count_four(work, counts, table.narrow_columns[c:], stop - c)
        spend(work, 4 * (node.stop - node.start))
    if node.subtracts:
        for c in range(first, stop):
            _subtract(work, table.columns[table.narrow_columns[c]])
    return 0.0


@inlined
def _count_four(work: Workspace, counts: Floats, columns: Ints, n_columns: int) -> None:
    """Count four columns side by side, so that no addition waits for the one before."""
    table, rows = work.table, work.entries.row
    a, b = table.columns[columns[0]], table.columns[columns[min(1, n_columns - 1)]]
    c = table.columns[columns[min(2, n_columns - 1)]]
    d = table.columns[columns[min(3, n_columns - 1)]]
    ranks_a, ranks_b = table.narrow[a.start :], table.narrow[b.start :]
    ranks_c, ranks_d = table.narrow[c.start :], table.narrow[d.start :]
    for pair in range(_n_pairs(work)):
        firsts, seconds = _statistic(work, 2 * pair), _statistic(work, 2 * pair + 1)
        for g in range(work.node.n_groups):
            group = work.groups[g]
            block = pair * max(work.rules.n_classes, 1) + group.label
            cells = counts[2 * block * table.n_narrow_ranks :]
            cells_a, cells_b = cells[2 * a.first_rank :], cells[2 * b.first_rank :]
            cells_c, cells_d = cells[2 * c.first_rank :], cells[2 * d.first_rank :]
            for i in range(group.start, group.stop):
                row, first, second = rows[i], firsts[i], seconds[i]
                add_pair(cells_a, 2 * int64(ranks_a[row]), first, second)
                if n_columns > 1:
                    add_pair(cells_b, 2 * int64(ranks_b[row]), first, second)
                if n_columns > 2:
                    add_pair(cells_c, 2 * int64(ranks_c[row]), first, second)
                if n_columns > 3:
                    add_pair(cells_d, 2 * int64(ranks_d[row]), first, second)


@inlined
def _subtract(work: Workspace, column: StoredColumn) -> None:
    node = work.node
    for block in range(_n_pairs(work) * max(work.rules.n_classes, 1)):
        start = 2 * (block * work.table.n_narrow_ranks + column.first_rank)
        own = work.counts[node.slot * work.slot_size + start :]
        parent = work.counts[(node.slot - 1) * work.slot_size + start :]
        # The first pair of a numeric target is its weight and its centred sum.
        shift = 0.0 if block else node.parent_shift
        for rank in range(column.n_ranks):
            weight = own[2 * rank]
            add_pair(parent, 2 * rank, -weight, -own[2 * rank + 1] - weight * shift)


@kernel
def counted_keys(work: Workspace, column: StoredColumn) -> int:
    """Put the keys of a column's merged entries in ``work.keys``, and count them."""
    node, table = work.node, work.table
    if node.counted and column.storage == NARROW:
        counts = work.counts[node.slot * work.slot_size + 2 * column.first_rank :]
        label_step, shift = 2 * table.n_narrow_ranks, node.counts_shift
    else:
        counts, label_step, shift = work.column_counts, 2 * column.n_ranks, 0.0
        _count_one(work, column)
    return _merge(work, counts, column.n_ranks, label_step, shift)


@inlined
def _count_one(work: Workspace, column: StoredColumn) -> None:
    """Count one column into ``column_counts``."""
    size = 2 * column.n_ranks
    n_labels = max(work.rules.n_classes, 1)
    copies = work.column_counts[_n_pairs(work) * n_labels * size :]
    for pair in range(_n_pairs(work)):
        for g in range(work.node.n_groups):
            group = work.groups[g]
            cells = work.column_counts[(pair * n_labels + group.label) * size :]
            for i in range(size):
                cells[i] = 0.0
            _count_group(work, column, group, pair, cells, copies)


@inlined
def _count_group(
    work: Workspace,
    column: StoredColumn,
    group: Group,
    pair: int,
    cells: Floats,
    copies: Floats,
) -> None:
    """Add a group's rows to their cells.

    With many rows a cell, they go to four copies in turn, so that no addition waits.
    """
    firsts, seconds = _statistic(work, 2 * pair), _statistic(work, 2 * pair + 1)
    rows, start, stop, size = (
        work.entries.row,
        group.start,
        group.stop,
        2 * column.n_ranks,
    )
    if column.storage != NARROW:
        wide = work.table.wide[column.start :]
        for i in range(start, stop):
            add_pair(cells, 2 * int64(wide[rows[i]]), firsts[i], seconds[i])
        return
    ranks = work.table.narrow[column.start :]
    if stop - start > 8 * size:
        for i in range(4 * size):
            copies[i] = 0.0
        while start + 4 <= stop:
            for copy in range(4):
                i = start + copy
                add_pair(
                    copies, 8 * int64(ranks[rows[i]]) + 2 * copy, firsts[i], seconds[i]
                )
            start += 4
        for i in range(4 * column.n_ranks):
            add_pair(cells, i >> 2 << 1, copies[2 * i], copies[2 * i + 1])
    for i in range(start, stop):
        add_pair(cells, 2 * int64(ranks[rows[i]]), firsts[i], seconds[i])


@inlined
def _merge(
    work: Workspace, counts: Floats, n_ranks: int, label_step: int, shift: float
) -> int:
    """Make an entry of each cell that holds a row, centred on the node's mean."""
    entries, keys, first = work.entries, work.keys, work.first_merged
    weights, seconds = entries.weight[first:], _statistic(work, 1)[first:]
    labels, empty, n = entries.label[first:], work.rules.lightest / 2.0, 0
    groups, n_groups = work.groups, work.node.n_groups
    if work.rules.n_classes:
        for rank in range(n_ranks):
            for g in range(n_groups):
                label = labels[n] = groups[g].label
                cell = counts[label * label_step + 2 * rank :]
                keys[n], weight = rank << RANK_SHIFT | first + n, cell[0]
                seconds[n], weights[n] = cell[1], weight
                n += weight > empty
    else:
        for rank in range(n_ranks):
            keys[n], weight = rank << RANK_SHIFT | first + n, counts[2 * rank]
            seconds[n], weights[n] = counts[2 * rank + 1] - weight * shift, weight
            n += weight > empty
    for s in range(2, entries.n_statistics):
        source = counts[s // 2 * max(work.rules.n_classes, 1) * label_step + s % 2 :]
        target = _statistic(work, s)[first:]
        for i in range(n):
            target[i] = source[
                int64(labels[i]) * label_step + 2 * (keys[i] >> RANK_SHIFT)
            ]
    return n


@inlined
def _n_pairs(work: Workspace) -> int:
    return (work.entries.n_statistics + 1) // 2


@inlined
def _statistic(work: Workspace, s: int) -> Floats:
    """Return one statistic of all entries. An odd last one is paired with itself."""
    entries = work.entries
    return entries.statistics[min(s, entries.n_statistics - 1) * entries.capacity :]
