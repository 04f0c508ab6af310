"""How the picture of a tree shows each kind of answer. ``skdtx.plotting`` draws it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from skdtx._base.palette import (
    BLUE,
    EVENT_COLOUR,
    GREY,
    PALE,
    pool_classes,
    shades,
    tint,
)
from skdtx._base.words import format_name, format_number, format_share, shorten, wrap
from skdtx._target.base import is_shrunken, is_weighted
from skdtx._tree.decisions import DecidedTree
from skdtx._tree.tree import Tree

_MAX_OUTPUTS = 8
_TRACK, _MARK = "#D5DAE0", "#003A5C"


class Segment(NamedTuple):
    """A stretch of a node's bar, which runs from 0 to 1."""

    start: float
    stop: float
    colour: Any


class Curve(NamedTuple):
    """A line in a node's panel, which runs from 0 to 1 each way."""

    points: np.ndarray
    colour: Any


class Entry(NamedTuple):
    """An item of the key under the tree."""

    symbol: Literal["swatch", "dashes", "ring", None]
    text: str
    colour: Any = None


@dataclass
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


class Look(ABC):
    """How the nodes of a tree show its answers."""

    key: list[Entry]
    shades: np.ndarray  # of each node, from 0 to 1
    colour, shown_by = BLUE, "Bars and colours"

    @abstractmethod
    def answer(self, node: int) -> str:
        """Return a node's prediction."""

    def title(self, node: int) -> str:
        """Return it as the title of a leaf."""
        return wrap(self.answer(node), 18)

    @abstractmethod
    def at_leaf(self, node: int) -> list[str]:
        """Return the lines under that."""

    def at_split(self, node: int) -> list[str]:
        return []

    def bar(self, node: int) -> list[Segment]:
        return []

    def curves(self, node: int) -> tuple[Curve, ...]:
        return ()

    def leaf_colours(self, node: int) -> dict[str, Any]:
        """Return the colours among the fields of a leaf's card."""
        colour, shade = self.colour, self.shades[node]
        fill, edge = tint(colour, 0.02 + 0.42 * shade), tint(colour, 0.2 + 0.5 * shade)
        return {"fill": fill, "border": colour, "edge": edge}


class ClassLook(Look):
    """Bars of class shares, and leaves in the colour of their class."""

    def __init__(self, tree: Tree, names: list[str]) -> None:
        self.tree, self.names = tree, names
        self.weighted = " weighted" * is_weighted(tree)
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

    def at_leaf(self, node: int) -> list[str]:
        probability = _percent(self.tree.value[node, 0, self.tree.prediction[node]])
        probability += self.weighted
        if not is_shrunken(self.tree):
            return [probability]
        observed = self.tree.observed_value[node, 0, self.tree.prediction[node]]
        return [f"probability {probability}", f"observed {_percent(observed)}"]

    def leaf_colours(self, node: int) -> dict[str, Any]:
        colour = self.colours[self.groups[self.tree.prediction[node]]]
        border = GREY if colour == PALE else colour
        fill, edge = tint(colour, 0.16), tint(border, 0.45)
        return {"fill": fill, "border": border, "edge": edge}


class RateLook(Look):
    """Bars of one class's probability, and leaves that are darker the higher it is."""

    colour = EVENT_COLOUR

    def __init__(
        self, tree: Tree, event: int, names: list[str], drawn: np.ndarray
    ) -> None:
        self.names, name = names, names[event]
        self.tree, self.event, self.rates = tree, event, tree.value[:, 0, event]
        self.shades = shades(self.rates, drawn)
        self.high = self.rates[drawn].max() or 1.0
        self.subject = f"{'weighted ' * is_weighted(tree)}P({shorten(name, 24)})"
        text = f"{self.subject}, on a scale of 0% to {format_share(self.high)}"
        self.key = [Entry("swatch", text, EVENT_COLOUR)]

    def bar(self, node: int) -> list[Segment]:
        stop = self.rates[node] / self.high
        return [Segment(0, 1, _TRACK), Segment(0, stop, EVENT_COLOUR)]

    def answer(self, node: int) -> str:
        return format_share(self.rates[node])

    def at_leaf(self, node: int) -> list[str]:
        decided = isinstance(self.tree, DecidedTree) and self.tree.rule is not None
        decision = f"predicts {shorten(self.names[self.tree.prediction[node]], 24)}"
        return [self.subject, *self._observed(node), *[decision] * decided]

    def at_split(self, node: int) -> list[str]:
        return [f"{self.subject} = {self.answer(node)}", *self._observed(node)]

    def _observed(self, node: int) -> list[str]:
        rate = format_share(self.tree.observed_value[node, 0, self.event])
        return [f"observed {rate}"] * is_shrunken(self.tree)


