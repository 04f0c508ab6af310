"""The best subset of a nominal column's categories.

Arranged by their mean, or by the share of one of two classes, categories have their
best subset at the front (Breiman et al., 1984), and an ordinary sweep finds it. Where
that theorem does not apply, every subset is tried if there are few categories; if there
are many, the best of one arrangement for each class stands.
"""

from typing import Any

import numpy as np

from skdtx._engine.jit import inlined, kernel, plugged, spliced
from skdtx._engine.layout import (
    ABSOLUTE_ERROR,
    GENERIC,
    MAX_ENUMERATED,
    RANK_SHIFT,
    ROW_MASK,
    Levels,
    Record,
    Room,
    Rows,
    Work,
    clear,
    copy,
    is_cut,
    rank_of,
    row_of,
)
from skdtx._engine.sweeps import add_row, gain_of
from skdtx._engine.thresholds import best_cut

_MAX_ENUMERATED_MEDIANS = 7  # under absolute error, each subset costs a sweep
_BY_MEAN = -1  # an arrangement; the others are by the share of that label
_STEPS = 2.0**29  # rates are rounded to these, so that equal ones sort by code


@plugged
def search_subset(
    sweep: Any,
    keys: np.ndarray,
    spare: np.ndarray,
    room: Room,
    node: Record,
    rules: Record,
    cut: Record,
) -> None:
    """Improve on a cut, and rearrange the keys so that its left side comes first."""
    work = room[0]
    order = work.levels.order[: _find_levels(keys, work.levels)]
    if rules.sweep != ABSOLUTE_ERROR:
        theorem = rules.sweep != GENERIC and node.n_classes <= 2 and rules.min_leaf == 0
        exhaustive = len(order) <= MAX_ENUMERATED and not theorem
        start, stop = (0, len(work.sums.total)) if rules.classify else (_BY_MEAN, 0)
        if exhaustive:
            start = _best_subset(keys, order, work, node, rules)
            stop = start + 1
    else:
        exhaustive = len(order) <= _MAX_ENUMERATED_MEDIANS
        start, stop = (1, 1 << (len(order) - 1)) if exhaustive else (_BY_MEAN, 1)

    winner, tried = start, 0
    for choice in range(start, stop):
        if rules.classify and not exhaustive:
            # With two classes, the second arrangement is the first in reverse.
            if work.sums.total[choice] == 0 or (tried and node.n_classes == 2):
                continue
            tried += 1
        _arrange(choice, exhaustive, keys, order, work.rows, work.levels, node, spare)
        score, n_left = best_cut(sweep, spare, np.int64(1), room, node, rules)
        if score > cut.gain + node.tolerance:
            cut.gain, cut.head, winner = score, n_left, choice
    if stop - start > 1 and tried != 1:
        _arrange(winner, exhaustive, keys, order, work.rows, work.levels, node, spare)
    copy(spare, keys)


@inlined
def _find_levels(keys: np.ndarray, levels: Levels) -> int:
    """List the categories present in order of code, and note where their keys are."""
    n_levels, start = 0, 0
    for i in range(len(keys)):
        if i == len(keys) - 1 or is_cut(keys, i):
            code = min(rank_of(keys[i]), len(levels.bounds) - 1)
            levels.bounds[code, 0], levels.bounds[code, 1] = start, i + 1
            levels.order[n_levels] = code
            n_levels, start = n_levels + 1, i + 1
    _sort(levels.order[:n_levels])
    return n_levels


@spliced
def _best_subset(
    keys: np.ndarray,
    order: np.ndarray,
    work: Work,
    node: Record,
    rules: Record,
) -> int:
    """Score every subset from the categories' sums; return the best as a bit mask."""
    by_level, sizes, left = work.levels.sums, work.levels.sizes, work.sums.left
    for level, code in enumerate(order):
        clear(by_level[level])
        sizes[level] = 0.0
        for i in range(work.levels.bounds[code, 0], work.levels.bounds[code, 1]):
            add_row(row_of(keys[i]), work.rows, node, rules, by_level[level])
            sizes[level] += work.rows.repeats[row_of(keys[i])]
    best, best_subset = -np.inf, 1
    for subset in range(1, 1 << (len(order) - 1)):
        clear(left)
        size = 0.0
        for level in range(len(order)):
            if subset >> level & 1:
                size += sizes[level]
                for k in range(len(left)):
                    left[k] += by_level[level, k]
        if min(size, node.repeats - size) >= rules.min_leaf:
            score = gain_of(work, left, node, rules)
            if score > best + node.tolerance:
                best, best_subset = score, subset
    return best_subset


@kernel
def _arrange(
    choice: int,
    is_subset: bool,
    keys: np.ndarray,
    order: np.ndarray,
    rows: Rows,
    levels: Levels,
    node: Record,
    out: np.ndarray,
) -> None:
    """Write the keys category by category: a subset first, or by a rate."""
    for level in range(len(order)):
        code = order[level] & ROW_MASK
        run = keys[levels.bounds[code, 0] : levels.bounds[code, 1]]
        place = ~choice >> level & 1 if is_subset else _rate(choice, run, rows, node)
        order[level] = place << RANK_SHIFT | code
    _sort(order)
    filled = 0
    for level in range(len(order)):
        order[level] &= ROW_MASK
        start, stop = levels.bounds[order[level], 0], levels.bounds[order[level], 1]
        copy(keys[start:stop], out[filled:])
        filled += stop - start
    _sort(order)


@inlined
def _rate(choice: int, keys: np.ndarray, rows: Rows, node: Record) -> int:
    weight = amount = 0.0
    for key in keys:
        row = row_of(key)
        weight += rows.weight[row]
        if choice == _BY_MEAN:
            amount += rows.centred[row]
        else:
            amount += rows.weight[row] * (rows.label[row] == choice)
    if choice == _BY_MEAN:
        amount /= node.highest - node.lowest
    return int((amount / weight + 1.0) * _STEPS + 0.5)


@kernel
def _sort(array: np.ndarray) -> None:
    """Shell sort: it needs no memory, and compiles in a fraction of the usual time."""
    gap = len(array)
    while gap > 1:
        gap = max(gap * 4 // 9, 1)
        for i in range(gap, len(array)):
            item, j = array[i], i
            while j >= gap and array[j - gap] > item:
                array[j] = array[j - gap]
                j -= gap
            array[j] = item
