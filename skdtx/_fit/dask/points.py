"""Turn a node's sums into a few heavy rows that the engine cannot tell from its own.

Each column has its own *points*, which add up to the same node.
"""

from typing import Any, NamedTuple

import numpy as np

from skdtx._data.sample import Sample
from skdtx._fit.dask.counting import NodeSums
from skdtx._fit.dask.ranked import Coding, Ranked
from skdtx._target.sums import ROUNDING

_WEIGHTLESS = 1e-30  # of its cell: the weight of a point that only makes up the rows


class Points(NamedTuple):
    """A node's points, in order of column and then of label."""

    starts: np.ndarray  # of each column's, and the end of the last
    ranks: np.ndarray
    sample: Sample
    n_rows: int  # that they stand for
    unevenness: np.ndarray | None = None  # of their weights, if the test needs it

    def of_column(self, j: int) -> tuple[np.ndarray, Sample]:
        """Return the ranks and the sample of one column."""
        own = np.arange(self.starts[j], self.starts[j + 1])
        return self.ranks[own], self.sample.take(own)


def points_of(sums: NodeSums | Ranked, coding: Coding, factors: Any = 1.0) -> Points:
    """Return the points of a node. ``factors`` weigh the labels."""
    if isinstance(sums, Ranked):
        return _rows_as_points(sums, coding)
    cells = sums.cells
    first_ranks = coding.first_ranks[coding.first_ranks <= cells.shape[1]]
    factors = np.broadcast_to(factors, len(cells))
    labels, ranks = np.nonzero(cells[..., 0] * factors[:, np.newaxis])
    columns = first_ranks.searchsorted(ranks, "right") - 1
    order = columns.argsort(kind="stable")
    columns, labels, ranks = columns[order], labels[order], ranks[order]
    filled = cells[labels, ranks].T.astype(np.float64, order="C")
    found = dict(zip(coding.statistics, filled, strict=True))
    found = dict.fromkeys(["weight", "repeats", "noise"], found["rows"]) | found

    # From here on, arrays have a row for each cell, and a column for each point of it.
    y, scores, shares, noise_shares = coding.summing.points(found, labels, sums)
    weight = found["weight"][:, np.newaxis] * shares
    sizes = found["weight"] * (found["weight"] / found["noise"])
    repeats = sizes[:, np.newaxis] * shares**2 / np.maximum(noise_shares, 1e-300)
    repeats, spare = _within(repeats, found["repeats"], columns == 0)
    if coding.summing.uneven_exposure:
        far = _fourths_repeats(found, scores, weight, repeats)
        weight = np.column_stack([weight, _WEIGHTLESS * found["weight"]])
        y, repeats = np.column_stack([y, y[:, 1]]), np.column_stack([repeats, far])
    if coding.uneven_weights:
        # Uneven rows are worth fewer even ones, but all count towards a leaf's size.
        weight = np.column_stack([weight, _WEIGHTLESS * found["weight"]])
        y, repeats = np.column_stack([y, y[:, 0]]), np.column_stack([repeats, spare])
    else:
        repeats[np.arange(len(spare)), shares.argmax(axis=1)] += spare

    cell, point = kept = np.nonzero((weight > 0) & (repeats > 0))
    weight = weight[kept] * coding.weight_unit * factors[labels[cell]]
    return Points(
        columns[cell].searchsorted(np.arange(len(first_ranks))),
        (ranks - first_ranks[columns])[cell],
        Sample(y[kept], weight, repeats[kept], coding.summing.classes),
        int(found["rows"][columns == 0].sum()),
        _unevenness(found)[cell] * (point == 0)[:, np.newaxis]
        if "w3" in found
        else None,
    )


def _rows_as_points(rows: Ranked, coding: Coding) -> Points:
    """Return the points of a node whose rows are listed: each row in each column."""
    n_rows, n_columns = len(rows.y), len(coding.scales)
    ones, narrow = np.ones(n_rows), coding.starts >= 0
    ranks = np.empty((n_columns, n_rows), np.int64)
    ranks[narrow], ranks[~narrow] = rows.narrow.T, rows.wide.T
    given = ones if rows.weight is None else rows.weight
    weight = given if rows.exposure is None else given * rows.exposure
    sample = Sample(rows.y, weight, given if coding.counted else ones)
    every = sample.take(np.tile(np.arange(n_rows), n_columns))
    return Points(np.arange(n_columns + 1) * n_rows, ranks.ravel(), every, n_rows)


def _unevenness(found: dict[str, np.ndarray]) -> np.ndarray:
    """Return what the test of a whole table asks of each cell's weights.

    For a total weight of 1, that is the sum of their cubes, and the sums over pairs of
    rows of the products of their squares and of their cubes.
    """
    powers = {2: "noise", 3: "w3", 4: "w4", 6: "w6"}
    second, third, fourth, sixth = (
        found[name] / np.maximum(found["weight"] ** k, 1e-300)
        for k, name in powers.items()
    )
    pairs = np.maximum([second**2 - fourth, third**2 - sixth], 0.0) / 2.0
    return np.column_stack([third, *(pairs * (found["rows"] > 1))])


def _fourths_repeats(
    found: dict[str, np.ndarray],
    scores: np.ndarray,
    weight: np.ndarray,
    repeats: np.ndarray,
) -> np.ndarray:
    """Return the repeats of a weightless point that adds only to the fourth powers.

    The test of rates reads the sum of (weight x score)⁴ / repeats³, of which the two
    points hold too little. So few repeats make up the rest, and change no lower power.
    """
    held = ((weight * scores) ** 4 / np.maximum(repeats, 1e-100) ** 3).sum(axis=1)
    lacking = found["fourths"] - held
    own = (_WEIGHTLESS * found["weight"] * scores[:, 1]) ** 4
    return np.cbrt(own / np.where(lacking > ROUNDING * held, lacking, np.inf))


def _within(
    repeats: np.ndarray, totals: np.ndarray, whole_node: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return repeats that exceed no cell's total, and what is left of each total.

    They are rounded so as to add up without error, as a leaf may be just large enough.
    """
    quantum = 4.0 * np.spacing(totals[whole_node].sum())
    repeats = repeats * np.minimum(totals / repeats.sum(axis=1), 1.0)[:, np.newaxis]
    rounded = np.floor(repeats / quantum) * quantum
    repeats = np.where(rounded > 0, rounded, repeats)
    return repeats, np.maximum(totals - repeats.sum(axis=1), 0.0)
