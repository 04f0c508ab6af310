"""Trees that choose ``maxpchance`` by cross-validation, with one tree per fold."""

import copy
import warnings
from collections.abc import Iterable
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata
from sklearn.metrics import check_scoring
from sklearn.utils import indexable
from sklearn.utils.metadata_routing import get_routing_for_object

from skdtx._base.declared import declared, parameter
from skdtx._base.docs import (
    CLASSES_BY_OUTPUT,
    documented_fit,
    with_exposure,
)
from skdtx._base.sklearn_private import fit_context, safe_indexing, takes_weights
from skdtx._base.threads import in_threads
from skdtx._data.folds import cluster_folds
from skdtx._data.sample import Sample
from skdtx._data.warnings import warn
from skdtx._engine import Table, route
from skdtx._fit.fitter import adopt, grow_full_tree
from skdtx._fit.settings import TreeSettings
from skdtx._target import target_of
from skdtx.tree import _docs
from skdtx.tree._base import BaseTree, TreeClassifierMixin, TreeRegressorMixin

# Above 0.5, chance alone would split most nodes.
_DEFAULT_GRID = (
    *(1e-12, 1e-8, 1e-6, 1e-4, 0.001, 0.005, 0.01, 0.02, 0.05, 0.1),
    *(0.2, 0.35, 0.5),
)
_GATE = 0.1  # the grid's higher values are only for a tree that splits at this one


@declared(without=("maxpchance",))
class _SearchedTree(BaseTree):
    """A tree that chooses its ``maxpchance``.

    Parameters
    ----------
    maxpchances : array-like of float
        The values to try. By default there are 13, from 1e-12 to 0.5, and one above 0.1
        is chosen only if the tree of all the rows has a split at 0.1.
    cv : int, splitter or iterable
        The folds, as in :class:`~sklearn.model_selection.GridSearchCV`. By default five
        shuffled ones, which are the same in every fit unless ``random_state`` differs.
        With ``clusters``, None or a number shuffles whole clusters into the folds.
    scoring : str or callable
        The score to maximise. The default is the negative Brier score (weighted by
        ``class_weight``) for classes, R² for numbers, and D² of the deviance for
        ``criterion="poisson"``.
    one_se : bool
        Take the smallest value whose score is within one standard error of the best.
    ...
    """

    maxpchances: ArrayLike | None = parameter("array-like", None, default=None)
    cv: Any = parameter("cv_object", default=None)
    scoring: Any = parameter(str, callable, None, default=None)
    one_se: bool = parameter("boolean", default=False)

    @fit_context(prefer_skip_nested_validation=True)
    @documented_fit("tree")
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        clusters: ArrayLike | None = None,
    ) -> Self:
        """Choose ``maxpchance``, then fit on all rows with it.

        Parameters
        ----------
        groups : array-like of shape (n_samples,), default=None
            Group labels, for a ``cv`` that keeps groups together.
        clusters : array-like of shape (n_samples,), default=None
            A label for each row, such as its patient or school. Rows that share one
            are not independent, and the corrected test allows for that. Each
            cluster stays within one fold, unless ``cv`` gives folds of its own.
        """
        return self._fit(X, y, sample_weight, groups, clusters, None)

    def _fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        groups: Any,
        clusters: Any,
        exposure: Any,
    ) -> Self:
        grid = self._grid()
        settings = TreeSettings.of(self).but(maxpchance=grid[-1])
        rows = self._read(settings, X, y, sample_weight, clusters, exposure)
        table, sample = settings.table(*rows), rows.sample
        if np.ptp(sample.weight[sample.weight > 0]) and not self._scores_weights():
            warn("scoring takes no sample_weight, so the folds are scored without it.")
        score = partial(self._score_fold, X, table, sample)
        splits = self._splits(table, sample, groups)
        jobs = ((_for_a_fold(settings), fold) for fold in splits)
        with table.alarm:
            folds = list(in_threads(score, jobs, self.n_jobs))
        if not folds:
            raise ValueError(f"cv gave no folds: {self.cv!r} is empty or used up.")
        scores, n_leaves = np.transpose(folds, (1, 0, 2))
        full = grow_full_tree(settings, table, sample)
        # Folds alone would often favour a lucky split of a table that holds no signal.
        no_signal = self.maxpchances is None and full.observed_at(_GATE).n_leaves == 1
        self._choose(grid, scores, n_leaves, _GATE if no_signal else 1.0)
        self._keep(settings.but(maxpchance=self.maxpchance_), full, sample)
        return self

    def get_metadata_routing(self) -> Any:
        """Return the metadata that the tree asks for: ``groups``, if ``cv`` does."""
        request = super().get_metadata_routing()
        if request.fit.requests["groups"] is None:
            wanted = get_routing_for_object(self.cv).split.requests.get("groups", False)
            request.fit.add_request(param="groups", alias=wanted)
        return request

    def _grid(self) -> np.ndarray:
        values = _DEFAULT_GRID if self.maxpchances is None else self.maxpchances
        grid = np.unique(np.asarray(values, dtype=np.float64))
        if not (len(grid) and grid[0] >= 0 and grid[-1] <= 1):
            raise ValueError(f"maxpchances must be values from 0 to 1; got {values!r}.")
        return grid

    def _scores_weights(self) -> bool:
        return self.scoring is None or takes_weights(check_scoring(self, self.scoring))

    def _splits(self, table: Table, sample: Sample, groups: Any) -> Iterable[Any]:
        seed = 0 if self.random_state is None else self.random_state
        if sample.clusters is not None:
            return cluster_folds(self.cv, table.values, sample, groups, seed)
        splitter = target_of(self).splitter(self.cv, sample.y)
        # Tables often come sorted, and folds in that order favour too small a tree.
        if self.cv is None:
            splitter = type(splitter)(shuffle=True, random_state=seed)
        if not isinstance(self.cv, Integral | None):
            return splitter.split(table.values, sample.codes, groups)
        rows = np.flatnonzero(sample.weight)  # absent rows must not shift the folds
        groups = None if groups is None else np.asarray(groups)[rows]
        with warnings.catch_warnings():  # a fold may lack a class, and is still scored
            warnings.filterwarnings("ignore", "The least populated class")
            splits = list(splitter.split(rows, sample.y[rows], groups))
        return ((rows[train], rows[test]) for train, test in splits)

    def _score_fold(
        self, X: Any, table: Table, sample: Sample, job: tuple[TreeSettings, Any]
    ) -> tuple[list[float], list[int]]:
        """Return the score and the number of leaves at each value of the grid."""
        (settings, (train, test)), grid = job, self._grid()
        training = sample.reweighted(
            np.bincount(np.arange(len(sample.y))[train], minlength=len(sample.y))
        )
        if not training.weight.any():
            raise ValueError("A fold of cv has no training row of positive weight.")
        full = grow_full_tree(settings, table, training)
        trees = [full.pruned_at(maxpchance) for maxpchance in grid]
        test = np.arange(len(sample.y))[test]
        test = test[sample.weight[test] > 0]
        if not len(test):
            return [np.nan] * len(grid), [tree.n_leaves for tree in trees]
        held = sample.take(test)
        weight = held.weight
        if self.scoring is None:
            steered = sample.class_weighted(settings.class_weight)
            values, weight = table.values[test], steered.weight[test]
            weight = weight if weight.any() else sample.weight[test]
            fold_score = settings.target.fold_score
            scores = [
                fold_score(held, tree, route(tree, values), weight) for tree in trees
            ]
        else:
            scorer, model = check_scoring(self, self.scoring), copy.copy(self)
            X_test = safe_indexing(indexable(X)[0], test)
            weighted = np.ptp(weight) and self._scores_weights()
            weights = {"sample_weight": weight} if weighted else {}
            scores = []
            for tree in trees:
                adopt(model, tree, sample.labels)
                of_fold = settings.target.fold_scorer(scorer, model)
                scores.append(of_fold(model, X_test, held.target, **weights))
        return scores, [tree.n_leaves for tree in trees]

    def _choose(
        self, grid: np.ndarray, scores: np.ndarray, n_leaves: np.ndarray, highest: float
    ) -> None:
        scored = scores[~np.isnan(scores).any(axis=1)]
        if not len(scored):
            raise ValueError(
                "No fold could be scored: each one gave NaN, or had no rows. R² needs "
                "two rows in each fold, and D² needs an event. With fewer, set "
                "scoring='neg_mean_squared_error'."
            )
        mean, std = scored.mean(axis=0), scored.std(axis=0)
        best = mean[grid <= highest].argmax()
        margin = 1e-12 * abs(mean[best])
        if self.one_se and len(scored) > 1:
            margin += std[best] / np.sqrt(len(scored) - 1)
        chosen = np.argmax(mean >= mean[best] - margin)
        self.maxpchance_, self.best_score_ = float(grid[chosen]), float(mean[chosen])
        self.cv_results_ = {
            "param_maxpchance": grid,
            "params": [{"maxpchance": value} for value in grid.tolist()],
            **{f"split{k}_test_score": fold for k, fold in enumerate(scores)},
            "mean_test_score": mean,
            "std_test_score": std,
            "rank_test_score": rankdata(-mean, method="min").astype(np.int32),
            "mean_n_leaves": n_leaves.mean(axis=0),
        }


