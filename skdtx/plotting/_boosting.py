"""Error by boosting round."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skdtx._base.words import format_name
from skdtx._target import target_of
from skdtx.ensemble import (
    ResidualBoostClassifier,
    ResidualBoostRegressor,
    ReweightingBoostClassifier,
)
from skdtx.plotting._axes import curves, key, label, mark, panels, whole_ticks
from skdtx.plotting._display import SHARED_AXES, display
from skdtx.plotting._results import unwrap

_PARTS = "train", "test"
_TITLES = {"zero_one_loss": "error", "root_mean_squared_error": "rmse"}


@display(SHARED_AXES)
class BoostingDisplay:
    """A booster's error after each round.

    Make one with :meth:`from_estimator` or :meth:`from_cv_results`. Rounds are counted
    from 1.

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
        label(ax.xaxis, "round")
        label(ax.yaxis, format_name(self.error_name))
        whole_ticks(ax.xaxis)
        key(ax)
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
