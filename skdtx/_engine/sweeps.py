"""Sweeps: move a node's rows to the left one by one, and keep the best cut.

Each returns the best gain and how many keys go left, among counts from ``first`` to
``last``; or minus infinity and 0 if no cut lies there.
"""

import math

import numpy as np

from skdtx._engine.jit import inlined, plugged, prefetch
from skdtx._engine.layout import (
    SQUARES,
    SUM,
    WEIGHT,
    Record,
    Room,
    Rows,
    Work,
    clear,
    copy,
    is_cut,
    row_of,
)

# The right side's weight comes by subtraction; below this share it is rounding error.
_NEGLIGIBLE = 1e-14
_AHEAD = 64  # keys; the targets of a million rows do not stay in the cache


@plugged
def sweep_means(
    keys: np.ndarray, first: int, last: int, room: Room, node: Record, rules: Record
) -> tuple[float, int]:
    """Sweep by squared error, which for two classes is half the Gini impurity."""
    weight, centred, total = room[0].rows.weight, room[0].rows.centred, node.weight
    factor = 2.0 * total if rules.classify else total
    unit, negligible = rules.unit_weights, _NEGLIGIBLE * total
    best, bar, head = -np.inf, max(node.bar / factor, -1.0), 0
    left = deviation = 0.0
    for i in range(last):
        prefetch(centred, row_of(keys[min(i + _AHEAD, last)]))
        row = row_of(keys[i])
        left += 1.0 if unit else weight[row]
        deviation += centred[row]
        balance = left * max(total - left, negligible)
        if deviation * deviation > bar * balance and is_cut(keys, i) and i >= first - 1:
            best, head = factor * deviation * deviation / balance, i + 1
            bar = (best + node.tolerance) / factor
    return best, head


@plugged
def sweep_gini(
    keys: np.ndarray, first: int, last: int, room: Room, node: Record, rules: Record
) -> tuple[float, int]:
    """Sweep by Gini impurity, updating each side's sum of squared class weights."""
    rows, seen, total = room[0].rows, room[0].sums.running, room[0].sums.total
    clear(seen)
    left = left_squares = right_squares = 0.0
    for count in total:
        right_squares += count * count
    parent = right_squares / node.weight
    best, bar, head = -np.inf, node.bar + parent, 0
    for i in range(last):
        row = row_of(keys[i])
        label, w = rows.label[row], rows.weight[row]
        before = seen[label]
        seen[label] = before + w
        left += w
        left_squares += w * (2.0 * before + w)
        right_squares -= w * (2.0 * (total[label] - before) - w)
        right = max(node.weight - left, _NEGLIGIBLE * node.weight)
        score = left_squares / left + min(right_squares / right, right)
        if score > bar and is_cut(keys, i) and i >= first - 1:
            best, bar, head = score, score + node.tolerance, i + 1
    return best - parent, head


@plugged
def sweep_counts(
    keys: np.ndarray, first: int, last: int, room: Room, node: Record, rules: Record
) -> tuple[float, int]:
    """Sweep by entropy when weights are whole numbers, so ``x log x`` is a look-up."""
    label, counts, total = room[0].rows.label, room[0].counts, room[0].sums.total
    xlogx, left, right = counts.xlogx, counts.left, counts.right
    for k in range(len(total)):
        left[k], right[k] = 0, total[k]
    n_left, n_right = np.uint64(0), np.uint64(node.weight)
    cells, unit = xlogx[n_right], rules.unit_weights
    best, bar, head = -np.inf, node.bar, 0
    for i in range(last):
        row = row_of(keys[i])
        k, w = label[row], np.uint64(1 if unit else counts.weight[row])
        was_left, was_right = left[k], right[k]
        left[k], right[k] = was_left + w, was_right - w
        n_left += w
        n_right -= w
        cells += (xlogx[was_left + w] - xlogx[was_left]) + (
            xlogx[was_right - w] - xlogx[was_right]
        )
        gain = cells - (xlogx[n_left] + xlogx[n_right])
        if gain > bar and is_cut(keys, i) and i >= first - 1:
            best, bar, head = gain, gain + node.tolerance, i + 1
    return best, head


