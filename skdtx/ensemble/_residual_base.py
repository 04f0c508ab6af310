"""Gradient boosting: each round's trees fit the residuals of all before them."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from skdtx._core.progress import reporting
from skdtx._core.sample import Sample
from skdtx._core.sklearn_private import Interval, fit_context
from skdtx._engine.table import Table
from skdtx.ensemble._base import MAX_SEED, TREE_CONSTRAINTS, Rows, shares
from skdtx.ensemble._boosting import BaseBooster, Patience
from skdtx.ensemble._losses import Loss
from skdtx.ensemble._schedule import rate_in_round
from skdtx.ensemble._shallow import route_shallow
from skdtx.tree import PChanceTreeRegressor

_CELLS_FOR_THREADS = 100_000  # with fewer, starting threads costs more than they save

Members = list[PChanceTreeRegressor]  # one for each score


class _Round(NamedTuple):
    members: Members
    rate: float
    loss: float


class BaseResidualBooster(BaseBooster):
    """A gradient booster, less its loss."""

    learning_rate: Any
    subsample: float
    maxpchance: float
    learning_rates_: np.ndarray

    _parameter_constraints = {
        **BaseBooster._parameter_constraints,
        **TREE_CONSTRAINTS,
        "learning_rate": [
            Interval(Real, 0.0, None, closed="left"),
            "array-like",
            callable,
        ],
        "subsample": [Interval(Real, 0.0, 1.0, closed="right")],
    }

    @abstractmethod
    def _loss(self) -> Loss:
        """Return the loss to lower."""

    @fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Boost until a rule says to stop.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Numbers, text, categories, booleans and dates; cells may be missing.
        y : array-like of shape (n_samples,)
            The target.
        sample_weight : array-like of shape (n_samples,), default=None
            See ``weight_kind``. A row of weight zero is absent.

        Returns
        -------
        self
            The fitted booster.
        """
        random = check_random_state(self.random_state)
        rows = self._read(X, y, sample_weight, self)
        settings = self._tree_settings(rows.sample.size)
        rows, held = self._split(rows, random)
        table, sample, loss = self._sort(rows), rows.sample, self._loss()
        self.baseline_ = loss.baseline(sample)
        self.n_trees_per_iteration_ = len(self.baseline_)
        training = _Scores(rows, self._start(rows.values), loss)
        judging = _Scores(held, self._start(held.values), loss) if held else None
        tol = self.tol * judging.loss() if judging else 0.0
        patience = Patience(self.n_iter_no_change, tol)
        rounds: list[_Round] = []
        state = partial(_state, rounds, patience)

        with reporting(self, self.n_estimators, X, y, sample_weight, state) as progress:
            for number in progress.tasks("round", self.n_estimators):
                rate = rate_in_round(self.learning_rate, number)
                members = self._next_trees(
                    table, sample, settings, training.scores, rate, random
                )
                finished = self._only_noise(members)
                if finished and rounds:
                    break
                rounds.append(_Round(members, rate, training.add(members, rate)))
                if judging:
                    finished |= patience.runs_out(-judging.add(members, rate))
                if finished:
                    break
            self.__dict__.update(state())
        return self

    def _next_trees(
        self,
        table: Table,
        sample: Sample,
        settings: dict[str, Any],
        scores: np.ndarray,
        rate: float,
        random: np.random.RandomState,
    ) -> Members:
        """Fit a tree to each row of residuals."""
        loss, seeds = self._loss(), random.randint(MAX_SEED, size=len(scores)).tolist()
        residuals = loss.residuals(sample.y, scores)
        longest = loss.longest_move / rate if rate else np.inf

        def fit_tree(k: int, drawn: Sample) -> PChanceTreeRegressor:
            member = PChanceTreeRegressor(**settings, random_state=seeds[k])
            target = replace(drawn, y=residuals[k], classes=None)
            growth = self._fit_tree(member, table, target)
            steps = loss.steps(growth, target, sample.y, scores[k])
            value = growth.tree.value.copy()
            value[growth.tree.is_leaf, 0, 0] = steps.clip(-longest, longest)
            member.tree_ = replace(growth.tree, value=value)
            return member

        def fit_trees(drawn: Sample) -> Members:
            if len(scores) == 1 or table.keys.size < _CELLS_FOR_THREADS:
                return [fit_tree(k, drawn) for k in range(len(scores))]
            threads = Parallel(self.n_jobs, require="sharedmem")
            return threads(delayed(fit_tree)(k, drawn) for k in range(len(scores)))

        members = fit_trees(_subsample(sample, self.subsample, random))
        if self._only_noise(members):
            # A draw of rows or columns, or a many-valued column that wins by score, can
            # hide a significant split. Look at everything before giving up.
            settings = settings | {"max_features": None, "select_by": "pchance"}
            members = fit_trees(sample)
        return members

    def _only_noise(self, members: Members) -> bool:
        trees, loss = (member.tree_ for member in members), self._loss()
        return self.maxpchance < 1 and all(map(loss.found_nothing, trees))

    def _start(self, values: np.ndarray) -> np.ndarray:
        return np.repeat(self.baseline_[:, np.newaxis], len(values), axis=1)

    def _running_totals(self, inputs: np.ndarray) -> Iterator[np.ndarray]:
        scores = self._start(inputs)
        for members, rate in zip(self.estimators_, self.learning_rates_, strict=True):
            _add_round(scores, members, rate, inputs)
            yield scores.T

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the decrease in the residuals' squared error."""
        check_is_fitted(self)
        decreases = [
            sum(member.tree_.impurity_decreases() for member in members)
            for members in self.estimators_
        ]
        return shares(self.learning_rates_ @ np.array(decreases))


@dataclass(frozen=True)
class _Scores:
    """The scores of some rows, kept up to date as rounds come in."""

    rows: Rows
    scores: np.ndarray
    measure: Loss

    def loss(self) -> float:
        return self.measure.mean(self.rows.sample, self.scores)

    def add(self, members: Members, rate: float) -> float:
        """Add a round, and return the loss after it."""
        _add_round(self.scores, members, rate, self.rows.values)
        return self.loss()


def _add_round(
    scores: np.ndarray, members: Members, rate: float, values: np.ndarray
) -> None:
    for its_scores, member in zip(scores, members, strict=True):
        tree = member.tree_
        its_scores += (rate * tree.prediction).take(route_shallow(tree, values))


def _subsample(sample: Sample, share: float, random: np.random.RandomState) -> Sample:
    """Draw a share of the observations."""
    if share == 1:
        return sample
    if sample.repeats.max() > 1:
        # Dropping a whole row of many repeats would make up a significant pattern.
        trials = np.ceil(np.minimum(sample.repeats, 1e9)).astype(np.int32)
        kept = random.binomial(trials, share) / trials
        if kept.any():
            repeats = np.where(kept > 0, sample.repeats * kept, 1.0)
            return replace(sample.reweighted(kept), repeats=repeats)
    n_rows = len(sample.y)
    return sample.reweighted(random.permutation(n_rows) < max(int(share * n_rows), 1))


def _state(rounds: list[_Round], patience: Patience) -> dict[str, Any]:
    members, rates, losses = zip(*patience.keep(rounds), strict=True)
    return {
        "estimators_": np.array(members, dtype=object),
        "n_estimators_": len(members),
        "learning_rates_": np.array(rates),
        "train_score_": np.array(losses),
        "validation_score_": np.array(patience.scores),
    }
