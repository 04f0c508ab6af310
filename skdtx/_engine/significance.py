"""The corrected test of one column's cut, in two stages.

``screen`` is cheap and optimistic. ``audit`` adds the corrections that need a pass over
the node's rows, and can only weaken a cut; so once the leading column has been audited
and still leads, the others need not be.
"""

import math

import numpy as np

from skdtx._core.table import MISSING_RANK
from skdtx._engine import cramer
from skdtx._engine.chance import log_bound, log_chi2_tail, log_one_arrangement
from skdtx._engine.jit import inlined, kernel
from skdtx._engine.layout import (
    SQUARES,
    SUM,
    WEIGHT,
    Record,
    Rows,
    Sums,
    clear,
    is_cut,
    rank_of,
    row_of,
)
from skdtx._engine.nodes import kish_square
from skdtx._engine.thresholds import allowed_cuts


@kernel
def count_cuts(
    keys: np.ndarray, tied: bool, rows: Rows, node: Record, rules: Record, cut: Record
) -> None:
    """Note how many cuts a column offered, and how far out they reached."""
    cut.has_missing = rank_of(keys[-1]) == MISSING_RANK
    min_leaf = 0.0 if cut.nominal else rules.min_leaf
    first, last = allowed_cuts(keys, rows.repeats, min_leaf)
    n_cuts = last - first + 1
    if tied:
        allowed = keys[first - 1 : last + 1]
        for i in range(len(allowed) - 1):
            n_cuts -= not is_cut(allowed, i)
    cut.n_cuts = n_cuts
    if cut.nominal or n_cuts < 2:
        return
    while not is_cut(keys, first - 1):
        first += 1
    while not is_cut(keys, last - 1):
        last -= 1
    cut.first_share = _repeats(keys[:first], rows, rules) / node.repeats
    cut.last_share = 1.0 - _repeats(keys[last:], rows, rules) / node.repeats


@inlined
def _repeats(keys: np.ndarray, rows: Rows, rules: Record) -> float:
    if rules.unit_repeats:
        return float(len(keys))
    repeats = 0.0
    for key in keys:
        repeats += rows.repeats[row_of(key)]
    return repeats


@kernel
def screen(sums: Sums, node: Record, rules: Record, cut: Record) -> None:
    """Set a cut's likelihood-ratio statistic and bound, from either side's sums."""
    side, total = sums.left, sums.total
    if rules.classify:
        share, statistic = _share(sums), 0.0
        for k in range(len(total)):
            cells = _surprise(side[k], total[k] * share)
            cells += _surprise(total[k] - side[k], total[k] * (1.0 - share))
            statistic += 2.0 * sums.scale[k] * cells
    else:
        # Wallace's normal approximation to Student's t with n - 2 degrees of freedom.
        n = max(node.weight * sums.scale[0] - 2.5, 0.5)
        statistic = -n * math.log1p(-_explained(sums))
    cut.statistic = max(statistic, 0.0)
    _set_bound(-np.inf, node, cut)


@kernel
def audit(
    members: np.ndarray,
    rows: Rows,
    sums: Sums,
    node: Record,
    rules: Record,
    cut: Record,
) -> None:
    """Finish the test of the cut that is marked in ``goes_left``."""
    left, total = sums.left, sums.total
    clear(left)
    n_left = n_right = noise_left = noise_right = left_weight = 0.0
    for member in members:
        row = row_of(member)
        k = np.int64(rows.label[row]) if rules.classify else WEIGHT
        goes_left, scale = float(rows.goes_left[row]), sums.scale[k]
        left[k] += goes_left * rows.weight[row]
        left_weight += goes_left * rows.weight[row]
        if not rules.classify:
            left[SUM] += goes_left * rows.centred[row]
        n, noise = scale * rows.weight[row], scale * scale * kish_square(rows, row)
        n_left += goes_left * n
        n_right += (1.0 - goes_left) * n
        noise_left += goes_left * noise
        noise_right += (1.0 - goes_left) * noise
    screen(sums, node, rules, cut)

    if rules.classify:
        cut.textbook, thinness = _inspect_cells(sums)
        cut.statistic = max(cut.statistic - max(thinness, 0.0), 0.0)
    else:
        if node.n_atoms == 0:
            cramer.summarise(members, rows, node, sums.atoms)
        atoms, variance = sums.atoms[: node.n_atoms], total[SQUARES] / node.weight
        shift, cut.textbook = left[SUM] * sums.scale[0], _explained(sums)
        rates = n_left * cramer.rate(shift / n_left, variance, atoms)
        rates += n_right * cramer.rate(-shift / n_right, variance, atoms)
        cut.statistic = min(cut.statistic, 2.0 * rates)

    # A side made of heavy rows holds fewer observations than its weight suggests.
    design_effect = noise_left / n_left * n_right + noise_right / n_right * n_left
    cut.statistic /= max(design_effect / (n_left + n_right), 1.0)
    _set_bound(log_one_arrangement(n_left, n_right), node, cut)
    cut.audited, cut.left_weight = True, left_weight


@inlined
def _set_bound(log_floor: float, node: Record, cut: Record) -> None:
    dof = max(node.n_classes - 1, 1)
    log_tail = max(log_chi2_tail(cut.statistic, dof), log_floor)
    cut.log_bound = log_bound(log_tail, cut.statistic, dof, cut)


@inlined
def _inspect_cells(sums: Sums) -> tuple[float, float]:
    """Return Pearson's statistic, and by how much thin cells inflate the G statistic.

    The exact chance of a table is ``exp(-G / 2)`` over the root of the product of its
    cells (plus 1/6 each: Gosper's factorial). Chi-square puts the expected cells there,
    which flatters a small table with cells near zero.
    """
    share, pearson, thinness = _share(sums), 0.0, 0.0
    for k in range(len(sums.total)):
        if sums.total[k] > 0.0:
            count, left = sums.total[k] * sums.scale[k], sums.left[k] * sums.scale[k]
            pearson += (left - count * share) ** 2 / (count * share * (1.0 - share))
            expected = (count * share + 1 / 6) * (count * (1.0 - share) + 1 / 6)
            thinness += math.log(expected / ((left + 1 / 6) * (count - left + 1 / 6)))
    return pearson, thinness


@inlined
def _share(sums: Sums) -> float:
    """Return the left side's share of the observations of all classes."""
    left = whole = 0.0
    for k in range(len(sums.total)):
        left += sums.left[k] * sums.scale[k]
        whole += sums.total[k] * sums.scale[k]
    return min(max(left / whole, 1e-15), 1.0 - 1e-15)


@inlined
def _surprise(observed: float, expected: float) -> float:
    return observed * math.log(observed / expected) if observed > 0.0 else 0.0


@inlined
def _explained(sums: Sums) -> float:
    """Return the share of a numeric target's variance that a cut explains."""
    weight, left = sums.total[WEIGHT], sums.left[WEIGHT]
    between = sums.left[SUM] ** 2 * weight / (left * max(weight - left, 1e-14 * weight))
    # The cap lies well above rounding error, so that perfect cuts tie.
    return min(between / sums.total[SQUARES], 1.0 - 1e-12)
