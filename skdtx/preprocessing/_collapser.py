"""A transformer that merges the categories that the target cannot tell apart."""

from dataclasses import replace
from typing import Any

import numpy as np

from skdtx._base.declared import declared, parameter
from skdtx._base.parameters import count_rows
from skdtx._data.sample import Sample
from skdtx._data.schema import Schema
from skdtx._engine import route
from skdtx._fit.settings import at_least
from skdtx._tree.tree import Tree
from skdtx.preprocessing._base import BaseBinner
from skdtx.preprocessing._bins import Groups
from skdtx.preprocessing._parameters import FITTED, ROWS
from skdtx.preprocessing._search import (
    Job,
    SortedColumn,
    category_table,
    drop_missing,
    score_fixed,
    total_gain,
    weakest_split,
)
from skdtx.preprocessing._settings import by_position, read_groups, require_room
from skdtx.preprocessing._wording import word_groups

# Each level's group, the gain, the pchance, and that of the weakest split if searched.
_Grouping = tuple[np.ndarray, float, float, float | None]


@declared(without=("fixed_thresholds",))
class CategoryCollapser(BaseBinner):
    __doc__ = f"""Merge categories that do not differ significantly in the target.

    Text, boolean and unordered category columns are collapsed; other columns pass
    through. The groups are the leaves of a tree on that column alone, pruned from the
    top, and are numbered by increasing target rate or mean.

    Rare categories are pooled before the search. Unseen categories join that pool or,
    if none was rare, the group with the most weight; but their weight of evidence is 0.
    Missing cells and special values are never in a group.

    Parameters
    ----------
    ...
    max_groups : int
        The maximum number of groups in a column, not counting missing values. The
        splits with the highest gain are made first. With ``maxpchance=1.0`` it is the
        only limit.
    min_frequency : int or float
        A category with fewer rows is rare. A float is a fraction of all rows.
    min_samples_bin : int or float
        The minimum number of rows in a group. A float is a fraction of all rows.
    fixed_groups : dict
        Groups to use without a search, by column name or position:
        ``{{"home": [["owner"], ["rent", "parents"]]}}``. They keep their order. The
        training categories that none of them lists make one more group.

    Attributes
    ----------
    groups_ : list of list of list
        For each column, the categories of each group, most frequent first. Empty if the
        column passes through.
    {FITTED}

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

    _bins_categories = True
    max_groups: int | None = parameter(at_least(2), None, default=None)
    min_frequency: float = parameter(*ROWS, default=5)
    fixed_groups: dict[Any, Any] | None = parameter(dict, None, default=None)
    encode: str = parameter(default="label")

    def _complete(self, jobs: list[Job], schema: Schema) -> None:
        for j, own in by_position("fixed_groups", self.fixed_groups, schema).items():
            job = jobs[j]
            job.column, job.groups = read_groups(job.column, own, job.specials)
            require_room(job.column, len(job.groups), self.max_groups, "fixed_groups")

    def _find_bins(
        self, values: np.ndarray, sample: Sample, job: Job
    ) -> tuple[Groups, float | None]:
        column, fewest = job.column, count_rows(self.min_frequency, sample.size)
        values, sample = drop_missing(values, sample)
        levels = values.astype(np.intp)
        # The code after the last level is that of any unseen one.
        sizes = np.bincount(levels, sample.repeats, len(column.levels) + 1)
        known, rare = sizes > 0, (sizes == 0) | (sizes < (fewest if fewest > 1 else 0))
        if job.groups is None:
            found = self._search(levels, rare, sample, job)
        else:
            found = _as_given(job.groups, levels, sample, job)
            known[np.concatenate(job.groups)] = True
        group_of, gain, pchance, weakest = found
        members: list[list[Any]] = [[] for _ in range(group_of.max() + 1)]
        require_room(column, len(members), self.max_groups, "fixed_groups")
        commonest = np.argsort(-sizes, kind="stable")
        for code in commonest[known[commonest]]:
            members[group_of[code]].append(column.levels[code])
        words = word_groups(members, np.bincount(group_of, ~rare) == 0)
        bins = Groups(column, *words, gain, pchance, group_of, members)
        return bins, weakest

    def _search(
        self, levels: np.ndarray, rare: np.ndarray, sample: Sample, job: Job
    ) -> _Grouping:
        n_codes = len(rare)
        if not len(levels):
            return np.zeros(n_codes, dtype=np.intp), 0.0, np.nan, 0.0
        # Pooled without a look at the target, rare levels cost the test one level only.
        pooled = np.where(rare, n_codes - 1, np.arange(n_codes))
        codes, sample = job.rates.counted(pooled[levels], n_codes, sample)
        cells = SortedColumn(category_table(codes, n_codes), sample, job)
        tree, pchance = cells.supported_tree(self.max_groups)
        leaves = route(tree, pooled[:, np.newaxis].astype(np.float64))
        if n_codes - 1 not in codes:
            leaves[rare] = _heaviest_leaf(tree)
        group_of = _leaf_ranks(tree, job.rates.levels(tree))[leaves]
        return group_of, total_gain(tree), pchance, weakest_split(tree)

    def _with_bins_apart(self, bins: Any, specials: np.ndarray) -> Groups:
        """Give the categories that are in no group a bin after the special ones."""
        unseen, column = len(bins.labels) + len(specials), bins.column
        grouped = {level for levels in bins.members for level in levels}
        known = [*(level in grouped for level in column.levels), False]
        return replace(
            super()._with_bins_apart(bins, specials),
            group_of=np.where(known, bins.group_of, unseen),
            unseen_as=unseen if self.encode == "woe" else int(bins.group_of[-1]),
        )

    def _publish(self) -> None:
        self.groups_: list[Any] = [[] for _ in range(self.n_features_in_)]
        for j, bins in self._bins.items():
            self.groups_[j] = [list(levels) for levels in bins.members]


def _as_given(
    groups: list[np.ndarray], levels: np.ndarray, sample: Sample, job: Job
) -> _Grouping:
    """Add a group for the other levels or, if no row has one, use the heaviest."""
    group_of = np.full(len(job.column.levels) + 1, len(groups))
    for number, codes in enumerate(groups):
        group_of[codes] = number
    weights = np.bincount(group_of[levels], sample.weight, len(groups) + 1)
    if not weights[-1]:
        group_of[group_of == len(groups)] = weights.argmax()
    if not len(levels):
        return group_of, 0.0, np.nan, None
    return group_of, *score_fixed(group_of[levels], sample, job), None


def _heaviest_leaf(tree: Tree) -> int:
    weight = tree.weighted_n_node_samples
    return int(np.argmax((weight / weight[0]).round(12) * tree.is_leaf))


def _leaf_ranks(tree: Tree, means: np.ndarray) -> np.ndarray:
    """Number the leaves by their means, rounded so that no tie turns on row order."""
    leaves, means = np.flatnonzero(tree.is_leaf), means.round(10)
    ranks = np.zeros(tree.node_count, dtype=np.intp)
    ranks[leaves[np.argsort(means[leaves], kind="stable")]] = np.arange(len(leaves))
    return ranks
