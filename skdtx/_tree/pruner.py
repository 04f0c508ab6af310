"""The contract of a pruner, and pruners by name."""

import heapq
from abc import ABCMeta, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state

from skdtx._base.registry import Registry
from skdtx._base.state import VersionedEstimator
from skdtx._tree.tree import Tree

_PRUNERS = Registry("pruner", "skdtx.pruners")


class PruningRows(NamedTuple):
    """The rows that a pruner judges by: those it held out, or else the training rows.

    Attributes
    ----------
    leaves : ndarray of shape (n_rows,)
        The leaf that each row reaches.
    y : ndarray of shape (n_rows,) or (n_rows, n_outputs)
        Its target: a number, or the position of its class in ``classes_``.
    weight : ndarray of shape (n_rows,)
        Its weight.

    Examples
    --------
    >>> import numpy as np
    >>> from skdtx import PChanceTreeClassifier
    >>> from skdtx.pruning import PruningRows
    >>> X, y = [[0], [1], [2]], np.array([0, 0, 1])
    >>> model = PChanceTreeClassifier(maxpchance=1.0).fit(X, y)
    >>> PruningRows(model.apply(X), y, np.ones(3)).errors(model.tree_)
    array([1., 0., 0.])
    """

    leaves: np.ndarray
    y: np.ndarray
    weight: np.ndarray

    def errors(self, tree: Tree) -> np.ndarray:
        """Return the error that each node would make on these rows as a leaf.

        That is the weight of the misclassified rows, or the weighted squared error,
        added up over the outputs.
        """
        outputs = self.y.reshape(len(self.y), tree.n_outputs).T
        guesses = tree.prediction.reshape(tree.node_count, -1).T
        pairs = zip(outputs, guesses, strict=True)
        return np.sum([self._errors(tree, y, guess) for y, guess in pairs], axis=0)

    def _errors(self, tree: Tree, y: np.ndarray, guess: np.ndarray) -> np.ndarray:
        def under_each_node(amounts: np.ndarray) -> np.ndarray:
            return tree.subtree_sums(np.bincount(self.leaves, amounts, tree.node_count))

        if not tree.numeric_target:
            errors = np.zeros(tree.node_count)
            for label in np.unique(guess):
                wrong = under_each_node(self.weight * (y != label))
                errors = np.where(guess == label, wrong, errors)
            return errors
        y, guess = y - guess[0], guess - guess[0]
        weight, first, second = (under_each_node(self.weight * y**k) for k in range(3))
        return second - 2.0 * guess * first + guess**2 * weight


class Pruner(VersionedEstimator, metaclass=ABCMeta):
    """Base class of pruners, which choose the nodes of a grown tree to collapse.

    A pruner takes its parameters as a scikit-learn estimator does, so they can be
    searched as ``pruner__name``. It implements :meth:`select`, and keeps no state.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdtx import PChanceTreeClassifier
    >>> from skdtx.pruning import Pruner
    >>> class NearlyPure(Pruner):
    ...     def select(self, tree, rows):
    ...         return tree.value.max(axis=(1, 2)) >= 0.9
    >>> model = PChanceTreeClassifier(maxpchance=1.0, pruner=NearlyPure())
    >>> model.fit(*load_iris(return_X_y=True)).get_n_leaves()
    3
    """

    def hold_out(
        self, strata: np.ndarray, random_state: np.random.RandomState
    ) -> np.ndarray:
        """Choose rows that the tree must not grow from. By default there are none.

        Parameters
        ----------
        strata : ndarray of shape (n_rows,)
            Each row's class; all zero in regression. With ``clusters`` there is an
            entry for each cluster instead, so that whole clusters are held out.
        random_state : RandomState
            The tree's source of randomness.

        Returns
        -------
        ndarray of bool, of shape (n_rows,)
            The rows to keep for :meth:`select`.
        """
        return np.zeros(len(strata), dtype=bool)

    @abstractmethod
    def select(self, tree: Tree, rows: PruningRows) -> np.ndarray:
        """Choose the nodes that become leaves.

        Parameters
        ----------
        tree : Tree
            The tree, after pruning by ``maxpchance``.
        rows : PruningRows
            The held-out rows if there are any, and else the training rows.

        Returns
        -------
        ndarray of bool, of shape (tree.node_count,)
            The nodes to collapse. Leaves, and nodes under a chosen one, are ignored.
        """


