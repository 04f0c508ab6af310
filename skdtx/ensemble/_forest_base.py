"""Forests: trees grown side by side, each from its own draw of the rows."""

from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from skdtx._base.as_fitted import remember_parameters
from skdtx._base.declared import declared, parameter
from skdtx._base.docs import ROWS, documented, documented_fit
from skdtx._base.progress import Progress, reporting
from skdtx._base.randomness import MAX_SEED, random_stream
from skdtx._base.sklearn_private import Interval, RealNotInt, fit_context
from skdtx._base.threads import in_threads
from skdtx._data.sample import Sample
from skdtx._data.warnings import warn
from skdtx._engine import add_predictions, route, route_all
from skdtx._fit.fitter import TreeFitter
from skdtx._fit.out_of_bag import (
    OTHER_ROWS,
    OutOfBag,
    fills_leaves,
    keep_first,
    left_out,
    member_samples,
    oob_attributes,
)
from skdtx._fit.settings import TreeParameters, TreeSettings, at_least
from skdtx._tree.tree import Tree
from skdtx.ensemble._bags import Urn, checksum_of
from skdtx.ensemble._base import (
    BaseEnsemble,
    Rows,
    member_like,
    shares,
    significant_shares,
)

Bag = tuple[Urn, int]  # with the seed of one tree's draw


@declared(without=("lookahead", "pruner"))
class _ForestParameters(TreeParameters):
    """What a forest takes.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    maxpchance : float
        The significance level. Splits with a higher pchance are removed. By default
        trees are fully grown. A member's pchance may then be only an upper bound, which
        is exact as to whether it reaches 0.05; ``prune`` works out the rest.
    ...
    max_features : int, float, {"sqrt", "log2"} or None
        The number of randomly drawn columns that each node considers. 1.0 or None
        considers all, which is bagging.
    bootstrap : bool
        Whether each tree is fitted to a bootstrap sample, drawn by weight, or to all
        the rows. A row that is drawn twice has twice the weight, but the tests count it
        once.
    max_samples : int or float
        How many rows each tree draws; by default, as many as there are. A float is a
        share of the observations, which is the sum of the weights if they are
        frequencies. With ``clusters``, it is a number or a share of the clusters.
    oob_score : bool or callable
        Whether to predict each training row by the trees that did not draw it, and
        score that. A function ``metric(y_true, y_pred)`` replaces ``score``'s metric.
    warm_start : bool
        Whether ``fit`` keeps the trees that it has, and grows only the rest. The
        categories and labels stay those of the first fit. It warns if the rows have
        changed; out-of-bag results then use only the trees that drew from the new ones.
        A setting that the kept trees do not meet is refused.
    verbose : int
        1 shows a progress bar. For other reports, see ``set_callbacks``.
    """

    n_estimators: int = parameter(at_least(1), default=100, kw_only=False)
    maxpchance: float = parameter(default=1.0)
    select_by: str = parameter(default="auto")
    bootstrap: bool = parameter("boolean", default=True)
    max_samples: float | None = parameter(
        at_least(1),
        Interval(RealNotInt, 0.0, None, closed="neither"),
        None,
        default=None,
    )
    oob_score: Any = parameter("boolean", callable, default=False)
    warm_start: bool = parameter("boolean", default=False)
    verbose: int = parameter("verbose", default=0)


