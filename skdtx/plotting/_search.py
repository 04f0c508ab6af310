"""How a search went: by trial and parameter, or against ``maxpchance``."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from skdtx._base.palette import BLUE, INK, ORANGE, SLATE
from skdtx._base.words import format_name, format_number, shorten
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

_TRIAL: dict[str, Any] = {"ls": "", "marker": "o", "ms": 4.5, "mew": 0, "alpha": 0.55}
_BEST: dict[str, Any] = {"ls": "", "marker": "D", "ms": 7, "mec": INK, "color": ORANGE}


@display(PANELS)
class SearchDisplay:
    """A search's best score so far, and its score against each parameter.

    Parameters
    ----------
    candidates : sequence of dict
        The parameters of each trial, in the order tried.
    scores : array-like of shape (n_trials,)
        Their scores; NaN for a trial that failed.
    parameters : sequence of str, default=None
        The parameters that get a panel. None takes all that vary.
    score_name : str, default="score"
        The name of the score.

    Attributes
    ----------
    best_line_ : matplotlib Line2D
        The best score so far.
    points_ : dict of matplotlib Line2D
        For each parameter, the trials in which it was active.
    axes_ : list of matplotlib Axes
        The panel of progress, and then that of each parameter.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.model_selection import GridSearchCV
    >>> from skdtx import PChanceTreeClassifier
    >>> from skdtx.plotting import SearchDisplay
    >>> search = GridSearchCV(PChanceTreeClassifier(), {"max_depth": [1, 2, 3]})
    >>> search = search.fit(*load_iris(return_X_y=True))
    >>> [ax.get_xlabel() for ax in SearchDisplay.from_estimator(search).axes_]
    ['trial', 'max_depth']
    """

    candidates: Sequence[dict[str, Any]]
    scores: ArrayLike
    parameters: Sequence[str] | None = None
    score_name: str = "score"

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        *,
        parameters: Sequence[str] | None = None,
        metric: str | None = None,
        ax: Any = None,
    ) -> Self:
        """Draw the trials of a fitted search.

        Parameters
        ----------
        estimator : estimator
            Any fitted search that has ``cv_results_``.
        parameters : sequence of str, default=None
            The parameters that get a panel. None takes all that vary, and an empty
            list leaves only the best score so far.
        """
        scores = read_scores(estimator, metric)
        return cls(
            candidates=scores.candidates,
            scores=scores.mean,
            parameters=parameters,
            score_name=scores.name,
        ).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the panels."""
        scores, names = np.asarray(self.scores, dtype=float), self._names()
        if not np.isfinite(scores).any():
            raise ValueError("No trial has a finite score.")
        scores = np.where(np.isfinite(scores), scores, np.nan)
        count = len(names) + 1
        n_columns = 2 if count == 4 else min(count, 3)
        size = max(3.7 * n_columns, 6.4), 3.0 * -(-count // n_columns) + 0.6
        self.axes_ = panels(ax, count, size, n_columns)
        first, self.figure_ = self.axes_[0], self.axes_[0].figure
        self.points_ = {}
        for name, one in zip(names, self.axes_[1:], strict=True):
            one.sharey(first)
            self.points_[name] = self._plot_parameter(one, name, scores)
        for one in self.axes_[::n_columns]:
            label(one.yaxis, self.score_name)
        self._plot_progress(first, scores)
        return self

    def _names(self) -> list[str]:
        if self.parameters is None:
            return varied(self.candidates)
        known = list({name: None for one in self.candidates for name in one})
        names = self.parameters
        names = [names] if isinstance(names, str) else list(names)
        if unknown := [name for name in names if name not in known]:
            raise ValueError(f"The search has no {unknown}; it has {known}.")
        return names

    def _plot_progress(self, ax: Any, scores: np.ndarray) -> None:
        trials, best = np.arange(1, len(scores) + 1), np.nanargmax(scores)
        ax.plot(trials, scores, color=BLUE, **_TRIAL)
        (self.best_line_,) = ax.step(
            trials, np.fmax.accumulate(scores), SLATE, where="post", label="best so far"
        )
        name = f"best: {format_number(scores[best])}"
        ax.plot(trials[best], scores[best], label=name, **_BEST)
        n_failed = np.isnan(scores).sum()
        label(ax.xaxis, f"trial ({n_failed} failed)" if n_failed else "trial")
        whole_ticks(ax.xaxis)
        key(ax)

    def _plot_parameter(self, ax: Any, name: str, scores: np.ndarray) -> Any:
        active = np.flatnonzero([name in one for one in self.candidates])
        values = [one[name] for one in self.candidates if name in one]
        place = _place_numbers if all(map(_is_number, values)) else _place_options
        x, best = place(ax, values), active == np.nanargmax(scores)
        (points,) = ax.plot(x, scores[active], color=BLUE, **_TRIAL)
        ax.plot(x[best], scores[active][best], **_BEST)
        label(ax.xaxis, format_name(name))
        return points


def _is_number(value: Any) -> bool:
    number = isinstance(value, Real) and not isinstance(value, bool)
    return number and bool(np.isfinite(value))


def _place_numbers(ax: Any, values: list[Any]) -> np.ndarray:
    """Return numbers, on a log scale if they spread more evenly over one."""
    x = np.array(values, dtype=float)
    low, high = x.min(), x.max()
    if low > 0 and high >= 50 * low and np.median(np.unique(x)) < high / 4:
        ax.set_xscale("log")
    elif all(isinstance(value, Integral) for value in values):
        whole_ticks(ax.xaxis)
    else:
        ax.locator_params("x", nbins=5)
    return x


def _place_options(ax: Any, values: list[Any]) -> np.ndarray:
    """Return each value's position among the distinct ones: numbers first, in order."""
    numbers = sorted(filter(_is_number, values))
    options = list(dict.fromkeys(map(str, [*numbers, *values])))
    names = [shorten(format_name(" ".join(text.split())), 22) for text in options]
    name_ticks(ax.xaxis, names, most=10, **slanted(names, 36))
    ax.set_xlim(-0.5, len(options) - 0.5)
    return np.array([options.index(str(value)) for value in values])


@display(PANELS)
class MaxPChanceDisplay:
    """The score and the number of leaves at each value of ``maxpchance``.

    The values are drawn at equal intervals, because neither a linear nor a log scale
    separates values near both 0 and 1.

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
