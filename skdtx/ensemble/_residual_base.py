"""Gradient boosting: each round's trees fit the residuals of all before them."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from skdtx._base.declared import declared, parameter
from skdtx._base.docs import ROWS, TRAINING_ROWS, documented
from skdtx._base.progress import reporting
from skdtx._base.sklearn_private import Interval, fit_context
from skdtx._data.monotonic import read_directions
from skdtx._engine import add_predictions, route_all
from skdtx._fit.settings import TreeParameters, at_least, one_of
from skdtx._target import target_of
from skdtx.ensemble._bags import checksum_of
from skdtx.ensemble._base import Rows, shares, significant_decreases
from skdtx.ensemble._boosting import BaseBooster, by_column
from skdtx.ensemble._losses import Loss
from skdtx.ensemble._rounds import Round, RoundGrower, Scores
from skdtx.ensemble._schedule import rate_in_round
from skdtx.ensemble._stopping import Evidence, HeldOut, Stopping


@declared(without=("shrinkage", "criterion", "pruner"))
class _BoosterParameters(TreeParameters):
    """What a gradient booster takes.

    Parameters
    ----------
    maxpchance : float or "auto"
        ``"auto"`` keeps every split, but shrinks its step by its evidence, and stops
        once rounds no longer help the rows that ``subsample`` leaves out. On noise it
        predicts a constant. 1.0 is the textbook method, which shrinks no split and
        runs every round. Below 1, splits of a higher pchance are removed, and boosting
        stops once no split of the residuals is significant.
    n_estimators : int
        The maximum number of boosting rounds.
    learning_rate : float, sequence or callable
        Shrinks each round's trees. A sequence has a rate for each round, and its last
        is used for all later ones. A function is given the round, counted from 0.
    subsample : float
        The share of the rows or clusters that is drawn at random for each round.
    ...
    n_iter_no_change : int
        Hold rows out, stop once their score has not improved for this many rounds, and
        keep the rounds up to the best. By default no row is held out.
    validation_fraction : float
        The share of the rows or clusters to hold out, stratified by class.
    tol : float
        The minimum decrease in held-out loss that counts as an improvement, as a share
        of that loss before the first round.
    warm_start : bool
        Whether ``fit`` keeps the rounds that it has, and adds only the rest. The
        categories, the labels and the held-out rows stay those of the first fit. A
        setting that the kept rounds do not meet, such as another loss, is refused.
    verbose : int
        1 shows a progress bar. For other reports, see ``set_callbacks``.
    """

    n_estimators: int = parameter(at_least(1), default=1000)
    learning_rate: Any = parameter(
        Interval(Real, 0.0, None, closed="left"), "array-like", callable, default=0.15
    )
    subsample: float = parameter(Interval(Real, 0.0, 1.0, closed="right"), default=0.7)
    maxpchance: Any = parameter(
        Interval(Real, 0.0, 1.0, closed="both"), one_of("auto"), default="auto"
    )
    select_by: str = parameter(default="auto")
    max_depth: int | None = parameter(default=7)
    max_features: Any = parameter(default=0.5)
    max_bins: int | None = parameter(default=255)
    random_state: Any = parameter(default=0)
    n_iter_no_change: int | None = parameter(at_least(1), None, default=None)
    validation_fraction: float = parameter(
        Interval(Real, 0.0, 1.0, closed="neither"), default=0.1
    )
    tol: float = parameter(Interval(Real, 0.0, None, closed="left"), default=1e-4)
    warm_start: bool = parameter("boolean", default=False)
    verbose: int = parameter("verbose", default=0)


class BaseResidualBooster(_BoosterParameters, BaseBooster):
    """A gradient booster, without its loss."""

    baseline_: np.ndarray
    learning_rates_: np.ndarray
    train_score_: np.ndarray
    _held_out: tuple[int, np.ndarray] | None = None  # the rows' checksum, and positions
    _uncalibrated: np.ndarray | None = None  # the baseline that the rounds grew from

    @abstractmethod
    def _loss(self) -> Loss:
        """Return the loss to minimise."""

    @fit_context(prefer_skip_nested_validation=True)
    @documented(TRAINING_ROWS)
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        clusters: ArrayLike | None = None,
    ) -> Self:
        """Add rounds until ``n_estimators`` or a stopping rule is reached.

        Parameters
        ----------
        y : array-like of shape (n_samples,)
            The target.
        clusters : array-like of shape (n_samples,), default=None
            A label for each row; rows that share one are not independent. Whole
            clusters are held out and subsampled, and the test allows for them.

        Returns
        -------
        self
            The fitted booster.
        """
        return self._fit(X, y, sample_weight, clusters, None)

    def _fit(
        self, X: Any, y: Any, sample_weight: Any, clusters: Any, exposure: Any
    ) -> Self:
        if self.warm_start and self.__sklearn_is_fitted__():
            rows = self._read_more(X, y, sample_weight, clusters, "rounds", exposure)
            kept = self.estimators_.tolist(), self.learning_rates_, self.train_score_
            rounds = list(map(Round, *kept))
        else:
            rows = self._read(X, y, sample_weight, clusters, self, exposure)
            rounds = []
        grower, training, judging = self._set_up(rows)
        if judging is not None:
            rule: Stopping = HeldOut(judging, self.n_iter_no_change, self.tol)
        elif self.maxpchance == "auto":
            rule = Evidence(grower, training, rate_in_round(self.learning_rate, 0))
        else:
            rule = Stopping()
        rule.resume(rounds, grower)
        state, n_more = partial(_state, rounds, rule), self.n_estimators - len(rounds)
        with reporting(self, n_more, X, y, sample_weight, state) as progress:
            for _ in progress.tasks("round", n_more):
                rate = rate_in_round(self.learning_rate, len(rounds))
                trees, finished = grower.next_trees(rate)
                if finished and rounds:
                    break
                rounds.append(grower.accept(trees, rate))
                if rule.runs_out(rounds[-1]) or finished:
                    break
            self.__dict__.update(state())
        self._finish(training.rows, training.loss)
        return self

    def _finish(self, rows: Rows, loss: Loss) -> None:
        """Change ``baseline_``, if need be, once the rounds have grown from it."""

    def _set_up(self, rows: Rows) -> tuple[RoundGrower, Scores, Scores | None]:
        """Return the grower, and the scores of the training and the held-out rows."""
        random = check_random_state(self.random_state)
        settings = self._member_parameters(rows.sample.size) | {"shrinkage": 0.0}
        if read_directions(settings["monotonic_cst"], self._schema):
            target_of(self).check_monotonic(rows.sample)
        sample = rows.sample.class_weighted(getattr(self, "class_weight", None))
        # Rates per mean exposure give the same losses and gains in any unit.
        if (unit := sample.mean_exposure or 1.0) != 1.0:
            sample = replace(sample, y=sample.y * unit, weight=sample.weight / unit)
        rows, held = self._split(rows._replace(sample=sample), random)
        if not self.__sklearn_is_fitted__():
            self.baseline_ = self._loss().baseline(rows.sample) - np.log(unit)
            self.n_trees_per_iteration_ = len(self.baseline_)
        elif self._uncalibrated is not None:
            self.baseline_ = self._uncalibrated
        self.__dict__.pop("_uncalibrated", None)
        start = self.baseline_ + np.log(unit)
        training = Scores(rows, start, self._loss(), self.n_jobs)
        judging = Scores(held, start, self._loss(), self.n_jobs) if held else None
        return RoundGrower(self, settings, training, random), training, judging

    def _hold_out(self, rows: Rows, random: np.random.RandomState) -> np.ndarray:
        """Draw the rows; but a warm start must not judge by rows that it grew from."""
        held, checksum = super()._hold_out(rows, random), checksum_of(rows.sample)
        before = self._held_out if self.__sklearn_is_fitted__() else None
        if before is not None and before[0] == checksum:
            return np.isin(rows.positions, before[1])
        self._held_out = checksum, rows.positions[held]
        return held

    @documented(ROWS)
    def apply(self, X: Any) -> np.ndarray:
        """Return the leaf that each row reaches in each tree.

        Returns
        -------
        ndarray of shape (n_samples, n_rounds, n_trees_per_iteration)
            Node numbers in each member's ``tree_``. A regressor's has no last axis.
        """
        values = by_column(self._encode(X), self.n_jobs)
        trees = [member.tree_ for member in self.estimators_.flat]
        leaves = route_all(trees, values, self.n_jobs).T
        return leaves.reshape(len(leaves), *self.estimators_.shape)

    def _start(self, values: Any) -> np.ndarray:
        """Return the baseline of each row, stored score by score."""
        return np.repeat(self.baseline_[:, np.newaxis], values.shape[0], axis=1).T

    def _total(self, X: Any) -> np.ndarray:
        values = by_column(self._encode(X), self.n_jobs)
        trees, scores = [m.tree_ for m in self.estimators_.flat], self._start(values)
        rates = self.learning_rates_.repeat(self.n_trees_per_iteration_)
        add_predictions(trees, rates, values, scores, self.n_jobs)
        return scores

    def _running_totals(self, inputs: Any) -> Iterator[np.ndarray]:
        scores = self._start(inputs)
        for members, rate in zip(self.estimators_, self.learning_rates_, strict=True):
            trees = [member.tree_ for member in members]
            add_predictions(trees, np.full(len(trees), rate), inputs, scores)
            yield scores

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of what the significant splits gain; zeros if none."""
        check_is_fitted(self)
        decreases = [
            sum(significant_decreases(member.tree_) for member in members)
            for members in self.estimators_
        ]
        return shares(self.learning_rates_ @ np.array(decreases))


def _state(rounds: list[Round], rule: Stopping) -> dict[str, Any]:
    members, rates, losses = zip(*rule.keep(rounds), strict=True)
    estimators = np.fromiter(chain.from_iterable(members), dtype=object)
    return {
        "estimators_": estimators.reshape(len(members), -1),
        "n_estimators_": len(members),
        "learning_rates_": np.array(rates),
        "train_score_": np.array(losses),
        "validation_score_": np.array(rule.scores),
    }
