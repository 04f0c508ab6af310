"""Find the fitted tree in whatever the user hands over."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.utils.validation import check_is_fitted

from skdtx._base.wrappers import output_names, pass_through
from skdtx._data.schema import encode_columns
from skdtx._model.bins import CodedColumn
from skdtx._model.inputs import codes_after
from skdtx._target import Answers, target_of
from skdtx._tree.decisions import DecidedTree, look_past_threshold
from skdtx._tree.tree import Tree


@dataclass(frozen=True)
class FittedTree:
    """A tree estimator, and the pipeline steps that prepare its input.

    ``tree`` is the estimator's ``tree_``, its columns named as those steps name them.
    Those that hold the codes of bins know what they stand for.
    """

    estimator: Any
    tree: Tree
    steps: tuple[Any, ...]
    answers: Answers

    def with_event(self, probability_of: Any) -> "FittedTree":
        """Return this tree, set to show one class's probability if a label is given."""
        return replace(self, answers=self.answers.with_event(probability_of))

    def transform(self, X: Any) -> Any:
        """Return the model's input as its tree receives it."""
        return pass_through(self.steps, X)

    def encode(self, received: Any) -> Any:
        """Return that as the values that it routes."""
        schema = self.estimator.tree_.schema
        return encode_columns(self.estimator, received, schema, keep_sparse=True)


def find_tree(model: Any) -> FittedTree:
    """Return the tree of an estimator, search, pipeline, threshold or calibration."""
    model, steps, rule = look_past_threshold(model)
    calibration: tuple[Any, ...] = ()
    labels = None
    while isinstance(model, CalibratedClassifierCV):
        check_is_fitted(model)
        member, *others = model.calibrated_classifiers_
        if others:
            raise TypeError(
                f"This CalibratedClassifierCV averages {1 + len(others)} models, so it "
                "has no one tree. Fit it with ensemble=False."
            )
        labels = model.classes_ if labels is None else labels
        model, later, _ = look_past_threshold(member.estimator)
        calibration, steps = (member, *calibration), steps + later
    if not isinstance(tree := getattr(model, "tree_", None), Tree):
        refuse_unfitted(model)
        hint = " Pass one of its estimators_." if hasattr(model, "estimators_") else ""
        raise TypeError(
            "Expected a fitted skdtx tree, or a search or pipeline that ends in one; "
            f"got {type(model).__name__}.{hint}"
        )
    if steps and not hasattr(model, "feature_names_in_"):
        names = output_names(steps)
        if names is not None:
            columns = zip(tree.schema, names, strict=True)
            tree = replace(tree, schema=tuple(replace(c, name=n) for c, n in columns))
    if coded := codes_after(steps):
        schema = list(tree.schema)
        for j, codes in coded.items():
            own = schema[j]
            schema[j] = CodedColumn(own.name, own.kind, own.levels, codes=codes)
        tree = replace(tree, schema=tuple(schema))
    if labels is not None:  # temperature scaling fits its model to their positions
        model = copy(model)
        model.classes_ = labels
    tree = DecidedTree.of(tree, calibration, rule)
    return FittedTree(model, tree, tuple(steps), target_of(model).answers(model, tree))


def cut_at_depth(tree: Tree, max_depth: int | None, max_leaves: int) -> int:
    """Return the depth to draw to: that given, or the most within ``max_leaves``."""
    if max_depth is not None:
        return min(max_depth, tree.max_depth)
    n_leaves = 1 + np.cumsum(np.bincount(tree.depth[~tree.is_leaf]))
    return int(np.searchsorted(n_leaves, max_leaves, side="right"))


def refuse_unfitted(model: Any) -> None:
    """Raise for an estimator that is not fitted, or a search that kept none."""
    if hasattr(model, "fit"):
        check_is_fitted(model)
    if getattr(model, "refit", None) is False:
        raise ValueError("This search kept no model, as it was run with refit=False.")
