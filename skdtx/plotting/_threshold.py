"""One column: its values by target, the gain of each cut, and the cuts chosen."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_scalar

from skdtx._base.palette import SLATE
from skdtx._base.words import format_name, format_rows, format_value, shorten
from skdtx._data.column import Column
from skdtx._data.sample import Sample
from skdtx._data.schema import learn_columns
from skdtx._engine import GrowthRules, resolve_criterion
from skdtx._fit.stumps import best_cut, column_table
from skdtx._target import BY_TASK, Classes, Numbers, Target
from skdtx.plotting._axes import key, label, mark, panels, share_x
from skdtx.plotting._column import ColumnScale, plot_classes, plot_numbers
from skdtx.plotting._cuts import (
    candidate_cuts,
    fitted_cuts,
    gain_curve,
    pick,
    unordered,
)
from skdtx.plotting._display import PANELS, display

_CUTS_NAMED = 4


@display(PANELS)
class ThresholdDisplay:
    """A column's histogram by class and its chosen cuts, above the gain of each cut.

    A numeric target is drawn as points, with its mean between cuts. The gain is that
    of a single cut of all the rows.

    Parameters
    ----------
    x : array-like or Series of shape (n_samples,)
        Numbers, dates, durations or ordered categories; cells may be missing.
    y : array-like of shape (n_samples,)
        The target.
    thresholds : sequence, default=None
        The cuts to mark, in the column's own units. None marks the best one.
    criterion : str, Criterion or callable, default="entropy"
        How cuts are scored. A numeric target needs one for regression, such as
        ``"squared_error"``.
    sample_weight : array-like of shape (n_samples,), default=None
        The weights of the rows.
    gain_with_missing : bool, default=True
        Whether rows with a missing cell count in the gain, on whichever side gains
        more, as in a tree. The transformers leave them out.
    special_values : sequence, default=()
        Codes that are not on the column's scale. The legend gives their number of rows.

    Attributes
    ----------
    gain_line_ : matplotlib Line2D
        The gain curve. If the column has many values, it is evaluated at about 500
        cuts.
    cut_lines_ : list of matplotlib Line2D
        The chosen cuts, in the upper panel.
    axes_ : list of matplotlib Axes
        The upper and the lower panel.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdtx.plotting import ThresholdDisplay
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> display = ThresholdDisplay.from_data(X, y, "petal length (cm)")
    >>> print(display.cut_lines_[0].get_label())
    cut at 2.45
    """

    x: ArrayLike
    y: ArrayLike
    thresholds: Sequence[Any] | None = None
    criterion: Any = "entropy"
    sample_weight: ArrayLike | None = None
    gain_with_missing: bool = True
    special_values: Sequence[Any] = ()

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: ArrayLike,
        feature: str | int,
        *,
        sample_weight: ArrayLike | None = None,
        n_bins: int = 40,
        ax: Any = None,
    ) -> Self:
        """Draw a column with the cuts, and the criterion, of a fitted estimator.

        Parameters
        ----------
        estimator : estimator
            A transformer that has ``thresholds_``, or an skdtx tree; or a search or
            pipeline that ends in one. All of a tree's cuts of the column are marked.
            A column that an earlier step bins is drawn in its original units, with the
            bin edges at which the tree splits.
        feature : str or int
            The name or position of the column, as the last step receives it; or
            its name before it was binned.
        sample_weight : array-like of shape (n_samples,), default=None
            The weights of the rows. A tree's ``class_weight`` multiplies them.
        """
        model, x, thresholds, specials = fitted_cuts(estimator, X, feature)
        if hasattr(model, "outcome_") or getattr(model, "n_outputs_", 1) > 1:
            raise ValueError(
                "ThresholdDisplay draws one column of classes or numbers, but this "
                "tree has an outcome or several outputs. Pass one column of y, and the "
                "thresholds, to ThresholdDisplay.from_data."
            )
        target = Numbers() if getattr(model, "classes_", None) is None else Classes()
        if (class_weight := getattr(model, "class_weight", None)) is not None:
            sample = target.read(y, sample_weight, len(x))
            sample_weight = sample.class_weighted(class_weight).weight
        criterion = model.criterion or target.usual_criterion
        return cls(
            x=x,
            y=y,
            thresholds=thresholds,
            criterion=resolve_criterion(criterion, target.task),
            sample_weight=sample_weight,
            gain_with_missing=hasattr(model, "tree_"),
            special_values=specials,
        ).plot(ax, n_bins=n_bins)

    @classmethod
    def from_data(
        cls,
        X: Any,
        y: ArrayLike,
        feature: str | int,
        *,
        thresholds: Sequence[Any] | None = None,
        criterion: Any = "entropy",
        sample_weight: ArrayLike | None = None,
        n_bins: int = 40,
        ax: Any = None,
    ) -> Self:
        """Draw a column with its best cut, or with cuts of your own.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The rows.
        feature : str or int
            The name or position of the column.
        """
        return cls(
            x=pick(X, feature)[1],
            y=y,
            thresholds=thresholds,
            criterion=criterion,
            sample_weight=sample_weight,
        ).plot(ax, n_bins=n_bins)

    def plot(self, ax: Any = None, *, n_bins: int = 40) -> Self:
        """Draw both panels.

        Parameters
        ----------
        n_bins : int, default=40
            The maximum number of bars in the histogram.
        """
        check_scalar(n_bins, "n_bins", Integral, min_val=1)
        criterion = resolve_criterion(self.criterion, None)
        column, x, sample, special = self._read(BY_TASK[criterion.task])
        known = ~np.isnan(x)
        counted = known | self.gain_with_missing
        x_counted, sample_counted = x[counted], sample.take(counted)
        chosen = self._chosen(column, x_counted, sample_counted, GrowthRules(criterion))
        cuts = candidate_cuts(x, chosen)
        gains = gain_curve(x_counted, sample_counted, criterion, cuts)
        scale = ColumnScale(column, x[known])

        upper, lower = self.axes_ = panels(ax, 2, (7.2, 5.2), height_ratios=[2, 1])
        self.figure_ = upper.figure
        share_x(upper, lower)
        if sample.classes is None:
            handles = plot_numbers(upper, scale, sample.take(known), chosen)
            label(upper.yaxis, format_name(getattr(self.y, "name", None) or "target"))
        else:
            handles = plot_classes(upper, scale, sample.take(known), n_bins)
            label(upper.yaxis, "rows" if self.sample_weight is None else "weight")
        marker = "o" if len(cuts) <= 30 else ""
        (self.gain_line_,) = lower.plot(
            scale.place(cuts), gains, color=SLATE, marker=marker, ms=3.5, lw=1.4
        )
        lower.set_ylim(bottom=0 if gains.min() > -1e-9 * gains.max() else None)
        label(lower.yaxis, f"gain\n({shorten(format_name(criterion.name), 16)})")
        scale.dress(lower)
        self._mark(scale, chosen)
        handles += self.cut_lines_[:1]
        for kind, rows in {"missing": ~known, "special": special}.items():
            if rows.any():
                note = f"{kind} in {format_rows(int(rows.sum()))}"
                handles += upper.plot([], [], " ", label=note)
        key(upper, handles)
        return self

    def _read(self, target: Target) -> tuple[Column, np.ndarray, Sample, np.ndarray]:
        """Return the column, its ordinary rows' values and target, and the special."""
        cells = pd.Series(self.x)
        frame = cells.to_frame("x" if cells.name is None else str(cells.name))
        values, (column,) = learn_columns(None, frame)
        sample = target.read(self.y, self.sample_weight, len(cells))
        present = sample.weight > 0
        codes = column.encode(pd.Series(self.special_values, dtype=object))
        special = present & np.isin(values[:, 0], codes)
        x = values[present & ~special, 0]
        if pd.Series(x).nunique() < 2:
            raise ValueError(
                f"Column {column.name!r} has no two values to cut between."
            )
        if column.kind == "nominal":
            raise unordered(column)
        return column, x, sample.take(present & ~special), special

    def _chosen(
        self, column: Column, x: np.ndarray, sample: Sample, rules: GrowthRules
    ) -> np.ndarray:
        """Return the encoded cuts, less any that only parts off missing cells."""
        if self.thresholds is None:
            table = column_table(x, column)
            cuts = np.array([best_cut(table, sample, rules).threshold])
        else:
            given = pd.Series(self.thresholds, dtype=object).dropna()
            cuts = column.encode(given[given != np.inf])
            if np.isnan(cuts).any():
                raise ValueError(
                    f"Column {column.name!r} lacks some of the levels {list(given)}."
                )
        cuts = cuts[np.isfinite(cuts)]
        return np.unique(np.floor(cuts) + 0.5 if column.kind == "ordinal" else cuts)

    def _mark(self, scale: ColumnScale, chosen: np.ndarray) -> None:
        name = f"{len(chosen)} cuts"
        if len(chosen) <= _CUTS_NAMED:
            words = ", ".join(format_value(scale.column.decode(cut)) for cut in chosen)
            where = "after" if scale.column.kind == "ordinal" else "at"
            name = f"cut {where} {words}" if len(words) <= 48 else name
        self.cut_lines_, _ = (
            [mark(ax, place, name) for place in scale.place(chosen)]
            for ax in self.axes_
        )
