"""How many cuts a column offered, and where: the search that the test allows for."""

from skdtx._engine.compiling import inlined, kernel
from skdtx._engine.evidence.layout import MANY_CATEGORIES, MAX_LISTED
from skdtx._engine.keys import INDEX_MASK, RANK_SHIFT, is_cut
from skdtx._engine.layout import Cut, Workspace
from skdtx._engine.search.thresholds import allowed_cuts
from skdtx._engine.structs import Ints


@kernel
def count_candidates(work: Workspace, keys: Ints, n: int, cut: Cut) -> None:
    """Describe the cuts that a column's keys allow."""
    repeats, column = work.node.repeats, work.table.columns[cut.column]
    first, last = allowed_cuts(
        work, keys, n, 0.0 if cut.nominal else work.rules.min_leaf
    )
    n_cuts = last - first + 1
    if column.n_ranks < work.table.n_rows + work.table.sparse:  # zero has a rank there
        n_cuts = 0  # some of the keys may tie
        for i in range(first - 1, last):
            n_cuts += keys[i] >> RANK_SHIFT != keys[i + 1] >> RANK_SHIFT
    cut.n_cuts = n_cuts
    if cut.nominal:
        cut.listed = 1 < n_cuts < MANY_CATEGORIES
    else:
        cut.listed = 1 < n_cuts <= MAX_LISTED and n_cuts < repeats - 1
    if cut.listed:
        shares, n_listed, left = work.shares[cut.column * MAX_LISTED :], 0, 0.0
        for i in range(last):
            left += work.entries.repeats[keys[i] & INDEX_MASK]
            shares[n_listed] = left
            n_listed += is_cut(keys, i) & (i >= first - 1)
            if n_listed == n_cuts:
                break
        for i in range(n_cuts):
            shares[i] /= repeats
        cut.first_share, cut.last_share = shares[0], shares[n_cuts - 1]
    elif n_cuts > 1 and not cut.nominal:
        while not is_cut(keys, first - 1):
            first += 1
        while not is_cut(keys, last - 1):
            last -= 1
        cut.first_share = _repeats(work, keys, first) / repeats
        cut.last_share = 1.0 - _repeats(work, keys[last:], n - last) / repeats


@inlined
def _repeats(work: Workspace, keys: Ints, n: int) -> float:
    repeats = 0.0
    for i in range(n):
        repeats += work.entries.repeats[keys[i] & INDEX_MASK]
    return repeats
