"""How a transformer measures its bins: by means, class shares or weights of evidence.

A ``tally`` is that of a column's bins, and ``sums`` have three rows: the weight that is
high in each bin, the weight that is low, and its number of rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from skdtx._data.sample import Sample
from skdtx._tree.tree import Tree

FEWEST_FOR_EVIDENCE = 5  # rows of a bin, whatever its pchance


class BinMeans:
    """The bins of a numeric target."""

    event = 0  # the position of the value that rises and falls

    def counted(self, codes: Any, n_codes: int, sample: Sample) -> tuple[Any, Sample]:
        """Return codes as floats. If that loses nothing, equal rows become repeats."""
        return codes.astype(np.float64), sample

    def counts(self, codes: np.ndarray, size: int, sample: Sample) -> tuple[Any, Any]:
        """Return a tally's ``counts`` and ``class_counts``."""
        return np.bincount(codes, sample.repeats, size).astype(np.float64), None

    def is_weighted(self, tally: Any) -> bool:
        """Say whether the weights give other shares or rates than the counts do."""
        return _differ(tally.counts, tally.weights)

    def weight_figures(self, tally: Any) -> dict[str, Any]:
        """Return the sums that weighted rates and shares come from."""
        return {"weighted": True, "weighted_count": tally.weights}

    def figures(self, tally: Any, neutral: list[int]) -> dict[str, Any]:
        """Return what the target does in each bin, as columns of a summary."""
        return {"target_mean": tally.means[:, 0]}

    def is_neutral(self, rows: Any, sample: Sample, differ: Callable[..., Any]) -> bool:
        """Say whether some rows are too few, or too like the rest, to be evidence."""
        return False

    def levels(self, tree: Tree) -> np.ndarray:
        """Return what nodes are put in order by, on a scale of about 1."""
        means = tree.value[:, 0, 0]
        return (means - means[0]) / (tree.target_std[0] or 1.0)

    def check_trend(self) -> None:
        """Refuse a target that cannot be said to rise or fall."""

    def heights(self, y: np.ndarray) -> np.ndarray:
        """Return the share of each row's weight that is high."""
        return (y - y.min()) / (np.ptp(y) or 1.0)

    def worth(self, sums: np.ndarray, all_high: float, all_low: float) -> np.ndarray:
        """Return the variance that each bin explains."""
        high, low, _ = sums
        weight = np.maximum(high + low, np.finfo(float).tiny)
        return (high - all_high * weight) ** 2 / weight

    def encoded_rises(self, sums: np.ndarray) -> np.ndarray:
        """Return the rises of any encoding that need not follow the bins' means."""
        return np.empty(0)


@dataclass
class BinShares(BinMeans):
    """The bins of any number of classes."""

    classes: np.ndarray
    event: int

    def counted(self, codes: Any, n_codes: int, sample: Sample) -> tuple[Any, Sample]:
        plain = sample.clusters is None and n_codes * sample.n_classes <= len(codes)
        if plain and np.array_equal(sample.weight, sample.repeats):
            codes, rows = sample.condensed(codes, n_codes)
            sample = rows.but(repeats=rows.weight)
        return super().counted(codes, n_codes, sample)

    def figures(self, tally: Any, neutral: list[int]) -> dict[str, Any]:
        if len(self.classes) == 1:
            return {"target_rate": tally.means[:, 0], "event_class": self.classes[0]}
        names = [f"target_rate_{label}" for label in self.classes]
        return dict(zip(names, tally.means.T, strict=True))

    def levels(self, tree: Tree) -> np.ndarray:
        """Return the mean position of each node's classes, or its event's rate."""
        shares = tree.value[:, 0]
        return shares @ np.arange(shares.shape[1]) if self.event else shares[:, 0]

    def check_trend(self) -> None:
        if len(self.classes) > 2:
            raise ValueError(
                "monotonic needs a target of two classes or of numbers, but y has more "
                "classes. If it is a quantity, pass target_type='continuous'."
            )


