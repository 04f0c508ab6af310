"""Tail probabilities of the best of many cuts. All are logarithms, as p underflows."""

import math

from skdtx._engine.compiling import inlined, kernel
from skdtx._engine.layout import Cut, Node
from skdtx._engine.structs import Floats

NO_EVIDENCE = 10.0  # a log bound that gives a pchance of 1
_TABLE_SHARE = 0.8  # of the level; the best subset, which uses little, has the rest
_LEAST_SHARE = 1e-12  # nearer 0 or 1, a share's log odds are lost to rounding


@kernel
def log_chi2_tail(statistic: float, dof: float) -> float:
    """Return log P(chi-square > statistic), from the incomplete gamma function."""
    a, x = dof / 2.0, statistic / 2.0
    if x <= 0.0:
        return 0.0
    if dof == 1.0 and x < 500.0:
        return math.log(math.erfc(math.sqrt(x)))
    log_front = a * math.log(x) - x - math.lgamma(a)
    if x < a + 1.0:  # the series of the lower tail
        series = term = 1.0 / a
        while term > 1e-13 * series:
            a += 1.0
            term *= x / a
            series += term
        return math.log1p(-series * math.exp(log_front))
    fraction = 0.0  # Legendre's continued fraction, from far enough down
    for i in range(int(10.0 + 100.0 / x + 3.0 * math.sqrt(a)), 0, -1):
        fraction = i * (a - i) / (x + 2.0 * i + 1.0 - a + fraction)
    return log_front - math.log(x + 1.0 - a + fraction)


@inlined
def as_log_bound(log_tail: float) -> float:
    """Return the log of ``-log(1 - tail)``, the bound whose pchance is that tail."""
    if log_tail > -30.0:
        return math.log(-math.log1p(-min(math.exp(log_tail), 1.0 - 1e-15)))
    return log_tail


@kernel
def log_bound(
    log_floor: float, node: Node, cut: Cut, shares: Floats, roughness: float
) -> float:
    """Return the log of how many of a column's cuts would do this well by chance.

    ``1 - exp(-bound)`` is then the column's pchance. ``shares`` are the cut's listed
    ones. ``roughness`` is the share of the variance that changes from cut to cut.
    """
    log_tail = max(log_chi2_tail(cut.statistic - node.shift, node.dof), log_floor)
    log_tail = as_log_bound(log_tail)
    if cut.n_cuts <= 1:
        return log_tail
    lowest = node.dof + 2.0 * math.sqrt(node.dof)  # below it the bound is not monotone
    level, n_cuts = max(cut.statistic - node.shift, lowest), 0.0
    u = (level - node.dof + 1.0) ** 2 / level
    if cut.nominal:  # Bonferroni
        subsets = _log_subsets(cut)
        peaks = max(subsets + _log_share_of_peaks(u, cut, shares), 0.0)
        return max(log_tail + peaks, log_floor + subsets)
    sides, counted = _least_sides(level + node.shift, node), 0.0
    for i in range(2):
        if i == 0 or sides[1] != sides[0]:
            counted = _independent_cuts(u * roughness, sides[i], cut, shares)
        n_cuts += counted / 2.0
    return log_tail + math.log(n_cuts * (2.0 if cut.has_missing else 1.0))


@inlined
def _log_subsets(cut: Cut) -> float:
    """Return the log of the number of ways to part a column's categories in two."""
    return cut.n_cuts * math.log(2.0) + math.log1p(-(0.5**cut.n_cuts))


@inlined
def log_forgiven(cut: Cut) -> float:
    """Return the most that the test of a whole table may take off its subset's bound.

    The subset still pays for the cuts along one order of the categories. So a column
    cannot win on a table of which its cut shows little.
    """
    return _log_subsets(cut) - math.log(cut.n_cuts)


@inlined
def log_table_or_subset(by_table: float, by_subset: float, cut: Cut) -> float:
    """Return a column's log bound, given those of its whole table and of its subset."""
    shared = min(
        by_table - math.log(_TABLE_SHARE), by_subset - math.log(1.0 - _TABLE_SHARE)
    )
    return max(shared, by_subset - log_forgiven(cut))


