"""Kernels that turn columns of values into ranks, or into the ranks of their bins."""

import math

from skdtx._engine.compiling import entry, inlined, kernel
from skdtx._engine.intrinsics import call
from skdtx._engine.keys import INDEX_MASK, RANK_SHIFT, is_cut, sort_keys
from skdtx._engine.layout import (
    NARROW,
    PRESORTED,
    SPARSE,
    TIE,
    WIDE,
    Cells,
    StoredColumn,
    check_interrupt,
)
from skdtx._engine.structs import Bytes, Floats, Function, Int32s, Ints, Struct, int64

MAX_NARROW = 256  # ranks that fit in a byte
HASH_SLOTS = 4096

_HASH_FACTOR = 0x2545F4914F6CDD1D
_FEW_RANKS = 16  # so few are counted, and gain nothing by a commonest value
_PROBES = 64
_MAX_CAPPINGS = 100
_CELLS_A_CHECK = 2_000_000


class Ranker(Struct):
    """One thread's buffers for ranking a column."""

    table: Cells
    values: Floats
    patterns: Ints  # the same memory, as bits
    keys: Ints
    spare: Ints
    buckets: Ints
    slots: Int32s
    max_bins: int  # 0 for none
    merge_into_bins: Function
    row_sizes: Floats  # what each row counts towards quantiles; 0 if it is absent
    total_size: float
    unit_sizes: bool
    stored_sizes: Floats  # the same, for the cells of a sparse column
    run_sizes: Floats
    stored_values: Floats  # of a sparse table, beside its keys


@entry
def rank_few_valued(ranker: Ranker, table_patterns: Ints, most: int) -> None:
    """Store as narrow each column of at most so many values.

    A hash table finds the distinct values, and only those are sorted.
    """
    table, slots, patterns = ranker.table, ranker.slots, ranker.patterns
    n_rows, step, n_narrow, n_ranks = table.n_rows, table.row_step, 0, 0
    for j in range(table.n_columns):
        column, cells = table.columns[j], table_patterns[j * table.column_step :]
        ranks, n_found = table.narrow[n_narrow * n_rows :], 0
        limit = MAX_NARROW if column.nominal else most
        for slot in range(HASH_SLOTS):
            slots[slot] = -1
        for row in range(n_rows):
            pattern = cells[row * step]
            slot = (pattern ^ pattern >> 32) * _HASH_FACTOR >> 52 & HASH_SLOTS - 1
            while slots[slot] >= 0 and patterns[slots[slot]] != pattern:
                slot = slot + 1 & HASH_SLOTS - 1
            if slots[slot] < 0:
                slots[slot], patterns[n_found] = n_found, pattern
                n_found += 1
                if n_found > limit:
                    break
            ranks[row] = slots[slot] & 255
        if j * n_rows % _CELLS_A_CHECK < n_rows:
            check_interrupt(table.cancelled)
        if n_found > limit:
            continue
        column.storage, column.start = NARROW, n_narrow * n_rows
        column.first_rank = n_ranks
        _rank(ranker, ranker.keys, n_found, column)
        for i in range(n_found):
            slots[ranker.keys[i] & INDEX_MASK] = ranker.keys[i] >> RANK_SHIFT
        for row in range(n_rows):
            ranks[row] = slots[ranks[row]]
        if column.n_ranks > _FEW_RANKS:
            _find_commonest(ranks, n_rows, column)
        n_narrow, n_ranks = n_narrow + 1, n_ranks + column.n_ranks


