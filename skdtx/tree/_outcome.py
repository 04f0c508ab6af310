"""A tree for any outcome: it splits by the scores, and predicts by the estimates."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from skdtx._base.as_fitted import as_fitted
from skdtx._base.declared import declared, parameter
from skdtx._base.docs import ROWS, documented, documented_fit
from skdtx._base.sklearn_private import fit_context
from skdtx._data.schema import Schema, encode_columns
from skdtx._engine import route
from skdtx._fit.fitter import adopt
from skdtx._fit.full_tree import FullTree
from skdtx._fit.regrowing import NodeRegrower, regrower_of
from skdtx._fit.rescoring import grow_by_node
from skdtx._fit.settings import TreeSettings
from skdtx._fit.shrinkage import shrink, shrinkage_at
from skdtx._target import Target, target_of
from skdtx._target.estimates import OutcomeTarget
from skdtx._target.observations import MEAN_SCORES, Observations, observed
from skdtx._target.outcome import Outcome, resolve_outcome
from skdtx._target.reading import read_as_fitted, read_fit
from skdtx._tree.tree import Tree
from skdtx.tree import _docs
from skdtx.tree._base import BaseTree

FITTED = f"""outcome_ : Outcome
        The outcome that was fitted.
    estimates_ : list of dict
        Each node's estimate, with the ``mean_scores`` of its rows. The leaf numbers
        that ``apply`` returns are positions in this list.
    {_docs.FITTED}"""


@declared(without=("criterion", "pruner", "monotonic_cst"))
class PChanceOutcomeTree(RegressorMixin, BaseTree):
    __doc__ = f"""A tree for any outcome, which keeps only significant splits.

    In each node, the outcome gives the node's rows their scores, whose means a split
    must part. It then estimates each node from its rows. In ``tree_``, ``value`` is the
    prediction, while impurities and gains are those of the scores. ``shrinkage`` moves
    only the prediction, and ``max_bins`` counts in each node.

    Parameters
    ----------
    outcome : str or Outcome
        ``"mean"``, ``"survival"``, ``"effect"`` or a plugin.
    ...

    Attributes
    ----------
    {FITTED}

    Examples
    --------
    >>> import pandas as pd
    >>> from skdtx import PChanceOutcomeTree
    >>> X = pd.DataFrame({{"stage": ["early", "late"] * 20}})
    >>> y = pd.DataFrame({{"time": [9, 2, 7, 3] * 10, "event": [0, 1, 1, 1] * 10}})
    >>> model = PChanceOutcomeTree("survival").fit(X, y)
    >>> [model.estimates_[leaf]["median_survival"] for leaf in model.apply(X[:2])]
    [7.0, 2.0]
    """

    outcome: Any = parameter(str, Outcome, type, default="mean", kw_only=False)

    @fit_context(prefer_skip_nested_validation=True)
    @documented_fit("tree")
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        *,
        clusters: ArrayLike | None = None,
    ) -> Self:
        """Grow the tree, prune it, and estimate each node.

        Parameters
        ----------
        y : array-like, DataFrame or structured array of length n_samples
            The target, as the outcome reads it.
        """
        values, schema, rows = self._observe(X, y, sample_weight, clusters)
        full = grow_by_node(TreeSettings.of(self), values, schema, rows)
        tree = full.observed_at(self.maxpchance)
        tree, self.estimates_ = rows.estimated(tree, route(tree, values))
        adopt(self, self._shrunken(tree), None)
        return self

    @documented(ROWS)
    def predict(self, X: Any) -> np.ndarray:
        """Return what the outcome predicts in each row's leaf.

        Returns
        -------
        ndarray of shape (n_samples,)
            After any ``shrinkage``. For survival, the risk: the leaf's ratio of
            observed to expected events. For a treatment, its effect.
        """
        return self._predict_numbers(X)

    @documented(ROWS)
    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """Return the outcome's measure of the predictions; higher is better.

        Parameters
        ----------
        y : array-like, DataFrame or structured array of length n_samples
            Their target.

        Returns
        -------
        float
            For survival, Harrell's C, in which tied risks count as a half. For an
            effect, the R-score: 0 is as good as these rows' one common effect. For an
            outcome that has no measure of its own, the R² of the rows' scores.
        """
        check_is_fitted(self)
        values = encode_columns(self, X, self.tree_.schema, keep_sparse=True)
        rows = read_as_fitted(self, values, y, sample_weight)
        leaves = route(self.tree_, values)
        present = np.flatnonzero(rows.sample.weight)
        rows, leaves = rows.take(present), leaves[present]
        weight, predictions = rows.sample.weight, self.tree_.prediction[leaves]
        if (own := self.outcome_.evaluate(rows.y, weight, predictions)) is not None:
            return float(own)
        means = np.array([estimate[MEAN_SCORES] for estimate in self.estimates_])
        plain = replace(self.tree_, value=means[:, np.newaxis], before_shrinkage=None)
        means = as_fitted(self)._shrunken(plain).value[leaves, 0]
        return r2_score(rows.scores, means, sample_weight=weight)

    def _shrunken(self, tree: Tree) -> Tree:
        shrinkage = shrinkage_at(self.shrinkage, self.maxpchance)
        return shrink(tree, shrinkage, self.prune_direction)

    def _full_tree(
        self, X: Any, y: Any, sample_weight: Any, clusters: Any, exposure: Any
    ) -> FullTree:
        if exposure is not None:
            raise ValueError(
                "An outcome tree takes no exposure. Make it a column of y."
            )
        rows = self._observe(X, y, sample_weight, clusters)
        return grow_by_node(TreeSettings.of(self).but(maxpchance=1.0), *rows)

    def _make_outcome(self) -> Outcome:
        return resolve_outcome(self.outcome)

    def _observe(
        self, X: Any, y: Any, sample_weight: Any, clusters: Any
    ) -> tuple[Any, Schema, Observations]:
        self._forget()
        self.outcome_ = outcome = self._make_outcome()
        values, schema, sample = read_fit(self, X, y, sample_weight, clusters)
        rows = observed(outcome, values, schema, sample)
        outcome._check_training(rows.y, values, schema, sample)
        return values, schema, rows


@target_of.register
def _target_of(tree: PChanceOutcomeTree) -> Target:
    outcome = getattr(tree, "outcome_", None) or tree._make_outcome()
    return OutcomeTarget(outcome=outcome)


regrower_of.register(PChanceOutcomeTree, NodeRegrower)
