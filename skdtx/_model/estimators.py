"""Describe a fitted estimator as a ``Model``, from its public attributes."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import linear_model, svm

from skdtx._base.as_fitted import as_fitted
from skdtx._base.sklearn_private import has_log_link
from skdtx._base.state import VersionedEstimator
from skdtx._base.wrappers import look_inside
from skdtx._data.column import Column
from skdtx._data.schema import Schema
from skdtx._model.bins import Coded, CodedColumn, Source, Steps, binnings_of, outputs_of
from skdtx._model.card import card_binnings, column_points
from skdtx._model.fitted import refuse_unfitted
from skdtx._model.inputs import in_raw_columns, raw_names, trace
from skdtx._model.model import AnyTerm, BinTerm, Link, Model, SlopeTerm, TreeTerm
from skdtx._target import target_of
from skdtx._tree.tree import Tree


def find_model(model: Any, inside: tuple[Any, Steps] | None = None) -> Model:
    """Return what an estimator, a fitted search or a pipeline computes.

    ``inside`` is its last estimator and the steps before that, if they are known.
    """
    estimator, earlier = inside or look_inside(model, until="tree_")
    steps = tuple(earlier)
    if not hasattr(estimator, "tree_"):
        refuse_unfitted(estimator)
    names = raw_names(steps) if steps else _own_names(estimator)
    named = ((_step_name(model, step), step) for step in steps)
    origins, coded = trace(named, len(names))
    read = [names[j] for j in origins]
    numbers = tuple(map(Column, read))
    if steps and _is_linear(estimator):
        found = _linear_sum(estimator, in_raw_columns(numbers, coded, read))
    elif _is_scorecard(estimator):
        evidence = _weights_of_evidence(estimator, steps, coded)
        woes = in_raw_columns(numbers, evidence, read)
        found = replace(
            _linear_sum(estimator.logistic_regression_, woes),
            estimator=estimator,
            classes=estimator.classes_,
            points=column_points(estimator, steps, coded, read),
        )
    else:
        trees = trees_of(estimator)
        if steps:
            schema = in_raw_columns(trees[0].schema, coded, read)
            trees = [replace(tree, schema=schema) for tree in trees]
        if hasattr(estimator, "learning_rates_"):
            found = _residual_sum(estimator, trees)
        elif hasattr(estimator, "estimator_weights_"):
            found = _vote(estimator, trees)
        else:
            found = _average(estimator, trees)
    return replace(found, steps=steps, names=names, origins=tuple(origins))


def _is_scorecard(estimator: Any) -> bool:
    return hasattr(estimator, "logistic_regression_")


def _own_names(estimator: Any) -> tuple[str, ...]:
    if not _is_scorecard(estimator):
        return tuple(column.name for column in trees_of(estimator)[0].schema)
    return tuple(binning.source.column.name for binning in card_binnings(estimator))


def _step_name(model: Any, step: Any) -> str:
    params = getattr(model, "best_estimator_", model).get_params()
    names = (name for name, value in params.items() if value is step)
    return next(names, type(step).__name__)


def _weights_of_evidence(card: Any, steps: Steps, coded: Coded) -> Coded:
    """Each of a scorecard's binners reads every column, and bins its own kind."""
    found: Coded = {}
    for binner in card.discretizer_, card.collapser_:
        outputs = dict(outputs_of(binner, steps, coded))
        found |= {j: outputs[j] for j in binnings_of(binner) or ()}
    return found


def trees_of(estimator: Any) -> list[Tree]:
    """Return an estimator's own trees, which all read the same columns."""
    if isinstance(getattr(estimator, "tree_", None), Tree):
        return [estimator.tree_]
    if isinstance(estimator, VersionedEstimator) and hasattr(estimator, "estimators_"):
        return _members(estimator)
    raise TypeError(
        "Expected a fitted skdtx tree, forest, native booster or scorecard, or a "
        f"search or pipeline that ends in one; got {type(estimator).__name__}."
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
        classes=target_of(forest).labels_of(forest),
        divisor=len(trees),
        rounds_ties=True,
    )


def _residual_sum(booster: Any, trees: list[Tree]) -> Model:
    width, target = len(booster.baseline_), target_of(as_fitted(booster))
    terms = tuple(
        TreeTerm(booster.learning_rates_[t // width] * _values(tree), t % width, tree)
        for t, tree in enumerate(trees)
    )
    link = target.link(classes := target.labels_of(booster))
    return Model(booster, trees[0].schema, terms, booster.baseline_, link, classes)


def _vote(booster: Any, trees: list[Tree]) -> Model:
    """Count a vote as 1 for its class, and as -1 in all for the other classes."""
    classes, says = booster.classes_, booster.estimator_weights_
    n_others = max(len(classes) - 1, 1)
    votes = (len(classes) * np.eye(len(classes)) - 1) / n_others
    if len(classes) == 2:
        votes = 2 * votes[:, 1:]
    terms = []
    for member, tree, say in zip(booster.estimators_, trees, says, strict=True):
        chosen = np.searchsorted(classes, member.classes_)[tree.prediction]
        terms.append(TreeTerm(say * votes[chosen], 0, tree))
    return Model(
        booster,
        trees[0].schema,
        tuple(terms),
        np.zeros(votes.shape[1]),
        target_of(booster).link(classes),
        classes,
        divisor=float(says.sum()) or 1.0,
        temperature=n_others,
        rounds_ties=True,
    )


def _is_linear(estimator: Any) -> bool:
    """Say whether an estimator is one of scikit-learn's own linear models."""
    kind = type(estimator)
    known = kind.__module__.startswith("sklearn.linear_model.")
    return (known or kind in (svm.LinearSVC, svm.LinearSVR)) and all(
        hasattr(estimator, name) for name in ("coef_", "intercept_")
    )


def _linear_sum(estimator: Any, schema: Schema) -> Model:
    """Return a term for each binned column, however many outputs it has, or number."""
    slopes = estimator.coef_
    slopes = np.atleast_2d(slopes.toarray() if sparse.issparse(slopes) else slopes)
    by_source: dict[Source, Any] = {}
    terms: list[AnyTerm] = []
    for column, slope in zip(schema, slopes.T.astype(np.float64), strict=True):
        if isinstance(column, CodedColumn):
            source, values = column.codes.source, np.outer(column.encoded_codes, slope)
            by_source[source] = by_source.get(source, 0.0) + values
        else:
            terms.append(SlopeTerm(slope[np.newaxis], 0, column))
    terms += [BinTerm(values, 0, source) for source, values in by_source.items()]
    baseline = np.zeros(len(slopes)) + estimator.intercept_
    classes = getattr(estimator, "classes_", None)
    return Model(estimator, schema, tuple(terms), baseline, link_of(estimator), classes)


def link_of(estimator: Any) -> Link:
    """Return the link of a fitted linear model."""
    match estimator:
        case linear_model.LogisticRegression():
            return "logit" if len(estimator.classes_) == 2 else "softmax"
        case linear_model.SGDClassifier(loss="log_loss"):
            return "logit" if len(estimator.classes_) == 2 else "margin"
    if has_log_link(estimator):
        return "log"
    return "margin" if hasattr(estimator, "classes_") else "identity"
