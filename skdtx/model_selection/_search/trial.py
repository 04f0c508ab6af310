"""The record of a trial, and what a list of trials says."""

import math
from dataclasses import dataclass, field
from typing import Any

Candidate = dict[str, Any]
Draw = dict[str, float]
Scores = float | dict[str, float]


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


class History:
    """The finished trials in order, and the best of them."""

    def __init__(self, objective: str | None) -> None:
        self.objective = objective
        self.trials: list[Trial] = []
        self.best_score = -math.inf
        self.n_since_best = 0

    def append(self, trial: Trial) -> None:
        self.trials.append(trial)
        score = trial.score(self.objective)
        if score > self.best_score:
            self.best_score, self.n_since_best = score, 0
        elif self.best_score > -math.inf:  # until a trial works, nothing has stalled
            self.n_since_best += 1
