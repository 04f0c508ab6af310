"""Search a node's columns: draw each, get its keys the cheapest way, and cut it."""

import math

import numpy as np

from skdtx._engine.compiling import entry, inlined, kernel
from skdtx._engine.evidence.candidates import count_candidates
from skdtx._engine.intrinsics import call, prefetch
from skdtx._engine.keys import INDEX_MASK, RANK_SHIFT, sort_keys
from skdtx._engine.layout import (
    NARROW,
    PRESORTED,
    SPARSE,
    StoredColumn,
    Workspace,
    spend,
)
from skdtx._engine.search.counted import counted_keys
from skdtx._engine.search.thresholds import search_thresholds
from skdtx._engine.structs import Ints, Seed, int64

# Counting beats sorting while a column's table has at most so many cells a row: more
# if it has been counted already, and fewer if most rows need no sorting.
_USUALLY, _IF_COUNTED, _IF_MOSTLY_ONE_VALUE = 2.0, 4.0, 0.5
_FEW_ROWS = 12
_DRAWS_AHEAD = 32


@entry
def search_columns(work: Workspace, first: int, stop: int) -> float:
    """Try a stretch of the columns, and keep in ``cuts`` each cut that might win."""
    node, rules, draws, seed = work.node, work.rules, work.draws, work.node.seed
    here, n_drawn = node.start << 32 | node.stop, 0
    listed = work.table.sparse and call(work.steps.list_stored_columns, work, 1) > 0.0
    work.n_tried = work.n_cuts = 0
    work.to_beat = -math.inf
    for i in range(first, stop):
        if rules.shuffle and i == n_drawn:
            n_drawn = min(
                i + min(rules.max_features - work.n_tried, _DRAWS_AHEAD), stop
            )
            seed = _draw(work, i, n_drawn, seed)
            for ahead in range(i, n_drawn if work.table.sparse and not listed else i):
                start = work.table.columns[draws[ahead]].start
                for line in range(3):
                    prefetch(work.table.keys, start + 8 * line)
        j = int64(draws[i])
        if listed and not work.is_stored[j]:
            continue
        known = work.constant_in[j]
        if known >> 32 <= node.start and node.stop <= known & INDEX_MASK:
            continue
        if _try_column(work, j):
            work.n_tried += 1
            if work.n_tried == rules.max_features:
                break
        else:
            work.constant_in[j] = here
    _undo_draws(work, n_drawn)
    if listed:
        call(work.steps.list_stored_columns, work, 0)
    return 0.0


@inlined
def _draw(work: Workspace, first: int, stop: int, seed: Seed) -> Seed:
    """Take some steps of a Fisher-Yates shuffle, and return the last seed."""
    draws, n_columns = work.draws, work.table.n_columns
    for i in range(first, stop):
        seed = scramble(seed)
        drawn = i + int64(seed % np.uint64(n_columns - i))
        draws[i], draws[drawn] = draws[drawn], draws[i]
    return seed


@inlined
def _undo_draws(work: Workspace, n_drawn: int) -> None:
    """Put the columns back in order, for the next node to draw from."""
    draws, n_columns = work.draws, work.table.n_columns
    if 16 * n_drawn > n_columns:
        for i in range(n_columns):
            draws[i] = i
        return
    for i in range(n_drawn):
        j = int64(draws[i]) if draws[i] >= n_drawn else i
        draws[i], draws[j] = i, j


@inlined
def _try_column(work: Workspace, j: int) -> bool:
    """Search a column, unless it is constant in the node. Say whether it varies."""
    node, rules, column = work.node, work.rules, work.table.columns[j]
    keys, n = ordered_keys(work, j)
    if n < 2 or keys[0] >> RANK_SHIFT == keys[n - 1] >> RANK_SHIFT:
        return False
    two_rows = node.stop - node.start == 2
    if work.n_tried and two_rows and (node.repeats <= 2 or not rules.by_pchance):
        return True  # every column parts two rows alike, and none is significant
    cut = work.cuts[work.n_cuts]
    cut.column, cut.nominal, cut.gain, cut.tested = j, column.nominal, -math.inf, False
    cut.has_missing = keys[n - 1] >> RANK_SHIFT == column.n_values
    work.direction = work.directions[j] if rules.monotonic else 0
    if column.nominal:
        call(work.steps.search_subsets, work, keys, n, cut)
    else:
        search_thresholds(work, keys, n, cut)
    spend(work, 4 * n + 50)

    rival = -math.inf
    if not rules.by_pchance:
        rival = work.cuts[work.n_cuts - 1].gain if work.n_cuts else rival
        work.to_beat = max(work.to_beat, cut.gain)
    if cut.gain > rival + node.tolerance:
        count_candidates(work, keys, n, cut)
        if rules.by_pchance:
            cut.statistic = call(work.steps.quick_statistic, work, keys, n, cut)
        work.n_cuts += 1
    return True


@kernel
def ordered_keys(work: Workspace, j: int) -> tuple[Ints, int]:
    """Return the keys of a column's entries in the node, in order, and their number."""
    node, column = work.node, work.table.columns[j]
    n_rows, work.unit_entries = node.stop - node.start, work.rules.unit_weights
    if column.storage == PRESORTED:
        return work.entries.keys[column.start + node.start :], n_rows
    if column.storage == SPARSE:
        work.unit_entries = False
        return work.keys, int(call(work.steps.gather_sparse, work, j, 1))
    counted = node.counted and column.storage == NARROW
    skips = column.commonest >= 0 and work.rules.merges_commonest
    skips &= work.rules.subtracts and n_rows > _FEW_ROWS
    most = n_rows * (
        _IF_COUNTED if counted else _IF_MOSTLY_ONE_VALUE if skips else _USUALLY
    )
    fits = column.n_ranks * max(work.rules.n_classes, 1) <= work.max_cells
    if fits and column.n_ranks * node.n_groups <= most:
        work.unit_entries = False
        return work.keys, counted_keys(work, column)
    return work.keys, _sorted_keys(work, column, column.commonest if skips else -1)


@inlined
def _sorted_keys(work: Workspace, column: StoredColumn, commonest: int) -> int:
    """Sort the node's ranks into ``work.keys``. Count them, or return 0 if all tie."""
    start, stop, rows, found = (
        work.node.start,
        work.node.stop,
        work.entries.row,
        work.spare,
    )
    narrow, wide, any_bits, all_bits = work.table.narrow, work.table.wide, 0, -1
    offset, is_narrow, n = column.start, column.storage == NARROW, stop - start
    for i in range(n):
        cell = offset + rows[start + i]
        rank = int64(narrow[cell]) if is_narrow else int64(wide[cell])
        found[i] = rank << RANK_SHIFT | start + i
        any_bits, all_bits = any_bits | rank, all_bits & rank
    if any_bits == all_bits:
        return 0
    if commonest >= 0:
        n_others, work.unit_entries = 0, False
        for i in range(n):
            key = found[n_others] = found[i]
            n_others += key >> RANK_SHIFT != commonest
        n = int(call(work.steps.merge_commonest, work, column, n_others))
    sort_keys(found, work.keys, n, column.n_ranks - 1, work.buckets)
    return n


@inlined
def scramble(seed: Seed) -> Seed:
    """Return the next number of a SplitMix64 chain."""
    seed += np.uint64(0x9E3779B97F4A7C15)
    seed = (seed ^ (seed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    seed = (seed ^ (seed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return seed ^ (seed >> np.uint64(31))
