"""A criterion's gain at each cut of one column."""

from collections.abc import Callable

import numpy as np

from skdtx._core.sample import Sample
from skdtx._engine import Criterion
from skdtx._engine.builtin_criteria import ABSOLUTE_ERROR, as_concave
from skdtx._engine.midpoints import midpoints

_MAX_CUTS = 500  # about one for each pixel across a plot


def candidate_cuts(x: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Return the cuts between values, thinned if need be, and the chosen ones."""
    distinct = np.unique(x[~np.isnan(x)])
    cuts = midpoints(distinct[:-1], distinct[1:])
    if len(cuts) > _MAX_CUTS:
        # Keep some where values crowd, and some where they do not.
        by_rank = np.linspace(0, len(cuts) - 1, _MAX_CUTS // 2).astype(int)
        by_value = cuts.searchsorted(np.linspace(cuts[0], cuts[-1], _MAX_CUTS // 2))
        cuts = cuts[np.union1d(by_rank, by_value)]
    inside = chosen[(chosen >= distinct[0]) & (chosen < distinct[-1])]
    return np.union1d(cuts, inside)


def gain_curve(
    x: np.ndarray, sample: Sample, criterion: Criterion, cuts: np.ndarray
) -> np.ndarray:
    """Return the gain of each cut, with missing cells on whichever side gains more."""
    if as_concave(criterion) is ABSOLUTE_ERROR:
        return _median_gains(x, sample, cuts)
    steps = np.where(np.isnan(x), len(cuts) + 1, cuts.searchsorted(x))
    sums, statistics = _sums(steps, len(cuts) + 2, sample)
    present, missing = sums[:-1], sums[-1]
    lefts, rights = present.cumsum(axis=0)[:-1], present[::-1].cumsum(axis=0)[-2::-1]

    def weight(side: np.ndarray) -> float:
        return side[0] if sample.classes is None else side.sum()

    def gain(*sides: np.ndarray) -> float:
        if criterion.gain is not None:
            return criterion.gain(*map(statistics, sides))
        whole = sides[0] + sides[1]
        after = sum(
            weight(side) * criterion.impurity(statistics(side)) for side in sides
        )
        return criterion.impurity(statistics(whole)) - after / weight(whole)

    return np.array(
        [
            max(gain(left + missing, right), gain(left, right + missing))
            for left, right in zip(lefts, rights, strict=True)
        ]
    )


def _sums(
    steps: np.ndarray, n_steps: int, sample: Sample
) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
    """Return sums for each step, and what turns sums into a criterion's statistics."""
    if sample.classes is not None:
        counts = np.zeros((n_steps, len(sample.classes)))
        np.add.at(counts, (steps, sample.y), sample.weight)
        return counts, np.asarray
    centre = np.average(sample.y, weights=sample.weight)
    powers = (sample.weight * (sample.y - centre) ** k for k in range(3))

    def moments(sums: np.ndarray) -> np.ndarray:
        _, mean, square = sums / sums[0]
        return np.array([sums[0], centre + mean, max(square - mean**2, 0.0)])

    return np.column_stack([np.bincount(steps, p, n_steps) for p in powers]), moments


def _median_gains(x: np.ndarray, sample: Sample, cuts: np.ndarray) -> np.ndarray:
    """Return the gains in absolute error, which no sums can give."""
    order = np.argsort(sample.y)
    x, y, weight = x[order], sample.y[order], sample.weight[order] / sample.weight.sum()

    def error(rows: np.ndarray) -> float:
        running = np.cumsum(own := weight * rows)
        return float(own @ np.abs(y - y[running.searchsorted(running[-1] / 2)]))

    def after(cut: float) -> float:
        lefts = [x <= cut, ~(x > cut)] if np.isnan(x).any() else [x <= cut]
        return min(error(left) + error(~left) for left in lefts)

    return error(np.ones(len(x))) - np.array([after(cut) for cut in cuts])
