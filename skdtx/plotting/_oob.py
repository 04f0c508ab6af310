"""Out-of-bag score by number of trees."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length

from skdtx._base.words import format_name
from skdtx._data.outputs import require_outputs
from skdtx._fit.out_of_bag import out_of_bag_means
from skdtx._target import target_of
from skdtx.plotting._axes import MAX_CURVES, curves, key, label, panels, whole_ticks
from skdtx.plotting._display import SHARED_AXES, display
from skdtx.plotting._results import read_scores, unwrap, varied

_MAX_SIZES = 150


@display(SHARED_AXES)
class OOBDisplay:
    """A forest's out-of-bag score as its trees are added.

    Make one with :meth:`from_estimator` or :meth:`from_search`.

    Parameters
    ----------
    n_estimators : array-like of shape (n_sizes,)
        The numbers of trees.
    scores : dict of array-like of shape (n_sizes,)
        A curve for each name.
    score_name : str, default="score"
        The name of the score.

    Attributes
    ----------
    lines_ : list of matplotlib Line2D
        The curves.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdtx.ensemble import PChanceForestClassifier
    >>> from skdtx.plotting import OOBDisplay
    >>> X, y = load_iris(return_X_y=True)
    >>> forest = PChanceForestClassifier(30, oob_score=True, random_state=0).fit(X, y)
    >>> display = OOBDisplay.from_estimator(forest, X, y, name="forest")
    >>> print(display.scores["forest"][-1] == forest.oob_score_)
    True
    """

    n_estimators: ArrayLike
    scores: Mapping[str, ArrayLike]
    score_name: str = "score"

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        metric: Callable[..., float] | None = None,
        name: str | None = None,
        ax: Any = None,
    ) -> Self:
        """Score the first trees of a fitted forest, on the rows that they left out.

        Parameters
        ----------
        estimator : estimator
            A fitted forest or bagging estimator, from skdtx or scikit-learn, or a
            search or pipeline that ends in one.
        X : array-like or DataFrame of shape (n_samples, n_features)
            Its training rows, in the order of ``fit``.
        y : array-like of shape (n_samples,)
            Their target.
        metric : callable, default=None
            A function of ``(y_true, y_pred)``; by default accuracy or R². It gets the
            rows that have been out of bag so far.
        name : str, default=None
            The label of the curve. None takes the name of the forest's class.
        """
        forest, _, X = unwrap(estimator, X)
        if not hasattr(forest, "bootstrap"):
            raise TypeError(f"{type(forest).__name__} is not a forest.")
        title = getattr(metric, "__name__", "score")
        if metric is None:
            target, n_outputs = target_of(forest), getattr(forest, "n_outputs_", 1)
            metric, title = target.usual_score(n_outputs), target.score_name
        scores = _growing_scores(forest, X, y, sample_weight, metric)
        return cls(
            n_estimators=np.array(list(scores)),
            scores={name or type(forest).__name__: np.array(list(scores.values()))},
            score_name=f"out-of-bag {title}",
        ).plot(ax)

    @classmethod
    def from_search(
        cls, search: Any, *, metric: str | None = None, ax: Any = None
    ) -> Self:
        """Draw a search over ``n_estimators``: a curve for each setting of the rest.

        Parameters
        ----------
        search : estimator
            A fitted :class:`~skdtx.model_selection.OOBGridSearch`, or any grid search.
            If the other parameters have more than six combinations, the best six are
            drawn.
        """
        scores = read_scores(search, metric)
        names = varied(scores.candidates)
        settings: dict[str, dict[int, float]] = {}
        for candidate, score in zip(scores.candidates, scores.mean, strict=True):
            size = next((n for n in candidate if n.endswith("n_estimators")), None)
            if size is None:
                raise ValueError(f"The candidate {candidate} has no n_estimators.")
            rest = (n for n in names if n in candidate and n != size)
            name = ", ".join(f"{n}={candidate[n]}" for n in rest) or "all candidates"
            settings.setdefault(name, {})[candidate[size]] = score
        table = pd.DataFrame(settings).sort_index()
        best = table.columns.isin(table.max().nlargest(MAX_CURVES).index)
        part = f" (best {best.sum()} of {len(best)})" * (not best.all())
        return cls(
            n_estimators=table.index.to_numpy(),
            scores={name: table[name].to_numpy() for name in table.columns[best]},
            score_name=scores.name + part,
        ).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the curves."""
        (ax,) = panels(ax, 1, (6.8, 4.2))
        self.ax_, self.figure_ = ax, ax.figure
        self.lines_ = curves(ax, np.asarray(self.n_estimators), self.scores, {})
        label(ax.xaxis, "trees")
        label(ax.yaxis, format_name(self.score_name))
        whole_ticks(ax.xaxis)
        key(ax)
        return self


def _growing_scores(
    forest: Any, X: Any, y: Any, sample_weight: Any, metric: Callable[..., float]
) -> dict[int, float]:
    """Return the score at each of some numbers of trees, the last among them."""
    check_consistent_length(X, y)
    n_trees, target, scores = len(forest.estimators_), target_of(forest), {}
    require_outputs(forest, sample := target.read(y, sample_weight, len(y)))
    y, weight = sample.target, sample.weight
    sizes = [round(n) for n in np.linspace(1, n_trees, min(n_trees, _MAX_SIZES))]
    for size, means in zip(sizes, out_of_bag_means(forest, X, y, sizes), strict=True):
        rows = ~np.isnan(means[:, 0]) & (weight > 0)
        weights = {} if sample_weight is None else {"sample_weight": weight[rows]}
        if rows.sum() > 1:
            guess = target.stand_in(forest, means).predict(means)[rows]
            scores[size] = metric(y[rows], guess, **weights)
    if not scores:
        raise ValueError("No row was out of bag. Fit the forest with bootstrap=True.")
    return scores
