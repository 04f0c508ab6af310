"""The fitting of trials on fixed folds."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed

from skdtx._core.sklearn_private import fit_and_score, has_callbacks
from skdtx.model_selection._interrupts import Check
from skdtx.model_selection._search.trial import Candidate, FoldResult, Scores, Trial

Fold = tuple[np.ndarray, np.ndarray]
# The arguments for scikit-learn's callbacks, by trial number and fold.
Hooks = dict[tuple[int, int], dict[str, Any]]


def draw_folds(
    cv: Any, X: Any, y: Any, params: dict[str, Any], seed: int
) -> list[Fold]:
    """Split once for all trials, in a way that a resumed search can repeat."""
    if not isinstance(getattr(cv, "random_state", 0), Integral):
        cv = copy.deepcopy(cv)
        if cv.random_state is None:
            cv.random_state = seed
    folds = [(np.asarray(a), np.asarray(b)) for a, b in cv.split(X, y, **params)]
    if not folds:
        raise ValueError("cv gave no folds. Is it an iterator that has been used up?")
    return folds


@dataclass
class Problem:
    """What every fit needs, and all that a worker is sent.

    joblib's Dask backend scatters each large argument to one worker, and cannot go on
    if that worker is lost. It does not look inside this object, so the data travels
    with each task and the scheduler can run the task again elsewhere.
    """

    estimator: Any
    X: Any
    y: Any
    scorer: Any
    fit_params: dict[str, Any]
    score_params: dict[str, Any]
    callback_arguments: dict[str, Any]
    return_train_score: bool
    raise_errors: bool
    verbose: int


def run_trials(
    trials: Iterable[Trial],
    problem: Problem,
    folds: list[Fold],
    parallel: Parallel,
    hooks: Hooks,
    check_interrupt: Check,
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
        check_interrupt(result.error)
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
    return {
        (trial.number, i): {
            "caller": search,
            "callback_ctx": context.subcontext(
                "candidate-split-evaluation", task_id=trial.number * n_folds + i
            ),
        }
        for trial in batch
        for i in range(n_folds)
    }


def _run_fold(
    task: tuple[int, int],
    problem: Problem,
    candidate: Candidate,
    fold: Fold,
    extra: dict[str, Any],
) -> tuple[tuple[int, int], FoldResult]:
    out = fit_and_score(
        clone(problem.estimator),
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


def as_scores(scores: Any) -> Scores | None:
    """Return a scorer's or a checkpoint's numbers as plain floats."""
    if isinstance(scores, dict):
        return {name: float(score) for name, score in scores.items()}
    return None if scores is None else float(scores)
