"""Pruning by error: penalised on the training rows, or measured on held-out ones."""

from numbers import Real

import numpy as np

from skdtx._base.declared import declared, parameter
from skdtx._base.sklearn_private import Interval
from skdtx._data.holdout import draw_held_out
from skdtx._tree.pruner import Pruner, PruningRows
from skdtx._tree.tree import Tree


@declared()
class CostComplexityPruner(Pruner):
    """CART's minimal cost-complexity pruning. Its name is ``"cost_complexity"``.

    Parameters
    ----------
    ccp_alpha : float
        The cost of a leaf, in mean impurity, as in scikit-learn. A subtree is kept if
        it lowers the impurity by more than its extra leaves cost.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdtx import PChanceTreeClassifier
    >>> from skdtx.pruning import CostComplexityPruner
    >>> model = PChanceTreeClassifier(maxpchance=1.0, pruner=CostComplexityPruner(0.1))
    >>> model.fit(*load_iris(return_X_y=True)).get_n_leaves()
    3
    """

    ccp_alpha: float = parameter(
        Interval(Real, 0.0, None, closed="left"), default=0.01, kw_only=False
    )

    def select(self, tree: Tree, rows: PruningRows) -> np.ndarray:
        share = tree.weighted_n_node_samples / tree.weighted_n_node_samples[0]
        return tree.cheapest_pruning(share * tree.impurity + self.ccp_alpha)


@declared()
class ReducedErrorPruner(Pruner):
    """Delete the subtrees that do not help on held-out rows (``"reduced_error"``).

    Parameters
    ----------
    validation_fraction : float
        The share of each class that is held out for pruning. The tree's
        ``random_state`` picks the rows, or with ``clusters`` whole clusters.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdtx import PChanceTreeClassifier
    >>> from skdtx.pruning import ReducedErrorPruner
    >>> pruner = ReducedErrorPruner(validation_fraction=0.2)
    >>> model = PChanceTreeClassifier(maxpchance=1.0, pruner=pruner, random_state=0)
    >>> int(model.fit(*load_iris(return_X_y=True)).tree_.n_node_samples[0])
    120
    """

    validation_fraction: float = parameter(
        Interval(Real, 0.0, 1.0, closed="neither"), default=0.25, kw_only=False
    )

    def hold_out(
        self, strata: np.ndarray, random_state: np.random.RandomState
    ) -> np.ndarray:
        return draw_held_out(strata, self.validation_fraction, random_state)

    def select(self, tree: Tree, rows: PruningRows) -> np.ndarray:
        return tree.cheapest_pruning(rows.errors(tree))
