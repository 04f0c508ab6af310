"""A column's commonest value, whose rows are found by subtraction and never sorted.

In a sparse column that is zero. A dense one has it if it fills most of its cells.
"""

from skdtx._engine.compiling import entry, inlined
from skdtx._engine.keys import INDEX_MASK, RANK_SHIFT
from skdtx._engine.layout import StoredColumn, Workspace

_LEAST_SHARE = 1e-6


@entry
def merge_commonest(work: Workspace, column: StoredColumn, n_others: int) -> float:
    """To the other keys in ``spare``, add an entry for each class's commonest cells.

    Return the number of all keys, or 0 if those cells are lost in the rounding.
    """
    node, entries, found, n = work.node, work.entries, work.spare, n_others
    n_rows, merged = work.left_counts, work.right_counts  # by label
    for g in range(node.n_groups):
        group, position = work.groups[g], work.first_merged + g
        n_rows[group.label], merged[group.label] = group.stop - group.start, position
        entries.label[position], entries.repeats[position] = group.label, group.repeats
        entries.weight[position] = group.weight
        for s in range(1, 1 + work.rules.n_scores):
            entries.statistics[s * entries.capacity + position] = 0.0
        if not work.rules.n_classes:
            entries.centred[position] = node.centred
        if entries.has_squares:
            entries.squares[position] = node.squares
    start = 0
    while start < n_others:  # by runs of one label, whose sums stay in a register
        label, stop = entries.label[found[start] & INDEX_MASK], start + 1
        while stop < n_others and entries.label[found[stop] & INDEX_MASK] == label:
            stop += 1
        _subtract(work, start, stop, merged[label])
        n_rows[label] -= stop - start
        start = stop
    for g in range(node.n_groups):
        group, position = work.groups[g], work.first_merged + g
        lost = entries.weight[position] < _LEAST_SHARE * group.weight
        if lost and n_rows[group.label] and not work.rules.subtracts:
            return 0.0
        found[n] = column.commonest << RANK_SHIFT | position
        n += n_rows[group.label] > 0
    return float(n)


@inlined
def _subtract(work: Workspace, start: int, stop: int, merged: int) -> None:
    entries, found = work.entries, work.spare
    for s in range(entries.n_statistics):
        statistic, total = entries.statistics[s * entries.capacity :], 0.0
        for i in range(start, stop):
            total += statistic[found[i] & INDEX_MASK]
        statistic[merged] -= total