def _for_a_fold(settings: TreeSettings) -> TreeSettings:
    """Return settings for one thread, whose draws no other can disturb."""
    return settings.but(n_jobs=1, random_state=copy.deepcopy(settings.random_state))


@declared()
class PChanceTreeClassifierCV(TreeClassifierMixin, _SearchedTree):
    __doc__ = f"""A classification tree that cross-validates its ``maxpchance``.

    Parameters
    ----------
    ...

    Attributes
    ----------
    {_docs.SEARCHED}
    {_docs.FITTED}
    {CLASSES_BY_OUTPUT}

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdtx import PChanceTreeClassifierCV
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = PChanceTreeClassifierCV().fit(X, y)
    >>> model.get_n_leaves(), round(model.score(X, y), 2)
    (4, 0.97)
    """


@declared()
class PChanceTreeRegressorCV(TreeRegressorMixin, _SearchedTree):
    __doc__ = f"""A regression tree that cross-validates its ``maxpchance``.

    Parameters
    ----------
    ...

    Attributes
    ----------
    {_docs.SEARCHED}
    {_docs.FITTED}

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from skdtx import PChanceTreeRegressorCV
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> model = PChanceTreeRegressorCV().fit(X, y)
    >>> model.get_n_leaves() < 20
    True
    """

    @fit_context(prefer_skip_nested_validation=True)
    @with_exposure(_SearchedTree.fit)
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        clusters: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> Self:
        return self._fit(X, y, sample_weight, groups, clusters, exposure)
