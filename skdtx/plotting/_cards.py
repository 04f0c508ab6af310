"""What the picture of a tree says about each node, before anything is placed."""

from dataclasses import dataclass, replace
from typing import Any

from skdtx._base.palette import GREY, MIST, PALE, tint
from skdtx._base.words import (
    format_name,
    format_pchance,
    format_rows,
    wrap,
)
from skdtx._model.conditions import BinCondition, shown_branch
from skdtx._target.looks import Curve, Look, Segment
from skdtx._tree.tree import Tree

_SIGNS = {"<=": "≤", "!=": "≠"}
_MAX_CATEGORIES = 8


@dataclass(frozen=True)
class Card:
    """A node, and the branch that leads to it."""

    title: str
    details: str
    bar: list[Segment]
    curves: tuple[Curve, ...] = ()  # drawn in place of the bar
    label: str = ""
    ring: bool = False  # marks the side that missing values take
    fill: Any = "white"
    border: Any = GREY
    edge: Any = "#C3CAD2"
    pruned: bool = False
    continues: bool = False  # there is more below, which is not drawn


def split_name(tree: Tree, node: int) -> str:
    """Return the name of the raw column that a node splits."""
    return format_name(shown_branch(tree, node + 1).column.name)


def split_card(tree: Tree, node: int, look: Look) -> Card:
    """Describe a node by the question that it asks."""
    pchance = f"pchance {format_pchance(tree.log_pchance[node])}"
    details = [pchance, *look.at_split(node), format_rows(tree.n_node_samples[node])]
    title = wrap(split_name(tree, node), 18)
    return Card(title, "\n".join(details), look.bar(node), look.curves(node))


def leaf_card(tree: Tree, node: int, look: Look) -> Card:
    """Describe a node by its answer."""
    details = [*look.at_leaf(node), format_rows(tree.n_node_samples[node])]
    figures = look.bar(node), look.curves(node)
    colours = look.leaf_colours(node)
    return Card(look.title(node), "\n".join(details), *figures, **colours)


def with_branch(card: Card, tree: Tree, node: int, *, ring: bool) -> Card:
    """Add the branch. Missing cells are named only if a split or a bin placed them."""
    condition = shown_branch(tree, node)
    test = condition.describe_known("", _MAX_CATEGORIES)
    if condition.column.kind in ("number", "date", "duration"):  # so no user's text
        test = test.replace("<=", _SIGNS["<="])
    label = wrap(_SIGNS.get(test[:2], test[:2]) + test[2:], 28, max_lines=6)
    placed = tree.saw_missing[tree.parent[node]]
    if isinstance(condition, BinCondition):
        placed = condition.source.saw_missing
    if placed and condition.missing and not condition.only_missing:
        label += "\n(or missing)"
    return replace(card, label=label, ring=ring and condition.missing)


def with_line(card: Card, line: str) -> Card:
    """Add a line to the details."""
    return replace(card, details=f"{card.details}\n{line}")


def greyed(card: Card) -> Card:
    """Take the colour out of a node that pruning removed."""
    from matplotlib.colors import to_hex

    def faded(part: Any) -> Any:
        return part._replace(colour=tint(to_hex(part.colour), 0.35))

    bar, curves = list(map(faded, card.bar)), tuple(map(faded, card.curves))
    card = replace(card, bar=bar, curves=curves)
    return replace(card, fill=MIST, border=GREY, edge=PALE, pruned=True)
