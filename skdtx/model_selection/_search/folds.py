"""The fitting of trials on fixed folds."""

import copy
import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed

from skdtx._base.sklearn_private import fit_and_score, has_callbacks, num_samples
from skdtx._data.folds import Fold, cluster_folds
from skdtx._target import target_of
from skdtx.model_selection._metadata import Problem, parts_of
from skdtx.model_selection._search.trial import Candidate, FoldResult, Scores, Trial

# The arguments for scikit-learn's callbacks, by trial number and fold.
Hooks = dict[tuple[int, int], dict[str, Any]]


def draw_folds(
    cv: Any, problem: Problem, params: dict[str, Any], clusters: Any, seed: int
) -> list[Fold]:
    """Split once for all trials, in a way that a resumed search can repeat."""
    if not isinstance(getattr(cv, "random_state", 0), Integral):
        cv = copy.deepcopy(cv)
        if cv.random_state is None:
            cv.random_state = seed
    target, X, y = target_of(problem.estimator), problem.X, problem.y
    if clusters is None:
        drawn = target.splitter(cv, y).split(X, y, **params)
    else:
        sample = target.to_split(y, num_samples(X), clusters)
        drawn = cluster_folds(cv, X, sample, params.get("groups"), seed, y)
    folds = [(np.asarray(train), np.asarray(test)) for train, test in drawn]
    if not folds:
        raise ValueError("cv gave no folds. Is it an iterator that has been used up?")
    return folds


def run_trials(
    trials: Iterable[Trial],
    problem: Problem,
    folds: list[Fold],
    parallel: Parallel,
    hooks: Hooks,
    check_interrupt: Callable[[], None],
) -> Iterator[Trial]:
    """Fit each trial on every fold, and yield it as soon as it is finished.

    ``trials`` is read only as workers fall free.
    """
    started: dict[int, Trial] = {}
    results: dict[int, dict[int, FoldResult]] = defaultdict(dict)

    def tasks() -> Iterator[Any]:
        for trial in trials:
            started[trial.number] = trial
            for i, fold in enumerate(folds):
                task = trial.number, i
                extra = {"split_progress": (i, len(folds)), **hooks.get(task, {})}
                yield delayed(_run_fold)(task, problem, trial.candidate, fold, extra)

    for (number, i), result in parallel(tasks()):
        check_interrupt()
        results[number][i] = result
        if len(results[number]) == len(folds):
            started[number].folds = [results[number][i] for i in range(len(folds))]
            yield started[number]


def callback_hooks(
    search: Any, context: Any, batch: list[Trial], n_folds: int
) -> Hooks:
    """Make the callback contexts now, as none may appear while one is pickled."""
    if not has_callbacks(search):
        return {}  # each context would carry all the earlier ones to its worker
    hooks = {}
    for trial, i in product(batch, range(n_folds)):
        task_id = trial.number * n_folds + i
        task = context.subcontext("candidate-split-evaluation", task_id=task_id)
        hooks[trial.number, i] = {"caller": search, "callback_ctx": task}
    return hooks


def _run_fold(
    task: tuple[int, int],
    problem: Problem,
    candidate: Candidate,
    fold: Fold,
    extra: dict[str, Any],
) -> tuple[tuple[int, int], FoldResult]:
    model = clone(problem.estimator)
    if problem.seed is not None:
        candidate = clone(candidate, safe=False)
        _seed([model, *candidate.values()], problem.seed)
    out = fit_and_score(
        model,
        problem.X,
        problem.y,
        scorer=problem.scorer,
        train=fold[0],
        test=fold[1],
        verbose=problem.verbose,
        parameters=candidate,
        fit_params=problem.fit_params,
        score_params=problem.score_params,
        return_train_score=problem.return_train_score,
        return_times=True,
        # The user's error_score is put in at the end, so that it never steers.
        error_score="raise" if problem.raise_errors else np.nan,
        **problem.callback_arguments,
        **extra,
    )
    result = FoldResult(out["fit_time"], out["score_time"], error=out["fit_error"])
    if result.error is None:
        result.test = as_scores(out["test_scores"])
        result.train = as_scores(out.get("train_scores"))
    return task, result


def _seed(estimators: list[Any], seed: int) -> None:
    for estimator in estimators:
        for part in parts_of(estimator):
            if vars(part).get("random_state", seed) is None:
                part.random_state = seed


def scores_alike(problem: Problem, folds: list[Fold], stored: Trial) -> bool:
    """Fit a stored trial again. It may score otherwise only if it scores at random."""
    problem = replace(problem, raise_errors=False, verbose=0)

    def rerun(fold: Fold) -> FoldResult:
        return _run_fold((stored.number, 0), problem, stored.candidate, fold, {})[1]

    for fold, then in zip(folds, stored.folds, strict=True):
        before = _global_random_state()
        if not _agree(now := rerun(fold), then):
            return before != _global_random_state() or not _agree(now, rerun(fold))
    return True


def _global_random_state() -> bytes:
    return pickle.dumps(np.random.get_state())  # noqa: NPY002


def _agree(one: FoldResult, other: FoldResult) -> bool:
    a, b = (r.test if isinstance(r.test, dict) else {"": r.test} for r in (one, other))
    if a.keys() != b.keys():
        return False
    pairs = np.array([(a[name], b[name]) for name in a], dtype=np.float64)
    return np.allclose(pairs[:, 0], pairs[:, 1], rtol=1e-6, atol=1e-12, equal_nan=True)


def as_scores(scores: Any) -> Scores | None:
    """Return a scorer's or a checkpoint's numbers as plain floats."""
    if isinstance(scores, dict):
        return {name: float(score) for name, score in scores.items()}
    return None if scores is None else float(scores)
