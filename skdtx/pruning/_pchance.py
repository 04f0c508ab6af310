"""Pruning by significance."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from skdtx._base.declared import declared
from skdtx._fit.settings import as_in_trees
from skdtx._tree.pruner import Pruner, PruningRows, survival_levels
from skdtx._tree.tree import Tree


def pchance(table: ArrayLike) -> float:
    """Return the p-value for the independence of branch and class in a table.

    This is the textbook figure: Pearson's chi-square test, with no Yates correction and
    no allowance for a search among splits.

    Parameters
    ----------
    table : array-like of shape (n_branches, n_classes)
        Counts. Empty rows and columns are dropped.

    Returns
    -------
    float
        The p-value; 1 if there is only one branch or one class.

    Examples
    --------
    >>> from skdtx.pruning import pchance
    >>> round(pchance([[5, 0], [0, 5]]), 6)
    0.001565
    """
    counts = np.asarray(table, dtype=np.float64)
    if counts.ndim != 2 or not np.isfinite(counts).all() or (counts < 0).any():
        raise ValueError("table must be 2-D and hold finite counts, none negative.")
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return 1.0
    return float(stats.chi2_contingency(counts, correction=False).pvalue)


@declared()
class PChancePruner(Pruner):
    """Delete the splits whose pchance is too high. Its name is ``"pchance"``.

    Parameters
    ----------
    ...

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdtx import PChanceTreeClassifier
    >>> from skdtx.pruning import PChancePruner
    >>> model = PChanceTreeClassifier(maxpchance=1.0, pruner=PChancePruner(1e-6))
    >>> model.fit(*load_iris(return_X_y=True)).get_n_leaves()
    3
    """

    maxpchance: float = as_in_trees("maxpchance")._replace(kw_only=False)
    prune_direction: str = as_in_trees("prune_direction")._replace(kw_only=False)

    def select(self, tree: Tree, rows: PruningRows) -> np.ndarray:
        return survival_levels(tree, self.prune_direction) > self.maxpchance
