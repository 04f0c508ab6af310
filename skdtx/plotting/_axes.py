"""What the charts share: their axes, their look, their keys, and users' words."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from skdtx._base.palette import GREY, INK, PALE, PALETTE
from skdtx._base.words import format_name, shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DASHES = (), (5, 1.2), (1.5, 1), (5, 1, 1, 1), (9, 2), (5, 1, 1, 1, 1, 1)
MAX_CURVES = len(_DASHES)  # the palette goes on to yellow, too pale for a line
_KEY: dict[str, Any] = {
    "loc": "lower left",
    "bbox_to_anchor": (0, 1),
    "frameon": False,
    "fontsize": "small",
    "borderaxespad": 0.2,
    "columnspacing": 1.4,
    "handletextpad": 0.5,
}


def panels(
    ax: Any, count: int, size: tuple[float, float], n_columns: int = 1, **grid: Any
) -> list["Axes"]:
    """Return styled axes: in a new figure, in place of one axes, or those given."""
    from matplotlib import pyplot as plt

    if ax is None:
        ax = plt.figure(figsize=size, layout="constrained").add_subplot()
    axes = list(np.ravel(ax))
    if len(axes) == 1 and count > 1 and axes[0].get_subplotspec() is not None:
        whole, figure = axes[0], axes[0].figure
        shape = -(-count // n_columns), n_columns
        cells = whole.get_subplotspec().subgridspec(*shape, **grid)
        axes = [figure.add_subplot(cells[i]) for i in range(count)]
        whole.set_axis_off()
    if len(axes) != count:
        raise ValueError(
            f"This plot has {count} panel(s), so ax must be one subplot or that many "
            f"axes; got {len(axes)}."
        )
    for one in axes:
        one.spines[["top", "right"]].set_visible(False)
        one.spines[["left", "bottom"]].set_color(GREY)
        one.tick_params(which="both", color=GREY, labelsize="small")
        one.grid(axis="y", color=PALE)
        one.set_axisbelow(True)
    return axes


def share_x(upper: "Axes", lower: "Axes") -> None:
    """Give two panels one horizontal axis, labelled under the lower."""
    if not lower.get_shared_x_axes().joined(lower, upper):
        lower.sharex(upper)
    upper.tick_params(labelbottom=False)
    upper.figure.align_ylabels([upper, lower])


def label(axis: Any, text: str) -> None:
    """Name an axis."""
    text = shorten(text, 40)
    axis.set_label_text(text, **literal(text))


def name_ticks(axis: Any, names: Sequence[str], most: int = 25, **style: Any) -> None:
    """Write names at 0, 1, 2 and so on; of more than ``most``, evenly spaced ones."""
    step = -(-len(names) // most)
    shown = [shorten(name, 32) for name in names[::step]]
    axis.set_ticks(range(0, len(names), step), shown, **literal(*shown), **style)


def slanted(names: Sequence[str], room: int) -> dict[str, Any]:
    """Return the style for tick labels that must share a row of ``room`` letters."""
    if len(names) * (max(map(len, names)) + 1) <= room:
        return {}
    return {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}


def whole_ticks(axis: Any) -> None:
    """Put ticks at whole numbers only."""
    from matplotlib.ticker import MaxNLocator

    locator = MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
    axis.set_major_locator(locator)


def mark(ax: "Axes", place: float, name: str) -> Any:
    """Draw a vertical line at a chosen value, which shows on any ground."""
    return ax.axvline(place, color=INK, gapcolor="white", ls="--", lw=1, label=name)


def key(ax: "Axes", handles: Sequence[Any] | None = None) -> None:
    """Put a legend above the axes, where it hides nothing. By default, of its lines."""
    from matplotlib.transforms import ScaledTranslation

    if handles is None:
        unnamed = "_child", "_nolegend_"
        handles = [h for h in ax.lines if not str(h.get_label()).startswith(unnamed)]
    names = [shorten(handle.get_label(), 60) for handle in handles]
    for n_columns in range(len(names), 0, -1):
        # The names are set afterwards, as one with a leading _ would be dropped.
        legend = ax.legend(handles, [""] * len(names), ncols=n_columns, **_KEY)
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set(text=name, **literal(name))
        if (box := legend.get_window_extent()).width <= ax.bbox.width:
            break
    # A title makes way for inset axes, though not for a legend.
    frame: Any = ax.transAxes
    inches = ax.figure.dpi_scale_trans + ScaledTranslation(0, 1, frame)
    spacer = 0, 0, 0.01, box.height / ax.figure.dpi + 0.05
    ax.inset_axes(spacer, transform=inches).set_axis_off()


def curves(
    ax: "Axes", x: np.ndarray, means: Mapping[str, Any], stds: Mapping[str, Any]
) -> list[Any]:
    """Draw named curves, each unlike those already there in both colour and dashes."""
    lines = []
    taken = sum(str(line.get_color()) in PALETTE for line in ax.lines)
    for k, (name, values) in enumerate(means.items(), taken):
        y, colour = np.asarray(values, dtype=float), PALETTE[k % MAX_CURVES]
        style: Any = {"dashes": _DASHES[k % MAX_CURVES], "label": format_name(name)}
        marker = "o" if len(y) <= 25 else ""
        lines += ax.plot(x[: len(y)], y, color=colour, marker=marker, ms=4, **style)
        if name in stds:
            floor = 0 if np.nanmin(y) >= 0 else -np.inf  # as for most errors
            band = np.maximum(y - stds[name], floor), y + stds[name]
            ax.fill_between(x[: len(y)], *band, color=colour, alpha=0.15, lw=0)
    return lines


def literal(*texts: str) -> dict[str, Any]:
    """Return the text properties under which these strings are drawn as written.

    Nothing is read as mathematics or TeX, and letters that the current font lacks are
    taken from an installed font that has them.
    """
    from matplotlib import rcParams

    families = rcParams["font.family"]
    letters = frozenset(c for text in texts for c in text if not c.isascii())
    spare = _families_with(letters) if letters else ()
    return {"parse_math": False, "usetex": False, "fontfamily": [*families, *spare]}


@lru_cache(maxsize=256)
def _families_with(letters: frozenset[str]) -> tuple[str, ...]:
    from matplotlib import font_manager

    fonts = [f for f in font_manager.fontManager.ttflist if "Last Resort" not in f.name]
    fonts.sort(key=lambda f: (f.name != "DejaVu Sans", "Sans" not in f.name, f.name))
    families = []
    for font in fonts:
        if letters and font.style == "normal" and font.weight in (400, "normal"):
            face = font_manager.get_font(font.fname)
            if found := {c for c in letters if face.get_char_index(ord(c))}:
                families.append(font.name)
                letters -= found
    return tuple(families)
