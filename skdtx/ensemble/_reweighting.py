"""AdaBoost: each member attends to the rows that those before it got wrong."""

import math
from collections.abc import Iterator
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.base import clone
from sklearn.utils import Tags, check_random_state, get_tags, indexable
from sklearn.utils.validation import check_is_fitted

from skdtx._base.declared import declared, parameter, parameters_of
from skdtx._base.docs import CLASSES, documented_fit
from skdtx._base.progress import reporting
from skdtx._base.sklearn_private import HasMethods, Interval, fit_context, num_samples
from skdtx._fit.settings import as_in_trees, at_least
from skdtx._tree.tree import Tree
from skdtx.ensemble import _docs, _voters
from skdtx.ensemble._base import Rows, shares, significant_shares
from skdtx.ensemble._boosting import BoostedClassifier, Patience
from skdtx.ensemble._residual_base import BaseResidualBooster
from skdtx.tree import PChanceTreeClassifier

_LIGHTEST = np.finfo(np.float64).eps  # a weight that reached zero could never recover
_ROUNDING = 1e-12  # a member that repeats the last errs at chance, give or take this
_SHARED: dict[str, Any] = parameters_of(BaseResidualBooster)


@declared()
class ReweightingBoostClassifier(BoostedClassifier):
    __doc__ = f"""AdaBoost (SAMME): a vote of members fitted to reweighted rows.

    Every row starts with the same weight. Each round fits a member, lowers the weights
    of the rows that it got right and raises the others. The fit ends early at a perfect
    member, or at one that is no better than chance, which gets no vote.

    Scores and probabilities are those of
    :class:`~sklearn.ensemble.AdaBoostClassifier`: they rank rows well, but the
    probabilities stay close to 1 / n_classes.

    Parameters
    ----------
    estimator : classifier
        The member. By default an unpruned Gini stump, whose parameters can still be set
        as ``estimator__maxpchance``, ``estimator__max_depth`` and so on. A member that
        takes no ``sample_weight`` is fitted to rows resampled by weight. If X is not
        all numbers, only skdtx estimators and pipelines get it as it is. Other members
        get categories as codes and dates as numbers.
    n_estimators : int
        The maximum number of boosting rounds.
    learning_rate : float
        Multiplies each member's vote, and so the change in the rows' weights.
    tol : float
        The minimum gain in held-out accuracy that counts as an improvement.
    store_sample_weights : bool
        Whether to keep each round's row weights in ``sample_weights_``.

    Attributes
    ----------
    estimator_ : classifier
        The unfitted member that each round copies.
    estimators_ : list of classifiers
        The fitted members.
    n_estimators_ : int
        Their number.
    estimator_weights_ : ndarray of shape (n_rounds,)
        The weight of each member's vote.
    estimator_errors_ : ndarray of shape (n_rounds,)
        Each member's weighted error.
    sample_weights_ : ndarray of shape (n_rounds, n_samples)
        The weights that each member was fitted with, if ``store_sample_weights``. They
        add up to 1; a held-out row has 0.
    validation_score_ : ndarray
        The held-out accuracy after each round that was run; empty if none is held out.
    {_docs.COLUMNS}
    {CLASSES}

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdtx.ensemble import ReweightingBoostClassifier
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = ReweightingBoostClassifier(n_estimators=3).fit(X, y)
    >>> model.estimator_errors_.round(2)
    array([0.33, 0.18, 0.11])
    >>> [round(score, 2) for score in model.staged_score(X, y)]
    [0.67, 0.66, 0.96]
    """

    estimator: Any = parameter(
        HasMethods(["fit", "predict"]), None, default=None, kw_only=False
    )
    n_estimators: int = parameter(at_least(1), default=50)
    learning_rate: float = parameter(
        Interval(Real, 0.0, None, closed="neither"), default=1.0
    )
    n_iter_no_change: int | None = _SHARED["n_iter_no_change"]
    validation_fraction: float = _SHARED["validation_fraction"]
    tol: float = _SHARED["tol"]
    store_sample_weights: bool = parameter("boolean", default=False)
    random_state: Any = as_in_trees("random_state")
    n_jobs: int | None = as_in_trees("n_jobs")
    verbose: int = _SHARED["verbose"]

    @fit_context(prefer_skip_nested_validation=False)
    @documented_fit("booster")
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
            The labels.
        sample_weight : array-like of shape (n_samples,), default=None
            The weights to start from. Rows of weight zero are ignored.
        clusters : array-like of shape (n_samples,), default=None
            A label for each row; rows that share one are not independent. Whole
            clusters are held out, and a member that takes ``clusters`` gets them.
        """
        random = check_random_state(self.random_state)
        if _voters.grows_from_table(self.estimator):
            self.estimator._validate_params()
        everything = self._read(X, y, sample_weight, clusters, self._template())
        self.estimator_ = clone(self._template())
        rows, held = self._split(everything, random)
        trainer = _voters.Trainer(self, X, rows, everything.sample.size, random)
        rounds = _Rounds(self, X, rows, held, len(everything.positions))

        with reporting(
            self, self.n_estimators, X, y, sample_weight, rounds.state
        ) as run:
            weights = shares(rows.sample.weight)  # 1. Start every row at 1/n.
            for _ in run.tasks("round", self.n_estimators):
                member, wrong = trainer.fit(weights)  # 2. Fit.
                error = float((weights * wrong).sum())
                say = self._say(error)
                rounds.add(_Round(member, say, error, weights))
                if rounds.finished:
                    break
                # 3. Lower the weights of the right rows.
                weights = weights * np.maximum(wrong, math.exp(-say))
                # 4. Scale back to a sum of 1, which raises the wrong ones. 5. Repeat.
                weights = np.maximum(shares(weights), _LIGHTEST)
            self.__dict__.update(rounds.state())
        return self

    def _say(self, error: float) -> float:
        """Return the weight of a member's vote: none, unless it beats chance."""
        if error == 0:
            return 1.0
        if error > 1 - 1 / self.n_classes_ - _ROUNDING:
            return 0.0
        odds = (1 - error) / error * (self.n_classes_ - 1)
        return self.learning_rate * math.log(odds)

    def _inputs(self, X: Any) -> Any:
        values = self._encode(X)
        raw = _voters.reads_raw_input(self.estimator_, self._schema)
        return indexable(X)[0] if raw else values

    def _running_totals(self: Any, inputs: Any) -> Iterator[np.ndarray]:
        total = np.zeros((num_samples(inputs), self.n_classes_))
        for member, say in zip(self.estimators_, self.estimator_weights_, strict=True):
            votes = _voters.votes_of(member, inputs, self.classes_)
            _voters.add_votes(total, votes, say)
            yield total

    def _centred(self, total: np.ndarray) -> np.ndarray:
        """Count a vote as 1 for its class, and as -1 in all for the other classes."""
        cast = total.sum(axis=1, keepdims=True)
        centred = (self.n_classes_ * total - cast) / np.where(cast > 0, cast, 1.0)
        # Rounded, so that a tie goes to the first class whatever the weights' scale.
        return centred.round(12) / max(self.n_classes_ - 1, 1)

    def _decision(self, total: np.ndarray) -> np.ndarray:
        centred = self._centred(total)
        return 2 * centred[:, 1] if self.n_classes_ == 2 else centred

    def _probabilities(self, total: np.ndarray) -> np.ndarray:
        scores = self._centred(total) / max(self.n_classes_ - 1, 1)
        return special.softmax(scores, axis=1)

    @property
    def feature_importances_(self: Any) -> np.ndarray:
        """What the members' significant splits gain, by the weight of their votes."""
        check_is_fitted(self)
        each = list(map(_importances, self.estimators_))
        return shares(self.estimator_weights_ @ np.array(each))

    def _template(self) -> Any:
        return _stump() if self.estimator is None else self.estimator

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters; if ``deep``, also the member's, even the default's."""
        params = super().get_params(deep)
        if deep and self.estimator is None:
            params |= {f"estimator__{k}": v for k, v in _stump().get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Setting one of the default stump's makes it ``estimator``."""
        nested = any(name.startswith("estimator__") for name in params)
        if nested and params.get("estimator", self.estimator) is None:
            params["estimator"] = _stump()
        return super().set_params(**params)

    def __sklearn_tags__(self) -> Tags:
        tags, member = super().__sklearn_tags__(), get_tags(self._template()).input_tags
        tags.input_tags.allow_nan = member.allow_nan
        tags.input_tags.sparse = member.sparse
        return tags


