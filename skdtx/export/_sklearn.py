"""A tree or forest as scikit-learn's own, for the tools that accept no other."""

import math
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from skdtx._base.as_fitted import as_fitted
from skdtx._data.column import Column
from skdtx._data.frames import as_array_or_frame
from skdtx._data.warnings import warn
from skdtx._engine import midpoints
from skdtx._fit.settings import TreeSettings
from skdtx._model.conditions import Condition, branch, merged_paths
from skdtx._model.estimators import find_model
from skdtx._model.model import Model
from skdtx._tree.decisions import look_past_threshold
from skdtx._tree.sklearn_trees import to_sklearn_tree
from skdtx._tree.tree import Tree

# The criterion that names the impurity which ours report.
_CRITERIA = {"entropy": "entropy", "log_loss": "log_loss", "gain_ratio": "entropy"}


def to_sklearn(model: Any, X: Any = None) -> Any:
    """Return a tree or forest as scikit-learn's, for tools such as dtreeviz.

    Nodes keep their numbers. scikit-learn rounds its input to float32, so thresholds
    are rounded too: a value on a threshold still goes left, but so may one that is
    above it by less than the precision of float32 (about one part in ten million). A
    threshold halfway between two adjacent float32 values separates them, but a value
    equal to that threshold may go either way.

    Parameters
    ----------
    model : estimator
        A fitted skdtx tree or forest, or a fitted search or threshold around one. A
        pipeline that transforms its columns is refused.
    X : array-like or DataFrame of shape (n_samples, n_features), default=None
        Rows, such as the training rows, that must reach the same leaves in both trees.
        Without them, a cut between whole numbers too large for float32 is refused.

    Returns
    -------
    estimator
        A fitted decision tree or random forest that reads the same columns; inside a
        ``FixedThresholdClassifier`` if the model has a threshold.

    Raises
    ------
    ValueError
        If the tree splits on text, on dates, on categories that no threshold separates,
        or more finely than float32 allows.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdtx import PChanceTreeClassifier
    >>> from skdtx.export import to_sklearn
    >>> X, y = load_iris(return_X_y=True)
    >>> model = PChanceTreeClassifier().fit(X, y)
    >>> bool((to_sklearn(model).predict(X) == model.predict(X)).all())
    True
    """
    estimator, steps, threshold = look_past_threshold(model)
    if steps:
        listed = ", ".join(type(step).__name__ for step in steps)
        raise ValueError(
            f"to_sklearn cannot include the pipeline's earlier steps ({listed}), and "
            "the model alone would give wrong answers on the raw columns. Fit it on "
            "the raw columns, or pass pipeline[-1] to get one that reads the "
            "transformed columns."
        )
    found = find_model(estimator)
    if not found.is_average:
        raise TypeError(
            f"to_sklearn takes a tree or a forest; got {type(estimator).__name__}. Use "
            "to_onnx or export_sql, or shap_values in skdtx.inspection."
        )
    members = [estimator] if found.is_one_tree else estimator.estimators_
    trees = [_as_estimator(member, _converted(member, X)) for member in members]
    _warn_of_other_kinds(found)
    converted = trees[0] if found.is_one_tree else _as_forest(estimator, trees)
    if threshold is None:
        return converted
    event = found.classes[threshold.event]
    return FixedThresholdClassifier(
        FrozenEstimator(converted), threshold=threshold.value, pos_label=event
    )


def _converted(member: Any, X: Any) -> Any:
    """Return an estimator's tree as scikit-learn's low-level one."""
    tree = member.tree_
    thresholds, swapped = _as_thresholds(tree)
    values = None if X is None else _as_numbers(tree, X)
    narrow = _narrowed(tree, thresholds, values)
    missing_left = tree.missing_go_to_left ^ swapped
    narrowed = replace(tree, threshold=narrow, missing_go_to_left=missing_left)
    theirs = to_sklearn_tree(replace(narrowed, value=_with_exact_ties(tree)))
    theirs.children_left[swapped] = tree.children_right[swapped]
    theirs.children_right[swapped] = tree.children_left[swapped]
    if values is None:
        _check_resolution(tree, thresholds)
    else:
        _check_rows(tree, member.apply(X), theirs.apply(values.astype(np.float32)))
    return theirs


