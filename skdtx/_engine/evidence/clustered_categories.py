"""The test of a column's whole table, where rows come in clusters.

As in ``categories``, it adds up the products of rows of one category, but only of rows
in different clusters. Each pair of clusters gives one term. The total is judged by what
it would be if each cluster's scores changed sign at random, which assumes nothing about
the rows within a cluster. More clusters than ``BLOCKS`` are dealt into so many blocks,
which are as independent as they are.
"""

import math

from skdtx._engine.compiling import entry, inlined, kernel
from skdtx._engine.evidence.categories import list_categories
from skdtx._engine.evidence.chance import as_log_bound, log_chi2_tail
from skdtx._engine.evidence.layout import BLOCKS, ClusterSums
from skdtx._engine.evidence.scores import score
from skdtx._engine.keys import INDEX_MASK, RANK_SHIFT, is_cut, sort_keys
from skdtx._engine.layout import Cut, Workspace, spend
from skdtx._engine.structs import Floats, Ints, int64

# `Workspace.products` holds a matrix by pairs of blocks, and two rows of room.
PRODUCTS_SIZE = BLOCKS * (BLOCKS + 2)
_MOST_FREEDOM = 1e4  # a chi-square of more is as good as normal


@entry
def clustered_table_bound(work: Workspace, cut: Cut) -> float:
    """Return the table's log bound. The clusters' weights must have been chosen."""
    node, keys, n = work.node, work.keys, work.node.stop - work.node.start
    for i in range(PRODUCTS_SIZE):
        work.products[i] = 0.0
    for c in range(node.n_clusters):
        code = work.node_clusters[c]
        work.by_cluster[code].block = c if node.n_clusters <= BLOCKS else code % BLOCKS
    list_categories(work, cut.column)
    _weigh_rows(work)
    for i in range(node.start, node.stop):
        work.spare[i - node.start] = int64(work.spare_rows[i]) << RANK_SHIFT | i
    _add_category(work, work.spare, n, -1.0)  # the node as one category
    top_rank = int64(work.table.columns[cut.column].n_ranks - 1)
    sort_keys(work.spare, keys, n, top_rank, work.buckets)
    start, shared = 0, False
    for i in range(n):
        if i == n - 1 or is_cut(keys, i):
            shared |= _add_category(work, keys[start:], i + 1 - start, 1.0)
            start = i + 1
    spend(work, BLOCKS * (n + BLOCKS * BLOCKS // 6))
    return as_log_bound(_log_tail(work) if shared else 0.0)


@inlined
def _cluster_of(work: Workspace, position: int) -> ClusterSums:
    return work.by_cluster[work.cluster[work.entries.row[position]]]


@inlined
def _label_of(work: Workspace, position: int) -> int:
    """Return a row's class, or else 0: medians have their own use for labels."""
    return int64(work.entries.label[position]) if work.rules.n_classes else 0


@inlined
def _weigh_rows(work: Workspace) -> None:
    """Give each row its weight and its weighted score, and each class its share."""
    node, entries, total, mean = work.node, work.entries, 0.0, 0.0
    weights, terms = work.row_weights, work.row_terms
    for g in range(node.n_groups):
        group, before = work.groups[g], total
        for i in range(group.start, group.stop):
            within = _cluster_of(work, i).within
            terms[i] = weights[i] = entries.weight[i] * group.scale * within
            total += weights[i]
        work.running[group.label] = total - before
    for g in range(node.n_groups):
        work.running[work.groups[g].label] /= total
    if not work.rules.n_classes:
        unit = math.sqrt(node.weight / node.score_squares)
        for i in range(node.start, node.stop):
            mean += weights[i] * score(node, entries.deviation[i]) / total
        for i in range(node.start, node.stop):
            terms[i] *= unit * (score(node, entries.deviation[i]) - mean)


@kernel
def _add_category(work: Workspace, keys: Ints, n: int, sign: float) -> bool:
    """Add the products of some rows, listed by class. Say if they span two blocks."""
    products, weight, shared = work.products, 0.0, False
    of_class, of_all = products[BLOCKS * BLOCKS :], products[BLOCKS * (BLOCKS + 1) :]
    for k in range(n):
        weight += work.row_weights[keys[k] & INDEX_MASK]
    first = _cluster_of(work, keys[0] & INDEX_MASK).block
    for k in range(n):
        i = keys[k] & INDEX_MASK
        block, label = _cluster_of(work, i).block, _label_of(work, i)
        shared |= block != first
        of_class[block] += work.row_terms[i]
        of_all[block] += work.row_terms[i] if work.rules.n_classes else 0.0
        if k == n - 1 or _label_of(work, keys[k + 1] & INDEX_MASK) != label:
            _add_products(products, of_class, sign / weight / work.running[label])
    _add_products(products, of_all, -sign / weight)
    return shared


@kernel
def _add_products(products: Floats, totals: Floats, factor: float) -> None:
    """Add the products of the blocks' totals to the upper triangle, and clear them."""
    for a in range(BLOCKS):
        if totals[a] != 0.0:
            row, scaled = products[a * BLOCKS :], factor * totals[a]
            for b in range(a, BLOCKS):
                row[b] += scaled * totals[b]
            totals[a] = 0.0


@inlined
def _log_tail(work: Workspace) -> float:
    """Match the total to a chi-square, by its second and third cumulants."""
    total = own = second = third = 0.0
    for a in range(BLOCKS):
        row = work.products[a * BLOCKS :]
        own += row[a]
        for b in range(a + 1, BLOCKS):
            if row[b] != 0.0:
                total += row[b]
                second += row[b] * row[b]
                for c in range(b + 1, BLOCKS):
                    third += 6.0 * row[b] * row[c] * work.products[b * BLOCKS + c]
    # Scores sum to zero, which adds a little to the total.
    z = (total - own / (2.0 * work.node.n_clusters)) / math.sqrt(second)
    if not 0.0 < z < math.inf:
        return 0.0
    skewness = max(third / second**1.5, math.sqrt(8.0 / _MOST_FREEDOM))
    dof = 8.0 / (skewness * skewness)
    if not dof > 0.0:
        return 0.0
    return log_chi2_tail(dof + z * math.sqrt(2.0 * dof), dof)
