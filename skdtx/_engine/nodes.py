"""Kernels that describe a node's rows and share them between its children."""

import numpy as np

from skdtx._engine.jit import inlined, kernel
from skdtx._engine.layout import (
    GINI,
    SQUARES,
    SUM,
    WEIGHT,
    Record,
    Rows,
    Sums,
    clear,
    row_of,
)


@kernel
def describe(
    members: np.ndarray, rows: Rows, sums: Sums, node: Record, rules: Record
) -> None:
    """Fill in a node's totals, its evidence per unit of weight, and ``centred``."""
    total, scale = sums.total, sums.scale
    clear(total)
    clear(scale)
    weight = squares = repeats = weighted_target = 0.0
    centres = not rules.classify or (len(total) == 2 and rules.sweep == GINI)
    origin = rows.target[members[0]]  # a sum of large, close targets would lose digits
    for member in members:
        row = row_of(member)
        w, square = weight_of(rows, row, rules), kish_square(rows, row, rules)
        weight += w
        squares += square
        repeats += 1.0 if rules.unit_repeats else rows.repeats[row]
        if centres:
            weighted_target += w * (rows.target[row] - origin)
        if rules.classify:
            total[rows.label[row]] += w
            scale[rows.label[row]] += square
    node.weight, node.repeats = weight, repeats
    node.effective_n = weight * weight / squares
    shift = weighted_target / weight
    node.mean = origin + shift
    node.n_classes = node.n_atoms = 0
    if rules.classify:
        # Kish's effective size, class by class: class weights then cancel exactly.
        for k in range(len(total)):
            if total[k] > 0:
                scale[k] = total[k] / scale[k]
                node.n_classes += 1
        node.pure = node.n_classes == 1
    if centres:
        _centre(members, shift, rows, sums, node, rules)


@inlined
def weight_of(rows: Rows, row: int, rules: Record) -> float:
    """Return a row's weight, if possible without a read that would miss the cache."""
    return 1.0 if rules.unit_weights else rows.weight[row]


@inlined
def kish_square(rows: Rows, row: int, rules: Record) -> float:
    """Return the sum of the squared weights of the observations in a row."""
    return _per_repeat(weight_of(rows, row, rules) ** 2, rows, row, rules)


@inlined
def _per_repeat(amount: float, rows: Rows, row: int, rules: Record) -> float:
    return amount if rules.unit_repeats else amount / rows.repeats[row]


@inlined
def _centre(
    members: np.ndarray,
    shift: float,
    rows: Rows,
    sums: Sums,
    node: Record,
    rules: Record,
) -> None:
    """Centre on the first row's target plus ``shift``: their sum would be rounded."""
    origin, lowest, highest = rows.target[members[0]], np.inf, -np.inf
    first = second = noise = 0.0
    for member in members:
        row = row_of(member)
        deviation = (rows.target[row] - origin) - shift
        centred = weight_of(rows, row, rules) * deviation
        rows.centred[row] = centred
        lowest, highest = min(lowest, deviation), max(highest, deviation)
        first += centred
        second += centred * deviation
        noise += _per_repeat(centred * centred, rows, row, rules)
    if not rules.classify:
        sums.total[WEIGHT], sums.total[SUM] = node.weight, first
        sums.total[SQUARES] = second
        node.lowest, node.highest = lowest, highest
        node.pure = lowest == highest or noise == 0.0
        # Heavy rows that also lie far out leave less evidence than Kish's size says.
        sums.scale[0] = min(node.effective_n / node.weight, second / noise)


@kernel
def add_rows(keys: np.ndarray, rows: Rows, classify: bool, out: np.ndarray) -> None:
    """Add rows to sums. The squares of a numeric target are left alone."""
    if classify:
        for key in keys:
            out[rows.label[row_of(key)]] += rows.weight[row_of(key)]
        return
    weight = centred = 0.0
    for key in keys:
        weight += rows.weight[row_of(key)]
        centred += rows.centred[row_of(key)]
    out[WEIGHT] += weight
    out[SUM] += centred


@kernel
def mark(keys: np.ndarray, head: int, tail: int, goes_left: np.ndarray) -> None:
    """Send the first ``head`` and the last ``tail`` keys left, and the others right."""
    for i in range(len(keys)):
        goes_left[row_of(keys[i])] = (i < head) | (i >= len(keys) - tail)


@kernel
def partition(keys: np.ndarray, goes_left: np.ndarray, spare: np.ndarray) -> int:
    """Move the left rows to the front, keeping each side in order; count them.

    Each key is written to both sides, as a branch here would be a coin toss.
    """
    n_left = n_right = np.uint64(0)  # unsigned indices skip numba's wraparound test
    for i in range(len(keys)):
        key = keys[i]
        left = np.uint64(goes_left[row_of(key)])
        keys[n_left] = spare[n_right] = key
        n_left += left
        n_right += np.uint64(1) - left
    right = keys[n_left:]
    for i in range(len(right)):
        right[i] = spare[i]
    return len(keys) - len(right)
