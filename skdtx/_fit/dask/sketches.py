"""A column's distinct values and their sizes: exact while they are few."""

from typing import NamedTuple

import numpy as np


class Sketch(NamedTuple):
    """Increasing values, and the rows at or near each. The ends are always kept."""

    values: np.ndarray
    sizes: np.ndarray
    has_missing: bool

    @classmethod
    def of(cls, cells: np.ndarray, weight: np.ndarray | None, room: int) -> "Sketch":
        """Sketch the cells of one partition in at most ``room`` values."""
        missing = np.isnan(cells)
        if has_missing := bool(missing.any()):
            cells, weight = cells[~missing], _take(weight, ~missing)
        if len(cells) > 4 * room:
            # Quantiles of a sample spare a sort, if it shows that there is no room.
            rows = np.random.default_rng(len(cells)).integers(len(cells), size=2 * room)
            rows[:2] = cells.argmin(), cells.argmax()
            values, sizes = _distinct(cells[rows], _take(weight, rows))
            if len(values) > room:
                total = len(cells) if weight is None else weight.sum()
                return cls(values, sizes * (total / sizes.sum()), has_missing).cut(room)
        return cls(*_distinct(cells, weight), has_missing).cut(room)

    @classmethod
    def join(cls, sketches: list["Sketch"], room: int) -> "Sketch":
        """Return the sketch of several partitions."""
        values, sizes, missing = zip(*sketches, strict=True)
        joined = _distinct(np.concatenate(values), np.concatenate(sizes))
        return cls(*joined, any(missing)).cut(room)

    def cut(self, room: int) -> "Sketch":
        """Keep evenly spaced quantiles, each with the rows that are nearest in rank."""
        if len(self.values) <= room:
            return self
        ends = self.sizes.cumsum()
        steps = (np.arange(room - 2) + 0.5) * (ends[-1] / (room - 2))
        kept = np.concatenate([[0], ends.searchsorted(steps), [len(ends) - 1]])
        kept = kept[np.diff(kept, prepend=-1) > 0]
        starts = np.append(0, (kept[:-1] + kept[1:]) // 2 + 1)
        sizes = np.add.reduceat(self.sizes, starts)
        return Sketch(self.values[kept], sizes, self.has_missing)


def mean_and_spread(values: np.ndarray, weight: np.ndarray) -> tuple[float, float]:
    """Return a weighted mean, and the standard deviation or else 1."""
    shares = weight / weight.sum()
    mean = values[0] + shares @ (values - values[0])
    return mean, np.sqrt(shares @ (values - mean) ** 2) or 1.0


def _distinct(
    cells: np.ndarray, weight: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    if weight is None:
        values, counts = np.unique(cells, return_counts=True)
        return values, counts.astype(np.float64)
    values, positions = np.unique(cells, return_inverse=True)
    return values, np.bincount(positions, weight, len(values))


def _take(weight: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if weight is None else weight[rows]
