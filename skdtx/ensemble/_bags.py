"""The rows that each tree of a forest grows from, and what the other rows say of it."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.metrics import accuracy_score, r2_score

from skdtx._core.sample import Sample
from skdtx._core.sklearn_private import takes_weights
from skdtx._core.state import VersionedRecord
from skdtx._core.suspects import warn

_MOST_DRAWS = 2**31 - 1  # what NumPy can count on every platform


@dataclass(frozen=True, eq=False)
class Urn(VersionedRecord):
    """What trees draw their rows from. A forest stores it and seeds, and no draws."""

    n_rows: int
    absent: np.ndarray  # the rows of weight zero
    n_drawn: int | None  # None: every row once
    chances: np.ndarray | None  # of the rows that are present; None: even

    @classmethod
    def of(cls, sample: Sample, bootstrap: bool, max_samples: Any) -> "Urn":
        """Return the urn in which a row's chance goes by its weight."""
        absent, weight = np.flatnonzero(sample.weight == 0), sample.weight
        if not bootstrap:
            return cls(len(weight), absent, None, None)
        present = np.delete(weight, absent) / weight.max()
        if max_samples is None:
            max_samples = len(present)
        elif not isinstance(max_samples, Integral):
            max_samples = max(max_samples * sample.size, 1)
        n_drawn = int(min(max_samples, _MOST_DRAWS))
        one_by_one = present.min() == 1 and n_drawn <= 2 * len(present)
        chances = None if one_by_one else present / present.sum()
        return cls(len(weight), absent, n_drawn, chances)

    def counts(self, seed: int) -> np.ndarray:
        """Return how often a tree draws each row."""
        n_present = self.n_rows - len(self.absent)
        random = np.random.RandomState(seed)  # NumPy will never change its stream
        if self.n_drawn is None:
            counts = np.ones(n_present, dtype=np.int64)
        elif self.chances is None:
            drawn = random.randint(n_present, size=self.n_drawn, dtype=np.int32)
            counts = np.bincount(drawn, minlength=n_present)
        else:
            counts = random.multinomial(self.n_drawn, self.chances)
        return np.insert(counts, self.absent - np.arange(len(self.absent)), 0)

    def sample(self, whole: Sample, seed: int) -> Sample:
        """Return what a tree grows from. The draw takes the place of the weights."""
        if self.n_drawn is None:
            return whole
        counts, repeats = self.counts(seed) * 1.0, whole.repeats
        if repeats.max() > 1:
            # The effective number of distinct observations, among so many draws from so
            # many repeats. It is never more than either.
            draws, repeats = np.maximum(counts, 1), np.maximum(repeats, 1)
            repeats = draws * (repeats / (draws + repeats - 1))
        return Sample(whole.y, counts, repeats, whole.classes)


class OutOfBag:
    """Averages, for each training row, the trees that did not grow from it."""

    def __init__(self, n_rows: int, width: int) -> None:
        self._sums, self._counts = np.zeros((n_rows, width)), np.zeros(n_rows)

    def add(self, rows: np.ndarray, predictions: np.ndarray) -> None:
        """Count in a tree's predictions for the rows that it left out."""
        self._sums[rows] += predictions
        self._counts[rows] += 1

    def means(self) -> np.ndarray:
        """Return the averages; NaN for a row that every tree grew from."""
        with np.errstate(invalid="ignore"):
            return self._sums / self._counts[:, np.newaxis]


def likeliest(probabilities: np.ndarray) -> np.ndarray:
    """Return each row's class. A tie goes to the first, whatever rounding says."""
    return probabilities.round(12).argmax(axis=1)


def oob_attributes(
    forest: Any, means: np.ndarray, y: np.ndarray, weight: np.ndarray
) -> dict[str, Any]:
    """Return a forest's out-of-bag attributes, scoring the rows that have a mean."""
    unseen = np.isnan(means[:, 0])
    if unseen.any():
        warn(
            f"{unseen.sum()} of {len(y)} rows were never out of bag. Their predictions "
            "are NaN, and the score leaves them out; more trees would cover them."
        )
    rows = ~unseen & (weight > 0)
    if is_classifier(forest):
        name, metric = "oob_decision_function_", accuracy_score
        predicted = forest.classes_[likeliest(means[rows])]
    else:
        name, metric = "oob_prediction_", r2_score
        means = means[:, 0] if means.shape[1] == 1 else means
        predicted = means[rows]
    metric = forest.oob_score if callable(forest.oob_score) else metric
    options = {"sample_weight": weight[rows]} if takes_weights(metric) else {}
    score = metric(y[rows], predicted, **options) if rows.any() else np.nan
    return {name: means, "oob_score_": score}
