"""A column's best pair of cuts, and the chance that noise would do as well.

A cut is given here by its *position*: the number of sorted rows below it.
"""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from skdtx._data.column import Column
from skdtx._engine import GrowthRules, best_pair, grow_tree, midpoints
from skdtx._fit.stumps import best_cut, column_table
from skdtx.preprocessing._search import Cuts, SortedColumn

MAX_EXACT_CUTS = 4096  # candidate cuts, up to which every pair is considered
_GRID = 256  # past that, about this many are taken from each stretch that is searched


def two_cuts(column: SortedColumn) -> Cuts:
    """Return the best pair of cuts; or the best one, if there is no call for two."""
    rules, maxpchance = column.job.rules, column.job.maxpchance
    greedy = grow_tree(column.table, column.sample, replace(rules, max_depth=2)).tree
    one_by_one = Cuts.of(greedy, greedy.pchance[0])
    single = Cuts.of(greedy.collapse(greedy.depth > 0), one_by_one.pchance)
    search = _PairSearch(column, rules)
    if greedy.node_count == 1 or not search.reach(search.cuts).any():
        return single
    if len(search.cuts) <= MAX_EXACT_CUTS:
        pair, gain = search.among(search.cuts)
    else:
        seeds = column.values.searchsorted(one_by_one.thresholds, "right")
        pair, gain = search.zoom(seeds)
    thresholds = midpoints(column.values[pair - 1], column.values[pair])
    # Single cuts and middle bins were both searched: each gets half the chance.
    bound = 2.0 * min(-special.log1p(-one_by_one.pchance), search.middle_bound(pair))
    pchance = -math.expm1(-bound)
    if maxpchance == 1.0 or not max(pchance, single.pchance) <= maxpchance:
        return Cuts(thresholds, gain, pchance, pchance)
    # One cut is significant alone. A second could have come on either side of it.
    low, high = thresholds
    if (second := 2.0 * column.weaker_side(low, high)) <= maxpchance:
        return Cuts(thresholds, gain, pchance, max(pchance, second))
    return single._replace(pchance=pchance, weakest=max(pchance, single.pchance))


class _PairSearch:
    """Searches rows that are in order. Its ``cuts`` leave room for the outer bins."""

    def __init__(self, column: SortedColumn, rules: GrowthRules) -> None:
        self.sample = sample = column.sample_in_order()
        self.criterion = rules.criterion
        self.fewest = rules.min_samples_leaf if rules.min_samples_leaf > 1 else 0
        self.size_below = np.concatenate([[0.0], np.cumsum(sample.repeats)])
        first = self.size_below.searchsorted(self.fewest)
        stop = self.size_below.searchsorted(self.size_below[-1] - self.fewest, "right")
        cuts = np.flatnonzero(column.values[1:] != column.values[:-1]) + 1
        self.cuts = cuts[cuts.searchsorted(first) : cuts.searchsorted(stop)]

    def reach(self, cuts: np.ndarray) -> np.ndarray:
        """Count, for each of some cuts, those that are far enough below it."""
        if not self.fewest:
            return np.arange(len(cuts))
        sizes = self.size_below[cuts]
        return sizes.searchsorted(sizes - self.fewest, "right")

    def zoom(self, seeds: np.ndarray) -> tuple[np.ndarray, float]:
        """Search a grid with the seeds on it, then finer ones around the best pair."""
        grid = self.cuts.searchsorted(seeds)
        stretches = [(0, len(self.cuts) - 1)]
        while True:
            grid = np.unique(np.concatenate([grid, *map(self._spread, stretches)]))
            pair, gain = self.among(self.cuts[grid])
            if all(high - low < _GRID for low, high in stretches):
                return pair, gain
            places = self.cuts[grid].searchsorted(pair)
            below, above = (grid.take(places + d, mode="clip") for d in (-1, 1))
            widest = max(high - low for low, high in stretches) // 4
            grid = grid[places]
            stretches = [
                (max(low, best - widest), min(high, best + widest))
                for low, best, high in zip(below, grid, above, strict=True)
            ]

    def _spread(self, stretch: tuple[int, int]) -> np.ndarray:
        """Pick from a stretch of ``cuts``, evenly by value and evenly by row."""
        low, high = stretch
        sizes = self.size_below[self.cuts[low : high + 1]]
        by_row = low + sizes.searchsorted(np.linspace(sizes[0], sizes[-1], _GRID))
        return np.append(by_row, np.linspace(low, high, _GRID).round().astype(np.intp))

    def among(self, cuts: np.ndarray) -> tuple[np.ndarray, float]:
        """Return the best pair of some cuts, and its gain."""
        edges = np.concatenate([[0], cuts, [len(self.sample.y)]])
        reach = np.concatenate([[0], self.reach(cuts), [0]])
        return best_pair(self.criterion, self.sample, edges, reach)

    def middle_bound(self, pair: np.ndarray) -> float:
        """Return how many middle bins would stand out as far as this one by chance."""
        inside = np.zeros(len(self.sample.y))
        inside[pair[0] : pair[1]] = 1.0
        table = column_table(inside, Column("middle"))
        tail = best_cut(table, self.sample, GrowthRules(self.criterion)).pchance
        dof = max(int(np.count_nonzero(np.bincount(self.sample.strata))) - 1, 1)
        return -special.log1p(-tail) * self._independent_bins(tail, dof)

    def _independent_bins(self, tail: float, dof: int) -> float:
        """Return what all the overlapping middle bins are worth in independent ones.

        The engine counts each step of a single cut as a share of a new test (see
        the method's guide). A bin has two ends to move, so its share is that
        squared. One that is as short, low or high as can be has lost a way to move, and
        counts for more; such bins matter when ``min_samples_bin`` leaves few others.
        """
        level = max(special.chdtri(dof, max(tail, 1e-300)), dof + 2.0 * math.sqrt(dof))
        n_cuts, reach = len(self.cuts), self.reach(self.cuts)
        shortest = (np.arange(1, n_cuts + 1) - reach)[reach > 0].min()
        first, last = self.size_below[self.cuts[[0, -1]]] / self.size_below[-1]
        # Bins of similar length, in steps, are all counted as the shortest of them.
        lengths = np.unique(np.geomspace(shortest, n_cuts, 1000).round())
        lengths, spans = lengths[:-1], np.diff(lengths)
        outside = 1.0 - lengths * (last - first) / (n_cuts - 1)
        step = (level - dof + 1.0) ** 2 / level / (lengths * outside)
        share = step / (2.0 + step)
        # A range of cuts is worth about two tests more than the sum of its steps.
        extra = 2.0 * share * (1.0 - share)
        at_limits = spans @ extra + (n_cuts - shortest) * extra[0]
        return 1.0 + float(spans * (n_cuts - lengths) @ share**2 + at_limits)
