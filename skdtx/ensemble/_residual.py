"""The gradient boosting estimators."""

from copy import copy
from functools import wraps
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.utils.validation import check_is_fitted

from skdtx._base.declared import declared, parameter
from skdtx._base.docs import CLASSES, with_exposure
from skdtx._base.sklearn_private import Interval, fit_context
from skdtx._data.folds import deal
from skdtx._data.holdout import Units
from skdtx._fit.settings import one_of
from skdtx._target.deviance import ExposureScore
from skdtx.ensemble import _docs
from skdtx.ensemble._base import Rows
from skdtx.ensemble._boosting import BoostedClassifier, StagedRegressor
from skdtx.ensemble._losses import LogLoss, Loss, PoissonLoss, SquaredError
from skdtx.ensemble._residual_base import BaseResidualBooster
from skdtx.ensemble._robust_losses import AbsoluteError, HuberLoss, QuantileLoss
from skdtx.ensemble._rounds import Scores

_N_FOLDS = 3  # of a quantile's calibration
_PENALTY = 1.0  # added to the curvature of a node, so that a few rows cannot be certain

_ATTRIBUTES = f"""estimators_ : ndarray of shape (n_rounds, n_trees_per_iteration)
        The members, each a :class:`~skdtx.tree.PChanceTreeRegressor` that predicts its
        step before the learning rate. Unless it is pruned, its ``pchance`` is only an
        upper bound, on the right side of 0.05.
    n_estimators_ : int
        The number of rounds kept; at least 1.
    n_trees_per_iteration_ : int
        1, or the number of classes if there are more than two.
    baseline_ : ndarray of shape (n_trees_per_iteration,)
        The score before the first round.
    learning_rates_ : ndarray of shape (n_rounds,)
        Each round's rate.
    train_score_ : ndarray of shape (n_rounds,)
        The mean loss of the training rows after each round.
    validation_score_ : ndarray
        Minus the held-out loss after each round that was run, if rows are held out.
    {_docs.COLUMNS}"""


@declared()
class ResidualBoostClassifier(BoostedClassifier, BaseResidualBooster):
    __doc__ = f"""Gradient boosting for classes, which stops when only noise is left.

    Parameters
    ----------
    loss : {{"log_loss"}}
        The loss to minimise. Each leaf takes a Newton step, which is limited to 10 in
        log-odds, so that a rare class cannot make the fit diverge.
    ...
    class_weight : dict or "balanced"
        Weights of the classes, in the held-out loss too. They multiply
        ``sample_weight``, but do not raise the sample size of the tests.

    Attributes
    ----------
    {_ATTRIBUTES}
    {CLASSES}

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtx.ensemble import ResidualBoostClassifier
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> model = ResidualBoostClassifier().fit(X, y)
    >>> model.n_estimators_ < 500, model.score(X, y) > 0.98
    (True, True)
    """

    loss: str = parameter(one_of("log_loss"), default="log_loss")
    class_weight: Any = parameter(dict, one_of("balanced"), None, default=None)

    def _loss(self) -> Loss:
        return LogLoss(self.n_classes_, _PENALTY if self.maxpchance == "auto" else 0.0)

    def _decision(self, total: np.ndarray) -> np.ndarray:
        return (total[:, 0] if self.n_classes_ == 2 else total).copy()

    def _probabilities(self, total: np.ndarray) -> np.ndarray:
        if self.n_classes_ == 2:
            return special.expit(np.hstack([-total, total]))
        return special.softmax(total.copy(), axis=1)


@declared()
class ResidualBoostRegressor(ExposureScore, StagedRegressor, BaseResidualBooster):
    __doc__ = f"""Gradient boosting for numbers, which stops when only noise is left.

    Parameters
    ----------
    loss : str
        The loss to minimise. ``"squared_error"`` predicts means. ``"absolute_error"``
        predicts medians, and is robust to outliers. ``"huber"`` is squared for small
        errors and absolute for large ones. ``"quantile"`` predicts a quantile.
        ``"poisson"`` is for counts (see ``exposure`` in ``fit``); the rounds then add
        up to the logarithm of the rate.
    alpha : float
        The quantile to predict; for ``"huber"``, the share of errors that are small.
    ...

    Attributes
    ----------
    {_ATTRIBUTES}

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from skdtx.ensemble import ResidualBoostRegressor
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> model = ResidualBoostRegressor().fit(X, y)
    >>> model.n_estimators_ < 200, model.score(X, y) > 0.5
    (True, True)
    """

    loss: str = parameter(
        one_of("squared_error", "absolute_error", "huber", "quantile", "poisson"),
        default="squared_error",
    )
    alpha: float = parameter(Interval(Real, 0.0, 1.0, closed="neither"), default=0.9)

    def _loss(self) -> Loss:
        if self.loss in ("huber", "quantile"):
            return (HuberLoss if self.loss == "huber" else QuantileLoss)(self.alpha)
        if self.loss == "poisson":
            return PoissonLoss()
        return SquaredError() if self.loss == "squared_error" else AbsoluteError()

    def _finish(self, rows: Rows, loss: Loss) -> None:
        """Move a quantile by that of the cross-validated errors.

        The rounds fit the quantile of their own rows' errors, which are too small.
        """
        calibrates = self.loss == "quantile" and self.maxpchance == "auto"
        if not calibrates or len(Units.of(rows.sample).strata) < _N_FOLDS:
            return
        errors, random = np.empty(len(rows.positions)), np.random.RandomState(0)
        for _, unseen in deal(rows.sample, _N_FOLDS, random):
            held = np.isin(np.arange(len(errors)), unseen)
            twin = copy(self).set_params(n_iter_no_change=None)
            grower = twin._set_up(rows.select(~held))[0]
            judging = Scores(rows.select(held), self.baseline_, loss, self.n_jobs)
            for rate in self.learning_rates_:
                judging.add(grower.accept(grower.next_trees(rate)[0], rate).trees, rate)
            errors[held] = judging.y - judging.scores[0]
        self._uncalibrated = self.baseline_
        self.baseline_ = self.baseline_ + loss.baseline(rows.sample.but(y=errors))

    @fit_context(prefer_skip_nested_validation=True)
    @with_exposure(BaseResidualBooster.fit)
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        clusters: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> Self:
        return self._fit(X, y, sample_weight, clusters, exposure)

    @wraps(BaseResidualBooster.apply)
    def apply(self, X: Any) -> np.ndarray:
        return super().apply(X)[:, :, 0]

    @property
    def n_outputs_(self) -> int:
        """The number of columns of y: always 1."""
        check_is_fitted(self)
        return 1

    def _predictions(self, total: np.ndarray) -> np.ndarray:
        of_counts = self._fitted_with["loss"] == "poisson"
        return np.exp(total[:, 0]) if of_counts else total[:, 0].copy()
