"""The corrected test of one column's cut, in two stages.

``screen`` is cheap and optimistic. ``audit`` adds the corrections that need a pass over
the node's rows, and can only weaken a cut; so once the leading column has been audited
and still leads, the others need not be.
"""

import math

import numpy as np

from skdtx._engine import cramer
from skdtx._engine.chance import log_bound, log_one_arrangement
from skdtx._engine.jit import inlined, kernel
from skdtx._engine.layout import (
    ENTROPY,
    MAX_LISTED,
    MISSING_RANK,
    SQUARED_ERROR,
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
from skdtx._engine.nodes import add_rows, kish_square, weight_of
from skdtx._engine.thresholds import allowed_cuts

_MAX_LISTED_CATEGORIES = 16


@kernel
def gauge(sums: Sums, node: Record, rules: Record) -> None:
    """Work out how the statistic of a cut of this node behaves by chance.

    A class of few rows adds less than a degree of freedom: a single row is on one side
    or the other, and neither is a surprise. The two curves follow the mean and the tail
    of a class's term of the statistic, under the binomial law of its rows.
    """
    node.dof = 1.0
    node.shift = node.evidence = node.n_observed = 0.0
    if not rules.classify:
        return
    n = mean = dof = commonest = 0.0
    rarest, even = np.inf, rules.sweep == ENTROPY
    for k in range(len(sums.total)):
        if sums.total[k] > 0.0:
            count = sums.total[k] * sums.scale[k]
            n += count
            mean += 1.0 - 0.55 * math.exp(-count / 3.0)
            dof += 1.0 - math.exp(-count / 6.0)
            rarest, commonest = min(rarest, count), max(commonest, count)
            even &= sums.scale[k] == 1.0
    node.dof = max(dof - 1.0, 1.0)
    excess = max(mean - 1.0 - node.dof, 0.0)
    node.shift = excess + min(excess / 3.0, 0.8)  # what simulation asks for at 0.05
    node.n_observed = n
    node.extremes[0], node.extremes[1] = rarest / n, commonest / n
    node.evidence = 2.0 * math.log(2.0) * even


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
    if cut.nominal:
        cut.listed = 1 < n_cuts < _MAX_LISTED_CATEGORIES
    else:
        cut.listed = 1 < n_cuts <= MAX_LISTED and n_cuts < node.repeats - 1
    if cut.listed:
        _list_shares(keys, first, last, rows, node, rules, cut)
        cut.first_share, cut.last_share = cut.shares[0], cut.shares[n_cuts - 1]
    if cut.listed or cut.nominal or n_cuts < 2:
        return
    while not is_cut(keys, first - 1):
        first += 1
    while not is_cut(keys, last - 1):
        last -= 1
    cut.first_share = _repeats(keys[:first], rows, rules) / node.repeats
    cut.last_share = 1.0 - _repeats(keys[last:], rows, rules) / node.repeats


@inlined
def _list_shares(
    keys: np.ndarray,
    first: int,
    last: int,
    rows: Rows,
    node: Record,
    rules: Record,
    cut: Record,
) -> None:
    n_listed, start, left = 0, 0, 0.0
    for i in range(first - 1, last):
        if is_cut(keys, i):
            left += _repeats(keys[start : i + 1], rows, rules)
            cut.shares[n_listed] = left / node.repeats
            n_listed, start = n_listed + 1, i + 1


@inlined
def _repeats(keys: np.ndarray, rows: Rows, rules: Record) -> float:
    if rules.unit_repeats:
        return float(len(keys))
    repeats = 0.0
    for key in keys:
        repeats += rows.repeats[row_of(key)]
    return repeats


@kernel
def screen(
    keys: np.ndarray, rows: Rows, sums: Sums, node: Record, rules: Record, cut: Record
) -> None:
    """Set a cut's statistic and bound, from its gain if that will do."""
    if node.evidence:
        cut.statistic = max(node.evidence * cut.gain, 0.0)
    elif rules.sweep == SQUARED_ERROR:
        cut.statistic = _student(cut.gain, sums, node)
    else:
        smaller = cut.tail == 0 and 2 * cut.head < len(keys)
        side = keys[: cut.head] if smaller else keys[cut.head : len(keys) - cut.tail]
        clear(sums.left)
        add_rows(side, rows, rules.classify, sums.left)
        cut.statistic = _likelihood_ratio(sums, node, rules)
    cut.log_bound = log_bound(-np.inf, node, cut)


@kernel
def _likelihood_ratio(sums: Sums, node: Record, rules: Record) -> float:
    """Return the statistic of a cut, from either side's sums."""
    if not rules.classify:
        return _student(_between(sums), sums, node)
    side, total, share, statistic = sums.left, sums.total, _share(sums), 0.0
    for k in range(len(total)):
        cells = _surprise(side[k], total[k] * share)
        cells += _surprise(total[k] - side[k], total[k] * (1.0 - share))
        statistic += 2.0 * sums.scale[k] * cells
    return max(statistic, 0.0)


@inlined
def _student(between: float, sums: Sums, node: Record) -> float:
    """Return Wallace's normal approximation to Student's t, squared."""
    n = max(node.weight * sums.scale[0] - 2.5, 0.5)
    return -n * math.log1p(-_explained(between, sums))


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
        w = weight_of(rows, row, rules)
        left[k] += goes_left * w
        left_weight += goes_left * w
        if not rules.classify:
            left[SUM] += goes_left * rows.centred[row]
        n, noise = scale * w, scale * scale * kish_square(rows, row, rules)
        n_left += goes_left * n
        n_right += (1.0 - goes_left) * n
        noise_left += goes_left * noise
        noise_right += (1.0 - goes_left) * noise
    cut.statistic = _likelihood_ratio(sums, node, rules)

    if rules.classify:
        cut.textbook, thinness = _inspect_cells(sums)
        cut.statistic = max(cut.statistic - max(thinness, 0.0), 0.0)
    else:
        if node.n_atoms == 0:
            cramer.summarise(members, rows, node, rules, sums.atoms)
        atoms, variance = sums.atoms[: node.n_atoms], total[SQUARES] / node.weight
        cut.textbook, shift = (
            _explained(_between(sums), sums),
            left[SUM] * sums.scale[0],
        )
        rates = n_left * cramer.rate(shift / n_left, variance, atoms)
        rates += n_right * cramer.rate(-shift / n_right, variance, atoms)
        cut.statistic = min(cut.statistic, 2.0 * rates)

    # A side made of heavy rows holds fewer observations than its weight suggests.
    design_effect = noise_left / n_left * n_right + noise_right / n_right * n_left
    cut.statistic /= max(design_effect / (n_left + n_right), 1.0)
    cut.log_bound = log_bound(log_one_arrangement(n_left, n_right), node, cut)
    cut.audited, cut.left_weight = True, left_weight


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
def _between(sums: Sums) -> float:
    """Return the sum of squares between the two sides' means."""
    weight, left = sums.total[WEIGHT], sums.left[WEIGHT]
    return sums.left[SUM] ** 2 * weight / (left * max(weight - left, 1e-14 * weight))


@inlined
def _explained(between: float, sums: Sums) -> float:
    """Return the share of a numeric target's variance that a cut explains."""
    # The cap lies well above rounding error, so that perfect cuts tie.
    return min(between / sums.total[SQUARES], 1.0 - 1e-12)
