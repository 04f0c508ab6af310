"""Describe a fitted estimator as a ``Model``, from its public attributes."""

from dataclasses import replace
from typing import Any

import numpy as np

from skdtx._core.state import VersionedEstimator
from skdtx._core.tree import Tree
from skdtx._core.wrappers import look_inside
from skdtx._model.fitted import refuse_steps, refuse_unfitted
from skdtx._model.model import Link, Model, TreeTerm


def find_model(model: Any) -> Model:
    """Return what an estimator, a fitted search or a pipeline computes."""
    estimator, steps = look_inside(model, until="tree_")
    found = _describe(estimator)
    refuse_steps(steps, "SQL")
    names = tuple(column.name for column in found.schema)
    return replace(found, names=names, origins=tuple(range(len(names))))


def _describe(estimator: Any) -> Model:
    if isinstance(getattr(estimator, "tree_", None), Tree):
        return _average(estimator, [estimator.tree_])
    refuse_unfitted(estimator)
    if isinstance(estimator, VersionedEstimator) and hasattr(estimator, "estimators_"):
        trees = _members(estimator)
        if hasattr(estimator, "learning_rates_"):
            return _residual_sum(estimator, trees)
        if hasattr(estimator, "estimator_weights_"):
            return _vote(estimator, trees)
        return _average(estimator, trees)
    raise TypeError(
        "Expected a fitted skdtx tree, forest or native booster, or a search or "
        f"pipeline that ends in one; got {type(estimator).__name__}."
    )


def _members(ensemble: Any) -> list[Tree]:
    members = ensemble.estimators_
    members = members.ravel() if isinstance(members, np.ndarray) else members
    for member in members:
        if not isinstance(getattr(member, "tree_", None), Tree):
            raise TypeError(
                f"The members of this {type(ensemble).__name__} must be skdtx trees "
                f"to be handed over; got {type(member).__name__}."
            )
    trees = [member.tree_ for member in members]
    if any(tree.schema != trees[0].schema for tree in trees):
        raise ValueError(
            f"The members of this {type(ensemble).__name__} read their columns in "
            "different ways, so it cannot be handed over. Use PChanceTreeClassifier."
        )
    return trees


def _values(tree: Tree) -> np.ndarray:
    return tree.value.reshape(tree.node_count, -1)


def _average(forest: Any, trees: list[Tree]) -> Model:
    return Model(
        forest,
        trees[0].schema,
        tuple(TreeTerm(_values(tree), 0, tree) for tree in trees),
        np.zeros(trees[0].value[0].size),
        classes=getattr(forest, "classes_", None),
        divisor=len(trees),
        rounds_ties=True,
    )


def _residual_sum(booster: Any, trees: list[Tree]) -> Model:
    width, classes = len(booster.baseline_), getattr(booster, "classes_", None)
    terms = tuple(
        TreeTerm(booster.learning_rates_[t // width] * _values(tree), t % width, tree)
        for t, tree in enumerate(trees)
    )
    link: Link = "log" if booster.loss == "poisson" else "identity"
    if classes is not None:
        link = "logit" if len(classes) == 2 else "softmax"
    return Model(booster, trees[0].schema, terms, booster.baseline_, link, classes)


def _vote(booster: Any, trees: list[Tree]) -> Model:
    """Count a vote as 1 for its class, and as -1 in all for the other classes."""
    classes, says = booster.classes_, booster.estimator_weights_
    n_others = max(len(classes) - 1, 1)
    votes = (len(classes) * np.eye(len(classes)) - 1) / n_others
    if len(classes) == 2:
        votes = 2 * votes[:, 1:]
    terms = tuple(
        TreeTerm(
            say * votes[np.searchsorted(classes, member.classes_)[tree.prediction]],
            0,
            tree,
        )
        for member, tree, say in zip(booster.estimators_, trees, says, strict=True)
    )
    return Model(
        booster,
        trees[0].schema,
        terms,
        np.zeros(votes.shape[1]),
        "logit" if len(classes) == 2 else "softmax",
        classes,
        divisor=float(says.sum()) or 1.0,
        temperature=n_others,
        rounds_ties=True,
    )
