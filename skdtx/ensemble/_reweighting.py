"""AdaBoost: each member attends to the rows that those before it got wrong."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.base import clone
from sklearn.utils import Tags, _safe_indexing, check_random_state, get_tags, indexable
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from skdtx._core.sklearn_private import HasMethods, Interval, fit_context
from skdtx.ensemble import _docs
from skdtx.ensemble._base import MAX_SEED, Rows, shares, training_leaves
from skdtx.ensemble._boosting import BoostedClassifier, Patience
from skdtx.ensemble._progress import reporting
from skdtx.ensemble._voters import grows_from_table, reads_raw_input, votes_of
from skdtx.tree import PChanceTreeClassifier
from skdtx.tree._docs import CLASSES

_LIGHTEST = np.finfo(np.float64).eps  # a weight that reached zero could never recover
_ROUNDING = (
    1e-12  # a member that repeats the last one errs at chance, give or take this
)


class _Round(NamedTuple):
    member: Any
    say: float
    error: float
    row_weights: np.ndarray | None


class ReweightingBoostClassifier(BoostedClassifier):
    __doc__ = f"""AdaBoost (SAMME): a weighted vote of members fitted to reweighted rows.

    Every row starts with the same weight. Each round fits a member, lowers the weights
    of the rows that it got right and raises the others. The fit ends early at a perfect
    member, or at one that is no better than chance, which gets no vote.

    Scores and probabilities are those of
    :class:`~sklearn.ensemble.AdaBoostClassifier`: they rank rows well, but the
    probabilities stay close to even.

    Parameters
    ----------
    estimator : classifier, default=None
        The member. By default an unpruned Gini stump, whose parameters can be set all
        the same: ``estimator__maxpchance``, ``estimator__max_depth`` and so on. One that
        takes no ``sample_weight`` is fitted to rows drawn by weight. If X is not all
        numbers, only skdtx estimators and pipelines get it as it is; other members get
        categories as codes and dates as numbers.
    n_estimators : int, default=50
        The most rounds.
    learning_rate : float, default=1.0
        Multiplies each member's vote, and so the change in the rows' weights.
    {_docs.STOPPING}
    tol : float, default=1e-4
        The gain in held-out accuracy that an improvement must exceed.
    store_sample_weights : bool, default=False
        Whether to keep each round's row weights in ``sample_weights_``.
    {_docs.RUNNING}

    Attributes
    ----------
    estimators_ : list of classifiers
        The fitted members.
    n_estimators_ : int
        Their number.
    estimator_weights_ : ndarray of shape (n_estimators_,)
        The weight of each member's vote.
    estimator_errors_ : ndarray of shape (n_estimators_,)
        Each member's weighted error.
    sample_weights_ : ndarray of shape (n_estimators_, n_samples)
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

    _parameter_constraints = {
        **BoostedClassifier._parameter_constraints,
        "estimator": [HasMethods(["fit", "predict"]), None],
        "learning_rate": [Interval(Real, 0.0, None, closed="neither")],
        "store_sample_weights": ["boolean"],
    }
    estimator_weights_: np.ndarray

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        n_iter_no_change: int | None = None,
        validation_fraction: float = 0.1,
        tol: float = 1e-4,
        store_sample_weights: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ):
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.n_iter_no_change = n_iter_no_change
        self.validation_fraction = validation_fraction
        self.tol = tol
        self.store_sample_weights = store_sample_weights
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @fit_context(prefer_skip_nested_validation=False)
    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Boost until a rule says to stop.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Numbers, text, categories, booleans and dates; cells may be missing.
        y : array-like of shape (n_samples,)
            The labels.
        sample_weight : array-like of shape (n_samples,), default=None
            The weights to start from. A row of weight zero is absent.

        Returns
        -------
        self
            The fitted booster.
        """
        template, random = self._template(), check_random_state(self.random_state)
        if grows_from_table(template):
            template._validate_params()
        everything = self._read(X, y, sample_weight, template)
        rows, held = self._split(everything, random)
        fit_member = self._fitter(X, rows, random)
        held_out_accuracy = self._judge(X, held) if held else None
        patience = Patience(self.n_iter_no_change, self.tol)
        rounds: list[_Round] = []

        def state() -> dict[str, Any]:
            return self._state(rounds, patience, rows, len(everything.values))

        with reporting(self, self.n_estimators, X, y, sample_weight, state) as progress:
            weights = shares(rows.sample.weight)  # start every row at 1/n
            for _ in progress.tasks("round", self.n_estimators):
                member, votes = fit_member(weights)
                wrong = votes != rows.sample.y
                error = float((weights * wrong).sum())
                say = self._say(error)
                if say == 0 and rounds:
                    break
                stored = weights if self.store_sample_weights else None
                rounds.append(_Round(member, say, error, stored))
                if held_out_accuracy and patience.runs_out(
                    held_out_accuracy(rounds[-1])
                ):
                    break
                if say == 0 or error == 0:
                    break
                # Lower the right rows; scaling back to a sum of 1 raises the wrong ones.
                weights = shares(weights * np.maximum(wrong, math.exp(-say)))
                weights = np.maximum(weights, _LIGHTEST)
            vars(self).update(state())
        return self

    def _say(self, error: float) -> float:
        """Return the weight of a member's vote: none, unless it beats chance."""
        if error == 0:
            return 1.0
        if error > 1 - 1 / self.n_classes_ - _ROUNDING:
            return 0.0
        return self.learning_rate * math.log(
            (1 - error) / error * (self.n_classes_ - 1)
        )

    def _fitter(
        self, X: Any, rows: Rows, random: np.random.RandomState
    ) -> Callable[[np.ndarray], tuple[Any, np.ndarray]]:
        """Return a function from row weights to a fitted member and its votes."""
        template = self._template()
        names = sorted(n for n in template.get_params() if n.endswith("random_state"))

        def new_member() -> Any:
            seeds = {name: random.randint(MAX_SEED) for name in names}
            return clone(template).set_params(**seeds)

        def fit_tree(weights: np.ndarray) -> tuple[Any, np.ndarray]:
            member = new_member()
            growth = self._fit_tree(member, table, replace(rows.sample, weight=weights))
            return member, growth.tree.prediction.take(training_leaves(growth, table))

        def fit_other(weights: np.ndarray) -> tuple[Any, np.ndarray]:
            member = new_member()
            if has_fit_parameter(member, "sample_weight"):
                member.fit(inputs, labels, sample_weight=weights.copy())
            else:
                drawn = random.choice(len(labels), len(labels), p=shares(weights))
                member.fit(_safe_indexing(inputs, drawn), labels[drawn])
            return member, votes_of(member, inputs, self.classes_)

        if grows_from_table(template):
            table = self._sort(rows)
            return fit_tree
        inputs, labels = self._inputs_of(X, rows), self.classes_[rows.sample.y]
        return fit_other

    def _judge(self, X: Any, held: Rows) -> Callable[[_Round], float]:
        """Return a function that counts in a round, and scores the held-out rows."""
        inputs = self._inputs_of(X, held)
        total = np.zeros((len(held.values), self.n_classes_))

        def accuracy(latest: _Round) -> float:
            self._add_votes(total, latest.member, latest.say, inputs)
            right = self._winners(total) == held.sample.y
            return float(np.average(right, weights=held.sample.weight))

        return accuracy

    def _state(
        self, rounds: list[_Round], patience: Patience, rows: Rows, n_rows: int
    ) -> dict[str, Any]:
        members, says, errors, row_weights = zip(*patience.keep(rounds), strict=True)
        state: dict[str, Any] = {
            "estimators_": list(members),
            "n_estimators_": len(members),
            "estimator_weights_": np.array(says),
            "estimator_errors_": np.array(errors),
            "validation_score_": np.array(patience.scores),
        }
        if self.store_sample_weights:
            state["sample_weights_"] = np.zeros((len(members), n_rows))
            state["sample_weights_"][:, rows.positions] = row_weights
        return state

    def _inputs_of(self, X: Any, rows: Rows) -> Any:
        if reads_raw_input(self._template(), self._schema):
            return _safe_indexing(indexable(X)[0], rows.positions)
        return rows.values

    def _inputs(self, X: Any) -> Any:
        values = self._encode(X)
        raw = reads_raw_input(self.estimators_[0], self._schema)
        return indexable(X)[0] if raw else values

    def _add_votes(
        self, total: np.ndarray, member: Any, say: float, inputs: Any
    ) -> None:
        cells = np.arange(0, total.size, self.n_classes_)
        np.add.at(
            total.reshape(-1), cells + votes_of(member, inputs, self.classes_), say
        )

    def _running_totals(self, inputs: Any) -> Iterator[np.ndarray]:
        n_rows = inputs.shape[0] if hasattr(inputs, "shape") else len(inputs)
        total = np.zeros((n_rows, self.n_classes_))
        for member, say in zip(self.estimators_, self.estimator_weights_, strict=True):
            self._add_votes(total, member, say, inputs)
            yield total

    def _centred(self, total: np.ndarray) -> np.ndarray:
        """Count a vote as 1 for its class, and as -1 in all for the other classes."""
        cast = total[0].sum()
        centred = (self.n_classes_ * total - cast) / (cast or 1.0)
        # Rounded, so that a tie goes to the first class whatever the weights' scale.
        return centred.round(12) / max(self.n_classes_ - 1, 1)

    def _decision(self, total: np.ndarray) -> np.ndarray:
        centred = self._centred(total)
        return 2 * centred[:, 1] if self.n_classes_ == 2 else centred

    def _probabilities(self, total: np.ndarray) -> np.ndarray:
        return special.softmax(
            self._centred(total) / max(self.n_classes_ - 1, 1), axis=1
        )

    @property
    def feature_importances_(self) -> np.ndarray:
        """The members' importances, averaged by the weight of their votes."""
        check_is_fitted(self)
        each = [member.feature_importances_ for member in self.estimators_]
        return shares(self.estimator_weights_ @ np.array(each))

    def _template(self) -> Any:
        return _stump() if self.estimator is None else self.estimator

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters.

        Parameters
        ----------
        deep : bool, default=True
            Whether to include the member's, even if it is the default stump.

        Returns
        -------
        dict
            The values by name.
        """
        params = super().get_params(deep)
        if deep and self.estimator is None:
            params |= {f"estimator__{k}": v for k, v in _stump().get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Setting one of the default stump's makes it ``estimator``.

        Parameters
        ----------
        **params : dict
            The values by name.

        Returns
        -------
        self
            The booster.
        """
        nested = any(name.startswith("estimator__") for name in params)
        if nested and params.get("estimator", self.estimator) is None:
            params["estimator"] = _stump()
        return super().set_params(**params)

    def __sklearn_tags__(self) -> Tags:
        tags, member = super().__sklearn_tags__(), get_tags(self._template()).input_tags
        tags.input_tags.allow_nan, tags.input_tags.sparse = (
            member.allow_nan,
            member.sparse,
        )
        return tags


def _stump() -> PChanceTreeClassifier:
    return PChanceTreeClassifier(
        maxpchance=1.0, select_by="criterion", criterion="gini", max_depth=1
    )
