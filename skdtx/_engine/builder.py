"""The growth kernel: take a node from the stack, record it, split it."""

import math
from typing import Any

import numpy as np

from skdtx._engine.chance import log_pchance
from skdtx._engine.jit import address_of, entry, inlined, spliced
from skdtx._engine.layout import (
    ABSOLUTE_ERROR,
    MISSING_RANK,
    SQUARES,
    TIE,
    Columns,
    Output,
    Record,
    Rows,
    Work,
    rank_of,
    row_of,
)
from skdtx._engine.medians import describe_median
from skdtx._engine.nodes import describe, partition
from skdtx._engine.selection import (
    choose,
    is_constant,
    joint_bound,
    scramble,
    search_columns,
)
from skdtx._engine.sweeps import impurity_of


@entry
def build_nodes(
    sweep: Any,
    search_subset: Any,
    columns: Columns,
    work: Work,
    node: Record,
    rules: Record,
    cuts: np.ndarray,
    stack: np.ndarray,
    output: Output,
    progress: Record,
    budget: int,
) -> None:
    """Grow depth first, until ``budget`` cells are visited or the output is full."""
    room = address_of(work)
    progress.n_nodes = progress.n_categories = 0
    while progress.n_tasks and budget > 0 and _has_room(output, work, progress):
        progress.n_tasks -= 1
        task = stack[progress.n_tasks]
        node.start, node.stop = task.start, task.stop
        depth, seed = task.depth, task.seed
        budget -= (node.stop - node.start) * len(cuts)
        result = output.results[progress.n_nodes]
        value = output.values[progress.n_nodes]
        progress.n_nodes += 1

        _record_leaf(columns, work, node, rules, result, value)
        if node.pure or depth >= rules.max_depth or node.repeats < rules.min_split:
            continue
        n_tried = search_columns(
            sweep, search_subset, columns, room, node, rules, seed, cuts
        )
        winner = choose(columns, work, node, rules, cuts[:n_tried])
        if winner < 0:
            continue
        cut = cuts[winner]
        result.log_pchance = log_pchance(joint_bound(cuts[:n_tried], winner), n_tried)
        if result.log_pchance > rules.max_log_pchance:
            continue

        _record_split(columns, work.rows, node, cut, result, output, progress)
        deeper = depth + 1 < rules.max_depth
        middle = node.start + _share_out(columns, work, node, rules, deeper)
        # A child's seed comes from its parent's alone, so pruning changes no draw.
        for start, stop in (middle, node.stop), (node.start, middle):
            child, seed = stack[progress.n_tasks], scramble(~seed)
            child.start, child.stop = start, stop
            child.depth, child.seed = depth + 1, seed
            progress.n_tasks += 1


@inlined
def _has_room(output: Output, work: Work, progress: Record) -> bool:
    free = len(output.category_rows) - progress.n_categories
    return progress.n_nodes < len(output.results) and free >= len(work.levels.order)


@spliced
def _record_leaf(
    columns: Columns,
    work: Work,
    node: Record,
    rules: Record,
    result: Record,
    value: np.ndarray,
) -> None:
    describe(columns.members[node.start : node.stop], work.rows, work.sums, node, rules)
    node.impurity = impurity_of(work, node, rules)
    if rules.classify:
        for k in range(len(value)):
            value[k] = work.sums.total[k] / node.weight
        result.target_std = 0.0
    else:
        value[0] = node.mean
        result.target_std = math.sqrt(work.sums.total[SQUARES] / node.weight)
    if rules.sweep == ABSOLUTE_ERROR:
        value[0] = describe_median(work.rows, work.medians, node)
    unit = 1.0 if rules.classify else 0.0  # shares have a scale; numeric targets do not
    node.tolerance = TIE * node.weight * max(abs(node.impurity), unit)

    result.start, result.n_rows = node.start, node.stop - node.start
    result.weight, result.effective_n = node.weight, node.effective_n
    result.impurity, result.feature, result.category_count = node.impurity, -1, 0
    result.missing_go_to_left = result.saw_missing = False


@spliced
def _record_split(
    columns: Columns,
    rows: Rows,
    node: Record,
    cut: Record,
    result: Record,
    output: Output,
    progress: Record,
) -> None:
    """Record a cut and its missing side: as learned, or else the heavier side."""
    keys = columns.keys[cut.column, node.start : node.stop]
    result.feature, result.textbook = cut.column, cut.textbook
    result.below, result.above = row_of(keys[cut.head - 1]), row_of(keys[cut.head])
    missing_left = cut.left_weight > node.weight * (0.5 + TIE)
    for key in keys if cut.nominal else keys[-1:]:
        if rank_of(key) == MISSING_RANK:
            result.saw_missing, missing_left = True, rows.goes_left[row_of(key)] == 1
            break
    if not cut.nominal:
        result.missing_go_to_left = missing_left
        return
    # The missing side becomes the right one, which then takes all that is not listed.
    previous = -1
    for key in keys:
        rows.goes_left[row_of(key)] ^= missing_left
        if rows.goes_left[row_of(key)] and rank_of(key) != previous:
            output.category_rows[progress.n_categories] = row_of(key)
            progress.n_categories += 1
            result.category_count += 1
        previous = rank_of(key)


@spliced
def _share_out(
    columns: Columns, work: Work, node: Record, rules: Record, deeper: bool
) -> int:
    """Partition a node's rows, and return how many go left."""
    start, stop, spare = node.start, node.stop, columns.spare[node.start : node.stop]
    goes_left = work.rows.goes_left
    if deeper and stop - start > 2:
        for j in range(len(columns.keys)):
            # A constant column stays so in both children, which never read its rows.
            if not is_constant(columns.keys[j, start:stop]):
                partition(columns.keys[j, start:stop], goes_left, spare)
    if rules.sweep == ABSOLUTE_ERROR:
        partition(work.medians.keys[start:stop], goes_left, spare)
    return partition(columns.members[start:stop], goes_left, spare)
