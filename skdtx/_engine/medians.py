"""Absolute error: running weighted medians in O(log n) a row, by a Fenwick tree."""

import numpy as np

from skdtx._engine.jit import kernel, plugged
from skdtx._engine.layout import TIE, Medians, Record, Room, Rows, is_cut, row_of


@kernel
def describe_median(rows: Rows, medians: Medians, node: Record) -> float:
    """Rank a node's rows by target, set its impurity, and return its median."""
    keys = medians.keys[node.start : node.stop]
    half, slack = node.weight / 2.0, TIE * node.weight
    below, lower, upper = 0.0, 0.0, 0.0
    for key in keys:  # the two differ when exactly half the weight lies on each side
        if below < half - slack:
            lower = rows.target[row_of(key)]
        if below <= half + slack:
            upper = rows.target[row_of(key)]
        below += rows.weight[row_of(key)]
    median, cost = (lower + upper) / 2.0, 0.0
    for i in range(len(keys)):
        row = row_of(keys[i])
        deviation = rows.target[row] - median
        medians.rank[row] = i
        medians.deviation[node.start + i] = deviation
        rows.label[row] = deviation > 0.0  # an order for categories that outliers spare
        cost += rows.weight[row] * abs(deviation)
    node.impurity = cost / node.weight
    return median


@plugged
def sweep_medians(
    keys: np.ndarray, first: int, last: int, room: Room, node: Record, rules: Record
) -> tuple[float, int]:
    """Sweep by absolute error; see ``sweeps``."""
    n, rows, medians = len(keys), room[0].rows, room[0].medians
    left = medians.costs[0, node.start : node.stop]
    right = medians.costs[1, node.start : node.stop]
    _running_costs(keys, 0, last, rows, medians, node, left)
    _running_costs(keys, n - 1, first - 1, rows, medians, node, right)
    best, head = -np.inf, 0
    for i in range(first - 1, last):
        gain = node.weight * node.impurity - left[i] - right[i + 1]
        if is_cut(keys, i) and gain > best + node.tolerance:
            best, head = gain, i + 1
    return best, head


@kernel
def _running_costs(
    keys: np.ndarray,
    start: int,
    stop: int,
    rows: Rows,
    medians: Medians,
    node: Record,
    out: np.ndarray,
) -> None:
    """Store at each position the absolute error of the keys from ``start`` to it."""
    n = len(keys)
    fenwick = medians.fenwick[node.start : node.stop]
    deviation = medians.deviation[node.start : node.stop]
    top = 1
    for i in range(n):
        fenwick[i, 0] = fenwick[i, 1] = 0.0
        if 2 * top <= n:
            top *= 2
    weight = moment = 0.0
    for i in range(start, stop, 1 if stop > start else -1):
        row = row_of(keys[i])
        rank, w = int(np.int64(medians.rank[row])), rows.weight[row]
        added = w * deviation[rank]
        weight += w
        moment += added
        while rank < n:
            fenwick[rank, 0] += w
            fenwick[rank, 1] += added
            rank |= rank + 1
        # Descend to the most ranks that hold less than half the weight.
        rank, step, weight_below, moment_below = 0, top, 0.0, 0.0
        while step:
            probe = rank + step - 1
            if probe < n - 1 and weight_below + fenwick[probe, 0] < weight / 2.0:
                weight_below += fenwick[probe, 0]
                moment_below += fenwick[probe, 1]
                rank += step
            step //= 2
        out[i] = (
            moment - 2 * moment_below - deviation[rank] * (weight - 2 * weight_below)
        )
