"""The target along one column: a histogram by class, or points and their means."""

from typing import Any

import numpy as np

from skdtx._base.palette import BLUE, ORANGE, pool_classes
from skdtx._base.words import format_name, shorten
from skdtx._data.sample import Sample
from skdtx.plotting._axes import whole_ticks
from skdtx.plotting._scale import ColumnScale

_MAX_POINTS = 5000


def plot_classes(ax: Any, scale: ColumnScale, sample: Sample, n_bins: int) -> list[Any]:
    """Stack a histogram for each class, and return the legend's handles."""
    labels = [format_name(one) for one in np.asarray(sample.classes)]
    weights = np.bincount(sample.y, sample.weight, len(labels))
    groups, names, colours = pool_classes(weights, labels)
    edges, handles = scale.bin_edges(n_bins), []
    places, floor = scale.place(edges), np.zeros(len(edges) - 1)
    for group, (name, colour) in enumerate(zip(names, colours, strict=True)):
        weight = sample.weight * (groups[sample.y] == group)
        heights = np.histogram(scale.values, edges, weights=weight)[0]
        bars = ax.bar(
            places[:-1], heights, np.diff(places), floor, align="edge", color=colour
        )
        for bar in bars:
            bar.set(edgecolor="white", linewidth=0.5)
        bars.set_label(shorten(name, 30))
        handles.append(bars)
        floor = floor + heights
    ax.set_ylim(0, 1.05 * floor.max())
    if (floor == np.rint(floor)).all():
        whole_ticks(ax.yaxis)
    return handles


def plot_numbers(
    ax: Any, scale: ColumnScale, sample: Sample, chosen: np.ndarray
) -> list[Any]:
    """Draw the rows and the mean between cuts, and return the legend's handles."""
    x, n_rows = scale.values, len(scale.values)
    shown = np.random.default_rng(0).permutation(n_rows)[:_MAX_POINTS]
    name = "rows" if len(shown) == n_rows else f"{len(shown):,} of {n_rows:,} rows"
    style = {"ms": 3.5, "mew": 0, "alpha": 0.35, "color": BLUE, "label": name}
    (points,) = ax.plot(scale.place(x[shown]), sample.y[shown], "o", **style)
    chosen = chosen[(chosen >= x.min()) & (chosen < x.max())]
    bins, edges = chosen.searchsorted(x), np.concatenate([[x.min()], chosen, [x.max()]])
    with np.errstate(invalid="ignore"):  # no row may lie between two given cuts
        sums = np.bincount(bins, sample.weight * sample.y)
        means = sums / np.bincount(bins, sample.weight)
    name = "weighted mean" if np.ptp(sample.weight) else "mean"
    style = {"color": ORANGE, "lw": 2.5, "zorder": 3, "label": name}
    return [points, ax.stairs(means, scale.place(edges), baseline=None, **style)]
