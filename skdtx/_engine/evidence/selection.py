"""Choose the cut that splits a node, and give it its pchance.

Each column's cut comes with a quick statistic, which is optimistic. The corrections
need a pass over the node's rows and can only weaken a cut, so only the cuts that might
then still win, or back the winner, are tested in full.
"""

import math

from skdtx._engine.compiling import entry, inlined, kernel
from skdtx._engine.evidence.chance import (
    NO_EVIDENCE,
    log_bound,
    log_forgiven,
    log_one_arrangement,
    log_pchance,
)
from skdtx._engine.evidence.layout import MANY_CATEGORIES, MAX_LISTED
from skdtx._engine.intrinsics import call
from skdtx._engine.keys import INDEX_MASK, RANK_SHIFT, sort_keys
from skdtx._engine.layout import Cut, Workspace, spend
from skdtx._engine.structs import int64

# Weaker columns change no verdict at the usual levels, and each would cost a full test.
_WEAKEST_SUPPORT = math.log(0.06)
_STEPS = 2**30  # in which bounds are sorted


@entry
def choose_cut(work: Workspace) -> float:
    """Put the winner in ``work.winner`` and mark its sides. Return its log pchance."""
    cuts, by_gain = work.cuts, 0
    for i in range(1, work.n_cuts):
        if cuts[i].gain > cuts[by_gain].gain + work.node.tolerance:
            by_gain = i
    work.winner = marked = by_gain
    if work.rules.by_pchance:
        for i in range(work.n_cuts):
            cuts[i].log_bound = _log_bound(work, cuts[i], -math.inf)
        marked = _lowest_bound(work, by_gain)
    call(work.steps.mark_sides, work, cuts[marked])
    lowest = finish_test(work, cuts[marked])
    if work.rules.by_pchance:
        for i in range(work.n_cuts):
            rival = cuts[i].log_bound < lowest + _margin(lowest)
            if not cuts[i].tested and (
                rival or cuts[i].log_bound < _support(work, lowest)
            ):
                call(work.steps.mark_sides, work, cuts[i])
                lowest, marked = min(lowest, finish_test(work, cuts[i])), i
        work.winner = _lowest_bound(work, by_gain)
        if work.winner != marked:
            call(work.steps.mark_sides, work, cuts[work.winner])
        lowest = _joint_bound(work, cuts[work.winner].log_bound)
    return log_pchance(lowest, work.n_tried)


@kernel
def finish_test(work: Workspace, cut: Cut) -> float:
    """Finish the test of the cut whose sides are marked, and return its log bound."""
    statistic = call(work.steps.statistic, work, cut)
    n_left, n_right = cut.n_left, cut.n_right
    spend(work, 4 * (work.node.stop - work.node.start) + 200)
    # A side made of heavy rows holds fewer observations than its weight suggests.
    noise = cut.left_noise / n_left * n_right + cut.right_noise / n_right * n_left
    cut.statistic = statistic / max(noise / (n_left + n_right), 1.0)
    cut.tested, cut.log_bound = True, NO_EVIDENCE
    # Weights far below one observation can make any of these vanish or overflow.
    if min(n_left, n_right) > 0.0 and math.isfinite(noise + statistic):
        cut.log_bound = _log_bound(work, cut, log_one_arrangement(n_left, n_right))
        if _has_many_categories(cut):
            cut.log_bound = call(work.table_bound, work, cut)
        if work.n_clusters:
            cut.log_bound = call(work.cluster_bound, work, cut)
    return cut.log_bound


@inlined
def _log_bound(work: Workspace, cut: Cut, log_floor: float) -> float:
    """Return the cut's log bound, or the least that the test of its table can leave."""
    shares = work.shares[cut.column * MAX_LISTED :]
    bound = log_bound(log_floor, work.node, cut, shares, 1.0)
    return bound - log_forgiven(cut) if _has_many_categories(cut) else bound


@inlined
def _has_many_categories(cut: Cut) -> bool:
    return cut.nominal and cut.n_cuts >= MANY_CATEGORIES


@inlined
def _lowest_bound(work: Workspace, leader: int) -> int:
    """Return the cut of the lowest bound. Ties go to the one that is given."""
    for i in range(work.n_cuts):
        lowest = work.cuts[leader].log_bound
        if work.cuts[i].log_bound < lowest - _margin(lowest):
            leader = i
    return leader


@inlined
def _margin(log_bound: float) -> float:
    return 1e-7 * (1.0 + abs(log_bound))


@inlined
def _support(work: Workspace, lowest: float) -> float:
    """Return the log bound below which a column can lower the winner's."""
    return min(lowest + math.log(work.n_tried), _WEAKEST_SUPPORT)


@inlined
def _joint_bound(work: Workspace, lowest: float) -> float:
    """Return the winner's log bound, lowered if other columns do nearly as well.

    This is Simes's test: the bound of the k-th best column counts at a k-th. So columns
    that say the same thing do not each raise the bar.
    """
    limit, cuts, n = _support(work, lowest), work.cuts, 0
    for i in range(work.n_cuts):
        if cuts[i].log_bound < limit:
            height = max(cuts[i].log_bound - lowest, 0.0) / max(limit - lowest, 1.0)
            work.spare[n] = int(height * (_STEPS - 1)) << RANK_SHIFT | i
            n += 1
    sort_keys(work.spare, work.keys, n, int64(_STEPS - 1), work.buckets)
    for k in range(n):
        lowest = min(
            lowest, cuts[work.keys[k] & INDEX_MASK].log_bound - math.log(k + 1)
        )
    return lowest