class BinOdds(BinShares):
    """The bins of two classes, each of which has a weight of evidence."""

    def counts(self, codes: np.ndarray, size: int, sample: Sample) -> tuple[Any, Any]:
        class_counts = sample.totals_by(codes, size, sample.repeats)
        return class_counts.sum(axis=1), class_counts

    def is_weighted(self, tally: Any) -> bool:
        return _differ(tally.class_counts, _class_weights(tally, 0).T)

    def weight_figures(self, tally: Any) -> dict[str, Any]:
        events, _ = _class_weights(tally, self.event)
        return super().weight_figures(tally) | {"weighted_events": events}

    def figures(self, tally: Any, neutral: list[int]) -> dict[str, Any]:
        woe = self.woe(tally, neutral)
        events, others = _class_weights(tally, self.event)
        with np.errstate(invalid="ignore"):  # later rows may all be of one class
            surplus = others / others.sum() - events / events.sum()
        return {
            "target_rate": tally.means[:, self.event],
            "event_class": self.classes[self.event],
            "events": whole(tally.class_counts[:, self.event]),
            "woe": woe,
            "iv": np.abs(surplus * woe),  # the signs agree; this only avoids -0.0
        }

    def woe(self, tally: Any, neutral: list[int]) -> np.ndarray:
        """Return each bin's weight of evidence; 0 if it is neutral or has no rows."""
        events, others = _class_weights(tally, self.event)
        if not (events.sum() > 0 and others.sum() > 0):
            return np.full(len(events), np.nan)
        overall = np.log(others.sum()) - np.log(events.sum())
        woe = _log_odds(events, others, tally.counts) - overall
        # The added half row must not make a bin without events look worse than average
        # or, unless it is tiny, than a bin that has some.
        mixed = woe[(events > 0) & (others > 0)]
        large = tally.keeps_order & (tally.counts >= FEWEST_FOR_EVIDENCE)
        lowest = np.where(events > 0, -np.inf, large * mixed.max(initial=0.0))
        highest = np.where(others > 0, np.inf, large * mixed.min(initial=0.0))
        woe = woe.clip(lowest, highest) + 0.0
        woe[neutral] = 0.0
        return woe

    def is_neutral(self, rows: Any, sample: Sample, differ: Callable[..., Any]) -> bool:
        return sample.repeats[rows].sum() < FEWEST_FOR_EVIDENCE or not differ(rows)

    def heights(self, y: np.ndarray) -> np.ndarray:
        return y == self.event

    def worth(self, sums: np.ndarray, all_high: float, all_low: float) -> np.ndarray:
        """Return each bin's information value."""
        woe = _log_odds(*sums) - np.log(all_low / all_high)
        return (sums[1] / all_low - sums[0] / all_high) * woe

    def encoded_rises(self, sums: np.ndarray) -> np.ndarray:
        """Return the falls in weight of evidence, which a pure bin has adjusted."""
        return -np.diff(_log_odds(*sums))


def whole(counts: Any) -> Any:
    """Return counts as integers, if they are."""
    return counts.astype(np.int64) if (counts == np.rint(counts)).all() else counts


def _differ(counts: np.ndarray, weights: np.ndarray) -> bool:
    shares = counts / counts.sum(), weights / weights.sum()
    return not np.allclose(*shares, atol=1e-12, equal_nan=True)


def _class_weights(tally: Any, event: int) -> np.ndarray:
    """Return the weight of each bin's events, and of its non-events."""
    return np.nan_to_num(tally.means).T[[event, 1 - event]] * tally.weights


def _log_odds(events: np.ndarray, others: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return ln(non-events / events). A bin of one class gains half a row of each."""
    mixed = (events > 0) & (others > 0)
    exact = np.log(np.where(mixed, others, 1.0)) - np.log(np.where(mixed, events, 1.0))
    return np.where(mixed, exact, np.sign(others - events) * np.log1p(2 * counts))
