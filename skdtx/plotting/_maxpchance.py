"""Score and size against ``maxpchance``."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from skdtx._base.palette import BLUE, ORANGE
from skdtx.plotting._axes import (
    key,
    label,
    mark,
    name_ticks,
    panels,
    share_x,
    slanted,
    whole_ticks,
)
from skdtx.plotting._display import PANELS, display
from skdtx.plotting._results import read_scores, unwrap, varied


@display(PANELS)
class MaxPChanceDisplay:
    """The score and the number of leaves at each value of ``maxpchance``.

    The values are drawn at equal intervals, because neither a linear nor a log scale
    separates values near both 0 and 1. Make one with :meth:`from_estimator`.

    Parameters
    ----------
    maxpchances : array-like of shape (n_values,)
        The values, increasing.
    scores : array-like of shape (n_values,)
        The mean score at each.
    score_stds : array-like of shape (n_values,), default=None
        Its standard deviation over the folds, drawn as a band.
    n_leaves : array-like of shape (n_values,), default=None
        The number of leaves, drawn in a second panel.
    chosen : float, default=None
        The value to mark.
    score_name : str, default="score"
        The name of the score.

    Attributes
    ----------
    lines_ : list of matplotlib Line2D
        The curve of each panel.
    axes_ : list of matplotlib Axes
        The panels.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdtx import PChanceTreeClassifierCV
    >>> from skdtx.plotting import MaxPChanceDisplay
    >>> model = PChanceTreeClassifierCV().fit(*load_iris(return_X_y=True))
    >>> display = MaxPChanceDisplay.from_estimator(model)
    >>> [ax.get_ylabel() for ax in display.axes_]
    ['accuracy', 'leaves']
    """

    maxpchances: ArrayLike
    scores: ArrayLike
    score_stds: ArrayLike | None = None
    n_leaves: ArrayLike | None = None
    chosen: float | None = None
    score_name: str = "score"

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any = None,
        y: ArrayLike | None = None,
        *,
        metric: str | None = None,
        ax: Any = None,
    ) -> Self:
        """Draw the results of a CV tree, or of a search over ``maxpchance``.

        Parameters
        ----------
        estimator : estimator
            A fitted CV tree or search. If other parameters were searched too, each
            value is shown with its best candidate.
        X : array-like or DataFrame of shape (n_samples, n_features), default=None
            Rows on which to fit each candidate shown and count its leaves. A CV tree
            has counted them already; a search without rows shows only its scores.
        y : array-like of shape (n_samples,), default=None
            Their target.
        """
        estimator, _, X = unwrap(estimator, X, until="cv_results_")
        scores = read_scores(estimator, metric)
        name = _parameter(scores.candidates)
        values = np.array([one.get(name, np.nan) for one in scores.candidates], float)
        table = pd.Series(scores.mean).fillna(-np.inf)
        rows = table.groupby(values).idxmax().to_numpy()
        n_leaves = estimator.cv_results_.get("mean_n_leaves")
        if n_leaves is not None:
            n_leaves = n_leaves[rows]
        elif X is not None:
            n_leaves = [
                _count_leaves(estimator.estimator, scores.candidates[row], name, X, y)
                if np.isfinite(scores.mean[row])
                else np.nan
                for row in rows
            ]
        best = getattr(estimator, "best_params_", {}).get(name)
        return cls(
            maxpchances=values[rows],
            scores=scores.mean[rows],
            score_stds=scores.std[rows],
            n_leaves=n_leaves,
            chosen=getattr(estimator, "maxpchance_", best),
            score_name=scores.name,
        ).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the curves."""
        count = 1 if self.n_leaves is None else 2
        self.axes_ = panels(ax, count, (7.2, 2.8 + 1.2 * count), height_ratios=[3, 2])
        self.figure_, top = self.axes_[0].figure, self.axes_[0]
        values, scores = np.asarray(self.maxpchances), np.asarray(self.scores)
        self.lines_ = top.plot(scores, "o-", color=BLUE, ms=4, label="held-out mean")
        label(top.yaxis, self.score_name)
        handles: list[Any] = [*self.lines_]
        if self.score_stds is not None and np.any(std := np.asarray(self.score_stds)):
            band = range(len(scores)), scores - std, scores + std
            style: Any = {"alpha": 0.15, "lw": 0, "label": "± one standard deviation"}
            handles.append(top.fill_between(*band, color=BLUE, **style))
        if self.n_leaves is not None:
            self._plot_leaves(self.axes_[1], np.asarray(self.n_leaves, dtype=float))
        for place in np.flatnonzero(values == self.chosen)[:1]:
            name = f"chosen: {_short(values[place])}"
            marks = [mark(one, place, name) for one in self.axes_]
            handles.append(marks[0])
        names = [_short(value) for value in values]
        name_ticks(self.axes_[-1].xaxis, names, **slanted(names, 70))
        label(self.axes_[-1].xaxis, "maxpchance")
        key(top, handles)
        return self

    def _plot_leaves(self, ax: Any, n_leaves: np.ndarray) -> None:
        from matplotlib.ticker import LogLocator

        share_x(self.axes_[0], ax)
        self.lines_ += ax.plot(n_leaves, "s-", color=ORANGE, ms=4)
        label(ax.yaxis, "leaves")
        if np.nanmax(n_leaves) > 30 * np.nanmin(n_leaves):
            ax.set_yscale("log")
            ax.yaxis.set_major_locator(LogLocator(subs=(1, 3), numticks=12))
            ax.yaxis.set_major_formatter("{x:,.0f}")
            ax.minorticks_off()
        else:
            whole_ticks(ax.yaxis)


def _parameter(candidates: list[dict[str, Any]]) -> str:
    """Return the name, with any prefix, of the ``maxpchance`` that was searched."""
    names = {name: None for one in candidates for name in one}
    found = [name for name in names if name.rpartition("__")[2] == "maxpchance"]
    if len(found) > 1:
        found = [name for name in varied(candidates) if name in found]
    if len(found) != 1:
        raise ValueError(
            f"The search must vary exactly one maxpchance, but it has {list(names)}. "
            "SearchDisplay draws any parameters."
        )
    return found[0]


def _count_leaves(
    estimator: Any, candidate: dict[str, Any], name: str, X: Any, y: Any
) -> float:
    """Count the leaves of the tree with the parameter; of an ensemble, the mean."""
    model = clone(estimator).set_params(**clone(candidate, safe=False)).fit(X, y)
    for step in name.split("__")[:-1]:
        model = getattr(model, "named_steps", {}).get(step, model)
    trees = np.ravel(getattr(model, "estimators_", [model]))
    if not all(hasattr(tree, "get_n_leaves") for tree in trees):
        raise ValueError(f"{name} does not belong to a tree; leave out X and y.")
    return float(np.mean([tree.get_n_leaves() for tree in trees]))


def _short(value: float) -> str:
    return f"1 - {1 - value:.2g}" if 0.999 < value < 1 else f"{value:.3g}"
