"""Tail probabilities of the best of many cuts. All are logarithms, as p underflows."""

import math

from skdtx._engine.jit import inlined, kernel
from skdtx._engine.layout import Record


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


@kernel
def log_bound(log_floor: float, node: Record, cut: Record) -> float:
    """Return the log of how many of a column's cuts would do this well by chance.

    ``1 - exp(-bound)`` is then the column's pchance. One cut's tail is taken as
    ``-log(1 - tail)``, so that a column with a single cut gets just that tail.
    """
    log_tail = max(log_chi2_tail(cut.statistic - node.shift, node.dof), log_floor)
    if log_tail > -30.0:
        log_tail = math.log(-math.log1p(-min(math.exp(log_tail), 1.0 - 1e-15)))
    if cut.n_cuts <= 1:
        return log_tail
    if cut.nominal:  # Bonferroni, over the 2**n_cuts - 1 ways to part n_cuts + 1 levels
        return log_tail + cut.n_cuts * math.log(2.0) + math.log1p(-(0.5**cut.n_cuts))
    n_cuts = 0.0
    for reach in node.reach:
        n_cuts += _independent_cuts(reach, node, cut) / 2.0
    return log_tail + math.log(n_cuts * (2.0 if cut.has_missing else 1.0))


@inlined
def _independent_cuts(reach: float, node: Record, cut: Record) -> float:
    """Return what a column's correlated thresholds are worth in independent ones.

    This is the upcrossing bound of the chi-square process. A step of ``d`` in the log
    odds of the left share counts ``u d / (2 + u d)`` of a new cut: Siegmund's rate for
    small steps, and Bonferroni's 1 for large ones. With the cuts spread evenly between
    the first and the last, the sum over the steps has a closed form.

    A pure side has a statistic of ``reach`` times its share of the rows. Cuts whose
    side is too small to do as well as this one even then are not counted (Tarone).
    """
    lowest = node.dof + 2.0 * math.sqrt(node.dof)  # below it the bound is not monotone
    level = max(cut.statistic - node.shift, lowest)
    least = (level + node.shift) / reach
    low, high = (
        max(cut.first_share, least) - 0.5,
        min(cut.last_share, 1.0 - least) - 0.5,
    )
    if high <= low:
        return 1.0
    u = (level - node.dof + 1.0) ** 2 / level
    step = (cut.last_share - cut.first_share) / (cut.n_cuts - 1)
    radius = math.sqrt(0.25 + u * step / 2.0)
    span = (radius + high) * (radius - low) / ((radius - high) * (radius + low))
    return min(1.0 + u / (4.0 * radius) * math.log(span), cut.n_cuts)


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
    """Return a node's log pchance, given the bound of the best of its columns."""
    bound = log_column_bound + math.log(n_columns)
    return bound if bound < -30.0 else math.log(-math.expm1(-math.exp(bound)))
