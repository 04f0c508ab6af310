"""Draw a tree's cards. Lengths are points at natural size, and y runs downwards."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import pyplot as plt
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyBboxPatch, Patch, PathPatch, Rectangle
from matplotlib.path import Path
from matplotlib.text import Text
from scipy import ndimage

from skdtx._base.palette import GREY, INK, MIST, PALE, SOFT_INK
from skdtx._data.warnings import warn
from skdtx._target.looks import Card, Curve, Entry
from skdtx._tree.tree import Tree
from skdtx.plotting._axes import literal

_SMALLEST = 8.5
_TITLE = {"fontsize": 10.5, "fontweight": "bold"}
_DETAILS = {"fontsize": _SMALLEST}
_LABEL = {"fontsize": 9.5}
_KEY = {"fontsize": 9}

_PAD, _BAR, _MARGIN = 6.5, 6.0, 10.0
_PANEL = np.array([76.0, 44.0])  # of a curve; one size, so that curves compare
_AIR, _GAPS = 240.0, (10.0, 40.0)  # a small tree can afford wider gaps between nodes
_MIN_WIDTH, _MIN_PICTURE = 56.0, 320.0
_MAX_AREA = 4000.0  # square inches: 160 MB of pixels at 100 dpi
_STEM = 9.0  # of edge between a label and its card
_RING = 3.2
_SYMBOL, _KEY_GAP, _KEY_ROW = 14.0, 16.0, 16.0
_SLACK = 1.04  # hinting makes text a little wider at some resolutions
_KEY_SLACK = 1.06  # and the key's long lines have no padding to take that up


class _Zoom(Artist):
    """Keep text and lines in proportion to the axes, however those are resized."""

    zorder = -np.inf  # so that it acts before anything is drawn

    def __init__(self) -> None:
        super().__init__()
        self.sizes: list[tuple[Callable[[float], None], float]] = []
        self.set_in_layout(False)

    def draw(self, renderer: Any) -> None:
        ax: Any = self.axes
        scale = ax.bbox.width / abs(ax.viewLim.width) / ax.figure.dpi * 72
        for resize, natural in self.sizes:
            resize(natural * scale)


class _FixedZoom(_Zoom):
    """Centre the tree at the scale that gives a font size, if the axes have room."""

    def __init__(self, size: np.ndarray, fontsize: float) -> None:
        super().__init__()
        self.size, self.fontsize = size, fontsize

    def draw(self, renderer: Any) -> None:
        ax: Any = self.axes
        room = np.array(ax.bbox.size) / ax.figure.dpi * 72
        scale = self.fontsize / _SMALLEST
        needed = self.size * scale + 2  # for the outermost lines
        if (shrink := (room / needed).min()) < 1:
            width, height = needed / 72
            warn(
                f"At fontsize={self.fontsize}, the tree needs axes of {width:.1f} by "
                f"{height:.1f} inches, so it was drawn smaller. Give it more room, or "
                "lower max_depth."
            )
            scale *= shrink
        low, high = (self.size - room / scale) / 2, (self.size + room / scale) / 2
        ax.set(xlim=(low[0], high[0]), ylim=(high[1], low[1]))
        super().draw(renderer)


class _Pen:
    """Adds artists that scale together."""

    def __init__(self, ax: Axes, zoom: _Zoom) -> None:
        self.ax, self.zoom = ax, zoom
        ax.add_artist(self.zoom)

    def write(self, x: float, y: float, words: str, **style: Any) -> Text:
        style = {"ha": "center", "va": "top", "color": INK, **style, **literal(words)}
        text = self.ax.text(x, y, words, in_layout=False, clip_on=True, **style)
        self.zoom.sizes.append((text.set_fontsize, style["fontsize"]))
        return text

    def add(self, patch: Patch) -> Patch:
        self.ax.add_artist(patch)
        patch.set_in_layout(False)
        self.zoom.sizes.append((patch.set_linewidth, patch.get_linewidth()))
        return patch

    def box(self, x: float, y: float, size: Any, radius: float, **style: Any) -> Patch:
        """Add a rounded box, given the middle of its top."""
        shape = f"round,pad=0,rounding_size={radius}"
        width, height = size
        corner = x - width / 2, y
        return self.add(FancyBboxPatch(corner, width, height, shape, **style))

    def ring(self, x: float, y: float, colour: Any = INK) -> Patch:
        circle = Circle((x, y), _RING, fc="white", ec=colour, lw=1.3, zorder=2.8)
        return self.add(circle)


class _Plan:
    """The size and place of every card, label and entry of the key."""

    def __init__(self, tree: Tree, cards: list[Card], key: list[Entry]) -> None:
        self.tree, self.cards = tree, cards
        self.titles = _measure([card.title for card in cards], _TITLE)
        self.labels = _measure([card.label for card in cards], _LABEL)
        details = _measure([card.details for card in cards], _DETAILS)
        figures = np.array([_PANEL if card.curves else (0, _BAR) for card in cards])
        parts = np.array([self.titles, details, figures])
        inside = parts[..., 0].max(axis=0) + 2 * _PAD
        heights = parts[..., 1].sum(axis=0) + 2 * _PAD + 6
        self.boxes = np.column_stack([np.maximum(inside, _MIN_WIDTH), heights])
        widths = np.maximum(self.boxes[:, 0], self.labels[:, 0] + _PAD)
        x = _spread(tree, widths, np.clip(_AIR / tree.n_leaves, *_GAPS))
        self._stack(x)
        tree_width = (x + widths / 2).max()
        self._flow(key, max(tree_width, _MIN_PICTURE))
        self.x = x + (self.width - tree_width) / 2

    def _stack(self, x: np.ndarray) -> None:
        """Give each depth three bands: where edges bend, for labels, and for cards."""
        tree = self.tree
        reach, labels, boxes = (
            ndimage.maximum(sizes, tree.depth, np.arange(tree.max_depth + 1))
            for sizes in (abs(x - x[tree.parent]), self.labels[:, 1], self.boxes[:, 1])
        )
        bends, labels = np.clip(0.14 * reach, 24, 60), 1.06 * labels + _STEM + 4
        bends[0] = labels[0] = 0
        bottoms = np.cumsum(bends + labels + boxes)
        self.y = (bottoms - boxes)[tree.depth]
        self.bend_stop = self.y - labels[tree.depth]
        self.bend_start = self.bend_stop - bends[tree.depth]
        self.height = bottoms[-1] + _KEY_ROW / 2

    def _flow(self, key: list[Entry], room: float) -> None:
        """Set the key in centred rows. An entry with no symbol has a row to itself."""
        widths = _measure([entry.text for entry in key], _KEY)[:, 0] * _KEY_SLACK
        widths += [_KEY_GAP + _SYMBOL * bool(entry.symbol) for entry in key]
        self.width = max(room, widths.max(initial=0))
        rows: list[list[int]] = [[]]
        for i, entry in enumerate(key):
            if rows[-1] and (not entry.symbol or widths[[*rows[-1], i]].sum() > room):
                rows.append([])
            rows[-1].append(i)
        self.entries = []
        for row in rows:
            x = (self.width - widths[row].sum() + _KEY_GAP) / 2
            self.height += _KEY_ROW
            for i in row:
                self.entries.append((x, self.height, key[i]))
                x += widths[i]
        self.height += _KEY_ROW / 4


def draw_tree(
    tree: Tree, cards: list[Card], key: list[Entry], ax: Any, fontsize: float | None
) -> tuple[Axes, list[Patch], list[Patch], list[Text]]:
    """Draw a tree; return the axes, and its boxes, edges and edges' labels.

    With no axes, a figure is made to fit.
    """
    plan = _Plan(tree, cards, key)
    pen, nodes = _prepare(ax, plan, fontsize), range(tree.node_count)
    ax = pen.ax
    # The inks are dark, so the ground is white under any style.
    pen.add(Rectangle((0, 0), 1, 1, transform=ax.transAxes, fc="white", lw=0, zorder=0))
    for entry in plan.entries:
        _draw_entry(pen, *entry)
    return (
        ax,
        [_draw_card(pen, plan, node) for node in nodes],
        [_draw_edge(pen, plan, node) for node in nodes[1:]],
        [_draw_label(pen, plan, node) for node in nodes[1:]],
    )


def _prepare(ax: Any, plan: _Plan, fontsize: float | None) -> _Pen:
    """Return a pen on blank axes, whose coordinates are those of the plan."""
    size = np.array([plan.width, plan.height])
    if ax is None:
        inches = (size * (fontsize or _SMALLEST) / _SMALLEST + 2 * _MARGIN) / 72
        inches *= min(1, np.sqrt(_MAX_AREA / inches.prod()))
        ax = plt.figure(figsize=tuple(inches), layout="constrained").add_subplot()
    ax.set_xlim(-_MARGIN, plan.width + _MARGIN)
    ax.set_ylim(plan.height + _MARGIN, -_MARGIN)
    ax.set_axis_off()
    if fontsize is not None:
        ax.set_aspect("auto")  # the zoom gives both directions one scale
        return _Pen(ax, _FixedZoom(size, fontsize))
    ax.set_aspect("equal", adjustable="box")
    return _Pen(ax, _Zoom())


def _measure(texts: list[str], style: dict[str, Any]) -> np.ndarray:
    """Return the width and height of each text."""
    figure = Figure(figsize=(0.1, 0.1), dpi=720)
    boxes = [
        figure.text(0, 0, text, **style, **literal(text)).get_window_extent()
        for text in texts
    ]
    return np.reshape([box.size for box in boxes], (-1, 2)) * (_SLACK / 10)


def _draw_card(pen: _Pen, plan: _Plan, node: int) -> Patch:
    card, x, y, size = plan.cards[node], plan.x[node], plan.y[node], plan.boxes[node]
    look = {"fc": card.fill, "ec": card.border, "ls": "--" if card.pruned else "-"}
    if card.continues:  # the top of a pile
        pen.box(x, y + 4, size, 5, lw=0.9, zorder=1.9, **look)
    box = pen.box(x, y, size, 5, lw=0.9 if card.pruned else 1.1, zorder=2, **look)
    ink = SOFT_INK if card.pruned else INK
    title = {**_TITLE, "fontweight": "normal"} if card.pruned else _TITLE
    pen.write(x, y + _PAD + 0.5, card.title, color=ink, **title)
    below_title = y + _PAD + plan.titles[node, 1] + 3
    pen.write(x, below_title, card.details, color=ink, **_DETAILS)
    length, top = size[0] - 2 * _PAD, y + size[1] - _PAD - _BAR
    for start, stop, colour in card.bar:
        corner = x + (start - 0.5) * length, top
        style = {"fc": colour, "lw": 0, "zorder": 2.5}
        pen.add(Rectangle(corner, (stop - start) * length, _BAR, **style))
    if card.curves:
        _draw_curves(pen, x, y + size[1] - _PAD, card.curves)
    if card.ring:
        pen.ring(x, y, card.border if card.pruned else INK)
    return box


def _draw_curves(pen: _Pen, x: float, y: float, curves: tuple[Curve, ...]) -> None:
    """Draw a panel, given the middle of its foot, with a rule at half its height."""
    origin, size = np.array([x - _PANEL[0] / 2, y]), _PANEL * [1, -1]
    frame: dict[str, Any] = {"fc": "white", "ec": PALE, "lw": 0.6, "zorder": 2.4}
    for foot in y, y + size[1] / 2:
        pen.add(Rectangle((origin[0], foot), size[0], size[1] / 2, **frame))
    for points, colour in curves:
        style = {"ec": colour, "lw": 1.2, "joinstyle": "round", "zorder": 2.5}
        path = Path(origin + points * size)
        pen.add(PathPatch(path, fill=False, snap=False, **style))


def _draw_edge(pen: _Pen, plan: _Plan, node: int) -> Patch:
    """Draw a line whose width grows with the share of the weight that follows it."""
    parent, weight = plan.tree.parent[node], plan.tree.weighted_n_node_samples
    width = 1.2 + 8 * np.sqrt(weight[node] / weight[0])
    x, start, stop = plan.x[node], plan.bend_start[node], plan.bend_stop[node]
    origin = plan.x[parent] + np.sign(x - plan.x[parent]) * width / 2
    middle = (start + stop) / 2
    points = [
        *((origin, plan.y[parent] + plan.boxes[parent, 1]), (origin, start)),
        *((origin, middle), (x, middle), (x, stop), (x, plan.y[node])),
    ]
    path = Path(points, [Path.MOVETO, Path.LINETO, *[Path.CURVE4] * 3, Path.LINETO])
    colour = plan.cards[node].edge
    return pen.add(PathPatch(path, fill=False, ec=colour, lw=width, zorder=1))


def _draw_label(pen: _Pen, plan: _Plan, node: int) -> Text:
    card, x, y = plan.cards[node], plan.x[node], plan.y[node] - _STEM
    ink = SOFT_INK if card.pruned else INK
    ground = {"boxstyle": "round,pad=0.2", "fc": "white", "lw": 0}
    return pen.write(x, y, card.label, va="bottom", color=ink, bbox=ground, **_LABEL)


def _draw_entry(pen: _Pen, x: float, y: float, entry: Entry) -> None:
    if entry.symbol == "ring":
        pen.ring(x + 5, y - 3.2)
    elif entry.symbol == "swatch":
        pen.box(x + 5, y - 8.2, (10, 10), 2, fc=entry.colour, lw=0)
    elif entry.symbol == "dashes":
        pen.box(x + 5, y - 8.2, (10, 10), 2, fc=MIST, ec=GREY, lw=0.9, ls="--")
    x += _SYMBOL * bool(entry.symbol)
    pen.write(x, y, entry.text, ha="left", va="baseline", color=SOFT_INK, **_KEY)


def _spread(tree: Tree, widths: np.ndarray, gap: float) -> np.ndarray:
    """Return the centre of each node, the leftmost edge being 0.

    Two subtrees are pushed together until their outlines are ``gap`` apart at some
    depth, so a shallow branch can sit above a deep neighbour. A parent is midway.
    """
    offset = np.zeros(tree.node_count)  # from the parent
    # A subtree's left and right edge at each depth, measured from its root.
    outlines: dict[int, np.ndarray] = {}
    for node in reversed(range(tree.node_count)):
        outline = np.array([[-0.5, 0.5]]) * widths[node]
        if not tree.is_leaf[node]:
            children = [node + 1, tree.children_right[node]]
            left, right = (outlines.pop(child) for child in children)
            shared = min(len(left), len(right))
            half = ((left[:shared, 1] - right[:shared, 0]).max() + gap) / 2
            offset[children] = -half, half
            left, right = left - half, right + half
            both = np.column_stack([left[:shared, 0], right[:shared, 1]])
            outline = np.vstack([outline, both, left[shared:], right[shared:]])
        outlines[node] = outline
    for node in range(1, tree.node_count):
        offset[node] += offset[tree.parent[node]]
    return offset - outlines[0].min()
