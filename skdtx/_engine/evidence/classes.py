"""The statistic of a cut, for classes: the likelihood-ratio chi-square."""

import math

from skdtx._engine.compiling import entry, inlined, kernel
from skdtx._engine.evidence.sizes import weigh_sides
from skdtx._engine.keys import INDEX_MASK, RANK_SHIFT
from skdtx._engine.layout import Cut, Workspace
from skdtx._engine.search.sides import is_left, side_rule
from skdtx._engine.structs import Ints


@inlined
def calibrate_classes(work: Workspace) -> None:
    """Work out how the statistic of a cut of this node behaves by chance.

    A class of few rows adds less than a degree of freedom: a single row is on one side
    or the other, and neither is a surprise. The two curves follow the mean and the tail
    of a class's term of the statistic, under the binomial law of its rows.
    """
    node, even = work.node, work.rules.gain_is_statistic
    n = mean = dof = commonest = 0.0
    rarest = math.inf
    for g in range(node.n_groups):
        count = work.groups[g].weight * work.groups[g].scale
        thinness = math.exp(-count / 6.0) if count < 300.0 else 0.0
        n += count
        mean += 1.0 - 0.55 * thinness * thinness
        dof += 1.0 - thinness
        rarest, commonest = min(rarest, count), max(commonest, count)
        even &= work.groups[g].scale == 1.0
    node.dof = max(dof - 1.0, 1.0)
    excess = max(mean - 1.0 - node.dof, 0.0)
    node.shift = excess + min(excess / 3.0, 0.8)  # what simulation asks for at 0.05
    node.n_observed, node.rarest, node.commonest = n, rarest / n, commonest / n
    node.statistic_per_gain = 2.0 * math.log(2.0) * even


@entry
def quick_class_statistic(work: Workspace, keys: Ints, n: int, cut: Cut) -> float:
    """Return the statistic before its corrections, from the gain if that will do."""
    if work.node.statistic_per_gain:
        return max(work.node.statistic_per_gain * cut.gain, 0.0)
    left, labels, weights = work.running, work.entries.label, work.entries.weight
    rule = side_rule(work, work.table.columns[cut.column], cut)
    for g in range(work.node.n_groups):
        left[work.groups[g].label] = 0.0
    for i in range(n):
        if is_left(rule, keys[i] >> RANK_SHIFT):
            left[labels[keys[i] & INDEX_MASK]] += weights[keys[i] & INDEX_MASK]
    for g in range(work.node.n_groups):
        work.groups[g].left = left[work.groups[g].label]
    return _likelihood_ratio(work)


@entry
def class_statistic(work: Workspace, cut: Cut) -> float:
    """Return the statistic of the sides in ``goes_left``, corrected for thin cells.

    The exact chance of a table is ``exp(-G / 2)`` over the root of the product of its
    cells (plus 1/6 each: Gosper's factorial). Chi-square puts the expected cells there,
    which flatters a small table with cells near zero.
    """
    weigh_sides(work, cut)
    share, pearson, thinness = _left_share(work), 0.0, 0.0
    for g in range(work.node.n_groups):
        group = work.groups[g]
        count, left = group.weight * group.scale, group.left * group.scale
        pearson += (left - count * share) ** 2 / (count * share * (1.0 - share))
        expected = (count * share + 1 / 6) * (count * (1.0 - share) + 1 / 6)
        found = (left + 1 / 6) * (max(count - left, 0.0) + 1 / 6)
        thinness += math.log(expected / found)
    cut.textbook = pearson
    return max(_likelihood_ratio(work) - max(thinness, 0.0), 0.0)


@kernel
def _likelihood_ratio(work: Workspace) -> float:
    share, statistic = _left_share(work), 0.0
    for g in range(work.node.n_groups):
        group = work.groups[g]
        cells = _surprise(group.left, group.weight * share)
        cells += _surprise(group.weight - group.left, group.weight * (1.0 - share))
        statistic += 2.0 * group.scale * cells
    return max(statistic, 0.0)


@inlined
def _left_share(work: Workspace) -> float:
    """Return the left side's share of the observations of all classes."""
    left = 0.0
    for g in range(work.node.n_groups):
        left += work.groups[g].left * work.groups[g].scale
    return min(max(left / work.node.n_observed, 1e-15), 1.0 - 1e-15)


@inlined
def _surprise(observed: float, expected: float) -> float:
    return observed * math.log(observed / expected) if observed > 0.0 else 0.0
