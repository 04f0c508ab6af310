"""The test of a column's whole table, for when it has too many subsets to count.

It asks whether two rows of one category are more alike than chance has it. That is
Pearson's statistic, or the sum of squares between categories, without each row's
product with itself. So a category of one row says nothing, nor does a column of IDs.
"""

import math

from skdtx._engine.compiling import entry, inlined
from skdtx._engine.evidence.chance import (
    as_log_bound,
    log_chi2_tail,
    log_forgiven,
    log_table_or_subset,
)
from skdtx._engine.evidence.layout import Powers
from skdtx._engine.evidence.scores import score
from skdtx._engine.intrinsics import call
from skdtx._engine.keys import INDEX_MASK, RANK_SHIFT
from skdtx._engine.layout import NARROW, PRESORTED, SPARSE, Cut, Workspace
from skdtx._engine.structs import int64


@entry
def table_bound(work: Workspace, cut: Cut) -> float:
    """Return a column's log bound, given the least that it may be in ``log_bound``."""
    list_categories(work, cut.column)
    for g in range(work.node.n_groups):
        _add_pairs(work, g)
    by_table = as_log_bound(_log_tail(work, cut))
    return log_table_or_subset(by_table, cut.log_bound + log_forgiven(cut), cut)


@inlined
def list_categories(work: Workspace, j: int) -> None:
    """Put the rank of each of the node's rows in ``spare_rows``, by position."""
    node, table, column = work.node, work.table, work.table.columns[j]
    ranks, keys, n = work.spare_rows, work.keys, 0
    if column.storage == PRESORTED:
        keys, n = work.entries.keys[column.start + node.start :], node.stop - node.start
    elif column.storage == SPARSE:
        n = int(call(work.steps.gather_sparse, work, j, 0))
        for i in range(node.start, node.stop):
            ranks[i] = column.commonest
    else:
        is_narrow = column.storage == NARROW
        for i in range(node.start, node.stop):
            cell = column.start + work.entries.row[i]
            ranks[i] = int64(table.narrow[cell]) if is_narrow else table.wide[cell]
    for i in range(n):
        ranks[keys[i] & INDEX_MASK] = keys[i] >> RANK_SHIFT


@inlined
def _add_pairs(work: Workspace, g: int) -> None:
    """Pair each row of a group with the earlier rows of its category, and its repeats.

    For two classes, the product of scores is ``1 / share - 1`` if they are one and the
    same, and -1 if not. A numeric target's scores are taken in standard deviations.
    """
    node, entries, group = work.node, work.entries, work.groups[g]
    classes, alike, unit = work.rules.n_classes > 0, 1.0, 1.0
    if classes:
        alike = node.n_observed / (group.weight * group.scale) - 1.0
    else:
        unit = math.sqrt(node.weight / node.score_squares)
    for i in range(group.start, group.stop):
        sums, repeats = work.by_category[work.spare_rows[i]], entries.repeats[i]
        same, other = sums.same, sums.other
        if sums.group != g:
            _add(other, same.first, same.second, same.third)
            _clear(same)
        weight = entries.weight[i] * group.scale
        term = weight if classes else weight * unit * score(node, entries.deviation[i])
        square = term * term / repeats
        cube, own = square * term / repeats, max(1.0 - 1.0 / repeats, 0.0) / 2.0
        _add(
            sums.pairs,
            term * (alike * (same.first + own * term) - other.first),
            square * (alike * alike * (same.second + own * square) + other.second),
            cube * (alike * alike * alike * (same.third + own * cube) - other.third),
        )
        _add(same, term, square, cube)
        size = weight * weight / repeats
        sums.size_pairs += size * (sums.size + own * size)
        sums.group, sums.size = g, sums.size + size


@inlined
def _log_tail(work: Workspace, cut: Cut) -> float:
    """Return the log tail of the categories' total, and clear their sums.

    Its variance is the larger of what independence expects and what its own pairs show.
    Each category's term is taken for a centred chi-square, and their total is matched
    to one by its skewness.
    """
    node, total, second, third, expected, cubes = work.node, 0.0, 0.0, 0.0, 0.0, 0.0
    for i in range(node.start, node.stop):
        sums = work.by_category[work.spare_rows[i]]
        if sums.size > 0.0:
            unit = 1.0 / sums.size
            total += sums.pairs.first * unit
            second += sums.pairs.second * unit * unit
            third += sums.pairs.third * unit * unit * unit
            variance = sums.size_pairs * unit * unit
            expected, cubes = expected + variance, cubes + variance**1.5
        sums.size = sums.size_pairs = 0.0
        _clear(sums.same)
        _clear(sums.other)
        _clear(sums.pairs)
    if not (total > 0.0 and cubes > 0.0):
        return 0.0
    variance = max(second, node.dof * expected)
    z, dof = total / math.sqrt(variance), node.dof * expected**3 / cubes**2
    # Skewed pairs raise the total and its deviation together (Hall, 1992).
    z += max(third / variance**1.5, 0.0) * (2.0 * z * z + 1.0) / 6.0
    statistic = dof + z * math.sqrt(2.0 * dof)
    if not math.isfinite(statistic):
        return 0.0
    # Scores sum to zero, which takes a little from the product of every pair.
    centring = node.dof * max(1.0 - (cut.n_cuts + 1) / node.repeats, 0.0)
    return log_chi2_tail(statistic, max(dof - centring, node.dof))


@inlined
def _add(sums: Powers, first: float, second: float, third: float) -> None:
    sums.first += first
    sums.second += second
    sums.third += third


@inlined
def _clear(sums: Powers) -> None:
    sums.first = sums.second = sums.third = 0.0
