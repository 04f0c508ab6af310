"""HyperoptSearchCV."""

import copy
import math
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import Tags, check_random_state, get_tags, indexable
from sklearn.utils.parallel import Parallel

from skdtx._base.declared import declared, parameter
from skdtx._base.docs import documented_fit
from skdtx._base.sklearn_private import (
    Interval,
    check_method_params,
    fit_context,
    routed_to_hook,
)
from skdtx._fit.settings import at_least
from skdtx._target import target_of
from skdtx.model_selection._interrupts import end_with_parent, watching_for_interrupts
from skdtx.model_selection._metadata import ACCEPTS, FITTED, BaseSearch, Problem, find
from skdtx.model_selection._search.checkpoint import Checkpoint, identify
from skdtx.model_selection._search.folds import (
    Fold,
    callback_hooks,
    draw_folds,
    run_trials,
    scores_alike,
)
from skdtx.model_selection._search.loop import Loop, progress_bar
from skdtx.model_selection._search.trial import (
    Candidate,
    Scores,
    Trial,
    first_scores,
    fit_records,
    rank_failures_last,
    report_failures,
)


@declared()
class HyperoptSearchCV(BaseSearch):
    __doc__ = f"""Cross-validated parameter search that learns from its earlier trials.

    It is a replacement for :class:`~sklearn.model_selection.RandomizedSearchCV`, and
    draws its candidates with hyperopt. Every trial sees the same folds, no candidate is
    fitted twice, and a search with a checkpoint can be killed and resumed.

    Parameters
    ----------
    estimator : estimator
        The estimator to tune.
    space : dict, list of dicts or hp.choice of dicts
        For each parameter name: an ``hp.*`` expression, a list of options, a SciPy
        distribution or a constant. A choice among dicts of parameters makes those
        parameters conditional.
    n_iter : int
        The maximum number of trials, including initial points and stored trials.
    cv : int, splitter or iterable
        The folds; None gives five. Given ``clusters``, so many folds keep each cluster
        whole. A splitter that shuffles without a seed of its own uses the search's
        ``random_state``.
    scoring : str, callable, list, tuple or dict
        One metric or several. None uses the estimator's ``score``.
    refit : bool, str or callable
        Whether to fit the best candidate on all rows. With several metrics, the name
        of the one that selects it. A callable takes ``cv_results_`` and returns an
        index.
    objective : str
        With several metrics, the one that the search optimizes. None takes the one that
        ``refit`` names, or else the first.
    algo : callable
        A hyperopt algorithm, such as ``hyperopt.anneal.suggest``, but not ``atpe``.
        None is TPE after ten random trials.
    initial_points : list of dicts
        Candidates to try first, exactly as given.
    batch_size : int
        The number of trials that are proposed together and can run in parallel.
    n_jobs : int
        The number of fits to run at once. It does not change the result.
    pre_dispatch : int or str
        The number of fits that are handed to the workers ahead of time.
    random_state : int, RandomState, Generator or None
        Together with ``batch_size``, it fixes the candidates.
    checkpoint : str or path
        A file in which each finished trial is stored. If it exists, the search
        resumes from it.
    timeout : float
        A time limit in seconds, after which this call to ``fit`` starts no new trial.
    n_iter_no_change : int
        Stop after this many trials in a row without a better score.
    error_score : float or "raise"
        The score shown for a fold that fails or scores NaN. Such trials rank last.
    return_train_score : bool
        Whether ``cv_results_`` has training scores too.
    verbose : int
        1 shows a progress bar with the best score so far; 2 adds a line for each fit.

    Attributes
    ----------
    cv_results_ : dict of arrays
        A row for each trial, in order, with the columns of ``RandomizedSearchCV``.
        A ``param_*`` column is masked where its parameter was inactive.
    best_estimator_ : estimator
        The best candidate, fitted on all rows. Absent if ``refit=False``.
    best_score_ : float
        Its mean test score. Absent if ``refit`` is callable.
    {FITTED}
    stop_reason_ : {{"n_iter", "timeout", "n_iter_no_change", "exhausted"}}
        What ended the search. ``"exhausted"`` means that the space had no new
        candidate.
    n_splits_ : int
        The number of folds.

    Examples
    --------
    >>> from hyperopt import hp
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from skdtx.model_selection import HyperoptSearchCV
    >>> X, y = load_iris(return_X_y=True)
    >>> space = {{"max_depth": hp.quniform("max_depth", 1, 3, 1)}}
    >>> tree = DecisionTreeClassifier(random_state=0)
    >>> search = HyperoptSearchCV(tree, space, random_state=0).fit(X, y)
    >>> search.best_params_, search.stop_reason_
    ({{'max_depth': 3}}, 'exhausted')
    """

    space: Any = parameter(kw_only=False)
    n_iter: int = parameter(at_least(1), default=50)
    cv: Any = parameter("cv_object", default=None)
    objective: str | None = parameter(str, None, default=None)
    algo: Callable[..., Any] | None = parameter(callable, None, default=None)
    initial_points: list[Candidate] | None = parameter(list, tuple, None, default=None)
    batch_size: int = parameter(at_least(1), default=4)
    pre_dispatch: int | str = parameter(*ACCEPTS["pre_dispatch"], default="2*n_jobs")
    random_state: Any = parameter("random_state", np.random.Generator, default=None)
    checkpoint: Any = parameter(str, os.PathLike, None, default=None)
    timeout: float | None = parameter(
        Interval(Real, 0, None, closed="left"), None, default=None
    )
    n_iter_no_change: int | None = parameter(at_least(1), None, default=None)

    # BaseSearchCV.fit cannot take stored trials, and gives up on a batch that fails.
    @fit_context(prefer_skip_nested_validation=False)
    @documented_fit("search")
    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Run the search, or resume it from its checkpoint.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Anything that the estimator accepts.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs), default=None
            The target.
        **params : dict
            Metadata for the estimator, the scorer and the splitter, such as
            ``sample_weight`` and ``groups``. ``clusters`` and ``exposure`` go to each
            step that takes them, and the folds and the scores allow for them.
        """
        from skdtx.model_selection._search.proposer import Proposer
        from skdtx.model_selection._search.space import Space

        started = time.monotonic()
        space = Space(self.space, self.estimator)
        problem, routed = self._pose(X, y, params)
        checkpoint = None if self.checkpoint is None else Checkpoint(self.checkpoint)
        seed = self._seed(checkpoint)
        clusters = find("clusters", self.estimator, params)
        folds = draw_folds(self.cv, problem, routed.splitter.split, clusters, seed)
        points = self._initial_points()
        proposer = Proposer(space, self.algo, points, seed)
        if checkpoint:
            identity = identify(problem, folds, space, self.scoring, points)
            problem.seed = seed if checkpoint.seeds_fits else None
            confirm = partial(scores_alike, problem, folds)
            checkpoint.claim(identity, seed, len(folds), proposer.rebuild, confirm)
        refit_metric = self.refit if isinstance(self.refit, str) else None
        loop = Loop(
            proposer,
            self.objective or refit_metric,
            checkpoint,
            n_iter=self.n_iter,
            batch_size=self.batch_size,
            patience=self.n_iter_no_change or self.n_iter,
            deadline=started + (math.inf if self.timeout is None else self.timeout),
        )

        context = self._init_callback_context(max_subtasks=1 + bool(self.refit))
        with self._task(context, problem, routed):
            stop_reason = self._search(loop, problem, folds, context)
            self._tabulate(loop, len(folds))
            self.stop_reason_ = stop_reason
            if self.refit:
                self._refit(problem, routed, context)
        return self

    def _pose(self, X: Any, y: Any, params: dict[str, Any]) -> tuple[Problem, Any]:
        if y is None and get_tags(self.estimator).target_tags.required:
            raise ValueError(
                f"{type(self.estimator).__name__} requires y to be passed, but the "
                "target y is None."
            )
        X, y = indexable(X, y)
        if y is not None and self.scoring is None:
            target_of(self.estimator).check_scorable(y)
        return super()._pose(X, y, check_method_params(X, params))

    def _seed(self, checkpoint: Checkpoint | None) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        if checkpoint and checkpoint.seed is not None:
            return checkpoint.seed
        if isinstance(self.random_state, np.random.Generator):
            return int(self.random_state.integers(2**31))
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _initial_points(self) -> list[Candidate]:
        points = list(self.initial_points or [])
        for point in points:
            if not isinstance(point, dict):
                raise TypeError(
                    f"initial_points must hold dicts of parameters; got {point!r}."
                )
            clone(self.estimator).set_params(**clone(point, safe=False))
        return points

    @contextmanager
    def _task(self, context: Any, problem: Problem, routed: Any) -> Iterator[None]:
        """Tell the callbacks of a task on all the rows."""
        event = {"estimator": self, "X": problem.X, "y": problem.y}
        metadata = routed_to_hook(routed, "on_fit_task_begin")
        context.call_on_fit_task_begin(**event, metadata=metadata)
        yield
        metadata = routed_to_hook(routed, "on_fit_task_end")
        context.call_on_fit_task_end(**event, metadata=metadata)

    def _search(
        self, loop: Loop, problem: Problem, folds: list[Fold], root: Any
    ) -> str:
        """Run the loop, with workers, a progress bar and scikit-learn's callbacks."""
        context = root.subcontext(
            "search", max_subtasks=self.n_iter * len(folds), sequential_subtasks=False
        ).call_on_fit_task_begin(estimator=self)
        parallel = Parallel(
            self.n_jobs,
            pre_dispatch=self.pre_dispatch,
            batch_size=1,
            return_as="generator_unordered",
            initializer=end_with_parent,
        )

        def fit(batch: list[Trial], trials: Iterable[Trial]) -> Iterator[Trial]:
            hooks = callback_hooks(self, context, batch, len(folds))
            return run_trials(trials, problem, folds, parallel, hooks, check_interrupt)

        def report(trial: Trial) -> None:
            self._check_metrics(first_scores([trial]))
            advance(trial.score(loop.objective))

        with (
            watching_for_interrupts() as check_interrupt,
            parallel,
            progress_bar(self.n_iter, self.verbose > 0) as advance,
        ):
            stop_reason = loop.run(fit, report)
        context.call_on_fit_task_end(estimator=self)
        return stop_reason

    def _check_metrics(self, scores: Scores | None) -> None:
        """Check after each trial, since a callable shows its metrics only when run."""
        if isinstance(scores, dict):
            self._check_refit_for_multimetric(scores)
            if self.objective is not None and self.objective not in scores:
                raise ValueError(
                    f"objective={self.objective!r} is not one of the metrics "
                    f"{list(scores)}."
                )

    def _tabulate(self, loop: Loop, n_folds: int) -> None:
        """Set ``cv_results_`` and what follows from it."""
        trials = loop.trials
        fill = np.nan if self.error_score == "raise" else float(self.error_score)
        report_failures(trials, loop.objective, fill)
        candidates = [trial.candidate for trial in trials]
        records = fit_records(trials, fill)
        table = self._format_results(candidates, n_folds, records)
        rank_failures_last(table, trials)

        self.cv_results_, self.n_splits_ = table, n_folds
        self.multimetric_ = isinstance(first_scores(trials), dict)
        self._choose_best(candidates)

    def _refit(self, problem: Problem, routed: Any, root: Any) -> None:
        best = problem.estimator.set_params(**clone(self.best_params_, safe=False))
        data = (problem.X,) if problem.y is None else (problem.X, problem.y)
        context = root.subcontext("refit-with-best-params")
        with (
            watching_for_interrupts(),
            context.propagate_callback_context(best),
            self._task(context, problem, routed),
        ):
            started = time.perf_counter()
            best.fit(*data, **problem.fit_params)
            self.refit_time_ = time.perf_counter() - started
        self.best_estimator_ = best
        if hasattr(best, "feature_names_in_"):
            self.feature_names_in_ = best.feature_names_in_

    def __sklearn_clone__(self) -> Self:
        # clone copies a dict's values one by one, which would split a shared variable.
        twin = super().__sklearn_clone__()
        twin.space = copy.deepcopy(self.space)
        return twin

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inner = copy.deepcopy(get_tags(self.estimator))
        tags.input_tags, tags.target_tags = inner.input_tags, inner.target_tags
        tags.transformer_tags = inner.transformer_tags
        return tags
