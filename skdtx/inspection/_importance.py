"""Permutation importance on the rows that each tree of a forest left out."""

from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import Bunch, check_random_state
from sklearn.utils.validation import check_is_fitted

from skdtx._base.docs import ROWS, documented
from skdtx._base.parameters import checked
from skdtx._base.randomness import MAX_SEED
from skdtx._base.threads import in_threads
from skdtx._base.wrappers import look_inside, output_names, pass_through
from skdtx._data.sample import Sample
from skdtx._data.schema import encode_columns
from skdtx._engine import route
from skdtx._fit.out_of_bag import left_out
from skdtx._target import Target, target_of
from skdtx._target.reading import read_as_fitted
from skdtx._tree.tree import Tree
from skdtx.ensemble import PChanceForestClassifier, PChanceForestRegressor

_N_GROUPS = 128  # an error for each row and column could take too much memory


@checked(random_state=["random_state"], n_jobs=[Integral, None])
@documented(ROWS)
def oob_importance(
    forest: Any,
    X: Any,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
    exposure: ArrayLike | None = None,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> Bunch:
    """Return how much each tree's out-of-bag score falls when a column is shuffled.

    This is Breiman's importance. The score is accuracy or R², pooled over any several
    outputs. Unlike ``feature_importances_``, it gives a column no credit for having
    many values.

    Parameters
    ----------
    forest : estimator
        A fitted skdtx forest with ``bootstrap=True``, or a fitted search or pipeline
        that ends in one. The columns are those that the forest receives.
    X : array-like or DataFrame of shape (n_samples, n_features)
        The training rows, in the order of ``fit``.
    sample_weight : array-like of shape (n_samples,), default=None
        The weight of each row in the score.
    clusters : array-like of shape (n_samples,), default=None
        A label for each row. A tree is then scored only on clusters of which it drew no
        row, so the forest should have been fitted with them too.
    random_state : int or RandomState, default=None
        Seeds the shuffles.
    n_jobs : int, default=None
        The number of threads.

    Returns
    -------
    Bunch
        ``importances`` of shape (n_features, n_trees), for the trees that left out a
        row; its ``importances_mean`` and ``importances_std`` over those trees; the
        ``feature_names``; and ``importances_se``, an approximate standard error of the
        mean. It allows for the sample of rows, whose chance more trees cannot remove.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from skdtx import PChanceForestRegressor
    >>> from skdtx.inspection import oob_importance
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> forest = PChanceForestRegressor(n_estimators=30, random_state=0).fit(X, y)
    >>> result = oob_importance(forest, X, y, random_state=0)
    >>> sorted(X.columns[result.importances_mean.argsort()[-2:]])
    ['bmi', 's5']
    """
    forest, steps = _find_forest(forest)
    X, trees = pass_through(steps, X), [member.tree_ for member in forest.estimators_]
    values = encode_columns(forest, X, trees[0].schema, keep_sparse=True)
    given = y, sample_weight, clusters, exposure
    sample = read_as_fitted(forest, values, *given)
    target, random = target_of(forest), check_random_state(random_state)
    seeds = random.randint(MAX_SEED, size=len(trees))
    # The rows, or whole clusters, are dealt into groups that are independent.
    groups = random.permutation(sample.units.max() + 1)[sample.units] % _N_GROUPS

    def shuffled(job: tuple[Tree, np.ndarray, int]) -> tuple[np.ndarray, ...]:
        tree, rows, seed = job
        return _shuffle_columns(
            target, tree, values[rows], sample.take(rows), groups[rows], seed
        )

    unseen = zip(trees, _unseen_rows(forest, X, sample), seeds, strict=True)
    jobs = (job for job in unseen if len(job[1]))
    falls, errors = [], np.zeros((values.shape[1], _N_GROUPS))
    for used, added, own_errors in in_threads(shuffled, jobs, n_jobs):
        falls.append(np.bincount(used, added, values.shape[1]))
        errors[used] += own_errors
    if not falls:
        unit = "row" if clusters is None else "whole cluster"
        remedy = "bootstrap=True" + " and these clusters" * (clusters is not None)
        raise ValueError(f"No tree left out a {unit}. Fit the forest with {remedy}.")
    unit_loss = target.loss_unit(sample)
    importances = np.column_stack(falls) / unit_loss
    names = output_names(steps) or [column.name for column in trees[0].schema]
    return Bunch(
        importances_mean=importances.mean(axis=1),
        importances_std=importances.std(axis=1),
        importances_se=_standard_error(importances, errors / len(falls) / unit_loss),
        importances=importances,
        feature_names=np.array(names, dtype=object),
    )


def _find_forest(model: Any) -> tuple[Any, list[Any]]:
    forest, steps = look_inside(model, until="estimators_")
    if hasattr(forest, "fit"):
        check_is_fitted(forest)
    if not isinstance(forest, PChanceForestClassifier | PChanceForestRegressor):
        raise TypeError(
            "Expected a fitted skdtx forest, or a search or pipeline that ends in one; "
            f"got {type(forest).__name__}. For others, use scikit-learn's "
            "permutation_importance on held-out rows."
        )
    return forest, steps


def _unseen_rows(forest: Any, X: Any, sample: Sample) -> Iterator[np.ndarray]:
    """Yield for each tree the rows of which it saw neither them nor their cluster."""
    for rows, _ in left_out(forest, X, forest.estimators_[0].tree_.value[0].size):
        if sample.clusters is not None:
            drawn = np.delete(sample.clusters, rows)
            rows = rows[~np.isin(sample.clusters[rows], drawn)]
        yield rows[sample.weight[rows] > 0]


def _standard_error(importances: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Allow for the chance in the trees' draws, and for that in the rows themselves.

    The groups' errors hold both. The rows' part counts twice, as a chance likeness of
    two rows is scored once when each of them is left out.
    """
    of_trees = importances.var(axis=1) / importances.shape[1]
    of_rows = np.maximum((errors**2).sum(axis=1) - of_trees, 0.0)
    return np.sqrt(of_trees + 2 * of_rows)


def _shuffle_columns(
    target: Target,
    tree: Tree,
    values: Any,
    sample: Sample,
    groups: np.ndarray,
    seed: int,
) -> tuple[np.ndarray, ...]:
    """Return a tree's columns, and what shuffling each adds to its mean loss.

    Also return each group's part in the error of that, as (n_columns, n_groups).
    """
    used = np.unique(tree.feature[~tree.is_leaf])
    means, errors = np.zeros(len(used)), np.zeros((len(used), _N_GROUPS))
    if not len(used):
        return used, means, errors
    # With just the columns that the tree reads, sparse rows can be made dense.
    values, schema = values[:, used], tuple(tree.schema[j] for j in used)
    values = values.toarray() if sparse.issparse(values) else values
    feature = np.where(tree.is_leaf, tree.feature, used.searchsorted(tree.feature))
    tree = replace(tree, schema=schema, feature=feature)
    share, random = sample.weight / sample.weight.sum(), np.random.default_rng(seed)
    even = share.min() == share.max()

    def losses() -> np.ndarray:
        loss = target.losses(tree.prediction[route(tree, values)], sample)
        return loss.reshape(len(share), -1).mean(axis=1)

    before = losses()
    for j, cells in enumerate(values.T):
        own = cells.copy()
        # A heavy row's cell is also a more common one.
        cells[:] = (
            random.permutation(own) if even else random.choice(own, len(own), p=share)
        )
        added, cells[:] = losses() - before, own
        means[j] = share @ added
        errors[j] = np.bincount(groups, share * (added - means[j]), _N_GROUPS)
    return used, means, errors
