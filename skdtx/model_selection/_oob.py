"""A grid search that scores forests on their out-of-bag rows."""

import warnings
from itertools import takewhile
from numbers import Integral, Number
from typing import Any, Self

import numpy as np
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import ParameterGrid
from sklearn.utils import Tags, get_tags, indexable
from sklearn.utils.parallel import Parallel, delayed

from skdtx._base.declared import declared, parameter
from skdtx._base.docs import documented_fit
from skdtx._base.progress import reporting
from skdtx._base.sklearn_private import fit_context
from skdtx.model_selection._interrupts import end_with_parent, watching_for_interrupts
from skdtx.model_selection._metadata import FITTED, BaseSearch
from skdtx.model_selection._oob_trial import Candidates, Outcome, Trial, folds_if_needed


@declared()
class OOBGridSearch(BaseSearch):
    __doc__ = f"""Search a grid of a forest's parameters, using out-of-bag scores.

    Each row is predicted by the trees that were not trained on it, so a candidate needs
    only one fit. Candidates that differ only in ``n_estimators`` share the fit of the
    largest forest. Rows that were never out of bag are left out of a score. Results and
    methods are those of :class:`~sklearn.model_selection.GridSearchCV`, with one split.

    Parameters
    ----------
    estimator : estimator
        A forest with ``bootstrap=True``, from skdtx or scikit-learn, a bagging
        estimator, or a Pipeline that ends in one of those. If an earlier step requires
        y, or the forest cannot leave ``clusters`` out, no row is truly out of bag. Each
        is then predicted by a model that was fitted on the other four of five folds.
    param_grid : dict or list of dicts
        The values to try for each parameter.
    scoring : str, callable, list, tuple or dict
        One or several scorers. By default accuracy, R² in regression, or D² of counts
        with an exposure.
    n_jobs : int
        How many forests to fit at once.
    refit : bool, str or callable
        Whether to keep ``best_estimator_``; with several scorers, the name of the one
        to choose by. The best candidate is kept as it was scored, without another fit.
        A callable takes ``cv_results_`` and returns the index of a candidate, which may
        have to be fitted again.
    verbose : int
        1 shows a progress bar. For other reports, see ``set_callbacks``.
    error_score : "raise" or float
        The score given to a candidate that fails, with a warning. ``"raise"`` raises
        its error instead.
    return_train_score : bool
        Whether to score the whole forest on the training rows too.

    Attributes
    ----------
    cv_results_ : dict of ndarray
        A row for each candidate. The ``test`` scores are the out-of-bag ones. Where
        candidates share a fit, their fit times are proportional to their numbers of
        trees.
    best_estimator_ : estimator
        The best candidate, fitted, if ``refit`` is set. Its forest has the out-of-bag
        attributes.
    best_score_ : float
        Its out-of-bag score, unless ``refit`` is a function.
    {FITTED}
    n_splits_ : int
        Always 1.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from skdtx.ensemble import PChanceForestRegressor
    >>> from skdtx.model_selection import OOBGridSearch
    >>> grid = {{"n_estimators": [20, 100], "max_features": [0.3, 1.0]}}
    >>> search = OOBGridSearch(PChanceForestRegressor(random_state=0), grid)
    >>> search.fit(*load_diabetes(return_X_y=True)).best_params_
    {{'max_features': 0.3, 'n_estimators': 100}}
    """

    param_grid: Any = parameter(dict, list, kw_only=False)
    cv = None  # the inherited metadata routing asks for a splitter

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = get_tags(self.estimator).input_tags.allow_nan
        tags.target_tags.required = True
        return tags

    @fit_context(prefer_skip_nested_validation=False)
    @documented_fit("search")
    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Fit and score the candidates, and keep the best.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The training rows.
        **params : dict
            Passed to the estimator's ``fit``. ``sample_weight`` also weights the
            scores. ``clusters`` and ``exposure`` go to each step that takes them, and
            the scores allow for them.
        """
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        X, y = indexable(X, y)
        problem, _ = self._pose(X, y, params)
        candidates = list(ParameterGrid(self.param_grid))
        folds = folds_if_needed(problem, candidates, params)
        trial = Trial(**vars(problem), folds=folds)
        families = _families(candidates, trial.size_parameter)
        outcomes: dict[int, Outcome] = {}

        def state() -> dict[str, Any] | None:
            return {} if hasattr(self, "best_estimator_") else None

        weight = params.get("sample_weight")
        with (
            watching_for_interrupts() as check_interrupt,
            reporting(self, len(families), X, y, weight, state) as progress,
        ):
            workers = Parallel(
                self.n_jobs,
                prefer="threads",
                return_as="generator",
                initializer=end_with_parent,
            )
            wanted = takewhile(lambda family: not progress.stopped, families)
            finished = workers(delayed(trial.run)(family) for family in wanted)
            for _ in progress.tasks("forest", len(families)):
                family = next(finished)
                check_interrupt()
                outcomes = self._dropping_losers(outcomes | family)
            list(finished)  # wait for the forests that were under way at a stop
            done = sorted(outcomes)
            self._record([candidates[i] for i in done], [outcomes[i] for i in done])
            if self.refit:
                self._keep(outcomes[done[self.best_index_]], trial)
        return self

    def _dropping_losers(self, outcomes: dict[int, Outcome]) -> dict[int, Outcome]:
        """Let go of every forest but the best so far."""

        def merit(i: int) -> tuple[float, int]:
            score = outcomes[i].scores.get("test_scores", np.nan)
            score = score.get(self.refit, np.nan) if isinstance(score, dict) else score
            return np.nan_to_num(score, nan=-np.inf), -i

        best = max(outcomes, key=merit)
        return {
            i: outcome if i == best else outcome._replace(model=None, means=None)
            for i, outcome in outcomes.items()
        }

    def _record(
        self, candidates: list[dict[str, Any]], outcomes: list[Outcome]
    ) -> None:
        """Set ``cv_results_`` and choose the winner, as ``GridSearchCV`` does."""
        _report_failures(outcomes, self.error_score)
        example = next(o.scores["test_scores"] for o in outcomes if o.error is None)
        self.multimetric_, self.n_splits_ = isinstance(example, dict), 1
        failed = self.error_score
        if self.multimetric_:
            self._check_refit_for_multimetric(example)
            failed = dict.fromkeys(example, failed)
        rows = [
            {"test_scores": failed, "train_scores": failed, **outcome.scores}
            for outcome in outcomes
        ]
        self.cv_results_ = self._format_results(candidates, 1, rows)
        self._choose_best(candidates)

    def _keep(self, winner: Outcome, trial: Trial) -> None:
        if winner.model is None and winner.error is None:
            winner = trial.run({0: self.best_params_})[0]
        if winner.error is not None:
            raise winner.error
        trial.describe_out_of_bag(winner)
        self.best_estimator_ = winner.model
        self.refit_time_ = winner.scores["fit_time"]
        if hasattr(winner.model, "feature_names_in_"):
            self.feature_names_in_ = winner.model.feature_names_in_


def _families(
    candidates: list[dict[str, Any]], size_parameter: str
) -> list[Candidates]:
    """Group the candidates that differ only in a valid number of trees."""
    families: dict[frozenset[Any], Candidates] = {}
    for i, candidate in enumerate(candidates):
        size = candidate.get(size_parameter)
        shared = isinstance(size, Integral) and int(size) > 0
        # With its type, as max_features=1 and 1.0 are equal and mean different things.
        key = frozenset(
            (name, type(value), value if isinstance(value, Number | str) else id(value))
            if not (shared and name == size_parameter)
            else name
            for name, value in candidate.items()
        )
        families.setdefault(key, {})[i] = candidate
    return list(families.values())


def _report_failures(outcomes: list[Outcome], error_score: float) -> None:
    errors = [outcome.error for outcome in outcomes if outcome.error is not None]
    if len(errors) == len(outcomes):
        raise errors[0]
    if errors:
        causes = "\n".join(dict.fromkeys(f"{type(e).__name__}: {e}" for e in errors))
        warnings.warn(
            f"{len(errors)} of {len(outcomes)} candidates failed, and score "
            f"{error_score}:\n{causes}",
            FitFailedWarning,
            stacklevel=4,
        )
