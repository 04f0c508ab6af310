"""The rows that each round of gradient boosting grows from."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from skdtx._base.randomness import random_stream
from skdtx._data.holdout import Units
from skdtx._data.sample import Sample
from skdtx._engine import draw_mask
from skdtx.ensemble._base import Rows

_MOST_LISTED = 8  # observations for the mean row, up to which each is drawn by itself
_COLUMNS_SORTED = 4


class Subsampler:
    """Draws a share of the observations, or of the clusters.

    To drop a whole row of many repeats would make up a pattern, so a row loses only
    some of them.
    """

    def __init__(self, rows: Rows, share: float) -> None:
        self._values, self._sample, self._share = rows.values, rows.sample, share
        self._trials = np.ceil(rows.sample.repeats.clip(1, 1e9)).astype(np.int32)
        self._total = int(self._trials.sum(dtype=np.int64))

    def draw(self, seed: int) -> Sample:
        """Return the sample, with the weights of those that are drawn."""
        sample, trials = self._sample, self._trials
        if sample.clusters is not None:
            kept = self._mask(len(self._units.strata), seed)[self._units.of_row]
            return sample.reweighted(kept)
        if self._total == len(trials):
            return sample.reweighted(self._mask(self._total, seed).take(self._places))
        if self._total <= _MOST_LISTED * len(trials):
            rows = np.repeat(self._order, trials[self._order])
            kept = np.bincount(rows, self._mask(self._total, seed)) / trials
        else:
            kept = random_stream(seed).binomial(trials, self._share) / trials
        if not kept.any():
            return sample
        repeats = np.where(kept > 0, sample.repeats * kept, 1.0)
        return replace(sample.reweighted(kept), repeats=repeats)

    def _mask(self, n: int, seed: int) -> np.ndarray:
        return draw_mask(n, max(int(self._share * n), 1), seed)

    @cached_property
    def _units(self) -> Units:
        return Units.of(self._sample)

    @cached_property
    def _places(self) -> np.ndarray:
        places = np.empty_like(self._order)
        places[self._order] = np.arange(len(places))
        return places

    @cached_property
    def _order(self) -> np.ndarray:
        """The rows by their content, so that copies are drawn just as repeats are."""
        first = self._values[:, :_COLUMNS_SORTED]
        first = first if isinstance(first, np.ndarray) else first.toarray()
        # Only the rows that tie in the last column need the slow sort by all.
        order = first[:, -1].argsort()
        ties = ~(first[order[:-1], -1] < first[order[1:], -1])
        tied = np.append(ties, False) | np.append(False, ties)
        rows = np.sort(order[tied])
        order[tied] = rows[np.lexsort((self._sample.y[rows], *first[rows].T))]
        return order