class BaseForest(_ForestParameters, BaseEnsemble):
    """A forest, without the kind of target."""

    _member_type: type
    _bags: list[Bag]

    def _upgrade(self, state: dict[str, Any], version: int) -> None:
        super()._upgrade(state, version)
        state.setdefault("shrinkage", 0.0)

    @fit_context(prefer_skip_nested_validation=True)
    @documented_fit("forest")
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        clusters: ArrayLike | None = None,
    ) -> Self:
        """Grow the trees, or with ``warm_start`` only the additional ones.

        Parameters
        ----------
        sample_weight : array-like of shape (n_samples,), default=None
            Rows are drawn with probability proportional to their weight. Without
            ``bootstrap``, each tree uses the weights. Rows of weight zero are ignored.
        clusters : array-like of shape (n_samples,), default=None
            A label for each row; rows that share one are not independent. Each tree
            draws whole clusters, all with the same chance, and their rows keep their
            weights. A row is out of bag only if its cluster is.
        """
        return self._fit(X, y, sample_weight, clusters, None)

    def _fit(
        self, X: Any, y: Any, sample_weight: Any, clusters: Any, exposure: Any
    ) -> Self:
        self._check_bootstrap()
        if self.warm_start and self.__sklearn_is_fitted__():
            rows = self._read_more(X, y, sample_weight, clusters, "trees", exposure)
            members, bags = list(self.estimators_), self._bags
            known = self._check_warm_start(rows)
        else:
            rows = self._read(X, y, sample_weight, clusters, self, exposure)
            members, bags, known = [], [], set()
        bags = bags + self._new_bags(rows.sample)[len(bags) :]

        def state() -> dict[str, Any]:
            return {"estimators_": list(members), "_bags": bags[: len(members)]}

        lacking = bags[len(members) :]
        with reporting(self, len(lacking), X, y, sample_weight, state) as progress:
            self._grow(rows, lacking, members, progress)
            self.__dict__.update(state())
            self._score_out_of_bag(rows, known | {urn for urn, _ in lacking})
        return self

    def _check_bootstrap(self) -> None:
        for name in "oob_score", "max_samples":
            if getattr(self, name) and not self.bootstrap:
                raise ValueError(f"{name} needs bootstrap=True.")

    def _check_warm_start(self, rows: Rows) -> set[Urn]:
        """Warn of trees that do not suit the rows; return the urns of those that do."""
        if self.oob_score:
            self._check_rows(len(rows.positions))
        # Without a score to give, a loop of warm starts need not revisit every tree.
        urns = {urn for urn, _ in self._bags[0 if self.oob_score else -1 :]}
        known = self._filled_from(urns, rows.values, checksum_of(rows.sample))
        if rows.sample.clusters is not None:  # an urn with no checksum predates them
            known = {urn for urn in known if urn.checksum is not None}
        if known != urns and self.n_estimators > len(self):
            warn(
                "warm_start keeps trees that were fitted on other rows, another order "
                "of rows, another target or other clusters. They still vote, but "
                "out-of-bag results leave them out. Set warm_start=False to start "
                "afresh."
            )
        return known

    def _filled_from(
        self, urns: set[Urn], values: Any, checksum: int | None
    ) -> set[Urn]:
        """Return the urns (one for each fit) whose trees drew from just these rows."""
        trees = zip(self.estimators_, self._bags, strict=True)
        return {
            urn
            for urn, of_one_fit in groupby(trees, key=lambda tree: tree[1][0])
            if urn in urns
            and urn.n_rows == values.shape[0]
            and urn.checksum in (None, checksum)
            and all(_grew_from(member, bag, values) for member, bag in of_one_fit)
        }

    def _check_rows(self, n_rows: int) -> None:
        if others := {urn.n_rows for urn, _ in self._bags} - {n_rows}:
            raise ValueError(
                f"X has {n_rows} rows, but the forest has trees that were drawn from "
                f"{min(others)}. Pass the rows that it was fitted on."
            )

    def _new_bags(self, sample: Sample) -> list[Bag]:
        """Return every tree's bag, so that a forest starts as any smaller one does."""
        urn = Urn.of(self._class_weighted(sample), self.bootstrap, self.max_samples)
        random = random_stream(self.random_state)
        seeds = random.randint(MAX_SEED, size=self.n_estimators).tolist()
        return [(urn, seed) for seed in seeds]

    def _grow(
        self, rows: Rows, bags: list[Bag], members: list[Any], progress: Progress
    ) -> None:
        """Append a tree for each bag, until a callback says to stop."""
        sample = self._class_weighted(rows.sample)
        n_rows = sample.size
        if self.bootstrap and self.max_samples is None and sample.clusters is None:
            # A whole draw is then one for each row, however many it stands for.
            n_rows = min(n_rows, int(np.count_nonzero(sample.weight)))
        template = self._member_type(**self._member_parameters(n_rows))
        settings = TreeSettings.of(template).but(in_ensemble=True)
        table = self._table(settings, rows)
        fitter = TreeFitter(
            settings, table, sample.size, shuffle=True, n_outputs=sample.n_outputs
        )

        def grow(bag: Bag) -> Tree:
            return fitter.fit(self._in_bag(sample, bag), bag[1]).tree

        grown = in_threads(grow, bags, self.n_jobs)
        with table.alarm, closing(grown):
            for k in progress.tasks("tree", len(bags)):
                tree = next(grown)
                if not k:
                    self._as_member(template, tree, sample.labels)
                members.append(member_like(template, tree, bags[k][1]))

    def _class_weighted(self, sample: Sample) -> Sample:
        class_weight = self._fitted_with.get("class_weight")
        if class_weight == "balanced_subsample":
            return sample
        return sample.class_weighted(class_weight)

    def _in_bag(self, sample: Sample, bag: Bag) -> Sample:
        urn, seed = bag
        sample = urn.sample(sample, seed)
        if self._fitted_with.get("class_weight") == "balanced_subsample":
            return sample.class_weighted("balanced")
        return sample

    def _left_out(
        self, values: Any, urns: set[Urn]
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the rows that each tree left out, and its predictions for them.

        A tree from none of the ``urns`` may have seen any row, so it yields none.
        """
        values = _by_row(values)
        for member, (urn, seed) in zip(self.estimators_, self._bags, strict=True):
            rows = np.flatnonzero(urn.draws(seed) == 0 if urn in urns else [])
            tree = member.tree_
            by_node = tree.value.reshape(tree.node_count, -1)
            yield rows, by_node.take(route(tree, values[rows]), axis=0)

    def _score_out_of_bag(self, rows: Rows, urns: set[Urn]) -> None:
        for name in "oob_score_", "oob_prediction_", "oob_decision_function_":
            self.__dict__.pop(name, None)  # a warm start leaves those of fewer trees
        if not self.oob_score:
            return
        sample = rows.sample
        out_of_bag = OutOfBag(len(sample.y), self[0].tree_.value[0].size)
        for unseen, predictions in self._left_out(rows.values, urns):
            out_of_bag.add(unseen, predictions)
        means = out_of_bag.means()
        self.__dict__.update(oob_attributes(self, means, sample.target, sample.weight))

    def _average(self, X: Any) -> np.ndarray:
        """Return the mean of the leaves' values, by row, output and class."""
        values, trees = _by_row(self._encode(X)), self._trees()
        totals = np.zeros((values.shape[0], trees[0].value[0].size))
        add_predictions(trees, np.ones(len(trees)), values, totals, self.n_jobs)
        totals /= len(trees)
        return totals.reshape(len(totals), *trees[0].value.shape[1:])

    def _trees(self) -> list[Tree]:
        return [member.tree_ for member in self.estimators_]

    @documented(ROWS)
    def apply(self, X: Any) -> np.ndarray:
        """Return the leaf that each row reaches in each tree.

        Returns
        -------
        ndarray of shape (n_samples, n_estimators)
            Node numbers in each member's ``tree_``.
        """
        values = _by_row(self._encode(X))
        return route_all(self._trees(), values, self.n_jobs).T

    @documented(ROWS)
    def decision_path(self, X: Any) -> tuple[sparse.csr_matrix, np.ndarray]:
        """Return the nodes that each row passes through, in all the trees.

        Returns
        -------
        indicator : sparse matrix of shape (n_samples, n_nodes)
            1 where the row visits the node. The trees' nodes follow one another.
        n_nodes_ptr : ndarray of shape (n_estimators + 1,)
            The nodes of tree ``i`` are ``n_nodes_ptr[i]`` up to ``n_nodes_ptr[i + 1]``.
        """
        leaves, trees = self.apply(X).T, self._trees()
        indicator = sparse.hstack(list(map(Tree.paths_to, trees, leaves)), format="csr")
        return indicator, np.cumsum([0, *(tree.node_count for tree in trees)])

    @property
    def n_outputs_(self) -> int:
        """The number of columns of y."""
        check_is_fitted(self)
        return self[0].n_outputs_

    @property
    def estimators_samples_(self) -> list[np.ndarray]:
        """The rows that each tree drew, with repeats. Each access redraws them."""
        check_is_fitted(self)
        return [
            np.arange(urn.n_rows).repeat(urn.counts(seed)) for urn, seed in self._bags
        ]

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of what the significant splits gain; zeros if none."""
        check_is_fitted(self)
        return shares(np.sum(list(map(significant_shares, self._trees())), axis=0))


@keep_first.register
def _keep_first(forest: BaseForest, n_trees: int) -> None:
    forest.n_estimators = n_trees
    forest.estimators_ = forest.estimators_[:n_trees]
    forest._bags = forest._bags[:n_trees]
    remember_parameters(forest)


@member_samples.register
def _member_samples(forest: BaseForest, sample: Sample) -> Iterator[Sample]:
    forest._check_rows(len(sample.y))
    return (forest._in_bag(sample, bag) for bag in forest._bags)


@left_out.register
def _left_out(
    forest: BaseForest, X: Any, width: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    values, urns = forest._encode(X), [urn for urn, _ in forest._bags]
    forest._check_rows(values.shape[0])
    if not (known := forest._filled_from(set(urns), values, urns[-1].checksum)):
        raise ValueError(OTHER_ROWS)
    return forest._left_out(values, known)


def _grew_from(member: Any, bag: Bag, values: Any) -> bool:
    (urn, seed), tree = bag, member.tree_
    return fills_leaves(tree, route(tree, values[urn.counts(seed) > 0]))


def _by_row(values: Any) -> Any:
    """Store an array as deep trees route it fastest: a path reads all over its row."""
    return np.ascontiguousarray(values) if isinstance(values, np.ndarray) else values
