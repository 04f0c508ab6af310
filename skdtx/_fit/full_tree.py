"""A grown tree that can be pruned at any ``maxpchance``."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skdtx._engine import Growth, monotone_values
from skdtx._fit.shrinkage import shrink, shrinkage_at
from skdtx._tree.pruner import Pruner, PruningRows, selected_nodes, survival_levels
from skdtx._tree.tree import Tree


def make_monotone(tree: Tree, monotonic: tuple[int, ...]) -> Tree:
    """Return the tree with each value clipped to the bounds that its ancestors set.

    The result is monotone whatever the values were, and so is any pruning of it.
    """
    if not any(monotonic):
        return tree
    values, clipped = monotone_values(tree, monotonic), tree.value.copy()
    changed = values != clipped[:, 0, -1]
    clipped[changed, 0, 0] = 1.0 - values[changed]  # the first class, if there are two
    clipped[:, 0, -1] = values
    return tree.predicting(clipped)


def with_final_values(
    tree: Tree, shrinkage: float, direction: str, monotonic: tuple[int, ...]
) -> Tree:
    """Shrink a pruned tree's values, then clip them, as shrinkage may reorder them."""
    tree = shrink(tree, shrinkage, direction)
    return make_monotone(tree, monotonic) if monotonic else tree


@dataclass(frozen=True)
class FullTree:
    """A tree before pruning, with all that pruning needs."""

    growth: Growth
    direction: str
    shrinkage: float | str
    monotonic: tuple[int, ...] = ()
    pruner: Pruner | None = None
    rows: PruningRows | None = None

    @property
    def tree(self) -> Tree:
        return self.growth.tree

    @cached_property
    def levels(self) -> np.ndarray:
        """The lowest ``maxpchance`` at which each split is kept."""
        return survival_levels(self.tree, self.direction)

    def collapsed_at(self, maxpchance: float) -> np.ndarray:
        """Return the nodes that ``maxpchance``, and then the pruner, collapse."""
        nodes = np.zeros(self.tree.node_count, dtype=bool)
        if maxpchance < 1.0:
            nodes = self.levels > maxpchance
        if self.pruner is None or self.rows is None:
            return nodes
        number = self.tree.renumbered(nodes)
        rows = self.rows._replace(leaves=number[self.rows.leaves])
        selected = selected_nodes(self.pruner, self.tree.collapse(nodes), rows)
        return nodes | selected[number]

    def pruned_at(self, maxpchance: float) -> Tree:
        """Return the tree that a fit with this ``maxpchance`` gives."""
        tree = self.observed_at(maxpchance)
        shrinkage = shrinkage_at(self.shrinkage, maxpchance)
        return with_final_values(tree, shrinkage, self.direction, self.monotonic)

    def observed_at(self, maxpchance: float) -> Tree:
        """Return that tree with its rows' values, neither shrunken nor clipped."""
        # Usually nothing is left to cut, as growth stops where pruning would.
        if self.pruner is None and (
            maxpchance == 1.0 or 0.0 < maxpchance >= np.fmax.reduce(self.tree.pchance)
        ):
            return self.tree
        return self.tree.collapse(self.collapsed_at(maxpchance))

    def path(self) -> tuple[np.ndarray, np.ndarray]:
        """Return 0 and each ``maxpchance`` that changes the tree, and its leaves."""
        levels = np.sort(self.levels[~self.tree.is_leaf])
        steps = np.unique(np.append(levels, 0.0))
        if self.pruner is None:
            return steps, np.searchsorted(levels, steps, side="right") + 1
        changes, n_leaves, before = [], [], None
        for step in steps:
            number = self.tree.renumbered(self.collapsed_at(step))
            if before is None or not np.array_equal(number, before):
                changes.append(step)
                n_leaves.append(number[-1] // 2 + 1)
            before = number
        return np.array(changes), np.array(n_leaves)
