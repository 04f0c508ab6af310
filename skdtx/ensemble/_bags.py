"""The rows that each tree of a forest grows from."""

import zlib
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from skdtx._core.randomness import random_stream
from skdtx._core.sample import Sample
from skdtx._core.state import VersionedRecord

_MOST_DRAWS = 2**31 - 1  # what NumPy can count on every platform


@dataclass(frozen=True, eq=False)
class Urn(VersionedRecord):
    """What trees draw their rows from. A forest stores it and seeds, and no draws."""

    n_rows: int
    absent: np.ndarray  # the rows of weight zero
    n_drawn: int | None  # None: every row once
    chances: np.ndarray | None  # of the rows that are present; None: even
    checksum: int | None = None  # of the target; None: stored without one

    @classmethod
    def of(cls, sample: Sample, bootstrap: bool, max_samples: Any) -> "Urn":
        """Return the urn in which a row's chance goes by its weight."""
        absent, weight = np.flatnonzero(sample.weight == 0), sample.weight
        if not bootstrap:
            return cls(len(weight), absent, None, None, checksum_of(sample))
        present = np.delete(weight, absent) / weight.max()
        if max_samples is None:
            max_samples = len(present)
        elif not isinstance(max_samples, Integral):
            max_samples = max(max_samples * sample.size, 1)
        n_drawn = int(min(max_samples, _MOST_DRAWS))
        one_by_one = present.min() == 1 and n_drawn <= 2 * len(present)
        chances = None if one_by_one else present / present.sum()
        return cls(len(weight), absent, n_drawn, chances, checksum_of(sample))

    def counts(self, seed: int) -> np.ndarray:
        """Return how often a tree draws each row."""
        n_present = self.n_rows - len(self.absent)
        random = random_stream(seed)  # NumPy will never change its stream
        if self.n_drawn is None:
            counts = np.ones(n_present, dtype=np.int64)
        elif self.chances is None:
            drawn = random.randint(n_present, size=self.n_drawn, dtype=np.int32)
            counts = np.bincount(drawn, minlength=n_present)
        else:
            counts = random.multinomial(self.n_drawn, self.chances)
        if not len(self.absent):
            return counts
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


def checksum_of(sample: Sample) -> int:
    """Return a number that tells one target, in one order, from another."""
    return zlib.crc32(sample.y.astype("<f8").tobytes())
