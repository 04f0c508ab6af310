"""How a parameter search went."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from skdtx._base.palette import BLUE, INK, ORANGE, SLATE
from skdtx._base.words import format_name, format_number, shorten
from skdtx.plotting._axes import key, label, name_ticks, panels, slanted, whole_ticks
from skdtx.plotting._display import PANELS, display
from skdtx.plotting._results import read_scores, varied

_TRIAL: dict[str, Any] = {"ls": "", "marker": "o", "ms": 4.5, "mew": 0, "alpha": 0.55}
_BEST: dict[str, Any] = {"ls": "", "marker": "D", "ms": 7, "mec": INK, "color": ORANGE}


@display(PANELS)
class SearchDisplay:
    """A search's best score so far, and its score against each parameter.

    Make one with :meth:`from_estimator`.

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
