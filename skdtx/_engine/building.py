"""The growth kernels: take a node from the stack, record it, search it, split it."""

import math

from skdtx._core.tree import UNDEFINED
from skdtx._engine.compiling import entry, inlined
from skdtx._engine.intrinsics import call
from skdtx._engine.keys import INDEX_MASK, RANK_SHIFT
from skdtx._engine.layout import (
    TIE,
    Cut,
    GrownNode,
    Origin,
    StoredColumn,
    Workspace,
    spend,
)
from skdtx._engine.midpoints import midpoint
from skdtx._engine.nodes import partition_rows
from skdtx._engine.search.columns import scramble

# Inherited counts carry the rounding of the node that they were added up in. They serve
# while a node keeps this share of that one's sum of squares.
_LEAST_SQUARES = 1e-6


@entry
def grow_nodes(work: Workspace) -> None:
    """Grow depth first, until the stack is empty or an output is full."""
    steps, node, table, limit = work.steps, work.node, work.table, work.max_nodes
    while work.n_tasks and work.n_nodes < limit:
        if work.n_categories + work.n_class_shares >= 4 * limit:
            break
        call(steps.open_node, work)
        if node.to_count:
            call(steps.count_columns, work, 0, table.n_narrow)
        if node.splittable:
            call(steps.search_columns, work, 0, table.n_columns)
            if call(steps.split_node, work):
                call(steps.partition_keys, work, 0, table.n_columns)


@entry
def open_node(work: Workspace) -> float:
    """Take the next task, add up its rows, and record it as a leaf."""
    work.n_tasks -= 1
    task, node, rules = work.tasks[work.n_tasks], work.node, work.rules
    node.start, node.stop = task.start, task.stop
    node.depth, node.seed = task.depth, task.seed
    node.lower, node.upper = task.lower, task.upper
    call(work.steps.describe, work)
    if rules.needs_rows:
        call(work.steps.describe_rows, work)
    n_rows = node.stop - node.start
    spend(work, 4 * n_rows + rules.n_classes + 100)
    large = node.repeats >= rules.min_split and node.weight >= 2 * rules.min_leaf_weight
    node.splittable = large and node.depth < rules.max_depth and not node.pure

    node.slot, node.subtracts = task.slot, task.subtracts
    origin, parent = node.origin, task.origin
    shift = (node.mean - parent.centre) + (node.mean_error - parent.centre_error)
    node.counts_shift = node.parent_shift = shift
    node.counted = task.inherits and node.squares >= _LEAST_SQUARES * parent.squares
    worth_it = node.splittable and n_rows >= rules.rows_to_count_all
    node.to_count = task.subtracts or (worth_it and not node.counted)
    _set_origin(origin, parent.centre, parent.centre_error, parent.squares)
    if node.to_count:
        node.counted, node.counts_shift = True, 0.0
        _set_origin(origin, node.mean, node.mean_error, node.squares)

    _record_leaf(work)
    return 0.0


@inlined
def _set_origin(origin: Origin, mean: float, mean_error: float, squares: float) -> None:
    origin.centre, origin.centre_error, origin.squares = mean, mean_error, squares


@inlined
def _record_leaf(work: Workspace) -> None:
    node, grown = work.node, work.nodes[work.n_nodes]
    grown.first_share, grown.first_category = work.n_class_shares, work.n_categories
    grown.n_shares = node.n_groups if work.rules.n_classes else work.rules.n_scores
    squares = 0.0 if work.rules.n_scores else node.squares
    for k in range(grown.n_shares):
        part = work.class_shares[work.n_class_shares + k]
        if work.rules.n_classes:
            part.label = work.groups[k].label
            part.share = work.groups[k].weight / node.weight
        else:
            part.label, part.share = k, work.scores[k].mean
            squares += work.scores[k].squares / grown.n_shares
    work.n_class_shares += grown.n_shares
    work.n_nodes += 1
    grown.start, grown.n_node_samples = node.start, node.stop - node.start
    grown.weighted_n_node_samples = node.weight * work.rules.weight_unit
    grown.effective_n_node_samples = node.effective_n
    grown.value, grown.impurity = node.value, node.impurity
    grown.target_std = math.sqrt(squares / node.weight)
    grown.feature, grown.threshold, grown.category_count = UNDEFINED, UNDEFINED, 0
    grown.log_pchance, grown.gain = math.nan, 0.0
    grown.missing_go_to_left = grown.saw_missing = False


