"""Look for a pair of columns that matter only together, as in XOR.

Each column is halved at its median in the node, without a look at the target (as in
Loh's GUIDE). A pair is tested as one fixed cut: the rows that are in the lower half of
just one of the two, against the others. If the best pair, with Bonferroni's allowance
for all pairs, beats the best single cut, the node is split at the first one's median.

Pairs get a fifth of ``maxpchance`` and single cuts the rest, so the promise holds. They
are not tried where a single cut has a pchance below 0.01. No choice depends on
``maxpchance``, so trees stay nested. Each pair costs a pass over the node's rows; only
the first 50 columns that vary and have no monotonic constraint take part (1,225 pairs).
"""

import math

from skdtx._engine.compiling import entry, inlined, kernel
from skdtx._engine.evidence.chance import log_pchance
from skdtx._engine.evidence.selection import finish_test
from skdtx._engine.intrinsics import call
from skdtx._engine.keys import INDEX_MASK, RANK_SHIFT, is_cut
from skdtx._engine.layout import TIE, Cut, Workspace
from skdtx._engine.search.columns import ordered_keys
from skdtx._engine.search.thresholds import allowed_range

MAX_PAIRED = 50
_SHARE_OF_PAIRS = 0.2
_SIGNIFICANT_ALONE = math.log(0.01)


@entry
def look_ahead(work: Workspace, single: float) -> float:
    """Given the winner's log pchance, maybe let a pair win. Return the node's."""
    alone = min(single - math.log1p(-_SHARE_OF_PAIRS), 0.0)
    if single < _SIGNIFICANT_ALONE:
        return alone
    cut = work.cuts[work.n_cuts]
    n_halved = _halve_columns(work, cut)
    lowest, first = math.inf, 0
    for a in range(n_halved):
        for b in range(a + 1, n_halved):
            bound = _test_pair(work, cut, a, b)
            if bound + 1e-7 * (1.0 + abs(bound)) < lowest:
                lowest, first = bound, a
    n_tests = max(n_halved * (n_halved - 1) // 2, 1) * work.rules.n_tests
    paired = log_pchance(min(lowest, 10.0), n_tests) - math.log(_SHARE_OF_PAIRS)
    if paired < alone - 1e-7 and _take_median_cut(work, cut, work.halved[first]):
        work.winner, alone = work.n_cuts, paired
    cut = work.cuts[work.winner]
    call(work.steps.mark_sides, work, cut)
    cut.left_weight = 0.0
    for i in range(work.node.start, work.node.stop):
        cut.left_weight += work.entries.goes_left[i] * work.entries.weight[i]
    return alone


@inlined
def _halve_columns(work: Workspace, cut: Cut) -> int:
    """Note in ``halves`` which rows are in each column's lower half; count columns."""
    node, n_halved = work.node, 0
    for j in range(work.table.n_columns):
        if n_halved == MAX_PAIRED:
            break
        if not (work.rules.monotonic and work.directions[j]) and _median_cut(
            work, cut, j
        ):
            call(work.steps.mark_sides, work, cut)
            half = work.halves[n_halved * work.table.n_rows :]
            for i in range(node.start, node.stop):
                half[i] = work.entries.goes_left[i]
            work.halved[n_halved] = j
            n_halved += 1
    return n_halved


@kernel
def _median_cut(work: Workspace, cut: Cut, j: int) -> int:
    """Make a cut the threshold that halves a column best. Count its left keys."""
    keys, n = ordered_keys(work, j)
    if n < 2:
        return 0
    first, last = allowed_range(work, keys, n)
    half, left, nearest, n_left = work.node.repeats / 2.0, 0.0, math.inf, 0
    for i in range(last):
        left += work.entries.repeats[keys[i] & INDEX_MASK]
        if (
            i >= first - 1
            and is_cut(keys, i)
            and abs(left - half) < nearest - TIE * half
        ):
            nearest, n_left = abs(left - half), i + 1
            cut.below, cut.above = keys[i], keys[i + 1]
    cut.column, cut.nominal, cut.missing_left = j, False, False
    cut.has_missing = keys[n - 1] >> RANK_SHIFT == work.table.columns[j].n_values
    return n_left


@inlined
def _test_pair(work: Workspace, cut: Cut, a: int, b: int) -> float:
    node, goes_left, n_left = work.node, work.entries.goes_left, 0
    one = work.halves[a * work.table.n_rows :]
    other = work.halves[b * work.table.n_rows :]
    for i in range(node.start, node.stop):
        goes_left[i] = differs = one[i] != other[i]
        n_left += differs
    if not 0 < n_left < node.stop - node.start:
        return math.inf
    cut.n_cuts, cut.listed, cut.has_missing = 1, False, False
    return finish_test(work, cut)


@inlined
def _take_median_cut(work: Workspace, cut: Cut, j: int) -> bool:
    """Complete a column's median cut as a split, if the criterion allows it."""
    n_left, column = _median_cut(work, cut, j), work.table.columns[j]
    keys, n = ordered_keys(work, j)
    work.to_beat = -math.inf
    cut.gain = call(work.steps.sweep, work, keys, n, n_left, n_left)
    if cut.gain == -math.inf:
        return False
    if column.nominal:
        cut.nominal, cut.n_categories = True, 0
        for i in range(n):
            if i == n - 1 or is_cut(keys, i):
                work.arrangement[column.first_rank + cut.n_categories] = (
                    keys[i] >> RANK_SHIFT
                )
                cut.n_categories += 1
            if i == n_left - 1:
                cut.n_left_categories = cut.n_categories
    return True
