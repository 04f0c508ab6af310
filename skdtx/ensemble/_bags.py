"""The rows that each tree of a forest grows from."""

import zlib
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from skdtx._base.randomness import random_bits, random_stream
from skdtx._base.state import VersionedRecord
from skdtx._data.holdout import Units
from skdtx._data.sample import Sample
from skdtx._engine import count_draws

_MOST_DRAWS = 2**31 - 1  # what NumPy can count on every platform


@dataclass(frozen=True, eq=False)
class Urn(VersionedRecord):
    """What trees draw their rows from. A forest stores it and seeds, and no draws."""

    n_rows: int
    absent: np.ndarray  # the rows of weight zero
    n_drawn: int | None  # None: every row once
    chances: np.ndarray | None  # of the rows that are present; None: even
    checksum: int | None = None  # of the target; None: stored without one
    clusters: np.ndarray | None = None  # drawn in place of rows; -1: an absent one

    @classmethod
    def of(cls, sample: Sample, bootstrap: bool, max_samples: Any) -> "Urn":
        """Return an urn of rows, with chances by weight, or of clusters, all alike."""
        absent, weight = np.flatnonzero(sample.weight == 0), sample.weight
        if not bootstrap:
            return cls(len(weight), absent, None, None, checksum_of(sample))
        if sample.clusters is None:
            clusters, size = None, sample.size
            present = np.delete(weight, absent) / weight.max()
        else:
            clusters = Units.of(sample).of_row.astype(np.int32)
            size = clusters.max() + 1.0
            present = np.ones(int(size))
        if max_samples is None:
            max_samples = len(present)
        elif not isinstance(max_samples, Integral):
            max_samples = max(max_samples * size, 1)
        n_drawn = int(min(max_samples, _MOST_DRAWS))
        one_by_one = present.min() == 1 and n_drawn <= 2 * len(present)
        chances = None if one_by_one else present / present.sum()
        return cls(len(weight), absent, n_drawn, chances, checksum_of(sample), clusters)

    def counts(self, seed: int) -> np.ndarray:
        """Return how often each row is in a tree's bag."""
        counts = self.draws(seed)
        counts[self.absent] = 0
        return counts

    def draws(self, seed: int) -> np.ndarray:
        """Return how often a tree draws each row, or its cluster. 0 is out of bag."""
        if self.clusters is not None:
            counts = self._draw(self.clusters.max() + 1, seed)
            return np.append(counts, 0)[self.clusters]
        counts = self._draw(self.n_rows - len(self.absent), seed)
        if not len(self.absent):
            return counts
        return np.insert(counts, self.absent - np.arange(len(self.absent)), 0)

    def _draw(self, n_present: int, seed: int) -> np.ndarray:
        if self.n_drawn is None:
            return np.ones(n_present, dtype=np.int64)
        # NumPy will never change these streams.
        if self.chances is None:
            return count_draws(random_bits(seed), n_present, self.n_drawn)
        return random_stream(seed).multinomial(self.n_drawn, self.chances)

    def sample(self, whole: Sample, seed: int) -> Sample:
        """Return what a tree grows from. A draw of rows replaces their weights."""
        if self.n_drawn is None:
            return whole
        if self.clusters is not None:
            return whole.reweighted(self.counts(seed))
        counts, repeats = self.draws(seed).astype(np.float64), whole.repeats
        if np.count_nonzero(repeats > 1):
            # The effective number of distinct observations, among so many draws from so
            # many repeats. It is never more than either.
            draws, repeats = np.maximum(counts, 1), np.maximum(repeats, 1)
            repeats = draws * (repeats / (draws + repeats - 1))
        return whole.but(weight=counts, repeats=repeats)


def checksum_of(sample: Sample) -> int:
    """Return a number that tells one target and its clusters, in order, from others."""
    checksum = zlib.crc32(sample.y.astype("<f8").tobytes())
    if sample.clusters is None:
        return checksum
    return zlib.crc32(sample.clusters.astype("<i4").tobytes(), checksum)
