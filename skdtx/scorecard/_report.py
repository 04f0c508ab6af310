"""The figures by which a scorecard is validated, and how they are shown."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import auc, roc_curve
from sklearn.utils import Bunch

from skdtx._base.palette import BLUE, ORANGE
from skdtx._base.words import format_name
from skdtx._data.sample import Sample
from skdtx._target.bins import whole

N_BANDS = 10
_HEADLINES = {"auc": "AUC", "gini": "Gini", "ks": "KS", "psi": "PSI"}
_PSI_LIMITS = 0.1, 0.25  # the usual rule of thumb: stable below, shifted above
_MOST_COLUMNS_DRAWN = 15
_GREY = "#8a8f98"


class Report(Bunch):
    """How a scorecard does on some rows; see ``ScorecardClassifier.report``."""

    def __repr__(self) -> str:
        parts = (f"{t}\n{rows.to_string(index=False)}" for t, rows in self._tables())
        return "\n\n".join([self._headline(), *parts])

    def _repr_html_(self) -> str:
        parts = (
            f"<p><b>{title}</b></p>{rows.to_html(index=False, border=0)}"
            for title, rows in self._tables()
        )
        return f"<div><p><b>{self._headline()}</b></p>{''.join(parts)}</div>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))  # or IPython would print it as a dict

    def _headline(self) -> str:
        known = (key for key in _HEADLINES if not np.isnan(self[key]))
        return " | ".join(f"{_HEADLINES[key]} {self[key]:.3f}" for key in known)

    def _tables(self) -> list[tuple[str, pd.DataFrame]]:
        bands = self.bands.drop(columns=["lower", "upper"])
        return [("Score bands", _as_text(bands)), ("Columns", _as_text(self.columns))]

    def plot(self) -> Any:
        """Draw the report in a new figure, and return its axes.

        The panels show each band's event rate, the share of each class up to each band,
        each band's share of the rows, and each column's PSI. The first two need y.
        """
        from matplotlib import pyplot as plt
        from matplotlib.ticker import PercentFormatter

        panels = [self._plot_rates, self._plot_classes] * ("events" in self.bands)
        panels += [self._plot_shares, self._plot_columns]
        size = 10, 0.4 + 1.8 * len(panels)
        figure = plt.figure(figsize=size, layout="constrained")
        figure.suptitle(self._headline(), fontweight="bold")
        axes = figure.subplots(
            len(panels) // 2, 2, gridspec_kw={"hspace": 0.08}
        ).ravel()
        for panel, ax in zip(panels, axes, strict=True):
            panel(ax)
            ax.spines[["top", "right"]].set_visible(False)
            ax.tick_params(labelsize="small")
        for ax in axes[:-1]:
            ax.set_xticks(self.bands.index, self.bands["label"], rotation=35)
            plt.setp(ax.get_xticklabels(), ha="right", rotation_mode="anchor")
            ax.set_xlabel("points")
            ax.yaxis.set_major_formatter(PercentFormatter(1.0))
            ax.legend(frameon=False, fontsize="small")
        return axes

    def _plot_rates(self, ax: Any) -> None:
        bands = self.bands
        ax.bar(bands.index, bands["event_rate"], color=ORANGE, label="observed")
        ax.plot(bands["expected_rate"], "ko-", ms=4, lw=1, label="expected")
        ax.set_title(f"Rate of {format_name(self.event_class)}", parse_math=False)

    def _plot_classes(self, ax: Any) -> None:
        bands = self.bands
        ax.plot(bands["cum_events"], "o-", ms=4, color=ORANGE, label="events")
        ax.plot(bands["cum_non_events"], "s-", ms=4, color=BLUE, label="non-events")
        ax.set_title("Share of each class up to a band")

    def _plot_shares(self, ax: Any) -> None:
        bands = self.bands
        ax.bar(
            bands.index - 0.2, bands["fit_share"], 0.4, color=_GREY, label="training"
        )
        ax.bar(bands.index + 0.2, bands["share"], 0.4, color=BLUE, label="these rows")
        ax.margins(y=0.3)
        ax.set_title("Share of the rows")

    def _plot_columns(self, ax: Any) -> None:
        rows = self.columns.nlargest(_MOST_COLUMNS_DRAWN, "psi")[::-1]
        names = [format_name(name)[:32] for name in rows["feature"]]
        colours = np.where(rows["dropped"].isna(), BLUE, _GREY)
        ax.barh(range(len(rows)), rows["psi"], color=colours)
        ax.set_yticks(range(len(rows)), names, parse_math=False)
        for limit in _PSI_LIMITS:
            ax.axvline(limit, color=_GREY, ls="--", lw=1)
        ax.set_xlabel("PSI" + " (grey: dropped)" * (_GREY in colours))
        ax.set_title("The least stable columns")


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    def words(name: str, cell: Any) -> str:
        if pd.isna(cell):
            return ""
        if name.endswith(("rate", "share")) or name.startswith("cum_"):
            return f"{cell:.1%}"
        digits = 1 if name.endswith(("points", "count", "events")) else 3
        return f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell)

    return pd.DataFrame({n: [words(n, cell) for cell in table[n]] for n in table})


def score_bands(
    points: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return cuts near the deciles of some scores, and the share of each band.

    A cut is a whole number where that parts the scores no differently.
    """
    scores, positions = np.unique(points, return_inverse=True)
    below = np.bincount(positions, weight).cumsum() / weight.sum()
    places = np.unique(below.searchsorted(np.arange(1, N_BANDS) / N_BANDS - 1e-9))
    places = np.unique(places.clip(max=len(scores) - 2))[: len(scores) - 1]
    low, high = scores[places], scores[places + 1]
    edges = np.where(np.ceil(low) < high, np.ceil(low), (low + high) / 2)
    return edges, np.bincount(edges.searchsorted(points), weight) / weight.sum()


