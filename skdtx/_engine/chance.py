"""Tail probabilities of the best of many cuts. All are logarithms, as p underflows."""

import math

from skdtx._engine.jit import inlined, kernel
from skdtx._engine.layout import Record


@kernel
def log_chi2_tail(statistic: float, dof: int) -> float:
    """Return log P(chi-square > statistic), by the finite series for a whole dof."""
    x = statistic / 2.0
    if x <= dof / 4.0 - 10.0 or x <= 0.0:  # 1 to six places, and the series overflows
        return 0.0
    # Sum x**s / gamma(s + 1) for s = dof/2 - 1, dof/2 - 2, ..., relative to the first.
    top = dof / 2.0 - 1.0
    series, term, s = 0.0, 1.0, top
    while s >= 0.0:
        series += term
        term *= s / x
        s -= 1.0
    if dof % 2:  # the half-integer series ends in erfc, taken relative to its asymptote
        if x < 500.0:
            series += (
                term * math.erfc(math.sqrt(x)) * math.exp(x) * math.sqrt(math.pi * x)
            )
        else:
            series += term * (1.0 - 0.5 / x + 0.75 / (x * x))
    return min(math.log(series) + top * math.log(x) - x - math.lgamma(top + 1.0), 0.0)


@kernel
def log_bound(log_tail: float, statistic: float, dof: int, cut: Record) -> float:
    """Return the log of how many of a column's cuts would do this well by chance.

    ``1 - exp(-bound)`` is then the column's pchance. One cut's tail is taken as
    ``-log(1 - tail)``, so that a column with a single cut gets just that tail.
    """
    if log_tail > -30.0:
        log_tail = math.log(-math.log1p(-min(math.exp(log_tail), 1.0 - 1e-15)))
    if cut.n_cuts <= 1:
        return log_tail
    if cut.nominal:  # Bonferroni, over the 2**n_cuts - 1 ways to part n_cuts + 1 levels
        return log_tail + cut.n_cuts * math.log(2.0) + math.log1p(-(0.5**cut.n_cuts))
    sides = 2.0 if cut.has_missing else 1.0
    return log_tail + math.log(sides * _independent_cuts(statistic, dof, cut))


@inlined
def _independent_cuts(statistic: float, dof: int, cut: Record) -> float:
    """Return what a column's correlated thresholds are worth in independent ones.

    This is the upcrossing bound of the chi-square process. A step of ``d`` in the log
    odds of the left share counts ``u d / (2 + u d)`` of a new cut: Siegmund's rate for
    small steps, and Bonferroni's 1 for large ones. With the cuts spread evenly between
    the first and the last, the sum over the steps has a closed form.
    """
    level = max(
        statistic, dof + 2.0 * math.sqrt(dof)
    )  # below it the bound is not monotone
    u = (level - dof + 1.0) ** 2 / level
    step = (cut.last_share - cut.first_share) / (cut.n_cuts - 1)
    radius = math.sqrt(0.25 + u * step / 2.0)
    low, high = cut.first_share - 0.5, cut.last_share - 0.5
    span = (radius + high) * (radius - low) / ((radius - high) * (radius + low))
    return min(1.0 + u / (4.0 * radius) * math.log(span), cut.n_cuts)


@inlined
def log_one_arrangement(n_left: float, n_right: float) -> float:
    """Return the log chance that the left side holds just the rows that it does."""
    whole = math.lgamma(n_left + n_right + 1.0)
    return math.lgamma(n_left + 1.0) + math.lgamma(n_right + 1.0) - whole


@inlined
def log_pchance(log_column_bound: float, n_columns: int) -> float:
    """Return a node's log pchance, given the bound of the best of its columns."""
    bound = log_column_bound + math.log(n_columns)
    return bound if bound < -30.0 else math.log(-math.expm1(-math.exp(bound)))
