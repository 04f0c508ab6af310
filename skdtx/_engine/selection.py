"""Choose the column that splits a node."""

import math
from typing import Any

import numpy as np

from skdtx._engine.jit import inlined, spliced
from skdtx._engine.layout import Columns, Record, Room, Work, rank_of
from skdtx._engine.nodes import mark
from skdtx._engine.significance import audit, count_cuts, gauge, screen
from skdtx._engine.thresholds import search_threshold

# Weaker columns change no verdict at the usual levels, and each would cost an audit.
_WEAKEST_WITNESS = math.log(0.06)


@spliced
def search_columns(
    sweep: Any,
    search_subset: Any,
    columns: Columns,
    room: Room,
    node: Record,
    rules: Record,
    seed: np.uint64,
    cuts: np.ndarray,
) -> int:
    """Put the best cut of each column tried at the front of ``cuts``; count them."""
    spare, n_tried = columns.spare[node.start : node.stop], 0
    node.bar = -np.inf
    for j in range(len(cuts)):
        cuts[j].column = j
    for i in range(len(cuts)):
        drawn = i
        if rules.shuffle:
            seed = scramble(seed)
            drawn += int(np.int64(seed % np.uint64(len(cuts) - i)))
        j, cuts[drawn].column = cuts[drawn].column, cuts[i].column
        keys = columns.keys[j, node.start : node.stop]
        if is_constant(keys):
            continue
        cut = cuts[n_tried]
        cut.column, cut.nominal, cut.audited = j, columns.nominal[j], False
        cut.gain, cut.head, cut.tail = -np.inf, 0, 0
        if n_tried and len(keys) == 2 and (node.repeats <= 2 or not rules.by_pchance):
            pass  # every column parts two rows alike, and none is worth a witness
        elif cut.nominal:
            search_subset(sweep, keys, spare, room, node, rules, cut)
        else:
            search_threshold(sweep, keys, spare, room, node, rules, cut)
        if not rules.by_pchance:
            node.bar = max(node.bar, cut.gain)
        n_tried += 1
        if n_tried == rules.max_features:
            break
    return n_tried


@spliced
def choose(
    columns: Columns, work: Work, node: Record, rules: Record, cuts: np.ndarray
) -> int:
    """Return the winning cut, audited and marked in ``goes_left``, or else -1."""
    champion = -1
    for i in range(len(cuts)):
        best = cuts[champion].gain if champion >= 0 else -np.inf
        if cuts[i].gain > best + node.tolerance:
            champion = i
    if champion < 0:
        return -1
    gauge(work.sums, node, rules)
    for i in range(len(cuts)):
        cuts[i].log_bound = np.inf
        if cuts[i].head and (rules.by_pchance or i == champion):
            _screen_cut(columns, work, node, rules, cuts[i])

    members, marked = columns.members[node.start : node.stop], -1
    while True:
        leader = _leader(cuts, champion)
        turn = _unaudited_witness(cuts, leader) if cuts[leader].audited else leader
        cut = cuts[turn]
        if turn != marked:
            keys = columns.keys[cut.column, node.start : node.stop]
            mark(keys, cut.head, cut.tail, work.rows.goes_left)
            marked = turn
        if cut.audited:
            return leader
        audit(members, work.rows, work.sums, node, rules, cut)


@inlined
def joint_bound(cuts: np.ndarray, leader: int) -> float:
    """Return the leader's log bound, lowered if other columns do nearly as well.

    This is Simes's test: the bound of the k-th best column counts at a k-th. So columns
    that say the same thing do not each raise the bar.
    """
    lowest, limit = cuts[leader].log_bound, _witness_limit(cuts, leader)
    for cut in cuts:
        if cut.log_bound < limit:
            rank = 0
            for other in cuts:
                rank += other.log_bound <= cut.log_bound
            lowest = min(lowest, cut.log_bound - math.log(rank))
    return lowest


@inlined
def _unaudited_witness(cuts: np.ndarray, leader: int) -> int:
    """Return a cut that ``joint_bound`` needs audited, or else the leader."""
    limit = _witness_limit(cuts, leader)
    for i in range(len(cuts)):
        if cuts[i].log_bound < limit and not cuts[i].audited:
            return i
    return leader


@inlined
def _witness_limit(cuts: np.ndarray, leader: int) -> float:
    return min(cuts[leader].log_bound + math.log(len(cuts)), _WEAKEST_WITNESS)


@spliced
def _screen_cut(
    columns: Columns, work: Work, node: Record, rules: Record, cut: Record
) -> None:
    keys = columns.keys[cut.column, node.start : node.stop]
    count_cuts(keys, columns.tied[cut.column], work.rows, node, rules, cut)
    cut.log_bound = 0.0
    if rules.by_pchance:  # otherwise there is no contest, and the audit does it all
        screen(keys, work.rows, work.sums, node, rules, cut)


@inlined
def _leader(cuts: np.ndarray, champion: int) -> int:
    """Return the cut of the lowest bound. Ties go to the criterion's champion."""
    leader = champion
    for i in range(len(cuts)):
        lowest = cuts[leader].log_bound
        if cuts[i].log_bound < lowest - 1e-7 * (1.0 + abs(lowest)):
            leader = i
    return leader


@inlined
def is_constant(keys: np.ndarray) -> bool:
    return rank_of(keys[0]) == rank_of(keys[-1])


@inlined
def scramble(seed: np.uint64) -> np.uint64:
    """Return the next number of a SplitMix64 chain."""
    seed += np.uint64(0x9E3779B97F4A7C15)
    seed = (seed ^ (seed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    seed = (seed ^ (seed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return seed ^ (seed >> np.uint64(31))
