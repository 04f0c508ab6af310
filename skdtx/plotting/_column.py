"""One column on an axis, in the user's own units, and the target along it."""

from typing import Any

import numpy as np
import pandas as pd

from skdtx._base.palette import BLUE, ORANGE, pool_classes
from skdtx._base.words import format_name, format_value, shorten
from skdtx._data.column import Column
from skdtx._data.sample import Sample
from skdtx.plotting._axes import label, name_ticks, slanted, whole_ticks

_MICROSECONDS = {"days": 86_400e6, "hours": 3_600e6, "minutes": 60e6, "seconds": 1e6}
_MAX_POINTS = 5000


class ColumnScale:
    """Places the values of a column, and labels the axis that they lie on."""

    def __init__(self, column: Column, values: np.ndarray) -> None:
        self.column, self.values = column, values
        reach = np.abs(values).max() / 3
        self.unit = next((u for u, n in _MICROSECONDS.items() if n <= reach), "seconds")

    def place(self, encoded: np.ndarray) -> np.ndarray:
        """Return the positions of encoded values."""
        from matplotlib.dates import date2num

        if self.column.kind == "date":
            return date2num(np.datetime64(0, "us")) + encoded / _MICROSECONDS["days"]
        if self.column.kind == "duration":
            return encoded / _MICROSECONDS[self.unit]
        return encoded

    def bin_edges(self, n_bins: int) -> np.ndarray:
        """Return encoded edges; between whole numbers, if the values are whole."""
        low, high = self.values.min(), self.values.max()
        if self.column.kind in ("date", "duration") or not self._whole():
            return np.linspace(low, high, n_bins + 1)
        step = np.ceil((high - low + 1) / n_bins)
        return low - 0.5 + step * np.arange(np.ceil((high - low + 1) / step) + 1)

    def dress(self, ax: Any) -> None:
        """Give the axis its ticks and its name."""
        from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

        column, name = self.column, format_name(self.column.name)
        if column.kind == "date":
            zone = pd.Timestamp(0, tz=column.time_zone or "UTC").tz
            locator = AutoDateLocator(zone, minticks=3, maxticks=8)
            ax.xaxis.set_major_locator(locator)
            ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, zone))
        elif column.kind == "duration":
            name = f"{shorten(name, 30)} ({self.unit})"
        elif column.kind == "ordinal":
            levels = [shorten(format_value(level), 22) for level in column.levels]
            name_ticks(ax.xaxis, levels, most=20, **slanted(levels, 70))
        elif self._whole():
            whole_ticks(ax.xaxis)
        label(ax.xaxis, name)

    def _whole(self) -> bool:
        exact = np.abs(self.values).max() < 2**52  # or halves would round away
        return bool(exact and (self.values == np.rint(self.values)).all())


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
