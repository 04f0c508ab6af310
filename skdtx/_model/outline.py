"""What the text, DOT and HTML views share: which nodes show, and what each says."""

from dataclasses import dataclass

import numpy as np

from skdtx._base.words import format_pchance
from skdtx._fit.settings import at_least
from skdtx._model.conditions import missing_note, shown_branch
from skdtx._model.fitted import FittedTree
from skdtx._tree.decisions import threshold_note

MAX_DEPTH = {"max_depth": [at_least(0), None]}


@dataclass(frozen=True)
class Outline:
    """A tree as far down as ``depth``."""

    fitted: FittedTree
    depth: int

    @property
    def nodes(self) -> list[int]:
        """The nodes that show, depth first."""
        return np.flatnonzero(self.fitted.tree.depth <= self.depth).tolist()

    @property
    def notes(self) -> list[str]:
        """What holds for the whole tree, and so is said once, below it."""
        tree, shown = self.fitted.tree, self.fitted.tree.depth == self.depth
        cut = (
            f"Cut at depth {self.depth:,}: the whole tree is {tree.max_depth:,} deep "
            f"and has {tree.n_leaves:,} leaves."
        )
        notes = [
            threshold_note(tree, self.fitted.answers.classes),
            missing_note(tree.collapse(shown)),
            cut * (self.depth < tree.max_depth),
        ]
        return list(filter(None, notes))

    def above(self, node: int, max_categories: int | None = None) -> str:
        """Return the condition that leads to a node."""
        if not node:
            return "all rows"
        return shown_branch(self.fitted.tree, node).describe(max_categories)

    def below(self, node: int) -> str:
        """Return a split's pchance, or how much of it is hidden; nothing at a leaf."""
        tree = self.fitted.tree
        size = tree.subtree_end[node] - node
        if size == 1:
            return ""
        if tree.depth[node] == self.depth:
            return f"{(size + 1) // 2:,} leaves not shown"
        return f"split pchance {format_pchance(tree.log_pchance[node])}"
