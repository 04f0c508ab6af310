"""A transformer that merges the categories that the target cannot tell apart."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from skdtx._core.cells import Cells, as_cells
from skdtx._core.column import Column
from skdtx._core.parameters import CONSTRAINTS, count_rows
from skdtx._core.sample import Sample
from skdtx._core.sklearn_private import Interval
from skdtx._core.tree import Tree
from skdtx._engine import GrowthRules, route
from skdtx.preprocessing import _docs
from skdtx.preprocessing._base import BaseBinner
from skdtx.preprocessing._bins import Groups
from skdtx.preprocessing._search import (
    SortedColumn,
    category_table,
    counted,
    drop_missing,
    supported_tree,
    total_gain,
)
from skdtx.preprocessing._wording import word_groups


class CategoryCollapser(BaseBinner):
    __doc__ = f"""Merge categories that do not differ significantly in the target.

    Text, boolean and unordered category columns are collapsed; other columns pass
    through. The groups are the leaves of a tree on that column alone, pruned from the
    top, and are numbered by increasing target rate or mean.

    Rare categories are pooled before the search. Unseen categories join that pool or,
    if none was rare, the group with the most weight. Missing cells and special values
    are never in a group.

    Parameters
    ----------
    {_docs.CRITERION}
    maxpchance : float, default=0.05
        A group is split only if the split's pchance is at most this. A column that is
        unrelated to the target gets several groups with at most this probability.
    max_groups : int, default=None
        The maximum number of groups in a column, not counting missing values. The
        splits with the highest gain are made first. With ``maxpchance=1.0`` it is the
        only limit.
    min_frequency : int or float, default=5
        A category with fewer rows is rare. A float is a fraction of all rows.
    min_samples_bin : int or float, default=1
        The minimum number of rows in a group. A float is a fraction of all rows.
    encode : {{"ordinal", "onehot", "label", "woe"}}, default="label"
        {_docs.ENCODE}
        Labels stay categories, so a later step does not cut them.
    {_docs.READING}

    Attributes
    ----------
    groups_ : list of list of list
        For each column, the categories of each group, most frequent first. Empty if the
        column passes through.
    {_docs.FITTED}

    Examples
    --------
    >>> from skdtx.preprocessing import CategoryCollapser
    >>> X = [["Mon"], ["Tue"], ["Wed"], ["Sat"], ["Sun"]] * 10
    >>> collapser = CategoryCollapser().fit(X, [0, 0, 0, 1, 1] * 10)
    >>> collapser.groups_
    [[['Mon', 'Tue', 'Wed'], ['Sat', 'Sun']]]
    >>> collapser.transform([["Sun"], ["Thu"], [None]]).ravel().tolist()
    ['Sat, Sun', 'Mon, Tue, Wed', 'missing']
    """

    _bins: dict[int, Groups]
    _bins_categories = True

    _parameter_constraints = {
        **BaseBinner._parameter_constraints,
        "max_groups": [Interval(Integral, 2, None, closed="left"), None],
        "min_frequency": CONSTRAINTS["min_samples_leaf"],
    }

    def __init__(
        self,
        *,
        criterion: Any = None,
        maxpchance: float = 0.05,
        max_groups: int | None = None,
        min_frequency: float = 5,
        min_samples_bin: float = 1,
        encode: str = "label",
        pos_label: Any = None,
        special_values: dict[Any, Any] | None = None,
        target_type: str = "auto",
        categorical_features: Any = "from_dtype",
        weight_kind: str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
    ):
        self.criterion = criterion
        self.maxpchance = maxpchance
        self.max_groups = max_groups
        self.min_frequency = min_frequency
        self.min_samples_bin = min_samples_bin
        self.encode = encode
        self.pos_label = pos_label
        self.special_values = special_values
        self.target_type = target_type
        self.categorical_features = categorical_features
        self.weight_kind = weight_kind
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _find_bins(
        self,
        values: np.ndarray,
        column: Column,
        sample: Sample,
        rules: GrowthRules,
        given: None,
    ) -> Groups:
        fewest, unseen = count_rows(self.min_frequency, sample.size), len(column.levels)
        values, sample = drop_missing(values, sample)
        levels = values.astype(np.intp)
        sizes = np.bincount(levels, sample.repeats, unseen + 1)
        # Pooled without a look at the target, rare levels cost the test one level only.
        rare = (sizes == 0) | (sizes < (fewest if fewest > 1 else 0))
        pooled = np.where(rare, unseen, np.arange(unseen + 1))
        group_of, gain, pchance = np.zeros(unseen + 1, dtype=np.intp), 0.0, np.nan
        if len(levels):
            codes, sample = counted(pooled[levels], unseen + 1, sample)
            cells = SortedColumn(category_table(codes, unseen + 1), sample)
            tree, pchance = supported_tree(
                cells, rules, self.maxpchance, self.max_groups
            )
            leaves = route(tree, pooled[:, np.newaxis].astype(np.float64))
            if not sizes[rare].any():
                leaves[rare] = _heaviest_leaf(tree)
            group_of = _leaf_ranks(tree, self._event)[leaves]
            gain = total_gain(tree)
        members: list[list[Any]] = [[] for _ in range(group_of.max() + 1)]
        for level in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]:
            members[group_of[level]].append(column.levels[level])
        only_rare = np.bincount(group_of, ~rare) == 0
        words = word_groups(members, only_rare)
        return Groups(column, *words, gain, pchance, group_of, members)

    def _publish(self) -> None:
        self.groups_ = [
            [list(levels) for levels in self._bins[j].members]
            if j in self._bins
            else []
            for j in range(self.n_features_in_)
        ]

    def _assign(self, j: int, values: np.ndarray, cells: Cells) -> np.ndarray:
        groups = self._bins[j]
        if (unplaced := np.isnan(values)).any():
            unseen = unplaced & ~np.asarray(pd.isna(as_cells(cells)))
            values = np.where(unseen, len(groups.column.levels), values)
        return groups.assign(values)


def _heaviest_leaf(tree: Tree) -> int:
    weight = tree.weighted_n_node_samples
    return int(np.argmax((weight / weight[0]).round(12) * tree.is_leaf))


def _leaf_ranks(tree: Tree, event: int) -> np.ndarray:
    """Number the leaves by their mean target, which for classes is their position."""
    leaves, value = np.flatnonzero(tree.is_leaf), tree.value[:, 0]
    if tree.numeric_target:
        means = (value[:, 0] - value[0, 0]) / (tree.target_std[0] or 1.0)
    else:
        means = value @ np.arange(value.shape[1]) if event else value[:, 0]
    means = means.round(10)  # so that a tie does not turn on the order of the rows
    ranks = np.zeros(tree.node_count, dtype=np.intp)
    ranks[leaves[np.argsort(means[leaves], kind="stable")]] = np.arange(len(leaves))
    return ranks
