"""The rows that each tree of a forest drew, and what it says of those it left out.

The functions that dispatch on the forest are written for scikit-learn's forests and
bagging. Ours register their own versions.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import singledispatch
from itertools import islice
from typing import Any

import numpy as np
from sklearn.utils import check_array

from skdtx._base.sklearn_private import (
    BY_MEMBER,
    num_samples,
    num_training_rows,
    takes_weights,
)
from skdtx._data.sample import Sample
from skdtx._data.warnings import warn
from skdtx._target import target_of

OTHER_ROWS = (
    "X does not hold the rows that the forest was last fitted on, in their order, so "
    "it is not known which of them a tree drew."
)
_N_CHECKED = 5  # trees; by luck, a small one may get as many wrong rows in each leaf


class OutOfBag:
    """Averages, for each training row, the trees that did not grow from it."""

    def __init__(self, n_rows: int, width: int) -> None:
        self._sums, self._counts = np.zeros((n_rows, width)), np.zeros(n_rows)

    def add(self, rows: np.ndarray, predictions: np.ndarray) -> None:
        """Count in a tree's predictions for the rows that it left out."""
        self._sums[rows] += predictions
        self._counts[rows] += 1

    def means(self) -> np.ndarray:
        """Return the averages; NaN for a row that every tree grew from."""
        with np.errstate(invalid="ignore"):
            return self._sums / self._counts[:, np.newaxis]


def out_of_bag_means(
    forest: Any, X: Any, y: np.ndarray, sizes: list[int]
) -> Iterator[np.ndarray]:
    """Yield the out-of-bag predictions of the first trees, for each increasing size."""
    if num_samples(X) != len(y):
        raise ValueError(
            f"The pipeline turned {len(y)} rows into {num_samples(X)}, so out-of-bag "
            "predictions cannot be matched with y. Use GridSearchCV."
        )
    width = target_of(forest).n_values(forest, y[:1].size)
    out_of_bag = OutOfBag(len(y), width)
    trees = left_out(forest, X, width)
    for n_more in np.diff(sizes, prepend=0).tolist():
        for rows, predictions in islice(trees, n_more):
            out_of_bag.add(rows, predictions)
        yield out_of_bag.means()


def oob_attributes(
    forest: Any, means: np.ndarray, y: np.ndarray, weight: np.ndarray
) -> dict[str, Any]:
    """Return a forest's out-of-bag attributes, scoring the rows that have a mean."""
    unseen = np.isnan(means[:, 0])
    if unseen.any():
        warn(
            f"{unseen.sum()} of {len(y)} rows were never out of bag. Their predictions "
            "are NaN, and the score leaves them out; more trees would cover them."
        )
    rows = ~unseen & (weight > 0)
    stand_in = (target := target_of(forest)).stand_in(forest, means)
    predicted, usual = stand_in.predict(means), target.oob_metric(forest, y[:1].size)
    metric = forest.oob_score if callable(forest.oob_score) else usual
    options = {"sample_weight": weight[rows]} if takes_weights(metric) else {}
    score = metric(y[rows], predicted[rows], **options) if rows.any() else np.nan
    return stand_in._attributes() | {"oob_score_": score}


@singledispatch
def keep_first(forest: Any, n_trees: int) -> None:
    """Cut a fitted forest back to what a smaller ``n_estimators`` would have given."""
    forest.n_estimators = n_trees
    for name in vars(forest).keys() & BY_MEMBER:
        setattr(forest, name, getattr(forest, name)[:n_trees])


@singledispatch
def member_samples(forest: Any, sample: Sample) -> Iterator[Sample]:
    """Yield what each tree grew from, given the class-weighted training sample."""
    if not forest.bootstrap:
        yield from [sample] * len(forest.estimators_)
        return
    _check_length(forest, n_rows := len(sample.y))
    # scikit-learn's weights steer the draw, so the counts are all that is left of them.
    for drawn in forest.estimators_samples_:
        counts = np.bincount(drawn, minlength=n_rows) * 1.0
        yield replace(sample, weight=counts, repeats=np.ones(n_rows))


@singledispatch
def left_out(
    forest: Any, X: Any, width: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the rows that each tree left out, and ``width`` predictions for each."""
    X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)
    _check_length(forest, X.shape[0])
    subsets = getattr(forest, "estimators_features_", None)
    # Members know classes by position.
    target, n_outputs = target_of(forest), getattr(forest, "n_outputs_", 1)
    classes = [np.arange(width // n_outputs)] * n_outputs
    for i, drawn in enumerate(forest.estimators_samples_):
        member = forest.estimators_[i]
        columns = X if subsets is None else X[:, subsets[i]]
        if i < _N_CHECKED:
            _check_draw(member, columns, drawn)
        rows = np.flatnonzero(np.bincount(drawn, minlength=X.shape[0]) == 0)
        if len(rows):
            yield rows, target.values_of(member, columns[rows], classes)
        else:
            yield rows, np.zeros((0, width))


def fills_leaves(tree: Any, leaves: np.ndarray) -> bool:
    """Say whether some rows' leaves are as full as they were in the fit.

    Unlike a checksum of X, this bears the rounding of a pipeline's earlier steps.
    """
    sizes, is_leaf = np.bincount(leaves, minlength=tree.node_count), tree.feature < 0
    return np.array_equal(sizes[is_leaf], tree.n_node_samples[is_leaf])


def _check_length(forest: Any, n_rows: int) -> None:
    if n_rows != num_training_rows(forest):
        raise ValueError(
            f"X has {n_rows} rows. Pass those that the forest was fitted on."
        )


def _check_draw(member: Any, X: Any, drawn: np.ndarray) -> None:
    """Refuse other rows than a member's, if it is a tree that used its whole draw."""
    tree, rows = getattr(member, "tree_", None), np.unique(drawn)
    can_tell = tree is not None and tree.n_node_samples[0] == len(rows)
    if can_tell and not fills_leaves(tree, member.apply(X[rows])):
        raise ValueError(OTHER_ROWS)
