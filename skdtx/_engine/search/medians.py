"""Absolute error, the criterion that needs rows: a median is no function of sums.

Its nodes keep their rows in order of target. A sweep links them in that order, takes
them out one by one, and walks the median along the links.
"""

import math

from skdtx._engine.compiling import entry, kernel
from skdtx._engine.intrinsics import prefetch
from skdtx._engine.keys import INDEX_MASK, is_cut
from skdtx._engine.layout import TIE, Workspace, spend
from skdtx._engine.structs import Ints

_AHEAD = 16  # keys


@entry
def describe_median(work: Workspace) -> float:
    """Set the node's value to its median, and its impurity to the error about that."""
    node, entries, target = work.node, work.entries, work.rows.target
    half, slack = node.weight / 2.0, TIE * node.weight
    below = lower = upper = cost = 0.0
    for i in range(node.start, node.stop):
        # The two differ when exactly half the weight lies on each side.
        lower = target[entries.row[i]] if below < half - slack else lower
        upper = target[entries.row[i]] if below <= half + slack else upper
        below += entries.weight[i]
    node.value = (lower + upper) / 2.0
    for i in range(node.start, node.stop):
        deviation = target[entries.row[i]] - node.value
        entries.label[i] = (
            deviation > 0.0
        )  # an order for categories that outliers spare
        cost += entries.weight[i] * abs(deviation)
    node.impurity, node.tolerance = cost / node.weight, TIE * cost
    return 0.0


@entry
def sweep_medians(work: Workspace, keys: Ints, n: int, first: int, last: int) -> float:
    """Sweep by absolute error; see ``sweeps``."""
    node, costs, best = work.node, work.costs, -math.inf
    for i in range(n):
        costs[i] = 0.0
    _add_costs(work, keys, 0, 1)
    _add_costs(work, keys, n - 1, -1)
    for i in range(first - 1, last):
        gain = node.weight * node.impurity - costs[i]
        if is_cut(keys, i) and gain > best + node.tolerance:
            best, work.n_left_keys = gain, i + 1
    return best


@kernel
def _add_costs(work: Workspace, keys: Ints, start: int, step: int) -> None:
    """Take keys out from one end, and add the error of the rest to that of the cut."""
    node, links, unit = work.node, work.links, work.unit_entries
    n, weights = node.stop - node.start, work.entries.weight[node.start :]
    target = work.entries.deviation[node.start :]
    for i in range(n):  # links come in pairs: to the row before, and to the one after
        links[2 * i], links[2 * i + 1] = i - 1, i + 1
    # The sums of all the rows that are left, and of those before the median.
    weight, moment = node.weight, node.centred
    median, weight_below, moment_below = 0, 0.0, 0.0
    for taken in range(n - 1):
        ahead = (
            keys[start + step * min(taken + _AHEAD, n - 1)] & INDEX_MASK
        ) - node.start
        prefetch(links, 2 * ahead)
        prefetch(target, ahead)
        i = (keys[start + step * taken] & INDEX_MASK) - node.start
        own, before, after = 1.0 if unit else weights[i], links[2 * i], links[2 * i + 1]
        weight, moment = weight - own, moment - own * target[i]
        if before >= 0:
            links[2 * before + 1] = after
        if after < n:
            links[2 * after] = before
        if i < median:
            weight_below -= own
            moment_below -= own * target[i]
        elif i == median and after < n:
            median = after
        elif i == median:
            median = before
            weight_below -= weights[median]
            moment_below -= weights[median] * target[median]
        n_steps = 1
        while weight_below > weight / 2.0 and links[2 * median] >= 0:
            median, n_steps = links[2 * median], n_steps + 1
            weight_below -= weights[median]
            moment_below -= weights[median] * target[median]
        while (
            weight_below + weights[median] < weight / 2.0 and links[2 * median + 1] < n
        ):
            weight_below += weights[median]
            moment_below += weights[median] * target[median]
            median, n_steps = links[2 * median + 1], n_steps + 1
        spend(work, n_steps)
        cost = moment - 2 * moment_below - target[median] * (weight - 2 * weight_below)
        work.costs[taken if step > 0 else n - 2 - taken] += cost
