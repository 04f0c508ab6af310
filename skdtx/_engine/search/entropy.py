"""Sweeps by entropy; see ``sweeps``."""

import math

from skdtx._engine.compiling import entry, inlined
from skdtx._engine.keys import INDEX_MASK, is_cut
from skdtx._engine.layout import Workspace, spend
from skdtx._engine.structs import Floats, Ints, int64

BLOCK = 32  # keys, which can be ruled out at once
_FEWEST_BLOCKS = 8  # with fewer, the corners lie too far out to rule a block out


@entry
def sweep_entropy(work: Workspace, keys: Ints, n: int, first: int, last: int) -> float:
    """Sweep with any weights, taking logarithms only where it must."""
    node, weights, labels = work.node, work.entries.weight, work.entries.label
    seen, terms, logged = work.running, work.left, work.right
    for g in range(node.n_groups):
        k = work.groups[g].label
        seen[k], logged[k], terms[k] = 0.0, 0.0, _xlogx(work.groups[g].weight)
    left, cells, best = 0.0, _xlogx(node.weight), -math.inf
    for i in range(last):
        position = keys[i] & INDEX_MASK
        seen[labels[position]] += weights[position]
        left += weights[position]
        if i < first - 1 or not is_cut(keys, i):
            continue
        for g in range(node.n_groups):
            k = work.groups[g].label
            if seen[k] != logged[k]:
                term = _xlogx(seen[k]) + _xlogx(work.groups[g].weight - seen[k])
                cells += term - terms[k]
                terms[k], logged[k] = term, seen[k]
        spend(work, node.n_groups)
        gain = cells - _xlogx(left) - _xlogx(node.weight - left)
        if gain > best + node.tolerance:
            best, work.n_left_keys = gain, i + 1
    return best


@inlined
def _xlogx(x: float) -> float:
    return x * math.log2(x) if x > 0.0 else 0.0


@entry
def sweep_whole_entropy(
    work: Workspace, keys: Ints, n: int, first: int, last: int
) -> float:
    """Sweep when weights are whole numbers, so that ``x log x`` is a look-up."""
    node, weights, labels = work.node, work.entries.weight, work.entries.label
    if node.n_groups == 2 and work.unit_entries:
        return _sweep_two_counts(work, keys, n, first, last)
    xlogx, left, right = work.entries.xlogx, work.left_counts, work.right_counts
    for g in range(node.n_groups):
        group = work.groups[g]
        left[group.label], right[group.label] = 0, int(group.weight)
    on_left, total, unit = 0, int(node.weight), work.unit_entries
    cells, best, to_beat, n_left = xlogx[total], -math.inf, work.to_beat, 0
    for i in range(last):
        position = keys[i] & INDEX_MASK
        k, weight = labels[position], 1 if unit else int(weights[position])
        was_left, was_right = left[k], right[k]
        left[k], right[k] = was_left + weight, was_right - weight
        on_left += weight
        cells += (xlogx[was_left + weight] - xlogx[was_left]) + (
            xlogx[was_right - weight] - xlogx[was_right]
        )
        gain = cells - (xlogx[on_left] + xlogx[total - on_left])
        if gain > to_beat and is_cut(keys, i) and i >= first - 1:
            best, to_beat, n_left = gain, gain + node.tolerance, i + 1
    work.n_left_keys = n_left
    return best


@inlined
def _sweep_two_counts(
    work: Workspace, keys: Ints, n: int, first: int, last: int
) -> float:
    """Sweep two classes without weights, the commonest case.

    A side is then two counts, and the gain is convex in them. So within a block of keys
    it is at most its value at four corners, and most blocks need only be counted.
    """
    xlogx, before, tolerance = work.entries.xlogx, work.blocks, work.node.tolerance
    boundary = work.groups[1].start  # the second class's rows come second
    ones = work.groups[1].stop - boundary
    whole, parent = (xlogx, n, ones), -_purity(xlogx, n, ones)
    best, to_beat, n_left = -math.inf, work.to_beat - parent, 0

    n_blocks = last // BLOCK if last >= _FEWEST_BLOCKS * BLOCK else 0
    before[0] = seen = 0
    for block in range(n_blocks):
        stop = (block + 1) * BLOCK
        for i in range(BLOCK):
            seen += keys[stop - BLOCK + i] & INDEX_MASK >= boundary
        before[block + 1] = seen
        if stop >= first and is_cut(keys, stop - 1):
            to_beat = max(to_beat, _score(whole, stop, seen) - 2.0 * tolerance)

    for block in range(n_blocks + 1):
        start, stop, seen = block * BLOCK, last, before[block]
        if block < n_blocks:
            stop, added = start + BLOCK, before[block + 1] - seen
            ends = max(_score(whole, start, seen), _score(whole, stop, seen + added))
            ones_first = _score(whole, start + added, seen + added)
            if max(max(ends, ones_first), _score(whole, stop - added, seen)) <= to_beat:
                continue
        for i in range(start, stop):
            seen += int64(keys[i] & INDEX_MASK >= boundary)
            score = _score(whole, i + 1, seen)
            if score > to_beat and is_cut(keys, i) and i >= first - 1:
                best, to_beat, n_left = score, score + tolerance, i + 1
    work.n_left_keys = n_left
    return best + parent


@inlined
def _score(whole: tuple[Floats, int, int], n_left: int, ones_left: int) -> float:
    xlogx, n, ones = whole
    right = _purity(xlogx, n - n_left, ones - ones_left)
    return _purity(xlogx, n_left, ones_left) + right


@inlined
def _purity(xlogx: Floats, n: int, ones: int) -> float:
    """Return minus the entropy of some rows, times their number."""
    return xlogx[ones] + xlogx[n - ones] - xlogx[n]
