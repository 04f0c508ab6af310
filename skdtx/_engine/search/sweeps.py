"""Sweeps: move a column's entries to the left one by one, and keep the best cut.

Each is given ``n`` keys in order, of which from ``first`` to ``last`` may go left. It
returns the best gain, or minus infinity, and leaves the count in ``n_left_keys``.
"""

import math

from skdtx._engine.compiling import entry, inlined
from skdtx._engine.intrinsics import prefetch
from skdtx._engine.keys import INDEX_MASK, is_cut
from skdtx._engine.layout import NEGLIGIBLE, Workspace, spend
from skdtx._engine.search.criteria import add_entry, gain_of, n_sums
from skdtx._engine.structs import Ints, int64

_AHEAD = 32  # keys; the targets of a million rows do not stay in the cache
_CACHED = 30_000  # but those of so many do


@entry
def sweep_any(work: Workspace, keys: Ints, n: int, first: int, last: int) -> float:
    """Sweep by calling the criterion at every cut."""
    seen, best = work.running, -math.inf
    for k in range(n_sums(work)):
        seen[k] = 0.0
    for i in range(last):
        add_entry(work, keys[i] & INDEX_MASK, seen)
        if i >= first - 1 and is_cut(keys, i):
            gain = gain_of(work, seen)
            spend(work, 10 * n_sums(work))
            if gain > best + work.node.tolerance:
                best, work.n_left_keys = gain, i + 1
    return best


@entry
def sweep_squared_error(
    work: Workspace, keys: Ints, n: int, first: int, last: int
) -> float:
    """Sweep by the sum of squares between the two sides' means."""
    weights, centred = work.entries.weight, work.entries.centred
    total, unit, tolerance = work.node.weight, work.unit_entries, work.node.tolerance
    best, to_beat, n_left = -math.inf, max(work.to_beat / total, -1.0), 0
    left = deviation = 0.0
    for i in range(last):
        if n > _CACHED:
            prefetch(centred, keys[min(i + _AHEAD, last)] & INDEX_MASK)
        position = keys[i] & INDEX_MASK
        left += 1.0 if unit else weights[position]
        deviation += centred[position]
        square = deviation * deviation
        if square > to_beat * (left * (total - left)) and is_cut(keys, i):
            balance = left * max(total - left, NEGLIGIBLE * total)
            if square > to_beat * balance and i >= first - 1:
                best, n_left = total * square / balance, i + 1
                to_beat = (best + tolerance) / total
    work.n_left_keys = n_left
    return best


@entry
def sweep_gini(work: Workspace, keys: Ints, n: int, first: int, last: int) -> float:
    """Sweep by Gini impurity, updating each side's sum of squared class weights."""
    node, weights, labels = work.node, work.entries.weight, work.entries.label
    if node.n_groups == 2:
        return _sweep_two_shares(work, keys, first, last)
    seen, totals, total = work.running, work.right, node.weight
    left = left_squares = right_squares = 0.0
    for g in range(node.n_groups):
        group = work.groups[g]
        seen[group.label], totals[group.label] = 0.0, group.weight
        right_squares += group.weight * group.weight
    parent = right_squares / total
    best, to_beat, n_left = -math.inf, work.to_beat + parent, 0
    for i in range(last):
        position = keys[i] & INDEX_MASK
        label, weight = labels[position], weights[position]
        before = seen[label]
        seen[label] = before + weight
        left += weight
        left_squares += weight * (2.0 * before + weight)
        right_squares -= weight * (2.0 * (totals[label] - before) - weight)
        right = max(total - left, NEGLIGIBLE * total)
        score = left_squares / left + min(right_squares / right, right)
        if score > to_beat and is_cut(keys, i) and i >= first - 1:
            best, to_beat, n_left = score, score + node.tolerance, i + 1
    work.n_left_keys = n_left
    return best - parent


@inlined
def _sweep_two_shares(work: Workspace, keys: Ints, first: int, last: int) -> float:
    """With two classes, Gini impurity is twice the variance of a 0/1 target."""
    weights, labels, second = work.entries.weight, work.entries.label, work.groups[1]
    total, unit, tolerance = work.node.weight, work.unit_entries, work.node.tolerance
    # Each class's deviation is looked up, as a branch here would be a coin toss.
    deviations, share, boundary = work.running, second.weight / total, second.start
    deviations[0 if unit else work.groups[0].label] = -share
    deviations[1 if unit else second.label] = 1.0 - share
    best, to_beat, n_left = -math.inf, max(work.to_beat / (2.0 * total), -1.0), 0
    left = deviation = 0.0
    for i in range(last):
        position = keys[i] & INDEX_MASK
        if unit:  # the second class's rows come second
            left += 1.0
            deviation += deviations[int64(position >= boundary)]
        else:
            left += weights[position]
            deviation += weights[position] * deviations[labels[position]]
        square = deviation * deviation
        if square > to_beat * (left * (total - left)) and is_cut(keys, i):
            balance = left * max(total - left, NEGLIGIBLE * total)
            if square > to_beat * balance and i >= first - 1:
                best, n_left = 2.0 * total * square / balance, i + 1
                to_beat = (best + tolerance) / (2.0 * total)
    work.n_left_keys = n_left
    return best