@plugged
def sweep_entropy(
    keys: np.ndarray, first: int, last: int, room: Room, node: Record, rules: Record
) -> tuple[float, int]:
    """Sweep by entropy with any weights, taking logarithms only where it must."""
    rows, sums = room[0].rows, room[0].sums
    seen, total, terms, logged = sums.running, sums.total, sums.left, sums.right
    clear(seen)
    clear(logged)
    for k in range(len(total)):
        terms[k] = _xlogx(total[k])
    left, cells = 0.0, _xlogx(node.weight)
    best, head = -np.inf, 0
    for i in range(last):
        row = row_of(keys[i])
        seen[rows.label[row]] += rows.weight[row]
        left += rows.weight[row]
        if i < first - 1 or not is_cut(keys, i):
            continue
        for k in range(len(total)):
            if seen[k] != logged[k]:
                term = _xlogx(seen[k]) + _xlogx(total[k] - seen[k])
                cells += term - terms[k]
                terms[k], logged[k] = term, seen[k]
        gain = cells - _xlogx(left) - _xlogx(node.weight - left)
        if gain > best + node.tolerance:
            best, head = gain, i + 1
    return best, head


@inlined
def _xlogx(x: float) -> float:
    return x * math.log2(x) if x > 0.0 else 0.0


@plugged
def sweep_generic(
    keys: np.ndarray, first: int, last: int, room: Room, node: Record, rules: Record
) -> tuple[float, int]:
    """Sweep by calling the criterion at every cut."""
    work = room[0]
    rows, seen = work.rows, work.sums.running
    clear(seen)
    best, head = -np.inf, 0
    for i in range(last):
        add_row(row_of(keys[i]), rows, node, rules, seen)
        if i < first - 1 or not is_cut(keys, i):
            continue
        score = gain_of(work, seen, node, rules)
        if score > best + node.tolerance:
            best, head = score, i + 1
    return best, head


@inlined
def add_row(row: int, rows: Rows, node: Record, rules: Record, out: np.ndarray) -> None:
    """Add a row to sums."""
    if rules.classify:
        out[rows.label[row]] += rows.weight[row]
    else:
        out[WEIGHT] += rows.weight[row]
        out[SUM] += rows.centred[row]
        out[SQUARES] += rows.centred[row] * (rows.target[row] - node.mean)


@inlined
def gain_of(work: Work, side: np.ndarray, node: Record, rules: Record) -> float:
    """Ask the criterion for the gain of a split, given the sums of its left side."""
    total, left, right = work.sums.total, work.sums.left, work.sums.right
    if rules.classify:
        left_weight = right_weight = 0.0
        for k in range(len(total)):
            on_left, on_right = side[k], max(total[k] - side[k], 0.0)
            left[k], right[k] = on_left, on_right
            left_weight += on_left
            right_weight += on_right
    else:
        for k in range(3):
            left[k], right[k] = side[k], total[k] - side[k]
        left_weight, right_weight = _to_moments(left, node), _to_moments(right, node)
    if right_weight <= _NEGLIGIBLE * node.weight:
        return -np.inf
    if rules.custom_gain:
        return _checked(work.gain(left, right)) * node.weight
    cost = left_weight * work.impurity(left) + right_weight * work.impurity(right)
    return _checked(node.weight * node.impurity - cost)


@inlined
def impurity_of(work: Work, node: Record, rules: Record) -> float:
    """Ask the criterion for the impurity of the node."""
    copy(work.sums.total, work.sums.left)
    if not rules.classify:
        _to_moments(work.sums.left, node)
    return _checked(work.impurity(work.sums.left))


@inlined
def _to_moments(sums: np.ndarray, node: Record) -> float:
    """Turn sums into weight, mean and variance, in place, and return the weight."""
    shift = sums[SUM] / sums[WEIGHT]
    sums[SUM] = node.mean + shift
    sums[SQUARES] = max(sums[SQUARES] / sums[WEIGHT] - shift * shift, 0.0)
    return sums[WEIGHT]


@inlined
def _checked(score: float) -> float:
    if not math.isfinite(score):
        raise FloatingPointError("it returned NaN or infinity")
    return score
