"""The record of a trial, and the passage from a list of them to ``cv_results_``."""

import math
import warnings
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.exceptions import FitFailedWarning

Candidate = dict[str, Any]
Draw = dict[str, float]
Scores = float | dict[str, float]
_ERRORS_SHOWN = 3


@dataclass
class FoldResult:
    """One fit. It has an error or test scores, and never both."""

    fit_time: float
    score_time: float
    test: Scores | None = None
    train: Scores | None = None
    error: str | None = None


@dataclass
class Trial:
    """A candidate and, once it is finished, its result on each fold."""

    number: int
    candidate: Candidate
    draw: Draw
    folds: list[FoldResult] = field(default_factory=list)

    def score(self, objective: str | None) -> float:
        """Return the mean test score, which is NaN if any fold failed.

        Of several metrics, ``objective`` names the one; None takes the first.
        """
        total = 0.0
        for fold in self.folds:
            scores = fold.test
            if isinstance(scores, dict):
                scores = scores.get(objective or next(iter(scores)))
            total += math.nan if scores is None else scores
        return total / len(self.folds)


class AllTrialsFailedError(ValueError, TypeError):
    """Stands in for the estimator's own errors, which may be of either kind."""


def first_scores(trials: list[Trial]) -> Scores | None:
    """Return the scores of any fit that worked, to show which metrics there are."""
    scores = [f.test for trial in trials for f in trial.folds if f.test is not None]
    # A callable that gives a dict leaves a single NaN where it raises.
    return max(scores, key=lambda one: isinstance(one, dict), default=None)


def report_failures(trials: list[Trial], objective: str | None, fill: float) -> None:
    """Warn once about the fits that failed, or raise if no trial has a score."""
    folds = [fold for trial in trials for fold in trial.folds]
    errors = Counter(fold.error for fold in folds if fold.error)
    details = "".join(
        f"\n\n{count} fits failed with:\n{error}"
        for error, count in errors.most_common(_ERRORS_SHOWN)
    )
    advice = f"Set error_score='raise' to debug.{details}"
    unscored = all(math.isnan(trial.score(objective)) for trial in trials)
    if errors.total() == len(folds) or (unscored and math.isnan(fill)):
        raise AllTrialsFailedError(
            f"All the {len(trials)} trials failed: {errors.total()} of {len(folds)} "
            f"fits failed, and no trial has a score on every fold. {advice}"
        )
    if errors:
        warnings.warn(
            f"{errors.total()} fits failed out of a total of {len(folds)}. Their "
            f"scores are set to {fill}. {advice}",
            FitFailedWarning,
            stacklevel=4,
        )


def fit_records(trials: list[Trial], fill: float) -> list[dict[str, Any]]:
    """Return each fit in the form that scikit-learn's searches tabulate."""
    template = first_scores(trials)

    def filled(scores: Any) -> Any:
        return fill if scores is None or math.isnan(scores) else scores

    def complete(scores: Scores | None) -> Any:
        if not isinstance(template, dict):
            return filled(scores)
        known = scores if isinstance(scores, dict) else {}
        return {name: filled(known.get(name)) for name in template}

    return [
        {
            "fit_time": fold.fit_time,
            "score_time": fold.score_time,
            "test_scores": complete(fold.test),
            "train_scores": complete(fold.train),
        }
        for trial in trials
        for fold in trial.folds
    ]


def rank_failures_last(results: dict[str, Any], trials: list[Trial]) -> None:
    """Rank again: an error score of 0 must not beat a real, negative score."""
    for key in [key for key in results if key.startswith("rank_test_")]:
        metric = key.removeprefix("rank_test_")
        means = results[f"mean_test_{metric}"]
        failed = np.isnan([trial.score(metric) for trial in trials])
        order = rankdata(np.where(np.isnan(means), np.inf, -means), method="min")
        ranks = rankdata(order + failed * len(trials), method="min")
        results[key] = ranks.astype(np.int32)
