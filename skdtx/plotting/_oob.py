"""Out-of-bag score by number of trees."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import check_array, check_consistent_length, column_or_1d

from skdtx._core.sample import read_weights
from skdtx.ensemble._bags import OutOfBag, likeliest
from skdtx.ensemble._forest_base import BaseForest
from skdtx.export._words import format_name
from skdtx.plotting._axes import MAX_CURVES, curves, key, label, panels, whole_ticks
from skdtx.plotting._results import read_scores, unwrap, varied

_MAX_SIZES = 150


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
    ax_ : matplotlib Axes
        The axes.
    figure_ : matplotlib Figure
        Their figure.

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

    def __init__(
        self,
        *,
        n_estimators: ArrayLike,
        scores: Mapping[str, ArrayLike],
        score_name: str = "score",
    ) -> None:
        self.n_estimators = n_estimators
        self.scores = scores
        self.score_name = score_name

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
            A fitted forest or bagging estimator, ours or scikit-learn's, or a search
            or pipeline that ends in one.
        X : array-like or DataFrame of shape (n_samples, n_features)
            Its training rows, in the order of ``fit``.
        y : array-like of shape (n_samples,)
            Their target.
        sample_weight : array-like of shape (n_samples,), default=None
            Their weights.
        metric : callable, default=None
            A function of ``(y_true, y_pred)``; by default accuracy or R². It gets the
            rows that have been out of bag so far.
        name : str, default=None
            What to call the curve. None takes the name of the forest's class.
        ax : matplotlib Axes, default=None
            The axes to draw on, which may hold other curves. None makes a figure.

        Returns
        -------
        OOBDisplay
            The drawn display.
        """
        forest, _, X = unwrap(estimator, X)
        if not hasattr(forest, "bootstrap"):
            raise TypeError(f"{type(forest).__name__} is not a forest.")
        title = getattr(metric, "__name__", "score")
        if metric is None:
            classify = is_classifier(forest)
            metric, title = (
                (accuracy_score, "accuracy") if classify else (r2_score, "R²")
            )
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
            Of more than six settings, the best six are drawn.
        metric : str, default=None
            Of several metrics, the one to draw. None takes the one that decided.
        ax : matplotlib Axes, default=None
            The axes to draw on. None makes a figure.

        Returns
        -------
        OOBDisplay
            The drawn display.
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
        """Draw the curves.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            The axes to draw on, which may hold other curves. None makes a figure.

        Returns
        -------
        OOBDisplay
            This display.
        """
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
    y, n_trees = column_or_1d(np.asarray(y)), len(forest.estimators_)
    weight, classes = (
        read_weights(sample_weight, len(y)),
        getattr(forest, "classes_", None),
    )
    sizes = set(np.linspace(1, n_trees, min(n_trees, _MAX_SIZES)).round().tolist())
    out_of_bag, scores = OutOfBag(len(y), 1 if classes is None else len(classes)), {}
    for size, left_out in enumerate(_left_out(forest, X), 1):
        out_of_bag.add(*left_out)
        if size in sizes:
            means = out_of_bag.means()
            rows = ~np.isnan(means[:, 0]) & (weight > 0)
            guess = (
                means[rows, 0] if classes is None else classes[likeliest(means[rows])]
            )
            weights = {} if sample_weight is None else {"sample_weight": weight[rows]}
            if rows.sum() > 1:
                scores[size] = metric(y[rows], guess, **weights)
    if not scores:
        raise ValueError("No row was out of bag. Fit the forest with bootstrap=True.")
    return scores


def _left_out(forest: Any, X: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the rows that each tree left out, and its predictions for them."""
    if isinstance(forest, BaseForest):
        values = forest._encode(X)
        forest._check_rows(len(values))
        yield from forest._out_of_bag(values)
        return
    values = check_array(X, accept_sparse="csr", ensure_all_finite=False)
    n_rows = values.shape[0]
    if n_rows != getattr(forest, "_n_samples", n_rows):
        raise ValueError(
            f"X has {n_rows} rows. Pass those that the forest was fitted on."
        )
    subsets = getattr(forest, "estimators_features_", None)
    for k, drawn in enumerate(forest.estimators_samples_):
        member, rows = forest.estimators_[k], np.setdiff1d(np.arange(n_rows), drawn)
        part = values if subsets is None else values[:, subsets[k]]
        if is_classifier(forest):  # a member's labels are positions in classes_
            shares = np.zeros((n_rows, len(forest.classes_)))
            if hasattr(member, "predict_proba"):
                shares[:, member.classes_.astype(int)] = member.predict_proba(part)
            else:
                shares[np.arange(n_rows), member.predict(part)] = 1.0
            yield rows, shares[rows]
        else:
            yield rows, member.predict(part)[rows, np.newaxis]
