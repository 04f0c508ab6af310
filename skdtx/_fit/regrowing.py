"""Grow or test a fitted tree again, in the way that it first grew."""

from collections.abc import Callable
from functools import singledispatch
from typing import Any

import numpy as np

from skdtx._base.parameters import count_features, count_rows
from skdtx._data.sample import Sample
from skdtx._data.schema import Schema
from skdtx._engine import Table, replay, route
from skdtx._fit.fitter import TreeFitter
from skdtx._fit.rescoring import NodeGrower
from skdtx._fit.settings import TreeSettings
from skdtx._target.observations import surviving
from skdtx._target.reading import read_as_fitted
from skdtx._tree.tree import Tree

Stumps = Callable[[Any, Schema, tuple[int, ...]], Tree]  # of columns, and directions


class Regrower:
    """For a tree or forest, ours or scikit-learn's, whose rows keep their scores."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def read(self, values: Any, *given: Any) -> Sample:
        """Read y, and any weights, clusters and exposure, as the fit did."""
        return read_as_fitted(self.model, values, *given)

    def check_pruning(self, pruner: Any, exposure: Any) -> None:
        """Refuse what ``prune`` cannot do to such a tree."""

    def unpruned(self, *given: Any) -> Tree:
        """Grow the tree of X, y, weights, clusters and exposure, with every split."""
        return self.model._full_tree(*given).tree

    def collapse(self, tree: Tree, nodes: np.ndarray) -> Tree:
        """Collapse some nodes, along with all that the model keeps of them."""
        return tree.collapse(nodes)

    def retested(
        self, member: Any, tree: Tree, table: Table, sample: Sample, test: str | None
    ) -> Tree:
        """Return a member's tree with the pchances that a test gives its splits."""
        # scikit-learn counts every row, drawn or not.
        n_all = sample.size if isinstance(member.tree_, Tree) else len(sample.y)
        return replay(
            tree,
            table,
            sample,
            textbook=(test or getattr(member, "pchance_test", None)) == "textbook",
            min_samples_leaf=count_rows(member.min_samples_leaf, n_all),
            max_features=count_features(member.max_features, len(table.schema)),
        )

    def stumps(self, settings: TreeSettings, whole: Sample, node: Sample) -> Stumps:
        """Return what splits a node. Bins and size limits are those of all the rows."""
        weight = whole.class_weighted(settings.class_weight).weight.sum()
        least = settings.min_weight_fraction_leaf * (weight / node.weight.sum())
        settings = settings.but(class_weight=None, min_weight_fraction_leaf=least)

        def stump(values: Any, schema: Schema, directions: tuple[int, ...]) -> Tree:
            own = settings.but(monotonic_cst=directions or None)
            table = own.table(values, schema, whole)
            fitter = TreeFitter(own, table, whole.size, n_outputs=whole.n_outputs)
            return fitter.grow(node, random_state=0).tree

        return stump


class NodeRegrower(Regrower):
    """For a tree whose outcome scores each node's rows. It keeps those that it read."""

    def read(self, values: Any, *given: Any) -> Sample:
        self._rows = read_as_fitted(self.model, values, *given)
        return self._rows.sample

    def check_pruning(self, pruner: Any, exposure: Any) -> None:
        if pruner is not None or exposure is not None:
            raise ValueError(
                "A survival or other outcome tree takes no pruner and no exposure."
            )

    def unpruned(self, *given: Any) -> Tree:
        model = self.model.set_params(maxpchance=1.0)
        return model.fit(*given[:3], clusters=given[3]).tree_

    def collapse(self, tree: Tree, nodes: np.ndarray) -> Tree:
        self.model.estimates_ = surviving(self.model.estimates_, tree, nodes)
        return tree.collapse(nodes)

    def retested(
        self, member: Any, tree: Tree, table: Table, sample: Sample, test: str | None
    ) -> Tree:
        member.pchance_test = test or member.pchance_test
        settings, values = TreeSettings.of(member).but(maxpchance=1.0), table.values
        grower = NodeGrower(settings, table.schema, sample)
        tree = grower.retested(tree, values, self._rows)
        tree, member.estimates_ = self._rows.estimated(tree, route(tree, values))
        return tree

    def stumps(self, settings: TreeSettings, whole: Sample, node: Sample) -> Stumps:
        rows = self._rows.take(members := np.flatnonzero(node.weight)).rescored()

        def stump(values: Any, schema: Schema, directions: tuple[int, ...]) -> Tree:
            return NodeGrower(settings, schema, whole).stump(values[members], rows)

        return stump


@singledispatch
def regrower_of(model: Any) -> Regrower:
    """Return a model's regrower. An estimator that grows otherwise registers one."""
    return Regrower(model)
