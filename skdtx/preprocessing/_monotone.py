"""Merge neighbouring bins until the target's rises and falls have a given shape."""

from itertools import groupby

import numpy as np
from scipy.optimize import isotonic_regression

from skdtx._data.column import Column
from skdtx._data.sample import Sample
from skdtx._fit.stumps import column_table
from skdtx._target.bins import BinMeans
from skdtx.preprocessing._search import Cuts, SortedColumn

Shape = tuple[int, ...]  # the direction of each stretch: 1 is up, and -1 is down

_UP, _DOWN, _PEAK, _VALLEY = (1,), (-1,), (1, -1), (-1, 1)
TRENDS: dict[str, list[Shape]] = {
    "auto": [_UP, _DOWN],  # and a turn, if it is significant
    "monotone": [_UP, _DOWN],
    "ascending": [_UP],
    "descending": [_DOWN],
    "peak": [_PEAK],
    "valley": [_VALLEY],
}
_MOST_MERGED = 256  # bins; choosing the best few of them takes quadratic time
_SAME_MEAN = 1e-10  # of the range of the target
# A monotone trend can seem to turn at either end and either way, and the turning bin
# was itself chosen. By simulation, that is worth fewer tests than this.
_TURNS_TRIED = 10.0
_TURN_LEVEL = 0.05  # however high maxpchance is, or "auto" would always turn


def monotone_cuts(column: SortedColumn, trend: str, max_bins: int | None) -> Cuts:
    """Return those of the supported cuts that leave the bins' means in shape.

    The ``trend`` is of the event's rate, or of the mean. Merging only removes cuts, so
    noise is cut no more often than without it, and no bin gets smaller.
    """
    maxpchance, rates = column.job.maxpchance, column.job.rates
    most = None if max_bins is None else max(max_bins, _MOST_MERGED)
    tree, pchance = column.supported_tree(most)
    cuts = Cuts.of(tree, pchance)
    if tree.node_count == 1:
        return cuts
    codes = cuts.thresholds.searchsorted(column.table.values[:, 0])
    codes, sample = rates.counted(codes, len(cuts.thresholds) + 1, column.sample)
    bins, weakest = _Neighbours(codes.astype(np.intp), sample, rates), cuts.weakest
    edges, all_edges = bins.best(TRENDS[trend], max_bins), len(cuts.thresholds) + 2
    if trend == "auto" and len(edges) < all_edges:
        turned = bins.best([_PEAK, _VALLEY], max_bins)
        if bins.total(turned) > bins.total(edges):
            chance = _turn_pchance(column, cuts.thresholds, turned, bins)
            if chance <= min(maxpchance, _TURN_LEVEL):
                edges, weakest = turned, max(weakest, chance)
    if len(edges) == 2:
        return Cuts(pchance=pchance, weakest=weakest)
    if len(edges) == all_edges:
        return cuts._replace(weakest=weakest)
    # A cut that parted two small bins may say nothing of the merged ones around it.
    merged = edges[1:].searchsorted(codes, "right").astype(np.float64)
    retested = SortedColumn(column_table(merged, Column("bin")), sample, column.job)
    kept = Cuts.of(*retested.supported_tree(None))
    places = edges[kept.thresholds.astype(np.intp) + 1] - 1
    return Cuts(cuts.thresholds[places], kept.gain, pchance, max(weakest, kept.weakest))


def follows(trend: str, codes: np.ndarray, sample: Sample, rates: BinMeans) -> bool:
    """Say whether the means of some rows' bins keep to a trend. "auto" allows any."""
    bins = _Neighbours(np.unique(codes, return_inverse=True)[1], sample, rates)
    steps = np.diff(bins.means)
    found = tuple(s for s, _ in groupby(np.sign(steps[abs(steps) > _SAME_MEAN])))
    parts = [part for own in TRENDS[trend] for part in (own, own[:1], own[1:], ())]
    return trend == "auto" or found in parts


def _turn_pchance(
    column: SortedColumn, thresholds: np.ndarray, edges: np.ndarray, bins: "_Neighbours"
) -> float:
    """Return the pchance of the weaker arm of a peak or valley. Each has the turn."""
    high, low, _ = np.add.reduceat(bins.sums, edges[:-1], axis=1)
    rises = np.diff(high / (high + low)) > 0
    if rises.all() or not rises.any():
        return 1.0
    turn = (rises != rises[0]).argmax()
    start, stop = thresholds[edges[[turn, turn + 1]] - 1]
    return _TURNS_TRIED * column.weaker_side(start, stop)


class _Neighbours:
    """Sums over bins that are in order. A merger is given by the edges it keeps."""

    def __init__(self, codes: np.ndarray, sample: Sample, rates: BinMeans) -> None:
        self.rates = rates
        y, weight = rates.heights(sample.y), sample.weight / sample.weight.sum()
        terms = weight * y, weight * (1 - y), sample.repeats
        self.sums = np.array([np.bincount(codes, term) for term in terms])
        self.below = np.insert(self.sums.cumsum(axis=1), 0, 0.0, axis=1)
        self.weights = self.sums[0] + self.sums[1]
        self.means = self.sums[0] / self.weights

    def best(self, shapes: list[Shape], max_bins: int | None) -> np.ndarray:
        """Return the merger of most worth that has one of some shapes."""
        mergers = (self.best_few(self.in_shape(shape), max_bins) for shape in shapes)
        return max(mergers, key=self.total)

    def in_shape(self, shape: Shape) -> np.ndarray:
        """Return the merger of a shape whose means are closest to those of the bins."""
        sign, end = shape[0], len(self.means)
        if len(shape) == 1:
            return self.in_order(sign, 0, end)
        means, weights = sign * self.means, self.weights
        before = _kept_by_rising(means, weights)
        after = _kept_by_rising(means[::-1], weights[::-1])[::-1]
        turn = int((before + after).round(12).argmax())
        return np.union1d(self.in_order(sign, 0, turn), self.in_order(-sign, turn, end))

    def in_order(self, sign: int, start: int, stop: int) -> np.ndarray:
        """Pool adjacent violators, which loses the least that any ordering can."""
        if start == stop:
            return np.array([start])
        own = slice(start, stop)
        fitted = isotonic_regression(sign * self.means[own], weights=self.weights[own])
        steps = np.diff(fitted.x)
        edges = np.flatnonzero(np.concatenate([[True], steps > _SAME_MEAN, [True]]))
        while True:
            sums = np.add.reduceat(self.sums[:, own], edges[:-1], axis=1)
            if not (wrong := sign * self.rates.encoded_rises(sums) < _SAME_MEAN).any():
                return start + edges
            edges = np.delete(edges, wrong.argmax() + 1)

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
        sums = self.below[:, stops] - self.below[:, starts]
        return self.rates.worth(sums, *self.below[:2, -1])

    def total(self, edges: np.ndarray) -> float:
        """Return the worth of a merger, rounded so that ties are ties."""
        return float(self.worth(edges[:-1], edges[1:]).sum().round(10))


def _kept_by_rising(means: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the sum of squares that pooling keeps of the first 0, 1, 2, ... means."""
    pools: list[tuple[float, float, float]] = [(-np.inf, 0.0, 0.0)]
    kept = [0.0]
    for mean, weight in zip(means.tolist(), weights.tolist(), strict=True):
        while pools[-1][0] >= mean:
            other, more, _ = pools.pop()
            weight += more
            mean += (other - mean) * more / weight
        kept.append(pools[-1][2] + weight * mean**2)
        pools.append((mean, weight, kept[-1]))
    return np.array(kept)
