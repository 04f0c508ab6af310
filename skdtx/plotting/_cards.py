"""What the picture of a tree says about each node, before anything is placed."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from skdtx._core.tree import Tree
from skdtx._model.conditions import branch
from skdtx._model.words import (
    format_name,
    format_number,
    format_pchance,
    format_rows,
    format_target,
)
from skdtx.plotting._colours import BLUE, GREY, MIST, PALE, pool_classes, tint
from skdtx.plotting._text import shorten, wrap

_SIGNS = {"<=": "≤", "!=": "≠"}
_MAX_CATEGORIES = 8
_NEUTRAL_EDGE = "#C3CAD2"


class Segment(NamedTuple):
    """A stretch of a node's bar, which runs from 0 to 1."""

    start: float
    stop: float
    colour: Any


class Entry(NamedTuple):
    """An item of the key under the tree."""

    symbol: Literal["swatch", "dashes", "ring", None]
    text: str
    colour: Any = None


@dataclass(frozen=True)
class Card:
    """A node, and the branch that leads to it."""

    title: str
    details: str
    bar: list[Segment]
    label: str = ""
    takes_missing: bool = False
    fill: Any = "white"
    border: Any = GREY
    edge: Any = _NEUTRAL_EDGE
    pruned: bool = False
    continues: bool = False  # there is more below, which is not drawn


class ClassLook:
    """Bars of class shares, and leaves in the colour of their class."""

    def __init__(self, tree: Tree, names: list[str]) -> None:
        self.tree, self.names = tree, names
        self.groups, names, self.colours = pool_classes(tree.value[0, 0], names)
        self.key = [
            Entry("swatch", shorten(name, 40), colour)
            for name, colour in zip(names, self.colours, strict=True)
        ]

    def bar(self, node: int) -> list[Segment]:
        shares = np.bincount(self.groups, self.tree.value[node, 0])
        parts = zip(shares, shares.cumsum(), self.colours, strict=True)
        return [Segment(end - share, end, c) for share, end, c in parts if share > 0]

    def answer(self, node: int) -> str:
        return self.names[self.tree.prediction[node]]

    def certainty(self, node: int) -> str:
        share = self.tree.value[node, 0].max()
        return ">99%" if 0.995 <= share < 1 - 1e-12 else f"{share:.0%}"

    def leaf_colours(self, node: int) -> dict[str, Any]:
        colour = self.colours[self.groups[self.tree.prediction[node]]]
        border = GREY if colour == PALE else colour
        return {
            "fill": tint(colour, 0.16),
            "border": border,
            "edge": tint(border, 0.45),
        }


class NumberLook:
    """Bars that show a node's range on one scale, and leaves shaded by their value."""

    def __init__(self, tree: Tree, drawn: np.ndarray) -> None:
        self.tree = tree
        self.low = (tree.prediction - tree.target_std)[drawn].min()
        self.high = (tree.prediction + tree.target_std)[drawn].max()
        extra = np.log10(max(abs(self.high) / (self.high - self.low or np.inf), 1))
        ends = [format_number(end, 3 + int(extra)) for end in (self.low, self.high)]
        text = f"prediction ± one standard deviation, on a scale of {' to '.join(ends)}"
        self.key = [Entry("swatch", text, tint(BLUE, 0.6))]

    def bar(self, node: int) -> list[Segment]:
        value, spread = self.tree.prediction[node], self.tree.target_std[node]
        middle = np.clip(self._place(value), 0.025, 0.975)
        around = self._place(value - spread), self._place(value + spread)
        return [
            Segment(0, 1, "#D5DAE0"),
            Segment(*around, tint(BLUE, 0.6)),
            Segment(middle - 0.025, middle + 0.025, "#003A5C"),
        ]

    def answer(self, node: int) -> str:
        return format_target(self.tree.prediction[node], self.tree.target_std[0])

    def certainty(self, node: int) -> str:
        return f"± {format_number(self.tree.target_std[node], 2)}"

    def leaf_colours(self, node: int) -> dict[str, Any]:
        height = self._place(self.tree.prediction[node])
        fill = tint(BLUE, 0.02 + 0.36 * height)
        return {"fill": fill, "border": BLUE, "edge": tint(BLUE, 0.2 + 0.5 * height)}

    def _place(self, value: float) -> float:
        span = self.high - self.low
        return (value - self.low) / span if span else 0.5


def split_card(tree: Tree, node: int, look: ClassLook | NumberLook) -> Card:
    """Describe a node by the question that it asks."""
    rows = format_rows(tree.n_node_samples[node])
    pchance = format_pchance(tree.log_pchance[node])
    title = wrap(format_name(tree.column(node).name), 18)
    return Card(title, f"pchance {pchance}\n{rows}", look.bar(node))


def leaf_card(tree: Tree, node: int, look: ClassLook | NumberLook) -> Card:
    """Describe a node by its answer."""
    details = f"{look.certainty(node)}\n{format_rows(tree.n_node_samples[node])}"
    title = wrap(look.answer(node), 18)
    return Card(title, details, look.bar(node), **look.leaf_colours(node))


def with_branch(card: Card, tree: Tree, node: int) -> Card:
    """Add the branch. Missing cells are named only if the split learned from some."""
    condition = branch(tree, node)
    test = condition.describe_known("", _MAX_CATEGORIES)
    label = wrap(_SIGNS.get(test[:2], test[:2]) + test[2:], 28, max_lines=6)
    learned = condition.missing and tree.saw_missing[tree.parent[node]]
    if learned and not condition.only_missing:
        label += "\n(or missing)"
    return replace(card, label=label, takes_missing=condition.missing)


def with_line(card: Card, line: str) -> Card:
    """Add a line to the details."""
    return replace(card, details=f"{card.details}\n{line}")


def greyed(card: Card) -> Card:
    """Take the colour out of a node that pruning removed."""
    from matplotlib.colors import to_hex

    bar = [part._replace(colour=tint(to_hex(part.colour), 0.35)) for part in card.bar]
    return replace(card, bar=bar, fill=MIST, border=GREY, edge=PALE, pruned=True)