def register_pruner(name: str, pruner: Any, *, replace: bool = False) -> None:
    """Make a pruner available by name in this process.

    Worker processes do not see the name. For them, pass the pruner itself, or publish
    it in the ``skdtx.pruners`` entry-point group.

    Parameters
    ----------
    name : str
        The name to pass as ``pruner``.
    pruner : Pruner or type
        A pruner, or a class whose defaults make one.
    replace : bool, default=False
        Whether a pruner that already has the name may be replaced.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdtx import PChanceTreeClassifier
    >>> from skdtx.pruning import CostComplexityPruner, register_pruner
    >>> register_pruner("harsh", CostComplexityPruner(ccp_alpha=0.2), replace=True)
    >>> model = PChanceTreeClassifier(pruner="harsh")
    >>> model.fit(*load_iris(return_X_y=True)).get_n_leaves()
    3
    """
    _PRUNERS.add(name, _as_pruner(pruner), replace=replace)


def resolve_pruner(pruner: Any) -> Pruner:
    """Turn a name, a class or a pruner into a fresh pruner with valid parameters."""
    found = _PRUNERS.find(pruner) if isinstance(pruner, str) else pruner
    fresh = clone(_as_pruner(found))
    if hasattr(fresh, "_parameter_constraints"):
        fresh._validate_params()
    return fresh


def held_out_rows(pruner: Pruner, strata: np.ndarray, random_state: Any) -> np.ndarray:
    """Return the rows that a pruner holds out, or an error that names the pruner."""
    held = np.asarray(pruner.hold_out(strata, check_random_state(random_state)))
    if held.dtype != bool or held.shape != strata.shape or held.all():
        raise ValueError(
            f"Pruner {pruner!r} must return from hold_out a boolean for each of "
            f"{len(strata)} rows, and leave some to grow from."
        )
    return held


def selected_nodes(pruner: Pruner, tree: Tree, rows: PruningRows) -> np.ndarray:
    """Return a pruner's choice of nodes, or an error that names the pruner."""
    try:
        nodes = np.asarray(pruner.select(tree, rows))
    except Exception as error:
        raise ValueError(f"Pruner {pruner!r} failed: {error!r}") from error
    if nodes.dtype != bool or nodes.shape != (tree.node_count,):
        raise ValueError(
            f"Pruner {pruner!r} must return a boolean for each of {tree.node_count} "
            f"nodes; got {nodes.dtype} of shape {nodes.shape}."
        )
    return nodes


def _as_pruner(pruner: Any) -> Pruner:
    instance = pruner() if isinstance(pruner, type) else pruner
    if not isinstance(instance, Pruner):
        raise TypeError(f"{pruner!r} is not a subclass of skdtx.pruning.Pruner.")
    return instance


def survival_levels(tree: Tree, direction: str) -> np.ndarray:
    """Return the lowest ``maxpchance`` at which each split is kept; 0 for a leaf."""
    if direction == "top_down":
        levels = tree.path_max(tree.pchance)
    else:
        bounds = np.column_stack([np.arange(tree.node_count), tree.subtree_end]).ravel()
        levels = np.fmin.reduceat(np.append(tree.pchance, np.nan), bounds)[::2]
    # A pchance that underflows is still above 0.
    return np.where(tree.is_leaf, 0.0, np.maximum(levels, np.nextafter(0, 1)))


def beyond_best_splits(tree: Tree, n_leaves: int) -> np.ndarray:
    """Return the nodes to collapse, to keep what a best-first search would grow."""
    weight, is_leaf = tree.weighted_n_node_samples, tree.is_leaf
    gains = tree.gain * (weight / weight[0]) / (abs(tree.impurity[0]) or 1.0)
    gains = gains.round(12)  # so that a tie goes left whatever the weights' scale
    collapse, waiting = np.ones(tree.node_count, dtype=bool), [(0.0, 0)]
    for _ in range(min(n_leaves, tree.n_leaves) - 1):
        node = heapq.heappop(waiting)[1]
        collapse[node] = False
        for child in node + 1, int(tree.children_right[node]):
            if not is_leaf[child]:
                heapq.heappush(waiting, (-gains[child], child))
    return collapse
