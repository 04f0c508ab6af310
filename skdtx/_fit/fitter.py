"""Grow trees from a table, by their settings.

The trees, the ensembles and the plots that regrow a tree all come through here.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from skdtx._base.as_fitted import remember_parameters
from skdtx._base.randomness import MAX_SEED, random_bits, random_stream
from skdtx._data.holdout import held_out_of
from skdtx._data.sample import Labels, Sample
from skdtx._engine import Grower, Growth, Table, route
from skdtx._fit.full_tree import FullTree
from skdtx._fit.settings import TreeSettings
from skdtx._target.classes import class_attributes
from skdtx._tree.pruner import PruningRows, held_out_rows, resolve_pruner
from skdtx._tree.tree import Tree


def adopt(estimator: Any, tree: Tree, classes: Labels | None) -> None:
    """Make a tree estimator the fitted estimator of a tree."""
    remember_parameters(estimator)
    estimator.tree_, estimator.n_features_in_ = tree, len(tree.schema)
    vars(estimator).update(class_attributes(classes))


class TreeFitter:
    """Grows all that the settings' ``maxpchance``, or a lower one, keeps.

    Sizes that are shares are shares of ``n_rows``. ``shuffle`` breaks ties between
    columns at random, as a forest wants.
    """

    def __init__(
        self,
        settings: TreeSettings,
        table: Table,
        n_rows: float,
        *,
        shuffle: bool = False,
        n_outputs: int = 1,
    ) -> None:
        rules = settings.rules(table.schema, n_rows, n_outputs)
        self.monotonic = rules.monotonic
        self._settings, self._table = settings, table
        self._grower = Grower(table, rules, settings.n_jobs)
        self._draws = shuffle or rules.max_features != len(table.schema)

    def grow(self, sample: Sample, random_state: Any) -> FullTree:
        """Return the tree before pruning."""
        settings = self._settings
        if self.monotonic:
            settings.target.check_monotonic(sample)
        finish = settings.prune_direction, settings.shrinkage, self.monotonic
        sample = sample.class_weighted(settings.class_weight)
        if settings.pruner is None:
            return FullTree(self._grow(sample, random_state), *finish)

        pruner = resolve_pruner(settings.pruner)
        held = held_out_of(
            sample, lambda strata: held_out_rows(pruner, strata, random_state)
        )
        growth = self._grow(sample.reweighted(~held), random_state)
        judged = held if held.any() else sample.weight > 0
        leaves = route(growth.tree, self._table.values)[judged]
        rows = PruningRows(leaves, sample.codes[judged], sample.weight[judged])
        return FullTree(growth, *finish, pruner, rows)

    def fit(self, sample: Sample, random_state: Any) -> Growth:
        """Return a member of an ensemble: the tree, pruned at ``maxpchance``."""
        full = self.grow(sample, random_state)
        tree = full.pruned_at(self._settings.maxpchance)
        if sample.clusters is not None:  # a member's variances would take too long
            tree = replace(tree, n_units=np.full(tree.node_count, np.nan))
        return Growth(tree, full.growth.members)

    def _grow(self, sample: Sample, random_state: Any) -> Growth:
        seed = draw_seed(random_state) if self._draws else None
        tree, members = self._grower.grow(sample, seed)
        tree = self._settings.target.with_values(tree, sample)
        return Growth(self._settings.within_limits(tree), members)


def grow_full_tree(settings: TreeSettings, table: Table, sample: Sample) -> FullTree:
    """Grow a single tree, and leave it to be pruned."""
    fitter = TreeFitter(settings, table, sample.size, n_outputs=sample.n_outputs)
    return fitter.grow(sample, settings.random_state)


def draw_seed(random_state: Any) -> int:
    """Return the seed of a tree's draws of columns."""
    if type(random_state) is int:  # the same number, in a third of the time
        return random_bits(random_state).random_raw() & MAX_SEED
    return int(random_stream(random_state).randint(MAX_SEED))