@entry
def split_node(work: Workspace) -> float:
    """Split the node by its best cut, if that holds. Return 1 if keys must follow."""
    if not work.n_cuts:
        return 0.0
    work.n_tried *= work.rules.n_tests
    log_pchance = call(work.steps.choose_cut, work)
    if work.rules.lookahead:
        log_pchance = call(work.steps.look_ahead, work, log_pchance)
    if log_pchance > work.rules.max_log_pchance:
        return 0.0
    node, cut, grown = work.node, work.cuts[work.winner], work.nodes[work.n_nodes - 1]
    grown.feature, grown.gain = cut.column, cut.gain / node.weight
    grown.log_pchance = cut.textbook if work.rules.textbook else log_pchance
    grown.saw_missing = cut.has_missing
    # What the split cannot place goes with the missing cells, or else the most weight.
    heavier_left = cut.left_weight > node.weight * (0.5 + TIE)
    if cut.nominal:
        _record_subset(work, cut, grown, heavier_left)
    else:
        column = work.table.columns[cut.column]
        grown.missing_go_to_left = cut.missing_left if cut.has_missing else heavier_left
        grown.threshold = _threshold(work, column, cut)
    partition_rows(work)
    _push_children(work)
    if work.rules.monotonic and work.directions[cut.column]:
        call(work.steps.bound_children, work, cut)
    deeper = node.depth + 1 < work.rules.max_depth and node.stop - node.start > 2
    return 1.0 if deeper and work.table.n_presorted else 0.0


@inlined
def _threshold(work: Workspace, column: StoredColumn, cut: Cut) -> float:
    table, rows = work.table, work.entries.row
    if cut.above >> RANK_SHIFT == column.n_values:
        return math.inf  # it parts the missing cells from the others
    if column.first_rank >= 0:
        below = table.highest[column.first_rank + (cut.below >> RANK_SHIFT)]
        above = table.lowest[column.first_rank + (cut.above >> RANK_SHIFT)]
    else:
        values = table.values[cut.column * table.column_step :]
        below = values[rows[cut.below & INDEX_MASK] * table.row_step]
        above = values[rows[cut.above & INDEX_MASK] * table.row_step]
    return midpoint(below, above)


@inlined
def _record_subset(
    work: Workspace, cut: Cut, grown: GrownNode, missing_left: bool
) -> None:
    """List the left categories. The missing side, made the right, takes all others."""
    column, goes_left = work.table.columns[cut.column], work.entries.goes_left
    arrangement = work.arrangement[column.first_rank :]
    if cut.has_missing:
        missing_left = work.is_left[column.n_values] != 0
    first, stop = 0, cut.n_left_categories
    if missing_left:
        first, stop = stop, cut.n_categories
        for i in range(work.node.start, work.node.stop):
            goes_left[i] = goes_left[i] == 0
    grown.threshold, grown.category_count = math.nan, stop - first
    for i in range(first, stop):
        code = work.table.lowest[column.first_rank + arrangement[i]]
        work.categories[work.n_categories] = int(code)
        work.n_categories += 1


@inlined
def _push_children(work: Workspace) -> None:
    """Stack the larger child under the smaller, which keeps the stack short.

    If the node was counted, the smaller child is too, and the larger inherits the rest.
    """
    node, rules = work.node, work.rules
    n_left, n_right = node.middle - node.start, node.stop - node.middle
    inherits = node.counted and rules.subtracts and node.slot + 1 < work.n_slots
    inherits &= not work.entries.has_squares and rules.n_scores < 2
    inherits &= node.depth + 1 < rules.max_depth
    inherits &= max(n_left, n_right) >= rules.rows_to_count_all
    seed, origin = node.seed, node.origin
    for is_left in range(2):
        # A child's seed comes from its parent's alone, so pruning changes no draw.
        smaller, seed = (n_left <= n_right) == (is_left == 1), scramble(~seed)
        child = work.tasks[work.n_tasks + smaller]
        child.start = node.start if is_left else node.middle
        child.stop = node.middle if is_left else node.stop
        child.depth, child.seed = node.depth + 1, seed
        child.lower, child.upper = node.lower, node.upper
        child.inherits, child.subtracts = inherits and not smaller, inherits and smaller
        child.slot = node.slot + child.subtracts
        _set_origin(child.origin, origin.centre, origin.centre_error, origin.squares)
    work.n_tasks += 2
