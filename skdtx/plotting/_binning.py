"""One binned column: the rows in each bin, under what the target does there."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skdtx._base.palette import BLUE, GREY, INK, ORANGE, PALETTE, SLATE
from skdtx._base.words import format_name, wrap
from skdtx._base.wrappers import pass_through
from skdtx._data.frames import default_names
from skdtx.plotting._axes import (
    MAX_CURVES,
    key,
    label,
    literal,
    name_ticks,
    panels,
    share_x,
    slanted,
    whole_ticks,
)
from skdtx.plotting._display import PANELS, display
from skdtx.plotting._results import unwrap

_RATE = "target_rate"
_LETTERS_ACROSS = 80
_NARROWEST = 12  # letters; with less room for each bin, labels slant and do not wrap


@display(PANELS)
class BinningDisplay:
    """The event rate of each bin of a column, above a bar for its number of rows.

    A numeric target is drawn by its mean, and more than two classes by the rate of
    each. Special values and missing cells stand apart, in grey, after the other bins.

    Parameters
    ----------
    summary : pandas.DataFrame
        One column's rows of a transformer's or a scorecard's ``summary()``.

    Attributes
    ----------
    bars_ : matplotlib BarContainer
        The count of each bin.
    rate_lines_ : list of matplotlib Line2D
        The rates, or means, with a point for each bin. Empty if there is no target.
    axes_ : list of matplotlib Axes
        The panel of rates, if there is a target, and that of counts.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtx import PChanceDiscretizer
    >>> from skdtx.plotting import BinningDisplay
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> binner = PChanceDiscretizer(monotonic="auto", pos_label=0).fit(X, y)
    >>> display = BinningDisplay.from_estimator(binner, "mean radius")
    >>> int(display.bars_.datavalues.sum())
    569
    """

    summary: pd.DataFrame

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        feature: str | int,
        X: Any = None,
        y: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        ax: Any = None,
    ) -> Self:
        """Draw a column's bins by their training rows, or by a later sample.

        Parameters
        ----------
        estimator : estimator
            A fitted binning transformer or scorecard, or a search or pipeline with one.
        feature : str or int
            The name or position of the column, as the step that bins it receives it.
        X : array-like or DataFrame of shape (n_samples, n_features), default=None
            New rows to count in the bins. Marks then show the counts that would be
            expected if the distribution had not changed since ``fit``.
        y : array-like of shape (n_samples,), default=None
            Their target. Given X without it, only counts are drawn.
        """
        last, steps, _ = unwrap(estimator)
        for k, step in enumerate([*steps, last]):
            if (name := _binned_name(step, feature)) is not None:
                rows = None if X is None else pass_through(steps[:k], X)
                summary = step.summary(rows, y, sample_weight=sample_weight)
                return cls(summary=summary[summary["feature"] == name]).plot(ax)
        raise ValueError(f"This {type(estimator).__name__} bins no column {feature!r}.")

    def plot(self, ax: Any = None) -> Self:
        """Draw the panels."""
        rows = self.summary
        if (n_columns := rows["feature"].nunique()) != 1:
            raise ValueError(f"summary must describe one column; it has {n_columns}.")
        has_target = any(name.startswith("target_") for name in rows)
        self.axes_ = panels(ax, 1 + has_target, (7.2, 3.4 + 1.6 * has_target))
        upper, lower = self.axes_[0], self.axes_[-1]
        self.figure_ = lower.figure
        self.rate_lines_ = self._plot_target(upper) if has_target else []
        if has_target:
            share_x(upper, lower)
        self._plot_counts(lower)
        self._name_bins(lower)
        figures = [
            f"{short.upper()} {rows[short].sum():.3f}"
            for short in ("iv", "psi")
            if short in rows and rows[short].notna().all()
        ]
        label(lower.xaxis, format_name(rows["feature"].iloc[0]))
        if figures:
            upper.set_title(", ".join(figures), loc="right", fontsize="small")
        return self

    def _name_bins(self, ax: Any) -> None:
        names = [format_name(text) for text in self.summary["label"]]
        if (room := _LETTERS_ACROSS // len(names)) >= _NARROWEST:
            wrapped = [wrap(name, room) for name in names]
            if max(map(len, "\n".join(wrapped).split("\n"))) <= room:
                ax.set_xticks(range(len(names)), wrapped, **literal(*names))
                return
        name_ticks(ax.xaxis, names, **slanted(names, _LETTERS_ACROSS))

    def _plot_counts(self, ax: Any) -> None:
        rows, places = self.summary, np.arange(len(self.summary))
        colours = np.where(rows["bin"] < 0, GREY, BLUE)
        self.bars_ = ax.bar(places, rows["count"], color=colours)
        label(ax.yaxis, "rows")
        whole_ticks(ax.yaxis)
        if "fit_count" in rows:
            expected = rows["fit_count"] / rows["fit_count"].sum() * rows["count"].sum()
            name = "at the shares of the training rows"
            marks = ax.hlines(expected, places - 0.45, places + 0.45, INK, label=name)
            key(ax, [marks])

    def _plot_target(self, ax: Any) -> list[Any]:
        from matplotlib.ticker import PercentFormatter

        rows = self.summary
        names, colours, title = self._series()
        # Only intervals have neighbours, so only they are joined.
        joined = (rows["bin"] >= 0) & rows.get("upper", rows["bin"] * np.nan).notna()
        places, lines = np.arange(len(rows)), []
        for (column, name), colour in zip(names.items(), colours, strict=True):
            ax.plot(places, rows[column].where(joined), color=colour, lw=1.4)
            lines += ax.plot(places, rows[column], "o", color=colour, ms=5, label=name)
        label(ax.yaxis, title)
        if "target_mean" not in rows:
            ax.yaxis.set_major_formatter(PercentFormatter(1.0))
            ax.set_ylim(np.array([-0.05, 1.05]) * ax.get_ylim()[1])
        if len(lines) > 1:
            key(ax, lines)
        return lines

    def _series(self) -> tuple[dict[str, str], list[str], str]:
        """Return the summary's columns to draw, named; their colours; and a title."""
        rows = self.summary
        if "target_mean" in rows:
            return {"target_mean": "mean"}, [SLATE], "mean of the target"
        if _RATE in rows:
            title = f"rate of {format_name(rows['event_class'].iloc[0])}"
            return {_RATE: title}, [ORANGE], title
        rates = rows.filter(regex=f"^{_RATE}_")
        sizes = rates.mul(rows["count"], axis=0).sum()
        shown = sizes.nlargest(MAX_CURVES).index
        names = {
            c: format_name(c.removeprefix(f"{_RATE}_")) for c in rates if c in shown
        }
        title = "rate" + f" ({len(shown)} largest classes)" * (len(shown) < len(sizes))
        return names, list(PALETTE[: len(names)]), title


def _binned_name(step: Any, feature: str | int) -> str | None:
    """Return the name under which a step's summary has a column, if it does."""
    if not callable(getattr(step, "summary", None)):
        return None
    names = getattr(step, "feature_names_in_", default_names(step.n_features_in_))
    binned = set(step.summary()["feature"])
    by_place = isinstance(feature, Integral) and feature in range(len(names))
    candidates = [str(feature), *([names[int(feature)]] if by_place else [])]
    return next((name for name in candidates if name in binned), None)
