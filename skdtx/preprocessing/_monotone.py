"""Merge neighbouring bins until the target only rises, or only falls, across them."""

import numpy as np
from scipy.optimize import isotonic_regression

from skdtx._core.column import Column
from skdtx._core.sample import Sample
from skdtx._engine import GrowthRules
from skdtx._engine.stumps import column_table
from skdtx.preprocessing._bins import log_odds
from skdtx.preprocessing._search import Cuts, SortedColumn, counted, supported_tree

_MOST_MERGED = 256  # bins; choosing the best few of them takes quadratic time
_SAME_MEAN = 1e-10  # of the range of the target


def monotone_cuts(
    column: SortedColumn,
    rules: GrowthRules,
    maxpchance: float,
    max_bins: int | None,
    trend: str,
) -> Cuts:
    """Return those of the supported cuts that leave the bins' means in order.

    The ``trend`` is of the second class's rate, or of the mean. Merging only removes
    cuts, so noise is cut no more often than without it, and no bin gets smaller.
    """
    most = None if max_bins is None else max(max_bins, _MOST_MERGED)
    tree, pchance = supported_tree(column, rules, maxpchance, most)
    cuts = Cuts.of(tree, pchance)
    if tree.node_count == 1:
        return cuts
    codes = cuts.thresholds.searchsorted(column.table.values[:, 0])
    codes, sample = counted(codes, len(cuts.thresholds) + 1, column.sample)
    bins = _Neighbours(codes.astype(np.intp), sample)
    signs = {"ascending": [1], "descending": [-1], "auto": [1, -1]}[trend]
    choices = [bins.best_few(bins.in_order(sign), max_bins) for sign in signs]
    edges = max(choices, key=lambda e: bins.worth(e[:-1], e[1:]).sum().round(10))
    if len(edges) == 2:
        return Cuts(pchance=pchance)
    if len(edges) == len(cuts.thresholds) + 2:
        return cuts
    # A cut that parted two small bins may say nothing of the merged ones around it.
    merged = edges[1:].searchsorted(codes, "right").astype(np.float64)
    retested = SortedColumn(column_table(merged, Column("bin")), sample)
    kept = Cuts.of(supported_tree(retested, rules, maxpchance, None)[0], pchance)
    places = edges[kept.thresholds.astype(np.intp) + 1] - 1
    return kept._replace(thresholds=cuts.thresholds[places])


class _Neighbours:
    """Sums over bins that are in order. A merger is given by the edges it keeps."""

    def __init__(self, codes: np.ndarray, sample: Sample) -> None:
        self.classify = sample.classes is not None
        y, weight = sample.y, sample.weight / sample.weight.sum()
        if not self.classify:
            y = (y - y.min()) / (np.ptp(y) or 1.0)
        terms = weight * y, weight * (1 - y), sample.repeats
        self.sums = np.array([np.bincount(codes, term) for term in terms])
        self.below = np.insert(self.sums.cumsum(axis=1), 0, 0.0, axis=1)

    def in_order(self, sign: int) -> np.ndarray:
        """Pool adjacent violators, which loses the least that any ordering can."""
        high, low, _ = self.sums
        means = sign * high / (high + low)
        steps = np.diff(isotonic_regression(means, weights=high + low).x)
        edges = np.flatnonzero(np.concatenate([[True], steps > _SAME_MEAN, [True]]))
        # An end bin of one class has an adjusted weight of evidence, which must follow.
        while self.classify:
            odds = log_odds(*np.add.reduceat(self.sums, edges[:-1], axis=1))
            if not (wrong := sign * np.diff(odds) > -_SAME_MEAN).any():
                break
            edges = np.delete(edges, wrong.argmax() + 1)
        return edges

    def best_few(self, edges: np.ndarray, max_bins: int | None) -> np.ndarray:
        """Keep the ``max_bins`` bins of most worth, by dynamic programming."""
        if max_bins is None or len(edges) - 1 <= max_bins:
            return edges
        starts, stops = np.triu_indices(len(edges), 1)
        worth = np.full((len(edges), len(edges)), -np.inf)
        worth[starts, stops] = self.worth(edges[starts], edges[stops])
        best, last_starts = worth[0], []
        for _ in range(max_bins - 1):
            totals = (best[:, np.newaxis] + worth).round(12)
            last_starts.append(totals.argmax(axis=0))
            best = totals.max(axis=0)
        kept = [len(edges) - 1]
        for start_of in reversed(last_starts):
            kept.append(start_of[kept[-1]])
        return edges[[0, *reversed(kept)]]

    def worth(self, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """Return merged bins' information value or, for numbers, explained variance."""
        high, low, counts = self.below[:, stops] - self.below[:, starts]
        all_high, all_low, _ = self.below[:, -1]
        if self.classify:
            woe = log_odds(high, low, counts) - np.log(all_low / all_high)
            return (low / all_low - high / all_high) * woe
        weight = np.maximum(high + low, np.finfo(float).tiny)
        return (high - all_high * weight) ** 2 / weight
