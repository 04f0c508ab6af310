"""A booster's error, or a forest's out-of-bag score, as its members are added."""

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
from skdtx.ensemble import (
    ResidualBoostClassifier,
    ResidualBoostRegressor,
    ReweightingBoostClassifier,
)
from skdtx.plotting._axes import (
    MAX_CURVES,
    curves,
    key,
    label,
    mark,
    panels,
    whole_ticks,
)
from skdtx.plotting._display import SHARED_AXES, display
from skdtx.plotting._results import read_scores, unwrap, varied

_PARTS = "train", "test"
_TITLES = {"zero_one_loss": "error", "root_mean_squared_error": "rmse"}
_MAX_SIZES = 150


@display(SHARED_AXES)
class BoostingDisplay:
    """A booster's error after each round. Rounds are counted from 1.

    Parameters
    ----------
    errors : dict of array-like of shape (n_rounds,)
        A curve for each name.
    error_stds : dict of array-like of shape (n_rounds,), default=None
        The standard deviations of some of the curves, drawn as bands.
    best_round : int, default=None
        The round to mark.
    error_name : str, default="error"
        The name of the error.

    Attributes
    ----------
    lines_ : list of matplotlib Line2D
        The curves.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdtx.ensemble import ReweightingBoostClassifier
    >>> from skdtx.plotting import BoostingDisplay
    >>> X, y = load_iris(return_X_y=True)
    >>> model = ReweightingBoostClassifier(n_estimators=10).fit(X, y)
    >>> display = BoostingDisplay.from_estimator(model, X, y, name="train")
    >>> first, *_, last = display.errors["train"]
    >>> print(round(first, 2), last < 0.1)
    0.33 True
    """

    errors: Mapping[str, ArrayLike]
    error_stds: Mapping[str, ArrayLike] | None = None
    best_round: int | None = None
    error_name: str = "error"

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any = None,
        y: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        metric: str | Callable[..., float] | None = None,
        name: str = "test",
        ax: Any = None,
    ) -> Self:
        """Draw a booster's error on some rows, or the errors that it recorded.

        Parameters
        ----------
        estimator : estimator
            A fitted booster, or a search or pipeline that ends in one.
        X : array-like or DataFrame of shape (n_samples, n_features), default=None
            The rows on which to score ``staged_predict``. None draws what ``fit``
            recorded.
        y : array-like of shape (n_samples,), default=None
            Their target.
        metric : callable or str, default=None
            With ``X``, a function of ``(y_true, y_pred)``. The default is the
            misclassification rate or the root mean squared error. Without ``X``, the
            name of a recorded metric. The default is the last one, which decides early
            stopping.
        name : str, default="test"
            The label of the curve.
        """
        model, _, X = unwrap(estimator, X)
        if X is None and y is None:
            return cls(**_recorded(model, metric)).plot(ax)
        if not hasattr(model, "staged_predict"):
            raise TypeError(f"{type(model).__name__} has no staged_predict.")
        if X is None or y is None or isinstance(metric, str):
            raise ValueError("Pass both X and y, and a function or None as the metric.")
        measure = metric or target_of(model).usual_error
        title = getattr(measure, "__name__", "error")
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        errors = [measure(y, stage, **weights) for stage in model.staged_predict(X)]
        return cls(
            errors={name: np.array(errors)}, error_name=_TITLES.get(title, title)
        ).plot(ax)

    @classmethod
    def from_cv_results(cls, cv_results: pd.DataFrame, *, ax: Any = None) -> Self:
        """Draw cross-validated errors, and mark the round of the lowest test error.

        Parameters
        ----------
        cv_results : DataFrame
            What :func:`~skdtx.model_selection.boosting_cv` returns.
        """
        if "test_error_mean" not in getattr(cv_results, "columns", ()):
            raise ValueError(
                "cv_results must be the DataFrame that boosting_cv returns."
            )
        means, stds = (
            {part: cv_results[f"{part}_error_{of}"].to_numpy() for part in _PARTS}
            for of in ("mean", "std")
        )
        return cls(
            errors=means,
            error_stds=stds,
            best_round=int(np.nanargmin(means["test"])) + 1,
            error_name=cv_results.attrs.get("metric", "error"),
        ).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the curves."""
        (ax,) = panels(ax, 1, (6.8, 4.2))
        self.ax_, self.figure_ = ax, ax.figure
        rounds = np.arange(1, max(map(np.size, self.errors.values())) + 1)
        self.lines_ = curves(ax, rounds, self.errors, self.error_stds or {})
        if self.best_round is not None:
            mark(ax, self.best_round, f"best round: {self.best_round}")
        _finish(ax, "round", self.error_name)
        return self


def _recorded(model: Any, metric: Any) -> dict[str, Any]:
    """Return a display's parameters from the errors that ``fit`` kept."""
    history = _history(model)
    if not history:
        raise ValueError(f"{type(model).__name__} recorded no errors; pass X and y.")
    known = list(next(iter(history.values())))
    metric = known[-1] if metric is None else metric
    if metric not in known:
        raise ValueError(f"metric={metric!r} is not one of those recorded: {known}.")
    kept = getattr(model, "n_estimators_", None)
    return {
        "errors": {name: np.array(one[metric]) for name, one in history.items()},
        "best_round": None if list(history) == ["train"] else kept,
        "error_name": metric,
    }


def _history(model: Any) -> dict[str, dict[str, Any]]:
    """Return each set of rows' errors by metric, as in xgboost's ``evals_result_``."""
    if isinstance(model, ResidualBoostClassifier | ResidualBoostRegressor):
        name = "loss"
        parts = {"train": model.train_score_, "validation": -model.validation_score_}
    elif isinstance(model, ReweightingBoostClassifier):
        name, parts = "error", {"validation": 1 - model.validation_score_}
    else:
        return getattr(model, "evals_result_", {})
    return {part: {name: errors} for part, errors in parts.items() if len(errors)}


@display(SHARED_AXES)
class OOBDisplay:
    """A forest's out-of-bag score as its trees are added.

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
        _finish(ax, "trees", self.score_name)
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


def _finish(ax: Any, members: str, measure: str) -> None:
    label(ax.xaxis, members)
    label(ax.yaxis, format_name(measure))
    whole_ticks(ax.xaxis)
    key(ax)
