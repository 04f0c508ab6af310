"""Sparse columns: stored cells are sorted, and the zeros found by subtraction."""

from skdtx._engine.compiling import entry, inlined
from skdtx._engine.intrinsics import call
from skdtx._engine.keys import INDEX_MASK, RANK_SHIFT, sort_keys
from skdtx._engine.layout import StoredColumn, Workspace
from skdtx._engine.structs import int64

_STEPS_A_BISECTION = 16  # what finding one row in a column costs, in cells passed


@entry
def list_stored_columns(work: Workspace, mark: int) -> float:
    """In a node of few cells, mark which columns have any. The rest are constant."""
    node, table, rows = work.node, work.table, work.entries.row
    n_cells = 0
    for i in range(node.start, node.stop):
        n_cells += table.row_start[rows[i] + 1] - table.row_start[rows[i]]
        if n_cells > table.n_columns:
            return 0.0
    for i in range(node.start, node.stop):
        for cell in range(table.row_start[rows[i]], table.row_start[rows[i] + 1]):
            work.is_stored[table.row_columns[cell]] = mark
    return 1.0


@entry
def gather_sparse(work: Workspace, j: int, with_zeros: int) -> float:
    """Put in ``work.keys`` the keys of a column's other cells than zeros; count them.

    ``with_zeros``, they are put in order, with the entries that stand for the zeros.
    """
    column, found = work.table.columns[j], work.spare if with_zeros else work.keys
    node, n = work.node, 0
    stored, zero = work.table.keys[column.start :], column.commonest
    if _STEPS_A_BISECTION * (node.stop - node.start) < column.n_stored:
        for position in range(node.start, node.stop):
            row, low, size = work.entries.row[position], 0, column.n_stored
            while size > 1:
                half = size // 2
                low += half * (stored[low + half] & INDEX_MASK <= row)
                size -= half
            key = stored[low]
            found[n] = key & ~INDEX_MASK | position
            n += (key & INDEX_MASK == row) & (key >> RANK_SHIFT != zero)
    else:
        for i in range(column.n_stored):
            key = stored[i]
            position = int64(work.rows.position[key & INDEX_MASK])
            found[n] = key & ~INDEX_MASK | position
            inside = (node.start <= position) & (position < node.stop)
            n += inside & (key >> RANK_SHIFT != zero)
    if with_zeros and n:
        n_keys = 0
        if not work.rules.needs_rows:
            n_keys = int(call(work.steps.merge_commonest, work, column, n))
        n = n_keys if n_keys else _list_zeros(work, column, n)
        sort_keys(found, work.keys, n, column.n_ranks - 1, work.buckets)
    return float(n)


@inlined
def _list_zeros(work: Workspace, column: StoredColumn, n: int) -> int:
    """Add a key for each row that holds a zero, and count all keys."""
    node, found, is_stored = work.node, work.spare, work.spare_rows
    for position in range(node.start, node.stop):
        is_stored[position] = 0
    for i in range(n):
        is_stored[found[i] & INDEX_MASK] = 1
    for position in range(node.start, node.stop):
        if not is_stored[position]:
            found[n] = column.commonest << RANK_SHIFT | position
            n += 1
    return n
