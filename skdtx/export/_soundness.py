"""Check a model from outside before it is used: the kernels check no index."""

from typing import Any

import numpy as np

from skdtx._base.validation import require
from skdtx._data.column import Column
from skdtx._model.bins import Binning, binnings_of
from skdtx._model.card import card_binnings
from skdtx._model.estimators import find_model
from skdtx._target import target_of
from skdtx._tree.tree import LEAF, UNDEFINED, Tree


def check_estimator(estimator: Any) -> None:
    """Raise ValueError unless an estimator's parts, sound themselves, fit together."""
    target_of(estimator).check_stored(estimator)
    for binner in estimator, *vars(estimator).values():  # a scorecard holds two
        if (binnings := binnings_of(binner)) is not None:
            _check_bins(binner, binnings)
    if hasattr(estimator, "logistic_regression_"):
        _check_card(estimator)
    if not hasattr(estimator, "transform"):
        _check_scores(estimator)


def _check_card(card: Any) -> None:
    n, regression = card.n_features_in_, card.logistic_regression_
    fitted = regression.coef_, regression.intercept_
    arrays = *card.points_, card.reference_points_, *fitted
    shapes = [(len(binning.labels),) for binning in card_binnings(card)]
    fits = [array.shape for array in arrays] == [*shapes, (n,), (1, n), (1,)]
    require(fits, "its points do not fit its bins")
    require([np.isfinite(array).all() for array in arrays], "a point is not finite")


def _check_bins(binner: Any, binnings: dict[int, Binning]) -> None:
    for j, binning in binnings.items():
        source, column = binning.source, binning.source.column
        require(j in range(binner.n_features_in_), "a column is lacking")
        cuts, specials = source.thresholds, source.specials
        rising = np.isfinite(cuts).all() and (np.diff(cuts) > 0).all()
        require(cuts.ndim == specials.ndim == 1 and rising, "its cuts do not rise")
        _check_thresholds(column, np.append(cuts, specials))
        n_apart = len(specials) + (binner._bins[j].unseen_as is not None) + 1
        cut = column.kind == "nominal" or len(binning.labels) == len(cuts) + 1 + n_apart
        groups = getattr(binner._bins[j], "group_of", 0)
        known = (groups >= 0) & (groups < len(binning.labels) - 1)
        fits = binning.bin_of.shape == (source.n_cases,) and cut and np.all(known)
        require(fits, f"the bins do not fit column {column.name!r}")
    binner.get_feature_names_out()  # which reads the remaining parts, for its errors


def _check_scores(estimator: Any) -> None:
    model = find_model(estimator)
    require(estimator.n_features_in_ == len(model.schema), "a column is lacking")
    names = tuple(getattr(estimator, "feature_names_in_", model.names))
    require(names == model.names, "its columns have two sets of names")
    n_classes, n_outputs = model.widths, getattr(estimator, "n_outputs_", 1)
    n_scores = 1 if model.link == "logit" else n_outputs * max(n_classes)
    require(model.baseline.shape == (n_scores,), "its scores do not fit its classes")
    counted = np.ravel(getattr(estimator, "n_classes_", n_classes)).tolist()
    require(counted == n_classes, "a class is lacking")
    width = getattr(estimator, "n_trees_per_iteration_", 1)
    if hasattr(estimator, "learning_rates_"):
        rounds = estimator.estimators_.shape
        fits = rounds == (len(estimator.learning_rates_), width) and width == n_scores
        require(fits, "estimators_ does not fit learning_rates_")
    if hasattr(estimator, "estimator_weights_"):
        kinds = set(map(type, estimator.estimators_))
        require(kinds == {type(estimator.estimator_)}, "a member is not an estimator_")
    for term in model.terms:
        require(term.values.shape[1] * width == n_scores, "a member has other classes")
        require(np.isfinite(term.values), "a weight is not finite")
    finite = np.isfinite([*model.baseline, model.divisor])
    require(finite, "its baseline or a weight is not finite")


def check_tree(tree: Tree) -> None:
    """Raise ValueError unless a tree, with arrays of the right shapes, is sound."""
    _check_shape(tree.children_right.tolist())
    leaf = tree.is_leaf
    require(tree.feature[leaf] == UNDEFINED, "a leaf has a feature")
    known = (tree.feature >= 0) & (tree.feature < len(tree.schema))
    require(known | leaf, "a feature is not among the columns")
    _check_categories(tree)
    for j in np.unique(tree.feature[~leaf]):
        _check_thresholds(tree.schema[j], tree.threshold[tree.feature == j])
    _check_statistics(tree)


def _check_shape(children_right: list[int]) -> None:
    """Walk the tree depth first: that must meet each node once, in order."""
    fault, expected = "children_right does not describe a tree", [0]
    for node, right in enumerate(children_right):
        if not expected or expected.pop() != node:
            raise ValueError(fault)
        if right != LEAF:
            expected += right, node + 1
    require(not expected, fault)


def _check_categories(tree: Tree) -> None:
    counts, splits = tree.category_count, ~tree.is_leaf
    nominal = np.array([column.kind == "nominal" for column in tree.schema])
    by_subset = splits & nominal[np.where(splits, tree.feature, 0)]
    require(np.sign(counts) == by_subset, "category_count does not fit the columns")
    require(counts.sum() == len(tree.categories), "categories has the wrong length")
    missing_left = tree.missing_go_to_left[by_subset]
    require(~missing_left, "missing_go_to_left is set on a subset")
    owner = np.repeat(np.arange(tree.node_count), counts)
    n_levels = np.array([len(column.levels) for column in tree.schema])
    known = (tree.categories >= 0) & (tree.categories < n_levels[tree.feature[owner]])
    require(known, "categories holds a code that its column lacks")
    rising = (np.diff(tree.categories) > 0) | (np.diff(owner) > 0)
    require(rising, "categories is not sorted")


def _check_thresholds(column: Column, thresholds: np.ndarray) -> None:
    if column.kind == "nominal":
        fits = np.isnan(thresholds)
    elif column.kind == "ordinal":
        fits = (thresholds >= 0) & (thresholds < len(column.levels))
    else:
        fits = np.abs(thresholds) < (np.inf if column.kind == "number" else 2.0**63)
    if column.kind != "nominal":
        fits |= thresholds == np.inf
    require(fits, f"a threshold does not fit column {column.name!r}")


def _check_statistics(tree: Tree) -> None:
    for name in "value", "observed_value", "impurity", "target_std", "gain":
        require(np.isfinite(getattr(tree, name)), f"{name} is not finite")
    for name in "n_node_samples", "weighted_n_node_samples", "effective_n_node_samples":
        sizes = getattr(tree, name)
        require(np.isfinite(sizes) & (sizes >= 0), f"{name} is not a size")
    require(tree.log_pchance[~tree.is_leaf] <= 0, "log_pchance is not that of a chance")
