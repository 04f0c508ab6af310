"""The best cut along an order of a node's rows, and so a column's best threshold."""

from typing import Any

import numpy as np

from skdtx._core.table import MISSING_RANK
from skdtx._engine import sweeps
from skdtx._engine.jit import inlined
from skdtx._engine.layout import (
    ENTROPY,
    GENERIC,
    GINI,
    Medians,
    Record,
    Work,
    copy,
    rank_of,
    row_of,
)
from skdtx._engine.medians import sweep_medians


@inlined
def search_threshold(
    impurity: Any,
    gain: Any,
    keys: np.ndarray,
    spare: np.ndarray,
    work: Work,
    medians: Medians | None,
    node: Record,
    rules: Record,
    cut: Record,
) -> None:
    """Improve on a cut, trying the missing cells on the right and then on the left."""
    n, n_missing = len(keys), 0
    while rank_of(keys[n - 1 - n_missing]) == MISSING_RANK:
        n_missing += 1
    for missing_left in range(2 if n_missing else 1):
        arranged, tail = keys, 0
        if missing_left:
            arranged, tail = spare, n_missing
            copy(keys[n - tail :], spare)
            copy(keys[: n - tail], spare[tail:])
        score, n_left = best_cut(
            impurity, gain, arranged, tail + 1, n - 1, work, medians, node, rules
        )
        if score > cut.gain + node.tolerance:
            cut.gain, cut.head, cut.tail = score, n_left - tail, tail


@inlined
def best_cut(
    impurity: Any,
    gain: Any,
    keys: np.ndarray,
    at_least: int,
    at_most: int,
    work: Work,
    medians: Medians | None,
    node: Record,
    rules: Record,
) -> tuple[float, int]:
    """Return the best gain, and how many keys go left, by the sweep that suits."""
    rows, sums = work.rows, work.sums
    first, last = allowed_cuts(keys, rows.repeats, rules.min_leaf)
    first, last = max(first, at_least), min(last, at_most)
    if first > last:
        return -np.inf, 0
    if medians is not None:
        return sweep_medians(keys, first, last, rows, medians, node)
    if rules.sweep == GENERIC:
        return sweeps.sweep_generic(
            impurity, gain, keys, first, last, rows, sums, node, rules
        )
    if rules.sweep == ENTROPY and len(work.counts.xlogx):
        return sweeps.sweep_counts(
            keys, first, last, rows.label, work.counts, sums.total, node
        )
    if rules.sweep == ENTROPY:
        return sweeps.sweep_entropy(keys, first, last, rows, sums, node)
    if rules.sweep == GINI and len(sums.total) > 2:
        return sweeps.sweep_gini(keys, first, last, rows, sums, node)
    return sweeps.sweep_means(keys, first, last, rows, node, rules)


@inlined
def allowed_cuts(
    keys: np.ndarray, repeats: np.ndarray, min_leaf: float
) -> tuple[int, int]:
    """Return the fewest and most keys that may go left, given the smallest leaf."""
    first, last, left, right = 0, len(keys), 0.0, 0.0
    while left < min_leaf and first < len(keys):
        left += repeats[row_of(keys[first])]
        first += 1
    while right < min_leaf and last > 0:
        last -= 1
        right += repeats[row_of(keys[last])]
    return max(first, 1), min(last, len(keys) - 1)