@inlined
def _log_share_of_peaks(u: float, cut: Cut, shares: Floats) -> float:
    """Return the log chance that moving no one category would improve on a subset.

    Only such peaks need counting. A small category hardly changes the statistic, so it
    is on its better side about half the time. The chances come from normal theory,
    with each category taken at twice its size for safety, and only where they are few.
    """
    log_share = before = 0.0
    if cut.listed:
        for i in range(cut.n_cuts + 1):
            share = shares[i] if i < cut.n_cuts else 1.0
            improves = math.erfc(math.sqrt(u * (share - before))) / 2.0
            log_share, before = log_share + math.log1p(-improves), share
    return log_share


@inlined
def _least_sides(statistic: float, node: Node) -> tuple[float, float]:
    """Return the share of rows that a side needs for a statistic, in each direction.

    Cuts nearer the ends cannot do as well, so they are not counted (Tarone, 1990). At
    best, a side holds only the highest score or the lowest; or else only one class.
    """
    n = node.n_observed
    if node.score_squares:
        explained = -math.expm1(-statistic / max(n - 2.5, 0.5))
        # Halved, as scores are discrete: the chi-square tail understates a pure side.
        needed = explained * node.score_squares / node.weight / 2.0
        high, low = node.highest_score**2, node.lowest_score**2
        return needed / (needed + high), needed / (needed + low)
    rare = _least_pure_side(statistic, node.rarest, n)
    return rare, _least_pure_side(statistic, node.commonest, n)


@inlined
def _least_pure_side(statistic: float, share: float, n: float) -> float:
    """Return the share of rows that a side, all of one class, needs for a statistic.

    The side's statistic is at most the parabola that has its slope at 0 and meets it
    where the side holds the whole class.
    """
    if n == 0.0 or share >= 1.0:
        return 0.0
    slope = -math.log(share)
    bend = -(1.0 - share) * math.log1p(-share) / (share * share)
    return statistic / n / (slope + math.sqrt(slope * slope + 2 * bend * statistic / n))


@inlined
def _independent_cuts(u: float, least: float, cut: Cut, shares: Floats) -> float:
    """Return what a column's correlated thresholds are worth in independent ones.

    This is the upcrossing bound of the chi-square process. The first cut counts in
    full. A step of ``d`` in the log odds of the left share counts ``u d / (2 + u d)``:
    Siegmund's rate for small steps, and Bonferroni's 1 for large ones.
    """
    least = max(least, _LEAST_SHARE)
    steps = (
        _listed_steps(u, least, cut, shares)
        if cut.listed
        else _even_steps(u, least, cut)
    )
    if least < min(cut.first_share, 1.0 - cut.last_share):
        # Where fine steps end abruptly, the last cut counts too (Piterbarg's constant).
        steps += (1.0 - steps / (cut.n_cuts - 1)) * min(1.13 * math.sqrt(steps), 1.0)
    return min(1.0 + steps, cut.n_cuts)


@inlined
def _listed_steps(u: float, least: float, cut: Cut, shares: Floats) -> float:
    steps = before = 0.0
    for i in range(cut.n_cuts):
        share = shares[i]
        if least <= share <= 1.0 - least:
            middle = (before + share) / 2.0
            rise = u * (share - before) / (middle * (1.0 - middle))
            steps += rise / (2.0 + rise) if before else 0.0
            before = share
    return steps


@inlined
def _even_steps(u: float, least: float, cut: Cut) -> float:
    """Sum in closed form, taking the cuts to be evenly spread."""
    low = max(cut.first_share, least) - 0.5
    high = max(min(cut.last_share, 1.0 - least) - 0.5, low)
    step = max(cut.last_share - cut.first_share, 0.0) / (cut.n_cuts - 1)
    radius = math.sqrt(0.25 + u * step / 2.0)
    span = (radius + high) * (radius - low) / ((radius - high) * (radius + low))
    return u / (4.0 * radius) * math.log(span) if high > low else 0.0


@inlined
def log_one_arrangement(n_left: float, n_right: float) -> float:
    """Return the log chance that the left side holds just the rows that it does.

    If the sides are of one size, they could as well have been swapped.
    """
    whole = math.lgamma(n_left + n_right + 1.0)
    ways = 2.0 if abs(n_left - n_right) < 0.25 else 1.0
    return (
        math.lgamma(n_left + 1.0) + math.lgamma(n_right + 1.0) - whole + math.log(ways)
    )


@inlined
def log_pchance(log_column_bound: float, n_columns: int) -> float:
    """Return a node's log pchance, given the bound of its columns."""
    bound = log_column_bound + math.log(n_columns)
    return bound if bound < -30.0 else math.log(-math.expm1(-math.exp(bound)))