class NumberLook(Look):
    """Bars that show a node's spread on one scale, and leaves shaded by their value.

    The scale runs from the least prediction to the greatest. A tree does not know its
    target's range, and any wider scale might leave it: counts would go below zero.
    """

    def __init__(self, answers: Any, drawn: np.ndarray) -> None:
        self.tree = tree = answers.tree
        self.in_words, self.shades = answers.in_words, shades(tree.prediction, drawn)
        low, high = tree.prediction[drawn].min(), tree.prediction[drawn].max()
        self.span = high - low
        ends = " to ".join(map(self.in_words, (low, high)))
        text = f"prediction ± one standard deviation (sd), on a scale of {ends}"
        self.key = [Entry("swatch", text, tint(BLUE, 0.6))] if self.span else []

    def bar(self, node: int) -> list[Segment]:
        if not self.span:
            return []
        place, reach = self.shades[node], self.tree.target_std[node] / self.span
        spread = Segment(max(place - reach, 0), min(place + reach, 1), tint(BLUE, 0.6))
        return [Segment(0, 1, _TRACK), spread, _mark(place)]

    def answer(self, node: int) -> str:
        return self.in_words(self.tree.prediction[node])

    def at_leaf(self, node: int) -> list[str]:
        tree = self.tree
        observed = self.in_words(tree.observed_value[node, 0, 0])
        spread = f"sd {format_number(tree.target_std[node], 2)}"
        return [f"observed {observed}", spread] if is_shrunken(tree) else [spread]


class OutcomeLook(Look):
    """What an outcome says of each node, and its curve over that of the root.

    With no curve, a bar marks the prediction, from the least to the greatest.
    """

    shown_by = "Colours"

    def __init__(self, estimates: Any, drawn: np.ndarray) -> None:
        tree = estimates.tree
        self.estimates, self.shades = estimates, shades(tree.prediction, drawn)
        nodes = np.flatnonzero(drawn).tolist()
        self.lines = {node: estimates.curve(node) for node in nodes}
        points = np.vstack(list(self.lines.values()))
        if not len(points):
            text = f"prediction, on a scale of {_range(tree.prediction[drawn])}"
            self.key = [Entry("swatch", text, _MARK)]
            return
        points = np.vstack([points, [points[0, 0], 0]])  # so that the height shows zero
        self.low, self.span = points.min(axis=0), np.ptp(points, axis=0)
        name, (across, up) = estimates.outcome.curve_label, map(_range, points.T)
        self.key = [
            Entry("swatch", f"{format_name(name)} ({up}) over {across}", BLUE),
            Entry("swatch", "all rows", GREY),
        ]

    def curves(self, node: int) -> tuple[Curve, ...]:
        lines = {0: GREY, node: BLUE} if len(self.lines[node]) else {}
        span = np.where(self.span, self.span, 1) if lines else 1
        return tuple(Curve((self.lines[i] - self.low) / span, lines[i]) for i in lines)

    def bar(self, node: int) -> list[Segment]:
        if len(self.lines[node]):
            return []
        return [Segment(0, 1, _TRACK), _mark(self.shades[node])]

    def answer(self, node: int) -> str:
        return "".join(self.estimates.phrases(node)[:1])

    def at_leaf(self, node: int) -> list[str]:
        return [wrap(phrase, 32) for phrase in self.estimates.phrases(node)[1:]]

    def at_split(self, node: int) -> list[str]:
        return [wrap(self.answer(node), 18)]


class OutputsLook(Look):
    """A line in each leaf for each of several outputs. No one colour stands for all."""

    shown_by = "Leaves"

    def __init__(self, answers: Any) -> None:
        self.answers, self.n_hidden = answers, len(answers.each[_MAX_OUTPUTS:])
        self.shades = np.full(answers.tree.node_count, 0.2)
        self.key = [Entry(None, "y0 is the first column of y, and y1 the second.")]

    def answer(self, node: int) -> str:
        phrases = self.answers.phrases(node)[:_MAX_OUTPUTS]
        return "\n".join(wrap(phrase, 24) for phrase in phrases)

    def title(self, node: int) -> str:
        return self.answer(node)

    def at_leaf(self, node: int) -> list[str]:
        return [f"and {self.n_hidden:,} more"] if self.n_hidden else []


def _mark(place: float) -> Segment:
    middle = np.clip(place, 0.025, 0.975)
    return Segment(middle - 0.025, middle + 0.025, _MARK)


def _range(numbers: np.ndarray) -> str:
    return f"{format_number(numbers.min())} to {format_number(numbers.max())}"


def _percent(share: float) -> str:
    return ">99%" if 0.995 <= share < 1 - 1e-12 else f"{share:.0%}"
