"""Kernels that add up a node's rows, and that share them between its children."""

import math

from skdtx._engine.compiling import entry, inlined, kernel, vectorized
from skdtx._engine.evidence.classes import calibrate_classes
from skdtx._engine.evidence.numbers import calibrate_numbers
from skdtx._engine.intrinsics import as_array, call
from skdtx._engine.keys import INDEX_MASK, RANK_SHIFT
from skdtx._engine.layout import PRESORTED, TIE, Group, Workspace, spend
from skdtx._engine.search.criteria import checked, moments_into
from skdtx._engine.structs import Int32s, Seed, int64


@entry
def describe_classes(work: Workspace) -> float:
    """Fill in the node's entries and sums, class by class."""
    node, rows, labels = work.node, work.entries.row, work.entries.label
    label_of, i, stop, n_groups = work.rows.label, node.start, node.stop, 0
    _gather_weights(work)
    weight = repeats = squares = 0.0
    while i < stop:
        group, label = work.groups[n_groups], label_of[rows[i]]
        group.label, group.start = label, i
        while i < stop and label_of[rows[i]] == label:
            labels[i] = label
            i += 1
        group.stop, n_groups = i, n_groups + 1
        squares += _weigh(work, group)
        weight, repeats = weight + group.weight, repeats + group.repeats
    node.weight, node.repeats, node.n_groups = weight, repeats, n_groups
    node.effective_n, node.pure = weight * weight / squares, n_groups == 1

    sums = work.left
    for k in range(work.rules.n_classes):
        sums[k] = 0.0
    for g in range(n_groups):
        sums[work.groups[g].label] = work.groups[g].weight
    impurity = call(work.steps.impurity, as_array(sums, work.rules.n_classes))
    node.impurity = checked(impurity)
    node.tolerance = TIE * weight * max(abs(impurity), 1.0)  # shares have a scale
    if not node.pure:
        calibrate_classes(work)
    return 0.0


@entry
def describe_numbers(work: Workspace) -> float:
    """Fill in the node's entries and sums, centred on its mean."""
    node, group, rows = work.node, work.groups[0], work.entries.row
    group.label, group.start, group.stop, node.n_groups = 0, node.start, node.stop, 1
    _gather_weights(work)
    squares = _weigh(work, group)
    node.weight, node.repeats = group.weight, group.repeats
    node.effective_n = node.weight * node.weight / squares

    # From the first target on, as a sum of large, close targets would lose digits.
    target, deviation = work.rows.target, work.entries.deviation
    origin = target[rows[node.start]]
    lowest = highest = 0.0
    for i in range(node.start, node.stop):
        gap = deviation[i] = target[rows[i]] - origin
        lowest = gap if gap < lowest else lowest
        highest = gap if gap > highest else highest
    noise = _centre(work)
    node.lowest, node.highest = lowest - node.mean, highest - node.mean
    node.value = origin + node.mean
    node.mean, node.mean_error = node.value, node.mean - (node.value - origin)
    node.pure = lowest == highest or noise == 0.0
    calibrate_numbers(work, noise)

    moments_into(work.left, node.weight, node.centred, node.squares, node.mean)
    node.impurity = checked(call(work.steps.impurity, as_array(work.left, 3)))
    node.tolerance = TIE * node.weight * abs(node.impurity)
    return 0.0


@inlined
def _gather_weights(work: Workspace) -> None:
    start, stop, rows = work.node.start, work.node.stop, work.entries.row
    if not work.rules.unit_weights:
        source, target = work.rows.weight, work.entries.weight
        for i in range(start, stop):
            target[i] = source[rows[i]]
    if not work.rules.unit_repeats:
        source, target = work.rows.repeats, work.entries.repeats
        for i in range(start, stop):
            target[i] = source[rows[i]]


@vectorized
def _weigh(work: Workspace, group: Group) -> float:
    """Add up a group's weights, and return the sum of its observations' squared ones.

    Kish's effective size is taken class by class, so that class weights cancel exactly.
    """
    weight = repeats = squares = float(group.stop - group.start)
    if not (work.rules.unit_weights and work.rules.unit_repeats):
        weights, sizes = work.entries.weight, work.entries.repeats
        weight = repeats = squares = 0.0
        for i in range(group.start, group.stop):
            weight += weights[i]
            repeats += sizes[i]
            squares += weights[i] * weights[i] / sizes[i]
    group.weight, group.repeats, group.scale = weight, repeats, weight / squares
    return squares


