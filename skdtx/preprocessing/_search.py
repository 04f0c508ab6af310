"""Searches of one column, all by the engine, and the level that they are held to."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincc

from skdtx._data.column import Column
from skdtx._data.sample import Sample
from skdtx._engine import GrowthRules, Table, grow_tree
from skdtx._fit.stumps import BestCut, best_cut, column_table
from skdtx._target.bins import BinMeans
from skdtx._tree.pruner import beyond_best_splits
from skdtx._tree.tree import Tree

_FIRST_CUT_SHARE = 0.2  # which leaves room for a chain of several transformers


class Cuts(NamedTuple):
    """Increasing thresholds, with the gain and pchance of the bins that they make.

    ``weakest`` is the highest pchance that the search accepted, so any ``maxpchance``
    down to it gives the same cuts.
    """

    thresholds: np.ndarray = np.empty(0)
    gain: float = 0.0
    pchance: float = np.nan
    weakest: float = 0.0

    @classmethod
    def of(cls, tree: Tree, pchance: float) -> "Cuts":
        """Return the cuts of a tree on one column."""
        thresholds = np.sort(tree.threshold[~tree.is_leaf])
        return cls(thresholds, total_gain(tree), pchance, weakest_split(tree))


@dataclass
class Job:
    """What a transformer's parameters ask of one column."""

    column: Column  # with any categories that they add
    rules: GrowthRules
    rates: BinMeans
    maxpchance: float  # or the lower level that a correction leaves
    refine_pchance: float | None
    specials: np.ndarray = field(default_factory=lambda: np.empty(0))
    thresholds: np.ndarray | None = None
    groups: list[np.ndarray] | None = None  # the codes of their levels
    trend: str | None = None  # of the mean, or of the event's rate


@dataclass(frozen=True)
class SortedColumn:
    """A table of one column without missing cells, and the sample of its rows."""

    table: Table
    sample: Sample
    job: Job

    @cached_property
    def order(self) -> np.ndarray:
        """The rows, by increasing value."""
        return self.table.order(0)

    @cached_property
    def values(self) -> np.ndarray:
        """The values, increasing."""
        return self.table.values[:, 0].take(self.order)

    def sample_in_order(self) -> Sample:
        """Return the sample of the rows, by increasing value."""
        sample = self.sample
        uneven = np.ptp(sample.weight) or np.ptp(sample.repeats)
        if uneven or sample.clusters is not None:
            return sample.take(self.order)
        return replace(sample, y=sample.y.take(self.order))

    def weaker_side(self, low: float, high: float) -> float:
        """Return the higher pchance of the best cuts up to ``high`` and above ``low``.

        So each end of the bin between them is tested as if the other were known.
        """
        start, stop = self.values.searchsorted([low, high], "right")
        sample, pchances = self.sample_in_order(), []
        for rows in slice(stop), slice(start, None):
            table = column_table(self.values[rows], Column("side"))
            pchances.append(best_cut(table, sample.take(rows), self.job.rules).pchance)
        return float(np.nan_to_num(pchances, nan=1.0).max())

    def supported_tree(self, max_leaves: int | None) -> tuple[Tree, float]:
        """Split while the evidence lasts. Return that, and the root's pchance."""
        rules, maxpchance = self.job.rules, self.job.maxpchance
        further = max(maxpchance, self.job.refine_pchance or 0.0)
        max_depth = None if max_leaves is None else max_leaves - 1
        limits = replace(rules, stop_above=further, max_depth=max_depth)
        tree = grow_tree(self.table, self.sample, limits).tree
        tree = tree.collapse(tree.pchance > np.where(tree.depth, further, maxpchance))
        if tree.node_count == 1:
            return tree, best_cut(self.table, self.sample, rules).pchance
        if max_leaves is not None and tree.n_leaves > max_leaves:
            tree = tree.collapse(beyond_best_splits(tree, max_leaves))
        return tree, float(tree.pchance[0])


def drop_missing(values: np.ndarray, sample: Sample) -> tuple[np.ndarray, Sample]:
    """Return the values that are not missing, and the sample of their rows."""
    if not (missing := np.isnan(values)).any():
        return values, sample
    rows = np.flatnonzero(~missing)
    return values.take(rows), sample.take(rows)


def with_bins_apart(
    gain: float, pchance: float, apart: list[np.ndarray], sample: Sample, job: Job
) -> tuple[float, float]:
    """Return the gain and pchance of a whole column, given those of its ordinary cells.

    ``apart`` has a mask for the missing cells, and one for each special value, if they
    occur. Each is parted from the rest in turn, and what is left is then binned. Every
    test is conditional on the splits before it, so they are independent, and Fisher's
    method combines them.
    """
    if not apart:
        return gain, pchance
    rest, gains, pchances = np.ones(len(sample.y), dtype=bool), 0.0, [pchance]
    for mask in apart:
        split = parting(mask[rest], sample.take(rest), job)
        if not np.isnan(split.pchance):
            gains += split.gain * sample.weight[rest].sum()
            pchances.append(split.pchance)
        rest &= ~mask
    gain = (gains + gain * sample.weight[rest].sum()) / sample.weight.sum()
    if not (tested := [p for p in pchances if not np.isnan(p)]):
        return gain, np.nan
    with np.errstate(divide="ignore"):
        return gain, float(gammaincc(len(tested), -np.log(tested).sum()))


def parting(mask: np.ndarray, sample: Sample, job: Job) -> BestCut:
    """Score the split of some rows from all the others."""
    sides, rows = job.rates.counted(mask, 2, sample)
    return best_cut(category_table(sides, 2), rows, GrowthRules(job.rules.criterion))


def score_fixed(codes: np.ndarray, sample: Sample, job: Job) -> tuple[float, float]:
    """Return the gain and pchance of bins that were not searched for."""
    rules = GrowthRules(job.rules.criterion)
    n_bins, codes = codes.max() + 1, codes.astype(float)
    pchance = best_cut(category_table(codes, n_bins), sample, rules).pchance
    tree = grow_tree(column_table(codes, Column("bin")), sample, rules).tree
    return total_gain(tree), pchance


def category_table(codes: np.ndarray, n_codes: int) -> Table:
    """Return a table of one nominal column."""
    column = Column("category", "nominal", tuple(range(n_codes)))
    return column_table(codes, column)


def total_gain(tree: Tree) -> float:
    """Return the gain of all a tree's splits, per unit of its weight."""
    weight = tree.weighted_n_node_samples
    return float(tree.gain @ (weight / weight[0]))


def weakest_split(tree: Tree) -> float:
    """Return the highest pchance of a tree's splits; 0 if it has none."""
    return float(tree.pchance[~tree.is_leaf].max(initial=0.0))


def holm_level(
    pchances: list[float], n_columns: int, maxpchance: float, leaves_tests: bool
) -> float:
    """Return the highest pchance that Holm's procedure lets pass.

    A column that was not tested has the pchance NaN or none, and still counts.
    ``leaves_tests`` says that a tree would have something to split on even if nothing
    were cut. It would spend a whole ``maxpchance`` on that, so we take only a part.
    """
    ordered = np.sort(pchances)
    first = maxpchance / n_columns * (_FIRST_CUT_SHARE if leaves_tests else 1.0)
    if not (ordered[:1] <= first).any():
        return first
    levels = maxpchance / (n_columns - np.arange(len(ordered)))
    return float(levels[np.logical_and.accumulate(ordered <= levels)][-1])