class _Round(NamedTuple):
    member: Any
    say: float
    error: float
    row_weights: np.ndarray | None


class _Rounds:
    """The rounds of a fit so far, and whether a rule says that they are enough."""

    def __init__(
        self, booster: Any, X: Any, rows: Rows, held: Rows | None, n_rows: int
    ) -> None:
        self.finished = False
        self._booster, self._n_rows = booster, n_rows
        self._rows, self._held = rows, held
        self._rounds: list[_Round] = []
        self._patience = Patience(booster.n_iter_no_change, booster.tol)
        if held:
            self._held_inputs = _voters.inputs_of(booster, X, held)
            self._held_total = np.zeros((len(held.positions), booster.n_classes_))

    def add(self, latest: _Round) -> None:
        """Record a round. One whose vote is 0 is kept only if it is the first."""
        self.finished = latest.say == 0 or latest.error == 0
        if latest.say == 0 and self._rounds:
            return
        if not self._booster.store_sample_weights:
            latest = latest._replace(row_weights=None)
        self._rounds.append(latest)
        if self._held:
            self.finished |= self._patience.runs_out(self._accuracy(latest, self._held))

    def _accuracy(self, latest: _Round, held: Rows) -> float:
        booster, total = self._booster, self._held_total
        votes = _voters.votes_of(latest.member, self._held_inputs, booster.classes_)
        _voters.add_votes(total, votes, latest.say)
        right = booster._winners(total) == held.sample.y
        return float(np.average(right, weights=held.sample.weight))

    def state(self) -> dict[str, Any]:
        """Return the fitted attributes of the rounds up to the best."""
        kept = self._patience.keep(self._rounds)
        members, says, errors, row_weights = zip(*kept, strict=True)
        state: dict[str, Any] = {
            "estimators_": list(members),
            "n_estimators_": len(members),
            "estimator_weights_": np.array(says),
            "estimator_errors_": np.array(errors),
            "validation_score_": np.array(self._patience.scores),
        }
        if self._booster.store_sample_weights:
            state["sample_weights_"] = np.zeros((len(members), self._n_rows))
            state["sample_weights_"][:, self._rows.positions] = row_weights
        return state


def _importances(member: Any) -> np.ndarray:
    """Return a member's own importances, unless it has a pchance for each split."""
    if isinstance(tree := getattr(member, "tree_", None), Tree):
        return significant_shares(tree)
    return member.feature_importances_


def _stump() -> PChanceTreeClassifier:
    return PChanceTreeClassifier(
        maxpchance=1.0, select_by="auto", criterion="gini", max_depth=1
    )
