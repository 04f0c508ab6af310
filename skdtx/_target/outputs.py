"""The answers of a tree of several outputs, which are those of each side by side."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from skdtx._target.base import Answers, Figures, OneOutput, is_shrunken
from skdtx._target.looks import Look, OutputsLook
from skdtx._tree.tree import Tree


class OutputAnswers(Answers):
    """What each node says of every column of y."""

    def __init__(self, tree: Tree, each: Sequence[OneOutput]) -> None:
        self.tree, self.each = tree, each

    def by_output(self, figures: Callable[..., Figures], *each: Any) -> Figures:
        found = enumerate(map(figures, self.each, *each))
        return {f"{name}_{k}": cells for k, own in found for name, cells in own.items()}

    def phrases(self, node: int) -> list[str]:
        """Return a node's prediction of each output, such as ``y0 = 1.5``."""
        return [one.in_brief(node, f"y{k}") for k, one in enumerate(self.each)]

    def summary(self, node: int) -> str:
        weighted = "weighted, " * self.weighted
        return f"{', '.join(self.phrases(node))} ({weighted}{self.rows(node)})"

    def look(self, drawn: np.ndarray) -> Look:
        return OutputsLook(self)

    def colours(self, shown: np.ndarray) -> tuple[list[str], np.ndarray]:
        """Return none, as no one colour stands for them all."""
        return ["#FFFFFF"] * self.tree.node_count, np.zeros(self.tree.node_count)


def output_of(tree: Tree, k: int, width: int) -> Tree:
    """Return the tree of one output. Its spread is unknown, as the tree's is pooled."""
    value, observed = (v[:, [k], :width] for v in (tree.value, tree.observed_value))
    return replace(
        tree,
        value=value,
        before_shrinkage=observed if is_shrunken(tree) else None,
        variance=None if tree.variance is None else tree.variance[:, [k], :width],
        target_std=np.full(tree.node_count, np.nan),
    )
