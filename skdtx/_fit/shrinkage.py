"""Shrink each node's value towards its ancestors', by the evidence for the splits."""

from skdtx._engine import shrunken_values
from skdtx._tree.tree import Tree


def shrinkage_at(shrinkage: float | str, maxpchance: float) -> float:
    """Return the parameter as a number. The textbook tree shrinks nothing."""
    if isinstance(shrinkage, str):
        return 0.0 if maxpchance == 1.0 else 4.0
    return shrinkage


def shrink(tree: Tree, shrinkage: float, direction: str = "top_down") -> Tree:
    """Return the tree with its values shrunken, starting from the observed ones.

    A child's value is its parent's plus ``e / (e + shrinkage)`` times the difference of
    their observed values, where ``e = -2 ln(the lowest maxpchance that keeps it)``.
    """
    if not shrinkage:
        return tree.predicting(tree.observed_value)
    return tree.predicting(shrunken_values(tree, shrinkage, direction == "bottom_up"))
