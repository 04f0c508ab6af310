"""A target in parts, as on Dask: how its rows are added up, and the sums read back.

A *cell* holds the sums of the rows of one label and one rank. It stands for a few heavy
rows, its *points*. A cell of one class is one point. A cell of numbers is the two that
have its mean, variance and skewness: they lie within its range, and are its values if
it has no more than two.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skdtx._data.sample import read_target

ROUNDING = 1e-11  # a variance below this share of the mean square is none


class ClassSums:
    """The cells of a table of classes, whose labels they are."""

    uneven_exposure = False
    approximate = False  # if so, a small node's rows are listed instead

    def __init__(self, classes: Any) -> None:
        self.classes, self.n_labels = classes, len(classes)

    def codes(self, y: pd.Series, index: Any, exposure: Any) -> np.ndarray:
        """Return the ``y`` of a sample, for some rows of a part."""
        labels = read_target(y, len(y))[index]
        return pd.Index(self.classes).get_indexer(labels).astype(np.uint16)

    def statistics(self, weighted: bool, pairs_uneven_rows: bool) -> list[str]:
        """Name what is added up besides the rows and their weights."""
        return ["w3", "w4", "w5", "w6"] * pairs_uneven_rows

    def scale(self, centres: np.ndarray, spreads: np.ndarray) -> tuple[Any, ...]:
        """Return what the engine's counter needs to tell a row's label."""
        return ()

    def points(self, found: dict[str, Any], labels: Any, node: Any) -> tuple[Any, ...]:
        """Return each point's y, score, and shares of its cell's weights and squares.

        ``found`` has the statistics of a node's cells, by name.
        """
        y, whole = labels[:, np.newaxis], np.ones((len(labels), 1))
        return y, y, whole, whole


@dataclass
class NumberSums:
    """The cells of numbers. A label is a stretch of a row's *score*.

    That is its distance from the node's mean, in standard deviations. Those two need
    only be roughly right.
    """

    read_part: Callable[..., tuple[np.ndarray, np.ndarray]]
    uneven_exposure: bool = False
    n_labels = 4  # parted at the mean, and where the test clips on either side
    approximate, classes = True, None

    def codes(self, y: pd.Series, index: Any, exposure: Any) -> np.ndarray:
        return self.read_part(y, index, exposure)[1]

    def statistics(self, weighted: bool, pairs_uneven_rows: bool) -> list[str]:
        powers = ["first", "second", "third"] + ["noise_second"] * weighted
        return powers + ["fourths"] * self.uneven_exposure  # of the weighted scores

    def scale(self, centres: np.ndarray, spreads: np.ndarray) -> tuple[Any, ...]:
        return centres, spreads

    def points(self, found: dict[str, Any], labels: Any, node: Any) -> tuple[Any, ...]:
        scores, shares = _two_points(found)
        y = (node.centre + node.spread * scores).clip(node.lowest, node.highest)
        return y, scores, shares, _noise_shares(found, scores, shares)


Summing = ClassSums | NumberSums


def _two_points(found: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Return each cell's scores and their shares of its weight: Gauss's quadrature."""
    mean, second, third = (
        found[name] / found["weight"] for name in ("first", "second", "third")
    )
    variance = second - mean * mean
    varies = (variance > ROUNDING * second) & (found["rows"] > 1)
    spread = np.sqrt(np.where(varies, variance, 1.0))
    third_central = third - mean * (3.0 * variance + mean * mean)
    skewness = third_central / (spread * spread * spread)
    # The two lie 1 / far and far standard deviations to either side of the mean.
    far = np.abs(skewness) / 2.0 + np.hypot(skewness / 2.0, 1.0)
    step, rare = np.copysign(spread, skewness) * varies, varies / (1.0 + far * far)
    scores = np.column_stack([mean - step / far, mean + step * far])
    return scores, np.column_stack([1.0 - rare, rare])


def _noise_shares(
    found: dict[str, np.ndarray], scores: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """Share a cell's squared weights, so that heavy rows lie as far out as they did."""
    if "noise_second" not in found:
        return shares
    near, far = scores.T**2
    with np.errstate(divide="ignore", invalid="ignore"):
        share = (found["noise_second"] / found["noise"] - near) / (far - near)
    # Between these limits, the points are worth no more observations than the cell has.
    even = found["weight"] * (found["weight"] / found["noise"]) / found["repeats"]
    uneven, rare = np.maximum(1.0 - even, 0.0), shares[:, 1]
    middle = uneven / 2.0 + even * rare
    most = middle + np.sqrt(uneven * (uneven / 4.0 + even * rare * (1.0 - rare)))
    least = even * rare**2 / np.maximum(most, 1e-300)
    share = np.where(near == far, rare, share).clip(least, most)
    same = (uneven < ROUNDING) | (rare == 0.0)
    return np.where(same[:, np.newaxis], shares, np.column_stack([1.0 - share, share]))