def ranking_figures(
    points: np.ndarray, events: np.ndarray | None, weight: np.ndarray
) -> dict[str, float]:
    """Return the AUC, Gini and KS; NaN unless there are rows of both classes."""
    if events is None or events.all() or not events.any():
        return dict.fromkeys(["auc", "gini", "ks"], np.nan)
    others, caught, _ = roc_curve(events, -points, sample_weight=weight)
    area = float(auc(others, caught))
    return {"auc": area, "gini": 2 * area - 1, "ks": float(abs(caught - others).max())}


def band_table(
    edges: np.ndarray,
    fit_shares: np.ndarray,
    points: np.ndarray,
    expected: np.ndarray,
    events: np.ndarray | None,
    sample: Sample,
) -> pd.DataFrame:
    """Describe rows by their bands, given each one's ``expected`` event rate."""
    bands, weight = edges.searchsorted(points), sample.weight

    def sums(terms: np.ndarray) -> pd.Series:
        return pd.Series(np.bincount(bands, terms, len(edges) + 1))

    shares = sums(weight) / weight.sum()
    after = shares.where(shares > 0, 0.5 / sample.size)  # half a row, as in a column
    table = {
        "label": _band_labels(edges),
        "lower": [-np.inf, *edges],
        "upper": [*edges, np.inf],
        "count": whole(sums(sample.repeats)),
        "share": shares,
        "fit_share": fit_shares,
        "psi": (after - fit_shares) * np.log(after / fit_shares),
        "expected_rate": sums(weight * expected) / sums(weight),
    }
    if events is not None:
        hits, others = sums(weight * events), sums(weight * ~events)
        table |= {
            "event_rate": hits / sums(weight),
            "events": whole(sums(sample.repeats * events)),
            "cum_events": hits.cumsum() / hits.sum(),
            "cum_non_events": others.cumsum() / others.sum(),
        }
    return pd.DataFrame(table)


def _band_labels(edges: np.ndarray) -> list[str]:
    for decimals in range(1, 12):
        if len(set(cuts := [f"{e:.12g}" for e in edges.round(decimals)])) == len(cuts):
            break
    if not cuts:
        return ["all"]
    inner = (f"({low}, {high}]" for low, high in pairwise(cuts))
    return [f"<= {cuts[0]}", *inner, f"> {cuts[-1]}"]


def column_table(card: pd.DataFrame, later: pd.DataFrame) -> pd.DataFrame:
    """Sum up each column of a card's table, and of its summary of later rows."""
    fitted, found = (rows.groupby("feature", sort=False) for rows in (card, later))
    table = {
        "coefficient": fitted["coefficient"].first(),
        "min_points": fitted["points"].min(),
        "max_points": fitted["points"].max(),
        "fit_iv": fitted["iv"].sum(),
        **({"iv": found["iv"].sum(min_count=1)} if "iv" in later else {}),
        "psi": found["psi"].sum(),
        "dropped": fitted["dropped"].first(),
    }
    return pd.DataFrame(table).reset_index()
