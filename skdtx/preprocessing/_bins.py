"""What is learned of one column: its bins, and what the training rows did in them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skdtx._core.column import Column
from skdtx._core.sample import Sample
from skdtx._core.state import VersionedRecord

MISSING = -1  # the code of a missing cell, which so finds the last entry of an array
MISSING_LABEL = "missing"
_FEW_THRESHOLDS = 8  # up to here, comparing with each is quicker than bisection


@dataclass(frozen=True, eq=False)
class Bins(VersionedRecord, ABC):
    """The bins of a column. ``names`` are its ``labels`` as parts of feature names."""

    column: Column
    labels: list[str]
    names: list[str]
    gain: float
    pchance: float

    @abstractmethod
    def assign(self, values: np.ndarray) -> np.ndarray:
        """Return the bin of each encoded value, or ``MISSING``."""

    @abstractmethod
    def contents(self) -> dict[str, list[Any]]:
        """Say what each bin holds, the missing one last, as columns of a summary."""


@dataclass(frozen=True, eq=False)
class Intervals(Bins):
    """Bins between thresholds. A value equal to a threshold is in the lower bin."""

    thresholds: np.ndarray

    def assign(self, values: np.ndarray) -> np.ndarray:
        if len(self.thresholds) > _FEW_THRESHOLDS:
            codes = np.searchsorted(self.thresholds, values)
        else:
            codes = np.zeros(len(values), dtype=np.int8)
            for threshold in self.thresholds:
                codes += values > threshold
        codes[np.isnan(values)] = MISSING
        return codes

    def contents(self) -> dict[str, list[Any]]:
        cuts = self.decoded().tolist()
        return {"lower": [-np.inf, *cuts, np.nan], "upper": [*cuts, np.inf, np.nan]}

    def decoded(self) -> np.ndarray:
        """Return the thresholds in the column's own terms."""
        dtype = np.float64 if self.column.kind == "number" else object
        return np.fromiter(map(self.column.decode, self.thresholds), dtype=dtype)


@dataclass(frozen=True, eq=False)
class Groups(Bins):
    """Bins of categories. The code after the last level stands for any unseen one."""

    group_of: np.ndarray  # by level, and then for unseen levels
    members: list[list[Any]]

    def assign(self, values: np.ndarray) -> np.ndarray:
        positions = np.where(np.isnan(values), MISSING, values).astype(np.intp)
        return np.append(self.group_of, MISSING)[positions]

    def contents(self) -> dict[str, list[Any]]:
        return {
            "levels": [*map(tuple, self.members), ()],
            "takes_unseen": [
                code == self.group_of[-1] for code in range(len(self.labels) + 1)
            ],
        }


@dataclass(frozen=True, eq=False)
class Tally(VersionedRecord):
    """The training rows of each bin, and then of the missing one."""

    counts: np.ndarray
    means: np.ndarray  # (n_bins + 1, n_classes or 1): class shares, or the mean target

    @classmethod
    def of(cls, codes: np.ndarray, n_bins: int, sample: Sample) -> "Tally":
        """Add up rows that are all present."""
        codes, size = codes.astype(np.intp), n_bins + 1
        codes[codes == MISSING] = n_bins
        if sample.classes is None:
            sums = np.bincount(codes, sample.weight * sample.y, size)[:, np.newaxis]
            weight = np.bincount(codes, sample.weight, size)[:, np.newaxis]
        else:
            width = len(sample.classes)
            cells = codes * width + sample.y
            sums = np.bincount(cells, sample.weight, size * width).reshape(size, width)
            weight = sums.sum(axis=1, keepdims=True)
        counts = np.bincount(codes, sample.repeats, size).astype(np.float64)
        return cls(counts, sums / np.where(weight > 0, weight, np.nan))

    @property
    def saw_missing(self) -> bool:
        return bool(self.counts[MISSING] > 0)


def summarise(bins: Bins, tally: Tally, classes: np.ndarray | None) -> pd.DataFrame:
    """Return a row for each bin, and one for missing cells if there were any."""
    if classes is None:
        target = {"target_mean": tally.means[:, 0]}
    elif len(classes) <= 2:
        target = {"target_rate": tally.means[:, -1]}
    else:
        names = [f"target_rate_{label}" for label in classes]
        target = dict(zip(names, tally.means.T, strict=True))
    whole = np.array_equal(tally.counts, np.rint(tally.counts))
    rows = pd.DataFrame(
        {
            "feature": bins.column.name,
            "bin": [*range(len(bins.labels)), MISSING],
            "label": [*bins.labels, MISSING_LABEL],
            **bins.contents(),
            "count": tally.counts.astype(np.int64) if whole else tally.counts,
            **target,
            "gain": bins.gain,
            "pchance": bins.pchance,
        }
    )
    return rows if tally.saw_missing else rows.iloc[:MISSING]
