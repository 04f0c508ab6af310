"""What is learned of one column: its bins, and what the training rows did in them."""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from skdtx._base.state import VersionedRecord
from skdtx._data.column import Column
from skdtx._data.sample import Sample
from skdtx._target.bins import BinMeans, whole

MISSING = -1  # the code of a missing cell, which so finds the last entry of an array
MISSING_LABEL, UNSEEN_LABEL = "missing", "unseen"
_FEW_THRESHOLDS = 8  # up to here, comparing with each is quicker than bisection


@dataclass(frozen=True, eq=False)
class Bins(VersionedRecord, ABC):
    """The bins of a column: the ordinary ones, then one for each special value.

    Categories have one more, for unseen ones. ``names`` are the ``labels`` as parts of
    feature names.
    """

    column: Column
    labels: list[str]
    names: list[str]
    gain: float
    pchance: float
    _: KW_ONLY
    specials: np.ndarray = field(default_factory=lambda: np.empty(0))
    missing_as: int = MISSING  # the bin whose ordinal code a missing cell gets
    unseen_as: int | None = None  # the same, in any encoding; None without that bin
    neutral: list[int] = field(default_factory=list)  # their weight of evidence is 0

    @property
    def n_shown(self) -> int:
        """The number of bins that have codes and labels of their own in the output."""
        return len(self.labels) - (self.unseen_as is not None)

    @property
    def ordinals(self) -> np.ndarray:
        """The number that users know each bin by, the missing one last."""
        n_ordinary = self.n_shown - len(self.specials)
        apart = MISSING - 1 - np.arange(len(self.labels) - n_ordinary)
        return np.concatenate([np.arange(n_ordinary), apart, [MISSING]])

    @property
    def shown_as(self) -> np.ndarray:
        """The bin that stands for each in the output, the missing one last."""
        unseen = [] if self.unseen_as is None else [self.unseen_as]
        return np.array([*range(self.n_shown), *unseen, MISSING])

    @property
    def of_unseen(self) -> int:
        """The bin of an unseen category."""
        return MISSING if self.unseen_as is None else self.n_shown

    def assign(self, values: np.ndarray) -> np.ndarray:
        """Return the bin of each encoded value, or ``MISSING``."""
        codes = self._assign_ordinary(values)
        n_ordinary = self.n_shown - len(self.specials)
        for code, special in enumerate(self.specials, n_ordinary):
            codes = np.where(values == special, np.intp(code), codes)
        return codes

    def summarise(
        self, counts: np.ndarray, figures: dict[str, Any], every_bin: bool
    ) -> pd.DataFrame:
        """Return a row for each bin; for unseen and missing cells, if they occur."""
        rows = pd.DataFrame(
            {
                "feature": self.column.name,
                "bin": self.ordinals,
                "label": [*self.labels, MISSING_LABEL],
                **self.contents(),
                "count": whole(counts),
                **figures,
                "gain": self.gain,
                "pchance": self.pchance,
            }
        )
        used = (counts > 0) | (figures.get("fit_count", counts) > 0)
        return rows if every_bin else rows[used | (rows.index < self.n_shown)]

    @abstractmethod
    def _assign_ordinary(self, values: np.ndarray) -> np.ndarray:
        """Do the same as if no value were special."""

    @abstractmethod
    def contents(self) -> dict[str, list[Any]]:
        """Say what each bin holds, the missing one last, as columns of a summary."""


@dataclass(frozen=True, eq=False)
class Intervals(Bins):
    """Bins between thresholds. A value equal to a threshold is in the lower bin."""

    thresholds: np.ndarray

    def _assign_ordinary(self, values: np.ndarray) -> np.ndarray:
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
        apart = [np.nan] * (len(self.labels) - len(cuts))
        return {"lower": [-np.inf, *cuts, *apart], "upper": [*cuts, np.inf, *apart]}

    def decoded(self) -> np.ndarray:
        """Return the thresholds in the column's own terms."""
        dtype = np.float64 if self.column.kind == "number" else object
        return np.fromiter(map(self.column.decode, self.thresholds), dtype=dtype)


@dataclass(frozen=True, eq=False)
class Groups(Bins):
    """Bins of categories. The code after the last level stands for any unseen one."""

    group_of: np.ndarray  # by level, and then for unseen levels
    members: list[list[Any]]

    @property
    def of_unseen(self) -> int:
        return int(self.group_of[-1])

    def _assign_ordinary(self, values: np.ndarray) -> np.ndarray:
        positions = np.where(np.isnan(values), MISSING, values).astype(np.intp)
        return np.append(self.group_of, MISSING)[positions]

    def contents(self) -> dict[str, list[Any]]:
        specials = [(self.column.levels[int(code)],) for code in self.specials]
        n_bins = len(self.labels) + 1
        empty = [()] * (n_bins - self.n_shown)
        host = self.group_of[-1] if self.unseen_as is None else self.unseen_as
        return {
            "levels": [*map(tuple, self.members), *specials, *empty],
            "takes_unseen": [code == host for code in range(n_bins)],
        }


@dataclass(frozen=True, eq=False)
class Tally(VersionedRecord):
    """The rows of each bin, and then of the missing one."""

    counts: np.ndarray
    means: np.ndarray  # (n_bins + 1, n_classes or 1): class shares, or the mean target
    weights: np.ndarray = None  # type: ignore[assignment]
    class_counts: np.ndarray = None  # type: ignore[assignment]  # of two classes only
    keeps_order: bool = False  # see ``BinOdds.woe``; formats 1 and 2 did not

    def __post_init__(self) -> None:
        if self.weights is None:
            # Format 1 kept neither. Counts stand in, unless shares show uneven weights.
            implied = np.nan_to_num(self.means) * self.counts[:, np.newaxis]
            even = self.means.shape[1] != 2 or np.allclose(implied, implied.round())
            unknown = 0.0 if even else np.nan
            vars(self).update(
                weights=self.counts + unknown, class_counts=implied.round() + unknown
            )

    @classmethod
    def of(
        cls, codes: np.ndarray, n_bins: int, sample: Sample, rates: BinMeans
    ) -> "Tally":
        """Add up rows that are all present."""
        codes, size = codes.astype(np.intp), n_bins + 1
        codes[codes == MISSING] = n_bins
        counts, class_counts = rates.counts(codes, size, sample)
        means, weights = sample.values_by(codes, size)
        return cls(counts, means, weights, class_counts, keeps_order=True)

    @property
    def saw_missing(self) -> bool:
        return bool(self.counts[MISSING] > 0)

    def stability_figures(self, later: "Tally") -> dict[str, Any]:
        """Return each bin's term of the population stability index."""
        before, after = self._shares(), later._shares()
        used = (self.counts > 0) | (later.counts > 0)
        psi = np.where(used, (after - before) * np.log(after / before), 0.0)
        return {"fit_count": whole(self.counts), "psi": psi}

    def _shares(self) -> np.ndarray:
        """Return each bin's share of the weight. An empty one is given half a row."""
        shares = self.weights / self.weights.sum()
        return np.where(self.counts > 0, shares, 0.5 / self.counts.sum())