@vectorized
def _centre(work: Workspace) -> float:
    """Take their mean off the deviations. Return the variance of their weighted sum."""
    node, entries = work.node, work.entries
    start, stop, deviation = node.start, node.stop, entries.deviation
    plain = work.rules.unit_weights and work.rules.unit_repeats
    weights, sizes, centred = entries.weight, entries.repeats, entries.centred
    mean = first = second = noise = 0.0
    for i in range(start, stop):
        mean += deviation[i] * weights[i]
    mean /= node.weight
    for i in range(start, stop):
        gap = deviation[i] = deviation[i] - mean
        first += gap
        second += gap * gap
    noise = second
    if not plain:
        first = second = noise = 0.0
        for i in range(start, stop):
            term = centred[i] = weights[i] * deviation[i]
            first += term
            second += term * deviation[i]
            noise += term * term / sizes[i]
    if entries.has_squares:
        for i in range(start, stop):
            entries.squares[i] = centred[i] * deviation[i]
    node.mean, node.centred, node.squares = mean, first, second
    return noise


@kernel
def partition_rows(work: Workspace) -> None:
    """Move the rows that go left to the front, and keep each side in order."""
    node, entries = work.node, work.entries
    start, stop, rows, spare = node.start, node.stop, entries.row, work.spare_rows
    goes_left, moved_to = entries.goes_left, entries.moved_to
    left = right = start
    has_keys = work.table.n_presorted > 0
    for i in range(start, stop):
        right += int64(goes_left[i])
    node.middle = right
    for i in range(start, stop):  # a branch here would be a coin toss
        side = int64(goes_left[i])
        place = right + (left - right & -side)
        spare[place] = rows[i]
        if has_keys:
            moved_to[i] = place
        left, right = left + side, right + 1 - side
    for i in range(start, stop):
        rows[i] = spare[i]
    if work.table.sparse:
        for i in range(start, stop):
            work.rows.position[rows[i]] = i


@entry
def partition_keys(work: Workspace, first: int, stop: int) -> float:
    """Move the keys of some columns as their rows have moved, if they are presorted."""
    node, moved_to, spare = work.node, work.entries.moved_to, work.spare
    n, middle = node.stop - node.start, node.middle
    for j in range(first, stop):
        column = work.table.columns[j]
        if column.storage != PRESORTED:
            continue
        keys = work.entries.keys[column.start + node.start :]
        # A constant column stays so in both children, which never read its rows.
        if keys[0] >> RANK_SHIFT == keys[n - 1] >> RANK_SHIFT:
            continue
        n_left = 0
        for i in range(n):  # each key is written to both sides, to spare a branch
            position = keys[i] & INDEX_MASK
            place = int64(moved_to[position])
            keys[n_left] = spare[i - n_left] = keys[i] - position + place
            n_left += place < middle
        for i in range(n - n_left):
            keys[n_left + i] = spare[i]
        spend(work, n)
    return 0.0


@entry
def place_rows(work: Workspace, order: Int32s, shuffle: bool, seed: Seed) -> None:
    """Start a tree: put the rows that are present in order, and stack the root."""
    weight, rows, position = work.rows.weight, work.entries.row, work.rows.position
    n, has_keys = 0, work.table.n_presorted > 0 or work.table.sparse
    for i in range(work.table.n_rows):
        row = order[i]
        present = 1 if work.rules.all_present else int64(weight[row] > 0.0)
        if has_keys:
            position[row] = n | present - 1
        rows[n] = row
        n += present
    root = work.tasks[0]
    root.start, root.stop, root.depth, root.seed = 0, n, 0, seed
    root.lower, root.upper = -math.inf, math.inf
    root.slot, root.inherits, root.subtracts = 0, False, False
    work.n_present, work.n_tasks, work.rules.shuffle = n, 1, shuffle
    _clear_scratch(work)


@entry
def clear_scratch(work: Workspace) -> None:
    """Start a tree in a further thread."""
    _clear_scratch(work)


@inlined
def _clear_scratch(work: Workspace) -> None:
    """Forget what a thread has learned of the last tree."""
    for j in range(work.table.n_columns):
        work.draws[j], work.constant_in[j], work.is_stored[j] = j, 0, 0


@entry
def place_keys(work: Workspace, first: int, stop: int) -> None:
    """Start some presorted columns at the root: with positions, and no absent rows."""
    table, position = work.table, work.rows.position
    for j in range(first, stop):
        if table.columns[j].storage == PRESORTED:
            source = table.keys[table.columns[j].start :]
            target, n = work.entries.keys[table.columns[j].start :], 0
            for i in range(table.n_rows):
                key = source[i]
                place = int64(position[key & INDEX_MASK])
                target[n] = key & ~INDEX_MASK | place
                n += place >= 0
            spend(work, n)
