"""A criterion, a pruner and an outcome that skdtx finds by name, once installed."""

import numpy as np
from scipy.stats import beta

from skdtx.criteria import Criterion
from skdtx.outcomes import Outcome
from skdtx.pruning import Pruner, PruningRows
from skdtx.tree import Tree


def root_impurity(counts: np.ndarray) -> float:
    """Kearns and Mansour's impurity, which pays more heed to a rare class than Gini."""
    total, impurity = counts.sum(), 0.0
    for count in counts:
        impurity += np.sqrt(count * max(total - count, 0.0)) / total
    return impurity


kearns_mansour = Criterion("kearns_mansour", root_impurity)


def tsallis(counts: np.ndarray, q: float = 2.0) -> float:
    """Tsallis's entropy: Gini's impurity at ``q=2``, and Shannon's as ``q`` nears 1."""
    total, powers = counts.sum(), 0.0
    for count in counts:
        powers += (count / total) ** q
    return (1.0 - powers) / (q - 1.0)


class PessimisticPruner(Pruner):
    """C4.5's pruning: charge each leaf the upper confidence limit of its error rate.

    A lower ``confidence`` prunes more.
    """

    def __init__(self, confidence: float = 0.25):
        self.confidence = confidence

    def select(self, tree: Tree, rows: PruningRows) -> np.ndarray:
        if tree.numeric_target:
            raise ValueError("it counts wrong labels, so it is for classification")
        size = tree.effective_n_node_samples
        wrong = size * (1.0 - tree.value.max(axis=(1, 2)))
        limit = beta.ppf(1.0 - self.confidence, wrong + 1.0, size - wrong)
        return tree.cheapest_pruning(size * limit)


class Uplift(Outcome):
    """The effect of a randomised treatment: how much it raises the mean response."""

    columns = "treated", "response"

    def read(self, y):
        y = super().read(y)
        if not np.isin(y["treated"], [0, 1]).all():
            raise ValueError("Column 'treated' of y must be 0 or 1.")
        return y

    def scores(self, y, weight):
        # Residuals from each arm's mean, over the arm's share. In any group of rows,
        # they average the group's effect less the overall one.
        arm, (totals, means) = y["treated"].astype(int), self._arms(y, weight)
        residual = y["response"] - means[arm]
        return (2 * arm - 1) * residual * totals.sum() / totals[arm]

    def estimate(self, y, weight, scores):
        _, (control, treated) = self._arms(y, weight)
        return {"uplift": treated - control, "treated": treated, "control": control}

    def _arms(self, y, weight):
        """Return each arm's weight and mean response, which is NaN if it is empty."""
        arm = y["treated"].astype(int)
        totals = np.bincount(arm, weight, 2)
        sums = np.bincount(arm, weight * y["response"], 2)
        return totals, sums / np.where(totals > 0, totals, np.nan)
