"""Which side of a cut each of a node's rows is on."""

from skdtx._engine.compiling import entry, inlined
from skdtx._engine.intrinsics import call
from skdtx._engine.keys import INDEX_MASK, RANK_SHIFT
from skdtx._engine.layout import NARROW, PRESORTED, SPARSE, Cut, StoredColumn, Workspace
from skdtx._engine.structs import int64


@entry
def mark_sides(work: Workspace, cut: Cut) -> float:
    """Fill in ``goes_left`` for the node's rows."""
    node, table, column = work.node, work.table, work.table.columns[cut.column]
    start, stop, goes_left = node.start, node.stop, work.entries.goes_left
    rule = side_rule(work, column, cut)
    if column.storage == PRESORTED:
        keys, n = work.entries.keys[column.start + start :], stop - start
    elif column.storage == SPARSE:
        keys, n = work.keys, int(call(work.steps.gather_sparse, work, cut.column, 0))
        zeros_left = is_left(rule, column.commonest)
        for i in range(start, stop):
            goes_left[i] = zeros_left
    else:
        rows, narrow, wide = work.entries.row, table.narrow, table.wide
        offset, is_narrow = column.start, column.storage == NARROW
        for i in range(start, stop):
            cell = offset + rows[i]
            rank = int64(narrow[cell]) if is_narrow else int64(wide[cell])
            goes_left[i] = is_left(rule, rank)
        return 0.0
    for i in range(n):
        goes_left[keys[i] & INDEX_MASK] = is_left(rule, keys[i] >> RANK_SHIFT)
    return 0.0


@inlined
def side_rule(work: Workspace, column: StoredColumn, cut: Cut) -> tuple:
    """Return what ``is_left`` reads, which then stays in registers."""
    if cut.nominal:
        arrangement = work.arrangement[column.first_rank :]
        for i in range(cut.n_categories):
            work.is_left[arrangement[i]] = i < cut.n_left_categories
    missing = column.n_values if cut.missing_left else -1
    return cut.nominal, work.is_left, cut.below >> RANK_SHIFT, missing


@inlined
def is_left(rule: tuple, rank: int) -> bool:
    """Say whether a rank goes left."""
    nominal, categories, below, missing = rule
    return categories[rank] != 0 if nominal else (rank <= below) | (rank == missing)
