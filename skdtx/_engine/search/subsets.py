"""The best subset of a nominal column's categories.

Arranged by their mean, or by the share of one of two classes, categories have their
best subset at the front (Breiman et al., 1984), and an ordinary sweep finds it. Where
that theorem does not apply, every subset is tried if there are few categories; if there
are many, the best of one arrangement for each class stands.
"""

import math

from skdtx._engine.compiling import entry, inlined
from skdtx._engine.intrinsics import call
from skdtx._engine.keys import INDEX_MASK, RANK_SHIFT, is_cut, sort_keys
from skdtx._engine.layout import MAX_ENUMERATED, Cut, Workspace, spend
from skdtx._engine.search.criteria import add_entry, gain_of, n_sums
from skdtx._engine.search.thresholds import sweep_allowed
from skdtx._engine.structs import Floats, Ints, int64

_MAX_ENUMERATED_BY_SWEEPS = 7  # for medians and several scores, a subset costs a sweep
_STEPS = 2**29  # rates are rounded to these, so that equal ones sort by code


@entry
def search_subsets(work: Workspace, keys: Ints, n: int, cut: Cut) -> float:
    """Improve on a cut, and leave its categories in the column's ``arrangement``."""
    rules, node, starts = work.rules, work.node, work.category_starts
    starts[0], n_categories = 0, 1
    for i in range(n - 1):
        starts[n_categories] = i + 1
        n_categories += is_cut(keys, i)
    starts[n_categories] = n

    unlimited = rules.min_leaf == 0 and rules.min_leaf_weight == 0
    theorem = rules.concave and unlimited and max(node.n_groups - 1, rules.n_scores) < 2
    if rules.needs_rows or (rules.n_scores and not theorem):
        enumerated = n_categories <= _MAX_ENUMERATED_BY_SWEEPS
        start, stop = -max(rules.n_scores, 1), int64(rules.needs_rows)
        if enumerated:
            start, stop = 1, 1 << n_categories - 1
    else:
        enumerated = n_categories <= MAX_ENUMERATED and not theorem
        start, stop = (0, node.n_groups) if rules.n_classes else (-1, 0)
        if enumerated and n_categories > 2:
            start = int(call(work.steps.best_subset, work, keys, n_categories))
        elif enumerated:
            start = 1
        # With two classes, the second arrangement is the first in reverse.
        stop = start + 1 if enumerated or node.n_groups == 2 else stop

    for choice in range(start, stop):
        _arrange(work, keys, n_categories, choice, enumerated)
        gain = sweep_allowed(work, work.spare, n, 1)
        if gain > cut.gain + node.tolerance:
            cut.gain = gain
            _keep_arrangement(work, keys, n_categories, cut)
        spend(work, 4 * n + 10 * n_categories)
    return 0.0


@entry
def best_subset(work: Workspace, keys: Ints, n_categories: int) -> float:
    """Score every subset from the categories' sums; return the best as a bit mask."""
    starts, side, size = work.category_starts, work.running, n_sums(work)
    for category in range(n_categories):  # its sums, and then its repeats
        sums = work.category_sums[category * (size + 1) :]
        for k in range(size + 1):
            sums[k] = 0.0
        for i in range(starts[category], starts[category + 1]):
            add_entry(work, keys[i] & INDEX_MASK, sums)
            sums[size] += work.entries.repeats[keys[i] & INDEX_MASK]
    best, winner = -math.inf, 1
    for subset in range(1, 1 << n_categories - 1):
        for k in range(size + 1):
            side[k] = 0.0
        for category in range(n_categories):
            if subset >> category & 1:
                for k in range(size + 1):
                    side[k] += work.category_sums[category * (size + 1) + k]
        if _is_large_enough(work, side, size):
            gain = gain_of(work, side)
            if gain > best + work.node.tolerance:
                best, winner = gain, subset
    spend(work, size << n_categories + 2)
    return float(winner)


@inlined
def _is_large_enough(work: Workspace, side: Floats, size: int) -> bool:
    node, rules, weight = work.node, work.rules, 0.0
    for k in range(max(rules.n_classes, 1)):
        weight += side[k]
    heavy = min(weight, node.weight - weight) >= rules.min_leaf_weight
    heavy |= rules.min_leaf_weight == 0  # whatever the rounding
    return heavy and min(side[size], node.repeats - side[size]) >= rules.min_leaf


@inlined
def _arrange(
    work: Workspace, keys: Ints, n_categories: int, choice: int, is_subset: bool
) -> None:
    """Write the keys to ``spare`` by category: a subset first, or by a rate."""
    starts, order, arranged = work.category_starts, work.category_keys, work.spare
    for category in range(n_categories):
        if is_subset:
            place = ~choice >> category & 1
        else:
            place = _rate(work, keys, starts[category], starts[category + 1], choice)
        arranged[category] = place << RANK_SHIFT | category
    sort_keys(arranged, order, n_categories, 2 * _STEPS, work.buckets)
    n = 0
    for i in range(n_categories):
        category = order[i] & INDEX_MASK
        for k in range(starts[category], starts[category + 1]):
            arranged[n] = keys[k]
            n += 1


@inlined
def _rate(work: Workspace, keys: Ints, start: int, stop: int, choice: int) -> int:
    """Return a category's share of a class or, if ``choice`` < 0, a score's mean."""
    entries, weight, amount = work.entries, 0.0, 0.0
    label = work.groups[choice].label if work.rules.n_classes else choice
    centred = entries.statistics[max(-choice, 0) * entries.capacity :]
    for i in range(start, stop):
        position = keys[i] & INDEX_MASK
        weight += entries.weight[position]
        if choice < 0:
            amount += centred[position]
        else:
            amount += entries.weight[position] * (entries.label[position] == label)
    if choice < 0 and work.rules.n_scores:
        amount /= max(work.scores[-1 - choice].spread, 1e-300)
    elif choice < 0:
        amount /= work.node.highest - work.node.lowest
    return int((min(max(amount / weight, -1.0), 1.0) + 1.0) * _STEPS + 0.5)


@inlined
def _keep_arrangement(work: Workspace, keys: Ints, n_categories: int, cut: Cut) -> None:
    kept = work.arrangement[work.table.columns[cut.column].first_rank :]
    starts, n_keys = work.category_starts, 0
    for i in range(n_categories):
        category = work.category_keys[i] & INDEX_MASK
        kept[i] = keys[starts[category]] >> RANK_SHIFT
        n_keys += starts[category + 1] - starts[category]
        if n_keys == work.n_left_keys:
            cut.n_left_categories = i + 1
    cut.n_categories = n_categories