@inlined
def _find_commonest(ranks: Bytes, n_rows: int, column: StoredColumn) -> None:
    """Note a rank that fills most of a few cells. It only makes a search faster."""
    step, leader, lead, n_found = max(n_rows // _PROBES, 1), 0, 0, 0
    for row in range(0, n_rows, step):  # Boyer and Moore's majority vote
        leader = leader if lead else int64(ranks[row])
        lead += 1 if ranks[row] == leader else -1
    for row in range(0, n_rows, step):
        n_found += ranks[row] == leader
    if 5 * n_found * step > 2 * n_rows:
        column.commonest = leader


@entry
def rank_by_sorting(ranker: Ranker, columns: Ints, n_columns: int) -> None:
    """Sort and store some columns, whose storage and places are decided."""
    table, values, n_cells = ranker.table, ranker.values, 0
    for c in range(n_columns):
        column, keys, n = table.columns[columns[c]], ranker.keys, table.n_rows
        if column.storage == SPARSE:
            n = column.n_stored + 1  # the last stands for all the zeros
            for i in range(n - 1):
                values[i] = ranker.stored_values[column.start + i]
            values[n - 1] = 0.0
        else:
            cells, step = table.values[columns[c] * table.column_step :], table.row_step
            for row in range(n):
                values[row] = cells[row * step]
        if column.storage == PRESORTED:
            keys = table.keys[column.start :]
        _rank(ranker, keys, n, column)
        if ranker.max_bins and column.n_values > ranker.max_bins and not column.nominal:
            call(ranker.merge_into_bins, ranker, keys, n, column)
        _store(table, keys, n, column)
        n_cells += n
        if n_cells > _CELLS_A_CHECK:
            n_cells = 0
            check_interrupt(table.cancelled)


@kernel
def _rank(ranker: Ranker, keys: Ints, n: int, column: StoredColumn) -> None:
    """Turn the ranker's values into keys in order, with the missing ones last.

    Until a key has its rank, its high half is a rough place. Keys that share a place
    are spread out over finer ones, until the first place holds a single value.
    """
    values, spare = ranker.values, ranker.spare
    n_known = n_missing = start = rank = 0
    for i in range(n):
        if math.isfinite(values[i]):  # an infinity would fit no scale
            keys[n_known] = i
            n_known += 1
        else:
            n_missing += 1
            keys[n - n_missing] = i
    n_kept = ranker.max_bins if ranker.max_bins and not column.nominal else n
    n_kept *= column.first_rank >= 0  # ranks whose values are stored
    while start < n_known:
        stop, low, high = start + 1, math.inf, -math.inf
        while stop < n_known and not is_cut(keys, stop - 1):
            stop += 1
        if stop - start > 1 or rank < n_kept:  # a needless read would miss the cache
            for i in range(start, stop):
                value = values[keys[i] & INDEX_MASK]
                low, high = min(low, value), max(high, value)
        if low < high:
            top = 2**20 - 1 if stop - start < 2**12 else 2**30 - 1
            unit = 1.0 if high - low < math.inf else 0.5
            for i in range(start, stop):
                index = keys[i] & INDEX_MASK
                height = (unit * values[index] - unit * low) / (
                    unit * high - unit * low
                )
                spare[i - start] = int(height * top) << RANK_SHIFT | index
            sort_keys(spare, keys[start:], stop - start, top, ranker.buckets)
            continue
        for i in range(start, stop):
            keys[i] = rank << RANK_SHIFT | keys[i] & INDEX_MASK
        if rank < n_kept:
            ranker.table.lowest[column.first_rank + rank] = low
            ranker.table.highest[column.first_rank + rank] = low
        start, rank = stop, rank + 1
    for i in range(n_known, n):
        keys[i] |= rank << RANK_SHIFT
    column.n_values, column.n_ranks = rank, rank + (n_missing > 0)


@entry
def merge_into_bins(ranker: Ranker, keys: Ints, n: int, column: StoredColumn) -> float:
    """Merge neighbouring ranks into bins of about equal size.

    A very common value counts as no more than one bin, so that the other values still
    share all the other bins. Absent rows go with the value before them.
    """
    table, run_sizes, n_runs = ranker.table, ranker.run_sizes, column.n_values
    _measure_runs(ranker, keys, n, column)
    cap, remaining, runs_left = _cap_sizes(run_sizes, n_runs, ranker.max_bins)
    values, filled, goal = ranker.values, 0.0, 0.0
    bins_left, latest, run = ranker.max_bins, -1, -1
    lowest, highest = (
        table.lowest[column.first_rank :],
        table.highest[column.first_rank :],
    )
    last = 0  # the index of the highest value so far
    for i in range(n):
        rank, index = keys[i] >> RANK_SHIFT, keys[i] & INDEX_MASK
        if run < rank < n_runs and run_sizes[rank] > 0.0:
            run, size = rank, min(run_sizes[rank], cap)
            full = max(filled + size / 2.0, size) >= goal * (1.0 - TIE)
            if bins_left and (full or runs_left <= bins_left):
                highest[max(latest, 0)], lowest[latest + 1] = (
                    values[last],
                    values[index],
                )
                latest, goal, filled = latest + 1, remaining / bins_left, 0.0
                bins_left -= 1
            filled, remaining = filled + size, remaining - size
            runs_left, last = runs_left - 1, index
        keys[i] = max(latest, 0) + (rank == n_runs) << RANK_SHIFT | index
    highest[max(latest, 0)], column.n_values = values[last], max(latest, 0) + 1
    column.n_ranks += column.n_values - n_runs
    return 0.0


@inlined
def _cap_sizes(sizes: Floats, n: int, n_bins: int) -> tuple[float, float, int]:
    """Return an even bin's size, the sum of sizes capped at it, and their count."""
    cap, total, n_present = math.inf, 0.0, 0
    for _ in range(_MAX_CAPPINGS):
        total, largest, n_present = 0.0, 0.0, 0
        for i in range(n):
            total, largest = total + min(sizes[i], cap), max(largest, sizes[i])
            n_present += sizes[i] > 0.0
        if total / n_bins > 0.99 * min(cap, largest) or n_present <= n_bins:
            break
        cap = total / n_bins
    return cap, total, n_present


@inlined
def _measure_runs(ranker: Ranker, keys: Ints, n: int, column: StoredColumn) -> None:
    sizes, run_sizes = ranker.row_sizes, ranker.run_sizes
    unit = ranker.unit_sizes and column.storage != SPARSE
    if column.storage == SPARSE:
        sizes, zeros = ranker.stored_sizes, ranker.total_size
        for i in range(n - 1):
            sizes[i] = ranker.row_sizes[ranker.table.keys[column.start + i]]
            zeros -= sizes[i]
        sizes[n - 1] = zeros if zeros > TIE * ranker.total_size else 0.0
    for rank in range(column.n_ranks):
        run_sizes[rank] = 0.0
    for i in range(n):
        size = 1.0 if unit else sizes[keys[i] & INDEX_MASK]
        run_sizes[keys[i] >> RANK_SHIFT] += size


@inlined
def _store(table: Cells, keys: Ints, n: int, column: StoredColumn) -> None:
    start = column.start
    if column.storage == NARROW:
        for i in range(n):
            table.narrow[start + (keys[i] & INDEX_MASK)] = keys[i] >> RANK_SHIFT
    elif column.storage == WIDE:
        for i in range(n):
            table.wide[start + (keys[i] & INDEX_MASK)] = keys[i] >> RANK_SHIFT
    elif column.storage == SPARSE:
        for i in range(n):
            index = keys[i] & INDEX_MASK
            if index == n - 1:
                column.commonest = keys[i] >> RANK_SHIFT
            else:
                table.keys[start + index] |= keys[i] - index