def _as_thresholds(tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    """Return each split as a threshold on raw values, and whether its sides swap."""
    thresholds, swapped = tree.threshold.copy(), np.zeros(tree.node_count, dtype=bool)
    for j in np.unique(tree.feature[~tree.is_leaf]):
        if (column := tree.schema[j]).kind == "number":
            continue
        numbers = _category_numbers(column)
        splits = np.flatnonzero(tree.feature == j).tolist()
        for node, above in merged_paths(tree, splits):
            reaching = Condition(column, missing=True)
            reaching = next((c for c in above if c.column is column), reaching)
            left, right = (
                numbers[list((reaching & branch(tree, child)).admitted_codes())]
                for child in (node + 1, tree.children_right[node])
            )
            thresholds[node], swapped[node] = _separate(column, left, right)
    return thresholds, swapped


def _holds_numbers(column: Column) -> bool:
    if column.kind in ("date", "duration"):
        return False
    return all(isinstance(level, int | float) for level in column.levels)


def _category_numbers(column: Column) -> np.ndarray:
    if _holds_numbers(column):
        return np.array(column.levels, dtype=np.float64)
    held = f"{column.kind}s"
    if column.levels:
        held = f"categories such as {column.levels[0]!r}"
    raise _inexpressible(
        column, f"it holds {held}, not numbers. Encode it as numbers, and fit again"
    )


def _warn_of_other_kinds(model: Model) -> None:
    """Say which columns the new trees read differently from ours."""
    used = model.used_columns()
    for column in model.schema:
        if not _holds_numbers(column):
            fault = "the tree does not split on it, so fill it with zeros"
        elif column in used and set(map(type, column.levels)) - {bool}:
            fault = "the trees may disagree on a category that fit did not see"
        else:
            continue
        warn(f"scikit-learn reads column {column.name!r} as numbers: {fault}.")


def _separate(
    column: Column, left: np.ndarray, right: np.ndarray
) -> tuple[float, bool]:
    if not (len(left) and len(right)):
        return math.inf, not len(left)
    for swap, (low, high) in enumerate([(left, right), (right, left)]):
        if np.float32(low.max()) < np.float32(high.min()):
            return low.max() / 2 + high.min() / 2, bool(swap)
    raise _inexpressible(
        column,
        "no threshold separates its categories. One-hot encode it, and fit again",
    )


def _narrowed(
    tree: Tree, thresholds: np.ndarray, values: np.ndarray | None
) -> np.ndarray:
    """Round thresholds as scikit-learn rounds values, so that ``x <= t`` survives."""
    with np.errstate(over="ignore"):
        nearest = thresholds.astype(np.float32)
    if (beyond := np.isinf(nearest) & np.isfinite(thresholds)).any():
        raise _inexpressible(
            tree.column(int(beyond.argmax())), "it is too large for float32. Rescale it"
        )
    # Where fit would cut between two neighbouring float32, it may have met those two.
    below = np.nextafter(nearest, np.float32(-np.inf)).astype(np.float64)
    halfway = midpoints(below, nearest.astype(np.float64)) == thresholds
    if values is None:
        return np.where(halfway, below, nearest)
    # A column that holds only float32 loses nothing if its thresholds are rounded down.
    narrow = ((values.astype(np.float32) == values) | np.isnan(values)).all(axis=0)
    down = narrow[tree.feature.clip(0)] & (nearest > thresholds)
    return np.where(halfway | down, below, nearest)


def _with_exact_ties(tree: Tree) -> np.ndarray:
    """Level the shares that ``predict`` takes as tied, for a plain argmax to agree."""
    top = tree.value.max(axis=2, keepdims=True)
    if tree.numeric_target:
        return tree.value
    return np.where(tree.value.round(12) == top.round(12), top, tree.value)


def _as_estimator(ours: Any, theirs: Any) -> Any:
    criterion = str(TreeSettings.of(as_fitted(ours)).criterion)
    if is_classifier(ours):
        model = DecisionTreeClassifier(criterion=_CRITERIA.get(criterion, "gini"))
    else:
        known = criterion in ("absolute_error", "poisson")
        model = DecisionTreeRegressor(criterion=criterion if known else "squared_error")
    _fit_like(model, ours).tree_ = theirs
    return model


def _as_forest(ours: Any, trees: list[Any]) -> Any:
    kind = RandomForestClassifier if is_classifier(ours) else RandomForestRegressor
    forest = _fit_like(kind(1, criterion=trees[0].criterion), ours)
    for tree in trees:  # scikit-learn's members get arrays, and would warn
        vars(tree).pop("feature_names_in_", None)
    forest.estimators_, forest.n_estimators = trees, len(trees)
    return forest


def _fit_like(model: Any, ours: Any) -> Any:
    """Give a scikit-learn estimator our columns and classes."""
    # A fit on one row sets whichever attributes this version of scikit-learn needs.
    y = np.ones((1, ours.n_outputs_)) if ours.n_outputs_ > 1 else [1]
    model.set_params(random_state=0).fit(np.zeros((1, ours.n_features_in_)), y)
    for name in "classes_", "n_classes_", "feature_names_in_":
        if hasattr(ours, name):
            setattr(model, name, copy(getattr(ours, name)))
    return model.set_params(random_state=None)


def _check_resolution(tree: Tree, thresholds: np.ndarray) -> None:
    """Refuse the cuts that float32 evidently blurs; the tree keeps no rows to try."""
    advice = "Centre or rescale it and fit again, or pass X to check on real rows"
    whole = np.floor(thresholds)
    between_integers = np.isfinite(thresholds) & (np.modf(2 * thresholds)[0] == 0)
    merged = whole.astype(np.float32) == (whole + 1).astype(np.float32)
    if (blurred := between_integers & merged).any():
        node = int(blurred.argmax())
        reason = f"float32 merges the whole numbers around {thresholds[node]}"
        raise _inexpressible(tree.column(node), f"{reason}. {advice}")
    for _, conditions in merged_paths(tree):
        for c in conditions:
            if c.low < c.high and np.float32(c.low) == np.float32(c.high):
                reason = f"float32 cannot tell {c.low} from {c.high}"
                raise _inexpressible(c.column, f"{reason}. {advice}")


def _as_numbers(tree: Tree, X: Any) -> np.ndarray:
    """Return the columns that the tree splits as numbers, and any other as zeros."""
    frame = pd.DataFrame(as_array_or_frame(X), copy=False)
    values = np.zeros(frame.shape)
    for j in np.unique(tree.feature[~tree.is_leaf]):
        values[:, j] = Column(tree.schema[j].name).encode(frame.iloc[:, j])
    return values


def _check_rows(tree: Tree, ours: np.ndarray, theirs: np.ndarray) -> None:
    if (differs := ours != theirs).any():
        row = int(differs.argmax())
        node, last = sorted([ours[row], theirs[row]])
        while tree.subtree_end[node] <= last:  # up to where the two paths parted
            node = tree.parent[node]
        raise _inexpressible(
            tree.column(node),
            f"read as a float32, row {row} of X goes the other way ({differs.sum()} "
            "in all do). Centre or rescale it, and fit again",
        )


def _inexpressible(column: Column, reason: str) -> ValueError:
    return ValueError(
        f"scikit-learn cannot express a split on column {column.name!r}: {reason}."
    )
