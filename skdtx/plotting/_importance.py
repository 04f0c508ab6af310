"""Feature importances."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_scalar

from skdtx._base.palette import BLUE, PALE
from skdtx._base.words import format_name, format_number
from skdtx._base.wrappers import output_names
from skdtx._data.frames import default_names
from skdtx.plotting._axes import label, name_ticks, panels
from skdtx.plotting._display import AXES, display
from skdtx.plotting._results import unwrap


@display(AXES)
class ImportanceDisplay:
    """A bar for each column's importance, the largest on top.

    The constructor takes importances from any source.

    Parameters
    ----------
    importances : array-like of shape (n_features,)
        The importance of each column.
    feature_names : sequence, default=None
        Their names. None gives ``x0``, ``x1`` and so on.

    Attributes
    ----------
    bars_ : matplotlib BarContainer
        The bars, from the top down.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from skdtx import PChanceTreeRegressor
    >>> from skdtx.plotting import ImportanceDisplay
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> display = ImportanceDisplay.from_estimator(PChanceTreeRegressor().fit(X, y))
    >>> display.ax_.get_yticklabels()[0].get_text()
    's5'
    """

    importances: ArrayLike
    feature_names: Sequence[Any] | None = None

    @classmethod
    def from_estimator(
        cls, estimator: Any, *, max_features: int = 20, ax: Any = None
    ) -> Self:
        """Draw an estimator's ``feature_importances_``.

        Parameters
        ----------
        estimator : estimator
            A fitted estimator that has them, or a search or pipeline that ends in one.
        """
        model, steps, _ = unwrap(estimator)
        if not hasattr(model, "feature_importances_"):
            raise TypeError(f"{type(model).__name__} has no feature_importances_.")
        names: Any = getattr(model, "feature_names_in_", None)
        drawing = cls(
            importances=model.feature_importances_,
            feature_names=output_names(steps) if names is None else names,
        )
        return drawing.plot(ax, max_features=max_features)

    def plot(self, ax: Any = None, *, max_features: int = 20) -> Self:
        """Draw the bars.

        Parameters
        ----------
        max_features : int, default=20
            The maximum number of bars. If columns are left out, the picture says so.
        """
        check_scalar(max_features, "max_features", Integral, min_val=1)
        amounts, names = np.asarray(self.importances, dtype=float), self.feature_names
        names = default_names(len(amounts)) if names is None else list(names)
        if amounts.shape != (len(names),):
            raise ValueError(
                f"There are {len(names)} feature_names, but the importances have shape "
                f"{amounts.shape}."
            )
        top = np.argsort(-amounts, kind="stable")[:max_features]
        (ax,) = panels(ax, 1, (7.0, 1.0 + 0.28 * max(len(top), 3)))
        self.ax_, self.figure_ = ax, ax.figure
        self.bars_ = ax.barh(range(len(top)), amounts[top], height=0.7, color=BLUE)
        figures = [format_number(amount, 2) for amount in amounts[top]]
        ax.bar_label(self.bars_, figures, padding=3, fontsize="small")
        name_ticks(ax.yaxis, [format_name(names[j]) for j in top], most=len(top))
        ax.margins(x=0.16)
        ax.set_ylim(len(top) - 0.4, -0.6)
        ax.set_xlim(left=0 if np.nanmin(amounts[top]) >= 0 else None)
        ax.tick_params(axis="y", length=0)
        ax.grid(False, axis="y")
        ax.grid(axis="x", color=PALE)
        part = f" (top {len(top)} of {len(names):,} columns)"
        label(ax.xaxis, "importance" + part * (len(top) < len(names)))
        return self
